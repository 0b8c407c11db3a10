//! What a workflow is asked to do.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{BalancerRef, HookAction, InstanceId, Span, Transition};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Workflow {
    Launch,
    Terminate,
    Register,
    Deregister,
    Ensure,
}

impl Workflow {
    pub const ALL: [Self; 5] =
        [Self::Launch, Self::Terminate, Self::Register, Self::Deregister, Self::Ensure];

    pub fn name(self) -> &'static str {
        match self {
            Self::Launch => "launch",
            Self::Terminate => "terminate",
            Self::Register => "register",
            Self::Deregister => "deregister",
            Self::Ensure => "ensure",
        }
    }

    /// Whether it registers an instance, as opposed to deregistering one or ensuring settings.
    pub(crate) fn registers(self) -> bool {
        matches!(self, Self::Launch | Self::Register)
    }

    pub fn transition(self) -> Option<Transition> {
        match self {
            Self::Launch => Some(Transition::Launch),
            Self::Terminate => Some(Transition::Terminate),
            Self::Register | Self::Deregister | Self::Ensure => None,
        }
    }
}

impl From<Transition> for Workflow {
    fn from(transition: Transition) -> Self {
        match transition {
            Transition::Launch => Self::Launch,
            Transition::Terminate => Self::Terminate,
        }
    }
}

impl fmt::Display for Workflow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// What started an execution.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Trigger {
    Manual,
    Hook,
    StateChange,
    Spot,
    Sweep,
}

impl fmt::Display for Trigger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Manual => "manual",
            Self::Hook => "lifecycle hook",
            Self::StateChange => "state change",
            Self::Spot => "interruption warning",
            Self::Sweep => "sweep",
        })
    }
}

/// A request to register or deregister one instance. What is left out comes from the tags.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Request {
    pub instance: InstanceId,
    pub trigger: Trigger,
    pub hook: Option<HookAction>,
    pub balancers: Vec<BalancerRef>,
    pub enable_zone: Option<bool>,
    pub wait: bool,
    pub grace: Option<Span>,
    pub timeout: Option<Span>,
    pub min_healthy: Option<u32>,
    pub force: bool,
    pub dry_run: bool,
}

impl Request {
    /// The most balancers and ports that one request may cover.
    pub const MAX_BALANCERS: usize = 100;

    pub fn new(instance: InstanceId, trigger: Trigger) -> Self {
        Self {
            instance,
            trigger,
            hook: None,
            balancers: Vec::new(),
            enable_zone: None,
            wait: true,
            grace: None,
            timeout: None,
            min_healthy: None,
            force: false,
            dry_run: false,
        }
    }

    pub fn is_manual(&self) -> bool {
        self.trigger == Trigger::Manual
    }
}
