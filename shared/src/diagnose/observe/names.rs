//! Finds everything that a name means.

use std::net::IpAddr;

use super::inventory::Balancers;
use super::{Inventory, Unread};
use crate::diagnose::facts::Subjects;
use crate::diagnose::names::{self, Meanings};
use crate::diagnose::{Resolver, Subject, SubjectKind};
use crate::model::text::nearest;
use crate::model::{BalancerId, BalancerPort, Code, Failure, InstanceId, LoadBalancerId};

pub(in crate::diagnose) async fn subjects(
    cx: &Inventory<'_>,
    name: &str,
    resolver: &dyn Resolver,
) -> Result<Subjects, Failure> {
    let Meanings { instance, group, balancer, load_balancer, host, address } =
        names::meanings(name);
    let (all, groups) = tokio::join!(cx.list_balancers(), cx.aws.groups_in_full(&[]));
    let (mut unread, mut found) = (Unread::default(), Subjects::default());
    for (what, error) in &all.unread {
        unread.keep::<()>(what, Err(error.clone()));
    }
    found.all_groups = unread.keep("the account's groups", groups).unwrap_or_default();
    cx.add_groups(&found.all_groups);

    if let Some(name) =
        group.filter(|name| found.all_groups.iter().any(|it| it.details.group.name == *name))
    {
        found.add(SubjectKind::Group, &name);
        found.groups.push(name);
    }
    for (reference, it) in
        balancer.iter().flat_map(|reference| all.balancers.iter().map(move |it| (reference, it)))
    {
        if reference.name.may_mean(&it.id) {
            found.add_balancer(&it.id, reference.port);
        }
    }
    for listed in &all.load_balancers {
        let id = &listed.load_balancer.id;
        let is_named =
            matches!(id, LoadBalancerId::V2(_)) && load_balancer.as_deref() == Some(id.name());
        if is_named
            || host.as_ref().is_some_and(|host| names::is_dns_name_of(host, &listed.dns_name))
        {
            found.add_load_balancer(id, all);
        }
    }
    let (mut addresses, mut lookup) = (Vec::from_iter(address), String::new());
    if let Some(host) = host.filter(|_| found.described.is_empty()) {
        match resolver.addresses(&host).await {
            Ok(resolved) => addresses = resolved,
            Err(cause) => lookup = format!(", and DNS has no address for {host} ({cause})"),
        }
    }
    let mut instances = Vec::from_iter(instance.map(|id| id.to_string()));
    for address in &addresses {
        let owners = unread
            .keep(&format!("who has {address}"), cx.aws.interfaces_at(&address.to_string()).await);
        for (instance, description) in owners.into_iter().flatten() {
            instances.extend(instance);
            let ids = all.load_balancers.iter().map(|it| &it.load_balancer.id);
            ids.filter(|id| is_node_of(&description, id))
                .for_each(|id| found.add_load_balancer(id, all));
        }
    }
    for instance in
        unread.keep("the instance", cx.instances(&instances).await).into_iter().flatten()
    {
        found.add(SubjectKind::Instance, instance.id.as_str());
        found.instances.push(instance.id.to_string());
    }
    if found.described.is_empty() {
        // What could not be read may have had it.
        return Err(unread
            .1
            .pop()
            .map_or_else(|| not_found(cx, name, (&addresses, &lookup), all, &found), Into::into));
    }
    Ok(Subjects { unread: unread.0, ..found })
}

/// ELB describes its network interfaces as `ELB NAME` for Classic, and otherwise by the end of the ARN.
fn is_node_of(description: &str, id: &LoadBalancerId) -> bool {
    let name = id.key().split_once(":loadbalancer/").map_or(id.key(), |(_, name)| name);
    description.strip_prefix("ELB ") == Some(name)
}

fn not_found(
    cx: &Inventory<'_>,
    name: &str,
    (addresses, lookup): (&[IpAddr], &str),
    all: &Balancers,
    found: &Subjects,
) -> Failure {
    if let (true, Err(cause)) = (name.starts_with("i-"), name.parse::<InstanceId>()) {
        return Failure::invalid(cause);
    }
    let region = cx.aws.region();
    if let Some(address) = addresses.first() {
        return Code::NameNotFound.because(
            format!("no instance and no load balancer in {region} has the address {address}"),
            "Check the region. If CloudFront or another proxy answers there, give the name of its origin.",
        );
    }
    let groups = found.all_groups.iter().map(|it| it.details.group.name.as_str());
    let load_balancers = all.load_balancers.iter().map(|it| it.load_balancer.id.name());
    let hint = nearest(
        name,
        groups.chain(all.balancers.iter().map(|it| it.id.name())).chain(load_balancers),
    );
    Code::NameNotFound.because(
        format!("no instance, group, target group or load balancer in {region} is called {name:?}{lookup}"),
        hint.map(|it| format!("Did you mean {it}? ")).unwrap_or_default() + "Check the spelling and the region.",
    )
}

impl Subjects {
    fn add(&mut self, kind: SubjectKind, name: &str) {
        let subject = Subject { kind, name: name.into() };
        if !self.described.contains(&subject) {
            self.described.push(subject);
        }
    }

    fn add_balancer(&mut self, id: &BalancerId, port: Option<u16>) {
        let kind = match id {
            BalancerId::Classic(_) => SubjectKind::ClassicElb,
            BalancerId::TargetGroup(_) => SubjectKind::TargetGroup,
        };
        self.add(kind, id.name());
        self.balancers.push(BalancerPort { balancer: id.clone(), port });
    }

    fn add_load_balancer(&mut self, id: &LoadBalancerId, all: &Balancers) {
        if let LoadBalancerId::Classic(name) = id {
            return self.add_balancer(&BalancerId::Classic(name.clone()), None);
        }
        self.add(SubjectKind::LoadBalancer, id.name());
        let behind = all.balancers.iter().filter(|it| it.front.as_ref() == Some(id));
        self.balancers
            .extend(behind.map(|it| BalancerPort { balancer: it.id.clone(), port: None }));
    }
}
