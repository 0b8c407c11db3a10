//! A terminating instance stays registered until enough others serve, or until it must drain.

use serde::{Deserialize, Serialize};

use crate::execution::{Context, Execution, Next, StepError, TargetState};
use crate::min_healthy::{Progress, plan};
use crate::model::{Request, Reservations, Span, Time, WarningCode};
use crate::throttling::{self, Lookup};

/// A count is dated from its first call, and takes several.
const MAX_COUNT_AGE: Span = Span(3);

/// A count, as concurrent terminations share it.
#[derive(Default, Serialize, Deserialize)]
struct RemainingHealthy {
    /// The next count asks about these first, and so need not read the whole balancer.
    #[serde(rename = "witnesses")]
    counted_targets: Vec<(String, Option<u16>)>,
    shortfall: Option<String>,
    /// The group is meant to shrink below `min_healthy`, so the next count reads the group first.
    shrinking: bool,
}

/// When to count again, if a serving instance must stay on `target` until its replacement serves.
pub(crate) async fn wait_for_replacement(
    cx: &Context,
    execution: &mut Execution,
    progress: &mut Progress,
    target: &mut TargetState,
) -> Result<Option<Time>, StepError> {
    let request = execution.required_request()?.clone();
    let (id, clock, down) =
        (&request.instance, execution.clock(), execution.resolved.instance.down);
    let hook = request.hook.as_ref().filter(|_| execution.delays_termination());
    let Some(hook) = hook.filter(|hook| plan::applies_to_termination(target, hook, down)) else {
        return Ok(None);
    };
    let min_healthy = execution.resolved.settings.min_healthy;
    if min_healthy == 0 {
        return Ok(None);
    }
    // Another execution's count serves only if it began after this termination did. So of any two
    // terminations, the later sees the earlier.
    let usable = |at, count: &RemainingHealthy| {
        let counts_us = count.counted_targets.iter().any(|(it, _)| it == target.id(id));
        at > clock.started && cx.aws.now() - at <= MAX_COUNT_AGE && !counts_us
    };
    let key = format!("healthy count {min_healthy} {} {}", target.on.balancer.key(), hook.group);
    let remaining = match throttling::look_up(cx, execution, &key, usable).await {
        Ok(Lookup::Hit(_, remaining)) => Ok(remaining),
        Ok(Lookup::Miss(mut fill)) => {
            let previous = fill.previous.take().unwrap_or_default();
            let remaining = count(cx, &request, target, &hook.group, min_healthy, &previous).await;
            fill.finish(cx, remaining.as_ref()).await;
            remaining
        }
        Err(error) => Err(error),
    };
    let next = plan::while_too_few(target, clock);
    let shortfall = match remaining.map(|remaining| remaining.shortfall) {
        Ok(None) => return Ok(None),
        Ok(Some(shortfall)) => shortfall,
        // Failing here would complete the hook, so an unknown count is taken for too few.
        Err(StepError::Aws(error)) if !error.is_transient() || next == Next::Do(()) => {
            format!("an unknown number of healthy instances on {} ({error})", target.on)
        }
        Err(error) => return Err(error),
    };
    let Next::Wait(wait) = next else {
        target.progress.stopped_waiting = true;
        let message = format!("{id} can wait no longer, and leaves {shortfall}");
        execution.warn(WarningCode::ReplacementNotServing.because(message));
        return Ok(None);
    };
    if progress.kept_since.is_none() {
        progress.kept_since = Some(clock.now);
        execution.saw(format!(
            "{id} must stay on {} until a replacement serves: removing it would leave {shortfall}",
            target.on
        ));
    }
    Ok(Some(wait.until))
}

async fn count(
    cx: &Context,
    request: &Request,
    target: &TargetState,
    group: &str,
    min_healthy: u32,
    previous: &RemainingHealthy,
) -> Result<RemainingHealthy, StepError> {
    let lowered = async || {
        let group = cx.aws.group(group).await?;
        Ok::<_, StepError>(plan::within_desired_capacity(min_healthy, group.as_ref()))
    };
    let mut needed = if previous.shrinking { lowered().await? } else { min_healthy };
    let (balancer, none) = (&target.on.balancer, &Reservations::default());
    let health =
        cx.aws.health_among(balancer, &previous.counted_targets).await?.unwrap_or_default();
    let mut count = super::count(cx, request, target, &health, none, needed).await?;
    if !count.reaches(needed) {
        let health = cx.aws.health(balancer).await?;
        count = super::count(cx, request, target, &health, none, needed).await?;
    }
    if !count.reaches(needed) && !previous.shrinking {
        needed = lowered().await?;
    }
    Ok(RemainingHealthy {
        shortfall: count.shortfall(balancer, needed),
        counted_targets: count.counted_targets,
        shrinking: needed < min_healthy,
    })
}
