//! The cancellation, as part of a launch. Where health is known during the hook, it comes before
//! the hook is completed, so that the refresh does not go on to terminate an old member.

use super::{Progress, plan};
use crate::aws::ErrorKind;
use crate::execution::{
    Context, Ending, Execution, Next, PrivateStates, StepError, WRITE_LAG, Wait,
};
use crate::model::{Code, Failure, Parameter, Span, Transition, WarningCode};

/// For a launch that has failed with `codes`, and is not abandoned. `None` once there is no more to do.
pub(crate) async fn cancel_refresh(
    cx: &Context,
    execution: &mut Execution,
    private: &mut PrivateStates,
    codes: &[Code],
) -> Result<Option<Wait>, StepError> {
    if !plan::is_asked_for(codes, &execution.resolved, execution.policy()) {
        return Ok(None);
    }
    let progress = &mut private.open::<Progress>()?;
    match attempt(cx, execution, progress).await {
        Err(error) if !execution.will_retry(&error) => {
            let Failure { message, next, .. } = error.into();
            let message = format!("if a refresh is running, it goes on: {message}. {next}");
            execution.warn(WarningCode::RefreshNotCancelled.because(message));
            Ok(None)
        }
        attempted => attempted,
    }
}

/// Whether a failed launch is one that a cancelled refresh has left above the desired capacity. Auto
/// Scaling would scale in by its own policy, and might keep it and terminate a serving member. It is
/// abandoned whatever is left of the limit, since nothing is launched in its place.
pub(crate) async fn is_surplus(
    cx: &Context,
    execution: &Execution,
    codes: &[Code],
) -> Result<bool, StepError> {
    let applies = plan::is_asked_for(codes, &execution.resolved, execution.policy())
        && execution.policy().acts_for_a_hook()
        && execution.open_hook().is_some()
        && execution.resolved.tag_options.abandon_limit != Some(0)
        && cx.stack.as_ref().is_some_and(|it| it.allows(Parameter::AllowRefreshCancel));
    let Some(group) = execution.group().filter(|_| applies) else { return Ok(false) };
    let refresh = cx.aws.refresh(group, None).await?;
    if !refresh.is_some_and(|it| plan::was_cancelled_during(&it, execution.clock().started)) {
        return Ok(false);
    }
    let Some((details, members)) = cx.aws.group_with_members(group).await? else {
        return Ok(false);
    };
    let active = members.iter().filter(|it| it.member.lifecycle.is_active());
    let (own, others): (Vec<_>, Vec<_>) =
        active.partition(|it| it.member.instance == execution.subject());
    Ok(own.iter().any(|it| it.member.lifecycle.may_wait_on(Transition::Launch))
        && others.iter().map(|it| it.weight).sum::<i32>() >= details.group.desired)
}

async fn attempt(
    cx: &Context,
    execution: &mut Execution,
    progress: &mut Progress,
) -> Result<Option<Wait>, StepError> {
    if let Some(stack) = cx.stack.as_ref().filter(|it| !it.allows(Parameter::AllowRefreshCancel)) {
        return Err(Code::FeatureDisabled
            .because(
                format!("the stack {stack} may not cancel one, because its parameter AllowRefreshCancel is false"),
                "Cancel it yourself, or deploy the stack with AllowRefreshCancel=true.",
            )
            .into());
    }
    let (group, id) =
        (execution.group().unwrap_or_default().to_owned(), execution.subject().to_owned());
    let (clock, sent) = (execution.clock(), &mut progress.refresh_cancellations);
    let Some(refresh) = cx.aws.refresh(&group, None).await? else { return Ok(None) };
    let what = format!("the instance refresh {} of group {group}", refresh.id);
    if !plan::is_to_blame(&refresh, clock.started) {
        if sent.count > 0 && !refresh.has_succeeded() {
            execution.warn(WarningCode::RefreshCancelled.because(format!(
                "{what} is cancelled, because {id} fails its health checks. Nothing is rolled back. \
                 Unless it is abandoned, Auto Scaling may keep it and terminate another member"
            )));
        }
        return Ok(None);
    }
    if !execution.policy().acts_for_a_hook() {
        execution.warn(
            WarningCode::RefreshNotCancelled
                .because(format!("in enforce mode, Usher would cancel {what}")),
        );
        return Ok(None);
    }
    let goal = format!("the cancellation of {what}");
    match sent.next(&goal, WRITE_LAG, clock) {
        Next::Wait(wait) => return Ok(Some(Wait::new(wait.until, goal))),
        Next::End(Ending::Failed(failure)) => return Err(failure.into()),
        Next::Do(()) | Next::End(_) => {}
    }
    let before = *sent;
    // Before the call, in case the step is cut off while it awaits the answer.
    sent.add(clock.now);
    match cx.aws.cancel_refresh(&group).await {
        Ok(true) => {}
        Err(error) if error.kind == ErrorKind::Unavailable => {}
        answer => {
            *sent = before;
            return answer.map(|_| None).map_err(Into::into);
        }
    }
    Ok(Some(Wait::new(clock.now + Span(2), goal)))
}
