//! What keeps one shared fault from emptying a group or a balancer, and the off switch.

use super::{Context, Flow, Trouble, survivors};
use crate::decide::leaving;
use crate::model::text::shell_word;
use crate::model::{
    Abandons, Code, DesiredState, Pauses, Request, Span, Time, Transition, WarningCode, Workflow,
};
use crate::run::{Run, Seat, Stage, Verdict};

/// What a drain needs, beyond its own time, to end before the deadline.
const DRAIN_MARGIN: Span = Span(30);

/// Stops the run if it has been paused. Its hook is still released.
pub(crate) async fn pause(cx: &Context, run: &Run) -> Result<Option<Flow>, Trouble> {
    // Planning a termination and watching a drain write nothing, so they need not wait for this.
    let only_reads =
        leaving::is_only_waiting(run) || (run.stage == Stage::Resolve && run.delays_termination());
    match read_pause(cx, run).await {
        Err(Trouble::Aws(error)) if error.is_transient() && only_reads => Ok(None),
        answer => answer,
    }
}

pub(super) async fn read_pause(cx: &Context, run: &Run) -> Result<Option<Flow>, Trouble> {
    let must_run = matches!(run.stage, Stage::ReleaseHook | Stage::Report);
    if must_run || run.ending.is_some() || run.is_rehearsal() || cx.stack.is_none() {
        return Ok(None);
    }
    let pauses = cx.store.load::<Pauses>(&()).await?.item;
    let Some(since) = pauses.since(run.group()) else { return Ok(None) };
    let group = run.group().filter(|_| pauses.all.is_none());
    let reason = format!(
        "Usher has been paused{} since {since}",
        group.map(|name| format!(" for group {name}")).unwrap_or_default()
    );
    if !run.is_manual() {
        return Ok(Some(Flow::Skip(reason)));
    }
    let resume = format!(
        "usher resume{}",
        group.map(|name| format!(" -- {}", shell_word(name))).unwrap_or_default()
    );
    Err(Code::Paused
        .because(reason, format!("Run `{resume}` when it is safe, or use --direct."))
        .into())
}

/// Takes one of the group's ABANDONs. Without one, the launch continues.
pub(super) async fn may_abandon(cx: &Context, run: &mut Run) -> Result<bool, Trouble> {
    // A late event's hook may have ended long ago, and heartbeats need not have said so.
    let member = cx.aws.member(&run.request()?.instance).await?;
    if !member.is_some_and(|member| member.lifecycle.may_wait_on(Transition::Launch)) {
        return Ok(false);
    }
    let group = run.group().unwrap_or_default().to_owned();
    let execution = &run.execution;
    let reserved = cx
        .store
        .update(group.as_str(), cx.aws.now(), |abandons: &mut Abandons| abandons.reserve(execution))
        .await?;
    if !reserved {
        run.warn(WarningCode::AbandonBrake.because(format!(
            "group {group} has had {} launches abandoned with none succeeding, so this one continues",
            Abandons::MAX
        )));
    }
    Ok(reserved)
}

/// Gives the group its ABANDONs back once a new instance serves.
pub(super) async fn release_abandons(cx: &Context, run: &Run) -> Result<(), Trouble> {
    let plan = &run.plan;
    // A launch into the warm pool, or of a held instance, has no aim and proves nothing.
    let serves = run.workflow == Workflow::Launch
        && run.policy().may_act_as_launch()
        && plan.aim == Some(DesiredState::In)
        && run.ending.is_none()
        && run.report().error.is_none()
        && plan.seats.iter().all(|seat| seat.verdict == Some(Verdict::Succeeded));
    if let Some(group) = run.group().filter(|_| serves) {
        cx.store
            .update(group, cx.aws.now(), |abandons: &mut Abandons| abandons.executions.clear())
            .await?;
    }
    Ok(())
}

/// When to look again, if a healthy instance must stay on `seat` until its replacement serves.
///
/// Auto Scaling cannot see an unattached balancer, so a refresh whose new instances fail to join
/// would otherwise empty it.
pub(super) async fn keep_last_healthy(
    cx: &Context,
    run: &mut Run,
    request: &Request,
    seat: &mut Seat,
) -> Result<Option<Time>, Trouble> {
    let Some(hook) = run
        .open_hook()
        .filter(|_| run.workflow == Workflow::Terminate && !seat.attached && !run.is_dry())
    else {
        return Ok(None);
    };
    // An instance whose root volume is being replaced is its own replacement.
    if hook.action.destination.as_deref() == Some("AutoScalingGroup") || run.plan.instance.down {
        return Ok(None);
    }
    if seat.progress.let_go {
        return Ok(None);
    }
    let group = hook.action.group.clone();
    let (id, latest) =
        (&request.instance, Time(run.deadline.0.saturating_sub((seat.draining + DRAIN_MARGIN).0)));
    let shortfall = match survivors::shortfall(cx, run, request, seat, &group).await {
        Ok(None) => return Ok(None),
        Ok(Some(shortfall)) => shortfall,
        // Failing here would complete the hook, so an unknown count is taken for too few.
        Err(Trouble::Aws(error)) if !error.is_transient() || run.now >= latest => {
            format!("an unknown number of healthy instances on {} ({error})", seat.place)
        }
        Err(trouble) => return Err(trouble),
    };
    if run.now >= latest {
        seat.progress.let_go = true;
        run.warn(
            WarningCode::ReplacementNotServing
                .because(format!("{id} can wait no longer, and leaves {shortfall}")),
        );
        return Ok(None);
    }
    if run.plan.kept_since.is_none() {
        run.plan.kept_since = Some(run.now);
        run.saw(format!(
            "{id} must stay on {} until a replacement serves: removing it would leave {shortfall}",
            seat.place
        ));
    }
    Ok(Some(
        latest.min(run.now + crate::decide::schedule::poll(run.now - run.stage_began, run.salt())),
    ))
}
