//! A Classic ELB as `ensure` wants it and as AWS describes it, and the writes between the two.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::tags::Tags;
use super::{InstanceId, Span};

/// Lists add to what the balancer has. What is empty or `None` is left alone.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClassicSpec {
    pub name: String,
    pub scheme: Option<Scheme>,
    pub zones: Vec<String>,
    pub subnets: Vec<String>,
    pub security_groups: Vec<String>,
    pub listeners: Vec<Listener>,
    pub health_check: CheckSpec,
    pub attributes: Attributes,
    pub instances: Vec<InstanceId>,
    pub tags: Tags,
}

impl ClassicSpec {
    /// The subject's name in an input, with which the path of each of its fields begins.
    pub const FIELD: &str = "classic_load_balancer";
    pub const MAX_SECURITY_GROUPS: usize = 5;
    pub const MAX_TAGS: usize = 50;
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scheme {
    #[default]
    InternetFacing,
    Internal,
}

impl Scheme {
    pub fn name(self) -> &'static str {
        match self {
            Self::InternetFacing => "internet-facing",
            Self::Internal => "internal",
        }
    }
}

/// Protocols are in upper case.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Listener {
    pub protocol: String,
    pub port: u16,
    pub instance_protocol: String,
    pub instance_port: u16,
    pub certificate: Option<String>,
}

impl Listener {
    /// The default instance protocol for a listener with `protocol`.
    pub fn plain(protocol: &str) -> &'static str {
        if protocol.starts_with("HTTP") { "HTTP" } else { "TCP" }
    }
}

impl fmt::Display for Listener {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { protocol, port, instance_protocol, instance_port, .. } = self;
        write!(f, "{protocol}:{port} to {instance_protocol}:{instance_port}")
    }
}

/// The parts of a health check that an input gives.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CheckSpec {
    pub target: Option<String>,
    pub interval: Option<Span>,
    pub timeout: Option<Span>,
    pub healthy_threshold: Option<u64>,
    pub unhealthy_threshold: Option<u64>,
}

impl CheckSpec {
    /// AWS takes only a whole health check, so the parts left out come from `current`.
    pub fn over(&self, current: &ClassicCheck) -> ClassicCheck {
        ClassicCheck {
            target: self.target.clone().unwrap_or_else(|| current.target.clone()),
            interval: self.interval.unwrap_or(current.interval),
            timeout: self.timeout.unwrap_or(current.timeout),
            healthy_threshold: self.healthy_threshold.unwrap_or(current.healthy_threshold),
            unhealthy_threshold: self.unhealthy_threshold.unwrap_or(current.unhealthy_threshold),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClassicCheck {
    /// Such as `TCP:80` or `HTTP:80/health`, with the protocol in upper case.
    pub target: String,
    pub interval: Span,
    pub timeout: Span,
    pub healthy_threshold: u64,
    pub unhealthy_threshold: u64,
}

impl ClassicCheck {
    /// What AWS gives a balancer that is made through the API.
    pub(crate) fn initial(listeners: &[Listener]) -> Self {
        let first = listeners.iter().min_by_key(|listener| listener.port);
        Self {
            target: format!("TCP:{}", first.map_or(80, |listener| listener.instance_port)),
            interval: Span(30),
            timeout: Span(5),
            healthy_threshold: 10,
            unhealthy_threshold: 2,
        }
    }
}

impl fmt::Display for ClassicCheck {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { target, interval, timeout, healthy_threshold, unhealthy_threshold } = self;
        write!(
            f,
            "{target} every {interval} (timeout {timeout}, healthy after {healthy_threshold}, \
             unhealthy after {unhealthy_threshold})"
        )
    }
}

/// `None` means that the attribute was not asked for, or was not read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attributes {
    pub cross_zone: Option<bool>,
    pub idle_timeout: Option<Span>,
    /// Zero is off.
    pub draining_timeout: Option<Span>,
}

impl Attributes {
    /// What AWS gives a balancer that is made through the API.
    pub const INITIAL: Self = Self {
        cross_zone: Some(false),
        idle_timeout: Some(Span(60)),
        draining_timeout: Some(Span::ZERO),
    };

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// A Classic ELB as AWS describes it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClassicElb {
    /// It has a DNS name. Until then, some AWS-compatible clouds refuse writes to it.
    pub ready: bool,
    pub scheme: Scheme,
    pub vpc: Option<String>,
    pub zones: Vec<String>,
    pub subnets: Vec<String>,
    pub security_groups: Vec<String>,
    pub listeners: Vec<Listener>,
    pub check: ClassicCheck,
    pub instances: Vec<String>,
    /// This and the tags each cost a call, so they are empty unless they are needed.
    pub attributes: Attributes,
    pub tags: Tags,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SubnetLocation {
    pub id: String,
    pub vpc: String,
    pub zone: String,
}

/// One call to AWS.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ClassicWrite {
    /// With the scheme, zones or subnets, security groups, listeners and tags.
    Create(Box<ClassicSpec>),
    AddTags(Tags),
    EnableZones(Vec<String>),
    AttachSubnets(Vec<String>),
    /// The call replaces the set, so it names the groups to keep as well.
    AddSecurityGroups {
        kept: Vec<String>,
        added: Vec<String>,
    },
    AddListeners(Vec<Listener>),
    SetHealthCheck(ClassicCheck),
    SetAttributes(Attributes),
    Register(Vec<InstanceId>),
}

impl ClassicWrite {
    /// The part of the balancer that it creates or changes.
    pub fn part(&self) -> &'static str {
        match self {
            Self::Create(_) => "creation",
            Self::AddTags(_) => "tags",
            Self::EnableZones(_) => "zones",
            Self::AttachSubnets(_) => "subnets",
            Self::AddSecurityGroups { .. } => "security groups",
            Self::AddListeners(_) => "listeners",
            Self::SetHealthCheck(_) => "health check",
            Self::SetAttributes(_) => "attributes",
            Self::Register(_) => "instances",
        }
    }
}
