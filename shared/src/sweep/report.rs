//! What a sweep did, and what it found and could not repair.

use serde::Serialize;

use crate::model::{Class, Report, Span};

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
