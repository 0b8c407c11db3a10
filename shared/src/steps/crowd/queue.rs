//! Taking turns, handed out by one counter for each queue.

use crate::aws::{AwsError, ErrorKind};
use crate::decide::{deadline, queue};
use crate::model::{Queue, Span, Time, Trigger};
use crate::run::{Run, Seat, Stage};
use crate::steps::{Context, Trouble};

/// When the seat's turn to write comes. `None` if that is now.
pub(crate) async fn to_write(
    cx: &Context,
    run: &mut Run,
    seat: &mut Seat,
) -> Result<Option<Time>, Trouble> {
    if !queues(cx, run) || run.is_dry() || seat.barred.is_some() {
        return Ok(None);
    }
    let line = match seat.place.balancer.is_classic() {
        true => Queue::ClassicWrites,
        false => Queue::TargetGroupWrites,
    };
    let turn = match seat.progress.turn.filter(|turn| run.now - *turn <= queue::TURN_LASTS) {
        Some(turn) => turn,
        None => take_turn(cx, run, line).await?,
    };
    // A timeout that someone set does not move, so a later turn would be no use.
    let needs = if run.is_joining() { seat.time_to_pass } else { seat.draining };
    let turn = turn.min(Time(run.deadline.0.saturating_sub((needs + queue::TURN_LASTS).0)));
    seat.progress.turn = Some(turn.max(run.now));
    Ok((turn > run.now).then_some(turn))
}

/// When to try again after `error`, if it is throttling that others are waiting out too.
pub(crate) async fn to_retry(cx: &Context, run: &mut Run, error: &AwsError) -> Option<Time> {
    // The release frees an instance, so it goes first. The check after it has no time to queue.
    let exempt = matches!(run.stage, Stage::ReleaseHook | Stage::VerifyHealthCheck);
    if error.kind != ErrorKind::Throttled || !queues(cx, run) || exempt {
        return None;
    }
    let service = error.service();
    let line = Queue::RETRIES.into_iter().find(|line| line.name() == service)?;
    // Without the table, backing off has to do.
    take_turn(cx, run, line).await.ok().filter(|turn| *turn > run.now)
}

/// Whether throttled executions are waiting for a turn.
pub(crate) async fn is_backed_up(cx: &Context) -> Result<bool, AwsError> {
    for line in Queue::RETRIES {
        if queue::wait_for(line, cx.store.next_slot(line).await?, cx.aws.now()) > Span::ZERO {
            return Ok(true);
        }
    }
    Ok(false)
}

/// A Spot instance is gone in two minutes, turn or no turn.
fn queues(cx: &Context, run: &Run) -> bool {
    super::takes_part(cx, run) && run.request.as_ref().is_some_and(|it| it.trigger != Trigger::Spot)
}

async fn take_turn(cx: &Context, run: &mut Run, line: Queue) -> Result<Time, AwsError> {
    let clock = cx.aws.now();
    let ticket = cx.store.take_slot(line, queue::first_ticket(line, clock), clock).await?;
    run.tick(clock);
    let turn = run.now + queue::wait_for(line, ticket, clock);
    if turn > run.now {
        run.queued = run.queued + (turn - run.now);
        run.deadline = run.deadline.max(deadline::of_stage(run).0);
    }
    Ok(turn)
}
