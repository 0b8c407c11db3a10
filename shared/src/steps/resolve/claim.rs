//! Records what the execution is about to do, unless another has decided otherwise since it looked.

use super::floor;
use crate::decide::schedule::READ_LAG;
use crate::decide::{bookkeeping, precedence};
use crate::model::{DesiredState, Failure, InstanceItem, NoteKind, OwnedHold, Request, Time};
use crate::run::{Run, Seat, Verdict};
use crate::steps::{Context, Flow, Trouble};

enum Claim {
    Made {
        generation: u64,
        /// The last write in the other direction, which readings may not show yet.
        opposite_write: Option<Time>,
        lifted: Vec<OwnedHold>,
    },
    /// The record is no longer the one that admission rested on.
    Outdated,
    /// A request that started later has decided about these seats, or with `None` about all.
    Overruled(Failure, Option<Vec<usize>>),
}

pub(super) async fn claim(cx: &Context, run: &mut Run, request: &Request) -> Result<Flow, Trouble> {
    let plan = &run.plan;
    let only_lifts = plan.seats.is_empty() && plan.missing.is_empty();
    let has_work = plan.seats.iter().any(Seat::is_open) || only_lifts || !run.workflow.registers();
    if !has_work {
        run.plan.standby = None;
    }
    let Some(aim) = run.plan.aim.filter(|_| has_work && !run.is_dry()) else {
        return Ok(Flow::Done);
    };
    loop {
        let (clock, view) = (cx.aws.now(), &*run);
        let attempt = |record: &mut InstanceItem| attempt(record, view, request, aim, clock);
        match cx.store.update(&request.instance, clock, attempt).await? {
            Claim::Made { generation, opposite_write, lifted } => {
                run.plan.generation = Some(generation);
                if let Some(written) = opposite_write {
                    run.plan.trust_from = run.now + (written + READ_LAG - clock).min(READ_LAG);
                }
                name_owners(run, &lifted);
                return Ok(Flow::Done);
            }
            Claim::Outdated => {
                floor::release(cx, run).await;
                run.reset_plan();
                let why = format!(
                    "a second look, since another execution has just taken up {}",
                    request.instance
                );
                return Ok(Flow::Wait { until: run.now, why });
            }
            Claim::Overruled(failure, None) => return Err(failure.into()),
            Claim::Overruled(failure, Some(seats)) => {
                for index in seats {
                    let seat = &mut run.plan.seats[index];
                    seat.verdict = Some(Verdict::Failed(failure.clone()));
                    run.plan.found_on.retain(|place| *place != seat.place);
                }
            }
        }
    }
}

fn attempt(
    record: &mut InstanceItem,
    run: &Run,
    request: &Request,
    aim: DesiredState,
    clock: Time,
) -> Claim {
    let lifted = bookkeeping::holds_to_lift(record, run, request);
    let reversal = (record.desired_state() == Some(DesiredState::In)) != (aim == DesiredState::In);
    // Found when an earlier invocation crashed, or the table's reply was lost.
    let stands = |generation: u64| generation == record.generation && !reversal;
    let current = |it: &u64| stands(*it) || !bookkeeping::is_as_admitted(record, run);
    if let Some(generation) =
        record.runs.get(&run.execution).map(|it| it.generation).filter(current)
    {
        return Claim::Made { generation, opposite_write: record.last_write, lifted };
    }
    if let Some((failure, seats)) = precedence::overruled(record, run, request) {
        return Claim::Overruled(failure, seats);
    }
    if !bookkeeping::is_as_admitted(record, run) {
        return Claim::Outdated;
    }
    let opposite_write = record.last_write.filter(|_| reversal);
    let generation = bookkeeping::claim(record, run, request, aim, clock);
    Claim::Made { generation, opposite_write, lifted }
}

pub(super) fn name_owners(run: &mut Run, lifted: &[OwnedHold]) {
    for OwnedHold { cause, owner, since, .. } in lifted {
        let text = format!("lifts the hold that began at {since} with {cause}: {owner}");
        run.ledger.note(run.now, NoteKind::Did, &text);
    }
}
