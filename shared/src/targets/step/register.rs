//! The `Register` and `RegisterInService` stages.

use async_trait::async_trait;

use super::{Poll, PollResult, StopAll, TargetWork, yield_if_superseded};
use crate::execution::{
    Abandon, Context, Direction, Ending, Execution, Next, PrivateStates, Stage, State, Step,
    StepError, StepResult, TargetState, Targets, Wait, wait_for,
};
use crate::model::{Code, Failure, HealthState, Span, TargetHealth, Time, TrafficSources};
use crate::targets::plan::{self, register, standby};
use crate::throttling::{self, Ask};
use crate::{bad_build, hook, zones};

pub struct Register;

#[async_trait]
impl Step for Register {
    async fn run(&self, cx: &Context, state: &mut State) -> StepResult {
        let State { execution, targets, zones, private, .. } = state;
        if !registers_in(execution.stage(), execution, targets) {
            return Ok(Next::DONE);
        }
        let in_standby = standby::is_checked_first(targets);
        let mut work = TargetWork::new(cx, execution, targets)?;
        yield_if_superseded(cx, work.execution, work.targets).await?;
        if let Some(wait) = work.wait_for_other_sources() {
            return Ok(wait);
        }
        zones::enable_after_registration(cx, work.execution, work.targets, zones).await;
        let next = if in_standby {
            work.register_in_standby().await
        } else {
            work.register(private).await
        };
        zones.fail_refused(work.targets);
        let waits = work.request.wait && work.execution.policy().allow_wait(()).is_some();
        if let (Ok(Next::End(Ending::Succeeded)), Some(standby)) = (&next, &work.targets.standby)
            && waits
            && standby.done
            && !work.execution.resolved.other_sources.is_empty()
        {
            work.targets.in_service_since = Some(work.execution.now());
        }
        work.wait_for_other_sources().map_or(next, Ok)
    }
}

/// Whether `stage` has anything to register. A launch that has stopped still goes on from its hook.
pub(crate) fn registers_in(stage: Stage, execution: &Execution, targets: &Targets) -> bool {
    let stopped = execution.ending().is_some() || execution.abandoning;
    let pending = targets.planned.iter().any(|it| plan::is_pending(it, stage));
    let may_cancel = stage == execution.stage()
        && execution.resolved.tag_options.cancels_refresh
        && targets.planned.iter().any(|it| it.failure().is_some());
    !stopped
        && (pending
            || may_cancel
            || standby::is_checked_first(targets)
            || targets.in_service_since.is_some())
}

