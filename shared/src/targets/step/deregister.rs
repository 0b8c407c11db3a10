//! The `Deregister` and `Withdraw` stages.

use async_trait::async_trait;

use super::{Poll, PollResult, StopAll, TargetWork, yield_if_superseded};
use crate::commands;
use crate::execution::{
    Context, Direction, Ending, Next, READ_LAG, State, Step, StepError, StepResult, TargetState,
    wait_for,
};
use crate::min_healthy;
use crate::model::{
    Change, DesiredState, HealthState, Span, TargetHealth, Time, WarningCode, Workflow, Writer,
};
use crate::targets::plan::deregister::{self, Removal, WhatFollows};
use crate::throttling::{self, Ask};

pub struct Deregister;

#[async_trait]
impl Step for Deregister {
    async fn run(&self, cx: &Context, state: &mut State) -> StepResult {
        let State { execution, targets, min_healthy, .. } = state;
        let mut work = TargetWork::new(cx, execution, targets)?;
        // A drain is watched to its end even while the table is down, unless a write may have to be
        // undone. A termination never undoes its removal.
        let may_need_undoing = work.all().iter().any(|target| target.progress.generation_unchecked);
        let needs_no_table = work.needs().only_draining
            && (work.execution.delays_termination() || !may_need_undoing);
        match yield_if_superseded(cx, work.execution, work.targets).await {
            Err(error) if error.is_transient() && needs_no_table => {}
            checked => checked?,
        }
        if let Some(wait) = work.enter_standby().await? {
            return Ok(Next::Wait(wait));
        }
        work.notice_if_stopped().await;
        loop {
            if let Some(wait) = work.poll_all(&mut Removing { min_healthy }).await? {
                return Ok(match commands::early_start(work.execution) {
                    Some(at) if work.execution.now() >= at => Next::DONE,
                    Some(at) => Next::wait(wait.until.min(at), wait.reason),
                    None => Next::Wait(wait),
                });
            }
            let again = deregister::to_read_again(&work.inputs(), work.all());
            let Some(again) = again.and_then(|again| work.execution.policy().allow_wait(again))
            else {
                break;
            };
            again.into_iter().for_each(|index| work.all_mut()[index].ending = None);
        }
        let drained = work.all().iter().all(|target| target.failure().is_none());
        match drained && work.request.wait && work.targets.standby.is_some() {
            true => Ok(work.wait_until_in_standby().await?.into()),
            false => Ok(Next::DONE),
        }
    }
}

struct Removing<'a> {
    min_healthy: &'a mut min_healthy::Progress,
}

#[async_trait]
impl Poll for Removing<'_> {
    const GOAL: &'static str = "to drain from";

    async fn poll(&mut self, work: &mut TargetWork<'_>, target: &mut TargetState) -> PollResult {
        let mut is_deleted = false;
        let mut ports = match work.read_health(target).await {
            Err(StepError::Aws(error)) if error.is_missing_balancer() => {
                is_deleted = true;
                let message = format!("{} has been deleted", target.on);
                work.execution.warn(WarningCode::BalancerGone.because(message));
                Vec::new()
            }
            ports => ports?,
        };
        ports.retain(|health| target.covers_port(health.port));
        let absent = TargetHealth::absent(target.id(&work.request.instance), target.on.port);
        let slowest = deregister::slowest(&ports).unwrap_or(&absent);
        let removed = !slowest.standing.is_registered();
        if let Some(until) = work.inputs().distrust_until().filter(|_| removed) {
            return Ok(Next::wait_until(until));
        }
        work.observe(target, slowest);
        target.progress.took_effect |= removed;
        let registered =
            |port| ports.iter().any(|it| it.port == port && it.standing.is_registered());
        // A balancer that is gone does not show whether a call reached it.
        work.execution.confirm(|change| {
            !is_deleted
                && matches!(change, Change::Deregistered(it) if !registered(it.port))
                && target.is_subject_of(change)
        });
        if target.writer == Writer::AutoScaling && slowest.standing == HealthState::Draining {
            // The drain began between the call to enter Standby and now.
            let entered = work.targets.standby.as_ref().and_then(|standby| standby.writes.last);
            target.progress.writes.last = target.progress.writes.last.or(entered);
        }

        let follows = WhatFollows {
            delays_termination: work.execution.delays_termination(),
            abandoning: work.execution.abandoning
                && work.execution.direction() == Direction::Withdraw,
        };
        let next = match deregister::next(&work.inputs(), follows, target, &ports) {
            Next::End(ending) => Ok(Next::End(ending)),
            Next::Wait(wait) => Ok(work.wait_for_balancer(wait)),
            Next::Do(removal) => {
                let delay = self.delay_before_write(work, target, &removal);
                match delay.await? {
                    Some(until) => Ok(Next::wait_until(until)),
                    None => work.deregister(target, &removal).await,
                }
            }
        };
        let has_left = !ports.is_empty() || target.progress.writes.count > 0 || target.attached;
        if has_left && matches!(next, Ok(Next::End(Ending::Succeeded))) {
            // The drain is over, so a failed read must not fail it.
            let empty = min_healthy::empty_zone(work.cx, work.execution, target).await;
            work.execution.warn_all(empty.ok().flatten());
        }
        next
    }

    fn left_to_auto_scaling(_: &TargetState) -> Ending {
        Ending::Succeeded
    }
}

