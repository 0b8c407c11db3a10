//! Starts executions for instances that wait on a hook because an event was lost or an execution
//! died.

use super::Sweeper;
use super::calls::SweepError;
use super::plan::hooks::{self, Waiting};
use super::plan::repairs::{Reason, Repair};
use crate::aws::rate_limit::Service;
use crate::model::{Group, Hook, InstanceId, Member};

impl Sweeper<'_> {
    /// Says whether that took any call.
    pub(super) async fn sweep_hooks(
        &mut self,
        group: &Group,
        members: &[Member],
    ) -> Result<bool, SweepError> {
        let aws = &self.cx.aws;
        let mut warm = Vec::new();
        if group.has_warm_pool {
            let read = self.call(Service::AutoScaling, || aws.warm_pool(&group.name)).await;
            warm.extend(self.report_failure(&group.name, read)?.into_iter().flatten());
        }
        let is_stuck =
            |member: &&Member| hooks::is_stuck(member, &self.record(&member.instance), self.began);
        let mut stuck: Vec<&Member> = members.iter().chain(&warm).filter(is_stuck).collect();
        if stuck.is_empty() {
            return Ok(group.has_warm_pool);
        }
        stuck.sort_by_key(|member| &member.instance);
        let hooks = self.call(Service::AutoScaling, || aws.hooks(&group.name)).await?;
        for member in stuck {
            if self.progress.position.enter_item(&member.instance) {
                let swept = self.sweep_stuck_member(member, &hooks).await;
                self.report_failure(&member.instance, swept)?;
            }
        }
        Ok(true)
    }

    async fn sweep_stuck_member(
        &mut self,
        member: &Member,
        hooks: &[Hook],
    ) -> Result<(), SweepError> {
        let (aws, record) = (&self.cx.aws, self.record(&member.instance));
        let waiting = Waiting { member, record: &record, hooks, stack: self.sweep.stack };
        let mut launched = None;
        if waiting.needs_launch_time() {
            let ids = std::slice::from_ref(&member.instance);
            let found = self.call(Service::Ec2, || aws.instances(ids)).await?;
            launched = found.iter().map(|instance| instance.launched).min();
        }
        let Ok(id) = member.instance.parse::<InstanceId>() else { return Ok(()) };
        let key = waiting.execution_key(self.began);
        for (transition, action) in waiting.likely_actions(launched, self.began) {
            // An execution completes its hook even if it cannot read the record.
            if !self.unreadable_records.contains(id.as_str()) && !self.is_untouched(&id).await? {
                break;
            }
            let reason = Reason::StuckOnHook(member.lifecycle.clone());
            // Nothing starts if this hook has been tried already. The instance still waits, so it
            // must be on the other.
            if self.start(&id, &Repair::Hook(transition, action), &key, reason).await? {
                break;
            }
        }
        Ok(())
    }
}
