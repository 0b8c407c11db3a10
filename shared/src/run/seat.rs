//! The instance's place on one balancer, and how far the work on it has come.

use serde::{Deserialize, Serialize};

use super::Patience;
use crate::model::{
    BalancerPort, Change, Failure, HealthState, InstanceId, LoadBalancerId, Span, Target, Time,
    Writer,
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Seat {
    pub place: BalancerPort,
    /// What is registered, in an `ip` target group.
    pub address: Option<String>,
    pub vpc: Option<String>,
    pub front: Option<LoadBalancerId>,
    /// Whether the group's own attachment covers it. In a removal from every port, whether it
    /// covers one of them.
    pub attached: bool,
    /// A target group's own port.
    pub default_port: Option<u16>,
    /// No tag or attachment names it.
    pub by_hand: bool,
    pub writer: Writer,
    /// It must wait until the instance is `InService`.
    pub after_hook: bool,
    /// Why Usher may not write there. It only matters if a write turns out to be needed.
    pub barred: Option<Failure>,
    pub time_to_pass: Span,
    pub draining: Span,
    pub progress: Progress,
    pub verdict: Option<Verdict>,
}

impl Seat {
    pub(crate) fn is_open(&self) -> bool {
        self.verdict.is_none()
    }

    pub fn failure(&self) -> Option<&Failure> {
        match &self.verdict {
            Some(Verdict::Failed(failure)) => Some(failure),
            _ => None,
        }
    }

    /// The id that the balancer knows the instance by.
    pub(crate) fn target_id<'a>(&'a self, instance: &'a InstanceId) -> &'a str {
        self.address.as_deref().unwrap_or(instance.as_str())
    }

    pub(crate) fn takes_port(&self, port: Option<u16>) -> bool {
        self.place.port.is_none() || self.place.port == port
    }

    pub fn target(&self, port: Option<u16>) -> Target {
        Target { balancer: self.place.balancer.name().into(), port, address: self.address.clone() }
    }

    /// Whether `change` is a registration or a removal here.
    pub(crate) fn is_subject_of(&self, change: &Change) -> bool {
        let (Change::Registered(target) | Change::Deregistered(target)) = change else {
            return false;
        };
        // A Classic ELB and a target group may share a name, but only one of them has ports.
        target.balancer == self.place.balancer.name()
            && target.port.is_none() == self.place.balancer.is_classic()
            && self.takes_port(target.port)
    }

    /// Whether `change` altered anything here, directly or not.
    pub(crate) fn is_touched_by(&self, change: &Change) -> bool {
        match change {
            Change::ZoneEnabled { balancer, .. } => {
                self.front.as_ref().is_some_and(|f| f.name() == balancer)
            }
            Change::EnteredStandby { .. } | Change::LeftStandby { .. } => {
                self.writer == Writer::AutoScaling
            }
            _ => self.is_subject_of(change),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Succeeded,
    Skipped(String),
    Failed(Failure),
}

/// The writes made for one purpose.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Writes {
    pub count: u32,
    pub last: Option<Time>,
}

impl Writes {
    pub fn add(&mut self, at: Time) {
        *self = Self { count: self.count + 1, last: Some(at) };
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    /// When to look again.
    pub due: Time,
    /// When its turn to write comes.
    pub turn: Option<Time>,
    /// It was kept in for a replacement, and can wait no longer.
    pub let_go: bool,
    /// The clock at its last reading or write. A shared reading must be later.
    pub looked: Time,
    pub writes: Writes,
    /// The last write has not yet been followed by a look at the instance's generation.
    pub unchecked: bool,
    /// A reading has shown it where it is meant to be, or on its way there.
    pub took_effect: bool,
    pub standing: Option<HealthState>,
    pub standing_since: Time,
    pub evidence: String,
    pub patience: Patience,
}

impl Progress {
    /// Says whether the reading is news.
    pub fn observe(&mut self, standing: HealthState, evidence: &str, now: Time) -> bool {
        let moved = self.standing.replace(standing) != Some(standing);
        if moved {
            self.standing_since = now;
        }
        let reworded = std::mem::replace(&mut self.evidence, evidence.into()) != evidence;
        moved || (reworded && standing == HealthState::Failing)
    }
}