impl Removing<'_> {
    /// When to read again, if the removal must wait in the queue or for a replacement.
    async fn delay_before_write(
        &mut self,
        work: &mut TargetWork<'_>,
        target: &mut TargetState,
        removal: &Removal,
    ) -> Result<Option<Time>, StepError> {
        let must_count =
            removal.serving && target.progress.writes.count == 0 && target.write_denied.is_none();
        // An instance that is being kept takes no slot, which its replacement may need.
        if must_count
            && self.min_healthy.kept_since().is_some()
            && let Some(until) = self.wait_for_replacement(work, target).await?
        {
            return Ok(Some(until));
        }
        let just_counted = self.min_healthy.stop_keeping();
        match work.queue(target).await? {
            None if must_count && !just_counted => self.wait_for_replacement(work, target).await,
            slot => Ok(slot),
        }
    }

    async fn wait_for_replacement(
        &mut self,
        work: &mut TargetWork<'_>,
        target: &mut TargetState,
    ) -> Result<Option<Time>, StepError> {
        let policy = work.execution.policy();
        let count =
            min_healthy::wait_for_replacement(work.cx, work.execution, self.min_healthy, target);
        wait_for(policy, count).await
    }
}

impl TargetWork<'_> {
    /// An instance that has stopped has no requests to finish, though a target group shows it
    /// draining to the end.
    async fn notice_if_stopped(&mut self) {
        let (id, now) = (&self.request.instance, self.execution.now());
        // A thousand executions that each asked every minute would use up EC2's API limit.
        let interval = if self.execution.has_queued() { Span(150) } else { Span(40) };
        let known = &mut self.execution.resolved.instance;
        if known.down || self.request.is_manual() || now - known.read_at < interval {
            return;
        }
        known.read_at = now;
        // With no answer, the drain is simply waited out.
        let Ok(read) = throttling::read_instance(self.cx, self.execution, Ask::Ec2).await else {
            return;
        };
        let (instance, known) = (read.instance, &mut self.execution.resolved.instance);
        if instance.as_ref().is_none_or(|instance| instance.state.is_down()) {
            known.down = true;
            known.finished |= instance.is_none_or(|instance| instance.state.is_dead());
            self.execution
                .saw(format!("{id} has stopped running, so there is nothing left to drain"));
            self.all_mut().iter_mut().for_each(|target| target.progress.due = Time::default());
        }
    }

    async fn deregister(&mut self, target: &mut TargetState, removal: &Removal) -> PollResult {
        let (cx, on) = (self.cx, target.on.clone());
        let id = target.id(&self.request.instance).to_owned();
        if self.has_come_back().await? {
            return Ok(Next::Do(StopAll(deregister::came_back(&self.request.instance))));
        }
        if let Some(owner) = self.new_owner(target).await? {
            let reason = format!("{id} on {on} now belongs to {owner}, so it stays");
            self.execution.warn(WarningCode::AddressReused.because(&reason));
            return Ok(Next::skip(reason));
        }
        let auto_scaling_follows = !self.request.is_manual() && self.targets.standby.is_none();
        if let Some(ending) = deregister::write_denied(target, auto_scaling_follows)? {
            return Ok(Next::End(ending));
        }
        // While only drains are watched, the wrapper goes on even if it could not read the pause.
        if self.needs().only_draining && self.execution.read_pause(cx).await?.is_some() {
            return Ok(Next::wait_until(self.execution.now()));
        }
        self.apply(target, removal, removal.ports()).await
    }

    /// An instance that stopped, or left for the warm pool, can be serving again before a slow
    /// removal has reached all of its balancers.
    async fn has_come_back(&mut self) -> Result<bool, StepError> {
        let (resolved, clock) = (&self.execution.resolved, self.execution.clock());
        let may_return =
            resolved.desired_state == Some(DesiredState::Out) && !self.request.is_manual();
        if !may_return || clock.elapsed() < Span(5) {
            return Ok(false);
        }
        if self.execution.workflow == Workflow::Terminate {
            let member = throttling::read_instance(self.cx, self.execution, Ask::AutoScaling)
                .await?
                .member?;
            let active = member.is_some_and(|it| it.lifecycle.is_active());
            return Ok(active && clock.elapsed() >= READ_LAG);
        }
        if !resolved.instance.down {
            return Ok(false);
        }
        let read = throttling::read_instance(self.cx, self.execution, Ask::Ec2).await?;
        let running = read.instance.filter(|it| !it.state.is_down());
        match running.as_ref().and_then(|running| deregister::doubt_restart(running, clock)) {
            Some(wait) => Err(StepError::NotReady(wait)),
            None => Ok(running.is_some()),
        }
    }

    /// Who else has the address of an `ip` target now.
    async fn new_owner(&self, target: &TargetState) -> Result<Option<String>, StepError> {
        let Some(address) = &target.address else { return Ok(None) };
        // An address outside the target group's VPC may be in any other.
        let vpcs = Vec::from_iter(target.vpc.as_deref().filter(|_| !target.outside_vpc));
        let owners = self.cx.aws.address_owners(&vpcs, std::slice::from_ref(address)).await?;
        let ours = Some(self.request.instance.as_str());
        if owners.iter().any(|owner| owner.instance.as_deref() == ours) {
            return Ok(None);
        }
        Ok(owners.into_iter().next().map(|owner| owner.instance.unwrap_or(owner.interface)))
    }
}
