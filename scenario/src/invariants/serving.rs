//! No serving instance leaves unless it was asked to or is on its way out.

use usher_sim::TargetState;

use super::evidence::Evidence;
use super::script::{Owner, opts_in};
use crate::time_of;

pub(super) fn only_those_asked_or_leaving_go(evidence: &Evidence) -> Vec<String> {
    let removals = evidence.moves.iter().filter(|it| !it.joins && it.was_serving);
    let unasked = removals.filter_map(|removal| {
        let ((execution, target), at) = (evidence.parts(removal), removal.at);
        let id = &target.instance;
        // A launch that is about to be abandoned, and a return from Standby that failed.
        let never_arrived = |state: &str| matches!(state, "Pending:Wait" | "Standby");
        let excused = evidence.may_be_asked_out(id, Some(target), at)
            || evidence.is_on_its_way_out(id, at)
            || evidence.account.lifecycle_was(id, evidence.just_before(at), never_arrived);
        (!excused).then(|| {
            format!(
                "at {}, {execution} took {id} out of {}, though it was serving, was staying, and no request that stands asked for that",
                time_of(at),
                target.balancer
            )
        })
    });
    unasked.collect()
}

/// Auto Scaling terminates a member that leaves Standby and fails its checks.
pub(super) fn standby_is_left_when_healthy(evidence: &Evidence) -> Vec<String> {
    let exits =
        evidence.executions.iter().flat_map(|it| it.writes.iter().map(move |call| (it, call)));
    let mut broken = Vec::new();
    for (execution, call) in exits.filter(|(_, call)| call.action == "ExitStandby" && call.changed)
    {
        let (id, time) = (execution.subject, evidence.until(execution, call.at));
        let group = evidence.account.group_of(id);
        let attached = || {
            let balancers = evidence.playback.account.balancers.keys();
            balancers.filter(|balancer| evidence.script.is_attached(group, balancer))
        };
        let waits = execution.manual().is_some_and(|request| request.wait);
        if !waits
            || !attached().all(|it| evidence.script.always(Owner::balancer(it), time, opts_in))
        {
            continue;
        }
        let from = execution.started.saturating_sub(evidence.script.lag);
        let unproven = attached().filter(|balancer| {
            let mut targets =
                evidence.account.targets_of(id).filter(|it| it.balancer == **balancer);
            !targets.any(|target| target.was(TargetState::Healthy, from, call.at))
        });
        broken.extend(unproven.map(|balancer| {
            format!(
                "at {}, {execution} took it out of Standby before it was healthy on {balancer}",
                time_of(call.at)
            )
        }));
    }
    broken
}
