//! No request fails because of something that Usher did.

use usher_shared::model::Workflow;
use usher_sim::{Actor, FailedRequests, FailureCause, TargetState};

use super::evidence::Evidence;
use super::min_healthy::{could_count_on, needed};

pub(super) fn usher_fails_no_request(evidence: &Evidence) -> Vec<String> {
    let caused = evidence.playback.traffic.failures.iter().filter_map(|failure| {
        let (execution, _) = evidence.behind(failure.by.origin())?;
        (!is_unavoidable(evidence, failure)?)
            .then(|| format!("{execution} made requests fail: {failure}"))
    });
    caused.collect()
}

/// Whether the call only let through what Auto Scaling, a person or a stated fault had decided.
fn is_unavoidable(evidence: &Evidence, failure: &FailedRequests) -> Option<bool> {
    let (execution, call) = evidence.behind(failure.by.origin())?;
    let (id, time) = (execution.subject, evidence.until(execution, call.at));
    if call.action == "CompleteLifecycleAction" {
        let mut waits = evidence.account.waits.iter().filter(|it| it.instance == id);
        let wait =
            waits.find(|it| it.end.as_ref().is_some_and(|(.., by)| by == failure.by.origin()))?;
        let excused = evidence.faults().is_none_or(|faults| faults.excuses_hook(wait.opened));
        // Auto Scaling goes on to register a new member with the attached balancers, fit or not.
        let launched =
            execution.report.operation == Workflow::Launch && failure.cause != FailureCause::CutOff;
        let registered_again =
            matches!(failure.registered_by, Some(Actor::Script { action: "add_target", .. }));
        return Some(
            launched
                || (excused && evidence.alarmed(execution))
                // Whether that was too late to be seen is for the check of the drain to say.
                || registered_again
                || !evidence.was_in_charge(id, time)
                || !evidence.manages(id, &failure.balancer, time),
        );
    }
    let removal = evidence.moves.iter().find(|it| {
        !it.joins
            && std::ptr::eq(it.call, call)
            && evidence.parts(it).1.balancer == failure.balancer
    });
    // With cross-zone load balancing off, one zone can be emptied while the others serve.
    let mut others = evidence.account.targets.iter().filter(|it| it.balancer == failure.balancer);
    let emptied = match failure.cause {
        FailureCause::CutOff => false,
        FailureCause::NoTarget => !others.any(|it| it.state_at(failure.at) == TargetState::Healthy),
        _ => true,
    };
    Some(removal.filter(|_| emptied && matches!(failure.by, Actor::Call { .. })).is_some_and(
        |removal| {
            evidence.is_on_its_way_out(id, removal.at)
                || needed(evidence, removal) == 0
                || could_count_on(evidence, removal, 1) > 0
        },
    ))
}
