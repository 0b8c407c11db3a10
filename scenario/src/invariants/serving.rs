//! A serving instance is deregistered only on request, or because it is leaving anyway.

use usher_shared::model::Workflow;
use usher_sim::TargetState;

use super::observed::Observed;
use super::script::{TagOwner, opts_in};
use crate::format_elapsed;

pub(super) fn only_those_asked_or_leaving_go(observed: &Observed) -> Vec<String> {
    let removals = observed.target_writes.iter().filter(|it| !it.registers && it.was_serving);
    let unasked = removals.filter_map(|removal| {
        let ((execution, target), at) = (observed.execution_and_target(removal), removal.at);
        let id = &target.instance;
        // Usher also deregisters before ABANDON, and after a failed return from Standby.
        let not_in_service = |state: &str| state == "Pending:Wait" || (state == "Standby" && execution.report.operation != Workflow::Deregister);
        let excused = observed.may_be_held_by_request(id, Some(target), at)
            || observed.is_leaving(id, at)
            || observed.was_in_standby_by_another_tool(id, observed.read_period(at))
            || observed.account.lifecycle_was(id, observed.read_period(at), not_in_service);
        (!excused).then(|| {
            format!(
                "at {}, {execution} took {id} out of {}, though it was serving, was staying, and no request that is still in force asked for that",
                format_elapsed(at),
                target.balancer
            )
        })
    });
    unasked.collect()
}

/// Auto Scaling terminates a member that leaves Standby and fails its checks.
pub(super) fn standby_is_left_when_healthy(observed: &Observed) -> Vec<String> {
    let exits =
        observed.executions.iter().flat_map(|it| it.writes.iter().map(move |call| (it, call)));
    let mut broken = Vec::new();
    for (execution, call) in exits.filter(|(_, call)| call.action == "ExitStandby" && call.changed)
    {
        let (id, time) = (execution.subject, observed.tag_read_period(execution, call.at));
        let group = observed.account.group_of(id);
        let attached = || {
            let balancers = observed.playback.account.balancers.keys();
            balancers.filter(|balancer| observed.script.is_attached(group, balancer))
        };
        let waits = execution.manual().is_some_and(|request| request.wait);
        if !waits
            || !attached().all(|it| observed.script.always(TagOwner::balancer(it), time, opts_in))
        {
            continue;
        }
        let from = execution.started.saturating_sub(observed.script.lag);
        let unproven = attached().filter(|balancer| {
            let mut targets =
                observed.account.targets_of(id).filter(|it| it.balancer == **balancer);
            !targets.any(|target| target.was(TargetState::Healthy, from, call.at))
        });
        broken.extend(unproven.map(|balancer| {
            format!(
                "at {}, {execution} took it out of Standby before it was healthy on {balancer}",
                format_elapsed(call.at)
            )
        }));
    }
    broken
}
