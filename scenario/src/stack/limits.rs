//! The limits that Step Functions sets an execution, and Lambda an invocation.

use std::fmt;
use std::time::Duration;

use serde_json::json;
use usher_shared::model::Report;

use crate::time_of;

/// The template gives every function this timeout.
pub const FUNCTION_TIMEOUT: Duration = Duration::from_secs(30);

// From Step Functions' service quotas, and from its API's limit on the length of `cause`.
const STATE_BYTES: usize = 256 * 1024;
const CAUSE_CHARACTERS: usize = 32_768;
const HISTORY_EVENTS: usize = 25_000;

#[derive(Clone, Copy)]
pub(crate) enum Breach {
    /// The state that took or returned it fails, and is not retried.
    State(usize),
    /// The state machine cuts the report short, and its changes are lost.
    Cause(usize),
    /// The execution ends at once, and leaves its hook waiting.
    History,
}

impl Breach {
    pub(crate) fn of_state(bytes: usize) -> Option<Self> {
        (bytes > STATE_BYTES).then_some(Self::State(bytes))
    }

    pub(crate) fn of_history(events: usize) -> Option<Self> {
        (events > HISTORY_EVENTS).then_some(Self::History)
    }

    /// The report of a failed execution is its cause.
    pub(crate) fn of_report(report: &Report) -> Option<Self> {
        let cause = report.error.as_ref().map_or(0, |_| json!(report).to_string().chars().count());
        (cause > CAUSE_CHARACTERS).then_some(Self::Cause(cause))
    }
}

impl fmt::Display for Breach {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::State(bytes) => {
                write!(f, "its state has {bytes} bytes, and the limit is {STATE_BYTES}")
            }
            Self::Cause(length) => {
                write!(f, "its cause has {length} characters, and the limit is {CAUSE_CHARACTERS}")
            }
            Self::History => write!(f, "its history reached the limit of {HISTORY_EVENTS} events"),
        }
    }
}

pub(crate) fn timed_out(function: &str, at: Duration) -> String {
    let (at, limit) = (time_of(at), FUNCTION_TIMEOUT.as_secs());
    format!("at {at}, Lambda ended the {function} function at its timeout of {limit}s")
}
