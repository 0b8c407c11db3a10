//! Reads the parameters of recorded calls.

use std::collections::BTreeSet;

use usher_sim::Call;

use super::history::bare_name;

/// The name in the call's ARN parameter `key`. ELB's ARNs end in `/NAME/ID`.
pub(super) fn name_in_arn<'a>(call: &'a Call, key: &str) -> Option<&'a str> {
    call.params.get(key)?.rsplit('/').nth(1)
}

/// The balancer that a registration or a removal is sent to, as `elb/NAME` or `tg/NAME`.
pub(super) fn balancer_of(call: &Call) -> Option<String> {
    match call.action.as_str() {
        "RegisterTargets" | "DeregisterTargets" => {
            Some(format!("tg/{}", name_in_arn(call, "TargetGroupArn")?))
        }
        "RegisterInstancesWithLoadBalancer" | "DeregisterInstancesFromLoadBalancer" => {
            Some(format!("elb/{}", call.params.get("LoadBalancerName")?))
        }
        _ => None,
    }
}

/// The subnets of a SetSubnets call, which lists them in one of two forms.
pub(super) fn subnets_of(call: &Call) -> BTreeSet<&str> {
    let is_subnet = |key: &str| key.starts_with("Subnets.member.") || key.ends_with(".SubnetId");
    call.params.iter().filter(|(key, _)| is_subnet(key)).map(|(_, id)| id.as_str()).collect()
}

/// Whether the call registers with or deregisters from `balancer`, which is `NAME`, `elb/NAME` or
/// `tg/NAME`.
pub(super) fn is_sent_to(call: &Call, balancer: &str) -> bool {
    balancer_of(call).is_some_and(|key| key == balancer || bare_name(&key) == balancer)
}

pub(super) fn is_continue(call: &Call) -> bool {
    call.params.get("LifecycleActionResult").is_some_and(|result| result == "CONTINUE")
}
