//! Usher writes only where it was asked to. In a dry run, paused, observing or off, it does no
//! more than let hooks continue.

use usher_shared::model::Stack;
use usher_sim::Call;

use super::calls::{balancer_of, is_continue};
use super::observed::{Execution, Observed, SETTINGS_DELAY};
use super::script::{TagOwner, enforces, opts_in, value};
use crate::{ScriptAction, format_elapsed};

pub(super) fn writes_are_allowed(observed: &Observed) -> Vec<String> {
    let first_forbidden = |execution: &Execution| {
        // A pause must cancel a command, and so must its timeout, whatever the tags say by then.
        execution
            .writes
            .iter()
            .filter(|call| !is_continue(call) && call.action != "CancelCommand")
            .find_map(|call| {
                let reason = why_forbidden(observed, execution, call)?;
                Some(format!(
                    "at {}, {execution} made {}, though {reason}",
                    format_elapsed(call.at),
                    call.summary()
                ))
            })
    };
    observed.executions.iter().filter_map(first_forbidden).collect()
}

fn why_forbidden(observed: &Observed, execution: &Execution, call: &Call) -> Option<&'static str> {
    let (script, id, time) =
        (&observed.script, execution.subject, observed.tag_read_period(execution, call.at));
    let request = execution.details.request.as_ref();
    let last_minute = (call.at.saturating_sub(SETTINGS_DELAY).max(execution.started), call.at);
    // A terminated instance loses its tags, and deregistering it affects no traffic.
    let cleans_up = call.action.starts_with("Deregister") && observed.account.is_dead(id, call.at);
    // `ensure` may tag a balancer itself.
    let ensures = || {
        observed
            .scenario
            .script
            .iter()
            .any(|entry| matches!(entry.usher, Some(ScriptAction::Ensure(_))))
    };
    if request.is_some_and(|request| request.dry_run) {
        Some("it is a dry run")
    } else if !script.paused(observed.account.group_of(id), last_minute).contains(&false) {
        Some("Usher was paused")
    } else if !cleans_up && script.always(observed.tag_owner(id), time, |tags| !enforces(tags)) {
        Some("the tags say to observe, or do not opt in")
    } else if call.action == "CancelInstanceRefresh"
        && script.always(observed.tag_owner(id), time, |tags| {
            value(tags, "usher:on-bad-build").as_deref() != Some("cancel-refresh")
        })
    {
        Some("no tag asks for that")
    } else if balancer_of(call)
        .is_some_and(|it| script.always(TagOwner::balancer(&it), time, |tags| !opts_in(tags)))
        && !ensures()
    {
        Some("the balancer has not opted in")
    } else {
        None
    }
}

pub(super) fn nothing_foreign_is_touched(observed: &Observed) -> Vec<String> {
    let hooks = observed.playback.calls.iter().filter(|call| {
        call.write
            && call
                .params
                .get("LifecycleHookName")
                .is_some_and(|hook| !Stack::default().owns_hook(hook))
    });
    let hooks = hooks.map(|call| {
        format!(
            "at {}, Usher made {}, for another system's hook",
            format_elapsed(call.at),
            call.summary()
        )
    });
    let targets = observed.target_writes.iter().filter_map(|write| {
        let (execution, target) = observed.execution_and_target(write);
        // `ensure` is about a balancer, and names the instances in its input.
        execution.details.request.as_ref()?;
        // A target that is only an IP address may have been the subject's own, so it is not
        // checked.
        (target.instance.starts_with("i-") && target.instance != execution.subject).then(|| {
            format!(
                "at {}, {execution} made {}, which is about {}",
                format_elapsed(write.at),
                write.call.summary(),
                target.instance
            )
        })
    });
    hooks.chain(targets).collect()
}
