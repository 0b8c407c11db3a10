//! What `usher roll` and `usher replace` end with.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use crate::model::text::joined;
use crate::model::{Failure, Outcome, Report, Warning, exit_code};

/// The fields that a workflow's report has too mean the same here.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct RolloutReport {
    pub version: u32,
    pub operation: Operation,
    /// The group or the instance that was named.
    pub subject: String,
    pub outcome: Outcome,
    /// Why nothing was done, when the outcome is `skipped`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Whether anything changed, also on failure. In a dry run, whether anything would.
    pub changed: bool,
    pub dry_run: bool,
    pub changes: Vec<RolloutChange>,
    /// The roll's id, or the instance refresh's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// The batches that a roll began, or in a dry run would.
    pub batches: Vec<Vec<String>>,
    pub members: Vec<MemberReport>,
    /// The processes that a roll leaves suspended.
    pub suspended: Vec<String>,
    pub warnings: Vec<Warning>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Failure>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Operation {
    Roll,
    Replace,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct MemberReport {
    pub instance: String,
    pub zone: String,
    pub outcome: MemberOutcome,
    /// It launched after the command began.
    pub new: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum MemberOutcome {
    NotAttempted,
    /// The work on it began and did not end.
    Unfinished,
    Released,
    /// By an earlier run of the same roll.
    AlreadyReleased,
    Replaced,
    /// A replacement that is healthy on every balancer.
    Serving,
    Failed,
    Skipped,
    /// Something else terminated it, or took it out of the group.
    Terminated,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum RolloutChange {
    Deregistered { instance: String },
    CommandRun { instance: String },
    Registered { instance: String },
    ProcessesSuspended { processes: Vec<String> },
    ProcessesResumed { processes: Vec<String> },
    RollAborted,
    RefreshStarted,
    RefreshCancelled,
    DesiredCapacitySet { from: i32, to: i32 },
    Terminated { instance: String },
}

impl RolloutReport {
    pub(crate) fn new(operation: Operation, subject: &str, dry_run: bool) -> Self {
        Self {
            version: Report::VERSION,
            operation,
            subject: subject.into(),
            outcome: Outcome::Succeeded,
            reason: None,
            changed: false,
            dry_run,
            changes: Vec::new(),
            id: None,
            batches: Vec::new(),
            members: Vec::new(),
            suspended: Vec::new(),
            warnings: Vec::new(),
            error: None,
        }
    }

    /// The report of a command that failed before it could begin.
    pub fn of_failure(operation: Operation, subject: &str, failure: Failure) -> Self {
        Self {
            outcome: Outcome::Failed,
            error: Some(failure),
            ..Self::new(operation, subject, false)
        }
    }

    pub fn exit_code(&self) -> u8 {
        exit_code(self.error.as_ref(), self.changed && !self.dry_run)
    }
}

impl RolloutChange {
    /// Whether it is one of the steps that a roll takes for every member.
    pub fn is_routine(&self) -> bool {
        matches!(
            self,
            Self::Deregistered { .. } | Self::CommandRun { .. } | Self::Registered { .. }
        )
    }

    /// The change as something done, or in a dry run as something that would be.
    pub fn describe(&self, dry_run: bool) -> String {
        let (done, to_do, rest) = match self {
            Self::Deregistered { instance } => ("deregistered", "deregister", instance.clone()),
            Self::CommandRun { instance } => ("ran", "run", format!("the command for {instance}")),
            Self::Registered { instance } => ("registered", "register", instance.clone()),
            Self::ProcessesSuspended { processes } => ("suspended", "suspend", joined(processes)),
            Self::ProcessesResumed { processes } => ("resumed", "resume", joined(processes)),
            Self::RollAborted => ("aborted", "abort", "the roll".into()),
            Self::RefreshStarted => ("started", "start", "an instance refresh".into()),
            Self::RefreshCancelled => ("cancelled", "cancel", "the instance refresh".into()),
            Self::DesiredCapacitySet { from, to } => {
                ("changed", "change", format!("the desired capacity from {from} to {to}"))
            }
            Self::Terminated { instance } => ("terminated", "terminate", instance.clone()),
        };
        if dry_run { format!("would {to_do} {rest}") } else { format!("{done} {rest}") }
    }
}

impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Roll => "roll",
            Self::Replace => "replace",
        })
    }
}

impl fmt::Display for MemberOutcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::NotAttempted => "not attempted",
            Self::Unfinished => "unfinished",
            Self::Released => "released",
            Self::AlreadyReleased => "already released",
            Self::Replaced => "replaced",
            Self::Serving => "serving",
            Self::Failed => "failed",
            Self::Skipped => "skipped",
            Self::Terminated => "terminated",
        })
    }
}
