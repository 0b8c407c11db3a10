//! What Auto Scaling says about groups, their members and their hooks.

use std::collections::BTreeSet;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::tags::Tags;
use super::{BalancerId, HealthChecks, Span};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Group {
    pub name: String,
    pub min: i32,
    pub max: i32,
    pub desired: i32,
    pub zones: Vec<String>,
    pub attached: Vec<BalancerId>,
    pub health_checks: HealthChecks,
    pub grace_period: Span,
    pub deleting: bool,
    pub has_warm_pool: bool,
    pub suspended: BTreeSet<String>,
    pub tags: Tags,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member {
    pub instance: String,
    pub group: String,
    pub lifecycle: Lifecycle,
}

/// A lifecycle state in AWS's words. AWS keeps adding states, so this is not an enum.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lifecycle(pub String);

impl Lifecycle {
    pub(crate) fn is_launching(&self) -> bool {
        self.0.starts_with("Pending")
    }

    pub(crate) fn is_in_service(&self) -> bool {
        self.0 == "InService"
    }

    pub(crate) fn is_standby(&self) -> bool {
        self.0 == "Standby" || self.0 == "EnteringStandby"
    }

    /// In Standby, with its drain over.
    pub(crate) fn has_entered_standby(&self) -> bool {
        self.0 == "Standby"
    }

    /// On its way into service or into the warm pool.
    pub(crate) fn is_pending(&self) -> bool {
        self.0.contains("Pending")
    }

    pub(crate) fn is_terminating(&self) -> bool {
        self.0.contains("Terminat")
    }

    pub(crate) fn is_waiting(&self) -> bool {
        self.0.ends_with(":Wait")
    }

    /// Whether Auto Scaling means the instance to take traffic, now or soon.
    pub(crate) fn is_active(&self) -> bool {
        self.is_launching() || self.is_in_service()
    }

    /// Whether a hook of this transition could still be keeping the instance waiting.
    pub(crate) fn may_wait_on(&self, transition: Transition) -> bool {
        match transition {
            Transition::Launch => self.0.ends_with("Pending:Wait"),
            Transition::Terminate => self.is_waiting() && !self.is_launching(),
        }
    }
}

impl fmt::Display for Lifecycle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Transition {
    Launch,
    Terminate,
}

impl Transition {
    pub(crate) fn from_aws(name: &str) -> Option<Self> {
        match name {
            "autoscaling:EC2_INSTANCE_LAUNCHING" => Some(Self::Launch),
            "autoscaling:EC2_INSTANCE_TERMINATING" => Some(Self::Terminate),
            _ => None,
        }
    }
}

/// A hook as the group defines it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hook {
    pub name: String,
    pub transition: Option<Transition>,
    pub heartbeat_timeout: Span,
    pub global_timeout: Span,
    pub default_result: HookResult,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum HookResult {
    Continue,
    Abandon,
}

impl fmt::Display for HookResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Continue => "CONTINUE",
            Self::Abandon => "ABANDON",
        })
    }
}

/// One instance's wait on one hook.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HookAction {
    pub group: String,
    pub name: String,
    /// Without it the action is named by the instance, which AWS also accepts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub token: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub destination: Option<String>,
}

impl HookAction {
    pub(crate) fn enters_warm_pool(&self) -> bool {
        self.destination.as_deref() == Some("WarmPool")
    }

    /// Whether the instance existed before this launch, and so may still read as stopped.
    pub(crate) fn is_restart(&self) -> bool {
        matches!(self.origin.as_deref(), Some("WarmPool" | "AutoScalingGroup"))
    }

    /// Whether the instance outlives this termination: in a warm pool, or with a new root volume.
    pub(crate) fn instance_survives(&self) -> bool {
        matches!(self.destination.as_deref(), Some("WarmPool" | "AutoScalingGroup"))
    }
}
