//! The instance's record as a journal: intent goes in before each write, so that neither a crash
//! nor a newer execution can lose track of one.

use super::{Context, Trouble};
use crate::aws::{AwsError, ErrorKind};
use crate::decide::precedence::{Takeover, takeover};
use crate::decide::schedule::{self, WRITE_LAG};
use crate::decide::{Move, bookkeeping};
use crate::model::{Attempt, Change, Failure, InstanceItem, Span, Time, WriteLog};
use crate::run::{Run, Stage, Writes};

/// Takes in what a crashed invocation attempted, and returns what newer executions have taken over.
pub(super) async fn catch_up(cx: &Context, run: &mut Run) -> Result<Option<Takeover>, Trouble> {
    if run.plan.generation.is_none() {
        let journal = cx.store.load::<WriteLog>(&run.execution).await?.item;
        run.ledger.recover(&journal.attempts);
        // A run that was redriven has given up its generation, and may have written under it.
        if let Some(request) =
            run.request.as_ref().filter(|_| run.stage == Stage::Report && run.ending.is_some())
        {
            let record = cx.store.load::<InstanceItem>(&request.instance).await?.item;
            record.runs.get(&run.execution).inspect(|it| run.ledger.recover(&it.attempts));
        }
        return Ok(None);
    }
    let record = cx.store.load::<InstanceItem>(&run.request()?.instance).await?.item;
    if let Some(activity) = record.runs.get(&run.execution) {
        run.ledger.recover(&activity.attempts);
    }
    // Only at the end, since until then a further reading would infer the change again.
    if run.stage == Stage::Report {
        let mut contested = run.ledger.inferred.clone();
        contested.retain(|change| bookkeeping::is_contested(&record, run, change));
        run.ledger.doubt(&contested);
    }
    Ok(takeover(&record, run))
}

/// Makes `call` and enters `changes` in the ledger. Returns `false`, with no call made, when a
/// newer execution has taken over or another is making the same change; the next invocation then
/// yields to it, or reads its result.
pub(super) async fn write(
    cx: &Context,
    run: &mut Run,
    changes: &[Change],
    call: impl Future<Output = Result<(), AwsError>>,
) -> Result<bool, Trouble> {
    let (clock, serial) = (cx.aws.now(), run.ledger.serial + 1);
    let view = &*run;
    let enter = |attempts: &mut Vec<Attempt>| {
        attempts.retain(|attempt| !changes.contains(&attempt.change));
        attempts.extend(changes.iter().map(|change| Attempt { serial, change: change.clone() }));
    };
    let intend = |record: &mut InstanceItem| {
        let current = takeover(record, view).is_none()
            && (view.is_overdue() || !bookkeeping::is_being_made(record, view, changes, clock));
        if current {
            bookkeeping::sign(record, view, changes, clock);
            enter(&mut bookkeeping::activity(record, view, clock).attempts);
        }
        current
    };
    if view.plan.generation.is_none() {
        cx.store
            .update(view.execution.as_str(), clock, |journal: &mut WriteLog| {
                enter(&mut journal.attempts)
            })
            .await?;
    } else if !cx.store.update(&view.request()?.instance, clock, intend).await? {
        return Ok(false);
    }
    run.ledger.serial = serial;
    let answer = write_unguarded(cx, run, changes, call).await;
    if answer.is_err() {
        // This only matters after a crash, so the call's own error is the one to report.
        let _ = strike_refused(cx, run, changes).await;
    }
    answer?;
    Ok(true)
}

/// Takes attempts that AWS refused out of the journal, so that after a crash someone else's work
/// is not read back as this execution's.
async fn strike_refused(cx: &Context, run: &Run, changes: &[Change]) -> Result<(), Trouble> {
    let (ledger, clock) = (&run.ledger, cx.aws.now());
    let stands = |Attempt { change, .. }: &Attempt| {
        !changes.contains(change)
            || ledger.unanswered.contains(change)
            || ledger.changes.contains(change)
    };
    if run.plan.generation.is_none() {
        let strike = |journal: &mut WriteLog| journal.attempts.retain(stands);
        return Ok(cx.store.update(run.execution.as_str(), clock, strike).await?);
    }
    let strike = |record: &mut InstanceItem| {
        if let Some(activity) = record.runs.get_mut(&run.execution) {
            activity.attempts.retain(stands);
        }
    };
    Ok(cx.store.update(&run.request()?.instance, clock, strike).await?)
}

/// As [`write`], for a call that must not depend on the table.
pub(super) async fn write_unguarded(
    cx: &Context,
    run: &mut Run,
    changes: &[Change],
    call: impl Future<Output = Result<(), AwsError>>,
) -> Result<(), AwsError> {
    let unanswered = run.ledger.unanswered.clone();
    // Entered first, in case the step is cut off while it awaits the answer.
    changes.iter().for_each(|change| run.ledger.expect(change.clone()));
    let answer = call.await;
    run.tick(cx.aws.now());
    match &answer {
        Ok(()) => {
            changes.iter().for_each(|change| run.ledger.record(run.now, change.clone(), false))
        }
        Err(error) if error.kind == ErrorKind::Unavailable => {}
        Err(_) => run.ledger.unanswered = unanswered,
    }
    answer
}

/// For writes that the last reading did not show: `None` to send one now, or when to read again.
/// When the tries or the time run out, the changes that `sent` picks are no longer reported.
pub(super) fn until_applied(
    run: &mut Run,
    writes: Writes,
    what: &str,
    sent: impl Fn(&Change) -> bool,
) -> Result<Option<Time>, Failure> {
    match schedule::until_applied(run, writes, WRITE_LAG, what) {
        Move::Write | Move::Done => Ok(None),
        Move::WaitUntil(until) => {
            if run.is_overdue() {
                discard_unseen(run, writes, WRITE_LAG, sent);
            }
            Ok(Some(until))
        }
        Move::Fail(failure) => {
            run.ledger.retract(sent);
            Err(failure)
        }
    }
}

/// Takes writes that no reading showed by the deadline out of the changes.
pub(super) fn discard_unseen(
    run: &mut Run,
    writes: Writes,
    lag: Span,
    sent: impl Fn(&Change) -> bool,
) {
    if schedule::had_no_effect(writes, lag, run.now) {
        run.ledger.retract(sent);
    } else {
        run.ledger.leave_unconfirmed(sent);
    }
}

/// Empties a finished execution's own journal, as closing the instance's record does for others.
pub(super) async fn close(cx: &Context, run: &Run) -> Result<(), Trouble> {
    if run.plan.generation.is_none() && run.ledger.serial > 0 {
        let empty = |journal: &mut WriteLog| journal.attempts.clear();
        cx.store.update(run.execution.as_str(), cx.aws.now(), empty).await?;
    }
    Ok(())
}

/// Enters `changes` as what a dry run would have done.
pub(super) fn rehearse(run: &mut Run, changes: &[Change]) {
    changes.iter().for_each(|change| run.ledger.record(run.now, change.clone(), true));
}

/// Tells the record what the run waits for, which `usher status` shows.
pub(crate) async fn announce(cx: &Context, run: &Run, why: &str) -> Result<(), Trouble> {
    let clock = cx.aws.now();
    let tell = |record: &mut InstanceItem| {
        let activity = bookkeeping::activity(record, run, clock);
        (activity.waiting_for, activity.deadline) = (Some(why.into()), Some(run.deadline));
    };
    Ok(cx.store.update(&run.request()?.instance, clock, tell).await?)
}
