//! A target's health, from registration through health checks to the end of draining.
//!
//! Checks run only while their result can still change, so a settled target costs nothing.

use std::time::Duration;

use super::balancer::Target;
use super::{ALL_ZONES, Account, Balancer, History, Instance, TargetFields, TargetKey, Timer};
use crate::spec::{Failure, InstanceState, TargetType};
use crate::{Removal, TargetState};

/// The deregistration delay has no effect on a QUIC target group.
const QUIC_DRAIN: Duration = Duration::from_secs(300);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Health {
    Absent,
    Registering,
    Checking,
    Healthy,
    Unhealthy(Failure),
    Draining { was_healthy: bool },
    NoLoadBalancer,
    ZoneOff,
    NotRunning(InstanceState),
}

impl Health {
    /// The state as a target group names it. `None` if not registered.
    pub(crate) fn state_name(self) -> Option<&'static str> {
        Some(match self {
            Self::Absent => return None,
            Self::Registering | Self::Checking => "initial",
            Self::Healthy => "healthy",
            Self::Unhealthy(_) => "unhealthy",
            Self::Draining { .. } => "draining",
            Self::NoLoadBalancer | Self::ZoneOff | Self::NotRunning(_) => "unused",
        })
    }

    pub(crate) fn state(self) -> TargetState {
        match self {
            Self::Absent => TargetState::Absent,
            Self::Registering | Self::Checking => TargetState::Initial,
            Self::Healthy => TargetState::Healthy,
            Self::Unhealthy(_) => TargetState::Unhealthy,
            Self::Draining { .. } => TargetState::Draining,
            Self::NoLoadBalancer | Self::ZoneOff | Self::NotRunning(_) => TargetState::Unused,
        }
    }

    pub(crate) fn is_registered(self) -> bool {
        !matches!(self, Self::Absent | Self::Draining { .. })
    }

    fn is_checked(self) -> bool {
        matches!(self.state_name(), Some("initial" | "healthy" | "unhealthy"))
    }

    fn description(self) -> Option<&'static str> {
        match self {
            Self::Absent => Some("is out"),
            Self::Healthy => Some("is healthy"),
            Self::Unhealthy(Failure::Timeout) => Some("is unhealthy: checks time out"),
            Self::Unhealthy(Failure::Status) => Some("is unhealthy: checks get HTTP 503"),
            Self::Draining { .. } => Some("is draining"),
            Self::NoLoadBalancer => Some("is unused: there is no load balancer"),
            Self::ZoneOff => Some("is unused: its zone is not enabled"),
            Self::Registering | Self::Checking | Self::NotRunning(_) => None,
        }
    }
}

impl Account {
    /// Returns whether anything changed.
    pub(crate) fn register(&mut self, balancer: &str, key: &TargetKey) -> bool {
        self.register_with(balancer, key, TargetFields::default())
    }

    /// A target that is registered already keeps its fields.
    pub(crate) fn register_with(
        &mut self,
        balancer: &str,
        key: &TargetKey,
        fields: TargetFields,
    ) -> bool {
        let Some(health) = self.health(balancer, key) else {
            return false;
        };
        let is_new = match health {
            Health::Absent => true,
            Health::Draining { .. } => self.facts.register_cancels_drain,
            _ => false,
        };
        let is_initial = health.state_name() == Some("initial");
        if is_new {
            self.insert_target(balancer, key, fields);
        }
        if is_new || (is_initial && self.facts.register_again_restarts_checks) {
            self.begin_checks(balancer, key);
        }
        is_new
    }

    /// Registers a target with its health already settled, for the account's initial state.
    pub(crate) fn register_settled(&mut self, balancer_key: &str, key: &TargetKey) {
        if self.target_mut(balancer_key, key).is_none() {
            self.insert_target(balancer_key, key, TargetFields::default());
        }
        let balancer = &self.balancers[balancer_key];
        let check_result = self.probe(balancer, key);
        let check_result = check_result.map_or(Health::Healthy, Health::Unhealthy);
        let health = self.unused_state(balancer, key).unwrap_or(check_result);
        self.set_health(balancer_key, key, health);
        if let Some(target) = self.target_mut(balancer_key, key) {
            target.health.forget_past();
        }
    }

    /// Returns whether anything changed.
    pub(crate) fn deregister(&mut self, balancer_key: &str, key: &TargetKey) -> bool {
        let Some(health) = self.health(balancer_key, key).filter(|it| it.is_registered()) else {
            return false;
        };
        let balancer = &self.balancers[balancer_key];
        // An idle target of a target group still drains for the whole delay.
        let drains = match health {
            Health::NoLoadBalancer => false,
            _ if balancer.is_classic() => balancer.draining_enabled && health.is_checked(),
            _ => true,
        };
        let drain = balancer.requests_finish_after.unwrap_or(Duration::MAX);
        let drain = if balancer.quic { QUIC_DRAIN } else { drain.min(balancer.draining) };
        let was_healthy = health == Health::Healthy;
        if drains && !drain.is_zero() {
            let timer = Timer::Drained(balancer_key.into(), key.clone());
            self.set_health(balancer_key, key, Health::Draining { was_healthy });
            self.set_timer(balancer_key, key, Some((self.now + drain, timer)));
        } else {
            self.set_health(balancer_key, key, Health::Absent);
            self.set_timer(balancer_key, key, None);
        }
        self.removals.push(Removal {
            at: self.now,
            balancer: balancer_key.into(),
            target: key.to_string(),
            caller: self.caller.clone(),
            was_healthy,
            healthy_left: self.balancers[balancer_key].healthy.len(),
        });
        true
    }

