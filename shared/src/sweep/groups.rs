//! Goes through the groups and the standalone instances that have opted in.

use std::collections::BTreeMap;

use super::calls::SweepError;
use super::members::Candidate;
use super::plan::repairs::Reason;
use super::{Sweeper, plan};
use crate::aws::rate_limit::Service;
use crate::model::{Group, Member, Settings};

/// As many ids as one of EC2's filters takes.
pub(super) const PAGE_SIZE: usize = 200;

impl Sweeper<'_> {
    pub(super) async fn sweep_groups(&mut self) -> Result<(), SweepError> {
        for group in self.managed_groups().await? {
            if self.progress.position.enter_group(&group.name) {
                let swept = self.sweep_group(&group).await;
                self.report_failure(&group.name, swept)?;
            }
        }
        Ok(())
    }

    /// In the order of their names, and read once in a sweep. Without members, the list is small.
    pub(super) async fn managed_groups(&mut self) -> Result<Vec<Group>, SweepError> {
        let listed = match self.groups.take() {
            Some(listed) => listed,
            None => self.list_groups().await,
        };
        self.groups.insert(listed).clone()
    }

    async fn list_groups(&mut self) -> Result<Vec<Group>, SweepError> {
        let (aws, stack) = (&self.cx.aws, self.sweep.stack);
        let (mut groups, mut token) = (Vec::new(), None);
        loop {
            let page = self
                .call(Service::AutoScaling, || aws.managed_groups(stack, token.clone()))
                .await?;
            groups.extend(page.items);
            token = page.next;
            if token.is_none() {
                groups.sort_by(|a, b| a.name.cmp(&b.name));
                return Ok(groups);
            }
        }
    }

    async fn sweep_group(&mut self, group: &Group) -> Result<(), SweepError> {
        let aws = &self.cx.aws;
        let mut members =
            self.call(Service::AutoScaling, || aws.group_members(&group.name)).await?;
        // Hooks are released in every mode, and during a pause.
        if !self.progress.position.is_past_hooks() {
            let swept = self.sweep_hooks(group, &members).await;
            let made_calls = self.report_failure(&group.name, swept)?.unwrap_or(true);
            self.progress.position.finish_hooks(made_calls);
        }
        let (settings, _) = Settings::read(&group.tags, &group.name);
        if plan::members::may_repair(&settings, Some(group), &self.pauses) {
            // A member that was retained on its way into the warm pool is listed only there.
            if group.has_warm_pool {
                let warm = self.call(Service::AutoScaling, || aws.warm_pool(&group.name)).await;
                let warm = self.report_failure(&group.name, warm)?.into_iter().flatten();
                members.extend(warm.filter(|member| member.lifecycle.is_retained()));
            }
            self.sweep_members(group, &settings, &members).await?;
            self.note_pool_holders(group).await?;
        }
        Ok(())
    }

    async fn sweep_members(
        &mut self,
        group: &Group,
        settings: &Settings,
        members: &[Member],
    ) -> Result<(), SweepError> {
        let (aws, after) = (&self.cx.aws, self.progress.position.page());
        let members: BTreeMap<&String, Option<Reason>> = (members.iter())
            .filter(|member| Some(&member.instance) > after.as_ref())
            .filter_map(|member| {
                let must_leave = self.reason_to_leave(member);
                (must_leave.is_some() || member.lifecycle.is_in_service())
                    .then_some((&member.instance, must_leave))
            })
            .collect();
        let ids: Vec<String> = members.keys().map(ToString::to_string).collect();
        for ids in ids.chunks(PAGE_SIZE) {
            let instances = self.call(Service::Ec2, || aws.described_instances(ids)).await?;
            let page = instances.into_iter().map(|instance| Candidate {
                must_leave: members.get(&instance.id.to_string()).cloned().flatten(),
                instance,
                settings: settings.clone(),
            });
            let page: Vec<Candidate> = page.collect();
            self.compare_with_balancers(page.clone(), Some(group)).await?;
            self.sweep_leaving(page, group).await?;
            self.progress.position.set_page(ids.last().cloned());
        }
        Ok(())
    }

    pub(super) async fn sweep_standalone_instances(&mut self) -> Result<(), SweepError> {
        let (aws, stack) = (&self.cx.aws, self.sweep.stack);
        let mut token_is_old = self.progress.position.page().is_some();
        loop {
            let token = self.progress.position.page();
            let list = || aws.managed_instances(stack, token.clone(), &["running"]);
            let listed = self.call(Service::Ec2, list).await;
            // AWS does not say how long a token lasts.
            if std::mem::take(&mut token_is_old) && matches!(listed, Err(SweepError::Permanent(_)))
            {
                self.progress.position.set_page(None);
                continue;
            }
            let page = listed?;
            let standalone = page.items.into_iter().filter(|it| it.group_name().is_none());
            let with_settings = standalone.map(|instance| {
                let (settings, _) = Settings::read(&instance.tags, instance.id.as_str());
                Candidate { instance, settings, must_leave: None }
            });
            let enforced = with_settings
                .filter(|it| plan::members::may_repair(&it.settings, None, &self.pauses));
            let enforced = enforced.collect();
            self.compare_with_balancers(enforced, None).await?;
            if page.next.is_none() {
                return Ok(());
            }
            self.progress.position.set_page(page.next);
        }
    }
}
