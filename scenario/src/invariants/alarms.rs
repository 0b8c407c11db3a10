//! Usher's own failures page someone, and a Spot reclaim does not.

use usher_shared::model::Trigger;

use super::evidence::Evidence;

pub(super) fn lasting_crashes_raise_one(evidence: &Evidence) -> Vec<String> {
    let silent =
        evidence.executions.iter().filter(|it| !it.details.stopped).filter_map(|execution| {
            let stage =
                execution.details.out_of_retries.filter(|_| !evidence.alarmed(execution))?;
            Some(format!(
                "the {stage} step of {execution} ran out of retries, and no alarm went off"
            ))
        });
    silent.collect()
}

pub(super) fn spot_reclaims_raise_none(evidence: &Evidence) -> Vec<String> {
    let Some(faults) = evidence.faults() else { return Vec::new() };
    let paged = evidence.executions.iter().filter(|execution| {
        execution.details.request.as_ref().is_some_and(|request| request.trigger == Trigger::Spot)
            && !faults.overlaps(execution.started, execution.ended)
            && evidence.alarmed(execution)
    });
    paged.map(|execution| format!("{execution} raised an alarm over a Spot reclaim")).collect()
}
