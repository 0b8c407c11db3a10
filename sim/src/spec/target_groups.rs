//! Target groups and health checks.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Span, TagsSpec};

/// A target group.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct TargetGroupEntry {
    pub name: String,
    /// Left out, the group is not in use and checks nothing.
    pub load_balancer: Option<String>,
    #[serde(default)]
    pub target_type: TargetType,
    /// Default: 80.
    pub port: Option<u16>,
    /// Default: the load balancer's.
    pub vpc: Option<String>,
    #[serde(default)]
    pub tags: TagsSpec,
    /// `ID`, `ID:PORT`, `ADDRESS:PORT` or `[ADDRESS]:PORT`, registered from the start with their
    /// health settled. In an `ip` group, an instance id stands for its address, and `@N` after the
    /// id or the port picks the interface.
    #[serde(default)]
    pub targets: Vec<String>,
    #[serde(default)]
    pub health_check: HealthCheckSpec,
    #[serde(default)]
    pub check_request: CheckRequest,
    /// The time from registration to the first check. Default: 10s.
    pub registration_delay: Option<Span>,
    /// The deregistration delay. Default: 300s.
    pub draining: Option<Span>,
    /// Its `IpAddressType` is `ipv6`.
    #[serde(default)]
    pub ipv6: bool,
    /// Its protocol is `QUIC`, so each target has a server id and every drain takes 300s.
    #[serde(default)]
    pub quic: bool,
    /// The `AvailabilityZone` of each address in `targets`. Default: its own, or `all` outside the VPC.
    pub target_zone: Option<String>,
    /// Default: the load balancer's setting.
    pub cross_zone: Option<bool>,
    /// With fewer healthy targets, a zone leaves DNS.
    #[serde(default)]
    pub dns_failover: MinimumSpec,
    /// With fewer healthy targets, unhealthy ones get requests too.
    #[serde(default)]
    pub unhealthy_state_routing: MinimumSpec,
    /// How long a Network Load Balancer still opens connections to a target that was removed.
    /// Default: no time. On AWS it is about 120s.
    #[serde(default)]
    pub connects_after_removal: Span,
}

/// A target group's minimum of healthy targets.
#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct MinimumSpec {
    /// Default: 1.
    pub count: Option<usize>,
    /// From 1 to 100. Default: off.
    pub percentage: Option<usize>,
}

impl MinimumSpec {
    pub fn is_met(self, healthy: usize, registered: usize) -> bool {
        healthy >= self.count.unwrap_or(1)
            && healthy * 100 >= self.percentage.unwrap_or(0) * registered
    }
}

/// What a target group's targets are.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TargetType {
    #[default]
    Instance,
    Ip,
}

/// How a balancer checks its targets.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct HealthCheckSpec {
    /// Default: 10s.
    pub interval: Option<Span>,
    /// Default: 2.
    pub healthy_threshold: Option<u32>,
    /// Default: 2.
    pub unhealthy_threshold: Option<u32>,
    /// Default: the port that takes the traffic.
    pub port: Option<u16>,
}

/// What a target group's health check asks for, and what a working application answers.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct CheckRequest {
    /// Default: `/`.
    pub path: String,
    /// The one HTTP code that passes. Default: 200.
    pub accepts: u16,
    /// Default: 200. Any code but `accepts` fails the check, though the application serves.
    pub answer: u16,
}

impl Default for CheckRequest {
    fn default() -> Self {
        Self { path: "/".into(), accepts: 200, answer: 200 }
    }
}
