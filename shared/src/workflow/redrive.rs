//! A redriven execution resumes with decisions that may be 14 days old, so it makes them again.

use crate::model::{Code, Failure, InstanceItem, Span, Time};
use crate::run::{Run, Stage};
use crate::steps::Context;

/// A manual removal counts the healthy instances only once, so its plan ages fastest.
const MANUAL_PLAN_LASTS: Span = Span::minutes(2);

/// Longer than all of a Task state's retries.
const PLAN_LASTS: Span = Span::minutes(10);

/// After this long, an execution whose deadline has passed gets its time again.
const EXPIRED_AFTER: Span = Span::hours(1);

/// Whether `run` should have gone on so long before `clock` that it must not act on its plan.
pub(super) fn is_stale(run: &Run, stage: Stage, clock: Time) -> bool {
    let limit = if run.is_manual() { MANUAL_PLAN_LASTS } else { PLAN_LASTS };
    let readable = run.request.is_some() || run.ensure.is_some();
    let may_write = stage != Stage::Report && (run.ending.is_none() || run.open_hook().is_some());
    readable && may_write && clock - run.now > limit
}

/// Sends the run back to `Resolve`. What it has changed stays in its ledger.
pub(super) async fn start_again(cx: &Context, run: &mut Run, idle: Span) -> Result<(), Failure> {
    run.saw(format!("the execution stood still for {idle}, so it reads everything again"));
    if run.now - run.started > EXPIRED_AFTER && idle > PLAN_LASTS {
        yield_to_later_requests(cx, run).await?;
        run.started = run.now;
    }
    if run.is_dry() {
        run.ledger.changes.clear();
    }
    run.reset_plan();
    (run.stage, run.deadline, run.overdue, run.ending) = (Stage::Resolve, Time(0), false, None);
    Ok(())
}

/// Whether [`start_again`] has sent the run back. No stage has such a deadline.
pub(super) fn was_sent_back(run: &Run) -> bool {
    run.stage == Stage::Resolve && run.deadline == Time(0)
}

/// A redrive keeps the state machine that the execution began with, which may have no way back.
pub(super) fn cannot_go_back() -> Failure {
    Code::Interrupted.because(
        "the execution was redriven, and is too old to act on what it had decided",
        "Start a new execution with the same input.",
    )
}

/// The run is about to lose the start time by which requests are ordered.
async fn yield_to_later_requests(cx: &Context, run: &Run) -> Result<(), Failure> {
    let Some(request) = run.request.as_ref().filter(|it| it.is_manual()) else { return Ok(()) };
    let item = cx.store.load::<InstanceItem>(&request.instance).await?.item;
    let overruled = match run.workflow.registers() {
        true => item.has_later_removal(run.started),
        false => item.has_later_registration(run.started),
    };
    if !overruled {
        return Ok(());
    }
    Err(Code::Superseded.because(
        format!("an opposite request for {} started after this one", request.instance),
        "Start a new execution if this is still wanted.",
    ))
}
