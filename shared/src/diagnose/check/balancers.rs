//! Rules about the group's balancers.

use crate::diagnose::FindingCode::*;
use crate::diagnose::facts::{Cause, GroupFacts, Miss, Seen};
use crate::diagnose::{Finding, Severity, rules};
use crate::model::tags::{self, BALANCERS};
use crate::model::text::shell_word;
use crate::model::{BalancerId, BalancerName};
use crate::run::Source;

pub(super) fn none(facts: &GroupFacts) -> Vec<Finding> {
    Vec::from_iter((facts.balancers.is_empty() && facts.misses.is_empty()).then(|| {
        NoBalancer.note(
            "no balancer is attached or tagged, so members are registered nowhere",
            format!("Attach one to the group, or name one in {BALANCERS}."),
        )
    }))
}

pub(super) fn missing(facts: &GroupFacts) -> Vec<Finding> {
    let finding =
        |miss: &Miss| match (&miss.cause, miss.mention.source, &miss.mention.balancer.name) {
            (Cause::Missing, Source::Attached, BalancerName::Exact(id)) => {
                let (action, flag) = match id {
                    BalancerId::Classic(_) => ("detach-load-balancers", "--load-balancer-names"),
                    BalancerId::TargetGroup(_) => {
                        ("detach-load-balancer-target-groups", "--target-group-arns")
                    }
                };
                rules::missed(miss)
                    .run(facts.command(action, &format!("{flag} {}", shell_word(id.key()))))
            }
            _ => rules::missed(miss),
        };
    facts.misses.iter().map(finding).collect()
}

pub(super) fn unusable(facts: &GroupFacts) -> Vec<Finding> {
    facts
        .balancers
        .iter()
        .filter_map(|seen| rules::wrong_target_type(seen).or_else(|| rules::no_listener(seen)))
        .collect()
}

pub(super) fn zones(facts: &GroupFacts) -> Vec<Finding> {
    let fronts = facts.balancers.iter().filter_map(|seen| Some((seen.front.as_ref()?, &seen.gaps)));
    let gaps = fronts.flat_map(|(front, gaps)| gaps.iter().map(move |gap| (front, gap)));
    gaps.map(|(front, gap)| rules::missing_zone(front, gap, &facts.owner, Severity::Note)).collect()
}

pub(super) fn opt_in(facts: &GroupFacts) -> Vec<Finding> {
    let owner = &facts.owner;
    if owner.settings.managed_by.is_some() && !owner.is_managed() {
        return Vec::new();
    }
    let severity = if owner.is_managed() { Severity::Error } else { Severity::Note };
    let name = facts.group.name.as_str();
    let findings = |seen: &Seen| {
        let untagged = match facts.is_left_to_usher(seen) || facts.is_gated() {
            true => rules::not_opted_in(seen, owner, severity),
            false => rules::not_opted_in(seen, owner, Severity::Note).map(|finding| Finding {
                message: format!(
                    "{}. Launches do not need that, but a release by hand does",
                    finding.message
                ),
                ..finding
            }),
        };
        let unlisted = rules::not_a_member(seen, Some(name), name, severity);
        [untagged, unlisted.filter(|_| !facts.is_attached(seen))]
    };
    facts.balancers.iter().flat_map(findings).flatten().collect()
}

pub(super) fn misspelt_tags(facts: &GroupFacts) -> Vec<Finding> {
    let own = facts.balancers.iter().filter_map(|seen| Some((seen.tags.as_ref()?, seen.name())));
    let of_fronts = (facts.balancers.iter()).filter_map(|seen| {
        Some((seen.gaps.first()?.front_tags.as_ref()?, seen.front.as_ref()?.id.name()))
    });
    let warnings = own.chain(of_fronts).flat_map(|(all, name)| tags::misspelt(all, name));
    warnings.map(|warning| rules::misspelt(&warning.message)).collect()
}
