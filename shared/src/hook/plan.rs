//! When the hook is completed, and with which result. Only [`wants_abandon`] can lead to ABANDON.

use crate::execution::{
    Clock, Ending, LifecycleHook, Next, Policy, Resolved, TargetState, Targets,
};
use crate::model::{Change, Code, DesiredState, HealthState, HookResult, Mode, Span, Stack, Time};

/// Auto Scaling has been seen to deny an action that it honoured a little later.
const MAX_DENIALS: u32 = 4;

/// Whether a launch that failed with `code` is to be abandoned, if the limit allows. Only the
/// instance's own fault costs an instance, and only where a tag asks for that. Usher's own failures
/// and mistakes in the tags never do.
pub(super) fn wants_abandon(code: Code, resolved: &Resolved, policy: Policy) -> bool {
    let settings = &resolved.settings;
    let asked = match code {
        Code::InstanceUnhealthy => settings.on_unhealthy,
        Code::VolumeFailed | Code::NoFreeVolume => settings.on_volume_failure,
        Code::CommandFailed if resolved.tag_options.commands.abandons => HookResult::Abandon,
        _ => HookResult::Continue,
    };
    asked == HookResult::Abandon && policy.acts_for_a_hook()
}

/// Nothing promises a drain after ABANDON, so it is sent only once the instance has left every
/// balancer that Usher registered it with.
pub(super) fn result(abandoning: bool, stopped: bool, targets: &Targets) -> HookResult {
    match abandoning && !stopped && targets.withdrawals.iter().all(TargetState::succeeded) {
        true => HookResult::Abandon,
        false => HookResult::Continue,
    }
}

/// Whether a launch that did not fail shows that new instances serve, so that the group gets its
/// ABANDONs back. One into the warm pool, or of a held instance, shows nothing.
pub(super) fn resets_limit(resolved: &Resolved, targets: &Targets, policy: Policy) -> bool {
    policy.acts_for_a_hook()
        && resolved.desired_state == Some(DesiredState::In)
        && targets.planned.iter().all(TargetState::succeeded)
}

/// Auto Scaling has answered that it knows no such lifecycle action. `Do(true)` means that an earlier
/// call of this execution, which got no answer, completed it. `Do(false)` means that it has ended.
pub(super) fn after_denial(hook: &LifecycleHook, still_waiting: bool, now: Time) -> Next<bool, ()> {
    match still_waiting && hook.denials < MAX_DENIALS {
        true => Next::wait_until(now + Span(4 << hook.denials)),
        false => Next::Do(hook.unanswered && !still_waiting),
    }
}

/// Whether admission took a termination's event for a late one, though the group is Usher's to
/// drain. If the hook then turns out to be waiting, the instance leaves undrained.
pub(super) fn skipped_a_drain(
    ending: Option<&Ending>,
    resolved: &Resolved,
    stack: Option<&Stack>,
) -> bool {
    let settings = &resolved.settings;
    matches!(ending, Some(Ending::Skipped(_)))
        && resolved.desired_state.is_none()
        && settings.mode == Mode::Enforce
        && stack.is_some_and(|stack| settings.managed_by.as_deref() == Some(stack.as_str()))
}

/// A termination as the `Deregister` stage left it.
pub(super) struct Removals<'a> {
    pub ending: Option<&'a Ending>,
    pub resolved: &'a Resolved,
    pub targets: &'a [TargetState],
    /// Writes that got no answer.
    pub uncertain: &'a [Change],
}

