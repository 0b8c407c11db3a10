//! Usher's own failures page someone, and a Spot reclaim does not.

use usher_shared::model::Trigger;
use usher_sim::FailureCause;

use super::observed::{Execution, Observed};

pub(super) fn lasting_crashes_raise_one(observed: &Observed) -> Vec<String> {
    let silent =
        observed.executions.iter().filter(|it| !it.details.stopped).filter_map(|execution| {
            let stage =
                execution.details.out_of_retries.filter(|_| !observed.alarmed(execution))?;
            Some(format!(
                "the {stage} step of {execution} ran out of retries, and no alarm went off"
            ))
        });
    silent.collect()
}

pub(super) fn spot_reclaims_raise_none(observed: &Observed) -> Vec<String> {
    let Some(faults) = observed.faults() else { return Vec::new() };
    let paged = observed.executions.iter().filter(|execution| {
        execution.details.request.as_ref().is_some_and(|request| request.trigger == Trigger::Spot)
            && !faults.overlaps(execution.started, execution.ended)
            && observed.alarmed(execution)
            && !observed.met_a_bad_command(execution)
            && !emptied_a_zone(observed, execution)
    });
    paged.map(|execution| format!("{execution} raised an alarm over a Spot reclaim")).collect()
}

/// An ALB answers 503 in a zone with no target, if cross-zone load balancing is off.
fn emptied_a_zone(observed: &Observed, execution: &Execution) -> bool {
    let failures =
        observed.playback.traffic.failures.iter().filter(|it| it.cause == FailureCause::NoTarget);
    failures.filter(|it| it.zone.is_some() && it.at >= execution.started).any(|failure| {
        let mut targets = observed.account.targets_of(execution.subject);
        targets.any(|it| {
            it.balancer == failure.balancer && observed.zone_of(it) == failure.zone.as_deref()
        })
    })
}
