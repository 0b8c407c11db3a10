//! Takes up hooks whose event was lost or whose execution died.

use serde_json::json;

use super::Pass;
use super::calls::Halt;
use super::pace::Service;
use crate::decide::repair;
use crate::input::HookInput;
use crate::model::{Group, Hook, HookAction, InstanceId, Member, Transition};

impl Pass<'_> {
    /// Says whether that took any call.
    pub(super) async fn take_up_hooks(
        &mut self,
        group: &Group,
        members: &[Member],
    ) -> Result<bool, Halt> {
        let aws = &self.cx.aws;
        let mut warm = Vec::new();
        if group.has_warm_pool {
            let read = self.ask(Service::AutoScaling, || aws.warm_pool(&group.name)).await;
            warm.extend(self.isolate(&group.name, read)?.into_iter().flatten());
        }
        let unattended = |member: &&Member| {
            member.lifecycle.is_waiting()
                && !self.record(&member.instance).has_running_execution(self.began)
        };
        let mut waiting: Vec<&Member> = members.iter().chain(&warm).filter(unattended).collect();
        if waiting.is_empty() {
            return Ok(group.has_warm_pool);
        }
        waiting.sort_by_key(|member| &member.instance);
        let hooks = self.ask(Service::AutoScaling, || aws.hooks(&group.name)).await?;
        for member in waiting {
            if self.progress.position.enter_item(&member.instance) {
                let swept = self.take_up_hook(member, &hooks).await;
                self.isolate(&member.instance, swept)?;
            }
        }
        Ok(true)
    }

    async fn take_up_hook(&mut self, member: &Member, hooks: &[Hook]) -> Result<(), Halt> {
        let record = self.record(&member.instance);
        let (stack, aws) = (self.sweep.stack, &self.cx.aws);
        let ours = |transition| {
            hooks.iter().find(|it| it.transition == Some(transition) && stack.owns_hook(&it.name))
        };
        let mut has_served = repair::has_served(&record) || ours(Transition::Launch).is_none();
        let ambiguous = member.lifecycle.0 == "Warmed:Pending:Wait";
        if let Some(launch) = ours(Transition::Launch).filter(|_| ambiguous && !has_served) {
            let ids = std::slice::from_ref(&member.instance);
            let found = self.ask(Service::Ec2, || aws.instances(ids)).await?;
            has_served = found.iter().any(|it| repair::has_outlived(it, launch, self.began));
        }
        // If the likelier hook has been tried and the instance still waits, it is the other.
        for has_served in [has_served].into_iter().chain(ambiguous.then_some(!has_served)) {
            let (transition, destination) = repair::lifecycle_action(&member.lifecycle, has_served);
            if let Some(hook) = ours(transition)
                && self.start_for_hook(member, hook, transition, destination).await?
            {
                break;
            }
        }
        Ok(())
    }

    /// Says whether an execution is now at work on the instance.
    async fn start_for_hook(
        &mut self,
        member: &Member,
        hook: &Hook,
        transition: Transition,
        destination: Option<&str>,
    ) -> Result<bool, Halt> {
        let record = self.record(&member.instance);
        let Ok(id) = member.instance.parse::<InstanceId>() else { return Ok(false) };
        // An execution releases its hook even if it cannot read the record.
        if !self.unreadable_records.contains(id.as_str()) && !self.is_untouched(&id).await? {
            return Ok(true);
        }
        let action = HookAction {
            group: member.group.clone(),
            name: hook.name.clone(),
            token: None,
            origin: None,
            destination: destination.map(str::to_owned),
        };
        // Whose hook holds the instance cannot be read. If it is another's, once an hour is enough.
        let key = format!("{} {} {:?}", member.lifecycle, self.began.0 / 3600, record.runs.keys());
        let reason = format!("{id} is {} and no execution is at work on it", member.lifecycle);
        let input = json!(HookInput { instance_id: id.clone(), hook: action });
        self.start(transition.into(), &id, &key, &input, reason).await
    }
}
