//! What `usher adopt` plans, and what it has done.

use serde::Serialize;

use crate::diagnose::Finding;
use crate::model::{Failure, Mode, Outcome, Warning};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct AdoptReport {
    pub version: u32,
    pub operation: &'static str,
    pub outcome: Outcome,
    /// In a dry run, whether anything would change.
    pub changed: bool,
    pub dry_run: bool,
    pub groups: Vec<GroupAdoption>,
    pub warnings: Vec<Warning>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Failure>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct GroupAdoption {
    pub name: String,
    /// What the plan leads to. `None` for a group that is not managed then.
    pub mode: Option<Mode>,
    /// The writes, in order.
    pub plan: Vec<String>,
    /// How many of them have been made and read back.
    pub done: usize,
    /// With `--enforce`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed: Option<Observed>,
    /// What `usher check` would say after the plan, apart from notes.
    pub findings: Vec<Finding>,
    /// With `--undo`: what must be dealt with first, each with a command if there is one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub in_the_way: Vec<(String, Option<String>)>,
    /// With `--undo`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stays: Vec<String>,
}

/// What observing found.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Observed {
    pub executions: usize,
    /// What they would have done, or failed with, and how often.
    pub results: Vec<(String, usize)>,
    /// What the first sweep will do for the members that are running now.
    pub next: Vec<String>,
}

impl AdoptReport {
    pub fn exit_code(&self) -> u8 {
        match &self.error {
            None => 0,
            Some(error)
                if self.changed
                    && !self.dry_run
                    && error.code.class() == crate::model::Class::Refused =>
            {
                1
            }
            Some(error) => error.code.class() as u8,
        }
    }
}
