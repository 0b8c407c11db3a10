//! The limits that Step Functions puts on an execution, and Lambda on an invocation.

use std::fmt;
use std::time::Duration;

use serde_json::json;
use usher_shared::model::Report;

use crate::format_elapsed;

/// The template gives every function this timeout.
pub const FUNCTION_TIMEOUT: Duration = Duration::from_secs(30);

// From Step Functions' service quotas, and from its API's limit on the length of `cause`.
const STATE_BYTES: usize = 256 * 1024;
const CAUSE_CHARACTERS: usize = 32_768;
const HISTORY_EVENTS: usize = 25_000;

#[derive(Clone, Copy)]
pub(crate) enum LimitViolation {
    /// The state's input or output is too large. The state fails and is not retried.
    State(usize),
    /// A failed execution's report is too long. It is truncated, and its list of changes is lost.
    Cause(usize),
    /// The history is too long. The execution ends at once, and leaves its hook waiting.
    History,
}

impl LimitViolation {
    pub(crate) fn of_state(bytes: usize) -> Option<Self> {
        (bytes > STATE_BYTES).then_some(Self::State(bytes))
    }

    pub(crate) fn of_history(events: usize) -> Option<Self> {
        (events > HISTORY_EVENTS).then_some(Self::History)
    }

    /// A failed execution returns its report in the `cause` field.
    pub(crate) fn of_report(report: &Report) -> Option<Self> {
        let cause = report.error.as_ref().map_or(0, |_| json!(report).to_string().chars().count());
        (cause > CAUSE_CHARACTERS).then_some(Self::Cause(cause))
    }
}

impl fmt::Display for LimitViolation {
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
    let (at, limit) = (format_elapsed(at), FUNCTION_TIMEOUT.as_secs());
    format!("at {at}, Lambda ended the {function} function at its timeout of {limit}s")
}
