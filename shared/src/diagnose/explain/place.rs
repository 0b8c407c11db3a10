//! Causes that keep an instance from serving on one balancer and port.

use super::{PlaceReport, Status, instance, register_command};
use crate::diagnose::FindingCode::*;
use crate::diagnose::check::short_name;
use crate::diagnose::facts::{InstanceFacts, Presence, Seen};
use crate::diagnose::finding::ranked;
use crate::diagnose::{Finding, Severity, rules};
use crate::model::text::{joined, shell_word};
use crate::model::{
    BalancerId, BalancerName, BalancerPort, BalancerRef, HealthState, TargetHealth, tags,
};
use crate::run::Source;

struct Case<'a> {
    facts: &'a InstanceFacts,
    presence: &'a Presence,
    seen: &'a Seen,
    place: BalancerPort,
    /// `None` when it could not be read.
    standing: Option<HealthState>,
}

/// What waiting will not cure. With one of these, the balancer's verdict is only a symptom.
const OBSTACLES: [fn(&Case) -> Option<Finding>; 5] = [
    wrong_vpc,
    |case| rules::wrong_target_type(case.seen),
    |case| rules::no_listener(case.seen),
    missing_zone,
    closed_port,
];

pub(super) fn report(
    facts: &InstanceFacts,
    presence: &Presence,
    port: Option<u16>,
    source: Source,
) -> PlaceReport {
    let health = presence.health.as_ref().map(|ports| {
        let found = ports.iter().find(|health| health.port == port).cloned();
        found.unwrap_or_else(|| TargetHealth::absent(facts.instance.id.as_str(), port))
    });
    let seen = &presence.seen;
    let place = BalancerPort { balancer: seen.balancer.id.clone(), port };
    let case = Case {
        facts,
        presence,
        seen,
        place,
        standing: health.as_ref().map(|health| health.standing),
    };
    let status = match case.standing {
        // A balancer takes a few checks to notice that an instance has stopped.
        _ if facts.instance.state.is_down() => Status::NotServing,
        Some(HealthState::Healthy) => Status::Serving,
        Some(_) => Status::NotServing,
        None => Status::Unknown,
    };
    let mut findings = Vec::new();
    if status != Status::Serving && !facts.instance.state.is_dead() {
        findings.extend(OBSTACLES.iter().filter_map(|rule| rule(&case)));
        findings.extend(verdict(&case, !findings.is_empty()));
    }
    findings.extend(held(&case));
    PlaceReport {
        name: short_name(&BalancerName::Exact(case.place.balancer)),
        port,
        source,
        status,
        evidence: health.map(|health| health.evidence),
        findings: ranked(findings),
    }
}

impl Case<'_> {
    fn is_attached(&self) -> bool {
        self.place.port == self.seen.balancer.port && self.is_group_balancer()
    }

    fn is_group_balancer(&self) -> bool {
        self.facts.group.as_ref().is_some_and(|group| group.attached.contains(&self.place.balancer))
    }

    fn check_port(&self) -> Option<u16> {
        self.seen.balancer.check.port.or(self.place.port)
    }

    fn register_command(&self, through_stack: bool) -> String {
        let name = match &self.place.balancer {
            BalancerId::TargetGroup(_) => BalancerName::TargetGroup(self.seen.name().into()),
            classic => BalancerName::Exact(classic.clone()),
        };
        register_command(
            self.facts,
            Some(&BalancerRef { name, port: self.place.port }),
            through_stack,
        )
    }

    fn stack_may_write(&self) -> bool {
        let owner = &self.facts.owner;
        owner.is_enforced()
            && self.seen.tags.as_ref().is_none_or(|tags| tags::grants_writes(tags, &owner.stack))
    }
}

fn held(case: &Case) -> Option<Finding> {
    let hold = case.facts.record.as_ref()?.hold.as_ref()?;
    (hold.places.is_some() && hold.covers(&case.place)).then(|| {
        instance::held(case.facts, hold, &case.place.to_string()).run(case.register_command(true))
    })
}

fn wrong_vpc(case: &Case) -> Option<Finding> {
    let instance = &case.facts.instance;
    let (theirs, ours) = (case.seen.balancer.vpc.as_ref()?, instance.vpc.as_ref()?);
    (theirs != ours).then(|| {
        WrongVpc.error(
            format!("{} is in {theirs} and {} is in {ours}", case.seen.name(), instance.id),
            "Use a balancer in the instance's VPC.",
        )
    })
}

fn missing_zone(case: &Case) -> Option<Finding> {
    let (front, gap) = (case.seen.front.as_ref()?, case.seen.gaps.first()?);
    (front.vpc == case.facts.instance.vpc)
        .then(|| rules::missing_zone(front, gap, &case.facts.owner, Severity::Error))
}

