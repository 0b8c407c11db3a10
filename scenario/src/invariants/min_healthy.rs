//! A removal leaves `min_healthy` healthy instances, unless something else took them meanwhile.

use std::collections::BTreeSet;
use std::time::Duration;

use usher_shared::model::Workflow;
use usher_sim::TargetState;

use super::evidence::{Evidence, Execution, Move};
use super::history::Target;
use super::script::value;
use crate::time_of;

/// Usher counts before it writes, so a loss from another cause in between is not its doing.
const RACE: Duration = Duration::from_secs(90);

/// A termination waits at least this long for a replacement, unless its tags set a deadline.
const SHORTEST_WAIT: Duration = Duration::from_secs(5 * 60);

pub(super) fn is_kept(evidence: &Evidence) -> Vec<String> {
    let removals =
        evidence.moves.iter().filter(|it| !it.joins && it.before == TargetState::Healthy);
    let short = removals.filter_map(|removal| {
        let (execution, target) = evidence.parts(removal);
        let needed = needed(evidence, removal);
        let left = could_count_on(evidence, removal, needed);
        let waited = execution.report.operation == Workflow::Terminate && gave_up(evidence, removal);
        (left < needed && !waited).then(|| {
            format!(
                "at {}, {execution} left {} with {left} healthy instances, and min_healthy is {needed}",
                time_of(removal.at),
                target.balancer
            )
        })
    });
    short.collect()
}

/// How many others the removal must leave.
pub(super) fn needed(evidence: &Evidence, removal: &Move) -> usize {
    let ((execution, target), at) = (evidence.parts(removal), removal.at);
    let (id, time) = (&target.instance, evidence.until(execution, at));
    let Some(request) = &execution.details.request else { return 0 };
    let tags = evidence.script.tags(evidence.owner(id), time);
    let tagged = tags
        .into_iter()
        .map(|tags| value(tags, "usher:min-healthy").and_then(|it| it.parse().ok()));
    let asked =
        request.min_healthy.map(|it| it as usize).or(tagged.map(|it| it.unwrap_or(1)).min());
    let doomed = evidence.script.had_spot_warning(id, at) || evidence.account.was_down(id, time);
    let group = evidence.account.group_of(id);
    match (execution.report.operation, asked) {
        _ if request.force || doomed => 0,
        (Workflow::Deregister, Some(asked)) if !evidence.is_on_its_way_out(id, at) => asked,
        // Auto Scaling drains an attached balancer itself, whatever that leaves.
        (Workflow::Terminate, Some(asked))
            if !evidence.script.is_attached(group, &target.balancer) =>
        {
            let waiting = |state: &str| matches!(state, "Terminating:Wait" | "Warmed:Pending:Wait");
            match evidence.account.lifecycle_was(id, (at, at), waiting) {
                true => members_staying(evidence, group, time, asked),
                false => 0,
            }
        }
        _ => 0,
    }
}

/// Up to `most`. A group that is meant to be smaller has no replacement coming.
fn members_staying(
    evidence: &Evidence,
    group: Option<&str>,
    (from, until): (Duration, Duration),
    most: usize,
) -> usize {
    if group.and_then(|name| evidence.script.group(name)).is_none_or(|group| group.deleting) {
        return 0;
    }
    let members = evidence.account.instances.values().filter(|it| it.group.as_deref() == group);
    let counts = |state: &Option<&str>| {
        state.is_some_and(|it| it == "InService" || it.starts_with("Pending"))
    };
    let staying = members.filter(|it| {
        it.lifecycle.at(from + super::evidence::NOTICE).is_some()
            && it.lifecycle.during(from, until).all(counts)
    });
    staying.take(most).count()
}

/// The other instances, up to `most`, that were healthy as far as Usher could know.
pub(super) fn could_count_on(evidence: &Evidence, removal: &Move, most: usize) -> usize {
    let ((execution, ours), at) = (evidence.parts(removal), removal.at);
    let from = execution.started.saturating_sub(RACE);
    let others = evidence
        .account
        .targets
        .iter()
        .filter(|it| it.balancer == ours.balancer && it.instance != ours.instance);
    // These come first, since the others take longer to judge.
    let healthy = others.clone().filter(|it| it.state_at(at) == TargetState::Healthy);
    let lost = others.filter(|it| {
        it.was(TargetState::Healthy, from, at)
            && !taken_out_earlier(evidence, it, removal, execution, most)
    });
    let (mut candidates, mut counted) = (healthy.chain(lost), BTreeSet::new());
    while counted.len() < most
        && let Some(other) = candidates.next()
    {
        counted.insert(&other.instance);
    }
    counted.len()
}

/// Whether a removal of the same kind, and bound to leave as many, had already taken `other` out.
fn taken_out_earlier(
    evidence: &Evidence,
    other: &Target,
    removal: &Move,
    execution: &Execution,
    most: usize,
) -> bool {
    let before = evidence.moves.iter().take_while(|it| !std::ptr::eq(*it, removal));
    let last = before.filter(|it| std::ptr::eq(evidence.parts(it).1, other)).last();
    last.is_some_and(|it| {
        !it.joins
            && !other.state_at(removal.at).is_registered()
            && evidence.parts(it).0.report.operation == execution.report.operation
            && needed(evidence, it) >= most
    })
}

/// Whether a termination waited for a replacement as long as it could, and then said so.
fn gave_up(evidence: &Evidence, removal: &Move) -> bool {
    let (execution, target) = evidence.parts(removal);
    let tags = evidence
        .script
        .tags(evidence.owner(&target.instance), evidence.until(execution, removal.at));
    let has_deadline = tags.iter().any(|tags| tags.contains_key("usher:drain-timeout"));
    (has_deadline || removal.at >= execution.started + SHORTEST_WAIT) && evidence.alarmed(execution)
}
