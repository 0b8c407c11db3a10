//! What every workflow ends with.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Class, Code, Difference, Failure, HookResult, Warning, Workflow, with_port};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    /// The format of this report.
    pub version: u32,
    pub operation: Workflow,
    /// What was worked on. Empty when the input did not say.
    pub subject: String,
    pub outcome: Outcome,
    /// Why nothing was done, when the outcome is `skipped`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Whether anything changed, also on failure. In a dry run, whether anything would.
    pub changed: bool,
    pub dry_run: bool,
    pub changes: Vec<Change>,
    pub balancers: Vec<BalancerReport>,
    pub warnings: Vec<Warning>,
    /// The fields behind `RequiresReplacement` or `RequiresStop`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub differences: Vec<Difference>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hook: Option<HookReport>,
    /// The Step Functions execution. Absent when the steps ran in the caller's own process.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub execution: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<Failure>,
}

impl Report {
    pub const VERSION: u32 = 1;

    /// The report of a request that failed before it could begin.
    pub fn of_failure(operation: Workflow, subject: &str, failure: Failure) -> Self {
        Self { outcome: Outcome::Failed, error: Some(failure), ..Self::empty(operation, subject) }
    }

    pub(crate) fn empty(operation: Workflow, subject: &str) -> Self {
        Self {
            version: Self::VERSION,
            operation,
            subject: subject.into(),
            outcome: Outcome::Succeeded,
            reason: None,
            changed: false,
            dry_run: false,
            changes: Vec::new(),
            balancers: Vec::new(),
            warnings: Vec::new(),
            differences: Vec::new(),
            hook: None,
            execution: None,
            error: None,
        }
    }

    pub fn exit_code(&self) -> u8 {
        exit_code(self.error.as_ref(), self.changed && !self.dry_run)
    }
}

pub(crate) fn exit_code(error: Option<&Failure>, has_written: bool) -> u8 {
    match error.map(|error| error.code.class()) {
        None => 0,
        // These exit codes tell the caller that nothing was written.
        Some(Class::Refused | Class::BadInput) if has_written => Class::Failed as u8,
        Some(class) => class as u8,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Succeeded,
    Skipped,
    Failed,
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Succeeded => "succeeded",
            Self::Skipped => "skipped",
            Self::Failed => "failed",
        })
    }
}

/// The result on one balancer and port.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct BalancerReport {
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub port: Option<u16>,
    pub outcome: Outcome,
    pub changed: bool,
    /// Who registers or deregisters the instance there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub by: Option<Writer>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<Code>,
    /// The health that the balancer last reported, or why the work there failed or was skipped.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

impl BalancerReport {
    pub fn label(&self) -> String {
        with_port(&self.name, self.port)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Writer {
    Usher,
    AutoScaling,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct HookReport {
    pub name: String,
    pub group: String,
    /// Whether this execution completed the lifecycle action.
    pub released: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub result: Option<HookResult>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Change {
    /// `balancer` is the load balancer: for a target group, the one in front of it.
    ZoneEnabled {
        balancer: String,
        zone: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        subnet: Option<String>,
    },
    HealthCheckTypeSet {
        group: String,
        from: String,
        to: String,
    },
    /// In seconds.
    GracePeriodSet {
        group: String,
        from: u64,
        to: u64,
    },
    Registered(Target),
    Deregistered(Target),
    Abandoned {
        group: String,
    },
    EnteredStandby {
        group: String,
    },
    LeftStandby {
        group: String,
    },
    VolumeCreated {
        device: String,
    },
    VolumeAttached {
        device: String,
        /// Absent in a dry run, for a volume that does not exist yet.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        volume: Option<String>,
    },
    DeleteOnTerminationSet {
        device: String,
        to: bool,
    },
    /// With its zones or subnets, security groups, listeners and tags.
    BalancerCreated {
        balancer: String,
    },
    /// `field` is a list in the input of `ensure`. Tags are given by their keys.
    BalancerExtended {
        balancer: String,
        field: String,
        added: Vec<String>,
    },
    BalancerSet {
        balancer: String,
        field: String,
        to: String,
    },
}

/// The instance on one balancer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Target {
    pub balancer: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub port: Option<u16>,
    /// In an `ip` target group.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub address: Option<String>,
}

impl Change {
    /// The change as something done, or in a dry run as something that would be.
    pub fn describe(&self, dry_run: bool) -> String {
        let (done, to_do, rest) = match self {
            Self::ZoneEnabled { balancer, zone, subnet } => {
                let through = subnet.as_ref().map(|s| format!(" with {s}")).unwrap_or_default();
                ("enabled", "enable", format!("{zone} on {balancer}{through}"))
            }
            Self::HealthCheckTypeSet { group, from, to } => (
                "changed",
                "change",
                format!("the health check type of {group} from {from} to {to}"),
            ),
            Self::GracePeriodSet { group, from, to } => {
                ("changed", "change", format!("the grace period of {group} from {from}s to {to}s"))
            }
            Self::Registered(target) => ("registered", "register", format!("with {target}")),
            Self::Deregistered(target) => ("deregistered", "deregister", format!("from {target}")),
            Self::Abandoned { group } => ("abandoned", "abandon", format!("the launch in {group}")),
            Self::EnteredStandby { group } => ("entered", "enter", format!("Standby in {group}")),
            Self::LeftStandby { group } => ("left", "leave", format!("Standby in {group}")),
            Self::VolumeCreated { device } => {
                ("created", "create", format!("a volume for {device}"))
            }
            Self::VolumeAttached { device, volume } => {
                ("attached", "attach", format!("{} as {device}", volume.as_deref().unwrap_or("it")))
            }
            Self::DeleteOnTerminationSet { device, to } => {
                ("set", "set", format!("delete-on-termination to {to} for {device}"))
            }
            Self::BalancerCreated { balancer } => ("created", "create", balancer.clone()),
            Self::BalancerExtended { balancer, field, added } => {
                ("added", "add", format!("{} to the {field} of {balancer}", added.join(", ")))
            }
            Self::BalancerSet { balancer, field, to } => {
                ("set", "set", format!("{field} of {balancer} to {to}"))
            }
        };
        if dry_run { format!("would {to_do} {rest}") } else { format!("{done} {rest}") }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&with_port(&self.balancer, self.port))?;
        self.address.as_ref().map_or(Ok(()), |address| write!(f, " as {address}"))
    }
}
