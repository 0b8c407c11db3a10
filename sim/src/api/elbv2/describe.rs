//! Describing target groups, and the tags of any resource.

use super::{load_balancer_by_arn, no_target_group, target_group};
use crate::account::{Account, Balancer, LoadBalancer, View};
use crate::api::{ApiError, Params, Result, Xml, paging};
use crate::spec::{LoadBalancerType, TargetType};

pub(super) const CROSS_ZONE: &str = "load_balancing.cross_zone.enabled";

pub(crate) fn target_groups(account: &Account, params: &Params, _: View) -> Result<Xml> {
    let (arns, names) = selectors(params, "TargetGroupArns.member")?;
    let by_name = |name| account.balancers.get(&format!("tg/{name}"));
    let by_arn = arns.iter().map(|arn| Ok(target_group(account, arn)?.1));
    let by_name = names.iter().map(|it| by_name(it).ok_or_else(no_target_group));
    let named: Vec<_> = by_arn.chain(by_name).collect::<Result<_>>()?;
    let (found, next) = if let Some(arn) = params.get("LoadBalancerArn") {
        let keys = load_balancer_by_arn(account, arn)?.balancers.iter();
        (keys.map(|key| &account.balancers[key]).collect(), None)
    } else if named.is_empty() {
        let all = paging::family(&account.balancers, "tg/", params.get("Marker"));
        paging::page(all, page_size(params)?)
    } else {
        (named, None)
    };
    let found = found.into_iter().map(|balancer| description(account, balancer));
    let reply = Xml::new().members("TargetGroups", found);
    Ok(reply.optional("NextMarker", next))
}

fn description(account: &Account, balancer: &Balancer) -> Xml {
    let (load_balancer, check) = (account.load_balancer_of(balancer), &balancer.check);
    let check_port = check.port.map(|port| port.to_string());
    let check_port = check_port.unwrap_or("traffic-port".into());
    let target_type = match balancer.target_type {
        TargetType::Instance => "instance",
        TargetType::Ip => "ip",
    };
    Xml::new()
        .text("TargetGroupArn", &balancer.arn)
        .text("TargetGroupName", &balancer.name)
        .text("Protocol", if balancer.quic { "QUIC" } else { protocol(load_balancer) })
        .optional("Port", balancer.port)
        .optional("VpcId", balancer.vpc.as_ref())
        .text("HealthCheckProtocol", "HTTP")
        .text("HealthCheckPort", check_port)
        .text("HealthCheckEnabled", true)
        .text("HealthCheckIntervalSeconds", check.interval.as_secs())
        .text("HealthCheckTimeoutSeconds", check.timeout.as_secs())
        .text("HealthyThresholdCount", check.healthy_threshold)
        .text("UnhealthyThresholdCount", check.unhealthy_threshold)
        .text("HealthCheckPath", &balancer.check_request.path)
        .node("Matcher", Xml::new().text("HttpCode", balancer.check_request.accepts))
        .texts("LoadBalancerArns", load_balancer.map(|it| &it.arn))
        .text("TargetType", target_type)
        .text("IpAddressType", if balancer.ipv6 { "ipv6" } else { "ipv4" })
}

pub(super) fn protocol(load_balancer: Option<&LoadBalancer>) -> &'static str {
    match load_balancer.and_then(|it| it.kind) {
        Some(LoadBalancerType::Network) => "TCP",
        Some(LoadBalancerType::Gateway) => "GENEVE",
        _ => "HTTP",
    }
}

pub(crate) fn attributes(account: &Account, params: &Params, _: View) -> Result<Xml> {
    let (_, balancer) = target_group(account, params.required("TargetGroupArn")?)?;
    let delay = balancer.draining.as_secs();
    let cross_zone = balancer.cross_zone.map(|enabled| enabled.to_string());
    let cross_zone = cross_zone.as_deref().unwrap_or("use_load_balancer_configuration");
    let attributes = [
        Xml::pair("stickiness.enabled", false),
        Xml::pair("deregistration_delay.timeout_seconds", delay),
        Xml::pair(CROSS_ZONE, cross_zone),
    ];
    let minimums = [
        ("dns_failover", balancer.minimums.dns_failover),
        ("unhealthy_state_routing", balancer.minimums.unhealthy_state_routing),
    ];
    let minimums = minimums.into_iter().flat_map(|(action, minimum)| {
        let key = |unit| format!("target_group_health.{action}.minimum_healthy_targets.{unit}");
        let percentage = minimum.percentage.map_or("off".into(), |it| it.to_string());
        [
            Xml::pair(&key("count"), minimum.count.unwrap_or(1)),
            Xml::pair(&key("percentage"), percentage),
        ]
    });
    Ok(Xml::new().members("Attributes", attributes.into_iter().chain(minimums)))
}

pub(crate) fn tags(account: &Account, params: &Params, _: View) -> Result<Xml> {
    let mut descriptions = Vec::new();
    for arn in params.required_list("ResourceArns.member", 20)? {
        let tags = match arn.contains(":targetgroup/") {
            true => &target_group(account, arn)?.1.tags,
            false => &load_balancer_by_arn(account, arn)?.tags,
        };
        descriptions.push(Xml::new().text("ResourceArn", arn).tags(tags));
    }
    Ok(Xml::new().members("TagDescriptions", descriptions))
}

/// The ARNs and the names that a request asks for.
pub(super) fn selectors<'a>(
    params: &'a Params,
    arns: &str,
) -> Result<(Vec<&'a str>, Vec<&'a str>)> {
    let (arns, names) = (params.list(arns), params.list("Names.member"));
    if !arns.is_empty() && !names.is_empty() {
        let message = "Names and ARNs cannot be specified at the same time";
        return Err(ApiError::validation(message));
    }
    Ok((arns, names))
}

pub(super) fn page_size(params: &Params) -> Result<usize> {
    Ok(params.within("PageSize", 1..=400)?.unwrap_or(400))
}
