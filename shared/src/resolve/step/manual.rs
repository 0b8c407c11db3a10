//! What a manual request must pass before anything is written.

use super::Resolver;
use crate::execution::{MissingBalancer, READ_LAG, StandbyMove, StepError, Wait};
use crate::min_healthy;
use crate::model::{Code, Failure, Group, GroupDetails, RollRecord, Span, Stack, Writer};
use crate::resolve::is_other_launch_hook;
use crate::resolve::plan::standby::{self, InGroup};
use crate::resolve::plan::{admission, traffic_sources};

impl Resolver<'_> {
    /// `None` once the request has passed.
    pub(super) async fn check_manual_request(&mut self) -> Result<Option<Wait>, StepError> {
        let (registers, now) = (self.registers(), self.execution.now());
        // "Drained" must mean drained everywhere, so a balancer that cannot be read stops a removal.
        if let Some(missing) = self.targets.missing.first().filter(|_| !registers) {
            return Err(missing.failure.clone().into());
        }
        let (asked, is_for_a_roll) =
            (self.asks_for_standby().await?, self.execution.options.roll.is_some());
        let mut member = self.read_membership(asked).await?;
        let by_roll = match member.as_mut().filter(|_| !registers) {
            Some(member) => self.settle_suspensions(&mut member.group).await?,
            None => None,
        };
        let stale =
            standby::stale_until(&self.execution.resolved, registers, member.as_ref(), asked, now);
        if let Some(until) = stale.and_then(|until| self.execution.policy().allow_wait(until)) {
            return Ok(Some(Wait::new(
                until,
                "AWS's reads to show the last change, which can take a minute",
            )));
        }
        let waiting = (registers || !asked) && self.waits_on_other_hook(member.as_ref()).await?;
        let decide = if registers { standby::must_exit } else { standby::must_enter };
        let through_standby = match &member {
            _ if waiting => false,
            Some(member) => match decide(&self.request, member, &self.targets.planned, asked) {
                Ok(true)
                    if is_for_a_roll && !registers && !asked && !member.lifecycle.is_standby() =>
                {
                    return self.refuse_once_confirmed(member, standby::unplanned(&self.request));
                }
                Ok(through_standby) => through_standby,
                Err(refusal) => {
                    let refusal = standby::despite_roll(refusal, by_roll.as_deref());
                    return self.refuse_once_confirmed(member, refusal);
                }
            },
            None if asked && !registers => return Err(standby::no_group(&self.request).into()),
            None => false,
        };
        if let Some(member) = &member {
            if through_standby && !(asked || registers || member.lifecycle.is_standby()) {
                let sources = &self.execution.resolved.other_sources;
                traffic_sources::may_enter_standby(&self.request, sources)?;
            }
            self.check_other_sources(&member.lifecycle, through_standby)?;
        }
        if !registers {
            self.check_removal(through_standby).await?;
        }
        if let Some(member) = member.as_ref().filter(|_| waiting) {
            let left = standby::leave_to_launch(&self.request, &member.lifecycle, self.targets);
            if let Err(refusal) = left {
                return self.refuse_once_confirmed(member, refusal);
            }
            if !registers {
                self.execution.warn(admission::hold_is_ineffective(&self.request.instance));
            }
        }
        let Some(InGroup { group, lifecycle, .. }) = member.filter(|_| through_standby) else {
            self.warn_of_application_check().await?;
            self.targets.standby = None;
            return Ok(None);
        };
        if !registers && !lifecycle.is_standby() {
            min_healthy::reserve_on_other_sources(self.cx, self.execution, &group).await?;
            // A roll suspends AZRebalance where it must.
            if !is_for_a_roll {
                self.warn_of_rebalancing(&group).await?;
            }
        }
        let usher_writes = match registers {
            true => self.may_register_in_standby(&group).await?,
            // Auto Scaling does not remove what was registered after the member entered Standby.
            false => lifecycle.has_entered_standby() && now >= self.execution.resolved.stale_until,
        };
        for target in self.targets.planned.iter_mut().filter(|target| target.attached) {
            target.writer = if usher_writes { Writer::Usher } else { Writer::AutoScaling };
        }
        // If it is in Standby already, a later read that said otherwise could only be a stale one.
        let done = !registers && lifecycle.is_standby();
        self.targets.standby = Some(StandbyMove { done, ..StandbyMove::default() });
        Ok(None)
    }

    /// Leaves in `group` the suspensions that will last while the member is out. A roll's last only
    /// for its own members. Returns the id of a roll whose suspensions were left out.
    async fn settle_suspensions(&self, group: &mut Group) -> Result<Option<String>, StepError> {
        let options = &self.execution.options;
        if options.assumptions.as_ref().is_some_and(|it| it.is_not_replaced) {
            group.suspended.extend(Group::REPLACING.map(Into::into));
            return Ok(None);
        }
        if group.replaces_unhealthy_members() || options.roll.is_some() {
            return Ok(None);
        }
        let roll = match RollRecord::of_tags(&group.tags) {
            Ok(roll) if !roll.has_ended() => roll,
            _ => self.cx.store.load::<RollRecord>(&group.name).await?.item,
        };
        // Whoever takes a stopped roll's own member out again changes nothing for it.
        if roll.members_out().contains(&self.request.instance.as_str()) {
            return Ok(None);
        }
        let own = roll.own_among(&group.suspended, self.cx.aws.now(), READ_LAG);
        group.suspended.retain(|process| !own.contains(process));
        Ok(group.replaces_unhealthy_members().then_some(roll.id))
    }

    fn refuse_once_confirmed(
        &mut self,
        member: &InGroup,
        refusal: Failure,
    ) -> Result<Option<Wait>, StepError> {
        let doubt = standby::doubt_launch(&self.request, &member.lifecycle, self.execution.clock());
        let wait =
            doubt.and_then(|wait| self.execution.policy().allow_wait(wait)).ok_or(refusal)?;
        // What was read of the balancers will be out of date by then.
        self.progress.targets_read = 0;
        self.progress.shortfalls.clear();
        self.targets.found_on.clear();
        Ok(Some(wait))
    }

    /// Whether another system's launch hook may be keeping the member out of service. Usher's own
    /// does not count: a removal ends that launch, and the member then enters service at once.
    async fn waits_on_other_hook(&self, member: Option<&InGroup>) -> Result<bool, StepError> {
        let waits = |it: &&InGroup| it.lifecycle.is_launching() && it.lifecycle.is_waiting();
        let Some(InGroup { group, .. }) = member.filter(waits) else {
            return Ok(false);
        };
        let manager = self.execution.resolved.settings.managed_by.as_deref();
        let ours =
            manager.and_then(|name| name.parse::<Stack>().ok()).unwrap_or_default().launch_hook();
        Ok(self
            .cx
            .aws
            .hooks(&group.name)
            .await?
            .iter()
            .any(|hook| is_other_launch_hook(hook, &ours)))
    }

    /// Whether the request is about Standby even if none of its balancers is attached.
    async fn asks_for_standby(&self) -> Result<bool, StepError> {
        let resolved = &self.execution.resolved;
        match self.registers() {
            // With `--direct` nothing records who put it there.
            true if self.cx.stack.is_none() => {
                let everywhere =
                    self.request.balancers.is_empty() || self.execution.options.roll.is_some();
                Ok(everywhere && resolved.group.is_some())
            }
            true => self.ends_standby().await,
            false => Ok(self.targets.standby.is_some() && !resolved.instance.finished),
        }
    }

    /// `None` if it is in no group, or if that makes no difference.
    async fn read_membership(&self, asked: bool) -> Result<Option<InGroup>, StepError> {
        let (id, resolved, now) =
            (&self.request.instance, &self.execution.resolved, self.execution.now());
        let matters = asked
            || !resolved.other_sources.is_empty()
            || self.targets.planned.iter().any(|target| target.attached);
        if resolved.instance.finished || resolved.group.is_none() || !matters {
            return Ok(None);
        }
        match self.cx.aws.member_details(&[id.to_string()]).await?.pop() {
            Some(found) => {
                let details = self.cx.aws.group_details(&found.member.group).await?;
                let (lifecycle, weight) = (found.member.lifecycle, found.weight);
                Ok(details.map(|GroupDetails { group, operator, .. }| InGroup {
                    group,
                    operator,
                    lifecycle,
                    weight,
                }))
            }
            // It was a member a moment ago, so this read may be the stale one.
            None if now - resolved.instance.read_at < READ_LAG => {
                let goal = format!("a second read, since {id} is not in its group");
                Err(StepError::NotReady(Wait::new(now + Span(5), goal)))
            }
            None => Ok(None),
        }
    }

    /// Whether the member can pass its health checks before Auto Scaling acts on them again.
    async fn may_register_in_standby(&mut self, group: &Group) -> Result<bool, StepError> {
        // It would join an attached balancer on which it has not been checked.
        let unread = |missing: &&MissingBalancer| {
            missing.failure.code != Code::BalancerNotFound
                && group.attached.iter().any(|id| missing.balancer.name.may_mean(id))
        };
        if let Some(missing) = self.targets.missing.iter().find(unread) {
            return Err(missing.failure.clone().into());
        }
        if let Some(warning) =
            standby::leaves_unchecked(&self.request, group, &self.targets.planned)
        {
            self.execution.warn(warning);
            return Ok(false);
        }
        // With no hold the look-up has not read these, and a member that fails must drain again.
        if self.execution.resolved.seen_hold.is_none() {
            for target in
                self.targets.planned.iter_mut().filter(|it| it.draining_time == Span::ZERO)
            {
                target.draining_time = self.cx.aws.draining_time(&target.on.balancer).await?;
            }
        }
        Ok(true)
    }
}
