//! Security groups, and the address blocks that their rules are compared with.

use aws_sdk_ec2::types::IpPermission;

use super::{Aws, AwsError, Calling, owned, port};
use crate::model::{Cidr, IngressRule, RuleSource, SecurityRules};

impl Aws {
    pub(crate) async fn security_rules(
        &self,
        groups: &[String],
    ) -> Result<SecurityRules, AwsError> {
        let call = self.ec2().describe_security_groups().set_group_ids(Some(groups.to_vec()));
        let found = call.into_paginator().items().send().try_collect().await;
        let found = found.calling("ec2:DescribeSecurityGroups")?;
        Ok(SecurityRules {
            inbound: found
                .iter()
                .flat_map(|group| group.ip_permissions())
                .flat_map(tcp_rules)
                .collect(),
            outbound: found
                .iter()
                .flat_map(|group| group.ip_permissions_egress())
                .flat_map(tcp_rules)
                .collect(),
        })
    }

    /// Each of `subnets` that has an IPv4 block, with that block.
    pub(crate) async fn subnet_cidrs(
        &self,
        subnets: &[String],
    ) -> Result<Vec<(String, Cidr)>, AwsError> {
        let call = self.ec2().describe_subnets().set_subnet_ids(Some(subnets.to_vec()));
        let found = call.into_paginator().items().send().try_collect().await;
        let found = found.calling("ec2:DescribeSubnets")?;
        Ok(found
            .iter()
            .filter_map(|it| owned(it.subnet_id()).zip(Cidr::parse(it.cidr_block()?)))
            .collect())
    }
}

fn tcp_rules(rule: &IpPermission) -> Vec<IngressRule> {
    let ports = match rule.ip_protocol() {
        Some("tcp" | "6") => {
            port(rule.from_port()).unwrap_or(0)..=port(rule.to_port()).unwrap_or(u16::MAX)
        }
        Some("-1") | None => 0..=u16::MAX,
        Some(_) => return Vec::new(),
    };
    let groups =
        rule.user_id_group_pairs().iter().map(|pair| owned(pair.group_id()).map(RuleSource::Group));
    let blocks =
        rule.ip_ranges().iter().map(|range| Cidr::parse(range.cidr_ip()?).map(RuleSource::Block));
    let opaque = !rule.prefix_list_ids().is_empty() || !rule.ipv6_ranges().is_empty();
    (groups.chain(blocks).chain(opaque.then_some(None)))
        .map(|source| IngressRule {
            ports: ports.clone(),
            sender: source.unwrap_or(RuleSource::Other),
        })
        .collect()
}
