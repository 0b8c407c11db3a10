//! The targets of a target group.

use std::net::Ipv4Addr;

use super::target_group;
use crate::account::{Account, Balancer, Health, TargetKey, View};
use crate::api::{ApiError, Params, Result, Written, Xml};
use crate::spec::{Failure, InstanceState, TargetType};

pub(crate) fn health(account: &Account, params: &Params, view: View) -> Result<Xml> {
    let (_, balancer) = target_group(account, params.required("TargetGroupArn")?)?;
    let seen = |key: &TargetKey| {
        let target = balancer.targets.get(key);
        target.map_or(Health::Absent, |target| *target.health.seen(view))
    };
    let mut asked = keys(account, balancer, &params.structs("Targets.member"))?;
    if asked.is_empty() {
        let all = balancer.targets.keys();
        asked.extend(all.filter(|key| seen(key) != Health::Absent).cloned());
    }
    let descriptions = asked.iter().map(|key| {
        let health = seen(key);
        let cause = cause(health);
        let state = Xml::new()
            .text("State", health.state_name().unwrap_or("unused"))
            .optional("Reason", cause.map(|it| it.0))
            .optional("Description", cause.map(|it| it.1));
        let by_address = balancer.target_type == TargetType::Ip;
        let zone = account.zone_of(balancer, key).filter(|_| by_address);
        let target = Xml::new().text("Id", &key.id).optional("Port", key.port);
        Xml::new()
            .node("Target", target.optional("AvailabilityZone", zone))
            .optional("HealthCheckPort", balancer.check.port.or(key.port))
            .node("TargetHealth", state)
    });
    Ok(Xml::new().members("TargetHealthDescriptions", descriptions))
}

/// The reason code and description, as the ALB guide's table of health checks gives them.
fn cause(health: Health) -> Option<(&'static str, &'static str)> {
    Some(match health {
        Health::Healthy => return None,
        Health::Absent => ("Target.NotRegistered", "Target is not registered to the target group"),
        Health::Registering => ("Elb.RegistrationInProgress", "Target registration is in progress"),
        Health::Checking => ("Elb.InitialHealthChecking", "Initial health checks in progress"),
        Health::Unhealthy(Failure::Timeout) => ("Target.Timeout", "Request timed out"),
        Health::Unhealthy(Failure::Status) => {
            ("Target.ResponseCodeMismatch", "Health checks failed with these codes: [503]")
        }
        Health::Draining { .. } => {
            ("Target.DeregistrationInProgress", "Target deregistration is in progress")
        }
        Health::NoLoadBalancer => (
            "Target.NotInUse",
            "Target group is not configured to receive traffic from the load balancer",
        ),
        Health::ZoneOff => (
            "Target.NotInUse",
            "Target is in an Availability Zone that is not enabled for the load balancer",
        ),
        Health::NotRunning(state) if state.is_gone() => {
            ("Target.InvalidState", "Target is in the terminated state")
        }
        Health::NotRunning(_) => ("Target.InvalidState", "Target is in the stopped state"),
    })
}

pub(crate) fn register(account: &mut Account, params: &Params) -> Result<Written> {
    change(account, params, require_usable, Account::register)
}

/// Deregistering a target that is absent succeeds.
pub(crate) fn deregister(account: &mut Account, params: &Params) -> Result<Written> {
    change(account, params, |_, _, _| Ok(()), Account::deregister)
}

/// Checks the whole batch before it changes any of it.
fn change(
    account: &mut Account,
    params: &Params,
    check: fn(&Account, &Balancer, &TargetKey) -> Result<()>,
    apply: fn(&mut Account, &str, &TargetKey) -> bool,
) -> Result<Written> {
    let (balancer_key, balancer) = target_group(account, params.required("TargetGroupArn")?)?;
    let balancer_key = balancer_key.clone();
    let keys = keys(account, balancer, &params.required_structs("Targets.member")?)?;
    keys.iter().try_for_each(|key| check(account, balancer, key))?;
    let mut changed = false;
    for key in &keys {
        changed |= apply(account, &balancer_key, key);
    }
    Ok((changed, Xml::new()))
}

fn keys(account: &Account, balancer: &Balancer, targets: &[Params]) -> Result<Vec<TargetKey>> {
    let keys = targets.iter().map(|target| {
        let id = target.required("Id")?;
        let key = balancer.key_for(id, target.within("Port", 1..=u16::MAX)?);
        match balancer.target_type {
            TargetType::Ip if id.parse::<Ipv4Addr>().is_err() => Err(ApiError::validation(
                format!("The IP address '{id}' is not a valid IPv4 address"),
            )),
            TargetType::Instance if !id.starts_with("i-") => {
                Err(ApiError::validation(format!("Instance ID '{id}' is not valid")))
            }
            TargetType::Instance if !account.instances.contains_key(id) => {
                Err(invalid(&key, "are not valid instances"))
            }
            _ => Ok(key),
        }
    });
    keys.collect()
}

fn require_usable(account: &Account, balancer: &Balancer, key: &TargetKey) -> Result<()> {
    const ELSEWHERE: &str = "are not in the target group VPC";
    let problem = match account.instances.get(&key.id) {
        Some(instance) => match instance.state_seen(View(Some(account.now))) {
            None => "are not valid instances",
            Some(InstanceState::Running) if instance.vpc == balancer.vpc => return Ok(()),
            Some(InstanceState::Running) => ELSEWHERE,
            Some(_) => "are not in a running state and cannot be registered",
        },
        None if account.zone_of(balancer, key).is_none() => ELSEWHERE,
        None if matches!(balancer.health_of(key), Health::Draining { .. }) => {
            "are being deregistered and cannot be registered"
        }
        None => return Ok(()),
    };
    Err(invalid(key, problem))
}

fn invalid(key: &TargetKey, problem: &str) -> ApiError {
    let message = format!("The following targets {problem}: '{}'", key.id);
    ApiError::new("InvalidTarget", message)
}
