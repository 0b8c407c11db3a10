//! The `ReleaseHook` stage. It needs no tag and works without the table, so that nothing can keep it
//! from running.

use async_trait::async_trait;

use super::plan::{self, Removals};
use crate::aws::ErrorKind;
use crate::commands;
use crate::execution::{
    Context, Execution, HookState, MARGIN, Next, StageNeeds, State, Step, StepError, StepResult,
    Targets, TimeLimit,
};
use crate::model::{
    Abandons, Change, Code, Failure, HookResult, Time, Transition, WarningCode, Workflow,
};

pub struct ReleaseHook;

#[async_trait]
impl Step for ReleaseHook {
    async fn run(&self, cx: &Context, state: &mut State) -> StepResult {
        state.execution.refuse_foreign_hook(cx.stack.as_ref());
        let was_known = commands::hook_must_wait_until(&state.execution, &state.commands);
        if let Some(wait) =
            commands::wait_before_hook(cx, &mut state.execution, &mut state.commands).await
        {
            if was_known != commands::hook_must_wait_until(&state.execution, &state.commands) {
                let limit = needs(state).time;
                state.execution.set_deadline(limit);
            }
            return Ok(Next::Wait(wait));
        }
        let State { execution, targets, .. } = state;
        if let Some(until) = unwatched_drains_end(execution, targets) {
            return Ok(Next::wait(
                until,
                format!("the draining time of {} to pass", execution.subject()),
            ));
        }
        let Some(transition) = execution.open_hook().and(execution.workflow.transition()) else {
            return Ok(Next::DONE);
        };
        let (id, now) = (execution.required_request()?.instance.clone(), execution.now());
        let result = plan::result(execution.abandoning, execution.ending().is_some(), targets);
        let Some(hook) = &mut execution.hook else { return Ok(Next::DONE) };

        // Before the call, in case the step is cut off while it awaits the answer.
        let unanswered = std::mem::replace(&mut hook.unanswered, true);
        let answer = cx.aws.complete(&id, &hook.action, result).await;
        hook.unanswered =
            unanswered || answer.as_ref().is_err_and(|error| error.kind == ErrorKind::Unavailable);
        let answered = answer?;
        let mut completed = answered;
        if !completed {
            let member = cx.aws.member(&id).await?;
            let waiting = member.is_some_and(|member| member.lifecycle.may_wait_on(transition));
            match plan::after_denial(hook, waiting, now) {
                Next::Wait(wait) => {
                    hook.denials += 1;
                    let goal = format!("Auto Scaling to recognise the lifecycle action of {id}");
                    return Ok(Next::wait(wait.until, goal));
                }
                next => completed = next == Next::Do(true),
            }
        }
        hook.state = if completed { HookState::Released(result) } else { HookState::Ended };
        let (ended, action) = (hook.ended_warning(&id), hook.action.clone());

        if !completed {
            execution.warn(ended);
            if result == HookResult::Abandon {
                let message =
                    "an earlier attempt of this step may have sent ABANDON and then crashed";
                execution.warn(WarningCode::Unconfirmed.because(message));
            }
            return Ok(Next::DONE);
        }
        execution.did(format!("released {} with {result}", action.name));
        if transition == Transition::Terminate
            && plan::skipped_a_drain(execution.ending(), &execution.resolved, cx.stack.as_ref())
        {
            execution.faults.push(Code::NotApplied.because(
                format!(
                    "{} was completed with no drain, since AWS's reads denied that {id} was leaving",
                    action.name
                ),
                "Check whether requests failed. A sweep removes the targets that it has on record.",
            ));
        }
        match (result, answered) {
            (HookResult::Abandon, true) => {
                execution.log.accepted(now, Change::Abandoned { group: action.group }, false);
            }
            (HookResult::Abandon, false) => execution.warn(WarningCode::Unconfirmed.because(
                "its ABANDON got no answer; the hook has ended, but another execution may have ended it",
            )),
            (HookResult::Continue, _) => {}
        }
        Ok(Next::DONE)
    }
}

pub(crate) fn needs(State { execution, targets, commands, .. }: &State) -> StageNeeds {
    let waits_until = unwatched_drains_end(execution, targets)
        .max(commands::hook_must_wait_until(execution, commands));
    let from = waits_until.unwrap_or_default().max(execution.clock().stage_began);
    StageNeeds { heartbeats: waits_until.is_some(), ..TimeLimit::At(from + MARGIN).into() }
}

pub(crate) fn on_failure(State { execution, targets, .. }: &mut State, failure: Failure) {
    let result = plan::result(execution.abandoning, execution.ending().is_some(), targets);
    let may_have_sent =
        execution.open_hook().is_some_and(|hook| hook.unanswered || failure.code == Code::Internal);
    if may_have_sent && result == HookResult::Abandon {
        execution.warn(
            WarningCode::Unconfirmed.because("ABANDON may have been sent before this failure"),
        );
    }
    execution.fail(failure);
}

pub(crate) fn unwatched_drains_end(execution: &Execution, targets: &Targets) -> Option<Time> {
    let removals = Removals {
        ending: execution.ending(),
        resolved: &execution.resolved,
        targets: &targets.planned,
        uncertain: &execution.log.uncertain,
    };
    plan::unwatched_drains_end(&removals, execution.hook_deadline(), execution.clock())
        .filter(|_| execution.delays_termination())
}

/// Whether a launch that has failed with one of `codes` is to be abandoned. If so, this takes one of
/// the group's ABANDONs.
pub(crate) async fn may_abandon(
    cx: &Context,
    execution: &mut Execution,
    codes: &[Code],
) -> Result<bool, StepError> {
    let (resolved, policy) = (&execution.resolved, execution.policy());
    let launching = execution.workflow == Workflow::Launch && execution.open_hook().is_some();
    if !launching || !codes.iter().any(|code| plan::wants_abandon(*code, resolved, policy)) {
        return Ok(false);
    }
    // A late event's hook may have ended long ago, and heartbeats need not have said so.
    let member = cx.aws.member(&execution.required_request()?.instance).await?;
    if !member.is_some_and(|member| member.lifecycle.may_wait_on(Transition::Launch)) {
        return Ok(false);
    }
    let group = execution.group().unwrap_or_default().to_owned();
    let limit =
        execution.resolved.tag_options.abandon_limit.map_or(Abandons::MAX, |it| it as usize);
    let reserve = |abandons: &mut Abandons| abandons.reserve(&execution.id, limit);
    let reserved = cx.store.update(group.as_str(), cx.aws.now(), reserve).await?;
    if !reserved {
        execution.warn(WarningCode::AbandonBrake.because(format!(
            "group {group} has had {limit} launches abandoned with none succeeding, so this one continues"
        )));
    }
    Ok(reserved)
}

/// For an execution that has not failed. If it launched an instance that serves, the group gets its
/// ABANDONs back.
pub(crate) async fn reset_abandon_limit(
    cx: &Context,
    execution: &Execution,
    targets: &Targets,
) -> Result<(), StepError> {
    let serves = execution.workflow == Workflow::Launch
        && execution.ending().is_none()
        && plan::resets_limit(&execution.resolved, targets, execution.policy());
    if let Some(group) = execution.group().filter(|_| serves) {
        let reset = |abandons: &mut Abandons| abandons.executions.clear();
        cx.store.update(group, cx.aws.now(), reset).await?;
    }
    Ok(())
}
