//! The log of what changed in the account, and who caused it.

use std::fmt;
use std::time::Duration;

use serde::Serialize;

use crate::record::seconds;
use crate::spec::Transition;

/// Who caused a change. A delayed change, such as the end of a drain or the termination that
/// follows a hook, is attributed to the actor that started it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Actor {
    /// The account file.
    Start,
    /// An action of the script, by its name.
    #[non_exhaustive]
    Script { action: &'static str },
    /// An API call. `index` is its place in [`Sim::calls`](crate::Sim::calls).
    #[non_exhaustive]
    Call { index: usize, caller: String, action: String },
    #[non_exhaustive]
    HookTimeout { hook: String },
    /// The other system that completes a hook with `completes_after`.
    #[non_exhaustive]
    HookOwner { hook: String },
    /// Auto Scaling's health check, which the member fails because of `after`.
    #[non_exhaustive]
    Replacement { after: Box<Actor> },
}

impl Actor {
    /// This actor or, for a replacement, the one that made the member fail.
    pub fn origin(&self) -> &Actor {
        match self {
            Self::Replacement { after } => after.origin(),
            other => other,
        }
    }

    /// The access key id, if the origin is a call.
    pub fn caller(&self) -> Option<&str> {
        match self.origin() {
            Self::Call { caller, .. } => Some(caller),
            _ => None,
        }
    }
}

impl fmt::Display for Actor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Start => f.write_str("the account as it began"),
            Self::Script { action } => write!(f, "the script's {action}"),
            Self::Call { caller, action, .. } => write!(f, "{action} by {caller}"),
            Self::HookTimeout { hook } => write!(f, "the timeout of hook {hook}"),
            Self::HookOwner { hook } => write!(f, "the owner of hook {hook}"),
            Self::Replacement { after } => write!(f, "Auto Scaling's health check after {after}"),
        }
    }
}

/// One entry of the log.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Change {
    #[serde(serialize_with = "seconds")]
    pub at: Duration,
    pub by: Actor,
    #[serde(flatten)]
    pub what: Changed,
}

/// What changed. A balancer is `elb/NAME` or `tg/NAME`, and a target is `ID` or `ID:PORT`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(tag = "what", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Changed {
    /// For an address, `instance` is the one that has it, or that last had it.
    #[non_exhaustive]
    Target {
        balancer: String,
        target: String,
        instance: Option<String>,
        /// The device index of the interface that has the address. 0 for an instance id.
        interface: usize,
        before: TargetState,
        state: TargetState,
        was_serving: bool,
    },
    /// A target serves while it is healthy and its instance answers requests.
    #[non_exhaustive]
    Serving { balancer: String, target: String, instance: String, serving: bool },
    /// A new state in EC2.
    #[non_exhaustive]
    Instance { instance: String, state: &'static str },
    /// A new state in Auto Scaling. `None` once the instance has left its group.
    #[non_exhaustive]
    Lifecycle { instance: String, group: String, state: Option<&'static str> },
    #[non_exhaustive]
    Hook { instance: String, group: String, hook: String, on: Transition, step: HookStep },
    /// What is true on the instance, whatever SSM shows.
    #[non_exhaustive]
    Command { command: String, instance: String, document: String, event: CommandEvent },
    /// One of the account file's `volumes`, or one that a call has attached.
    #[non_exhaustive]
    Volume { volume: String, instance: String, attached: bool },
}

/// What happened to a command. Each one ends with exactly one of the last four.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CommandEvent {
    Sent,
    Started,
    Succeeded,
    Failed,
    Cancelled,
    /// Its instance stopped running.
    Interrupted,
}

/// A target's state, in a target group's words.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum TargetState {
    #[default]
    Absent,
    Initial,
    Healthy,
    Unhealthy,
    Draining,
    Unused,
}

impl TargetState {
    pub fn is_registered(self) -> bool {
        !matches!(self, Self::Absent | Self::Draining)
    }
}

/// What happened to a lifecycle action. Each one ends with exactly one of the last four.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum HookStep {
    Opened,
    Heartbeat,
    Continued,
    Abandoned,
    TimedOut,
    /// Another hook was abandoned, or the instance was sent another way.
    Cancelled,
}
