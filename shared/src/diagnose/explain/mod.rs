//! Whether an instance serves on each of its balancers, and if not, why.

mod instance;
mod place;

use std::collections::BTreeMap;

use serde::Serialize;

use super::facts::{Cause, InstanceFacts, Miss, Presence};
use super::finding::ranked;
use super::{Finding, rules};
use crate::model::text::shell_word;
use crate::model::{BalancerRef, Report, Stack};
use crate::run::Source;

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
    pub balancers: Vec<PlaceReport>,
}

/// One balancer and port.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct PlaceReport {
    /// As `--balancer` takes it, without the port.
    pub name: String,
    pub port: Option<u16>,
    /// Why it was looked at.
    pub source: Source,
    pub status: Status,
    /// The balancer's own verdict.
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
        let of_places = self.balancers.iter().flat_map(|place| &place.findings);
        self.balancers.iter().any(|place| place.status != Status::Serving)
            || self.findings.iter().chain(of_places).any(Finding::is_fault)
    }
}

pub(super) fn explain(facts: &InstanceFacts) -> Explanation {
    let found = facts.balancers.iter().flat_map(|presence| {
        ports(presence)
            .into_iter()
            .map(move |(port, source)| place::report(facts, presence, port, source))
    });
    // A deleted balancer that is only remembered is not somewhere the instance should be.
    let (forgotten, missed): (Vec<&Miss>, Vec<&Miss>) =
        facts.misses.iter().partition(|miss| !rules::missed(miss).is_fault());
    let findings =
        instance::findings(facts).into_iter().chain(forgotten.into_iter().map(rules::missed));
    Explanation {
        version: Report::VERSION,
        instance: facts.instance.id.to_string(),
        state: facts.instance.state.to_string(),
        zone: facts.instance.zone.clone(),
        group: facts.group_name.clone(),
        lifecycle: facts.lifecycle.as_ref().map(ToString::to_string),
        findings: ranked(findings.chain(facts.unread.clone())),
        balancers: found.chain(missed.into_iter().map(missed_place)).collect(),
    }
}

/// The ports where the instance is or should be, each with the first reason to look there.
fn ports(presence: &Presence) -> BTreeMap<Option<u16>, Source> {
    let present: Vec<_> = presence.health.iter().flatten().map(|health| health.port).collect();
    let mut ports = BTreeMap::new();
    for mention in &presence.seen.mentions {
        let any_port = !matches!(mention.source, Source::Attached | Source::Tagged);
        let meant = match mention.balancer.port {
            None if any_port && !present.is_empty() => present.clone(),
            None if mention.source == Source::Recorded && !ports.is_empty() => Vec::new(),
            port => vec![port.or(presence.seen.balancer.port)],
        };
        for port in meant {
            ports.entry(port).or_insert(mention.source);
        }
    }
    ports
}

fn missed_place(miss: &Miss) -> PlaceReport {
    let balancer = &miss.mention.balancer;
    PlaceReport {
        name: super::check::short_name(&balancer.name),
        port: balancer.port,
        source: miss.mention.source,
        status: if matches!(miss.cause, Cause::Missing) {
            Status::NotServing
        } else {
            Status::Unknown
        },
        evidence: None,
        findings: vec![rules::missed(miss)],
    }
}

/// The command that puts the instance on `balancer`, or with none back where it was.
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
