//! Zones, VPCs, subnets and security groups.

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, Ipv6Addr};

use ipnet::{Ipv4Net, Ipv6Net};

use super::firewalls::Firewalls;
use crate::spec::{AccountFile, IngressSpec, SpecError, SubnetEntry, VpcEntry, each};

pub(crate) struct Vpc {
    pub id: String,
    pub default: bool,
    pub peered_with: Vec<String>,
    pub cidr: Ipv4Net,
}

#[derive(Clone)]
pub(crate) struct Subnet {
    pub id: String,
    pub vpc: String,
    pub zone: String,
    pub cidr: Ipv4Net,
    pub ipv6: Option<Ipv6Net>,
    pub public: bool,
    /// Its IPv6 traffic goes to an internet gateway, and its IPv4 traffic does not.
    pub public_ipv6: bool,
    pub outpost: Option<String>,
    pub free_addresses: u64,
}

#[derive(Default)]
pub(crate) struct Network {
    pub zones: Vec<String>,
    pub vpcs: Vec<Vpc>,
    pub subnets: Vec<Subnet>,
    pub security_groups: BTreeMap<String, Vec<IngressSpec>>,
    pub firewalls: Firewalls,
    /// How many addresses each subnet has handed out.
    handed_out: BTreeMap<Option<String>, u32>,
}

impl Network {
    pub(crate) fn build(spec: &AccountFile, region: &str) -> Result<Self, SpecError> {
        let lettered = ["a", "b", "c"].map(|letter| format!("{region}{letter}"));
        let zones = spec.zones.clone().unwrap_or(lettered.into());
        let default = [default_vpc(&zones, region)];
        let mut network = Network::default();
        let vpcs = spec.vpcs.as_deref().unwrap_or(&default);
        each("vpcs", vpcs, |vpc| network.add_vpc(vpc))?;
        each("vpcs", vpcs, |vpc| {
            each("peered_with", &vpc.peered_with, |id| {
                network.vpc(id).map(drop).ok_or_else(|| SpecError::missing("", "VPC", id))
            })
        })?;
        if spec.zones.is_some() || network.zones.is_empty() {
            zones.iter().for_each(|zone| network.add_zone(zone));
        }
        if network.zones.is_empty() {
            return Err(SpecError::new("zones", "an account needs a zone"));
        }
        each("security_groups", &spec.security_groups, |group| {
            each("ingress", &group.ingress, |rule| {
                if rule.from.starts_with("sg-") || rule.from.parse::<Ipv4Net>().is_ok() {
                    return Ok(());
                }
                let cause = format!("{} is not a security group id or a CIDR block", rule.from);
                Err(SpecError::new("from", cause))
            })?;
            let groups = &mut network.security_groups;
            match groups.insert(group.id.clone(), group.ingress.clone()) {
                Some(_) => Err(SpecError::taken("id", &group.id)),
                None => Ok(()),
            }
        })?;
        network.firewalls = Firewalls::build(spec, &network)?;
        Ok(network)
    }

    fn add_zone(&mut self, zone: &String) {
        if !self.zones.contains(zone) {
            self.zones.push(zone.clone());
        }
    }

    fn add_vpc(&mut self, spec: &VpcEntry) -> Result<(), SpecError> {
        if self.vpc(&spec.id).is_some() {
            return Err(SpecError::taken("id", &spec.id));
        }
        let numbered = format!("10.{}.0.0/16", self.vpcs.len());
        let cidr = vpc_cidr(spec.cidr.as_ref().unwrap_or(&numbered))?;
        let [first, second, ..] = cidr.addr().octets();
        let peered_with = spec.peered_with.clone();
        self.vpcs.push(Vpc { id: spec.id.clone(), default: spec.default, peered_with, cidr });
        let mut number = 0;
        each("subnets", &spec.subnets, |subnet| {
            if self.subnet(&subnet.id).is_some() {
                return Err(SpecError::taken("id", &subnet.id));
            }
            number += 1;
            let numbered = format!("{first}.{second}.{number}.0/24");
            let cidr = vpc_cidr(subnet.cidr.as_ref().unwrap_or(&numbered))?;
            self.add_zone(&subnet.zone);
            self.subnets.push(Subnet {
                id: subnet.id.clone(),
                vpc: spec.id.clone(),
                zone: subnet.zone.clone(),
                cidr,
                ipv6: subnet.ipv6.then(|| ipv6_block(self.vpcs.len(), number)),
                public: subnet.public,
                public_ipv6: subnet.public_ipv6 && !subnet.public,
                outpost: subnet.outpost.clone(),
                free_addresses: subnet.free_addresses.map_or(address_count(cidr) - 5, u64::from),
            });
            Ok(())
        })
        .map(drop)
    }

    pub(crate) fn vpc(&self, id: &str) -> Option<&Vpc> {
        self.vpcs.iter().find(|vpc| vpc.id == id)
    }

