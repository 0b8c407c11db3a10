//! Outbound rules of security groups, and network ACLs.

use std::net::Ipv4Addr;

use ipnet::Ipv4Net;

use super::network::{Network, Subnet};
use crate::spec::{AccountFile, NetworkAclEntry, NetworkAclRule, OutboundEntry, SpecError, each};

/// The port that a load balancer's node sends from, and that the reply goes to.
const SOURCE_PORT: u16 = 40_000;

#[derive(Default)]
pub(crate) struct Firewalls {
    pub outbound: Vec<OutboundEntry>,
    pub acls: Vec<NetworkAclEntry>,
}

fn covers(first: Option<u16>, last: Option<u16>, port: u16) -> bool {
    first.is_none_or(|first| (first..=last.unwrap_or(first)).contains(&port))
}

fn check_cidr(field: &str, text: &str) -> Result<(), SpecError> {
    text.parse::<Ipv4Net>()
        .map(drop)
        .map_err(|_| SpecError::new(field, format!("{text} is not a CIDR block")))
}

impl Firewalls {
    pub(super) fn build(spec: &AccountFile, network: &Network) -> Result<Self, SpecError> {
        each("outbound_rules", &spec.outbound_rules, |entry| {
            each("rules", &entry.rules, |rule| match rule.to.starts_with("sg-") {
                true => Ok(()),
                false => check_cidr("to", &rule.to),
            })
        })?;
        each("network_acls", &spec.network_acls, |acl| {
            each("subnets", &acl.subnets, |id| {
                network.subnet(id).map(drop).ok_or_else(|| SpecError::missing("", "subnet", id))
            })?;
            let check = |rule: &NetworkAclRule| {
                rule.cidr.as_ref().map_or(Ok(()), |it| check_cidr("cidr", it))
            };
            each("inbound", &acl.inbound, check)?;
            each("outbound", &acl.outbound, check)
        })?;
        Ok(Self { outbound: spec.outbound_rules.clone(), acls: spec.network_acls.clone() })
    }

    pub(crate) fn outbound_of(&self, group: &str) -> Option<&OutboundEntry> {
        self.outbound.iter().find(|it| it.group == group)
    }

    pub(crate) fn acl_of(&self, subnet: &str) -> Option<&NetworkAclEntry> {
        self.acls.iter().find(|acl| acl.subnets.iter().any(|it| it == subnet))
    }

    /// Whether one of `groups` lets traffic out to a host that has `host_groups` and `address`.
    pub(crate) fn lets_out(
        &self,
        groups: &[String],
        port: u16,
        host_groups: &[String],
        address: Ipv4Addr,
    ) -> bool {
        let allows = |entry: &OutboundEntry| {
            entry.rules.iter().any(|rule| {
                let is_for_host = rule
                    .to
                    .parse::<Ipv4Net>()
                    .map_or(host_groups.contains(&rule.to), |it| it.contains(&address));
                is_for_host && covers(rule.port, rule.to_port, port)
            })
        };
        groups.is_empty() || groups.iter().any(|id| self.outbound_of(id).is_none_or(allows))
    }

    /// Whether a request from a node in `from`, and its reply, pass both subnets' ACLs.
    pub(crate) fn acls_pass(&self, from: &Subnet, to: &Subnet, host: Ipv4Addr, port: u16) -> bool {
        let node = Ipv4Addr::from_bits(from.cidr.addr().to_bits() + 4);
        let passes = |subnet: &Subnet, outbound: bool, peer: Ipv4Addr, port: u16| {
            self.acl_of(&subnet.id).is_none_or(|acl| {
                let matches = |rule: &&NetworkAclRule| {
                    let block = rule.cidr.as_ref().and_then(|it| it.parse::<Ipv4Net>().ok());
                    block.is_none_or(|it| it.contains(&peer))
                        && covers(rule.port, rule.to_port, port)
                };
                let rules = if outbound { &acl.outbound } else { &acl.inbound };
                rules.iter().find(matches).is_some_and(|rule| !rule.deny)
            })
        };
        from.id == to.id
            || (passes(from, true, host, port)
                && passes(to, false, node, port)
                && passes(to, true, node, SOURCE_PORT)
                && passes(from, false, host, SOURCE_PORT))
    }
}
