//! The description of an account, and of what happens to it.

mod action;
mod balancers;
mod commands;
mod compute;
mod facts;
mod groups;
mod interfaces;
mod network;
mod target_groups;
mod values;

use schemars::JsonSchema;
use serde::Deserialize;

#[doc(hidden)]
pub use crate::compat::spec::*;
pub use action::*;
pub use balancers::*;
pub use commands::*;
pub use compute::*;
pub use facts::*;
pub use groups::*;
pub use interfaces::*;
pub use network::*;
pub use target_groups::*;
pub use values::*;

/// An account as it is when the scenario begins.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct AccountFile {
    /// Default: `eu-west-1`.
    pub region: Option<String>,
    /// The zones of the default network, or of a cloud with no VPC. Default: a, b and c.
    pub zones: Option<Vec<String>>,
    /// Default: `vpc-main`, with `subnet-public-a`, `subnet-private-a` and so on for each zone.
    pub vpcs: Option<Vec<VpcEntry>>,
    pub security_groups: Vec<SecurityGroupSpec>,
    pub outbound_rules: Vec<OutboundEntry>,
    pub network_acls: Vec<NetworkAclEntry>,
    pub classic_load_balancers: Vec<ClassicSpec>,
    pub load_balancers: Vec<LoadBalancerEntry>,
    pub target_groups: Vec<TargetGroupEntry>,
    /// How many empty balancers to add, alternating between the two families.
    pub unrelated_balancers: u16,
    pub launch_templates: Vec<LaunchTemplateSpec>,
    pub launch_configurations: Vec<LaunchConfigurationSpec>,
    /// The instance stores that images, launch templates and launch configurations map.
    pub device_mappings: Vec<DeviceMappingEntry>,
    pub groups: Vec<GroupEntry>,
    pub instances: Vec<InstanceEntry>,
    /// Volumes with ids of their own, which outlive their instances.
    pub volumes: Vec<VolumeEntry>,
    pub snapshots: Vec<SnapshotSpec>,
    pub documents: Vec<DocumentEntry>,
    /// How long after an instance is running its SSM agent takes commands. Default: 15s.
    pub agent_start: Option<Span>,
    /// The ids, aliases or ARNs of usable keys. A volume made with any other key vanishes.
    pub kms_keys: Vec<String>,
    /// The allocation ids of Elastic IPs that nothing has yet.
    pub elastic_ips: Vec<String>,
    pub cloud: CloudSpec,
    pub facts: FactSwitches,
    pub limits: Limits,
}

/// How an AWS-compatible cloud differs from AWS.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CloudSpec {
    /// How long a new Classic load balancer takes to come up. Default: no time.
    pub classic_startup: Span,
    /// Every call of the target group API gets `InvalidAction`.
    pub no_target_group_api: bool,
}

/// API rate limits. None is enforced unless named.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// Enforce the token buckets that ELB documents, separately for each of its two APIs.
    pub elb: bool,
    pub ec2: Option<Rate>,
    pub auto_scaling: Option<Rate>,
}

/// A token bucket.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rate {
    pub burst: u32,
    #[serde(deserialize_with = "above_zero")]
    pub per_second: f64,
}

fn above_zero<'de, D: serde::Deserializer<'de>>(from: D) -> Result<f64, D::Error> {
    let rate = f64::deserialize(from)?;
    (rate > 0.0).then_some(rate).ok_or_else(|| serde::de::Error::custom("must be above 0"))
}

/// What is wrong with an account file or an action, and where.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{path}: {cause}")]
pub struct SpecError {
    pub path: String,
    pub cause: String,
}

impl SpecError {
    pub(crate) fn new(path: impl Into<String>, cause: impl Into<String>) -> Self {
        Self { path: path.into(), cause: cause.into() }
    }

    pub(crate) fn missing(path: impl Into<String>, kind: &str, name: &str) -> Self {
        Self::new(path, format!("no {kind} named {name}"))
    }

    pub(crate) fn taken(path: &str, name: &str) -> Self {
        Self::new(path, format!("{name} is already in use"))
    }

    /// Puts the error's path beneath `parent`.
    pub fn within(self, parent: &str) -> Self {
        let dot = if self.path.is_empty() { "" } else { "." };
        Self::new(format!("{parent}{dot}{}", self.path), self.cause)
    }
}

/// Visits each item of the list called `field`, and gives a failure that item's path.
pub(crate) fn each<T, R>(
    field: &str,
    items: &[T],
    mut visit: impl FnMut(&T) -> Result<R, SpecError>,
) -> Result<Vec<R>, SpecError> {
    let items = items.iter().enumerate();
    items
        .map(|(index, item)| visit(item).map_err(|e| e.within(&format!("{field}[{index}]"))))
        .collect()
}
