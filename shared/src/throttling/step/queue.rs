//! Each queue is one counter in the table, which hands out numbered slots.

use crate::aws::{AwsError, ErrorKind};
use crate::execution::{Context, Execution, StepError, TargetState, TimeLimit, wait_for};
use crate::model::{Family, Queue, Span, Time};
use crate::throttling::plan;

/// When the write for `target` may be sent. `None` if that is now.
pub(crate) async fn write_slot(
    cx: &Context,
    execution: &mut Execution,
    target: &mut TargetState,
    limit: TimeLimit,
) -> Result<Option<Time>, StepError> {
    if !queues(cx, execution) || target.write_denied.is_some() {
        return Ok(None);
    }
    let queue = match target.on.balancer.family() {
        Family::Classic => Queue::ClassicWrites,
        Family::TargetGroup => Queue::TargetGroupWrites,
    };
    wait_for(execution.policy(), async {
        let slot = match target.progress.slot.filter(|it| plan::is_usable(*it, execution.now())) {
            Some(slot) => slot,
            None => take_slot(cx, execution, queue, limit).await?,
        };
        let registers = execution.direction().registers();
        let needs = if registers { target.time_to_pass } else { target.draining_time };
        target.progress.slot = Some(plan::write_time(slot, needs, execution.clock()));
        Ok(target.progress.slot.filter(|slot| *slot > execution.now()))
    })
    .await
}

/// When to try again after `error`, if it is throttling that others are waiting out too.
pub(crate) async fn retry_slot(
    cx: &Context,
    execution: &mut Execution,
    error: &AwsError,
    limit: TimeLimit,
) -> Option<Time> {
    let stage_queues = execution.stage().rules().queues;
    if error.kind != ErrorKind::Throttled || !queues(cx, execution) || !stage_queues {
        return None;
    }
    let queue = Queue::RETRIES.into_iter().find(|queue| queue.name() == error.service())?;
    // If the table fails too, the backoff alone decides.
    take_slot(cx, execution, queue, limit).await.ok().filter(|slot| *slot > execution.now())
}

/// Whether throttled executions are waiting in a queue.
pub(crate) async fn is_backed_up(cx: &Context) -> Result<bool, AwsError> {
    for queue in Queue::RETRIES {
        if plan::wait_for_slot(queue, cx.store.next_slot(queue).await?, cx.aws.now()) > Span::ZERO {
            return Ok(true);
        }
    }
    Ok(false)
}

/// A Spot instance is gone two minutes after its warning, so its removal cannot wait.
fn queues(cx: &Context, execution: &Execution) -> bool {
    super::is_coordinated(cx, execution) && !execution.policy().is_spot()
}

async fn take_slot(
    cx: &Context,
    execution: &mut Execution,
    queue: Queue,
    limit: TimeLimit,
) -> Result<Time, AwsError> {
    let now = cx.aws.now();
    let slot = cx.store.take_slot(queue, plan::first_slot(queue, now), now).await?;
    execution.advance_to(now);
    let wait = plan::wait_for_slot(queue, slot, now);
    if wait > Span::ZERO {
        execution.add_queue_time(wait, limit);
    }
    Ok(execution.now() + wait)
}