    pub(crate) fn reassess_instance(&mut self, id: &str) {
        self.reassess_targets(self.target_ids(id));
    }

    pub(super) fn reassess_targets(&mut self, ids: Vec<String>) {
        for name in ids {
            for (balancer, key) in self.registrations.get(&name).cloned().unwrap_or_default() {
                self.reassess(&balancer, &key);
                self.reroute(&balancer, &key);
            }
        }
    }

    pub(crate) fn reassess_balancer(&mut self, balancer: &str) {
        let targets = self.balancers.get(balancer).into_iter();
        let keys: Vec<_> = targets.flat_map(|it| it.targets.keys().cloned()).collect();
        self.rebalance(balancer, None);
        for key in keys {
            self.reassess(balancer, &key);
            self.reroute(balancer, &key);
        }
    }

    /// Looks at a target again, after something that it depends on has changed.
    fn reassess(&mut self, balancer_key: &str, key: &TargetKey) {
        let Some(health) = self.health(balancer_key, key).filter(|it| it.is_registered()) else {
            return;
        };
        let balancer = &self.balancers[balancer_key];
        if !health.is_checked() || self.unused_state(balancer, key).is_some() {
            return self.begin_checks(balancer_key, key);
        }
        let check_result = self.probe(balancer, key);
        let settled = health == check_result.map_or(Health::Healthy, Health::Unhealthy)
            && !self.host(balancer, key).is_some_and(|it| self.is_booting(it));
        if !settled && !self.timers.is_pending(balancer.targets[key].timer) {
            self.plan_check(balancer_key, key, self.now + balancer.check.interval);
        }
    }

    fn begin_checks(&mut self, balancer_key: &str, key: &TargetKey) {
        let balancer = &self.balancers[balancer_key];
        let forgets = balancer.is_classic() && self.facts.classic_forgets_terminated;
        let first_check = self.now + balancer.registration_delay;
        let health = match self.unused_state(balancer, key) {
            Some(Health::NotRunning(InstanceState::Terminated)) if forgets => Health::Absent,
            unused_state => unused_state.unwrap_or(Health::Registering),
        };
        self.set_health(balancer_key, key, health);
        self.set_timer(balancer_key, key, None);
        if let Some(target) = self.target_mut(balancer_key, key) {
            (target.passes, target.failures) = (0, 0);
        }
        if health == Health::Registering {
            self.plan_check(balancer_key, key, first_check);
        }
    }

    pub(crate) fn run_check(&mut self, balancer_key: &str, key: &TargetKey) {
        let balancer = &self.balancers[balancer_key];
        let failure = self.probe(balancer, key);
        let booting = self.host(balancer, key).is_some_and(|it| self.is_booting(it));
        let one_suffices = !balancer.is_classic() || self.facts.classic_one_check_suffices;
        let check = balancer.check.clone();
        let Some(target) = self.target_mut(balancer_key, key) else {
            return;
        };
        (target.passes, target.failures) = match failure {
            None => (target.passes + 1, 0),
            Some(_) => (0, target.failures + 1),
        };
        let before = *target.health.now();
        let is_new = matches!(before, Health::Registering | Health::Checking);
        let health = match failure {
            None if target.passes >= check.healthy_threshold => Health::Healthy,
            None if is_new && one_suffices => Health::Healthy,
            Some(how) if target.failures >= check.unhealthy_threshold => Health::Unhealthy(how),
            _ if is_new => Health::Checking,
            _ => before,
        };
        self.set_health(balancer_key, key, health);
        if booting || health != failure.map_or(Health::Healthy, Health::Unhealthy) {
            self.plan_check(balancer_key, key, self.now + check.interval);
        }
    }

    pub(crate) fn set_health(&mut self, balancer_key: &str, key: &TargetKey, health: Health) {
        let Some(balancer) = self.balancers.get_mut(balancer_key) else {
            return;
        };
        let before = balancer.health_of(key);
        let target = balancer.targets.get_mut(key);
        if !target.is_some_and(|target| target.health.set(self.now, health)) {
            return;
        }
        let first_healthy = health == Health::Healthy && !balancer.ever_healthy;
        if health == Health::Healthy {
            *balancer.healthy.entry(key.id.clone()).or_default() += 1;
            balancer.ever_healthy = true;
        } else if before == Health::Healthy {
            let ports = balancer.healthy.remove(&key.id).unwrap_or_default();
            balancer.healthy.extend((ports > 1).then(|| (key.id.clone(), ports - 1)));
        }
        if let Some(description) = health.description() {
            let name = balancer.name.clone();
            self.note(&name, format!("{key} {description}"));
        }
        self.reroute(balancer_key, key);
        if first_healthy {
            // Auto Scaling ignores a balancer's health checks until one of its targets has been
            // healthy.
            let targets = self.balancers[balancer_key].targets.keys();
            for id in targets.map(|key| key.id.clone()).collect::<Vec<_>>() {
                self.plan_group_check(&id);
            }
        }
        self.plan_group_check(&key.id);
    }

