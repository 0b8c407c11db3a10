//! The rules about security groups that keep a load balancer's health checks from the instance.

use super::target::TargetCase;
use crate::diagnose::Finding;
use crate::diagnose::FindingCode::{HealthPortClosed, OutboundRuleBlocks};
use crate::model::text::{joined, shell_word};
use crate::model::{Cidr, IngressRule, RuleSource};

pub(super) fn closed_outbound(case: &TargetCase) -> Option<Finding> {
    let (rules, load_balancer) =
        (case.target.path.outbound.as_ref()?, case.info.load_balancer.as_ref()?);
    let (port, address, own) =
        (case.check_port()?, case.address()?, &case.facts.instance.security_groups);
    if rules.iter().any(|rule| may_admit(rule, port, own, &[address])) {
        return None;
    }
    let (groups, name) = (&load_balancer.security_groups, load_balancer.id.name());
    let finding = OutboundRuleBlocks.error(
        format!("no outbound rule of {}, on {name}, lets its health check out to TCP port {port}", joined(groups)),
        "Allow that port out to the instances. Terraform removes a security group's default outbound rule.",
    );
    let command = groups.first().zip(own.first()).map(|(group, to)| {
        let rule = format!(
            "IpProtocol=tcp,FromPort={port},ToPort={port},UserIdGroupPairs=[{{GroupId={to}}}]"
        );
        format!(
            "aws ec2 authorize-security-group-egress --group-id {} --ip-permissions {}",
            shell_word(group),
            shell_word(&rule)
        )
    });
    Some(Finding { command, ..finding })
}

pub(super) fn closed_port(case: &TargetCase) -> Option<Finding> {
    let (path, load_balancer) = (&case.target.path, case.info.load_balancer.as_ref()?);
    let (port, sources) = (case.check_port()?, &load_balancer.security_groups);
    let subnets = Vec::from_iter(path.subnets.iter().map(|(_, cidr)| *cidr));
    if path.inbound.as_ref()?.iter().any(|rule| may_admit(rule, port, sources, &subnets)) {
        return None;
    }
    let (groups, name) = (&case.facts.instance.security_groups, load_balancer.id.name());
    let closed = format!(
        "no rule of {} admits {name} on TCP port {port}, where it checks health",
        joined(groups)
    );
    Some(match (groups.first(), sources.first()) {
        (Some(group), Some(source)) => {
            HealthPortClosed.error(closed, format!("Admit {source} on that port.")).run(format!(
                "aws ec2 authorize-security-group-ingress --group-id {} --protocol tcp --port {port} --source-group {}",
                shell_word(group),
                shell_word(source)
            ))
        }
        _ => HealthPortClosed.error(
            closed,
            format!(
                "{name} has no security group, so admit the CIDR blocks of its subnets: {}.",
                joined(load_balancer.subnets.iter().map(|mapping| &mapping.subnet))
            ),
        ),
    })
}

/// Whether `rule` could admit a load balancer that has these security groups and subnets. Its
/// addresses change, so any overlap with a subnet counts.
fn may_admit(rule: &IngressRule, port: u16, groups: &[String], subnets: &[Cidr]) -> bool {
    rule.ports.contains(&port)
        && match &rule.sender {
            RuleSource::Group(id) => groups.contains(id),
            RuleSource::Block(cidr) => {
                subnets.is_empty() || subnets.iter().any(|subnet| subnet.overlaps(*cidr))
            }
            RuleSource::Other => true,
        }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_is_ruled_out_only_when_it_cannot_match() {
        let cidr = |text| Cidr::parse(text).expect(text);
        for (source, port, admits) in [
            (RuleSource::Block(cidr("0.0.0.0/0")), 80, true),
            (RuleSource::Block(cidr("10.0.1.7/32")), 90, true),
            (RuleSource::Block(cidr("10.0.9.9/16")), 90, true),
            (RuleSource::Block(cidr("10.0.0.0/24")), 80, false),
            (RuleSource::Group("sg-lb".into()), 91, false),
            (RuleSource::Group("sg-other".into()), 80, false),
            (RuleSource::Other, 80, true),
        ] {
            let rule = IngressRule { ports: 80..=90, sender: source };
            let found = may_admit(&rule, port, &["sg-lb".into()], &[cidr("10.0.1.0/24")]);
            assert_eq!(found, admits, "{rule:?}");
        }
    }
}
