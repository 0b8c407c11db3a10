//! What came of each `usher roll` and `usher replace`.

use std::time::Duration;

use usher_shared::rollout::{Operation, RolloutReport};

#[derive(Clone)]
#[non_exhaustive]
pub struct Rollout {
    pub operation: Operation,
    pub started: Duration,
    pub ended: Duration,
    /// `None` if it was killed.
    pub report: Option<RolloutReport>,
    /// Its flags, as the script gives them.
    pub(crate) flags: serde_json::Value,
    pub(crate) commands: Vec<CommandRun>,
}

/// One run of a roll's command, as the player saw it.
#[derive(Clone)]
pub(crate) struct CommandRun {
    pub instance: String,
    pub began: Duration,
    /// `None` unless it succeeded.
    pub succeeded: Option<Duration>,
}
