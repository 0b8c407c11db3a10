//! The inbound rules of security groups.

use std::ops::RangeInclusive;

use ipnet::Ipv4Net;

/// TCP ports that a security group opens to one source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IngressRule {
    pub ports: RangeInclusive<u16>,
    pub sender: RuleSource,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RuleSource {
    /// A security group, by its id.
    Group(String),
    Block(Cidr),
    /// A prefix list or an IPv6 block. Usher does not look into these.
    Other,
}

/// An IPv4 CIDR block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cidr(Ipv4Net);

impl Cidr {
    pub fn parse(cidr: &str) -> Option<Self> {
        cidr.parse().ok().map(Self)
    }

    pub(crate) fn of_address(address: &str) -> Option<Self> {
        Self::parse(&format!("{address}/32"))
    }

    pub(crate) fn contains(self, other: Self) -> bool {
        self.0.contains(&other.0)
    }

    pub(crate) fn overlaps(self, other: Self) -> bool {
        self.0.contains(&other.0) || other.0.contains(&self.0)
    }
}
