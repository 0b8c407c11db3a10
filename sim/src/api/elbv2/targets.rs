//! The targets of a target group.

use std::net::IpAddr;

use super::target_group;
use crate::account::{ALL_ZONES, Account, Balancer, Health, TargetFields, TargetKey, View};
use crate::api::{ApiError, Params, Result, Written, Xml};
use crate::spec::{Failure, InstanceState, LoadBalancerType, TargetType};

pub(crate) fn health(account: &Account, params: &Params, view: View) -> Result<Xml> {
    let (_, balancer) = target_group(account, params.required("TargetGroupArn")?)?;
    let seen = |key: &TargetKey| {
        let target = balancer.targets.get(key);
        target.map_or(Health::Absent, |target| *target.health.seen(view))
    };
    let asked = described(account, balancer, &params.structs("Targets.member"))?;
    let mut asked: Vec<TargetKey> = asked.into_iter().map(|(key, _)| key).collect();
    let shows_shifts =
        !account.facts.shift_needs_include_all || params.list("Include.member").contains(&"All");
    if asked.is_empty() {
        let all = balancer.targets.keys();
        asked.extend(all.filter(|key| seen(key) != Health::Absent).cloned());
    }
    let descriptions = asked.iter().map(|key| {
        let health = seen(key);
        let cause = cause(health);
        let request = &balancer.check_request;
        let is_misdirected =
            health == Health::Unhealthy(Failure::Status) && request.answer != request.accepts;
        let code = if is_misdirected { request.answer } else { 503 }.to_string();
        let state = Xml::new()
            .text("State", health.state_name().unwrap_or("unused"))
            .optional("Reason", cause.map(|it| it.0))
            .optional("Description", cause.map(|it| it.1.replace("{code}", &code)));
        let by_address = balancer.target_type == TargetType::Ip;
        let zone = account.zone_of(balancer, key).filter(|_| by_address);
        let server_id = balancer.targets.get(key).and_then(|it| it.fields.quic_server_id.as_ref());
        let target = (Xml::new().text("Id", &key.id).optional("Port", key.port))
            .optional("AvailabilityZone", zone)
            .optional("QuicServerId", server_id);
        let description = Xml::new()
            .node("Target", target)
            .optional("HealthCheckPort", balancer.check.port.or(key.port))
            .node("TargetHealth", state);
        if !shows_shifts {
            return description;
        }
        let (state, reason) = account.administrative_override(balancer, key, view);
        let reason = format!("AdministrativeOverride.{reason}");
        description
            .node("AdministrativeOverride", Xml::new().text("State", state).text("Reason", reason))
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
            ("Target.ResponseCodeMismatch", "Health checks failed with these codes: [{code}]")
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

/// Checks the whole batch before it changes any of it.
pub(crate) fn register(account: &mut Account, params: &Params) -> Result<Written> {
    let (balancer_key, balancer) = target_group(account, params.required("TargetGroupArn")?)?;
    let balancer_key = balancer_key.clone();
    let targets = described(account, balancer, &params.required_structs("Targets.member")?)?;
    for (key, fields) in &targets {
        require_fields(account, balancer, key, fields)?;
        require_usable(account, balancer, key)?;
    }
    let mut changed = false;
    for (key, fields) in targets {
        changed |= account.register_with(&balancer_key, &key, fields);
    }
    Ok((changed, Xml::new()))
}

/// Deregistering a target that is absent succeeds.
pub(crate) fn deregister(account: &mut Account, params: &Params) -> Result<Written> {
    let (balancer_key, balancer) = target_group(account, params.required("TargetGroupArn")?)?;
    let balancer_key = balancer_key.clone();
    let mut changed = false;
    for (key, _) in described(account, balancer, &params.required_structs("Targets.member")?)? {
        changed |= account.deregister(&balancer_key, &key);
    }
    Ok((changed, Xml::new()))
}

fn described(
    account: &Account,
    balancer: &Balancer,
    targets: &[Params],
) -> Result<Vec<(TargetKey, TargetFields)>> {
    let targets = targets.iter().map(|target| {
        let id = target_id(account, balancer, target.required("Id")?)?;
        let key = balancer.key_for(&id, target.within("Port", 1..=u16::MAX)?);
        let field = |name| target.get(name).map(String::from);
        let fields = TargetFields { zone: field("AvailabilityZone"), quic_server_id: field("QuicServerId") };
        // The simulator hands out addresses beyond a VPC's range, and they stay its own when freed.
        let was_inside = balancer.targets.get(&key).is_some_and(|it| it.fields.zone.is_none());
        if fields.zone.is_none() && !was_inside && account.is_outside_vpc(balancer, &key) {
            let message = format!("The Availability Zone is required for IP address '{id}' because it is not in the VPC");
            return Err(ApiError::validation(message));
        }
        Ok((key, fields))
    });
    targets.collect()
}

fn target_id(account: &Account, balancer: &Balancer, id: &str) -> Result<String> {
    match (balancer.target_type, id.parse::<IpAddr>()) {
        (TargetType::Ip, Ok(address)) if address.is_ipv6() == balancer.ipv6 => {
            Ok(address.to_string())
        }
        (TargetType::Ip, _) => {
            let version = if balancer.ipv6 { 6 } else { 4 };
            Err(ApiError::validation(format!(
                "The IP address '{id}' is not a valid IPv{version} address"
            )))
        }
        _ if !id.starts_with("i-") => {
            Err(ApiError::validation(format!("Instance ID '{id}' is not valid")))
        }
        _ if !account.instances.contains_key(id) => {
            Err(invalid(&balancer.key_for(id, None), "are not valid instances"))
        }
        _ => Ok(id.into()),
    }
}

fn require_fields(
    account: &Account,
    balancer: &Balancer,
    key: &TargetKey,
    fields: &TargetFields,
) -> Result<()> {
    let kind = account.load_balancer_of(balancer).and_then(|it| it.kind);
    let is_server_id = |id: &str| {
        let digits = id.strip_prefix("0x").filter(|digits| digits.len() == 16);
        digits.is_some_and(|it| it.bytes().all(|b| matches!(b, b'0'..=b'9' | b'a'..=b'f')))
    };
    let problem = match (fields.zone.as_deref(), fields.quic_server_id.as_deref()) {
        (Some(_), _) if balancer.target_type == TargetType::Instance => {
            "An Availability Zone cannot be specified for a target of type 'instance'"
        }
        (Some(zone), _)
            if zone != ALL_ZONES
                && kind == Some(LoadBalancerType::Application)
                && account.is_cross_zone(balancer)
                && account.is_outside_vpc(balancer, key) =>
        {
            "The Availability Zone must be 'all' for an IP address that is not in the VPC"
        }
        (_, None) if balancer.quic => {
            "A QUIC server ID is required for each target of this target group"
        }
        (_, Some(id)) if !balancer.quic || !is_server_id(id) => {
            "The QUIC server ID is not valid for this target group"
        }
        _ => return Ok(()),
    };
    Err(ApiError::validation(problem))
}

fn require_usable(account: &Account, balancer: &Balancer, key: &TargetKey) -> Result<()> {
    let problem = match account.instances.get(&key.id) {
        Some(instance) => match instance.state_seen(View(Some(account.now))) {
            None => "are not valid instances",
            Some(InstanceState::Running) if instance.vpc != balancer.vpc => {
                "are not in the target group VPC"
            }
            Some(InstanceState::Running) if balancer.ipv6 && !instance.has_primary_ipv6() => {
                "have missing primary IPv6 addresses"
            }
            Some(InstanceState::Running) => return Ok(()),
            Some(_) => "are not in a running state and cannot be registered",
        },
        None if !account.is_outside_vpc(balancer, key)
            && account.zone_of(balancer, key).is_none() =>
        {
            "are not in a subnet of the target group VPC"
        }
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
