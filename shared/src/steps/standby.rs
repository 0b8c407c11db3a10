//! Moves a member into or out of Standby, for a request by hand.

use super::{Context, Flow, Trouble, journal};
use crate::aws::ErrorKind;
use crate::decide::schedule::{self, READ_LAG, WRITE_LAG};
use crate::decide::{Move, bookkeeping, precedence};
use crate::model::{Change, Code, InstanceRecord, Lifecycle, Request, Span};
use crate::run::Run;

/// `None` once the member is in Standby, or if it need not be.
pub(super) async fn enter(
    cx: &Context,
    run: &mut Run,
    request: &Request,
) -> Result<Option<Flow>, Trouble> {
    let Some((group, lifecycle)) = pending(cx, run, request).await? else { return Ok(None) };
    let change = Change::EnteredStandby { group: group.clone() };
    if lifecycle.is_standby() {
        run.plan.settled = Some(run.now);
        return Ok(finish(run, &change));
    }
    let call = cx.aws.enter_standby(&request.instance, &group);
    apply(cx, run, &change, call, "enter").await
}

/// `None` once the member has left Standby, or if it need not.
pub(super) async fn leave(
    cx: &Context,
    run: &mut Run,
    request: &Request,
) -> Result<Option<Flow>, Trouble> {
    let Some((group, lifecycle)) = pending(cx, run, request).await? else { return Ok(None) };
    let change = Change::LeftStandby { group: group.clone() };
    if lifecycle.is_active() {
        let view = &*run;
        let lift = |record: &mut InstanceRecord| {
            if precedence::takeover(record, view).is_none() {
                bookkeeping::lift_hold(record, view, request);
            }
        };
        if !run.is_dry() {
            cx.store.update(&request.instance, cx.aws.now(), lift).await?;
        }
        return Ok(finish(run, &change));
    }
    if lifecycle.0 != "Standby" && !run.is_dry() {
        let until = run.now + schedule::eager_poll(run.now - run.stage_began, run.salt());
        return Ok(Some(Flow::Wait {
            until,
            why: format!("{} to finish draining into Standby", request.instance),
        }));
    }
    let call = cx.aws.exit_standby(&request.instance, &group);
    apply(cx, run, &change, call, "leave").await
}

/// The group and the member's state, while there is a move left to make.
async fn pending(
    cx: &Context,
    run: &Run,
    request: &Request,
) -> Result<Option<(String, Lifecycle)>, Trouble> {
    if run.plan.standby.as_ref().is_none_or(|job| job.done) {
        return Ok(None);
    }
    match cx.aws.member(&request.instance).await? {
        Some(member) if !member.lifecycle.is_terminating() => {
            Ok(Some((member.group, member.lifecycle)))
        }
        _ => Err(Trouble::Failure(Code::Superseded.because(
            format!("{} is being terminated or has left its group", request.instance),
            "Leave it out of the release; it is not coming back.",
        ))),
    }
}

fn finish(run: &mut Run, change: &Change) -> Option<Flow> {
    run.ledger.confirm(run.now, |sent| sent == change);
    run.plan.standby.get_or_insert_default().done = true;
    None
}

async fn apply(
    cx: &Context,
    run: &mut Run,
    change: &Change,
    call: impl Future<Output = Result<(), crate::aws::AwsError>>,
    verb: &str,
) -> Result<Option<Flow>, Trouble> {
    let changes = std::slice::from_ref(change);
    if run.is_dry() {
        journal::rehearse(run, changes);
        return Ok(finish(run, change));
    }
    let writes = run.plan.standby.get_or_insert_default().writes;
    let why = format!("{} to {verb} Standby", run.subject());
    let until = match schedule::until_applied(
        writes,
        WRITE_LAG,
        run.now,
        run.salt(),
        &format!("the call to {verb} Standby"),
    ) {
        Move::WaitUntil(until) => until,
        Move::Fail(failure) => {
            run.ledger.retract(|sent| sent == change);
            return Err(failure.into());
        }
        Move::Write | Move::Done => {
            let sent_before = writes.count > 0 || run.ledger.unanswered.contains(change);
            match journal::write(cx, run, changes, call).await {
                Ok(true) => run.plan.standby.get_or_insert_default().writes.add(run.now),
                Ok(false) => {}
                // The refusal may only mean that the earlier call worked and the read was stale.
                Err(Trouble::Aws(error))
                    if error.kind == ErrorKind::Rejected
                        && sent_before
                        && run.now - run.stage_began < READ_LAG + READ_LAG => {}
                Err(Trouble::Aws(error)) if error.kind == ErrorKind::Rejected => {
                    return Err(Trouble::Failure(Code::StandbyRefused.because(
                        format!("Auto Scaling would not let {} {verb} Standby: {}", run.subject(), error.message),
                        "Change the desired capacity so that the group's sizes allow it, then run this again.",
                    )));
                }
                Err(trouble) => return Err(trouble),
            }
            run.now + Span(2)
        }
    };
    Ok(Some(Flow::Wait { until, why }))
}
