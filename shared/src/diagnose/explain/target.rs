//! Causes that keep an instance from serving on one balancer and port.

use super::{
    BalancerPortReport, Place, Status, instance, network_acls, register_command, security_groups,
};
use crate::diagnose::FindingCode::*;
use crate::diagnose::check::short_name;
use crate::diagnose::facts::{BalancerInfo, InstanceFacts, TargetInfo};
use crate::diagnose::finding::ranked;
use crate::diagnose::{Finding, Severity, rules};
use crate::model::{
    BalancerChoice, BalancerId, BalancerName, BalancerPort, BalancerRef, Cidr, HealthState,
    TargetHealth, ZonalShift as Shift, tags,
};
use crate::resolve::Source;

/// The instance on one balancer and port.
pub(super) struct TargetCase<'a> {
    pub facts: &'a InstanceFacts,
    pub target: &'a TargetInfo,
    pub info: &'a BalancerInfo,
    balancer_port: BalancerPort,
    id: Result<String, u16>,
    /// `None` when it could not be read.
    state: Option<HealthState>,
}

/// Causes that do not pass with time. If one is found, the target's health is only a symptom.
const BLOCKERS: [fn(&TargetCase) -> Option<Finding>; 8] = [
    wrong_vpc,
    no_address,
    |case| rules::wrong_target_type(case.info),
    |case| rules::no_listener(case.info),
    missing_zone,
    security_groups::closed_port,
    security_groups::closed_outbound,
    network_acls::blocked,
];

