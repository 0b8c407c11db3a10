//! What Usher remembers between executions.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{BalancerPort, Change, Report, Span, Time, Trigger, Workflow};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct InstanceRecord {
    pub group: Option<String>,
    /// Rises whenever the aim changes. An execution that holds an older one yields.
    pub generation: u64,
    pub intent: Option<DesiredStateChange>,
    /// Those of the last few generations, oldest first.
    pub earlier_intents: Vec<DesiredStateChange>,
    /// Where Usher put it, so that it can be removed after it has lost its tags and address.
    pub memberships: Vec<Membership>,
    pub hold: Option<Hold>,
    /// Where a removal by hand found it, until a registration by hand has put it back.
    pub taken_from: Vec<BalancerPort>,
    /// When any execution last set out to write for it.
    pub last_write: Option<Time>,
    /// The last few executions that set out to, oldest first.
    pub authors: Vec<RecentWriter>,
    /// When sweeps have lately had to repair it.
    pub repairs: BTreeSet<Time>,
    /// The executions at work on it.
    pub runs: BTreeMap<String, RunningExecution>,
}

impl InstanceRecord {
    pub(crate) fn desired_state(&self) -> Option<DesiredState> {
        self.intent.as_ref().map(|intent| intent.aim)
    }

    pub(crate) fn is_held_from(&self, place: &BalancerPort) -> bool {
        self.hold.as_ref().is_some_and(|hold| hold.covers(place))
    }

    /// The places that it is known to belong on and is held out of.
    pub(crate) fn held_ports(&self) -> Vec<BalancerPort> {
        let known: BTreeSet<&BalancerPort> =
            self.taken_from.iter().chain(self.memberships.iter().map(|it| &it.place)).collect();
        known.into_iter().filter(|place| self.is_held_from(place)).cloned().collect()
    }

    /// Whether it was taken out when it stopped. No hook brings such a member back.
    pub(crate) fn is_out_since_a_stop(&self) -> bool {
        let intent = self.intent.as_ref();
        intent.is_some_and(|it| it.aim == DesiredState::Out && it.trigger == Trigger::StateChange)
    }

    /// Whether a live execution is at work on it.
    pub(crate) fn has_running_execution(&self, now: Time) -> bool {
        self.runs.values().any(|run| run.is_alive(now))
    }

    /// Whether it holds anything that must last as long as the instance does.
    pub(crate) fn must_be_kept(&self) -> bool {
        self.hold.is_some() || !self.memberships.is_empty() || !self.taken_from.is_empty()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DesiredState {
    In,
    /// Out, and may come back.
    Out,
    /// Out, because it is being terminated or reclaimed.
    Leaving,
}

/// The newest decision about where the instance should be.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DesiredStateChange {
    pub aim: DesiredState,
    pub at: Time,
    pub workflow: Workflow,
    pub trigger: Trigger,
    pub places: Vec<BalancerPort>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Membership {
    pub place: BalancerPort,
    /// In an `ip` target group.
    pub address: Option<String>,
    /// Asked for by hand. No tag names it, so it is kept through a stop, for the next start.
    pub by_hand: bool,
    /// Put back after a removal by hand.
    #[serde(default)]
    pub restored: bool,
    /// False while it is kept only for that.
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
    pub(crate) fn covers(&self, place: &BalancerPort) -> bool {
        self.places.as_ref().is_none_or(|held| held.iter().any(|held| held.overlaps(place)))
    }
}

/// A running execution, as others see it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunningExecution {
    pub workflow: Workflow,
    pub generation: u64,
    pub since: Time,
    /// When it last gave a sign of life.
    pub seen: Time,
    pub waiting_for: Option<String>,
    pub deadline: Option<Time>,
    /// Written before each call, so that a step that crashes does not forget what it did.
    pub attempts: Vec<Attempt>,
}

impl RunningExecution {
    /// A waiting execution touches its record at least every two minutes.
    pub const SILENCE: Span = Span::minutes(3);

    pub fn is_alive(&self, now: Time) -> bool {
        now - self.seen <= Self::SILENCE
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attempt {
    pub serial: u32,
    pub change: Change,
}

/// An execution that set out to write for an instance.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RecentWriter {
    pub execution: String,
    pub changes: Vec<Change>,
    pub at: Time,
}

/// One line of what an execution saw or did.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    pub at: Time,
    pub kind: NoteKind,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NoteKind {
    Saw,
    Did,
    Warning,
}

/// A finished execution, or an event that needed none.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HistoryEntry {
    pub started: Time,
    pub ended: Time,
    pub trigger: Trigger,
    pub notes: Vec<Note>,
    pub report: Report,
}

/// What Usher remembers about a load balancer's zones.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ZoneRecord {
    /// When each zone was first seen there, or last enabled by Usher.
    pub seen: BTreeMap<String, Time>,
    pub lease: Option<Lease>,
}

/// The right to change a load balancer's zones.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lease {
    pub holder: String,
    pub until: Time,
}

/// Removals from one balancer that have passed the floor and are not yet recorded as holds.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reservations {
    /// By execution.
    pub removals: BTreeMap<String, Reservation>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reservation {
    pub instance: String,
    pub until: Time,
}

/// The attempts of an execution that holds no generation of an instance.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct WriteLog {
    pub attempts: Vec<Attempt>,
}
