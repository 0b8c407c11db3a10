//! Auto Scaling groups and their hooks.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Failure, Span, TagsSpec, Text};

/// An Auto Scaling group. Its desired capacity starts as the number of members in service.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct GroupEntry {
    pub name: String,
    #[serde(default)]
    pub min: u32,
    /// Default: 10000.
    pub max: Option<u32>,
    /// Picks each zone's private subnet. Default: every zone.
    pub zones: Option<Vec<String>>,
    /// Names the subnets, in place of `zones`.
    pub subnets: Option<Vec<String>>,
    /// Attached Classic load balancers.
    #[serde(default)]
    pub classic_load_balancers: Vec<String>,
    /// Attached target groups.
    #[serde(default)]
    pub target_groups: Vec<String>,
    /// Attached target groups of services other than ELB, such as VPC Lattice.
    #[serde(default)]
    pub traffic_sources: Vec<TrafficSourceEntry>,
    /// Default: `ELB` when a balancer is attached, otherwise `EC2`.
    pub health_check_type: Option<String>,
    /// Default: 300s.
    pub grace_period: Option<Span>,
    /// Suspended processes, such as `AddToLoadBalancer`.
    #[serde(default)]
    pub suspended: Vec<String>,
    #[serde(default)]
    pub tags: TagsSpec,
    /// Copy the tags to members as they launch.
    #[serde(default)]
    pub propagate_tags: bool,
    /// The security groups of its members.
    #[serde(default)]
    pub security_groups: Vec<String>,
    /// Checks fail for this long after a member starts. Default: 30s.
    pub boot: Option<Span>,
    /// Default: `usher-launch` and `usher-terminate`.
    pub hooks: Option<Vec<HookSpec>>,
    /// Launch and terminate instances to keep the desired capacity.
    #[serde(default)]
    pub replaces: bool,
    /// The group is being deleted.
    #[serde(default)]
    pub deleting: bool,
    pub launch_template: Option<GroupTemplateSpec>,
    pub launch_configuration: Option<String>,
    /// The units of capacity of each of `launch_template.instance_types`. Sizes are then in units.
    #[serde(default)]
    pub weights: BTreeMap<String, u32>,
    /// Replace members to even out the zones, unless `AZRebalance` is suspended.
    #[serde(default)]
    pub rebalances: bool,
    /// Launch each member in the zone that has the fewest, not in each zone in turn.
    #[serde(default)]
    pub balances_launches: bool,
    /// It reads as having an instance maintenance policy of 100% to 110%. Only `start_refresh` and
    /// `rebalances` really launch first.
    #[serde(default)]
    pub policy_launches_first: bool,
    /// It reads as having Capacity Rebalancing on.
    #[serde(default)]
    pub capacity_rebalance: bool,
    /// Keep an instance running when its terminate hook is abandoned.
    #[serde(default)]
    pub retains: bool,
    /// One of EC2's application status checks applies to every member.
    pub application_check: Option<ApplicationCheck>,
    /// The service that manages the group. Nobody else may change it.
    pub operator: Option<String>,
}

/// A target group that ELB's APIs do not show. It checks its targets and sends them requests.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct TrafficSourceEntry {
    /// Its id, such as `tg-0a1b`. Scripts and results call it `source/NAME`.
    pub name: String,
    /// Default: `vpc-lattice`.
    #[serde(rename = "type")]
    pub kind: Option<String>,
    /// Default: 60s.
    pub draining: Option<Span>,
}

/// Whether an application status check counts toward an instance's status.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ApplicationCheck {
    Included,
    Excluded,
    Suppressed,
}

/// Exactly one of a member, and a group for all of its members that can make the move.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct StandbyChange {
    pub instance: Option<String>,
    pub group: Option<String>,
    /// Enter Standby without lowering the desired capacity.
    #[serde(default)]
    pub keep_capacity: bool,
}

/// What a group launches from now on.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct SetLaunches {
    pub group: String,
    /// The version of its launch template. Default: as it was.
    pub version: Option<Text>,
    /// Default: as it was.
    pub boot: Option<Span>,
    /// Left out, new members pass their checks.
    pub fails: Option<Failure>,
}

/// A rolling instance refresh, with AWS's preferences.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct StartRefresh {
    pub group: String,
    /// In percent. Default: 90.
    pub min_healthy: Option<u8>,
    /// In percent. Left out, it terminates as it launches.
    pub max_healthy: Option<u8>,
    /// Default: the group's grace period.
    pub warmup: Option<Span>,
}

/// A group's use of a launch template.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GroupTemplateSpec {
    pub name: String,
    /// A number, `$Latest` or `$Default` (the default).
    pub version: Option<Text>,
    /// Puts the template in a mixed instances policy with these types. Members get the first.
    #[serde(default)]
    pub instance_types: Vec<String>,
}

/// A lifecycle hook.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HookSpec {
    pub name: String,
    pub on: Transition,
    /// 30s to 2h. Default: 300s.
    pub heartbeat: Option<Span>,
    #[serde(default)]
    pub default_result: HookResult,
    #[serde(default)]
    pub delivery: Delivery,
    /// Another system owns the hook, and completes each action after this long.
    pub completes_after: Option<Span>,
    /// The hook's `NotificationMetadata`.
    pub metadata: Option<String>,
}

/// When a hook runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Transition {
    Launch,
    Terminate,
}

impl Transition {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Launch => "autoscaling:EC2_INSTANCE_LAUNCHING",
            Self::Terminate => "autoscaling:EC2_INSTANCE_TERMINATING",
        }
    }
}

/// How a lifecycle action ends.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum HookResult {
    #[default]
    Continue,
    Abandon,
}

impl HookResult {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Continue => "CONTINUE",
            Self::Abandon => "ABANDON",
        }
    }
}

/// The route by which a hook's events reach a function.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Delivery {
    #[default]
    EventBridge,
    Sns,
    Sqs,
}

/// A member's state in Auto Scaling. An account file can name only the steady states.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
pub enum Lifecycle {
    InService,
    Standby,
    #[serde(rename = "Warmed:Stopped")]
    WarmedStopped,
    #[serde(rename = "Warmed:Running")]
    WarmedRunning,
    /// A state that only a change can lead to, by AWS's name for it.
    #[serde(skip)]
    Passing(PassingState),
}

/// The name of a lifecycle state that an account file cannot give.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct PassingState(&'static str);

impl Lifecycle {
    pub(crate) const fn passing(name: &'static str) -> Self {
        Self::Passing(PassingState(name))
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::InService => "InService",
            Self::Standby => "Standby",
            Self::WarmedStopped => "Warmed:Stopped",
            Self::WarmedRunning => "Warmed:Running",
            Self::Passing(PassingState(name)) => name,
        }
    }

    pub(crate) fn is_warm(self) -> bool {
        self.name().starts_with("Warmed:")
    }

    pub(crate) fn is_retained(self) -> bool {
        self.name().ends_with(":Retained")
    }

    pub(crate) fn is_steady_in_warm_pool(self) -> bool {
        matches!(self, Self::WarmedStopped | Self::WarmedRunning)
    }

    /// Whether the member counts toward the desired capacity.
    pub(crate) fn is_capacity(self) -> bool {
        self == Self::InService
            || self.name().starts_with("Pending")
            || self.name().starts_with("ReplacingRootVolume")
    }
}
