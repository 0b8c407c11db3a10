//! Reads and writes the instance's record. An execution that has no generation of an instance, such
//! as `ensure`, has a write log of its own instead.

use super::Work;
use super::plan::claim::{self as plan, Claim};
use super::plan::precedence::{Takeover, takeover};
use super::plan::write_log::{self, Entry};
use crate::execution::{
    Context, Direction, Ending, Execution, READ_LAG, Reason, StepError, Targets,
};
use crate::model::{
    Attempt, Change, DesiredState, Failure, InstanceItem, OwnedHold, WarningCode, WriteLog,
};

impl<'a> Work<'a> {
    pub(crate) fn of(execution: &'a Execution, targets: &'a Targets) -> Result<Self, Failure> {
        Ok(Self {
            execution: &execution.id,
            workflow: execution.workflow,
            direction: execution.direction(),
            request: execution.required_request()?,
            started: execution.clock().started,
            group: execution.group(),
            delays_termination: execution.delays_termination(),
            resolved: &execution.resolved,
            targets,
        })
    }
}

#[derive(PartialEq, Eq)]
pub(crate) enum Claimed {
    Yes,
    /// The record has changed since admission, which must start again.
    Outdated,
}

/// Records the desired state. Targets that a later request has decided about fail as `Superseded`.
pub(crate) async fn claim(
    cx: &Context,
    execution: &mut Execution,
    targets: &mut Targets,
    desired: DesiredState,
) -> Result<Claimed, StepError> {
    loop {
        let work = Work::of(execution, targets)?;
        let attempt = |record: &mut _, now| (plan::claim(record, &work, desired, now), now);
        match execution.update_item(cx, &work.request.instance, attempt).await? {
            None => return Ok(Claimed::Yes),
            Some((Claim::Made { generation, opposite_write, lifted }, now)) => {
                execution.resolved.generation = Some(generation);
                if let Some(written) = opposite_write {
                    let stale_for = (written + READ_LAG - now).min(READ_LAG);
                    execution.resolved.trust_from = execution.now() + stale_for;
                }
                note_lifted(execution, &lifted);
                return Ok(Claimed::Yes);
            }
            Some((Claim::Outdated, _)) => return Ok(Claimed::Outdated),
            Some((Claim::Overruled(failure, None), _)) => return Err(failure.into()),
            Some((Claim::Overruled(failure, Some(lost)), _)) => {
                for index in lost {
                    let target = &mut targets.planned[index];
                    target.ending = Some(Ending::Failed(failure.clone()));
                    targets.found_on.retain(|port| *port != target.on);
                }
            }
        }
    }
}

/// Records that the instance is to leave `targets.withdrawals` again, and returns the new
/// generation. `None` if a manual registration that started later has the last word.
pub(crate) async fn claim_withdrawal(
    cx: &Context,
    execution: &Execution,
    targets: &Targets,
) -> Result<Option<u64>, StepError> {
    let work = Work::of(execution, targets)?;
    let manual = work.request.is_manual();
    // Before ABANDON the claim is made for the targets that are still open, not the withdrawals.
    let work = if manual { Work { direction: Direction::Withdraw, ..work } } else { work };
    let claim = |record: &mut InstanceItem, now| {
        let overruled = manual && record.has_later_registration(work.started);
        (!overruled).then(|| plan::record_desired_state(record, &work, DesiredState::Out, now))
    };
    Ok(execution.update_item(cx, &work.request.instance, claim).await?.flatten())
}

/// For a manual registration of an instance that has no balancer. A worker whose volume failed is
/// held too, and nothing else could lift that.
pub(crate) async fn lift_holds(
    cx: &Context,
    execution: &mut Execution,
    targets: &Targets,
) -> Result<(), StepError> {
    let work = Work::of(execution, targets)?;
    let id = work.request.instance.clone();
    let lift = |record: &mut InstanceItem, _| {
        let lifted = plan::holds_to_lift(record, &work);
        plan::lift_holds(record, &work);
        record.finish_lift(work.execution);
        (lifted, record.hold.is_none())
    };
    let (lifted, free) = execution.update_item(cx, &id, lift).await?.unwrap_or_default();
    note_lifted(execution, &lifted);
    if free {
        let message = format!("the hold on {id} is lifted, though it has no balancer");
        execution.warn(WarningCode::NoEffect.because(message));
    }
    Ok(())
}

/// That a roll lifts its own holds is no news.
fn note_lifted(execution: &mut Execution, lifted: &[OwnedHold]) {
    for hold @ OwnedHold { cause, since, roll, .. } in lifted {
        if roll.is_none() || *roll != execution.options.roll {
            execution.did(format!(
                "lifts the hold that began at {since} with {cause}: {}",
                hold.holder()
            ));
        }
    }
}

