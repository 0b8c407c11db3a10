//! Reads the instances' records, and removes what they say is in and should now be out.

use std::ops::Bound;

use super::calls::Halt;
use super::groups::PAGE;
use super::pace::Service;
use super::repairs::request;
use super::{Pass, ProblemKind};
use crate::decide::repair;
use crate::model::{
    Failure, Instance, InstanceId, InstanceItem, InstanceRecord, InstanceState, Mode, Settings,
    Span, Workflow,
};

impl Pass<'_> {
    pub(super) async fn load_records(&mut self) -> Result<(), Halt> {
        let store = &self.cx.store;
        let read =
            || store.page_of_results::<InstanceItem>(InstanceRecord::PARTITION, None, usize::MAX);
        for (id, record) in self.ask(Service::Table, read).await? {
            match record {
                Ok(record) => drop(self.records.insert(id, record)),
                Err(error) => {
                    self.report.note(ProblemKind::Failed, &id, Failure::from(error).message);
                    self.unreadable_records.insert(id);
                }
            }
        }
        let (now, records) = (self.began, || self.records.values());
        let waits = records().flat_map(|it| it.runs.values()).filter(|run| run.is_alive(now));
        let holds = records().filter_map(|record| record.hold.as_ref());
        self.report.oldest_wait = waits.map(|run| now - run.since).max().unwrap_or(Span::ZERO);
        self.report.oldest_hold = holds.map(|hold| now - hold.since).max().unwrap_or(Span::ZERO);
        Ok(())
    }

    pub(super) fn record(&self, id: &str) -> InstanceItem {
        self.records.get(id).cloned().unwrap_or_default()
    }

    /// Whether no execution has taken up the instance since the sweep read its record.
    pub(super) async fn is_untouched(&mut self, id: &InstanceId) -> Result<bool, Halt> {
        let store = &self.cx.store;
        let now = self.ask(Service::Table, || store.load::<InstanceItem>(id)).await?.item;
        Ok(now == self.record(id.as_str()) && !now.has_running_execution(self.began))
    }

    /// Changes a record in the table and in the sweep's copy, or in a dry run only in the copy.
    pub(super) async fn amend(
        &mut self,
        id: &InstanceId,
        change: impl Fn(&mut InstanceItem) + Sync,
    ) -> Result<(), Halt> {
        let (store, now) = (&self.cx.store, self.began);
        let changed = |record: &mut InstanceItem| {
            change(record);
            record.clone()
        };
        let record = match self.sweep.dry_run {
            true => changed(&mut self.record(id.as_str())),
            false => {
                self.ask_in_overtime(Service::Table, || store.update(id, now, &changed)).await?
            }
        };
        self.records.insert(id.to_string(), record);
        Ok(())
    }

    pub(super) async fn sweep_records(&mut self) -> Result<(), Halt> {
        let (aws, after) = (&self.cx.aws, self.progress.position.page());
        let from = after.as_deref().map_or(Bound::Unbounded, Bound::Excluded);
        let rest = self.records.range::<str, _>((from, Bound::Unbounded));
        let idle = rest.filter(|(_, record)| {
            (record.must_be_kept() || !record.runs.is_empty())
                && !record.has_running_execution(self.began)
        });
        let ids: Vec<String> = idle.map(|(id, _)| id.clone()).collect();
        for ids in ids.chunks(PAGE) {
            let instances = self.ask(Service::Ec2, || aws.instances(ids)).await?;
            for id in ids.iter().filter_map(|id| id.parse::<InstanceId>().ok()) {
                if self.progress.position.enter_item(id.as_str()) {
                    let swept = self.settle(&id, instances.iter().find(|it| it.id == id)).await;
                    self.isolate(id.as_str(), swept)?;
                }
            }
            self.progress.position.turn_page(ids.last().cloned());
        }
        Ok(())
    }

    async fn settle(&mut self, id: &InstanceId, instance: Option<&Instance>) -> Result<(), Halt> {
        let now = self.began;
        if self.record(id.as_str()).runs.values().any(|run| repair::is_long_dead(run, now)) {
            self.check_time()?;
            self.amend(id, |it| it.runs.retain(|_, run| !repair::is_long_dead(run, now))).await?;
        }
        let record = self.record(id.as_str());
        if self.pauses.since(record.group.as_deref()).is_some() || !record.must_be_kept() {
            return Ok(());
        }
        let reason = match instance.map(|instance| &instance.state) {
            None => format!("{id} no longer exists"),
            Some(state) if state.is_dead() => format!("{id} is {state}"),
            Some(state)
                if state.is_stopped() && record.memberships.iter().any(|it| it.registered) =>
            {
                format!("{id} is {state}")
            }
            Some(InstanceState::Running)
                if self.is_in_despite_hold(&record, id, instance).await? =>
            {
                format!("{id} is held out, and still registered")
            }
            Some(_) => return Ok(()),
        };
        if self.may_remove(&record, instance).await? {
            self.repair(Workflow::Deregister, id, &request(id), reason).await?;
        }
        Ok(())
    }

    /// Whether the tags still let Usher write for it. Those of a dead instance, or of a deleted
    /// group, are gone, and the record then stands for them.
    async fn may_remove(
        &mut self,
        record: &InstanceRecord,
        instance: Option<&Instance>,
    ) -> Result<bool, Halt> {
        let alive = instance.filter(|instance| !instance.state.is_dead());
        let tags = match alive.map_or(record.group.as_deref(), Instance::group_name) {
            Some(name) => {
                let group = self.managed_groups().await?.into_iter().find(|it| it.name == name);
                group.map(|group| group.tags)
            }
            None => instance.map(|instance| instance.tags.clone()),
        };
        let (settings, _) = Settings::read(&tags.unwrap_or_default(), "");
        Ok(match settings.managed_by.as_deref() == Some(self.sweep.stack.as_str()) {
            true => settings.mode == Mode::Enforce,
            false => alive.is_none(),
        })
    }

    async fn is_in_despite_hold(
        &mut self,
        record: &InstanceItem,
        id: &InstanceId,
        instance: Option<&Instance>,
    ) -> Result<bool, Halt> {
        let address = instance.and_then(|instance| instance.address.as_deref());
        let mut unread = Ok(false);
        for place in record.held_ports().into_iter().filter(|it| record.is_taken_out_of(it)) {
            for target in [id.as_str()].into_iter().chain(address) {
                match self.is_registered(&place, target).await {
                    Ok(false) => {}
                    Ok(true) => return Ok(true),
                    Err(Halt::OutOfTime) => return Err(Halt::OutOfTime),
                    Err(halt) => {
                        unread = Err(halt);
                        break;
                    }
                }
            }
        }
        unread
    }
}
