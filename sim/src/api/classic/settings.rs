//! Changing the settings of a Classic load balancer.

use std::mem::replace;
use std::time::Duration;

use super::{conflict, describe, named, parts_mut, writable};
use crate::account::{Account, HealthCheck, Tags};
use crate::api::{ApiError, Params, Result, Written, Xml};

pub(crate) fn health_check(account: &mut Account, params: &Params) -> Result<Written> {
    let key = named(account, params)?;
    let target = params.required("HealthCheck.Target")?;
    let malformed = || ApiError::validation(format!("HealthCheck target {target} is not valid"));
    let seconds = |name, range| params.required_within(name, range).map(Duration::from_secs);
    let check = HealthCheck {
        interval: seconds("HealthCheck.Interval", 5..=300)?,
        timeout: seconds("HealthCheck.Timeout", 2..=60)?,
        healthy_threshold: params.required_within("HealthCheck.HealthyThreshold", 2..=10)?,
        unhealthy_threshold: params.required_within("HealthCheck.UnhealthyThreshold", 2..=10)?,
        port: Some(port_of(target).ok_or_else(malformed)?),
        target: target.into(),
    };
    if check.timeout >= check.interval {
        let message = "HealthCheck timeout must be less than interval";
        return Err(ApiError::validation(message));
    }
    let reply = Xml::new().node("HealthCheck", describe::health_check(&check));
    let (_, balancer) = parts_mut(account, &key)?;
    let changed = replace(&mut balancer.check, check) != balancer.check;
    account.reassess_balancer(&key);
    Ok((changed, reply))
}

/// HTTP and HTTPS need a path, and TCP and SSL have none.
fn port_of(target: &str) -> Option<u16> {
    let (protocol, rest) = target.split_once(':')?;
    let port = match protocol.to_uppercase().as_str() {
        "HTTP" | "HTTPS" => rest.split_once('/')?.0,
        "TCP" | "SSL" => rest,
        _ => return None,
    };
    port.parse().ok().filter(|port| *port > 0)
}

pub(crate) fn attributes(account: &mut Account, params: &Params) -> Result<Written> {
    let field = |name: &str| format!("LoadBalancerAttributes.{name}");
    let cross_zone = params.value(&field("CrossZoneLoadBalancing.Enabled"))?;
    let idle = params.within(&field("ConnectionSettings.IdleTimeout"), 1..=4000)?;
    let drains = params.value(&field("ConnectionDraining.Enabled"))?;
    let drain = params.within(&field("ConnectionDraining.Timeout"), 1..=3600)?;
    let key = named(account, params)?;
    let (load_balancer, balancer) = parts_mut(account, &key)?;
    let changed = update(&mut load_balancer.cross_zone, cross_zone)
        | update(&mut load_balancer.idle_timeout, idle)
        | update(&mut balancer.draining_enabled, drains)
        | update(&mut balancer.draining, drain.map(Duration::from_secs));
    let reply = describe::attributes_of(load_balancer, balancer)
        .text("LoadBalancerName", &load_balancer.name);
    account.rebalance(&key, None);
    Ok((changed, reply))
}

fn update<T: PartialEq>(setting: &mut T, wanted: Option<T>) -> bool {
    wanted.is_some_and(|wanted| replace(setting, wanted) != *setting)
}

/// Replaces the whole set.
pub(crate) fn security_groups(account: &mut Account, params: &Params) -> Result<Written> {
    let key = named(account, params)?;
    params.required_list("SecurityGroups.member", 5)?;
    let groups = requested_groups(account, params, account.load_balancers[&key].vpc.is_some())?;
    let reply = Xml::new().texts("SecurityGroups", &groups);
    let (load_balancer, _) = parts_mut(account, &key)?;
    load_balancer.security_groups.sort();
    let changed = update(&mut load_balancer.security_groups, Some(groups));
    account.reassess_balancer(&key);
    Ok((changed, reply))
}

pub(crate) fn requested_groups(
    account: &Account,
    params: &Params,
    in_vpc: bool,
) -> Result<Vec<String>> {
    let mut ids = params.list("SecurityGroups.member");
    if !ids.is_empty() && !in_vpc {
        return Err(conflict("Security groups need a load balancer in a VPC"));
    }
    let known = &account.network.security_groups;
    if !ids.iter().all(|id| known.contains_key(*id)) {
        let message = "One or more security groups are invalid";
        return Err(ApiError::new("InvalidSecurityGroup", message));
    }
    ids.sort_unstable();
    ids.dedup();
    Ok(ids.into_iter().map(String::from).collect())
}

pub(crate) fn add_tags(account: &mut Account, params: &Params) -> Result<Written> {
    let name = params.required_list("LoadBalancerNames.member", 1)?[0];
    params.required_structs("Tags.member")?;
    let added = requested_tags(params)?;
    let (_, balancer) = parts_mut(account, &writable(account, name)?)?;
    let mut tags = balancer.tags.clone();
    tags.extend(added);
    if tags.len() > 50 {
        return Err(ApiError::new("TooManyTags", "The limit is 50 tags"));
    }
    Ok((update(&mut balancer.tags, Some(tags)), Xml::new()))
}

pub(crate) fn remove_tags(account: &mut Account, params: &Params) -> Result<Written> {
    let name = params.required_list("LoadBalancerNames.member", 1)?[0];
    let removed = params.required_structs("Tags.member")?;
    let (_, balancer) = parts_mut(account, &writable(account, name)?)?;
    let mut tags = balancer.tags.clone();
    tags.retain(|key, _| removed.iter().all(|it| it.get("Key") != Some(key)));
    Ok((update(&mut balancer.tags, Some(tags)), Xml::new()))
}

pub(crate) fn requested_tags(params: &Params) -> Result<Tags> {
    let tags = params.tags("Tags.member")?;
    let legal = |text: &str, limit| {
        let allowed = |c: char| c.is_alphanumeric() || " _.:/=+-@".contains(c);
        text.chars().count() <= limit && text.chars().all(allowed)
    };
    for (key, value) in &tags {
        if key.is_empty() || key.starts_with("aws:") || !legal(key, 128) || !legal(value, 256) {
            return Err(ApiError::validation(format!("Tag '{key}' is not valid")));
        }
    }
    Ok(tags)
}
