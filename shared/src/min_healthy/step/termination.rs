//! A terminating instance stays registered until enough others serve, or until it must drain.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Limits, Remaining, Removal};
use crate::execution::{Context, Execution, Next, StepError, TargetState};
use crate::min_healthy::{Progress, minimum, plan};
use crate::model::{MinHealthy, Minimums, Reservations, Span, Time, WarningCode, ZonalShift};
use crate::throttling::{self, Lookup};

/// A count is dated from its first call, and takes several.
const MAX_COUNT_AGE: Span = Span(3);

/// A count, as concurrent terminations share it.
#[derive(Default, Serialize, Deserialize)]
struct SharedCount {
    #[serde(flatten)]
    remaining: Remaining,
    /// The group is meant to shrink below a minimum, so the next count reads the group first.
    shrinking: bool,
    /// After a shortfall, the targets that may leave all the same because of a zonal shift.
    #[serde(default)]
    shifted: BTreeSet<String>,
    /// What is left, if the group shrinks below the target group's own minimums.
    #[serde(default)]
    below_own_minimum: Option<String>,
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
    let (resolved, reserved) = (&execution.resolved.clone(), &Reservations::default());
    let removal = Removal { cx, request: &request, resolved, target, reserved };
    let min_healthy = minimum::asked_for(&request, resolved);
    if min_healthy == MinHealthy::Count(0) && !target.minimums.has_own() {
        return Ok(None);
    }
    // Another execution's count serves only if it began after this termination did. So of any two
    // terminations, the later sees the earlier.
    let usable = |at, count: &SharedCount| {
        let counts_us = count.remaining.counted_targets.iter().any(|(it, _)| removal.is_own(it));
        at > clock.started && cx.aws.now() - at <= MAX_COUNT_AGE && !counts_us
    };
    let zone =
        removal.scopes().target_groups_own.map(|zone| format!(" {zone}")).unwrap_or_default();
    let key =
        format!("healthy count {min_healthy} {}{zone} {}", target.on.balancer.key(), hook.group);
    // The read of health just before has taken this call's place in the queue.
    let remaining = match throttling::look_up(cx, execution, (&key, 0), usable).await {
        Ok(Lookup::Hit(_, remaining)) => Ok(remaining),
        Ok(Lookup::Miss(mut fill)) => {
            let previous = fill.previous.take().unwrap_or_default();
            let remaining = removal.count_for_termination(&hook.group, &previous).await;
            fill.finish(cx, remaining.as_ref()).await;
            remaining
        }
        Err(error) => Err(error),
    };
    let next = plan::while_too_few(target, clock);
    let shortfall = match remaining {
        Ok(count) if count.shifted.contains(target.id(id)) => return Ok(None),
        Ok(SharedCount { remaining: Remaining { shortfall: Some(shortfall), .. }, .. }) => {
            shortfall
        }
        Ok(count) => {
            let short = count
                .below_own_minimum
                .map(|left| format!("the group is shrinking, and {id} leaves {left}"));
            execution.warn_all(short.map(|it| WarningCode::BelowTargetGroupMinimum.because(it)));
            return Ok(None);
        }
        // Failing here would complete the hook, so an unknown count is taken for too few.
        Err(StepError::Aws(error)) if !error.is_transient() || next == Next::Do(()) => {
            format!("an unknown number of healthy instances on {} ({error})", target.on)
        }
        Err(error) => return Err(error),
    };
    if resolved.tag_options.volumes.has_pool() {
        target.progress.stopped_waiting = true;
        let message = format!(
            "{id} leaves {shortfall}, and does not wait for a replacement, which may need its volume"
        );
        execution.warn(WarningCode::ReplacementNotServing.because(message));
        return Ok(None);
    }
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

impl Removal<'_> {
    async fn count_for_termination(
        &self,
        group: &str,
        previous: &SharedCount,
    ) -> Result<SharedCount, StepError> {
        let (aws, balancer) = (&self.cx.aws, &self.target.on.balancer);
        // A termination has a group, so a percentage needs no list of targets.
        let wanted = Limits { min_healthy: self.min_healthy(&[]).await?, own_at_most: u32::MAX };
        let mut limits =
            if previous.shrinking { self.lowered(group, wanted).await? } else { wanted };
        let (known, shrinking) =
            (&previous.remaining.counted_targets, limits.min_healthy < wanted.min_healthy);
        if !known.is_empty() && self.target.minimums.is_empty() {
            // AWS refuses to answer for a target that has gone, or for one outside the VPC.
            let listed = match aws.listed_targets(balancer, known).await {
                Err(error) if !error.is_transient() => Vec::new(),
                listed => listed?,
            };
            let remaining = self.check(&listed, limits).await?;
            if remaining.shortfall.is_none() {
                return Ok(SharedCount { remaining, shrinking, ..SharedCount::default() });
            }
        }
        let listed = match limits.min_healthy == 0 && self.target.minimums.is_empty() {
            true => Vec::new(),
            false => aws.listed_targets(balancer, &[]).await?,
        };
        let mut remaining = self.check(&listed, limits).await?;
        if remaining.shortfall.is_some() && !previous.shrinking {
            limits = self.lowered(group, wanted).await?;
            if limits.min_healthy < wanted.min_healthy || self.target.minimums.has_own() {
                remaining = self.check(&listed, limits).await?;
            }
        }
        // A zone that is meant to shrink must not take the whole balancer below the minimum.
        if remaining.shortfall.is_none()
            && self.scopes().min_healthy.is_some()
            && limits.min_healthy < wanted.min_healthy
        {
            let target = &TargetState { minimums: Minimums::default(), ..self.target.clone() };
            let whole = Removal { target, ..*self };
            let wanted = Limits { min_healthy: whole.min_healthy(&[]).await?, ..wanted };
            remaining.shortfall =
                whole.check(&listed, whole.lowered(group, wanted).await?).await?.shortfall;
        }
        let shifted = listed
            .iter()
            .filter(|it| it.shift == ZonalShift::Active && remaining.shortfall.is_some());
        let shifted = shifted.map(|it| it.target.clone()).collect();
        let mut below_own_minimum = None;
        if remaining.shortfall.is_none()
            && self.target.minimums.has_own()
            && limits.own_at_most < wanted.own_at_most
        {
            below_own_minimum =
                self.check(&listed, Limits { min_healthy: 0, ..wanted }).await?.shortfall;
        }
        let shrinking = limits.min_healthy < wanted.min_healthy;
        Ok(SharedCount { remaining, shrinking, shifted, below_own_minimum })
    }

    /// A group that is meant to shrink below a minimum has no replacement coming.
    async fn lowered(&self, group: &str, wanted: Limits) -> Result<Limits, StepError> {
        let expected_in = async |zone| match zone {
            None => Ok(plan::desired_capacity(self.cx.aws.group(group).await?.as_ref())),
            zone => self.group_size(group, zone).await.map(|size| size.expected),
        };
        let scopes = self.scopes();
        let expected = expected_in(scopes.min_healthy).await?;
        let own_at_most = match scopes.target_groups_own == scopes.min_healthy {
            true => expected,
            false => expected_in(scopes.target_groups_own).await?,
        };
        Ok(Limits { min_healthy: wanted.min_healthy.min(expected), own_at_most })
    }
}