impl TargetWork<'_> {
    /// A member that is back in service has yet to pass its checks on the group's other traffic
    /// sources, and a release is about to take the next member out.
    fn wait_for_other_sources(&self) -> Option<Next<Abandon>> {
        let (since, clock) = (self.targets.in_service_since?, self.execution.clock());
        let goal = format!("the first checks of {}", self.execution.resolved.other_sources);
        let until = (since + TrafficSources::TIME_TO_PASS).min(clock.deadline);
        Some(if clock.now < until { Next::wait(until, goal) } else { Next::DONE })
    }

    async fn register(&mut self, private: &mut PrivateStates) -> StepResult {
        if let Some(wait) = self.leave_standby().await? {
            return Ok(Next::Wait(wait));
        }
        if let Some(wait) = self.wait_until_in_service().await? {
            return Ok(Next::Wait(wait));
        }
        if let Some(wait) = self.poll_all(&mut Register).await? {
            return Ok(Next::Wait(wait));
        }
        let codes: Vec<Code> =
            self.all().iter().filter_map(|it| Some(it.failure()?.code)).collect();
        // ABANDON would terminate the instance.
        let must_stay = !codes.is_empty() && !self.last_in_their_zones().await?.is_empty();
        if !must_stay && hook::may_abandon(self.cx, self.execution, &codes).await? {
            return self.withdraw_before_abandon().await;
        }
        let cancelling =
            bad_build::cancel_refresh(self.cx, self.execution, private, &codes).await?;
        if cancelling.is_none()
            && !must_stay
            && bad_build::is_surplus(self.cx, self.execution, &codes).await?
        {
            return self.withdraw_before_abandon().await;
        }
        Ok(cancelling.into())
    }

    /// Auto Scaling replaces a member that fails its checks in service, and ignores one in Standby.
    /// So the member is registered there, and leaves only once it is healthy.
    async fn register_in_standby(&mut self) -> StepResult {
        if self.targets.lifecycle_reached.is_none() {
            if let Some(wait) = self.wait_until_in_standby().await? {
                return Ok(Next::Wait(wait));
            }
            self.targets.lifecycle_reached = Some(self.execution.now());
        }
        let failure = match self.pass_checks_and_leave().await {
            Ok(Some(next)) => return Ok(next),
            Ok(None) => None,
            Err(error) if self.execution.will_retry(&error) => return Err(error),
            Err(error) => Some(Failure::from(error)),
        };
        self.withdraw_and_stay_in_standby(failure).await
    }

    /// `None` if the member must not leave Standby.
    async fn pass_checks_and_leave(&mut self) -> Result<Option<Next<Abandon>>, StepError> {
        if let Some(wait) = self.poll_all(&mut Register).await? {
            return Ok(Some(Next::Wait(wait)));
        }
        if !standby::may_leave(self.all()) {
            return Ok(None);
        }
        if let Some(wait) = self.leave_standby().await? {
            return Ok(Some(Next::Wait(wait)));
        }
        let since = standby::last_progress(self.all(), self.execution.clock());
        Ok(Some(wait_for(self.execution.policy(), self.read_lifecycle(since)).await?.into()))
    }

    /// Before a member is `InService`, Auto Scaling registers it and other hooks finish with it.
    async fn wait_until_in_service(&mut self) -> Result<Option<Wait>, StepError> {
        let after_hook = self.execution.stage() == Stage::RegisterInService;
        if !(after_hook || self.targets.standby.is_some())
            || self.targets.lifecycle_reached.is_some()
        {
            return Ok(None);
        }
        wait_for(self.execution.policy(), async {
            let wait = self.read_lifecycle(self.execution.clock().stage_began).await?;
            if wait.is_none() {
                self.targets.lifecycle_reached = Some(self.execution.now());
                // The time for its health checks starts only now.
                if after_hook {
                    self.execution.set_deadline(self.needs().time);
                }
            }
            Ok(wait)
        })
        .await
    }

    /// `None` once the member is `InService`.
    async fn read_lifecycle(&mut self, since: Time) -> Result<Option<Wait>, StepError> {
        let member =
            throttling::read_instance(self.cx, self.execution, Ask::AutoScaling).await?.member?;
        let (id, lifecycle) = (&self.request.instance, member.map(|member| member.lifecycle));
        Ok(register::until_in_service(id, lifecycle.as_ref(), since, self.execution.clock())?)
    }

    /// Why the instance should no longer be registered, if something has happened to it.
    async fn recheck_instance(&mut self) -> Result<Option<Failure>, StepError> {
        let (id, clock, resolved) =
            (&self.request.instance, self.execution.clock(), &self.execution.resolved);
        if clock.now - resolved.instance.read_at < Span(5) {
            return Ok(None);
        }
        let ask = if resolved.group.is_some() { Ask::Both } else { Ask::Ec2 };
        let read = throttling::read_instance(self.cx, self.execution, ask).await?;
        let member = read.member?;
        if let Some(member) =
            member.filter(|it| it.lifecycle.is_terminating() || it.lifecycle.is_retained())
        {
            return Ok(Some(register::no_longer_joining(id, member.lifecycle)));
        }
        let state = read.instance.map(|it| it.instance.state);
        self.execution.resolved.instance.read_at = clock.now;
        Ok(register::cannot_register(id, state.as_ref(), clock))
    }
}

#[async_trait]
impl Poll for Register {
    const GOAL: &str = "to be healthy on";

    async fn poll(&mut self, work: &mut TargetWork<'_>, target: &mut TargetState) -> PollResult {
        let on = target.on.clone();
        let id = target.id(&work.request.instance).to_owned();
        let health = work.read_health(target).await?.into_iter().find(|it| it.port == on.port);
        let health = health.unwrap_or_else(|| TargetHealth::absent(&id, on.port));
        let state = health.standing;
        if let Some(until) = work.inputs().distrust_until().filter(|_| state.is_registered()) {
            return Ok(Next::wait_until(until));
        }
        let written = target.progress.writes.count > 0;
        let shown = state.is_registered()
            || (written && register::shows_registration(&target.progress, state));
        work.observe(target, &health);
        if shown {
            target.progress.took_effect = true;
            work.execution.confirm(|change| target.is_moved_by(change, Direction::Register));
        }

        let next = register::next(&work.inputs(), target, &health);
        if matches!(next, Next::Do(_))
            && let Some(slot) = work.queue(target).await?
        {
            return Ok(Next::wait_until(slot));
        }
        let may_be_gone = matches!(next, Next::Do(_) | Next::End(Ending::Failed(_)))
            || matches!(state, HealthState::Down | HealthState::Draining);
        if may_be_gone && let Some(failure) = work.recheck_instance().await? {
            return Ok(Next::Do(StopAll(failure)));
        }
        match (next, &target.write_denied) {
            (Next::End(ending), _) => Ok(Next::End(ending)),
            (Next::Wait(wait), _) => Ok(work.wait_for_balancer(wait)),
            (Next::Do(_), Some(denied)) => Err(denied.clone().into()),
            (Next::Do(registration), None) => work.apply(target, &registration, [on.port]).await,
        }
    }

    fn left_to_auto_scaling(target: &TargetState) -> Ending {
        Ending::Skipped(format!("Auto Scaling registers it with {}", target.on))
    }
}
