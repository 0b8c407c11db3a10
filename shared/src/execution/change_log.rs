//! What an execution has changed, may have changed, and noticed. It is part of the state, and the
//! report is made from it. The write log in the table is a copy that survives a crash.

use serde::{Deserialize, Serialize};

use crate::model::text::clipped;
use crate::model::{Attempt, Change, Note, NoteKind, Time, Warning};

/// These keep the state from growing however long a wait lasts.
const MAX_NOTES: usize = 60;
const MAX_WARNINGS: usize = 20;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ChangeLog {
    /// What the report lists as changed.
    pub changes: Vec<Change>,
    /// Writes that were sent and may or may not have taken effect. A read settles them.
    #[serde(rename = "unanswered")]
    pub uncertain: Vec<Change>,
    /// The changes that only a read has confirmed, so that someone else may have made them.
    pub inferred: Vec<Change>,
    /// The changes that were read back before a redrive. A repeat that fails does not undo them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub settled: Vec<Change>,
    /// The number of the last entry in the write log that this state knows about.
    pub serial: u32,
    pub warnings: Vec<Warning>,
    /// The latest notes.
    pub notes: Vec<Note>,
    #[serde(rename = "noted")]
    pub note_count: usize,
}

impl ChangeLog {
    pub(crate) fn note(&mut self, at: Time, kind: NoteKind, text: &str) {
        if self.notes.len() == MAX_NOTES {
            self.notes.remove(0);
        }
        self.notes.push(Note { at, kind, text: clipped(text, 400) });
        self.note_count += 1;
    }

    pub(crate) fn notes_after(&self, seen: usize) -> &[Note] {
        &self.notes[self.notes.len().saturating_sub(self.note_count.saturating_sub(seen))..]
    }

    pub(super) fn warn(&mut self, at: Time, warning: Warning) {
        if self.warnings.len() < MAX_WARNINGS && !self.warnings.contains(&warning) {
            self.note(at, NoteKind::Warning, &warning.to_string());
            self.warnings.push(warning);
        }
    }

    pub(super) fn report_change(&mut self, at: Time, change: Warning) {
        if !self.warnings.contains(&change) {
            self.note(at, NoteKind::Did, &change.message);
            self.warnings.push(change);
        }
    }

    pub(crate) fn has_changed_anything(&self) -> bool {
        !self.changes.is_empty() || self.warnings.iter().any(|it| it.code.is_a_change())
    }

    /// Whether it has set out to write anything.
    pub(crate) fn has_written(&self) -> bool {
        self.serial > 0
    }

    /// Every change that it has made or may have made.
    pub(crate) fn sent(&self) -> impl Iterator<Item = &Change> {
        self.changes.iter().chain(&self.uncertain)
    }

    /// The call is about to be made.
    pub(crate) fn sending(&mut self, change: Change) {
        if !self.sent().any(|sent| *sent == change) {
            self.uncertain.push(change);
        }
    }

    /// AWS has accepted the call, or in a dry run it would be made.
    pub(crate) fn accepted(&mut self, at: Time, change: Change, dry_run: bool) {
        self.uncertain.retain(|sent| *sent != change);
        self.inferred.retain(|sent| *sent != change);
        if !self.changes.contains(&change) {
            self.note(at, NoteKind::Did, &change.describe(dry_run));
            self.changes.push(change);
        }
    }

    /// Counts as changes the uncertain writes that a read `shows`.
    pub(crate) fn confirm(&mut self, at: Time, shows: impl Fn(&Change) -> bool) {
        let shown: Vec<Change> = self.uncertain.iter().filter(|it| shows(it)).cloned().collect();
        for change in shown {
            self.accepted(at, change.clone(), false);
            self.inferred.push(change);
        }
    }

    /// Makes an inferred change uncertain again if it is `contested`: someone else may have made it.
    pub(crate) fn mark_contested(&mut self, contested: impl Fn(&Change) -> bool) {
        for change in self.inferred.extract_if(.., |change| contested(change)) {
            self.changes.retain(|claimed| *claimed != change);
            self.uncertain.push(change);
        }
    }

    /// Stops claiming writes that AWS accepted and that no read has shown.
    pub(crate) fn mark_uncertain(&mut self, unseen: impl Fn(&Change) -> bool) {
        let unseen = |change: &Change| unseen(change) && !self.settled.contains(change);
        self.inferred.retain(|change| !unseen(change));
        self.uncertain.extend(self.changes.extract_if(.., |change| unseen(change)));
    }

    /// Forgets writes that reads show to have had no effect.
    pub(crate) fn discard(&mut self, ineffective: impl Fn(&Change) -> bool) {
        self.changes.retain(|change| !ineffective(change) || self.settled.contains(change));
        self.uncertain.retain(|change| !ineffective(change));
        self.inferred.retain(|change| !ineffective(change));
    }

    /// Takes in the writes of an invocation that crashed before it could return its state.
    pub(crate) fn recover(&mut self, write_log: &[Attempt]) {
        let known = self.serial;
        for attempt in write_log.iter().filter(|attempt| attempt.serial > known) {
            self.sending(attempt.change.clone());
            self.serial = self.serial.max(attempt.serial);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_counts_as_a_change_only_while_something_shows_it() {
        let change = || Change::EnteredStandby { group: "web".into() };
        let mut log = ChangeLog::default();
        type Event = fn(&mut ChangeLog, Change);
        let events: [(&str, Event, (usize, usize)); 7] = [
            ("crash", |log, change| log.recover(&[Attempt { serial: 1, change }]), (0, 1)),
            ("read", |log, _| log.confirm(Time(1), |_| true), (1, 0)),
            ("someone else's?", |log, _| log.mark_contested(|_| true), (0, 1)),
            ("accepted", |log, change| log.accepted(Time(2), change, false), (1, 0)),
            ("ours, since accepted", |log, _| log.mark_contested(|_| true), (1, 0)),
            ("never read back", |log, _| log.mark_uncertain(|_| true), (0, 1)),
            ("no effect", |log, _| log.discard(|_| true), (0, 0)),
        ];
        for (name, event, expected) in events {
            event(&mut log, change());
            assert_eq!((log.changes.len(), log.uncertain.len()), expected, "{name}");
        }
    }
}
