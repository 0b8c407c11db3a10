//! Whether an instance serves on each of its balancers, and if not, why.

mod instance;
mod network_acls;
mod security_groups;
mod target;

use std::collections::BTreeMap;

use serde::Serialize;

use super::facts::{Cause, InstanceFacts, TargetInfo, UnresolvedReference};
use super::finding::ranked;
use super::{Finding, rules};
use crate::model::text::shell_word;
use crate::model::{BalancerChoice, Report, Stack};
use crate::resolve::Source;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Explanation {
    pub version: u32,
    pub instance: String,
    pub state: String,
    pub zone: String,
    pub group: Option<String>,
    pub lifecycle: Option<String>,
    /// What concerns the instance, whichever the balancer.
    pub findings: Vec<Finding>,
    pub balancers: Vec<BalancerPortReport>,
}

/// One balancer and port.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct BalancerPortReport {
    /// As `--balancer` takes it, without the port.
    pub name: String,
    pub port: Option<u16>,
    /// Why it was looked at.
    pub source: Source,
    pub status: Status,
    /// AWS's own state, reason and description.
    pub evidence: Option<String>,
    pub findings: Vec<Finding>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Serving,
    NotServing,
    Unknown,
}

impl Explanation {
    pub fn has_fault(&self) -> bool {
        let of_balancers = self.balancers.iter().flat_map(|balancer| &balancer.findings);
        self.balancers.iter().any(|balancer| balancer.status != Status::Serving)
            || self.findings.iter().chain(of_balancers).any(Finding::is_fault)
    }
}

pub(super) fn explain(facts: &InstanceFacts) -> Explanation {
    let found = facts.balancers.iter().flat_map(|target| {
        let places = places(facts, target).into_iter();
        places.map(move |(place, source)| target::report(facts, target, place, source))
    });
    // A deleted balancer that only the record names is not somewhere the instance should be.
    let (deleted, not_resolved): (Vec<&UnresolvedReference>, Vec<&UnresolvedReference>) =
        facts.unresolved.iter().partition(|unresolved| !rules::not_resolved(unresolved).is_fault());
    let findings =
        instance::findings(facts).into_iter().chain(deleted.into_iter().map(rules::not_resolved));
    let mut explanation = Explanation {
        version: Report::VERSION,
        instance: facts.instance.id.to_string(),
        state: facts.instance.state.to_string(),
        zone: facts.instance.zone.clone(),
        group: facts.group_name.clone(),
        lifecycle: facts.lifecycle.as_ref().map(ToString::to_string),
        findings: ranked(findings.chain(facts.unread.clone())),
        balancers: found.chain(not_resolved.into_iter().map(unresolved_report)).collect(),
    };
    let of_balancers = explanation.balancers.iter_mut().flat_map(|it| &mut it.findings);
    explanation.findings.iter_mut().chain(of_balancers).for_each(|it| leave_to_the_roll(facts, it));
    explanation
}

/// Putting back a member that is half released would send requests to it.
fn leave_to_the_roll(facts: &InstanceFacts, finding: &mut Finding) {
    use super::FindingCode::{Held, InStandby, NotRegistered};
    let (Some((roll, direct)), Some(group)) = (&facts.roll, &facts.group_name) else { return };
    if matches!(finding.code, Held | InStandby | NotRegistered) {
        finding.command = None;
        finding.fix = match roll.is_running(facts.now) {
            true => format!("Leave it: roll {} is releasing to it, and puts it back.", roll.id),
            false => format!(
                "Roll {} took it out, and has stopped. {}",
                roll.id,
                roll.ways_on(group, *direct)
            ),
        };
    }
}

/// A port, and how the instance is or should be registered there.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    port: Option<u16>,
    /// The instance id or an address, or else the device index that lacks the address.
    id: Result<String, u16>,
}

/// Where the instance is or should be, each with the first reason to look there.
fn places(facts: &InstanceFacts, target: &TargetInfo) -> BTreeMap<Place, Source> {
    let (balancer, mut places) = (&target.info.balancer, BTreeMap::new());
    for reference in &target.info.references {
        let (port, index) = (reference.balancer.port, reference.interface.unwrap_or(0));
        let listed = target.health.iter().flatten().filter(|it| port.is_none() || it.port == port);
        let present: Vec<_> =
            listed.map(|it| Place { port: it.port, id: Ok(it.target.clone()) }).collect();
        let id = match balancer.takes_addresses() {
            true => {
                facts.interfaces.primary(index, balancer.ip_version).map(Into::into).ok_or(index)
            }
            false => Ok(facts.instance.id.to_string()),
        };
        let is_exact = matches!(reference.source, Source::Attached | Source::Tagged)
            || reference.interface.is_some();
        let is_covered = places.keys().any(|it: &Place| port.is_none() || it.port == port);
        let meant = match reference.source {
            _ if !is_exact && !present.is_empty() => present,
            Source::Recorded if is_covered => Vec::new(),
            _ => vec![Place { port: port.or(balancer.port), id }],
        };
        for place in meant {
            places.entry(place).or_insert(reference.source);
        }
    }
    places
}

fn unresolved_report(unresolved: &UnresolvedReference) -> BalancerPortReport {
    let balancer = &unresolved.reference.balancer;
    BalancerPortReport {
        name: super::check::short_name(&balancer.name),
        port: balancer.port,
        source: unresolved.reference.source,
        status: if matches!(unresolved.cause, Cause::Missing | Cause::Mistaken(_)) {
            Status::NotServing
        } else {
            Status::Unknown
        },
        evidence: None,
        findings: vec![rules::not_resolved(unresolved)],
    }
}

/// The command that puts the instance on `balancer`, or if none is given, back where it was.
fn register_command(
    facts: &InstanceFacts,
    balancer: Option<&BalancerChoice>,
    through_stack: bool,
) -> String {
    let stack = &facts.owner.stack;
    let balancer = balancer.map(|name| format!(" --balancer {}", shell_word(&name.to_string())));
    let how = match through_stack {
        false => " --direct".into(),
        true if *stack == Stack::default() => String::new(),
        true => format!(" --stack {stack}"),
    };
    format!("usher register {}{}{how}", facts.instance.id, balancer.unwrap_or_default())
}
