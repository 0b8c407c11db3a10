//! What Auto Scaling says about groups, their members and their hooks.

use std::collections::BTreeSet;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::tags::Tags;
use super::{BalancerId, HealthChecks, Span, text};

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

impl Group {
    /// The processes by which Auto Scaling replaces an unhealthy member.
    pub(crate) const REPLACING: [&str; 2] = ["HealthCheck", "ReplaceUnhealthy"];

    /// Both processes must be suspended. With `ReplaceUnhealthy` alone, a member would be marked
    /// unhealthy, and replaced as soon as that is resumed.
    pub(crate) fn replaces_unhealthy_members(&self) -> bool {
        !Self::REPLACING.iter().all(|it| self.suspended.contains(*it))
    }
}

/// A group, with what the released [`Group`] has no field for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct GroupDetails {
    #[serde(flatten)]
    pub group: Group,
    #[serde(default)]
    pub other_sources: TrafficSources,
    /// The service that alone may change the group.
    #[serde(default)]
    pub operator: Option<String>,
    #[serde(default, skip_serializing_if = "LaunchOrder::is_default")]
    pub launch_order: LaunchOrder,
}

/// Everything that one call says about a group.
#[derive(Clone, Debug)]
pub(crate) struct GroupInFull {
    pub details: GroupDetails,
    pub members: Vec<MemberDetails>,
    pub launch: super::LaunchSettings,
}

/// The settings by which a group launches a replacement before it terminates the old member.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct LaunchOrder {
    /// Its instance maintenance policy keeps 100% healthy.
    pub policy_launches_first: bool,
    pub capacity_rebalance: bool,
}

impl LaunchOrder {
    fn is_default(&self) -> bool {
        *self == Self::default()
    }
}

/// What is attached to a group and is no balancer: VPC Lattice target groups, and any type that AWS
/// adds later. Usher can neither read nor write them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct TrafficSources(pub Vec<TrafficSource>);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct TrafficSource {
    /// Its type, in AWS's words.
    pub kind: String,
    pub identifier: String,
}

impl TrafficSources {
    /// VPC Lattice needs one passed check, and by default checks every 30 s.
    pub(crate) const TIME_TO_PASS: Span = Span(60);

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl fmt::Display for TrafficSources {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&text::joined(&self.0))
    }
}

impl fmt::Display for TrafficSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { kind, identifier } = self;
        match (kind.as_str(), identifier.rsplit_once('/')) {
            ("vpc-lattice", Some((_, id))) => write!(f, "the VPC Lattice target group {id}"),
            _ => write!(f, "the {kind} traffic source {identifier}"),
        }
    }
}

/// A member, with its share of its group's capacity.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct MemberDetails {
    pub member: Member,
    pub zone: String,
    /// In the units of the group's sizes. It is 1 in a group that counts instances.
    pub weight: i32,
    /// Auto Scaling is about to replace it.
    pub is_unhealthy: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Member {
    pub instance: String,
    pub group: String,
    pub lifecycle: Lifecycle,
}

/// A lifecycle state in AWS's words. AWS keeps adding states, so this is not an enum.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
        self.0.contains("Pending") && !self.is_retained()
    }

    /// Auto Scaling is about to register it with the attached balancers, for the first time or with
    /// a new root volume.
    pub(crate) fn is_joining(&self) -> bool {
        self.is_launching() || self.0.contains("RootVolume")
    }

    /// Its terminate hook was abandoned, and it runs until someone terminates or detaches it.
    pub(crate) fn is_retained(&self) -> bool {
        self.0.ends_with(":Retained")
    }

    /// It keeps running, and Auto Scaling will neither replace it nor put it back in service.
    pub(crate) fn is_let_go(&self) -> bool {
        self.is_retained() || self.0.starts_with("Detach")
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
        [Self::Launch, Self::Terminate].into_iter().find(|it| it.in_aws() == name)
    }

    pub(crate) fn in_aws(self) -> &'static str {
        match self {
            Self::Launch => "autoscaling:EC2_INSTANCE_LAUNCHING",
            Self::Terminate => "autoscaling:EC2_INSTANCE_TERMINATING",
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
