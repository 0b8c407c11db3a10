//! Prepares the removal of an instance from the balancers that its own registration put it on.

use super::{Context, Flow, Trouble};
use crate::decide::bookkeeping;
use crate::decide::schedule::READ_LAG;
use crate::model::{Code, DesiredState, Failure, InstanceItem, Request};
use crate::run::{Progress, Run, Seat, Stage, Verdict};

/// Nothing promises a drain after ABANDON, so the instance first leaves wherever Usher put it.
pub(super) async fn before_abandon(
    cx: &Context,
    run: &mut Run,
    request: &Request,
) -> Result<Flow, Trouble> {
    let joined = run.plan.seats.iter().filter(|seat| was_reached(seat));
    run.plan.withdrawals = joined.map(reopened).collect();
    let (clock, view) = (cx.aws.now(), &*run);
    let claim = |record: &mut InstanceItem| {
        bookkeeping::claim(record, view, request, DesiredState::Out, clock)
    };
    run.plan.generation = Some(cx.store.update(&request.instance, clock, claim).await?);
    run.plan.abandoning = true;
    Ok(Flow::Abandon)
}

/// Puts a member that may not leave Standby back as it was. `failure` is what stopped the step, if
/// no single balancer did.
pub(super) async fn and_stay_in_standby(
    cx: &Context,
    run: &mut Run,
    request: &Request,
    failure: Option<Failure>,
) -> Result<Flow, Trouble> {
    let superseded = failure.as_ref().is_some_and(|it| it.code == Code::Superseded);
    if superseded || run.is_dry() || !claim_withdrawal(cx, run, request).await? {
        return failure.map_or(Ok(Flow::Done), |failure| Err(failure.into()));
    }
    let written = run.plan.seats.iter().filter_map(|seat| seat.progress.writes.last).max();
    run.plan.trust_from = written.map_or(run.plan.trust_from, |at| at + READ_LAG);
    run.plan.standby = None;
    run.plan.faults.extend(failure);
    let stays = format!("{} stays in Standby, held", request.instance);
    for seat in &mut run.plan.seats {
        let withdrawn = run.plan.withdrawals.iter().any(|it| it.place == seat.place);
        match &mut seat.verdict {
            Some(Verdict::Failed(failure)) => failure.next = format!("{stays}. {}", failure.next),
            verdict if withdrawn => *verdict = Some(Verdict::Skipped(format!("undone: {stays}"))),
            _ => {}
        }
    }
    run.saw(format!("{stays}, and is deregistered again"));
    Ok(Flow::Abandon)
}

/// `false` if there is nothing to undo, or if that is now up to a newer request.
async fn claim_withdrawal(cx: &Context, run: &mut Run, request: &Request) -> Result<bool, Trouble> {
    // It stays wherever it was serving before this request.
    let ours = |seat: &&Seat| {
        let mut writes = run.ledger.changes.iter().chain(&run.ledger.unanswered);
        let held = run.plan.seen_hold.as_ref().is_some_and(|hold| hold.covers(&seat.place));
        was_reached(seat) && (held || writes.any(|change| seat.is_subject_of(change)))
    };
    let mut withdrawing = run.clone();
    withdrawing.plan.withdrawals = run.plan.seats.iter().filter(ours).map(reopened).collect();
    withdrawing.stage = Stage::Withdraw;
    let left = run.plan.standby.as_ref().is_some_and(|job| job.done);
    if left || withdrawing.plan.withdrawals.is_empty() {
        return Ok(false);
    }
    let member = cx.aws.member(&request.instance).await?;
    if !member.is_some_and(|member| member.lifecycle.is_standby()) {
        return Ok(false);
    }
    let (clock, view) = (cx.aws.now(), &withdrawing);
    let claim = |record: &mut InstanceItem| {
        let newest = !record.has_later_registration(view.started);
        newest.then(|| bookkeeping::claim(record, view, request, DesiredState::Out, clock))
    };
    let Some(generation) = cx.store.update(&request.instance, clock, claim).await? else {
        return Ok(false);
    };
    (run.plan.generation, run.plan.withdrawals) = (Some(generation), withdrawing.plan.withdrawals);
    Ok(true)
}

fn was_reached(seat: &Seat) -> bool {
    seat.progress.standing.is_some() && seat.barred.is_none()
}

fn reopened(seat: &Seat) -> Seat {
    let Progress { standing, evidence, .. } = seat.progress.clone();
    let progress = Progress { standing, evidence, ..Progress::default() };
    // A hundred of these share the execution's 256 KiB, and a removal needs no load balancer.
    Seat { progress, verdict: None, front: None, ..seat.clone() }
}
