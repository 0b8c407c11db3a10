//! Every hook is completed before it times out, and not before its drain has ended.

use std::time::Duration;

use usher_shared::model::{Code, Stack, WarningCode};
use usher_sim::spec::Transition;
use usher_sim::{HookStep, TargetState};

use super::evidence::{Evidence, Execution, NOTICE};
use super::history::{Target, Wait};
use crate::playback::StartedBy;
use crate::time_of;

fn ours<'a>(evidence: &'a Evidence) -> impl Iterator<Item = &'a Wait> {
    let stack = Stack::default();
    evidence.account.waits.iter().filter(move |wait| stack.owns_hook(&wait.hook))
}

pub(super) fn none_is_left_waiting(evidence: &Evidence) -> Vec<String> {
    let open = evidence.account.waits.iter().filter(|wait| wait.end.is_none());
    open.map(|wait| format!("{} still waits on {}", wait.instance, wait.hook)).collect()
}

pub(super) fn executions_release_theirs(evidence: &Evidence) -> Vec<String> {
    let unreleased = evidence.executions.iter().filter(|Execution { report, .. }| {
        // Being stopped, or a crash of the very step that releases it, is what the timeout is for.
        let excused = report
            .error
            .as_ref()
            .is_some_and(|it| matches!(it.code, Code::Interrupted | Code::Internal));
        let ended = report.warnings.iter().any(|warning| warning.code == WarningCode::HookEnded);
        report.hook.as_ref().is_some_and(|hook| !hook.released) && !ended && !excused
    });
    unreleased.map(|execution| format!("{execution} did not release its hook")).collect()
}

pub(super) fn are_completed_in_time(evidence: &Evidence) -> Vec<String> {
    let Some(faults) = evidence.faults() else { return Vec::new() };
    let late = ours(evidence).filter_map(|wait| {
        let (at, ..) = wait.end.as_ref().filter(|(_, step, _)| *step == HookStep::TimedOut)?;
        let what = format!("at {}, {} timed out for {}", time_of(*at), wait.hook, wait.instance);
        let mut at_work = evidence.about(&wait.instance).filter(|it| it.ended >= wait.opened);
        match faults.excuses_hook(wait.opened) {
            true => (!at_work.any(|it| evidence.alarmed(it)))
                .then(|| format!("{what}, and no alarm went off")),
            false => Some(what),
        }
    });
    late.collect()
}

/// A sweep would take it up in the end, but only lost events should need that.
pub(super) fn are_taken_up_at_once(evidence: &Evidence) -> Vec<String> {
    let Some(faults) = evidence.faults() else { return Vec::new() };
    let ignored = ours(evidence).filter(|wait| {
        let soon = wait.opened..=wait.opened + NOTICE;
        let takes_it_up = |it: &Execution| {
            it.details.started_by == StartedBy::Event
                && it.details.request.as_ref().is_some_and(|request| request.hook.is_some())
                && soon.contains(&it.started)
        };
        !faults.overlaps(wait.opened, wait.opened)
            && !evidence.about(&wait.instance).any(takes_it_up)
    });
    let say = |wait: &Wait| {
        format!(
            "{} opened for {} at {}, and no execution took it up",
            wait.hook,
            wait.instance,
            time_of(wait.opened)
        )
    };
    ignored.map(say).collect()
}

pub(super) fn drains_end_first(evidence: &Evidence) -> Vec<String> {
    let early = ours(evidence).filter_map(|wait| {
        let (at, step, by) = wait.end.as_ref()?;
        let (execution, _) = evidence.behind(by)?;
        if wait.on == Transition::Launch && *step != HookStep::Abandoned {
            return None;
        }
        let target = undrained(evidence, execution, *at)?;
        let what = format!(
            "at {}, {execution} completed {} before the instance had drained from {}",
            time_of(*at),
            wait.hook,
            target.balancer
        );
        match evidence.faults().is_none_or(|faults| faults.excuses_hook(wait.opened)) {
            true => {
                (!evidence.alarmed(execution)).then(|| format!("{what}, and no alarm went off"))
            }
            false => Some(what),
        }
    });
    early.collect()
}

/// A target that Usher should have seen out before it completed the hook at `at`.
fn undrained<'a>(
    evidence: &'a Evidence,
    execution: &Execution,
    at: Duration,
) -> Option<&'a Target> {
    let (id, time) = (execution.subject, evidence.until(execution, at));
    if !evidence.was_in_charge(id, time) || evidence.account.was_down(id, (execution.started, at)) {
        return None;
    }
    // Once it has begun to complete the hook, it does not look again.
    let first_try = execution.writes.iter().find(|call| call.action == "CompleteLifecycleAction");
    let (from, _) = evidence.just_before(first_try.map_or(at, |call| call.at));
    evidence.account.targets_of(id).find(|target| {
        evidence.manages(id, &target.balancer, time)
            && !target.was(TargetState::Absent, from, at)
            && !target.was(TargetState::Unused, at, at)
    })
}
