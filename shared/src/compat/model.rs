//! Released names of `model`.

use crate::model::{Abandons, Request, Span};
pub use crate::model::{
    BalancerPort as Place, CachedRead as Reading, DesiredState as Aim,
    DesiredStateChange as Intent, HealthState as Standing, LoadBalancer as Front,
    LoadBalancerId as FrontId, RecentWriter as Author, RecentlyListed as Sightings,
    RunningExecution as Activity, SharedHealth as SharedVerdict, WriteLog as Journal,
};

#[doc(hidden)]
impl Abandons {
    pub const MOST: usize = Self::MAX;
}

#[doc(hidden)]
impl Request {
    pub const MOST_BALANCERS: usize = Self::MAX_BALANCERS;
}

#[doc(hidden)]
impl Span {
    pub const LONGEST: Self = Self::MAX;
}
