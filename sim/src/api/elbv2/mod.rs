//! Target groups, and Application, Network and Gateway Load Balancers.

mod describe;
mod load_balancers;
mod set_subnets;
mod tags;
mod targets;

use super::{ApiError, Handler, Result};
use crate::account::{Account, Balancer, LoadBalancer, load_balancer_key};

pub(super) fn route(action: &str) -> Option<Handler> {
    use Handler::{Read, Write};
    Some(match action {
        "DescribeLoadBalancers" => Read(load_balancers::describe),
        "DescribeLoadBalancerAttributes" => Read(load_balancers::attributes),
        "DescribeListeners" => Read(load_balancers::listeners),
        "DescribeTargetGroups" => Read(describe::target_groups),
        "DescribeTargetGroupAttributes" => Read(describe::attributes),
        "DescribeTags" => Read(describe::tags),
        "DescribeTargetHealth" => Read(targets::health),
        "RegisterTargets" => Write(targets::register),
        "DeregisterTargets" => Write(targets::deregister),
        "AddTags" => Write(tags::add),
        "RemoveTags" => Write(tags::remove),
        "SetSubnets" => Write(set_subnets::set_subnets),
        _ => return None,
    })
}

/// The name in an ARN that ends `/NAME/ID`.
pub(crate) fn name_in(arn: &str) -> &str {
    arn.rsplit('/').nth(1).unwrap_or(arn)
}

pub(crate) fn target_group<'a>(
    account: &'a Account,
    arn: &str,
) -> Result<(&'a String, &'a Balancer)> {
    require_arn(arn, ":targetgroup/", "target group")?;
    let found = account.balancers.get_key_value(&format!("tg/{}", name_in(arn)));
    let found = found.filter(|(_, balancer)| balancer.arn == arn);
    found.ok_or_else(no_target_group)
}

fn load_balancer_by_arn<'a>(account: &'a Account, arn: &str) -> Result<&'a LoadBalancer> {
    require_arn(arn, ":loadbalancer/", "load balancer")?;
    let found = account.load_balancers.get(&load_balancer_key(name_in(arn)));
    let found = found.filter(|it| it.arn == arn);
    found.ok_or_else(no_load_balancer)
}

fn require_arn(arn: &str, marker: &str, kind: &str) -> Result<()> {
    if arn.starts_with("arn:") && arn.contains(marker) {
        return Ok(());
    }
    let message = format!("'{arn}' is not a valid {kind} ARN");
    Err(ApiError::validation(message))
}

fn no_target_group() -> ApiError {
    ApiError::new("TargetGroupNotFound", "One or more target groups not found")
}

fn no_load_balancer() -> ApiError {
    let message = "One or more load balancers not found";
    ApiError::new("LoadBalancerNotFound", message)
}
