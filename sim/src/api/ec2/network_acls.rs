//! Describing network ACLs.

use std::collections::BTreeMap;

use super::Kind;
use super::filters::{Query, one};
use super::network::listing;
use crate::account::{Account, View};
use crate::api::{Params, Result, Xml};
use crate::spec::{NetworkAclEntry, NetworkAclRule};

#[derive(Clone)]
struct Acl<'a> {
    vpc: &'a str,
    /// `None` for the VPC's default ACL.
    entry: Option<&'a NetworkAclEntry>,
    id: String,
    subnets: Vec<String>,
}

pub(crate) fn describe(account: &Account, params: &Params, _: View) -> Result<Xml> {
    let query = Query::<Acl> {
        params,
        kind: &Kind::new("NetworkAclId", "networkAcl ID", "InvalidNetworkAclID.NotFound"),
        fields: &[("vpc-id", |it| one(it.vpc)), ("association.subnet-id", |it| it.subnets.clone())],
        tags: |_| None,
    };
    let mut all = BTreeMap::new();
    for subnet in &account.network.subnets {
        let entry = account.network.firewalls.acl_of(&subnet.id);
        let id = entry.map_or(format!("acl-default-{}", subnet.vpc), |it| it.id.clone());
        let acl = all.entry(id.clone()).or_insert(Acl {
            vpc: &subnet.vpc,
            entry,
            id,
            subnets: Vec::new(),
        });
        acl.subnets.push(subnet.id.clone());
    }
    let (found, next) = query.among(all)?;
    Ok(listing("networkAclSet", found.iter().map(description), next))
}

fn description(acl: &Acl<'_>) -> Xml {
    let (allow_all, deny_all) =
        ([NetworkAclRule::default()], NetworkAclRule { deny: true, ..Default::default() });
    let directions = [
        (false, acl.entry.map_or(&allow_all[..], |it| &it.inbound)),
        (true, acl.entry.map_or(&allow_all[..], |it| &it.outbound)),
    ];
    let entries = directions.into_iter().flat_map(|(egress, rules)| {
        let numbered = (100..).step_by(100).zip(rules).chain([(32767, &deny_all)]);
        numbered.map(move |(number, rule): (u32, _)| {
            let ports = rule
                .port
                .map(|from| Xml::new().text("from", from).text("to", rule.to_port.unwrap_or(from)));
            Xml::new()
                .text("ruleNumber", number)
                .text("protocol", rule.port.map_or("-1", |_| "6"))
                .text("ruleAction", if rule.deny { "deny" } else { "allow" })
                .text("egress", egress)
                .text("cidrBlock", rule.cidr.as_deref().unwrap_or("0.0.0.0/0"))
                .optional_node("portRange", ports)
        })
    });
    let associations =
        acl.subnets.iter().map(|id| Xml::new().text("networkAclId", &acl.id).text("subnetId", id));
    Xml::new()
        .text("networkAclId", &acl.id)
        .text("vpcId", acl.vpc)
        .text("default", acl.entry.is_none())
        .items("entrySet", entries)
        .items("associationSet", associations)
}
