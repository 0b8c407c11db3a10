//! Runs the SSM documents that `usher:before-register` and `usher:after-drain` name, and waits for
//! `usher:linger`.
//!
//! The instance's record holds its last command. So executions run one command at a time, a second
//! execution for the same work follows the first one's command, and a crash sends none twice.

mod plan;
mod step;

pub(crate) use plan::document::check as check_document;
use serde::{Deserialize, Serialize};
pub use step::RunCommand;
pub(crate) use step::hook::{hook_must_wait_until, wait_before_hook};
pub(crate) use step::stage::{
    early_start, has_work_after_drain, has_work_before_register, interrupts_the_drain, needs,
    on_failure, record_hold,
};

use crate::model::{SentCommand, Time};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Progress {
    lingers_until: Option<Time>,
    /// When nothing stood in the command's way any more. The wait for the agent counts from then.
    due: Option<Time>,
    /// When the present wait must be over.
    ends: Option<Time>,
    /// The command that may be running. It may be another execution's.
    watched: Option<SentCommand>,
    cancellation: Option<Cancellation>,
    /// The comment of a command that has ended or was never sent, whatever the record says.
    over: Option<String>,
    /// How many calls got no answer and had no effect.
    lost: u32,
    /// SSM's reason for refusing the last call, which may be that the agent is not up yet.
    refusal: Option<String>,
    /// A step crashed, and may have sent a command that this state knows nothing of.
    crashed: bool,
    /// `usher:before-register` has failed, or was not reached.
    unprepared: bool,
}

impl Progress {
    pub(crate) fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Cancellation {
    since: Time,
    cause: Limit,
    /// Whether SSM has accepted the call.
    accepted: bool,
    /// Whether this execution has made the call, or may have.
    is_own: bool,
}

/// What ends a wait before the command does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Limit {
    CommandTimeout,
    /// The hook is about to expire.
    Hook,
    /// The request's own timeout, or the longest that any execution runs.
    Execution,
    Pause,
}