pub(super) fn report(
    facts: &InstanceFacts,
    target: &TargetInfo,
    Place { port, id }: Place,
    source: Source,
) -> BalancerPortReport {
    let health = target.health.as_ref().map(|ports| {
        let found =
            ports.iter().find(|it| it.port == port && id.as_ref() == Ok(&it.target)).cloned();
        found.unwrap_or_else(|| TargetHealth::absent(facts.instance.id.as_str(), port).into())
    });
    let (info, shift) = (&target.info, health.as_ref().map(|it| it.shift).unwrap_or_default());
    let balancer_port = BalancerPort { balancer: info.balancer.id.clone(), port };
    let case = TargetCase {
        facts,
        target,
        info,
        balancer_port,
        id,
        state: health.as_ref().map(|health| health.standing),
    };
    let status = match case.state {
        // A balancer takes a few checks to notice that an instance has stopped.
        _ if facts.instance.state.is_down() || shift == Shift::Active => Status::NotServing,
        Some(HealthState::Healthy) => Status::Serving,
        Some(_) => Status::NotServing,
        None => Status::Unknown,
    };
    let mut findings = Vec::new();
    if status != Status::Serving && !facts.instance.state.is_dead() {
        findings.extend(BLOCKERS.iter().filter_map(|rule| rule(&case)));
        let is_blocked = findings.iter().any(|it| it.severity == Severity::Error);
        let evidence = health.as_ref().map_or("", |it| &it.evidence);
        findings.extend(health_findings(&case, is_blocked, evidence));
        findings
            .extend(target.are_all_unhealthy.then(|| rules::all_targets_unhealthy(info.name())));
    }
    findings.extend(held(&case));
    findings.extend(zonal_shift(&case, shift));
    // A report has no field for the address, so the evidence names any but the usual one.
    let is_usual = |id: &&String| {
        **id == facts.instance.id.as_str() || Some(*id) == facts.instance.address.as_ref()
    };
    let address = case.id.as_ref().ok().filter(|id| !is_usual(id)).map(|id| format!("{id}: "));
    BalancerPortReport {
        name: short_name(&BalancerName::Exact(case.balancer_port.balancer)),
        port,
        source,
        status,
        evidence: health.map(|it| address.unwrap_or_default() + &it.evidence),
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

    /// Its IPv4 address there.
    pub(super) fn address(&self) -> Option<Cidr> {
        match self.info.balancer.takes_addresses() {
            true => Cidr::of_address(self.id.as_ref().ok()?),
            false => Cidr::of_address(self.facts.instance.address.as_ref()?),
        }
    }

    fn register_command(&self, through_stack: bool) -> String {
        let name = match &self.balancer_port.balancer {
            BalancerId::TargetGroup(_) => BalancerName::TargetGroup(self.info.name().into()),
            classic => BalancerName::Exact(classic.clone()),
        };
        let interface = self.id.as_ref().ok().and_then(|id| self.facts.interfaces.with_address(id));
        let choice = BalancerChoice {
            balancer: BalancerRef { name, port: self.balancer_port.port },
            interface: interface.map(|it| it.device_index).filter(|index| *index > 0),
        };
        register_command(self.facts, Some(&choice), through_stack)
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
    (theirs != ours && !case.info.balancer.takes_addresses()).then(|| {
        WrongVpc.error(
            format!("{} is in {theirs} and {} is in {ours}", case.info.name(), instance.id),
            "Use a balancer in the instance's VPC, or a target group of type ip in a peered one.",
        )
    })
}

fn no_address(case: &TargetCase) -> Option<Finding> {
    let (index, version) = (case.id.as_ref().err()?, case.info.balancer.ip_version.name());
    let (name, id) = (case.info.name(), &case.facts.instance.id);
    Some(NoAddress.error(
        format!("{name} takes {version} addresses and {id} has none on interface {index}"),
        format!("Give it one there, or name another interface as {name}@N."),
    ))
}

fn zonal_shift(case: &TargetCase, shift: Shift) -> Option<Finding> {
    let (zone, name) = (&case.facts.instance.zone, case.info.balancer.front.as_ref()?.name());
    match shift {
        Shift::None => None,
        Shift::Active => Some(ZonalShift.warning(
            format!("a zonal shift on {name} keeps traffic out of {zone}, whatever the health checks say"),
            "Wait for the shift to end, or cancel it in Application Recovery Controller.",
        )),
        Shift::Unknown => Some(ZonalShift.note(
            format!("{name} does not show whether a zonal shift keeps traffic out of {zone}"),
            "Look in Application Recovery Controller.",
        )),
    }
}

fn missing_zone(case: &TargetCase) -> Option<Finding> {
    let (load_balancer, missing) =
        (case.info.load_balancer.as_ref()?, case.info.missing_zones.first()?);
    (load_balancer.vpc == case.facts.instance.vpc)
        .then(|| rules::missing_zone(load_balancer, missing, &case.facts.owner, Severity::Error))
}

fn health_findings(case: &TargetCase, blocked: bool, evidence: &str) -> Vec<Finding> {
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
        Some(HealthState::Failing) if !case.facts.failed_checks.is_empty() => return Vec::new(),
        Some(HealthState::Failing) => failing(case, evidence),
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

fn failing(case: &TargetCase, evidence: &str) -> Finding {
    let (port, request) = (
        case.check_port().map(|port| format!(" on port {port}")).unwrap_or_default(),
        case.target.check_request.as_ref(),
    );
    let got = evidence.split_once("codes: [").and_then(|(_, rest)| rest.split(']').next());
    let age = case.facts.now - case.facts.instance.launched;
    let replaces = case.is_attached()
        && case.facts.group.as_ref().is_some_and(|group| group.health_checks.includes_elb());
    let risk = if replaces {
        ". The group has ELB health checks, so Auto Scaling may replace it"
    } else {
        ""
    };
    let young = if age < crate::model::Span::hours(1) {
        format!(". {} started {age} ago", case.facts.instance.id)
    } else {
        String::new()
    };
    let (what, advice) = match (request, got) {
        (Some(request), Some(got)) => {
            let what = format!(
                "the health check of {}{port} gets {got}, and accepts only {}",
                request.path, request.accepted
            );
            (what, advice_for(got))
        }
        (request, _) => {
            let path = request.map(|it| format!(" of {}", it.path)).unwrap_or_default();
            (format!("it fails the health check{path}{port}"), None)
        }
    };
    let advice = advice.map_or(
        format!("Unless it is still booting, check that the application answers the check{port}."),
        Into::into,
    );
    FailingChecks.error(
        format!("{what}{young}{risk}"),
        format!(
            "{advice} It then needs up to {} to pass.",
            case.info.balancer.check.time_to_pass()
        ),
    )
}

/// For an HTTP code that points to the check, and not to the application.
fn advice_for(code: &str) -> Option<&'static str> {
    match code.parse::<u16>().ok()? {
        200..=299 => Some("The application answers. Add that code to the check's success codes."),
        300..=399 => Some(
            "The path redirects, perhaps to a login page or to HTTPS. Check a path that does not.",
        ),
        401 | 403 => {
            Some("The path needs a login, and the check sends none. Check a path that is open.")
        }
        400 => Some(
            "The check sends the target's address as its Host header. Let the application accept that.",
        ),
        404 | 405 => Some("The application has no such path. Correct the check's path."),
        _ => None,
    }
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
