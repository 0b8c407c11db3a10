//! Tells the caller what is happening, and builds the report from the same events.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::{FleetMember, MemberOutcome, MemberReport, RolloutChange, RolloutReport};
use crate::execution::StepOutput;
use crate::model::{Failure, NoteKind, Outcome, Warning};

/// `instance` is `None` for what concerns the whole group.
#[non_exhaustive]
pub enum Event<'a> {
    /// A line of the plan. They all come before the first write.
    Plan(&'a str),
    Note {
        instance: Option<&'a str>,
        text: &'a str,
    },
    Warning(&'a Warning),
    /// `goal` completes "waiting for ...".
    Waiting {
        instance: Option<&'a str>,
        goal: &'a str,
    },
    /// Nothing more happens to this member.
    Ended(&'a MemberReport),
}

pub trait Observer: Sync {
    fn observe(&self, event: Event<'_>);
}

/// Is shown what each step of an execution returns. It may be shown one twice, or miss some.
pub type StepWatcher<'a> = &'a (dyn Fn(&StepOutput) + Sync);

pub(crate) struct Log<'a> {
    observer: &'a dyn Observer,
    report: Mutex<RolloutReport>,
}

impl<'a> Log<'a> {
    pub(crate) fn new(observer: &'a dyn Observer, report: RolloutReport) -> Self {
        Self { observer, report: Mutex::new(report) }
    }

    pub(crate) fn report(&self) -> MutexGuard<'_, RolloutReport> {
        self.report.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn plan(&self, line: impl AsRef<str>) {
        self.observer.observe(Event::Plan(line.as_ref()));
    }

    pub(crate) fn note(&self, instance: Option<&str>, text: impl AsRef<str>) {
        self.observer.observe(Event::Note { instance, text: text.as_ref() });
    }

    pub(crate) fn waiting(&self, instance: Option<&str>, goal: impl AsRef<str>) {
        self.observer.observe(Event::Waiting { instance, goal: goal.as_ref() });
    }

    pub(crate) fn warn(&self, warning: Warning) {
        if !self.report().warnings.contains(&warning) {
            self.observer.observe(Event::Warning(&warning));
            self.report().warnings.push(warning);
        }
    }

    pub(crate) fn changed(&self, change: RolloutChange) {
        let dry_run = self.report().dry_run;
        if !dry_run && !change.is_routine() {
            self.note(None, change.describe(false));
        }
        let changes = &mut self.report().changes;
        if changes.last() != Some(&change) {
            changes.push(change);
        }
    }

    /// Adds the member to the report, unless it is there. Says whether it did.
    pub(crate) fn list(&self, member: &FleetMember, outcome: MemberOutcome, new: bool) -> bool {
        let (instance, zone) = (member.id().to_owned(), member.details.zone.clone());
        let members = &mut self.report().members;
        let is_unlisted = members.iter().all(|it| it.instance != instance);
        members.extend(is_unlisted.then_some(MemberReport {
            instance,
            zone,
            outcome,
            new,
            message: None,
        }));
        is_unlisted
    }

    /// The listed members that have one of these outcomes.
    pub(crate) fn members_with(&self, outcomes: &[MemberOutcome]) -> Vec<String> {
        let members = &self.report().members;
        members
            .iter()
            .filter(|it| outcomes.contains(&it.outcome))
            .map(|it| it.instance.clone())
            .collect()
    }

    pub(crate) fn set(
        &self,
        instance: &str,
        outcome: MemberOutcome,
        message: impl Into<Option<String>>,
    ) {
        let (mut report, message) = (self.report(), message.into());
        let Some(member) = report.members.iter_mut().find(|it| it.instance == instance) else {
            return;
        };
        let is_news = member.outcome != outcome;
        (member.outcome, member.message) = (outcome, message);
        let member = member.clone();
        drop(report);
        if is_news && ![MemberOutcome::NotAttempted, MemberOutcome::Unfinished].contains(&outcome) {
            self.observer.observe(Event::Ended(&member));
        }
    }

    /// Passes on an execution's notes and waits. Its warnings come with its report.
    pub(crate) fn watcher<'b>(&'b self, instance: &'b str) -> impl Fn(&StepOutput) + Sync + 'b {
        let seen = AtomicUsize::new(0);
        move |output| {
            let execution = &output.state.execution;
            let notes =
                execution.notes_after(seen.fetch_max(execution.note_count(), Ordering::Relaxed));
            for note in notes.iter().filter(|note| note.kind != NoteKind::Warning) {
                self.note(Some(instance), &note.text);
            }
            if let Some(goal) = output.goal.as_ref().or(output.why.as_ref()) {
                self.waiting(Some(instance), goal);
            }
        }
    }

    pub(crate) fn finish(&self, ended: Result<(), Failure>) -> RolloutReport {
        let mut report = self.report().clone();
        (report.changed, report.error) = (!report.changes.is_empty(), ended.err());
        report.outcome = match (&report.error, &report.reason) {
            (Some(_), _) => Outcome::Failed,
            (None, Some(_)) => Outcome::Skipped,
            (None, None) => Outcome::Succeeded,
        };
        report
    }
}
