//! Usher writes only where it was asked to. In a dry run, paused, observing or off, it does no
//! more than let hooks continue.

use usher_shared::model::Stack;
use usher_sim::Call;

use super::evidence::{Evidence, Execution, NOTICE, balancer_of, is_continue};
use super::script::{Owner, enforces, opts_in};
use crate::{Deed, time_of};

pub(super) fn writes_are_allowed(evidence: &Evidence) -> Vec<String> {
    let first_forbidden = |execution: &Execution| {
        execution.writes.iter().filter(|call| !is_continue(call)).find_map(|call| {
            let reason = objection(evidence, execution, call)?;
            Some(format!(
                "at {}, {execution} made {}, though {reason}",
                time_of(call.at),
                call.summary()
            ))
        })
    };
    evidence.executions.iter().filter_map(first_forbidden).collect()
}

fn objection(evidence: &Evidence, execution: &Execution, call: &Call) -> Option<&'static str> {
    let (script, id, time) =
        (&evidence.script, execution.subject, evidence.until(execution, call.at));
    let request = execution.details.request.as_ref();
    let last_minute = (call.at.saturating_sub(NOTICE).max(execution.started), call.at);
    // Tags fall away from a dead instance, and no traffic reaches it.
    let cleans_up = call.action.starts_with("Deregister") && evidence.account.is_dead(id, call.at);
    // `ensure` may tag a balancer itself.
    let ensures =
        || evidence.scenario.script.iter().any(|cue| matches!(cue.usher, Some(Deed::Ensure(_))));
    if request.is_some_and(|request| request.dry_run) {
        Some("it is a dry run")
    } else if !script.paused(evidence.account.group_of(id), last_minute).contains(&false) {
        Some("Usher was paused")
    } else if !cleans_up && script.always(evidence.owner(id), time, |tags| !enforces(tags)) {
        Some("the tags say to observe, or do not opt in")
    } else if balancer_of(call)
        .is_some_and(|it| script.always(Owner::balancer(&it), time, |tags| !opts_in(tags)))
        && !ensures()
    {
        Some("the balancer has not opted in")
    } else {
        None
    }
}

pub(super) fn nothing_foreign_is_touched(evidence: &Evidence) -> Vec<String> {
    let hooks = evidence.playback.calls.iter().filter(|call| {
        call.write
            && call
                .params
                .get("LifecycleHookName")
                .is_some_and(|hook| !Stack::default().owns_hook(hook))
    });
    let hooks = hooks.map(|call| {
        format!("at {}, Usher made {}, for another system's hook", time_of(call.at), call.summary())
    });
    let targets = evidence.moves.iter().filter_map(|step| {
        let (execution, target) = evidence.parts(step);
        // `ensure` is about a balancer, and names the instances in its input.
        execution.details.request.as_ref()?;
        // An address that no instance has cannot be told from one that the subject had.
        (target.instance.starts_with("i-") && target.instance != execution.subject).then(|| {
            format!(
                "at {}, {execution} made {}, which is about {}",
                time_of(step.at),
                step.call.summary(),
                target.instance
            )
        })
    });
    hooks.chain(targets).collect()
}
