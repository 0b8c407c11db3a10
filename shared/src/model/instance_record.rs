//! What Usher stores about one instance between executions.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{Attempt, BalancerPort, Change, Span, Time, Trigger, Workflow};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct InstanceRecord {
    pub group: Option<String>,
    /// Rises whenever the desired state changes. An execution that recorded an earlier generation
    /// has been overtaken, and must not undo what the later one does.
    pub generation: u64,
    /// The latest change of the desired state.
    pub intent: Option<DesiredStateChange>,
    /// The changes of the last few generations before that, oldest first.
    pub earlier_intents: Vec<DesiredStateChange>,
    /// Where Usher registered the instance, so that it can still be deregistered after it has
    /// lost its tags and address.
    pub memberships: Vec<Membership>,
    pub hold: Option<Hold>,
    /// Where a manual removal found it, until a manual registration has put it back.
    pub taken_from: Vec<BalancerPort>,
    /// When an execution last logged a write for it. A write is logged before it is sent.
    pub last_write: Option<Time>,
    /// The last few executions that logged a write for it, oldest first.
    pub authors: Vec<RecentWriter>,
    /// When sweeps recently started a repair for it.
    pub repairs: BTreeSet<Time>,
    /// The executions that are working on it, by their ids. One that has crashed stays listed.
    pub runs: BTreeMap<String, RunningExecution>,
}

impl InstanceRecord {
    pub(crate) fn desired_state(&self) -> Option<DesiredState> {
        self.intent.as_ref().map(|intent| intent.aim)
    }

    pub(crate) fn is_held_from(&self, port: &BalancerPort) -> bool {
        self.hold.as_ref().is_some_and(|hold| hold.covers(port))
    }

    /// The balancer ports that it is known to belong on, and that a hold keeps it out of.
    pub(crate) fn held_ports(&self) -> Vec<BalancerPort> {
        let known: BTreeSet<&BalancerPort> =
            self.taken_from.iter().chain(self.memberships.iter().map(|it| &it.place)).collect();
        known.into_iter().filter(|port| self.is_held_from(port)).cloned().collect()
    }

    /// Whether it was deregistered because it stopped. No lifecycle hook runs when such a member
    /// starts again.
    pub(crate) fn is_out_since_a_stop(&self) -> bool {
        let intent = self.intent.as_ref();
        intent.is_some_and(|it| it.aim == DesiredState::Out && it.trigger == Trigger::StateChange)
    }

    pub(crate) fn has_running_execution(&self, now: Time) -> bool {
        self.runs.values().any(|run| run.is_alive(now))
    }

    /// Whether the record has anything in it that is needed for as long as the instance exists.
    pub(crate) fn must_be_kept(&self) -> bool {
        self.hold.is_some() || !self.memberships.is_empty() || !self.taken_from.is_empty()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DesiredState {
    /// Registered with its balancers.
    In,
    /// Deregistered, and may be registered again.
    Out,
    /// Deregistered, because it is being terminated or reclaimed.
    Leaving,
}

/// One decision about whether the instance should be registered, and where.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DesiredStateChange {
    pub aim: DesiredState,
    pub at: Time,
    pub workflow: Workflow,
    pub trigger: Trigger,
    pub places: Vec<BalancerPort>,
}

/// One of the instance's targets that Usher is responsible for removing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Membership {
    pub place: BalancerPort,
    /// The address that is registered, in an `ip` target group.
    pub address: Option<String>,
    /// A manual request named it, and no tag does. It stays on record while the instance is
    /// stopped, so that the next start can register it again.
    pub by_hand: bool,
    /// It was put back after a manual removal.
    #[serde(default)]
    pub restored: bool,
    /// False while the target is deregistered and the entry is kept only to register it again.
    pub registered: bool,
}

/// The instance was taken out on purpose, and automation must leave it out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hold {
    pub since: Time,
    pub execution: String,
    /// `None` for every balancer, including ones that it is given later.
    pub places: Option<Vec<BalancerPort>>,
}

impl Hold {
    pub(crate) fn covers(&self, port: &BalancerPort) -> bool {
        self.places.as_ref().is_none_or(|held| held.iter().any(|held| held.overlaps(port)))
    }
}

/// An execution's entry in the record, from which other executions and the sweep know of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunningExecution {
    pub workflow: Workflow,
    pub generation: u64,
    pub since: Time,
    /// When it last updated this entry.
    pub seen: Time,
    pub waiting_for: Option<String>,
    pub deadline: Option<Time>,
    /// Written before each call, so that a step that crashes does not forget what it did.
    pub attempts: Vec<Attempt>,
}

impl RunningExecution {
    /// How long without an update before the execution counts as dead. One that is waiting
    /// updates its entry at least every two minutes.
    pub const SILENCE: Span = Span::minutes(3);

    pub fn is_alive(&self, now: Time) -> bool {
        now - self.seen <= Self::SILENCE
    }
}

/// An execution that logged a write for an instance, which AWS may or may not have applied.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RecentWriter {
    pub execution: String,
    pub changes: Vec<Change>,
    pub at: Time,
}
