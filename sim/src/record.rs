//! What the account keeps of a run: calls, events, notes and removals.

use std::collections::BTreeMap;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};

/// One of the simulated APIs.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Service {
    /// EC2 and EBS. A call to Systems Manager is recorded with this service too.
    Ec2,
    /// EC2 Auto Scaling.
    #[serde(alias = "autoscaling")]
    AutoScaling,
    /// Classic Load Balancers.
    Elb,
    /// Target groups and their load balancers.
    #[serde(rename = "elbv2", alias = "elb_v2")]
    ElbV2,
}

/// One request that reached the account. Each retry is a call of its own.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Call {
    #[serde(serialize_with = "seconds")]
    pub at: Duration,
    /// The access key id that signed the request.
    pub caller: String,
    pub service: Service,
    pub action: String,
    pub params: BTreeMap<String, String>,
    /// The API is a mutating one.
    pub write: bool,
    /// The account accepted the call, even if the reply was then lost.
    pub applied: bool,
    /// The call altered the account.
    pub changed: bool,
    /// AWS's error code, or what became of the reply: `LostReply`, `NotFound`, `CutOff` or
    /// `EmptyBody`.
    pub error: Option<String>,
    pub(crate) summary: String,
}

impl Call {
    /// The action, the resource's plain name and what the call names, with no ARN, token or time.
    pub fn summary(&self) -> String {
        self.summary.clone()
    }

    /// The released list of services has none for SSM. EC2's limits and faults do not apply to it.
    pub fn is_to_systems_manager(&self) -> bool {
        self.service == Service::Ec2 && crate::api::is_of_systems_manager(&self.action)
    }

    /// The action as an IAM policy spells it.
    pub fn iam_action(&self) -> String {
        let prefix = match self.service {
            _ if self.is_to_systems_manager() => "ssm",
            Service::Ec2 => "ec2",
            Service::AutoScaling => "autoscaling",
            Service::Elb | Service::ElbV2 => "elasticloadbalancing",
        };
        format!("{prefix}:{}", self.action)
    }
}

/// What a Lambda function would be invoked with.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Event {
    #[serde(serialize_with = "seconds")]
    pub at: Duration,
    pub payload: serde_json::Value,
}

/// A sentence about a change of lifecycle, instance state or health.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Note {
    #[serde(serialize_with = "seconds")]
    pub at: Duration,
    /// `Auto Scaling`, `EC2` or a balancer's name.
    pub source: String,
    pub text: String,
}

/// A deregistration, and what it left behind.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Removal {
    #[serde(serialize_with = "seconds")]
    pub at: Duration,
    /// `elb/NAME` or `tg/NAME`.
    pub balancer: String,
    pub target: String,
    /// Whose call caused it. Scripted actions and Auto Scaling's own work have no caller.
    pub caller: Option<String>,
    pub was_healthy: bool,
    /// Distinct instances that were healthy on the balancer right afterwards.
    pub healthy_left: usize,
}

pub(crate) fn seconds<S: Serializer>(time: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64(time.as_secs_f64())
}
