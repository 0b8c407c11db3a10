//! Network ACLs.

use aws_sdk_ec2::types::{NetworkAclEntry, RuleAction};

use super::ec2::filter;
use super::{Aws, AwsError, Calling, port, text, unsigned};
use crate::model::{AclEntry, Cidr, NetworkAcl};

impl Aws {
    pub(crate) async fn network_acls(&self, vpc: &str) -> Result<Vec<NetworkAcl>, AwsError> {
        let call = self.ec2().describe_network_acls().filters(filter("vpc-id", &[vpc]));
        let found = call.into_paginator().items().send().try_collect().await;
        let acls = found.calling("ec2:DescribeNetworkAcls")?.into_iter().map(|acl| {
            let mut entries = Vec::from_iter(acl.entries().iter().filter_map(entry));
            entries.sort_by_key(|it| it.number);
            let subnets = acl.associations().iter().map(|it| text(it.subnet_id())).collect();
            NetworkAcl { id: text(acl.network_acl_id()), subnets, entries }
        });
        Ok(acls.collect())
    }
}

fn entry(found: &NetworkAclEntry) -> Option<AclEntry> {
    let ports = match (found.protocol()?, found.port_range()) {
        ("6", Some(range)) => {
            port(range.from()).unwrap_or(0)..=port(range.to()).unwrap_or(u16::MAX)
        }
        ("6" | "-1", _) => 0..=u16::MAX,
        _ => return None,
    };
    Some(AclEntry {
        number: unsigned(found.rule_number()),
        outbound: found.egress()?,
        allows: found.rule_action() == Some(&RuleAction::Allow),
        peer: Cidr::parse(found.cidr_block()?)?,
        ports,
    })
}