/// The member is about to leave Standby, so the holds that this registration lifts end now.
pub(crate) async fn end_standby(
    cx: &Context,
    execution: &Execution,
    targets: &Targets,
) -> Result<(), StepError> {
    let work = Work::of(execution, targets)?;
    let lift = |record: &mut InstanceItem, _| {
        if takeover(record, &work).is_none() {
            record.end_standby(work.execution);
        }
    };
    execution.update_item(cx, &work.request.instance, lift).await?;
    Ok(())
}

/// Takes in the writes of an invocation that crashed, and returns what newer executions have taken
/// over.
pub(crate) async fn catch_up(
    cx: &Context,
    execution: &mut Execution,
    targets: &Targets,
) -> Result<Option<Takeover>, StepError> {
    let Some(record) = recover(cx, execution, false).await? else { return Ok(None) };
    Ok(takeover(&record, &Work::of(execution, targets)?))
}

/// As [`catch_up`], and stops claiming the changes that someone else may have made. That is left to
/// the end, since until then a further read would infer them again.
pub(crate) async fn catch_up_for_report(
    cx: &Context,
    execution: &mut Execution,
    targets: &Targets,
) -> Result<(), StepError> {
    // A redriven execution gives up its generation, and may have written under it.
    let may_have_had_one = execution.ending().is_some() && execution.request().is_some();
    if let Some(record) = recover(cx, execution, may_have_had_one).await? {
        let work = Work::of(execution, targets)?;
        let mut contested = execution.log.inferred.clone();
        contested.retain(|change| write_log::is_contested(&record, &work, change));
        execution.log.mark_contested(|change| contested.contains(change));
    }
    Ok(())
}

/// Returns the instance's record, if the execution has a generation of it.
async fn recover(
    cx: &Context,
    execution: &mut Execution,
    always_read_record: bool,
) -> Result<Option<InstanceItem>, StepError> {
    let claimed = execution.resolved.generation.is_some();
    if !claimed {
        execution.log.recover(&cx.store.load::<WriteLog>(&execution.id).await?.item.attempts);
        if !always_read_record {
            return Ok(None);
        }
    }
    let record = cx.store.load::<InstanceItem>(&execution.required_request()?.instance).await?.item;
    if let Some(own) = record.runs.get(&execution.id) {
        execution.log.recover(&own.attempts);
    }
    Ok(claimed.then_some(record))
}

/// Logs a write that is about to be sent. `false` if it must not be.
pub(crate) async fn log_write(
    cx: &Context,
    execution: &Execution,
    targets: &Targets,
    serial: u32,
    changes: &[Change],
) -> Result<bool, StepError> {
    let (entry, now) =
        (Entry { serial, changes, last_chance: execution.clock().is_overdue() }, cx.aws.now());
    if execution.resolved.generation.is_none() {
        let add = |log: &mut WriteLog| entry.add_to(&mut log.attempts);
        cx.store.update(execution.id.as_str(), now, add).await?;
        return Ok(true);
    }
    let work = Work::of(execution, targets)?;
    let add = |record: &mut InstanceItem| write_log::log_write(record, &work, &entry, now);
    Ok(cx.store.update(&work.request.instance, now, add).await?)
}

/// Takes a write that AWS refused out of the log, so that after a crash someone else's change is
/// not read back as this execution's.
pub(crate) async fn remove_refused_write(
    cx: &Context,
    execution: &Execution,
    changes: &[Change],
) -> Result<(), StepError> {
    let stays = |Attempt { change, .. }: &Attempt| {
        !changes.contains(change) || execution.log.sent().any(|sent| sent == change)
    };
    if execution.resolved.generation.is_none() {
        let remove = |log: &mut WriteLog| log.attempts.retain(stays);
        return Ok(cx.store.update(execution.id.as_str(), cx.aws.now(), remove).await?);
    }
    let remove = |record: &mut InstanceItem| {
        if let Some(own) = record.runs.get_mut(&execution.id) {
            own.attempts.retain(stays);
        }
    };
    Ok(cx.store.update(&execution.required_request()?.instance, cx.aws.now(), remove).await?)
}

/// Empties a finished execution's own write log.
pub(crate) async fn clear_write_log(cx: &Context, execution: &Execution) -> Result<(), StepError> {
    if execution.resolved.generation.is_none() && execution.log.has_written() {
        let clear = |log: &mut WriteLog| log.attempts.clear();
        cx.store.update(execution.id.as_str(), cx.aws.now(), clear).await?;
    }
    Ok(())
}

/// Records what the execution waits for, which `usher status` shows.
pub(crate) async fn write_status(
    cx: &Context,
    execution: &Execution,
    targets: &Targets,
    reason: &Reason,
) -> Result<(), StepError> {
    let (work, now) = (Work::of(execution, targets)?, cx.aws.now());
    let write = |record: &mut InstanceItem| {
        let own = work.entry(record, now);
        (own.waiting_for, own.deadline) =
            (Some(reason.to_string()), Some(execution.clock().deadline));
    };
    Ok(cx.store.update(&work.request.instance, now, write).await?)
}
