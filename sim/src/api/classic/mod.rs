//! Classic Load Balancers.

mod create;
mod describe;
mod instances;
mod settings;
mod zones;

pub(super) use settings::requested_tags;

use super::{ApiError, Handler, Params, Result};
use crate::account::{Account, Balancer, LoadBalancer};

pub(super) fn route(action: &str) -> Option<Handler> {
    use Handler::{Read, Write};
    Some(match action {
        "DescribeLoadBalancers" => Read(describe::load_balancers),
        "DescribeLoadBalancerAttributes" => Read(describe::attributes),
        "DescribeTags" => Read(describe::tags),
        "DescribeInstanceHealth" => Read(instances::health),
        "RegisterInstancesWithLoadBalancer" => Write(instances::register),
        "DeregisterInstancesFromLoadBalancer" => Write(instances::deregister),
        "EnableAvailabilityZonesForLoadBalancer" => Write(zones::enable),
        "AttachLoadBalancerToSubnets" => Write(zones::attach),
        "CreateLoadBalancer" => Write(create::load_balancer),
        "CreateLoadBalancerListeners" => Write(create::listeners),
        "ConfigureHealthCheck" => Write(settings::health_check),
        "ModifyLoadBalancerAttributes" => Write(settings::attributes),
        "ApplySecurityGroupsToLoadBalancer" => Write(settings::security_groups),
        "AddTags" => Write(settings::add_tags),
        "RemoveTags" => Write(settings::remove_tags),
        _ => return None,
    })
}

fn key_of(name: &str) -> String {
    format!("elb/{name}")
}

fn is_starting(account: &Account, load_balancer: &LoadBalancer) -> bool {
    account.now < account.ready_at(load_balancer)
}

fn is_hidden(account: &Account, load_balancer: &LoadBalancer) -> bool {
    is_starting(account, load_balancer) && account.facts.classic_hidden_while_starting
}

fn find<'a>(account: &'a Account, name: &str) -> Result<(&'a LoadBalancer, &'a Balancer)> {
    let key = key_of(name);
    let load_balancer = account.load_balancers.get(&key);
    let load_balancer = load_balancer.filter(|it| !is_hidden(account, it));
    let found = load_balancer.zip(account.balancers.get(&key));
    found.ok_or_else(|| not_found(name))
}

/// The key of a load balancer that is ready for writes.
fn writable(account: &Account, name: &str) -> Result<String> {
    if is_starting(account, find(account, name)?.0) {
        return Err(conflict(format!("Load balancer '{name}' is not ready")));
    }
    Ok(key_of(name))
}

fn named(account: &Account, params: &Params) -> Result<String> {
    writable(account, params.required("LoadBalancerName")?)
}

fn parts_mut<'a>(
    account: &'a mut Account,
    key: &str,
) -> Result<(&'a mut LoadBalancer, &'a mut Balancer)> {
    let found = account.load_balancers.get_mut(key).zip(account.balancers.get_mut(key));
    found.ok_or_else(|| not_found(key))
}

fn not_found(name: &str) -> ApiError {
    let message = format!("There is no ACTIVE Load Balancer named '{name}'");
    ApiError::new("LoadBalancerNotFound", message)
}

fn conflict(message: impl Into<String>) -> ApiError {
    ApiError::new("InvalidConfigurationRequest", message).with_status(409)
}
