//! A simulated AWS account: Auto Scaling, both ELB APIs, EC2, EBS and SSM's commands.
//!
//! The account is a function of the requests it has answered and of the time. It speaks AWS's
//! own protocols, either in-process through [`Sim::http_client`] or on a socket through
//! [`serve`], so real clients work against it unchanged.

mod account;
mod api;
mod bucket;
mod change;
mod clock;
mod compat;
mod record;
mod sim;
mod snapshot;
pub mod spec;
mod traffic;
mod transport;

pub use bucket::Bucket;
pub use change::{Actor, Change, Changed, CommandEvent, HookStep, TargetState};
pub use clock::{Clock, ManualClock, TokioClock};
pub use record::{Call, Event, Note, Removal, Service};
pub use sim::Sim;
pub use snapshot::{
    BalancerSnapshot, GroupSettings, GroupSnapshot, HookSnapshot, InstanceSnapshot, Snapshot,
    VolumeSnapshot,
};
pub use spec::{AccountFile, Action, FactSwitches, Span, SpecError};
#[doc(hidden)]
pub use spec::{AccountSpec, Facts};
pub use traffic::{FailedRequests, FailureCause, RequestCounts, Traffic};
pub use transport::serve;
