//! What planning needs to know about a balancer, beyond the released [`Balancer`].

use std::ops::Deref;

use serde::{Deserialize, Serialize};

use super::tags::Tags;
use super::{
    Balancer, IpVersion, LoadBalancer, LoadBalancerId, LoadBalancerKind, Span, TargetType,
};

/// A balancer, with what else the same call says about it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct DescribedBalancer {
    #[serde(flatten)]
    pub balancer: Balancer,
    #[serde(default)]
    pub ip_version: IpVersion,
    /// Whether each target has a QUIC server id.
    #[serde(default)]
    pub quic: bool,
}

impl DescribedBalancer {
    /// How long a Network Load Balancer may still open connections to a target that was removed,
    /// whatever the delay. Its guide advises this as the least delay, and users have measured it.
    pub(crate) const NLB_REMOVAL_TIME: Span = Span(120);

    pub(crate) fn takes_addresses(&self) -> bool {
        self.target_type == TargetType::Ip
    }
}

/// Why a drain of `delay` is too short behind this load balancer, if it is.
pub(crate) fn short_nlb_delay(
    name: &str,
    front: Option<&LoadBalancerId>,
    delay: Span,
) -> Option<String> {
    let least = DescribedBalancer::NLB_REMOVAL_TIME;
    (front?.kind() == LoadBalancerKind::Network && delay < least).then(|| {
        format!(
            "the deregistration delay of {name} is {delay}, but a Network Load Balancer may open \
             connections to a removed target for about {least}"
        )
    })
}

impl From<Balancer> for DescribedBalancer {
    fn from(balancer: Balancer) -> Self {
        Self { balancer, ip_version: IpVersion::V4, quic: false }
    }
}

impl Deref for DescribedBalancer {
    type Target = Balancer;

    fn deref(&self) -> &Balancer {
        &self.balancer
    }
}

/// Everything that planning needs to know about one balancer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct BalancerDetails {
    pub balancer: DescribedBalancer,
    pub tags: Tags,
    /// Its load balancer. Read only for a registration.
    pub front: Option<LoadBalancer>,
    /// Its draining time. Read only for a removal, or when the launch may be abandoned.
    pub draining: Option<Span>,
    /// Read with its draining time.
    #[serde(default)]
    pub minimums: Minimums,
    /// The CIDR blocks of its VPC. Read only if the instance's addresses may be outside them.
    #[serde(default)]
    pub vpc_ranges: Option<Vec<String>>,
}

impl BalancerDetails {
    /// What the call that found it says.
    pub(crate) fn new(balancer: DescribedBalancer, front: Option<LoadBalancer>) -> Self {
        let (tags, draining, minimums, vpc_ranges) = Default::default();
        Self { balancer, tags, front, draining, minimums, vpc_ranges }
    }
}

/// What a target group's attributes ask of a removal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Minimums {
    /// Cross-zone load balancing is off, so the two below apply to each zone. On a Network Load
    /// Balancer this is read only if one of them is set.
    pub by_zone: bool,
    /// The higher of its `minimum_healthy_targets.count`, if that is above AWS's default of 1.
    pub count: Option<u32>,
    /// The higher of its `minimum_healthy_targets.percentage`.
    pub percent: Option<u32>,
}

impl Minimums {
    pub(crate) fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub(crate) fn has_own(self) -> bool {
        self.count.is_some() || self.percent.is_some()
    }
}

/// A load balancer as the account's list has it.
#[derive(Clone, Debug)]
pub(crate) struct ListedLoadBalancer {
    pub load_balancer: LoadBalancer,
    pub dns_name: String,
}