    pub(crate) fn subnet(&self, id: &str) -> Option<&Subnet> {
        self.subnets.iter().find(|subnet| subnet.id == id)
    }

    pub(crate) fn subnet_holding(&self, vpc: Option<&str>, address: Ipv4Addr) -> Option<&Subnet> {
        let mut subnets = self.subnets.iter();
        subnets.find(|it| vpc.is_none_or(|vpc| it.vpc == vpc) && it.cidr.contains(&address))
    }

    /// The named VPC, or else the first. `None` in a cloud that has none.
    pub(crate) fn vpc_or_first(&self, id: Option<&String>) -> Result<Option<String>, SpecError> {
        match id {
            Some(id) if self.vpc(id).is_none() => Err(SpecError::missing("vpc", "VPC", id)),
            Some(id) => Ok(Some(id.clone())),
            None => Ok(self.vpcs.first().map(|vpc| vpc.id.clone())),
        }
    }

    /// A subnet of the zone, public or private as asked if there is the choice.
    pub(crate) fn pick_subnet(&self, vpc: &str, zone: &str, public: bool) -> Option<&Subnet> {
        let candidates = self.subnets.iter();
        let candidates = candidates.filter(|it| it.vpc == vpc && it.zone == zone);
        candidates.min_by_key(|subnet| subnet.public != public)
    }

    /// The next address to try. It comes from the subnet's upper half, which leaves the lower one
    /// to addresses that a scenario names. After that it comes from the shared range 100.64.0.0/10,
    /// so that a storm of launches needs no larger network.
    pub(crate) fn next_address(&mut self, subnet: Option<&Subnet>) -> Ipv4Addr {
        let count = self.handed_out.entry(subnet.map(|it| it.id.clone()));
        let count = count.or_default();
        *count += 1;
        let Some(subnet) = subnet else {
            return Ipv4Addr::from_bits(Ipv4Addr::new(100, 64, 0, 0).to_bits() + *count);
        };
        let half = (address_count(subnet.cidr) / 2) as u32;
        if *count + 1 < half {
            Ipv4Addr::from_bits(subnet.cidr.addr().to_bits().wrapping_add(half + *count))
        } else {
            self.next_address(None)
        }
    }

    /// Whether one of `groups` admits a sender that has `sender_groups` and sits in `subnet`.
    pub(crate) fn admits(
        &self,
        groups: &[String],
        port: u16,
        sender_groups: &[String],
        subnet: Option<&Subnet>,
    ) -> bool {
        let rules = groups.iter().filter_map(|id| self.security_groups.get(id));
        rules.flatten().any(|rule| {
            let covers = |first| (first..=rule.to_port.unwrap_or(first)).contains(&port);
            let from_sender = match rule.from.parse::<Ipv4Net>() {
                Ok(cidr) => subnet.is_none_or(|subnet| cidr.contains(&subnet.cidr.addr())),
                Err(_) => sender_groups.contains(&rule.from),
            };
            rule.port.is_none_or(covers) && from_sender
        })
    }

    /// A group that is used but not described exists, and admits nothing.
    pub(crate) fn declare_groups(&mut self, ids: &[String]) {
        for id in ids {
            self.security_groups.entry(id.clone()).or_default();
        }
    }
}

/// AWS allows the same sizes for a VPC and for a subnet.
fn vpc_cidr(text: &str) -> Result<Ipv4Net, SpecError> {
    let cidr = text.parse::<Ipv4Net>().ok().filter(|cidr| (16..=28).contains(&cidr.prefix_len()));
    cidr.ok_or_else(|| {
        SpecError::new("cidr", format!("{text} is not a CIDR block from /16 to /28"))
    })
}

/// A /64 from the range that is reserved for documentation.
fn ipv6_block(vpc: usize, subnet: u16) -> Ipv6Net {
    Ipv6Net::new_assert(Ipv6Addr::new(0x2001, 0xdb8, vpc as u16, subnet, 0, 0, 0, 0), 64)
}

fn address_count(cidr: Ipv4Net) -> u64 {
    u64::from(cidr.hostmask().to_bits()) + 1
}

fn default_vpc(zones: &[String], region: &str) -> VpcEntry {
    let tiers = [("public", 1), ("private", 11)];
    let subnets = tiers.into_iter().flat_map(|(tier, first)| {
        zones.iter().zip(first..).map(move |(zone, n)| SubnetEntry {
            id: format!("subnet-{tier}-{}", zone.trim_start_matches(region)),
            zone: zone.clone(),
            cidr: Some(format!("10.0.{n}.0/24")),
            public: tier == "public",
            ipv6: true,
            ..Default::default()
        })
    });
    VpcEntry { id: "vpc-main".into(), subnets: subnets.collect(), ..Default::default() }
}
