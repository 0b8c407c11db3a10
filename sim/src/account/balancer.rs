//! Load balancers, and the balancers that hold their targets.
//!
//! An ALB or NLB is a [`LoadBalancer`], and a target group is a [`Balancer`]. A Classic ELB is one
//! of each, with the same key.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::RangeInclusive;
use std::time::Duration;

use super::timers::TimerId;
use super::{Account, Health, History, Tags};
use crate::spec::{LoadBalancerType, Scheme, SpecError, TargetType};

pub(crate) fn load_balancer_key(name: &str) -> String {
    format!("lb/{name}")
}

/// A load balancer of any type. It receives traffic in its enabled zones.
pub(crate) struct LoadBalancer {
    pub name: String,
    /// `None` for Classic.
    pub kind: Option<LoadBalancerType>,
    pub arn: String,
    pub scheme: Scheme,
    pub vpc: Option<String>,
    pub security_groups: Vec<String>,
    pub zones: History<BTreeMap<String, Placement>>,
    /// A Classic ELB's tags are on its [`Balancer`].
    pub tags: Tags,
    pub balancers: Vec<String>,
    /// `None` if it is older than the scenario.
    pub created: Option<Duration>,
    pub cross_zone: bool,
    /// Classic only, as is the field below.
    pub listeners: BTreeMap<u16, Listener>,
    pub idle_timeout: u64,
}

/// A load balancer's presence in one zone.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Placement {
    pub subnet: Option<String>,
    /// The allocation id of its Elastic IP.
    pub allocation: Option<String>,
}

impl Placement {
    pub(crate) fn in_subnet(id: &str) -> Self {
        Self { subnet: Some(id.into()), allocation: None }
    }
}

#[derive(Clone, PartialEq)]
pub(crate) struct Listener {
    pub protocol: String,
    pub instance_protocol: String,
    pub instance_port: u16,
    pub certificate: Option<String>,
}

impl Listener {
    pub(crate) fn new(
        protocol: &str,
        instance_protocol: Option<&str>,
        instance_port: u16,
        certificate: Option<&str>,
    ) -> Self {
        let protocol = protocol.to_uppercase();
        let is_http = protocol.starts_with("HTTP");
        let implied = if is_http { "HTTP" } else { "TCP" };
        Self {
            protocol,
            instance_protocol: instance_protocol.unwrap_or(implied).to_uppercase(),
            instance_port,
            certificate: certificate.map(String::from),
        }
    }
}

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
    pub registration_delay: Duration,
    pub draining_enabled: bool,
    pub draining: Duration,
    pub requests_finish_after: Option<Duration>,
    /// `None` follows the load balancer.
    pub cross_zone: Option<bool>,
    /// Former targets stay, as [`Health::Absent`].
    pub targets: BTreeMap<TargetKey, Target>,
    /// How many healthy ports each instance or address has, where it has any.
    pub healthy: BTreeMap<String, usize>,
    pub ever_healthy: bool,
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
            Some(port) => write!(f, "{}:{port}", self.id),
            None => f.write_str(&self.id),
        }
    }
}

pub(crate) struct Target {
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

    /// The key of a load balancer written `NAME`, `elb/NAME` or `lb/NAME`.
    pub(crate) fn find_load_balancer(&self, name: &str) -> Option<String> {
        let keys = [name.into(), load_balancer_key(name), format!("elb/{name}")];
        keys.into_iter().find(|key| self.load_balancers.contains_key(key))
    }

    pub(crate) fn load_balancer_of(&self, balancer: &Balancer) -> Option<&LoadBalancer> {
        self.load_balancers.get(balancer.load_balancer.as_ref()?)
    }

    /// When a load balancer is, or will be, up.
    pub(crate) fn ready_at(&self, load_balancer: &LoadBalancer) -> Duration {
        let ready = |created| created + self.cloud.classic_startup.0;
        load_balancer.created.map_or(Duration::ZERO, ready)
    }

    /// Returns whether anything changed.
    pub(crate) fn set_zones(&mut self, key: &str, zones: BTreeMap<String, Placement>) -> bool {
        let Some(load_balancer) = self.load_balancers.get_mut(key) else {
            return false;
        };
        let changed = load_balancer.zones.set(self.now, zones);
        if changed {
            self.reassess_load_balancer(key);
        }
        changed
    }

    pub(crate) fn reassess_load_balancer(&mut self, key: &str) {
        let balancers = self.load_balancers.get(key).map(|it| it.balancers.clone());
        for balancer in balancers.unwrap_or_default() {
            self.reassess_balancer(&balancer);
        }
    }

    pub(crate) fn delete_load_balancer(&mut self, key: &str) {
        let balancers = self.load_balancers.remove(key).map(|it| it.balancers);
        for key in balancers.unwrap_or_default() {
            if let Some(balancer) = self.balancers.get_mut(&key) {
                balancer.load_balancer = None;
            }
            self.reassess_balancer(&key);
        }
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
