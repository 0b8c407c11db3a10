//! `usher roll`: runs a command for every member of a group, while that member takes no traffic.
//!
//! Each member leaves and returns by the ordinary `deregister` and `register` workflows. The roll adds
//! the order, the batches, the suspended processes, and a record from which another process can go on.

mod plan;
mod step;

use async_trait::async_trait;
use serde_json::Value;

use crate::execution::Context;
use crate::input::RollRequest;
use crate::model::{Report, Workflow};
pub use crate::rollout::RolledMember;
use crate::rollout::{Observer, StepWatcher};

/// `cx` has no stack with `--direct`.
pub struct Roll<'a> {
    cx: &'a Context,
    request: &'a RollRequest,
    host: &'a dyn RollHost,
}

/// What the caller does for a roll.
#[async_trait]
pub trait RollHost: Observer {
    /// Runs a workflow through the stack.
    async fn execute(&self, workflow: Workflow, input: &Value, watcher: StepWatcher<'_>) -> Report;

    /// Whether there is a [`Program::Verify`].
    fn verifies(&self) -> bool;

    /// Dropping the future must end the program.
    async fn run(&self, program: Program, member: &RolledMember) -> Result<(), ProgramError>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Program {
    Command,
    Verify,
}

/// Each completes "the command ...".
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ProgramError {
    /// Nothing ran, so the member is as it was.
    NotStarted(String),
    Failed(String),
}
