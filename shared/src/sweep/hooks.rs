//! Takes up hooks whose event was lost or whose execution died.

use serde_json::json;

use super::Pass;
use crate::decide::repair;
use crate::input::HookInput;
use crate::model::{Group, HookAction, InstanceId, Member};
use crate::steps::Trouble;

impl Pass<'_> {
    pub(super) async fn take_up_hooks(
        &mut self,
        group: &Group,
        members: &[Member],
    ) -> Result<(), Trouble> {
        let warm = if group.has_warm_pool {
            self.cx.aws.warm_pool(&group.name).await?
        } else {
            Vec::new()
        };
        let unattended = |member: &&Member| {
            member.lifecycle.is_waiting() && !self.record(&member.instance).is_attended(self.began)
        };
        let waiting: Vec<&Member> = members.iter().chain(&warm).filter(unattended).collect();
        if waiting.is_empty() {
            return Ok(());
        }
        let hooks = self.cx.aws.hooks(&group.name).await?;
        for member in waiting {
            let record = self.record(&member.instance);
            let (transition, destination) = repair::lifecycle_action(&member.lifecycle, &record);
            let ours = hooks.iter().find(|hook| {
                hook.transition == Some(transition) && self.sweep.stack.owns_hook(&hook.name)
            });
            let (Some(hook), Ok(id)) = (ours, member.instance.parse::<InstanceId>()) else {
                continue;
            };
            let action = HookAction {
                group: group.name.clone(),
                name: hook.name.clone(),
                token: None,
                origin: None,
                destination: destination.map(str::to_owned),
            };
            // Whose hook holds the instance cannot be read. If it is another's, once an hour is enough.
            let key =
                format!("{} {} {:?}", member.lifecycle, self.began.0 / 3600, record.runs.keys());
            let reason = format!("{id} is {} and no execution is at work on it", member.lifecycle);
            let input = json!(HookInput { instance_id: id.clone(), hook: action });
            self.start(transition.into(), &id, &key, &input, reason).await?;
        }
        Ok(())
    }
}
