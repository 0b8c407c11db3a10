//! What can stand between a load balancer and an instance, and what the health check asks for.

use std::ops::RangeInclusive;

use super::{Cidr, IngressRule};

/// The TCP rules of some security groups. An outbound rule's `sender` is its destination.
#[derive(Clone, Debug, Default)]
pub(crate) struct SecurityRules {
    pub inbound: Vec<IngressRule>,
    pub outbound: Vec<IngressRule>,
}

#[derive(Clone, Debug)]
pub(crate) struct NetworkAcl {
    pub id: String,
    pub subnets: Vec<String>,
    /// Those for TCP over IPv4, lowest number first.
    pub entries: Vec<AclEntry>,
}

#[derive(Clone, Debug)]
pub(crate) struct AclEntry {
    pub number: u64,
    pub outbound: bool,
    pub allows: bool,
    pub peer: Cidr,
    pub ports: RangeInclusive<u16>,
}

impl NetworkAcl {
    /// The number of the rule that denies all of this traffic. `None` if any of it may pass.
    pub(crate) fn denial(
        &self,
        outbound: bool,
        peer: Cidr,
        ports: &RangeInclusive<u16>,
    ) -> Option<u64> {
        let touches = |it: &&AclEntry| {
            it.outbound == outbound
                && it.peer.overlaps(peer)
                && it.ports.start() <= ports.end()
                && ports.start() <= it.ports.end()
        };
        let covers = |it: &AclEntry| {
            it.peer.contains(peer)
                && it.ports.contains(ports.start())
                && it.ports.contains(ports.end())
        };
        let deciding = self.entries.iter().filter(touches).find(|it| it.allows || covers(it))?;
        (!deciding.allows).then_some(deciding.number)
    }
}

/// An HTTP, HTTPS or gRPC health check.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct CheckRequest {
    pub path: String,
    /// As AWS writes them, such as `200-299`.
    pub accepted: String,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_denial_of_the_whole_range_is_proof() {
        let cidr = |text| Cidr::parse(text).expect(text);
        let entry = |number, allows, peer, ports| AclEntry {
            number,
            outbound: false,
            allows,
            peer: cidr(peer),
            ports,
        };
        for (first, denial) in [
            (entry(100, true, "10.0.1.7/32", 80..=80), None),
            (entry(100, true, "10.0.2.0/24", 80..=80), Some(32767)),
            (entry(100, true, "0.0.0.0/0", 443..=443), Some(32767)),
            (entry(100, false, "10.0.0.0/16", 0..=1023), Some(100)),
            (entry(100, false, "10.0.1.0/25", 80..=80), Some(32767)),
        ] {
            let entries = vec![first, entry(32767, false, "0.0.0.0/0", 0..=65535)];
            let acl = NetworkAcl { id: "acl-1".into(), subnets: Vec::new(), entries };
            assert_eq!(acl.denial(false, cidr("10.0.1.0/24"), &(80..=80)), denial, "{acl:?}");
            assert_eq!(acl.denial(true, cidr("10.0.1.0/24"), &(80..=80)), None);
        }
    }
}
