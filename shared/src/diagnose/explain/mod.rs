//! Whether an instance serves on each of its balancers, and if not, why.

mod instance;
mod security_groups;
mod target;

use std::collections::BTreeMap;

use serde::Serialize;

use super::facts::{Cause, InstanceFacts, TargetInfo, UnresolvedReference};
use super::finding::ranked;
use super::{Finding, rules};
use crate::model::text::shell_word;
use crate::model::{BalancerRef, Report, Stack};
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
        ports(target)
            .into_iter()
            .map(move |(port, source)| target::report(facts, target, port, source))
    });
    // A deleted balancer that only the record names is not somewhere the instance should be.
    let (deleted, not_resolved): (Vec<&UnresolvedReference>, Vec<&UnresolvedReference>) =
        facts.unresolved.iter().partition(|unresolved| !rules::not_resolved(unresolved).is_fault());
    let findings =
        instance::findings(facts).into_iter().chain(deleted.into_iter().map(rules::not_resolved));
    Explanation {
        version: Report::VERSION,
        instance: facts.instance.id.to_string(),
        state: facts.instance.state.to_string(),
        zone: facts.instance.zone.clone(),
        group: facts.group_name.clone(),
        lifecycle: facts.lifecycle.as_ref().map(ToString::to_string),
        findings: ranked(findings.chain(facts.unread.clone())),
        balancers: found.chain(not_resolved.into_iter().map(unresolved_report)).collect(),
    }
}

/// The ports where the instance is or should be, each with the first reason to look there.
fn ports(target: &TargetInfo) -> BTreeMap<Option<u16>, Source> {
    let present: Vec<_> = target.health.iter().flatten().map(|health| health.port).collect();
    let mut ports = BTreeMap::new();
    for reference in &target.info.references {
        let any_port = !matches!(reference.source, Source::Attached | Source::Tagged);
        let meant = match reference.balancer.port {
            None if any_port && !present.is_empty() => present.clone(),
            None if reference.source == Source::Recorded && !ports.is_empty() => Vec::new(),
            port => vec![port.or(target.info.balancer.port)],
        };
        for port in meant {
            ports.entry(port).or_insert(reference.source);
        }
    }
    ports
}

fn unresolved_report(unresolved: &UnresolvedReference) -> BalancerPortReport {
    let balancer = &unresolved.reference.balancer;
    BalancerPortReport {
        name: super::check::short_name(&balancer.name),
        port: balancer.port,
        source: unresolved.reference.source,
        status: if matches!(unresolved.cause, Cause::Missing) {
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
    balancer: Option<&BalancerRef>,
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
