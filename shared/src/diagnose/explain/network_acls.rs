//! The rule about network ACLs. They keep no state, so the check and its reply each pass two.

use super::target::TargetCase;
use crate::diagnose::FindingCode::NetworkAclBlocks;
use crate::diagnose::{Finding, Severity};
use crate::model::Cidr;
use crate::model::text::{joined, shell_word};

pub(super) fn blocked(case: &TargetCase) -> Option<Finding> {
    let (path, name) = (&case.target.path, case.info.load_balancer.as_ref()?.id.name());
    let (own, address, port) =
        (case.facts.instance.build.subnet.as_ref()?, case.address()?, case.check_port()?);
    let acl_of = |subnet: &String| path.acls.iter().find(|acl| acl.subnets.contains(subnet));
    let denial = |(subnet, block): &(String, Cidr)| {
        // An ACL applies only at its subnet's edge.
        let (theirs, ours) = (acl_of(subnet).filter(|_| subnet != own)?, acl_of(own)?);
        let (check, reply) = (
            format!("the health check on port {port}"),
            "the reply, on ports 1024 to 65535".to_owned(),
        );
        let legs = [
            (theirs, true, address, port..=port, &check),
            (ours, false, *block, port..=port, &check),
            (ours, true, *block, 1024..=u16::MAX, &reply),
            (theirs, false, address, 1024..=u16::MAX, &reply),
        ];
        legs.into_iter().find_map(|(acl, outbound, peer, ports, what)| {
            let direction = if outbound { "outbound" } else { "inbound" };
            let rule = match acl.denial(outbound, peer, &ports)? {
                32767 => format!("no {direction} rule of {} allows {what}", acl.id),
                number => format!("{direction} rule {number} of {} denies {what}", acl.id),
            };
            Some((subnet.clone(), acl.id.clone(), rule))
        })
    };
    let denials = Vec::from_iter(path.subnets.iter().filter_map(denial));
    let (_, acl, rule) = denials.first()?;
    let (severity, from) = match denials.len() == path.subnets.len() {
        true => (Severity::Error, format!("from {name}")),
        false => (
            Severity::Warning,
            format!("from the nodes of {name} in {}", joined(denials.iter().map(|it| &it.0))),
        ),
    };
    let finding = NetworkAclBlocks.at(
        severity,
        format!("a network ACL blocks checks {from}: {rule}"),
        "Allow the check's port one way and ports 1024 to 65535 the other, in a rule with a lower number.",
    );
    Some(
        finding.run(format!("aws ec2 describe-network-acls --network-acl-ids {}", shell_word(acl))),
    )
}
