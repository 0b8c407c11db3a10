//! The timeline that `usher demo` prints.

use std::time::Duration;

use usher_shared::model::{Failure, NoteKind};
use usher_shared::sweep::SweepReport;

#[derive(Clone)]
pub struct TimelineEntry {
    pub at: Duration,
    pub what: TimelineEvent,
}

#[derive(Clone)]
pub enum TimelineEvent {
    Narration(String),
    Account {
        source: String,
        text: String,
    },
    Ignored(String),
    Rejected(Failure),
    Started(String),
    Note(NoteKind, String),
    Swept(SweepReport),
    /// An index into the executions.
    Ended(usize),
}

/// Formats a time since the start of the scenario as `1:02:03`.
pub fn format_elapsed(at: Duration) -> String {
    let seconds = at.as_secs();
    format!("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}
