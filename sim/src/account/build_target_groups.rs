//! Building what holds targets: a target group, or that part of a Classic load balancer.

use std::time::Duration;

use super::balancer::Minimums;
use super::build_balancers::check_name;
use super::{Account, Balancer, HealthCheck, load_balancer_key};
use crate::spec::{
    ClassicSpec, HealthCheckSpec, MinimumSpec, Span, SpecError, TargetGroupEntry, TargetType,
};

impl Account {
    pub(super) fn add_target_group(&mut self, spec: &TargetGroupEntry) -> Result<(), SpecError> {
        let key = format!("tg/{}", spec.name);
        check_name(&spec.name, self.balancers.contains_key(&key))?;
        let mut vpc = spec.vpc.clone();
        if let Some(name) = &spec.load_balancer {
            let missing = || SpecError::missing("load_balancer", "load balancer", name);
            let load_balancer =
                self.load_balancers.get_mut(&load_balancer_key(name)).ok_or_else(missing)?;
            load_balancer.balancers.push(key.clone());
            vpc = vpc.or(load_balancer.vpc.clone());
        }
        let balancer = Balancer {
            name: spec.name.clone(),
            arn: self.new_arn(&format!("targetgroup/{}", spec.name)),
            load_balancer: spec.load_balancer.as_deref().map(load_balancer_key),
            target_type: spec.target_type,
            port: Some(spec.port.unwrap_or(80)),
            vpc: self.network.vpc_or_first(vpc.as_ref())?,
            tags: spec.tags.to_map(),
            check: health_check(&spec.health_check, None)?,
            check_request: spec.check_request.clone(),
            registration_delay: Span::or_seconds(spec.registration_delay, 10),
            draining_enabled: true,
            draining: draining(spec.draining)?,
            requests_finish_after: None,
            cross_zone: spec.cross_zone,
            ipv6: spec.ipv6,
            quic: spec.quic,
            minimums: Minimums {
                dns_failover: minimum("dns_failover", spec.dns_failover)?,
                unhealthy_state_routing: minimum(
                    "unhealthy_state_routing",
                    spec.unhealthy_state_routing,
                )?,
            },
            connects_after_removal: spec.connects_after_removal.0,
            targets: Default::default(),
            healthy: Default::default(),
            ever_healthy: false,
        };
        self.balancers.insert(key, balancer);
        Ok(())
    }

    pub(super) fn classic_balancer(
        &self,
        spec: &ClassicSpec,
        vpc: Option<String>,
        port: u16,
    ) -> Result<Balancer, SpecError> {
        let resource = format!("loadbalancer/{}", spec.name);
        let draining = draining(spec.draining)?;
        Ok(Balancer {
            name: spec.name.clone(),
            arn: self.arn("elasticloadbalancing", &resource),
            load_balancer: Some(format!("elb/{}", spec.name)),
            target_type: TargetType::Instance,
            port: None,
            vpc,
            tags: spec.tags.to_map(),
            check: health_check(&spec.health_check, Some(port))?,
            check_request: Default::default(),
            registration_delay: Span::or_seconds(spec.registration_delay, 10),
            draining_enabled: !draining.is_zero(),
            // The timeout keeps a value while draining is off.
            draining: Span::or_seconds(spec.draining.filter(|it| !it.0.is_zero()), 300),
            requests_finish_after: spec.requests_finish_after.map(|it| it.0),
            cross_zone: None,
            ipv6: false,
            quic: false,
            minimums: Minimums::default(),
            connects_after_removal: Duration::ZERO,
            targets: Default::default(),
            healthy: Default::default(),
            ever_healthy: false,
        })
    }
}

fn minimum(field: &str, spec: MinimumSpec) -> Result<MinimumSpec, SpecError> {
    match spec {
        MinimumSpec { count: Some(0), .. } => Err(SpecError::new("count", "must be at least 1")),
        MinimumSpec { percentage: Some(0 | 101..), .. } => {
            Err(SpecError::new("percentage", "must be from 1 to 100"))
        }
        spec => Ok(spec),
    }
    .map_err(|error| error.within(field))
}

fn draining(span: Option<Span>) -> Result<Duration, SpecError> {
    match Span::or_seconds(span, 300) {
        time if time.as_secs() <= 3600 => Ok(time),
        _ => Err(SpecError::new("draining", "must be at most 1h")),
    }
}

fn health_check(spec: &HealthCheckSpec, port: Option<u16>) -> Result<HealthCheck, SpecError> {
    let port = spec.port.or(port);
    let interval = Span::or_seconds(spec.interval, 10);
    if !(5..=300).contains(&interval.as_secs()) {
        let cause = "must be from 5s to 300s";
        return Err(SpecError::new("health_check.interval", cause));
    }
    let threshold = |name: &str, value: Option<u32>| match value.unwrap_or(2) {
        value @ 2..=10 => Ok(value),
        _ => Err(SpecError::new(name, "must be from 2 to 10").within("health_check")),
    };
    Ok(HealthCheck {
        interval,
        timeout: Duration::from_secs(5).min(interval - Duration::from_secs(1)),
        healthy_threshold: threshold("healthy_threshold", spec.healthy_threshold)?,
        unhealthy_threshold: threshold("unhealthy_threshold", spec.unhealthy_threshold)?,
        port,
        target: format!("HTTP:{}/", port.unwrap_or(80)),
    })
}
