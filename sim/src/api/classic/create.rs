//! Creating Classic load balancers and their listeners.

use std::collections::BTreeMap;
use std::time::Duration;

use super::{conflict, describe, is_starting, key_of, named, parts_mut, settings, zones};
use crate::account::{Account, HealthCheck, Listener, Placement, Timer};
use crate::api::{ApiError, Params, Result, Written, Xml, subnets};
use crate::spec::{ClassicSpec, Scheme, Span};

type Listeners = BTreeMap<u16, Listener>;

pub(crate) fn load_balancer(account: &mut Account, params: &Params) -> Result<Written> {
    let name = params.required("LoadBalancerName")?;
    let scheme = match params.get("Scheme") {
        None | Some("internet-facing") => Scheme::InternetFacing,
        Some("internal") => Scheme::Internal,
        Some(other) => {
            return Err(ApiError::new("InvalidScheme", format!("{other} is not valid")));
        }
    };
    let listeners = requested_listeners(params)?;
    let (vpc, zones) = placement(account, params, scheme)?;
    let security_groups = settings::requested_groups(account, params, vpc.is_some())?;
    let tags = settings::requested_tags(params)?;
    let reply = Xml::new().text("DNSName", describe::dns_name(account, name));

    let key = key_of(name);
    refuse_repeat_while_starting(account, &key, &listeners)?;
    if let Some(load_balancer) = account.load_balancers.get(&key) {
        let same = (load_balancer.scheme, &load_balancer.listeners) == (scheme, &listeners);
        if same && *load_balancer.zones.now() == zones && !is_starting(account, load_balancer) {
            return Ok((false, reply));
        }
        let message = format!("Load Balancer named {name} already exists");
        return Err(ApiError::new("DuplicateLoadBalancerName", message));
    }

    let spec = ClassicSpec {
        name: name.into(),
        vpc,
        zones: Some(zones.keys().cloned().collect()),
        scheme,
        security_groups,
        draining: Some(Span::default()),
        ..ClassicSpec::default()
    };
    let added = account.add_classic(&spec);
    added.map_err(|error| ApiError::validation(error.to_string()))?;
    account.after(account.cloud.classic_startup.0, Timer::BecomesVisible);
    let now = account.now;
    let (load_balancer, balancer) = parts_mut(account, &key)?;
    balancer.tags = tags;
    balancer.check = default_check(&listeners);
    load_balancer.created = Some(now);
    load_balancer.listeners = listeners;
    load_balancer.zones.set(now, zones);
    load_balancer.zones.forget_past();
    Ok((true, reply))
}

/// What the Classic guide gives a load balancer that was made through the API.
fn default_check(listeners: &Listeners) -> HealthCheck {
    let port = listeners.values().next().map_or(80, |it| it.instance_port);
    HealthCheck {
        interval: Duration::from_secs(30),
        timeout: Duration::from_secs(5),
        healthy_threshold: 10,
        unhealthy_threshold: 2,
        port: Some(port),
        target: format!("TCP:{port}"),
    }
}

fn placement(
    account: &Account,
    params: &Params,
    scheme: Scheme,
) -> Result<(Option<String>, BTreeMap<String, Placement>)> {
    let wanted_zones = params.list("AvailabilityZones.member");
    let wanted_subnets = params.list("Subnets.member");
    let mut zones = BTreeMap::new();
    let vpc = match (wanted_zones.first(), wanted_subnets.first()) {
        (None, Some(first)) => {
            let vpc = Some(subnets::find(account, first)?.vpc.as_str());
            zones::add_subnets(account, vpc, scheme, &mut zones, &wanted_subnets)?;
            vpc
        }
        (Some(_), None) => {
            let vpcs = &account.network.vpcs;
            let vpc = vpcs.iter().find(|it| it.default).map(|it| it.id.as_str());
            if vpc.is_none() && !vpcs.is_empty() {
                return Err(conflict("Default VPC not found"));
            }
            zones::add_zones(account, vpc, &mut zones, &wanted_zones)?;
            vpc
        }
        _ => {
            let message = "Exactly one of AvailabilityZones and Subnets must be specified";
            return Err(ApiError::validation(message));
        }
    };
    Ok((vpc.map(String::from), zones))
}

pub(crate) fn listeners(account: &mut Account, params: &Params) -> Result<Written> {
    let wanted = requested_listeners(params)?;
    let key = key_of(params.required("LoadBalancerName")?);
    refuse_repeat_while_starting(account, &key, &wanted)?;
    let (load_balancer, _) = parts_mut(account, &named(account, params)?)?;
    for (port, listener) in &wanted {
        if load_balancer.listeners.get(port).is_some_and(|it| it != listener) {
            return Err(duplicate_listener(*port));
        }
    }
    let before = load_balancer.listeners.len();
    load_balancer.listeners.extend(wanted);
    Ok((load_balancer.listeners.len() > before, Xml::new()))
}

/// AWS accepts an identical listener. A cloud that is still working on the first request does not.
fn refuse_repeat_while_starting(account: &Account, key: &str, wanted: &Listeners) -> Result<()> {
    let load_balancer = account.load_balancers.get(key);
    let load_balancer = load_balancer.filter(|it| is_starting(account, it));
    let mut ports = load_balancer.iter().flat_map(|it| it.listeners.keys());
    match ports.find(|port| wanted.contains_key(port)) {
        Some(port) => Err(duplicate_listener(*port)),
        None => Ok(()),
    }
}

fn requested_listeners(params: &Params) -> Result<Listeners> {
    let mut listeners = Listeners::new();
    for fields in params.required_structs("Listeners.member")? {
        let port = fields.required_within("LoadBalancerPort", 1..=u16::MAX)?;
        let listener = Listener::new(
            fields.required("Protocol")?,
            fields.get("InstanceProtocol"),
            fields.required_within("InstancePort", 1..=u16::MAX)?,
            fields.get("SSLCertificateId"),
        );
        match (&*listener.protocol, &*listener.instance_protocol) {
            ("HTTPS" | "SSL", _) if listener.certificate.is_none() => {
                let message = "Secure Listeners need to specify a SSLCertificateId";
                return Err(ApiError::validation(message));
            }
            ("HTTP" | "HTTPS", "HTTP" | "HTTPS") | ("TCP" | "SSL", "TCP" | "SSL") => {}
            (protocol, instance_protocol) => {
                let message = format!("{protocol} to {instance_protocol} is not supported");
                return Err(ApiError::new("UnsupportedProtocol", message));
            }
        }
        if *listeners.entry(port).or_insert(listener.clone()) != listener {
            return Err(duplicate_listener(port));
        }
    }
    Ok(listeners)
}

fn duplicate_listener(port: u16) -> ApiError {
    let message = format!("A listener already exists for LoadBalancerPort {port}");
    ApiError::new("DuplicateListener", message)
}
