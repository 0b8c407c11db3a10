//! What AWS says about balancers and the network around them.

use serde::{Deserialize, Serialize};

use super::{BalancerId, Span, Time};

/// Something that instances are registered with: a Classic ELB or a target group.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Balancer {
    pub id: BalancerId,
    pub vpc: Option<String>,
    /// A target group's own port.
    pub port: Option<u16>,
    pub target_type: TargetType,
    pub check: HealthCheck,
    /// The load balancer whose zones decide who gets traffic. `None` for an unused target group.
    pub front: Option<LoadBalancerId>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TargetType {
    Instance,
    Ip,
    Other(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HealthCheck {
    pub interval: Span,
    pub healthy_threshold: u64,
    /// `None` when each target is checked on the port that it takes traffic on.
    pub port: Option<u16>,
}

impl HealthCheck {
    /// How long a ready instance may need to pass enough checks.
    pub(crate) fn time_to_pass(&self) -> Span {
        Span(self.interval.0 * self.healthy_threshold)
    }
}

/// A load balancer: a Classic ELB by its name, or an ALB, NLB or GWLB by its ARN.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LoadBalancerId {
    Classic(String),
    V2(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LoadBalancerKind {
    Classic,
    Application,
    Network,
    Gateway,
}

impl LoadBalancerKind {
    pub(crate) fn in_words(self) -> &'static str {
        match self {
            Self::Classic => "a Classic Load Balancer",
            Self::Application => "an Application Load Balancer",
            Self::Network => "a Network Load Balancer",
            Self::Gateway => "a Gateway Load Balancer",
        }
    }
}

impl LoadBalancerId {
    pub fn name(&self) -> &str {
        match self {
            Self::Classic(name) => name,
            Self::V2(arn) => arn.split('/').nth(2).unwrap_or(arn),
        }
    }

    pub(crate) fn kind(&self) -> LoadBalancerKind {
        match self {
            Self::Classic(_) => LoadBalancerKind::Classic,
            Self::V2(arn) => match arn.split('/').nth(1) {
                Some("net") => LoadBalancerKind::Network,
                Some("gwy") => LoadBalancerKind::Gateway,
                _ => LoadBalancerKind::Application,
            },
        }
    }

    pub fn key(&self) -> &str {
        match self {
            Self::Classic(key) | Self::V2(key) => key,
        }
    }
}

/// The load balancer in front of a [`Balancer`]. A Classic ELB is both.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LoadBalancer {
    pub id: LoadBalancerId,
    /// Tells a load balancer from an earlier one of the same name.
    pub created: Time,
    pub vpc: Option<String>,
    pub internet_facing: bool,
    pub zones: Vec<String>,
    pub subnets: Vec<SubnetMapping>,
    pub security_groups: Vec<String>,
}

impl LoadBalancer {
    pub fn serves(&self, zone: &str) -> bool {
        self.zones.iter().any(|served| served == zone)
    }
}

/// A load balancer's subnet, with the fixed addresses that an NLB must keep there.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SubnetMapping {
    pub subnet: String,
    pub allocation: Option<String>,
    pub private_address: Option<String>,
    pub ipv6_address: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Subnet {
    pub id: String,
    pub prefix_length: u8,
    pub free_addresses: u32,
    /// Whether its route table leads to an internet gateway.
    pub public: bool,
}

/// The three ways to extend a load balancer into a zone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ZoneCall {
    /// A Classic ELB in a default VPC, or in none.
    EnableZone(String),
    /// Any other Classic ELB.
    AttachSubnet(String),
    /// An ALB, NLB or GWLB. The list replaces what is there.
    SetSubnets(Vec<SubnetMapping>),
}
