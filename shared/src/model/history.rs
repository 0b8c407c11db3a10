//! What `usher history` shows.

use serde::{Deserialize, Serialize};

use super::{Report, Time, Trigger};

/// A finished execution, or an event that needed none.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HistoryEntry {
    pub started: Time,
    pub ended: Time,
    pub trigger: Trigger,
    pub notes: Vec<Note>,
    pub report: Report,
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
