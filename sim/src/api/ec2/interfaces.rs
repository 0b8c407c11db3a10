//! Describing network interfaces.

use std::collections::BTreeMap;

use super::Kind;
use super::filters::{Query, exact_values, one};
use super::instances::{InstanceView, candidates};
use crate::account::{Account, Instance, Interface, View};
use crate::api::{Params, Result, Xml};

const ADDRESS_FILTERS: [&str; 3] =
    ["addresses.private-ip-address", "private-ip-address", "ipv6-addresses.ipv6-address"];

#[derive(Clone, Copy)]
struct Attached<'a> {
    instance: &'a Instance,
    index: usize,
    interface: &'a Interface,
}

impl Attached<'_> {
    fn addresses(&self, ipv6: bool) -> Vec<String> {
        self.interface.of_version(ipv6).map(ToString::to_string).collect()
    }
}

pub(crate) fn describe(account: &Account, params: &Params, view: View) -> Result<Xml> {
    if let Some(addresses) = exact_values(params, &["association.public-ip"]) {
        return Ok(
            Xml::new().items("networkInterfaceSet", load_balancer_nodes(account, &addresses))
        );
    }
    let not_found = "InvalidNetworkInterfaceID.NotFound";
    let query = Query::<Attached> {
        params,
        kind: &Kind::new("NetworkInterfaceId", "networkInterface ID", not_found),
        fields: &[
            ("attachment.instance-id", |it| one(&it.instance.id)),
            (ADDRESS_FILTERS[0], |it| it.addresses(false)),
            (ADDRESS_FILTERS[1], |it| it.addresses(false)),
            (ADDRESS_FILTERS[2], |it| it.addresses(true)),
            ("vpc-id", |it| one(&it.interface.vpc)),
            ("subnet-id", |it| one(&it.interface.subnet)),
        ],
        tags: |_| None,
    };
    let instances =
        candidates(account, params, "attachment.instance-id", &ADDRESS_FILTERS, None, view);
    let all = instances.filter_map(|(_, seen)| InstanceView::live(&seen)).flat_map(|instance| {
        let interfaces = instance.interfaces.iter();
        interfaces.map(move |(&index, interface)| {
            (interface.id.clone(), Attached { instance, index, interface })
        })
    });
    let (found, next) = query.among(BTreeMap::from_iter(all))?;
    let found = found.iter().map(|it| description(account, it.instance, it.index));
    Ok(Xml::new().items("networkInterfaceSet", found).optional("nextToken", next))
}

/// Only internet-facing load balancers have a public address: `198.51.100.1` for the first by name,
/// Classic ELBs first, and so on.
fn load_balancer_nodes(account: &Account, addresses: &[String]) -> Vec<Xml> {
    let public = account.load_balancers.values().filter(|it| it.scheme.name() != "internal");
    let asked = (1..)
        .zip(public)
        .filter(|(n, _): &(u32, _)| addresses.contains(&format!("198.51.100.{n}")));
    let node = |(n, load_balancer): (u32, &crate::account::LoadBalancer)| {
        let name = load_balancer.arn.split_once(":loadbalancer/").map_or("", |(_, name)| name);
        Xml::new()
            .text("networkInterfaceId", format!("eni-0e1b{n:04x}"))
            .text("description", format!("ELB {name}"))
    };
    asked.map(node).collect()
}

pub(super) fn security_groups(instance: &Instance) -> impl Iterator<Item = Xml> {
    instance.security_groups.iter().map(|id| Xml::new().text("groupId", id).text("groupName", id))
}

pub(super) fn description(account: &Account, instance: &Instance, index: usize) -> Xml {
    let interface = &instance.interfaces[&index];
    let attachment = Xml::new()
        .text("instanceId", &instance.id)
        .text("deviceIndex", index)
        .text("networkCardIndex", 0)
        .text("status", "attached")
        .text("deleteOnTermination", true);
    let ipv4 = interface.of_version(false).enumerate();
    let ipv4 =
        ipv4.map(|(at, it)| Xml::new().text("privateIpAddress", it).text("primary", at == 0));
    let ipv6 = interface.of_version(true).enumerate().map(|(at, it)| {
        Xml::new().text("ipv6Address", it).text("isPrimaryIpv6", at == 0 && interface.primary_ipv6)
    });
    let prefixes = |name: &'static str, ipv6: bool| {
        let prefixes = interface.prefixes.iter().filter(move |it| it.addr().is_ipv6() == ipv6);
        prefixes.map(move |prefix| Xml::new().text(name, prefix))
    };
    Xml::new()
        .text("networkInterfaceId", &interface.id)
        .text("subnetId", &interface.subnet)
        .text("vpcId", &interface.vpc)
        .optional("privateIpAddress", interface.of_version(false).next())
        .items("groupSet", security_groups(instance))
        .text("availabilityZone", &instance.zone)
        .text("ownerId", &account.id)
        .text("status", "in-use")
        .text("interfaceType", "interface")
        .node("attachment", attachment)
        .items("privateIpAddressesSet", ipv4)
        .items("ipv6AddressesSet", ipv6)
        .items("ipv4PrefixSet", prefixes("ipv4Prefix", false))
        .items("ipv6PrefixSet", prefixes("ipv6Prefix", true))
}