fn closed_port(case: &Case) -> Option<Finding> {
    let (firewall, front) = (case.presence.firewall.as_ref()?, case.seen.front.as_ref()?);
    let (port, senders) = (case.check_port()?, &front.security_groups);
    if firewall.openings.iter().any(|rule| rule.may_admit(port, senders, &firewall.subnets)) {
        return None;
    }
    let (groups, name) = (&case.facts.instance.security_groups, front.id.name());
    let closed = format!(
        "no rule of {} admits {name} on TCP port {port}, where it checks health",
        joined(groups)
    );
    Some(match (groups.first(), senders.first()) {
        (Some(group), Some(sender)) => {
            HealthPortClosed.error(closed, format!("Admit {sender} on that port.")).run(format!(
                "aws ec2 authorize-security-group-ingress --group-id {} --protocol tcp --port {port} --source-group {}",
                shell_word(group),
                shell_word(sender)
            ))
        }
        _ => HealthPortClosed.error(
            closed,
            format!(
                "{name} has no security group, so admit the CIDR blocks of its subnets: {}.",
                joined(front.subnets.iter().map(|mapping| &mapping.subnet))
            ),
        ),
    })
}

fn verdict(case: &Case, obstructed: bool) -> Vec<Finding> {
    let (name, check) = (case.seen.name(), &case.seen.balancer.check);
    let finding = match case.standing {
        Some(HealthState::Absent) => return absent(case, obstructed),
        Some(HealthState::Draining) => {
            let limit = case.seen.draining.map(|span| format!(", which takes up to {span} from its start"));
            Draining.warning(
                format!("it was deregistered and is draining{}", limit.unwrap_or_default()),
                "Wait for the drain to end, or register it again.",
            )
        }
        _ if obstructed || case.facts.instance.state.is_down() => return Vec::new(),
        None | Some(HealthState::Healthy) => return Vec::new(),
        Some(HealthState::Failing) => failing(case),
        Some(HealthState::Undecided) => Registering.warning(
            format!("{name} has not yet decided on its health"),
            format!("Wait. Once checks begin, a ready instance passes within {}.", check.time_to_pass()),
        ),
        Some(HealthState::Unused | HealthState::Unchecked | HealthState::Down) => NotChecked.warning(
            format!("{name} is not checking it, so its health is not known"),
            "Act on AWS's reason. If its zone was just enabled or it has just started, look again shortly.",
        ),
    };
    vec![finding]
}

fn failing(case: &Case) -> Finding {
    let port = case.check_port().map(|port| format!(" on port {port}")).unwrap_or_default();
    let age = case.facts.now - case.facts.instance.launched;
    let replaces = case.is_attached()
        && case.facts.group.as_ref().is_some_and(|group| group.health_checks.includes_elb());
    let risk = if replaces {
        ". The group has ELB health checks, so Auto Scaling may replace it"
    } else {
        ""
    };
    FailingChecks.error(
        format!("it fails the health check{port}, {age} after it started{risk}"),
        format!(
            "Unless it is still booting, check that the application answers the check{port}. It then needs up to {} to pass.",
            case.seen.balancer.check.time_to_pass()
        ),
    )
}

fn absent(case: &Case, obstructed: bool) -> Vec<Finding> {
    let facts = case.facts;
    let standby = facts.lifecycle.as_ref().is_some_and(|state| state.is_standby());
    let held = facts.record.as_ref().is_some_and(|record| record.is_held_from(&case.place));
    if held || standby || instance::accounts_for_absence(facts) {
        return Vec::new();
    }
    let message = format!("{} is not registered with {}", facts.instance.id, case.place);
    let mut findings = vec![match (obstructed, &facts.record) {
        (true, _) => NotRegistered.error(message, "Put the rest right, then register it."),
        (false, Some(_)) => NotRegistered
            .error(message, "Register it.")
            .run(case.register_command(case.stack_may_write())),
        (false, None) => NotRegistered
            .error(message, "Register it, unless someone took it out on purpose.")
            .run(case.register_command(case.stack_may_write())),
    }];
    if facts.group.as_ref().is_some_and(|group| group.suspended.contains("AddToLoadBalancer")) {
        findings.push(ProcessSuspended.warning(
            format!("AddToLoadBalancer is suspended on {}", facts.owner.label),
            "Resume it. Instances that launched meanwhile must still be registered by hand.",
        ));
    }
    let tagged =
        facts.owner.settings.balancers.iter().any(|tag| tag.name.name() == case.seen.name());
    if tagged && !case.is_attached() {
        findings.extend(rules::left_alone(&facts.owner, Severity::Warning));
        findings.extend(rules::not_opted_in(case.seen, &facts.owner, Severity::Warning));
        let (group, id) = (facts.group_name.as_deref(), facts.instance.id.as_str());
        let unlisted = rules::not_a_member(case.seen, group, id, Severity::Warning);
        findings.extend(unlisted.filter(|_| !case.is_group_balancer()));
    }
    findings
}
