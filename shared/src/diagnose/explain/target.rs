//! Causes that keep an instance from serving on one balancer and port.

use super::{BalancerPortReport, Status, instance, register_command, security_groups};
use crate::diagnose::FindingCode::*;
use crate::diagnose::check::short_name;
use crate::diagnose::facts::{BalancerInfo, InstanceFacts, TargetInfo};
use crate::diagnose::finding::ranked;
use crate::diagnose::{Finding, Severity, rules};
use crate::model::{
    BalancerId, BalancerName, BalancerPort, BalancerRef, HealthState, TargetHealth, tags,
};
use crate::resolve::Source;

/// The instance on one balancer and port.
pub(super) struct TargetCase<'a> {
    pub facts: &'a InstanceFacts,
    pub target: &'a TargetInfo,
    pub info: &'a BalancerInfo,
    balancer_port: BalancerPort,
    /// `None` when it could not be read.
    state: Option<HealthState>,
}

/// Causes that do not pass with time. If one is found, the target's health is only a symptom.
const BLOCKERS: [fn(&TargetCase) -> Option<Finding>; 5] = [
    wrong_vpc,
    |case| rules::wrong_target_type(case.info),
    |case| rules::no_listener(case.info),
    missing_zone,
    security_groups::closed_port,
];

pub(super) fn report(
    facts: &InstanceFacts,
    target: &TargetInfo,
    port: Option<u16>,
    source: Source,
) -> BalancerPortReport {
    let health = target.health.as_ref().map(|ports| {
        let found = ports.iter().find(|health| health.port == port).cloned();
        found.unwrap_or_else(|| TargetHealth::absent(facts.instance.id.as_str(), port))
    });
    let info = &target.info;
    let balancer_port = BalancerPort { balancer: info.balancer.id.clone(), port };
    let case = TargetCase {
        facts,
        target,
        info,
        balancer_port,
        state: health.as_ref().map(|health| health.standing),
    };
    let status = match case.state {
        // A balancer takes a few checks to notice that an instance has stopped.
        _ if facts.instance.state.is_down() => Status::NotServing,
        Some(HealthState::Healthy) => Status::Serving,
        Some(_) => Status::NotServing,
        None => Status::Unknown,
    };
    let mut findings = Vec::new();
    if status != Status::Serving && !facts.instance.state.is_dead() {
        findings.extend(BLOCKERS.iter().filter_map(|rule| rule(&case)));
        findings.extend(health_findings(&case, !findings.is_empty()));
    }
    findings.extend(held(&case));
    BalancerPortReport {
        name: short_name(&BalancerName::Exact(case.balancer_port.balancer)),
        port,
        source,
        status,
        evidence: health.map(|health| health.evidence),
        findings: ranked(findings),
    }
}

impl TargetCase<'_> {
    fn is_attached(&self) -> bool {
        self.balancer_port.port == self.info.balancer.port && self.is_group_balancer()
    }

    fn is_group_balancer(&self) -> bool {
        self.facts
            .group
            .as_ref()
            .is_some_and(|group| group.attached.contains(&self.balancer_port.balancer))
    }

    pub(super) fn check_port(&self) -> Option<u16> {
        self.info.balancer.check.port.or(self.balancer_port.port)
    }

    fn register_command(&self, through_stack: bool) -> String {
        let name = match &self.balancer_port.balancer {
            BalancerId::TargetGroup(_) => BalancerName::TargetGroup(self.info.name().into()),
            classic => BalancerName::Exact(classic.clone()),
        };
        register_command(
            self.facts,
            Some(&BalancerRef { name, port: self.balancer_port.port }),
            through_stack,
        )
    }

    fn stack_may_write(&self) -> bool {
        let owner = &self.facts.owner;
        owner.is_enforced()
            && self.info.tags.as_ref().is_none_or(|tags| tags::grants_writes(tags, &owner.stack))
    }
}

fn held(case: &TargetCase) -> Option<Finding> {
    let hold = case.facts.record.as_ref()?.hold.as_ref()?;
    (hold.places.is_some() && hold.covers(&case.balancer_port)).then(|| {
        instance::held(case.facts, hold, &case.balancer_port.to_string())
            .run(case.register_command(true))
    })
}

fn wrong_vpc(case: &TargetCase) -> Option<Finding> {
    let instance = &case.facts.instance;
    let (theirs, ours) = (case.info.balancer.vpc.as_ref()?, instance.vpc.as_ref()?);
    (theirs != ours).then(|| {
        WrongVpc.error(
            format!("{} is in {theirs} and {} is in {ours}", case.info.name(), instance.id),
            "Use a balancer in the instance's VPC.",
        )
    })
}

fn missing_zone(case: &TargetCase) -> Option<Finding> {
    let (load_balancer, missing) =
        (case.info.load_balancer.as_ref()?, case.info.missing_zones.first()?);
    (load_balancer.vpc == case.facts.instance.vpc)
        .then(|| rules::missing_zone(load_balancer, missing, &case.facts.owner, Severity::Error))
}

fn health_findings(case: &TargetCase, blocked: bool) -> Vec<Finding> {
    let (name, check) = (case.info.name(), &case.info.balancer.check);
    let finding = match case.state {
        Some(HealthState::Absent) => return absent(case, blocked),
        Some(HealthState::Draining) => {
            let limit = case.info.draining.map(|span| format!(", which takes up to {span} from its start"));
            Draining.warning(
                format!("it was deregistered and is draining{}", limit.unwrap_or_default()),
                "Wait for the drain to end, or register it again.",
            )
        }
        _ if blocked || case.facts.instance.state.is_down() => return Vec::new(),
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

fn failing(case: &TargetCase) -> Finding {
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
            case.info.balancer.check.time_to_pass()
        ),
    )
}

fn absent(case: &TargetCase, blocked: bool) -> Vec<Finding> {
    let facts = case.facts;
    let standby = facts.lifecycle.as_ref().is_some_and(|state| state.is_standby());
    let held = facts.record.as_ref().is_some_and(|record| record.is_held_from(&case.balancer_port));
    if held || standby || instance::accounts_for_absence(facts) {
        return Vec::new();
    }
    let message = format!("{} is not registered with {}", facts.instance.id, case.balancer_port);
    let mut findings = vec![match (blocked, &facts.record) {
        (true, _) => NotRegistered.error(message, "Fix the other findings, then register it."),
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
            "Resume it. Instances that launched meanwhile must still be registered manually.",
        ));
    }
    let tagged =
        facts.owner.settings.balancers.iter().any(|tag| tag.name.name() == case.info.name());
    if tagged && !case.is_attached() {
        findings.extend(rules::left_alone(&facts.owner, Severity::Warning));
        findings.extend(rules::not_opted_in(case.info, &facts.owner, Severity::Warning));
        let (group, id) = (facts.group_name.as_deref(), facts.instance.id.as_str());
        let unlisted = rules::not_a_member(case.info, group, id, Severity::Warning);
        findings.extend(unlisted.filter(|_| !case.is_group_balancer()));
    }
    findings
}
