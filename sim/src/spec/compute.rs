//! Instances, what they are launched from, and their disks.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{InterfaceSpec, Lifecycle, Span, TagsSpec};

/// An instance.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct InstanceEntry {
    /// Default: a generated id.
    #[serde(alias = "instance")]
    pub id: Option<String>,
    /// The status check of EC2's that it fails. It then answers nothing.
    pub impaired: Option<StatusCheck>,
    /// Default: the first zone, or for members each of the group's zones in turn.
    pub zone: Option<String>,
    /// Default: the group's subnet in the zone, or the zone's private subnet.
    pub subnet: Option<String>,
    pub group: Option<String>,
    /// For a member: `InService` (the default), `Standby`, `Warmed:Stopped` or `Warmed:Running`.
    pub lifecycle: Option<Lifecycle>,
    /// Default: `running`, or `stopped` for `Warmed:Stopped`.
    pub state: Option<InstanceState>,
    pub address: Option<String>,
    pub tags: TagsSpec,
    pub security_groups: Option<Vec<String>>,
    /// Checks fail for this long after each start. Default: the group's, or 30s. Instances that
    /// run from the beginning have already booted.
    pub boot: Option<Span>,
    /// It never passes a check.
    pub fails: Option<Failure>,
    /// Its tags cannot be read for this long after its launch.
    pub tags_after: Span,
    /// EC2 and ELB do not know it for this long after its launch.
    pub visible_after: Span,
    pub image_id: Option<String>,
    pub key_name: Option<String>,
    pub instance_type: Option<String>,
    /// The version of its group's template that it came from. Default: the group's.
    pub launch_template_version: Option<usize>,
    /// The launch configuration that it came from. Default: the group's.
    pub launch_configuration: Option<String>,
    /// Default: `/dev/xvda`.
    pub root_device: Option<String>,
    /// Data volumes that it is launched with.
    pub volumes: Vec<VolumeSpec>,
    /// Device names that instance stores hold, and that DescribeInstances does not show.
    pub instance_stores: Vec<String>,
    /// Its network interfaces, by device index. Default: one, with one IPv4 address.
    pub interfaces: Vec<InterfaceSpec>,
}

/// One of EC2's status checks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum StatusCheck {
    System,
    Instance,
}

/// How an instance fails its checks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Failure {
    /// It does not answer.
    Timeout,
    /// It answers with HTTP 503.
    Status,
}

/// An instance's state in EC2.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum InstanceState {
    #[serde(skip)]
    Pending,
    Running,
    #[serde(skip)]
    Stopping,
    Stopped,
    #[serde(skip)]
    ShuttingDown,
    Terminated,
}

impl InstanceState {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::Running => "running",
            Self::Stopping => "stopping",
            Self::Stopped => "stopped",
            Self::ShuttingDown => "shutting-down",
            Self::Terminated => "terminated",
        }
    }

    pub(crate) fn is_gone(self) -> bool {
        matches!(self, Self::ShuttingDown | Self::Terminated)
    }

    pub(crate) fn is_up(self) -> bool {
        matches!(self, Self::Pending | Self::Running)
    }
}

/// An attached EBS volume.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct VolumeSpec {
    pub device: String,
    /// In GiB. Default: 8.
    pub size: Option<u32>,
    /// Default: `gp3`.
    #[serde(rename = "type")]
    pub volume_type: Option<String>,
    /// Default: true.
    pub delete_on_termination: Option<bool>,
    #[serde(default)]
    pub tags: TagsSpec,
}

/// An EBS volume that exists when the scenario begins.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct VolumeEntry {
    pub id: String,
    /// Default: its instance's, or the first zone.
    pub zone: Option<String>,
    /// In GiB. Default: 8.
    pub size: Option<u32>,
    /// Up to 16 instances may attach it. Its type is then `io2`, and otherwise `gp3`.
    #[serde(default)]
    pub multi_attach: bool,
    #[serde(default)]
    pub tags: TagsSpec,
    /// The instance that it is attached to.
    pub instance: Option<String>,
    /// Default: `/dev/sdf`.
    pub device: Option<String>,
    #[serde(default)]
    pub delete_on_termination: bool,
}

/// An EBS snapshot.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SnapshotSpec {
    pub id: String,
    /// In GiB.
    pub size: u32,
    #[serde(default)]
    pub encrypted: bool,
    #[serde(default)]
    pub tags: TagsSpec,
}

/// A launch template.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LaunchTemplateSpec {
    pub name: String,
    /// Numbered from 1.
    pub versions: Vec<MachineSpec>,
    /// Default: 1.
    pub default_version: Option<usize>,
}

/// What a version of a launch template asks for.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct MachineSpec {
    pub image_id: Option<String>,
    pub key_name: Option<String>,
    pub instance_type: Option<String>,
}

/// A launch configuration.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LaunchConfigurationSpec {
    pub name: String,
    pub image_id: Option<String>,
    pub key_name: Option<String>,
    pub instance_type: Option<String>,
}

/// An image's, a launch template's or a launch configuration's block device mapping.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct DeviceMappingEntry {
    /// The image's id, or the name of the launch template or launch configuration.
    pub of: String,
    /// Device names, for `ephemeral0` and so on.
    #[serde(default)]
    pub instance_stores: Vec<String>,
    /// Device names of the image that are left out.
    #[serde(default)]
    pub no_device: Vec<String>,
}
