//! How many of the instances behind a name serve, and the rest grouped by cause.

use std::collections::BTreeMap;

use serde::Serialize;

use super::FindingCode::*;
use super::check::short_name;
use super::explain::{Explanation, Status, explain};
use super::facts::{BalancerTargets, InstanceFacts, OverviewFacts};
use super::finding::ranked;
use super::{Finding, FindingCode, rules};
use crate::model::text::group_command;
use crate::model::{BalancerName, HealthState, ListedTarget, Report};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Overview {
    pub version: u32,
    /// Everything that the name fits.
    pub subjects: Vec<Subject>,
    /// An instance counts as serving only if it serves on each of these balancers that it belongs on.
    #[serde(flatten)]
    pub count: Count,
    /// The instances that are being terminated. They are not counted.
    pub leaving: Vec<String>,
    /// The gravest first.
    pub causes: Vec<Cause>,
    pub balancers: Vec<BalancerCount>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Subject {
    pub kind: SubjectKind,
    pub name: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SubjectKind {
    Instance,
    Group,
    TargetGroup,
    ClassicElb,
    LoadBalancer,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Count {
    pub serving: usize,
    /// Those whose health could not be read.
    pub unknown: usize,
    pub total: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct BalancerCount {
    pub name: String,
    pub port: Option<u16>,
    #[serde(flatten)]
    pub count: Count,
}

/// One finding, for all the instances that have it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Cause {
    /// With several instances, its message and its command are those of the first.
    #[serde(flatten)]
    pub finding: Finding,
    /// `None` for a cause that has to do with no one balancer.
    pub balancer: Option<String>,
    /// AWS's own state, reason and description.
    pub evidence: Option<String>,
}

impl Overview {
    pub fn has_fault(&self) -> bool {
        self.count.serving < self.count.total || self.causes.iter().any(|it| it.finding.is_fault())
    }
}

impl Count {
    fn add(&mut self, status: Status) {
        self.total += 1;
        self.serving += usize::from(status == Status::Serving);
        self.unknown += usize::from(status == Status::Unknown);
    }
}

/// These give an age or a time, which differs between instances that have the same trouble.
const TIMED: [FindingCode; 4] = [FailingChecks, Held, WaitingOnHook, ExecutionRunning];

#[derive(Default)]
struct Tally {
    count: Count,
    balancers: BTreeMap<(String, Option<u16>), Count>,
    /// Each with what tells it from the others.
    causes: Vec<(String, Cause)>,
}

impl Tally {
    fn note(
        &mut self,
        id: Option<&str>,
        finding: Finding,
        balancer: Option<&str>,
        evidence: Option<&str>,
    ) {
        let text = if TIMED.contains(&finding.code) { &finding.fix } else { &finding.message };
        let text = id.map_or(text.clone(), |id| text.replace(id, ""));
        let key = format!("{} {} {balancer:?} {evidence:?} {text}", finding.severity, finding.code);
        let at = self.causes.iter().position(|(known, _)| *known == key).unwrap_or_else(|| {
            self.causes.push((
                key,
                Cause {
                    finding,
                    balancer: balancer.map(Into::into),
                    evidence: evidence.map(Into::into),
                },
            ));
            self.causes.len() - 1
        });
        let instances = &mut self.causes[at].1.finding.instances;
        instances
            .extend(id.filter(|id| instances.last().is_none_or(|last| last != id)).map(Into::into));
    }

    /// Where there is no balancer, a member serves if Auto Scaling has it in service and nothing is wrong.
    fn add_instance(
        &mut self,
        Explanation { instance, mut findings, balancers, lifecycle, .. }: Explanation,
    ) {
        findings
            .iter_mut()
            .filter(|it| it.code == NoBalancer && lifecycle.is_some())
            .for_each(|it| it.severity = super::Severity::Note);
        let any = |status| balancers.iter().any(|it| it.status == status);
        self.count.add(match () {
            () if any(Status::NotServing) => Status::NotServing,
            () if any(Status::Unknown) => Status::Unknown,
            () if balancers.is_empty() && findings.iter().any(Finding::is_fault) => {
                Status::NotServing
            }
            () => Status::Serving,
        });
        for finding in findings {
            let is_its_own = !matches!(
                finding.code,
                HoldsUnknown | Unreadable | Paused | InvalidTag | MisspeltTag
            );
            self.note(is_its_own.then_some(&instance), finding, None, None);
        }
        for on in balancers {
            self.balancers.entry((on.name.clone(), on.port)).or_default().add(on.status);
            // The address of an interface comes before AWS's words.
            let evidence = on.evidence.as_deref().map(|it| {
                it.split_once(": ").filter(|it| !it.0.contains(' ')).map_or(it, |it| it.1)
            });
            for finding in on.findings {
                match finding.code {
                    AllTargetsUnhealthy | NoListener => {
                        self.note(None, finding, Some(&on.name), None)
                    }
                    _ => self.note(Some(&instance), finding, Some(&on.name), evidence),
                }
            }
        }
    }

    fn add_balancer(
        &mut self,
        BalancerTargets { balancer, are_all_unhealthy, others }: &BalancerTargets,
        saw_all: bool,
    ) {
        let name = short_name(&BalancerName::Exact(balancer.id.clone()));
        if *are_all_unhealthy {
            self.note(None, rules::all_targets_unhealthy(balancer.id.name()), Some(&name), None);
        }
        for target in others.iter().flatten().filter(|it| it.standing != HealthState::Draining) {
            let status = if target.standing == HealthState::Healthy {
                Status::Serving
            } else {
                Status::NotServing
            };
            self.count.add(status);
            self.balancers.entry((name.clone(), target.port)).or_default().add(status);
            if status == Status::NotServing {
                self.note(
                    Some(&target.target),
                    not_an_instance(target),
                    Some(&name),
                    Some(&target.evidence),
                );
            }
        }
        if saw_all && others.is_some() && self.balancers.keys().all(|(known, _)| *known != name) {
            self.balancers.insert((name.clone(), balancer.port), Count::default());
            let finding = NoTargets.warning(
                format!("{} has no target, and no instance belongs there", balancer.id.name()),
                "If a listener forwards to it, those requests fail. Attach a group to it, or register an instance.",
            );
            self.note(None, finding, Some(&name), None);
        }
    }
}

fn not_an_instance(target: &ListedTarget) -> Finding {
    let message = format!(
        "{} is not healthy. It is not an EC2 instance in this account and region, so Usher cannot look further",
        target.target
    );
    let fix = "Act on AWS's reason. If it is a container or a machine elsewhere, ask its owner.";
    match target.standing {
        HealthState::Failing => FailingChecks.error(message, fix),
        _ => NotChecked.warning(message, fix),
    }
}

fn is_leaving(facts: &InstanceFacts) -> bool {
    facts
        .lifecycle
        .as_ref()
        .map_or(facts.instance.state.is_dead(), |it| it.is_terminating() && !it.is_retained())
}

pub(super) fn overview(facts: &OverviewFacts) -> Overview {
    let mut tally = Tally::default();
    let (leaving, staying): (Vec<_>, Vec<_>) =
        facts.instances.iter().partition(|it| is_leaving(it));
    staying.iter().for_each(|it| tally.add_instance(explain(it)));
    (0..facts.unread_instances).for_each(|_| tally.count.add(Status::Unknown));
    let saw_all = !facts.unread.iter().any(Finding::is_fault);
    facts.balancers.iter().for_each(|it| tally.add_balancer(it, saw_all));
    let is_empty = |name: &str| staying.iter().all(|it| it.group_name.as_deref() != Some(name));
    let empty =
        facts.groups.iter().filter(|it| saw_all && it.desired > 0 && is_empty(&it.name)).map(
            |group| {
                let message = format!(
                    "group {} has no member, though its desired capacity is {}",
                    group.name, group.desired
                );
                Outage
                    .error(message, "Its launches may be failing. Read its activities.")
                    .run(group_command("history", &group.name, ""))
            },
        );
    let unused = facts
        .subjects
        .iter()
        .filter(|it| saw_all && it.kind == SubjectKind::LoadBalancer && facts.balancers.is_empty());
    let unused = unused.map(|it| {
        NoTargets.warning(
            format!("{} forwards to no target group", it.name),
            "Add a listener that does, unless it only redirects.",
        )
    });
    for finding in ranked(empty.chain(unused).chain(facts.unread.iter().cloned())) {
        tally.note(None, finding, None, None);
    }
    let mut causes = Vec::from_iter(tally.causes.into_iter().map(|(_, cause)| cause));
    causes.sort_by_key(|it| (it.finding.severity, std::cmp::Reverse(it.finding.instances.len())));
    let balancers = tally.balancers.into_iter().map(|((name, port), count)| BalancerCount {
        name,
        port,
        count,
    });
    Overview {
        version: Report::VERSION,
        subjects: facts.subjects.clone(),
        count: tally.count,
        leaving: leaving.iter().map(|it| it.instance.id.to_string()).collect(),
        causes,
        balancers: balancers.collect(),
    }
}
