//! Rules about what an unfinished `roll` or `replace` has left.

use crate::diagnose::Finding;
use crate::diagnose::FindingCode::*;
use crate::diagnose::facts::GroupFacts;
use crate::model::{ReplacementRecord, RollRecord};

pub(super) fn roll(facts: &GroupFacts) -> Vec<Finding> {
    let finding = |(roll, direct): &(RollRecord, bool)| {
        let message = format!("roll {} {}", roll.id, roll.describe(facts.now));
        let finding = match roll.is_running(facts.now) {
            true => RollRunning.note(message, "Let it finish."),
            false => RollUnfinished.warning(message, roll.ways_on(&facts.group.name, *direct)),
        };
        finding.about(roll.members_out().into_iter().map(Into::into).collect())
    };
    facts.rolls.iter().map(finding).collect()
}

pub(super) fn replacement(facts: &GroupFacts) -> Vec<Finding> {
    let finding = |ReplacementRecord { old, from, to, .. }| {
        let message = format!(
            "the replacement of {old} has not ended. It raises the desired capacity from {from} to {to}"
        );
        let finding = ReplacementUnfinished
            .warning(message, "If that command is no longer running, run it again.");
        finding.run(format!("usher replace {old}"))
    };
    Vec::from_iter(ReplacementRecord::of_tags(&facts.group.tags).ok().flatten().map(finding))
}
