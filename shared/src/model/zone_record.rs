//! What Usher stores about a load balancer's Availability Zones.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Time;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ZoneRecord {
    /// When each zone was first seen on the load balancer, or last enabled by Usher. If such a
    /// zone is now missing, someone removed it on purpose.
    pub seen: BTreeMap<String, Time>,
    pub lease: Option<Lease>,
}

/// Lets only one execution at a time change a load balancer's zones.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lease {
    pub holder: String,
    pub until: Time,
}
