//! Keeps the hook alive while a stage waits.

use std::time::Duration;

use crate::model::{Span, WarningCode};
use crate::run::{HookState, Run};
use crate::steps::Context;

/// The longest wait that keeps the hook alive. With a beat due after a third of the timeout and no
/// wait longer than that, one beat can fail without harm.
pub(super) fn pace(run: &Run) -> Option<Span> {
    let hook = run.open_hook().filter(|_| run.stage.holds_hook())?;
    Some(Span(hook.heartbeat_timeout.0 / 3))
}

/// Goes before the step, so that nothing the step does can crowd it out.
pub(super) async fn if_due(cx: &Context, run: &mut Run) {
    let last = run.hook.as_ref().and_then(|hook| hook.last_heartbeat).unwrap_or(run.started);
    if pace(run).is_some_and(|pace| run.now - last >= pace) {
        beat(cx, run).await;
    }
}

/// The event may have been late, so the first wait cannot count on a whole timeout.
pub(super) async fn if_none_yet(cx: &Context, run: &mut Run) {
    if pace(run).is_some() && run.hook.as_ref().is_some_and(|hook| hook.last_heartbeat.is_none()) {
        beat(cx, run).await;
    }
}

/// A beat that fails is tried again at the next invocation.
async fn beat(cx: &Context, run: &mut Run) {
    let _ = tokio::time::timeout(Duration::from_secs(4), try_to_beat(cx, run)).await;
}

async fn try_to_beat(cx: &Context, run: &mut Run) -> Option<()> {
    let (id, transition) = (run.request.as_ref()?.instance.clone(), run.workflow.transition()?);
    let hook = run.hook.as_mut()?;
    let name = hook.action.name.clone();
    match cx.aws.heartbeat(&id, &hook.action).await {
        Ok(true) => hook.last_heartbeat = Some(run.now),
        // Auto Scaling's word alone is not enough to stop trying: it has been wrong.
        Ok(false)
            if cx
                .aws
                .member(&id)
                .await
                .ok()?
                .is_some_and(|m| m.lifecycle.may_wait_on(transition)) => {}
        Ok(false) => {
            hook.state = HookState::Ended;
            run.warn(
                WarningCode::HookEnded.because(format!("{name} was no longer waiting for {id}")),
            );
        }
        Err(error) if error.is_transient() => {}
        Err(error) => {
            run.warn(WarningCode::HeartbeatFailed.because(format!("{name} may time out: {error}")))
        }
    }
    Some(())
}
