//! What `usher roll` and `usher replace` are asked to do.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::request::invalid;
use super::scalars::Minimum;
use super::{Duration, Flag, Name};
use crate::model::{Failure, InstanceId, MinHealthy, Span};

/// The flags of `usher roll`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RollInput {
    group: Name,
    /// Names the roll, so that it can go on where it stopped.
    id: Option<Name>,
    /// The program and its arguments.
    #[serde(default)]
    command: Vec<String>,
    /// How many members are out at once: `2` or `25%`. Default: 1.
    batch: Option<Minimum>,
    min_healthy: Option<Minimum>,
    /// How long a member may fail its checks after the command.
    grace: Option<Duration>,
    /// How long each batch must stay healthy before the next.
    bake: Option<Duration>,
    /// How long the command, or the verification, may run on one member. Default: 1h.
    command_timeout: Option<Duration>,
    /// Give up the group's unfinished roll.
    abort: Option<Flag>,
    dry_run: Option<Flag>,
}

#[derive(Clone, Debug)]
pub struct RollRequest {
    pub(crate) group: String,
    pub(crate) id: Option<String>,
    pub(crate) command: Vec<String>,
    pub(crate) batch: BatchSize,
    pub(crate) min_healthy: Option<MinHealthy>,
    pub(crate) grace: Option<Span>,
    pub(crate) bake: Span,
    pub(crate) command_timeout: Span,
    pub(crate) abort: bool,
    pub(crate) dry_run: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum BatchSize {
    Members(u32),
    Percent(u32),
}

impl BatchSize {
    /// A percentage is rounded down, but never to 0.
    pub(crate) fn of(self, members: usize) -> usize {
        match self {
            Self::Members(count) => count as usize,
            Self::Percent(percent) => (members * percent as usize / 100).max(1),
        }
    }
}

impl RollInput {
    pub fn into_request(self) -> Result<RollRequest, Failure> {
        let batch = match self.batch.map_or(MinHealthy::Count(1), |it| it.0) {
            MinHealthy::Count(0) | MinHealthy::Percent(0) => {
                return Err(invalid("batch", "must be above 0"));
            }
            MinHealthy::Count(count) => BatchSize::Members(count),
            MinHealthy::Percent(percent) => BatchSize::Percent(percent),
        };
        let command_timeout = self.command_timeout.map_or(Span::hours(1), |it| it.0);
        if command_timeout == Span::ZERO {
            return Err(invalid("command_timeout", "must be at least 1s"));
        }
        Ok(RollRequest {
            group: self.group.0,
            id: self.id.map(|id| roll_id("id", &id.0)).transpose()?,
            command: self.command,
            batch,
            min_healthy: self.min_healthy.map(|it| it.0),
            grace: self.grace.map(|it| it.0),
            bake: self.bake.map_or(Span::ZERO, |it| it.0),
            command_timeout,
            abort: self.abort.is_some_and(|flag| flag.0),
            dry_run: self.dry_run.is_some_and(|flag| flag.0),
        })
    }
}

/// It goes into tags, and into commands that people paste.
pub(super) fn roll_id(field: &str, written: &str) -> Result<String, Failure> {
    let id = written.trim();
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "._-:/+@".contains(c);
    match (1..=64).contains(&id.len()) && id.chars().all(is_plain) {
        true => Ok(id.into()),
        false => Err(invalid(
            field,
            &format!("{written:?} is not 1 to 64 letters, digits and characters of ._-:/+@"),
        )),
    }
}

/// The flags of `usher replace`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReplaceInput {
    /// A group's name, or an instance id.
    name: Name,
    /// Only the members that the group would no longer launch as they are.
    drifted: Option<Flag>,
    /// How long a new member may fail its checks while it boots.
    grace: Option<Duration>,
    dry_run: Option<Flag>,
}

#[derive(Clone, Debug)]
pub struct ReplaceRequest {
    pub(crate) name: String,
    pub(crate) which: Replaced,
    pub(crate) grace: Option<Span>,
    pub(crate) dry_run: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Replaced {
    All,
    Drifted,
    One(InstanceId),
}

impl ReplaceInput {
    pub fn into_request(self) -> Result<ReplaceRequest, Failure> {
        let name = self.name.0;
        let which = match (name.parse(), self.drifted.is_some_and(|flag| flag.0)) {
            (Ok(_), true) => {
                return Err(invalid(
                    "drifted",
                    &format!("needs a group, and {name} is an instance"),
                ));
            }
            (Ok(id), false) => Replaced::One(id),
            (Err(_), true) => Replaced::Drifted,
            (Err(_), false) => Replaced::All,
        };
        let dry_run = self.dry_run.is_some_and(|flag| flag.0);
        Ok(ReplaceRequest { name, which, grace: self.grace.map(|it| it.0), dry_run })
    }
}