    /// The `unused` state that keeps the target from being checked, if there is one.
    fn unused_state(&self, balancer: &Balancer, key: &TargetKey) -> Option<Health> {
        let host = self.host(balancer, key);
        let state = host.map(Instance::state);
        let state = state.filter(|_| balancer.target_type == TargetType::Instance);
        if let Some(state) = state.filter(|state| *state != InstanceState::Running) {
            return Some(Health::NotRunning(state));
        }
        let Some(load_balancer) = self.load_balancer_of(balancer) else {
            return Some(Health::NoLoadBalancer);
        };
        let zone = self.zone_of(balancer, key).filter(|zone| *zone != ALL_ZONES)?;
        (!load_balancer.zones.now().contains_key(zone)).then_some(Health::ZoneOff)
    }

    /// How a check made now would fail.
    fn probe(&self, balancer: &Balancer, key: &TargetKey) -> Option<Failure> {
        let host = self.host(balancer, key);
        let Some(host) = host.filter(|host| host.state() == InstanceState::Running) else {
            return Some(Failure::Timeout);
        };
        if self.is_booting(host)
            || !self.can_reach(balancer, balancer.check.port.or(key.port), host)
        {
            return Some(Failure::Timeout);
        }
        let request = &balancer.check_request;
        host.fails.or((request.answer != request.accepts).then_some(Failure::Status))
    }

    pub(super) fn is_booting(&self, host: &Instance) -> bool {
        self.now < host.booted_at
    }

    pub(super) fn can_reach(
        &self,
        balancer: &Balancer,
        port: Option<u16>,
        host: &Instance,
    ) -> bool {
        let (Some(load_balancer), Some(port)) = (self.load_balancer_of(balancer), port) else {
            return true;
        };
        let (own, senders) = (&host.security_groups, &load_balancer.security_groups);
        let placement = load_balancer.zones.now().get(&host.zone);
        let subnet = placement.and_then(|it| self.network.subnet(it.subnet.as_ref()?));
        let own_subnet = host.subnet.as_ref().and_then(|id| self.network.subnet(id));
        let firewalls = &self.network.firewalls;
        (own.is_empty() || senders.is_empty() || self.network.admits(own, port, senders, subnet))
            && firewalls.lets_out(senders, port, own, host.address)
            && subnet
                .zip(own_subnet)
                .is_none_or(|(from, to)| firewalls.acls_pass(from, to, host.address, port))
    }

    fn health(&self, balancer: &str, key: &TargetKey) -> Option<Health> {
        self.balancers.get(balancer).map(|balancer| balancer.health_of(key))
    }

    fn target_mut(&mut self, balancer: &str, key: &TargetKey) -> Option<&mut Target> {
        self.balancers.get_mut(balancer)?.targets.get_mut(key)
    }

    /// Gives a target that is about to be registered its fields. What a file or a script leaves
    /// out is filled in, as the tool that it stands for would have had to.
    pub(super) fn insert_target(
        &mut self,
        balancer_key: &str,
        key: &TargetKey,
        mut fields: TargetFields,
    ) {
        let Some(balancer) = self.balancers.get(balancer_key) else { return };
        if self.is_outside_vpc(balancer, key) {
            fields.zone.get_or_insert(ALL_ZONES.into());
        }
        if balancer.quic && fields.quic_server_id.is_none() {
            fields.quic_server_id = Some(format!("0x{:016x}", self.random.u64(..)));
        }
        if let Some(balancer) = self.balancers.get_mut(balancer_key) {
            let target = balancer.targets.entry(key.clone()).or_insert(Target {
                fields: TargetFields::default(),
                health: History::new(Health::Absent),
                timer: None,
                passes: 0,
                failures: 0,
            });
            target.fields = fields;
            let balancers = self.registrations.entry(key.id.clone()).or_default();
            balancers.insert((balancer_key.into(), key.clone()));
        }
    }

    fn plan_check(&mut self, balancer: &str, key: &TargetKey, at: Duration) {
        let timer = Timer::HealthCheck(balancer.into(), key.clone());
        self.set_timer(balancer, key, Some((at, timer)));
    }

    fn set_timer(&mut self, balancer: &str, key: &TargetKey, timer: Option<(Duration, Timer)>) {
        let new = timer.map(|(at, timer)| self.at(at, timer));
        let target = self.target_mut(balancer, key);
        let old = target.and_then(|target| std::mem::replace(&mut target.timer, new));
        self.timers.cancel(old);
    }
}
