//! Describing Classic load balancers.

use super::{find, is_hidden, is_starting};
use crate::account::{Account, Front, HealthCheck, Pool, View};
use crate::api::{Params, Result, Xml, paging};

pub(crate) fn load_balancers(account: &Account, params: &Params, view: View) -> Result<Xml> {
    let names = params.list("LoadBalancerNames.member");
    let size = params.within("PageSize", 1..=400)?.unwrap_or(400);
    let (found, next) = if names.is_empty() {
        let all = paging::family(&account.fronts, "elb/", params.get("Marker"));
        let all = all.filter(|(_, front)| !is_hidden(account, front));
        let all = all.map(|(key, front)| (key, (front, &account.pools[key])));
        paging::page(all, size)
    } else {
        let found = names.iter().map(|name| find(account, name));
        (found.collect::<Result<_>>()?, None)
    };
    let found = found.into_iter();
    let found = found.map(|(front, pool)| description(account, front, pool, view));
    let reply = Xml::new().members("LoadBalancerDescriptions", found);
    Ok(reply.optional("NextMarker", next))
}

fn description(account: &Account, front: &Front, pool: &Pool, view: View) -> Xml {
    let zones = front.zones.seen(view);
    let listeners = front.listeners.iter().map(|(port, it)| {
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
    let dns_name = (!is_starting(account, front)).then(|| dns_name(account, &front.name));
    Xml::new()
        .text("LoadBalancerName", &front.name)
        .optional("DNSName", dns_name)
        .members("ListenerDescriptions", listeners)
        .node("Policies", policies)
        .members("BackendServerDescriptions", [])
        .texts("AvailabilityZones", zones.keys())
        .texts("Subnets", zones.values().flat_map(|it| &it.subnet))
        .optional("VPCId", front.vpc.as_ref())
        .members("Instances", registered(pool, view))
        .node("HealthCheck", health_check(&pool.check))
        .texts("SecurityGroups", &front.security_groups)
        .text("CreatedTime", account.birthday(front.created))
        .text("Scheme", front.scheme.name())
}

pub(crate) fn dns_name(account: &Account, name: &str) -> String {
    format!("{name}.{}.elb.invalid", account.region)
}

pub(crate) fn registered(pool: &Pool, view: View) -> impl Iterator<Item = Xml> {
    let targets = pool.targets.iter();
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
    let (front, pool) = find(account, params.required("LoadBalancerName")?)?;
    Ok(attributes_of(front, pool))
}

pub(crate) fn attributes_of(front: &Front, pool: &Pool) -> Xml {
    let enabled = |enabled: bool| Xml::new().text("Enabled", enabled);
    let draining = enabled(pool.draining_enabled).text("Timeout", pool.draining.as_secs());
    let connections = Xml::new().text("IdleTimeout", front.idle_timeout);
    let attributes = Xml::new()
        .node("CrossZoneLoadBalancing", enabled(front.cross_zone))
        .node("AccessLog", enabled(false))
        .node("ConnectionDraining", draining)
        .node("ConnectionSettings", connections);
    Xml::new().node("LoadBalancerAttributes", attributes)
}

pub(crate) fn tags(account: &Account, params: &Params, _: View) -> Result<Xml> {
    let mut descriptions = Vec::new();
    for name in params.required_list("LoadBalancerNames.member", 20)? {
        let (_, pool) = find(account, name)?;
        descriptions.push(Xml::new().text("LoadBalancerName", name).tags(&pool.tags));
    }
    Ok(Xml::new().members("TagDescriptions", descriptions))
}
