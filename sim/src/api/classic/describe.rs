//! Describing Classic load balancers.

use super::{find, is_hidden, is_starting};
use crate::account::{Account, Balancer, HealthCheck, LoadBalancer, View};
use crate::api::{Params, Result, Xml, paging};

pub(crate) fn load_balancers(account: &Account, params: &Params, view: View) -> Result<Xml> {
    let names = params.list("LoadBalancerNames.member");
    let size = params.within("PageSize", 1..=400)?.unwrap_or(400);
    let (found, next) = if names.is_empty() {
        let all = paging::family(&account.load_balancers, "elb/", params.get("Marker"));
        let all = all.filter(|(_, load_balancer)| !is_hidden(account, load_balancer));
        let all = all.map(|(key, load_balancer)| (key, (load_balancer, &account.balancers[key])));
        paging::page(all, size)
    } else {
        let found = names.iter().map(|name| find(account, name));
        (found.collect::<Result<_>>()?, None)
    };
    let found = found.into_iter();
    let found =
        found.map(|(load_balancer, balancer)| description(account, load_balancer, balancer, view));
    let reply = Xml::new().members("LoadBalancerDescriptions", found);
    Ok(reply.optional("NextMarker", next))
}

fn description(
    account: &Account,
    load_balancer: &LoadBalancer,
    balancer: &Balancer,
    view: View,
) -> Xml {
    let zones = load_balancer.zones.seen(view);
    let listeners = load_balancer.listeners.iter().map(|(port, it)| {
        let listener = Xml::new()
            .text("Protocol", &it.protocol)
            .text("LoadBalancerPort", port)
            .text("InstanceProtocol", &it.instance_protocol)
            .text("InstancePort", it.instance_port)
            .optional("SSLCertificateId", it.certificate.as_ref());
        let description = Xml::new().node("Listener", listener);
        description.members("PolicyNames", [])
    });
    let policies = Xml::new()
        .members("AppCookieStickinessPolicies", [])
        .members("LBCookieStickinessPolicies", [])
        .members("OtherPolicies", []);
    let dns_name =
        (!is_starting(account, load_balancer)).then(|| dns_name(account, &load_balancer.name));
    Xml::new()
        .text("LoadBalancerName", &load_balancer.name)
        .optional("DNSName", dns_name)
        .members("ListenerDescriptions", listeners)
        .node("Policies", policies)
        .members("BackendServerDescriptions", [])
        .texts("AvailabilityZones", zones.keys())
        .texts("Subnets", zones.values().flat_map(|it| &it.subnet))
        .optional("VPCId", load_balancer.vpc.as_ref())
        .members("Instances", registered(balancer, view))
        .node("HealthCheck", health_check(&balancer.check))
        .texts("SecurityGroups", &load_balancer.security_groups)
        .text("CreatedTime", account.creation_date(load_balancer.created))
        .text("Scheme", load_balancer.scheme.name())
}

pub(crate) fn dns_name(account: &Account, name: &str) -> String {
    format!("{name}.{}.elb.invalid", account.region)
}

pub(crate) fn registered(balancer: &Balancer, view: View) -> impl Iterator<Item = Xml> {
    let targets = balancer.targets.iter();
    let targets = targets.filter(move |(_, target)| target.health.seen(view).is_registered());
    targets.map(|(key, _)| Xml::new().text("InstanceId", &key.id))
}

pub(crate) fn health_check(check: &HealthCheck) -> Xml {
    Xml::new()
        .text("Target", &check.target)
        .text("Interval", check.interval.as_secs())
        .text("Timeout", check.timeout.as_secs())
        .text("UnhealthyThreshold", check.unhealthy_threshold)
        .text("HealthyThreshold", check.healthy_threshold)
}

pub(crate) fn attributes(account: &Account, params: &Params, _: View) -> Result<Xml> {
    let (load_balancer, balancer) = find(account, params.required("LoadBalancerName")?)?;
    Ok(attributes_of(load_balancer, balancer))
}

pub(crate) fn attributes_of(load_balancer: &LoadBalancer, balancer: &Balancer) -> Xml {
    let enabled = |enabled: bool| Xml::new().text("Enabled", enabled);
    let draining = enabled(balancer.draining_enabled).text("Timeout", balancer.draining.as_secs());
    let connections = Xml::new().text("IdleTimeout", load_balancer.idle_timeout);
    let attributes = Xml::new()
        .node("CrossZoneLoadBalancing", enabled(load_balancer.cross_zone))
        .node("AccessLog", enabled(false))
        .node("ConnectionDraining", draining)
        .node("ConnectionSettings", connections);
    Xml::new().node("LoadBalancerAttributes", attributes)
}

pub(crate) fn tags(account: &Account, params: &Params, _: View) -> Result<Xml> {
    let mut descriptions = Vec::new();
    for name in params.required_list("LoadBalancerNames.member", 20)? {
        let (_, balancer) = find(account, name)?;
        descriptions.push(Xml::new().text("LoadBalancerName", name).tags(&balancer.tags));
    }
    Ok(Xml::new().members("TagDescriptions", descriptions))
}
