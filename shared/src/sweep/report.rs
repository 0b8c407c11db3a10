//! What a sweep did, and what it found and could not repair.

use serde::Serialize;

use crate::model::{Class, InstanceItem, PauseItem, Report, Span, Time};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SweepReport {
    pub version: u32,
    pub dry_run: bool,
    /// Whether it ended a pass that reached everything. The next scheduled sweep goes on from where
    /// this one stopped.
    pub complete: bool,
    pub actions: Vec<Action>,
    pub problems: Vec<Problem>,
    /// In seconds.
    pub oldest_wait: Span,
    pub oldest_hold: Span,
    /// How many targets it found registered and added to the table, or in a dry run would have.
    pub recorded: usize,
    /// The groups in which a roll has stopped, and has left processes suspended.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub left_suspended: Vec<String>,
    /// Of the pauses that have no end.
    pub oldest_pause: Span,
    /// The waits, holds and pauses behind those three ages.
    #[serde(skip)]
    pub(crate) lasting: Vec<Lasting>,
    /// The group of each instance that has a record.
    #[serde(skip)]
    pub(crate) groups: std::collections::BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Lasting {
    pub kind: LastingKind,
    pub group: Option<String>,
    pub instance: Option<String>,
    pub age: Span,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LastingKind {
    Wait,
    Hold,
    Pause,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Action {
    /// The workflow that was started, or `delete_volume`.
    pub operation: String,
    pub subject: String,
    pub reason: String,
    pub execution: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Problem {
    pub kind: ProblemKind,
    pub subject: String,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ProblemKind {
    /// Repairs keep being undone, or keep failing, so Usher has stopped making them.
    GaveUp,
    /// An instance is missing from a balancer that does not exist or that Usher may not write to.
    CannotRepair,
    /// AWS refused a call, or has throttled or failed it for too long.
    Failed,
    /// AWS was throttling or failing calls. The next pass tries again.
    Postponed,
}

impl SweepReport {
    pub(super) fn new(dry_run: bool) -> Self {
        Self { version: Report::VERSION, dry_run, ..Self::default() }
    }

    pub(super) fn note_pauses(&mut self, pauses: &PauseItem, now: Time) {
        for (group, since, terms) in pauses.each().filter(|(.., terms)| terms.until.is_none()) {
            let (age, group) = (now - since, group.map(Into::into));
            self.oldest_pause = self.oldest_pause.max(age);
            let message = format!("Usher has been paused for {age}{terms}");
            self.lasting.push(Lasting {
                kind: LastingKind::Pause,
                group,
                instance: None,
                age,
                message,
            });
        }
    }

    pub(super) fn note_record(&mut self, id: &str, record: &InstanceItem, now: Time) {
        let lasting = |kind, age, message| Lasting {
            kind,
            group: record.group.clone(),
            instance: Some(id.into()),
            age,
            message,
        };
        for run in record.runs.values().filter(|run| run.is_alive(now)) {
            let (age, goal) = (now - run.since, run.waiting_for.as_deref().unwrap_or(id));
            self.oldest_wait = self.oldest_wait.max(age);
            self.lasting.push(lasting(
                LastingKind::Wait,
                age,
                format!("{} has run for {age}, and waits for {goal}", run.workflow),
            ));
        }
        if let Some(hold) = &record.hold {
            let (age, how) = (
                now - hold.since,
                record.holds().first().map_or("held".into(), |it| it.describe()),
            );
            self.oldest_hold = self.oldest_hold.max(age);
            self.lasting.push(lasting(LastingKind::Hold, age, format!("{id} has been {how}")));
        }
        self.groups.extend(record.group.clone().map(|group| (id.into(), group)));
    }

    pub(super) fn note(&mut self, kind: ProblemKind, subject: &str, message: String) {
        let problem = Problem { kind, subject: subject.into(), message };
        if !self.problems.contains(&problem) {
            tracing::warn!(
                instance = subject,
                group = "",
                execution = "",
                "sweep: {}",
                problem.message
            );
            self.problems.push(problem);
        }
    }

    pub fn count(&self, kind: ProblemKind) -> usize {
        self.problems.iter().filter(|problem| problem.kind == kind).count()
    }

    pub fn exit_code(&self) -> u8 {
        match self.problems.is_empty() {
            true => 0,
            false if self.count(ProblemKind::Postponed) > 0 => Class::Aws as u8,
            false => Class::Failed as u8,
        }
    }
}
