//! What concurrent executions share, so that a thousand of them make few more calls than one each.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{HealthState, Time};

/// The latest answer to one question, and who is fetching the next.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CachedRead {
    /// The execution that last set out to ask AWS, and when.
    pub reader: String,
    pub began: Time,
    /// The reader has promised to publish its answer, and has not done so yet.
    pub promised: bool,
    /// When the published answer was asked for. AWS gave it no earlier than that.
    pub at: Time,
    /// Null until one is published.
    pub answer: Value,
}

/// The health of those of a balancer's targets whose ids hash to this part.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct HealthPart {
    pub at: Time,
    /// How many parts the reading has.
    pub of: u64,
    pub verdicts: Vec<SharedHealth>,
}

/// Most targets read alike, so AWS's words are stored once.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SharedHealth {
    pub standing: HealthState,
    pub evidence: String,
    pub targets: Vec<(String, Option<u16>)>,
}

/// When each instance was last seen on a Classic ELB, whose list may leave out a draining one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct RecentlyListed {
    pub last_seen: BTreeMap<String, Time>,
}

/// A line in which executions wait for their turn to call AWS.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Queue {
    ClassicWrites,
    TargetGroupWrites,
    /// Those that a service has throttled, by its prefix in IAM.
    Retries(&'static str),
}

impl Queue {
    pub const RETRIES: [Self; 3] =
        [Self::Retries("autoscaling"), Self::Retries("ec2"), Self::Retries("elasticloadbalancing")];

    pub fn name(self) -> &'static str {
        match self {
            Self::ClassicWrites => "classic-writes",
            Self::TargetGroupWrites => "target-group-writes",
            Self::Retries(service) => service,
        }
    }
}