/// When the drains will have ended that a failed or crashed step could not watch to their end.
/// `None` if that has passed.
pub(super) fn unwatched_drains_end(
    removals: &Removals<'_>,
    hook_deadline: Option<Time>,
    clock: Clock,
) -> Option<Time> {
    let Removals { ending, resolved, targets, uncertain } = *removals;
    let crashed = match ending {
        _ if resolved.instance.down => return None,
        Some(Ending::Skipped(_)) => return None,
        Some(Ending::Failed(failure)) if failure.code == Code::Superseded => return None,
        Some(Ending::Failed(failure)) => failure.code == Code::Internal,
        Some(Ending::Succeeded) | None => false,
    };
    let longest = resolved.settings.drain_timeout.unwrap_or(Span::MAX);
    let end = |target: &TargetState| {
        let progress = &target.progress;
        let watched = match target.failure() {
            Some(failure) => matches!(failure.code, Code::TimedOut | Code::NotApplied),
            None => !target.is_open(),
        };
        let draining = progress.health == Some(HealthState::Draining);
        // A crash may have lost the record of a write.
        let maybe_sent = (crashed && resolved.generation.is_some())
            || uncertain.iter().any(|change| target.is_subject_of(change));
        let began = (progress.writes.last.or(draining.then_some(progress.health_since)))
            .or(maybe_sent.then_some(clock.stage_began))?;
        (!watched).then_some(began + (target.draining_time + Span(1)).min(longest))
    };
    let end = targets.iter().filter_map(end).max()?;
    Some(hook_deadline.map_or(end, |deadline| end.min(deadline))).filter(|end| *end > clock.now)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::execution::fixtures::*;
    use crate::model::HookResult::{Abandon, Continue};
    use crate::model::{Settings, Trigger};

    #[test]
    fn only_the_instances_own_fault_in_its_own_launch_abandons_it() {
        use Code::*;
        for (code, on_unhealthy, on_volume_failure, trigger, mode, expected) in [
            (InstanceUnhealthy, Abandon, Continue, Trigger::Hook, Mode::Enforce, true),
            (InstanceUnhealthy, Continue, Abandon, Trigger::Hook, Mode::Enforce, false),
            (VolumeFailed, Continue, Abandon, Trigger::Hook, Mode::Enforce, true),
            (VolumeFailed, Abandon, Continue, Trigger::Hook, Mode::Enforce, false),
            (NoFreeVolume, Continue, Abandon, Trigger::Hook, Mode::Enforce, true),
            (CommandFailed, Abandon, Abandon, Trigger::Hook, Mode::Enforce, false),
            (TimedOut, Abandon, Abandon, Trigger::Hook, Mode::Enforce, false),
            (AccessDenied, Abandon, Abandon, Trigger::Hook, Mode::Enforce, false),
            (InstanceUnhealthy, Abandon, Abandon, Trigger::Sweep, Mode::Enforce, false),
            (InstanceUnhealthy, Abandon, Abandon, Trigger::Hook, Mode::Observe, false),
        ] {
            let settings = Settings { on_unhealthy, on_volume_failure, ..Settings::default() };
            let (resolved, policy) =
                (Resolved { settings, ..Resolved::default() }, Policy::new(trigger, false, mode));
            assert_eq!(wants_abandon(code, &resolved, policy), expected, "{code} {policy:?}");
        }
    }

    #[test]
    fn abandon_is_sent_only_after_a_complete_withdrawal() {
        let failed = Ending::Failed(failure(Code::TimedOut));
        for (abandoning, stopped, withdrawal, expected) in [
            (true, false, Some(Ending::Succeeded), Abandon),
            (true, false, Some(failed), Continue),
            (true, false, None, Continue),
            (true, true, Some(Ending::Succeeded), Continue),
            (false, false, Some(Ending::Succeeded), Continue),
        ] {
            let withdrawals = vec![TargetState { ending: withdrawal, ..target("a") }];
            let targets = Targets { withdrawals, ..Targets::default() };
            assert_eq!(result(abandoning, stopped, &targets), expected, "{targets:?}");
        }
    }

    #[test]
    fn a_denial_is_doubted_four_times_while_the_instance_still_waits() {
        for (denials, unanswered, still_waiting, expected) in [
            (0, false, true, Next::wait_until(at(4))),
            (3, false, true, Next::wait_until(at(32))),
            (4, true, true, Next::Do(false)),
            (0, false, false, Next::Do(false)),
            (0, true, false, Next::Do(true)),
        ] {
            let hook =
                LifecycleHook { denials, unanswered, ..LifecycleHook::new(action(), Span::ZERO) };
            assert_eq!(after_denial(&hook, still_waiting, START), expected, "{hook:?}");
        }
    }

    #[test]
    fn the_hook_waits_out_a_drain_that_could_not_be_watched() {
        let failed = |code| Some(Ending::Failed(failure(code)));
        for (ending, of_target, written, hook_deadline, expected) in [
            (None, Some(Ending::Succeeded), true, None, None),
            (None, failed(Code::TimedOut), true, None, None),
            (None, failed(Code::AccessDenied), true, None, Some(66)),
            (None, failed(Code::AccessDenied), true, Some(40), Some(40)),
            (None, failed(Code::AccessDenied), false, None, None),
            (failed(Code::Internal), None, false, None, Some(61)),
            (failed(Code::Superseded), None, true, None, None),
        ] {
            let mut target = TargetState { ending: of_target, ..target("a") };
            target.progress.writes.last = written.then(|| at(5));
            let resolved = &Resolved { generation: Some(1), ..Resolved::default() };
            let (ending, targets) = (ending.as_ref(), &[target]);
            let removals = Removals { ending, resolved, targets, uncertain: &[] };
            let end = unwatched_drains_end(&removals, hook_deadline.map(at), clock(10));
            assert_eq!(end, expected.map(at), "{ending:?} {targets:?}");
        }
    }
}
