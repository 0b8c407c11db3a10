//! The balancers that hold targets.
//!
//! An ALB or NLB is a [`super::LoadBalancer`], and a target group is a [`Balancer`]. A Classic ELB is one
//! of each, with the same key.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::RangeInclusive;
use std::time::Duration;

use super::timers::TimerId;
use super::{Account, Health, History, Tags};
use crate::spec::{CheckRequest, MinimumSpec, SpecError, TargetType};

/// A Classic ELB or a target group. It holds targets and checks their health.
pub(crate) struct Balancer {
    pub name: String,
    pub arn: String,
    pub load_balancer: Option<String>,
    pub target_type: TargetType,
    /// `None` for Classic, whose targets have no port.
    pub port: Option<u16>,
    pub vpc: Option<String>,
    pub tags: Tags,
    pub check: HealthCheck,
    pub check_request: CheckRequest,
    pub registration_delay: Duration,
    pub draining_enabled: bool,
    pub draining: Duration,
    pub requests_finish_after: Option<Duration>,
    /// `None` follows the load balancer.
    pub cross_zone: Option<bool>,
    pub ipv6: bool,
    pub quic: bool,
    pub minimums: Minimums,
    pub connects_after_removal: Duration,
    /// Former targets stay, as [`Health::Absent`].
    pub targets: BTreeMap<TargetKey, Target>,
    /// How many healthy ports each instance or address has, where it has any.
    pub healthy: BTreeMap<String, usize>,
    pub ever_healthy: bool,
}

/// A target group's own minimums of healthy targets.
#[derive(Clone, Copy, Default)]
pub(crate) struct Minimums {
    pub dns_failover: MinimumSpec,
    pub unhealthy_state_routing: MinimumSpec,
}

impl Balancer {
    pub(crate) fn is_classic(&self) -> bool {
        self.port.is_none()
    }

    pub(crate) fn key_for(&self, id: &str, port: Option<u16>) -> TargetKey {
        TargetKey { id: id.into(), port: self.port.map(|default| port.unwrap_or(default)) }
    }

    pub(crate) fn health_of(&self, key: &TargetKey) -> Health {
        let target = self.targets.get(key);
        target.map_or(Health::Absent, |target| *target.health.now())
    }

    /// Every port that an instance or address is, or was, registered on.
    pub(crate) fn ports_of(&self, id: &str) -> impl Iterator<Item = (&TargetKey, &Target)> {
        self.targets.range(TargetKey::every_port(id))
    }
}

#[derive(Clone, PartialEq)]
pub(crate) struct HealthCheck {
    pub interval: Duration,
    pub timeout: Duration,
    pub healthy_threshold: u32,
    pub unhealthy_threshold: u32,
    /// `None` is the port that takes the traffic.
    pub port: Option<u16>,
    /// As Classic writes it, such as `HTTP:80/`.
    pub target: String,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct TargetKey {
    /// An instance id or an address.
    pub id: String,
    pub port: Option<u16>,
}

impl TargetKey {
    pub(crate) fn every_port(id: &str) -> RangeInclusive<Self> {
        let key = |port| Self { id: id.into(), port };
        key(None)..=key(Some(u16::MAX))
    }
}

impl fmt::Display for TargetKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.port {
            Some(port) if self.id.contains(':') => write!(f, "[{}]:{port}", self.id),
            Some(port) => write!(f, "{}:{port}", self.id),
            None => f.write_str(&self.id),
        }
    }
}

/// What a target is registered with, besides its id and port.
#[derive(Clone, Default)]
pub(crate) struct TargetFields {
    pub zone: Option<String>,
    pub quic_server_id: Option<String>,
}

pub(crate) struct Target {
    pub fields: TargetFields,
    pub health: History<Health>,
    /// The next check, or the end of the drain.
    pub timer: Option<TimerId>,
    pub passes: u32,
    pub failures: u32,
}

impl Account {
    /// The key of a balancer written `NAME`, `elb/NAME` or `tg/NAME`.
    pub(crate) fn find_balancer(&self, path: &str, name: &str) -> Result<String, SpecError> {
        let keys = [name.into(), format!("elb/{name}"), format!("tg/{name}")];
        let mut keys = keys.into_iter().filter(|key| self.balancers.contains_key(key));
        match (keys.next(), keys.next()) {
            (Some(key), None) => Ok(key),
            (None, _) => Err(SpecError::missing(path, "balancer", name)),
            _ => {
                let cause = format!("write elb/{name} or tg/{name}: both exist");
                Err(SpecError::new(path, cause))
            }
        }
    }

    pub(crate) fn is_cross_zone(&self, balancer: &Balancer) -> bool {
        balancer
            .cross_zone
            .unwrap_or(self.load_balancer_of(balancer).is_some_and(|it| it.cross_zone))
    }

    pub(crate) fn delete_balancer(&mut self, key: &str) {
        let Some(balancer) = self.balancers.remove(key) else {
            return;
        };
        for (target_key, target) in &balancer.targets {
            self.timers.cancel(target.timer);
            self.reroute(key, target_key);
        }
        self.rebalance(key, None);
        if balancer.is_classic() {
            self.load_balancers.remove(key);
        } else if let Some(load_balancer) =
            balancer.load_balancer.and_then(|it| self.load_balancers.get_mut(&it))
        {
            load_balancer.balancers.retain(|other| other != key);
        }
    }
}
