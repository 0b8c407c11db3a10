//! AWS's answers, cached in the table so that concurrent executions do not each make the same call.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{HealthState, Time};

/// The latest answer to one read, and which execution is fetching the next.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CachedRead {
    /// The execution that last began the read, and when.
    pub reader: String,
    pub began: Time,
    /// `reader` is going to store its answer and has not yet, so others may wait for it.
    pub promised: bool,
    /// When the call for `answer` was made. The answer is no older than that.
    pub at: Time,
    /// Null until the first is stored.
    pub answer: Value,
}

/// The health of those of a balancer's targets whose ids hash to this part. The list is split
/// so that each item stays small.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct HealthPart {
    pub at: Time,
    /// How many parts the list has.
    pub of: u64,
    /// The targets, grouped by their health.
    pub verdicts: Vec<SharedHealth>,
}

/// Targets with the same health. Most have the same, so AWS's description is stored only once.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SharedHealth {
    pub standing: HealthState,
    pub evidence: String,
    pub targets: Vec<(String, Option<u16>)>,
}

/// When a Classic ELB last listed each instance. It may leave out one that is still draining.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct RecentlyListed {
    pub last_seen: BTreeMap<String, Time>,
}
