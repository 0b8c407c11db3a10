//! An instance that someone took out stays out, and no other is held.

use super::evidence::Evidence;
use crate::time_of;

pub(super) fn held_instances_stay_out(evidence: &Evidence) -> Vec<String> {
    let joins = evidence.moves.iter().filter(|it| it.joins).filter_map(|join| {
        let (execution, target) = evidence.parts(join);
        let holder = evidence.holder(&target.instance, Some(target), join.call.at)?;
        Some(format!(
            "at {}, {execution} put {} back on {}, though {holder} had taken it out",
            time_of(join.at),
            target.instance,
            target.balancer
        ))
    });
    joins.collect()
}

pub(super) fn status_lists_the_holds(evidence: &Evidence) -> Vec<String> {
    let (end, instances) = (evidence.end(), &evidence.playback.account.instances);
    let staying = instances.keys().filter(|id| {
        !evidence.account.is_dead(id, end)
            && !evidence.account.lifecycle_was(id, (end, end), |it| it.contains("Terminating"))
    });
    let wrong = staying.filter_map(|id| match (evidence.is_listed_as_held(id), evidence.holder(id, None, end)) {
        (false, Some(holder)) => {
            Some(format!("{id} does not end held, though {holder} succeeded and no later request brought it back"))
        }
        (true, None) if !evidence.may_be_asked_out(id, None, end) && !evidence.may_be_held_for_a_volume(id) => {
            Some(format!("{id} ends held, though no request that stands took it out"))
        }
        _ => None,
    });
    wrong.collect()
}
