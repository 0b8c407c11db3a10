//! How far `usher roll` has come in a group, and what it has suspended there.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::text::{joined, shell_word};
use super::{Code, Failure, Span, Time};

/// A group's latest roll. One with no id stands for none.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct RollRecord {
    pub id: String,
    pub(crate) state: RollState,
    /// A hash of the command and its arguments, which may hold secrets.
    pub(crate) command: String,
    /// When the process that runs it took over, and a random number.
    pub(crate) claim: (Time, u32),
    /// Rises with each save.
    pub(crate) serial: u64,
    /// When that process last saved it.
    pub seen: Time,
    /// The processes that it has suspended, or is about to.
    pub suspended: BTreeSet<String>,
    /// When it last resumed each process. For a while, reads may still show that as suspended.
    pub(crate) resumed: BTreeMap<String, Time>,
    pub done: BTreeSet<String>,
    /// The members of the batch under way.
    pub(crate) unfinished: BTreeMap<String, Unfinished>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum RollState {
    Running,
    /// It failed or was interrupted.
    Stopped,
    #[default]
    Ended,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Unfinished {
    pub phase: Phase,
    /// With `--direct`, what to register it with again, as `--balancer` takes it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub balancers: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Phase {
    /// The command has not begun, so the member may go back as it is.
    Removing,
    /// The command has begun, and is not known to have succeeded.
    Updating,
    Updated,
    /// It is healthy, and has yet to pass `--verify` and `--bake`.
    Back,
    Broken,
}

impl Phase {
    pub(crate) fn needs_command(self) -> bool {
        !matches!(self, Self::Updated | Self::Back)
    }
}

impl RollRecord {
    pub const PARTITION: &str = "roll";

    /// A running roll saves its record every 15 s. After this long without that, its process is dead.
    pub(crate) const LEASE: Span = Span(90);

    pub fn is_running(&self, now: Time) -> bool {
        self.state == RollState::Running && now - self.seen <= Self::LEASE
    }

    /// Whether it has finished, or been aborted.
    pub fn has_ended(&self) -> bool {
        self.state == RollState::Ended
    }

    /// The members that it has taken out and not put back.
    pub fn members_out(&self) -> Vec<&str> {
        let out = self.unfinished.iter().filter(|(_, it)| it.phase != Phase::Back);
        out.map(|(id, _)| id.as_str()).collect()
    }

    /// Those of `suspended` that this roll is the cause of. `lag` is how stale a read of them may be.
    pub(crate) fn own_among(
        &self,
        suspended: &BTreeSet<String>,
        now: Time,
        lag: Span,
    ) -> BTreeSet<String> {
        let is_own = |process: &&String| {
            self.suspended.contains(*process)
                || self.resumed.get(*process).is_some_and(|at| now - *at <= lag)
        };
        suspended.iter().filter(is_own).cloned().collect()
    }

    /// Completes "roll ID ...", for one that has not ended.
    pub fn describe(&self, now: Time) -> String {
        let state = match self.state {
            _ if self.is_running(now) => "is running".into(),
            RollState::Running => format!("has given no sign of life since {}", self.seen),
            _ => format!("stopped at {}", self.seen),
        };
        let out = match self.members_out()[..] {
            [] => String::new(),
            ref ids => format!(", with {} unfinished", joined(ids)),
        };
        let suspended = match self.suspended.is_empty() {
            true => String::new(),
            false => format!(". It keeps {} suspended", joined(&self.suspended)),
        };
        format!("{state}{out}{suspended}")
    }

    /// The refusal for whoever must wait for it.
    pub(crate) fn in_progress(&self, group: &str, direct: bool, now: Time) -> Failure {
        let next = match self.is_running(now) {
            true => "Wait until it has ended.".into(),
            false => self.ways_on(group, direct),
        };
        Code::RollInProgress
            .because(format!("roll {} of group {group} {}", self.id, self.describe(now)), next)
    }

    /// What to do about one that has stopped.
    pub fn ways_on(&self, group: &str, direct: bool) -> String {
        format!(
            "To go on, run it again with --id={}. To give up, run `usher roll {} --abort{}`.",
            self.id,
            shell_word(group),
            if direct { " --direct" } else { "" }
        )
    }
}
