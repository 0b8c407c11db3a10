//! The security groups and network ACLs between a load balancer and an instance.

use super::{Inventory, Unread};
use crate::diagnose::facts::NetworkPath;
use crate::model::{Instance, LoadBalancer};

pub(super) async fn between(
    cx: &Inventory<'_>,
    load_balancer: &LoadBalancer,
    instance: &Instance,
    unread: &mut Unread,
) -> NetworkPath {
    let mut path = NetworkPath::default();
    // In a zone that is still to be enabled, checks will come from a subnet that is not yet known.
    let is_known = load_balancer.vpc == instance.vpc
        && load_balancer.serves(&instance.zone)
        && !load_balancer.subnets.is_empty();
    let Some(vpc) = instance.vpc.as_ref().filter(|_| is_known) else { return path };
    let name = load_balancer.id.name();
    let subnets =
        Vec::from_iter(load_balancer.subnets.iter().map(|mapping| mapping.subnet.clone()));
    let Some(subnets) =
        unread.keep(&format!("the subnets of {name}"), cx.subnet_cidrs(&subnets).await)
    else {
        return path;
    };
    path.subnets = subnets;
    if !instance.security_groups.is_empty() {
        let read = cx.security_rules(&instance.security_groups).await;
        path.inbound = unread.keep("what its security groups admit", read).map(|it| it.inbound);
    }
    if !load_balancer.security_groups.is_empty() {
        let read = cx.security_rules(&load_balancer.security_groups).await;
        path.outbound = unread
            .keep_quietly(&format!("the outbound rules of {name}"), read)
            .map(|it| it.outbound);
    }
    path.acls =
        unread.keep_quietly("the network ACLs", cx.network_acls(vpc).await).unwrap_or_default();
    path
}
