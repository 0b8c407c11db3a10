//! An instance that someone took out stays out, and no other is held.

use usher_shared::model::{Warning, WarningCode};

use super::observed::Observed;
use crate::format_elapsed;

pub(super) fn held_instances_stay_out(observed: &Observed) -> Vec<String> {
    let registers = observed.target_writes.iter().filter(|it| it.registers).filter_map(|write| {
        let (execution, target) = observed.execution_and_target(write);
        // No request can name such a source, and a member cannot leave Standby without joining it.
        let warns = |it: &Warning| it.code == WarningCode::UnsupportedTrafficSource;
        if target.balancer.starts_with("source/") && execution.report.warnings.iter().any(warns) {
            return None;
        }
        let holding_request =
            observed.holding_request(&target.instance, Some(target), write.call.at)?;
        Some(format!(
            "at {}, {execution} put {} back on {}, though {holding_request} had taken it out",
            format_elapsed(write.at),
            target.instance,
            target.balancer
        ))
    });
    registers.collect()
}

pub(super) fn status_lists_the_holds(observed: &Observed) -> Vec<String> {
    let (end, instances) = (observed.end(), &observed.playback.account.instances);
    let staying = instances.keys().filter(|id| {
        !observed.account.is_dead(id, end)
            && !observed.account.lifecycle_was(id, (end, end), |it| it.contains("Terminating"))
    });
    let wrong = staying.filter_map(|id| match (observed.is_listed_as_held(id), observed.holding_request(id, None, end)) {
        (false, Some(holding_request)) => {
            Some(format!("{id} does not end held, though {holding_request} succeeded and no later request brought it back"))
        }
        (true, None) if !observed.may_be_held_by_request(id, None, end) && !observed.may_be_held_for_a_volume(id) && !observed.may_be_held_for_a_command(id) => {
            Some(format!("{id} ends held, though no request that is still in force took it out"))
        }
        _ => None,
    });
    wrong.collect()
}
