//! Reads the instances' records, and deregisters recorded targets that should no longer be there.

use std::ops::Bound;

use super::calls::SweepError;
use super::groups::PAGE_SIZE;
use super::plan::records::{self, Removal};
use super::plan::repairs::{Reason, Repair};
use super::writes::Write;
use super::{ProblemKind, Sweeper};
use crate::aws::rate_limit::Service;
use crate::model::{
    BalancerPort, DescribedInstance, Failure, InstanceId, InstanceItem, InstanceRecord,
};

impl Sweeper<'_> {
    pub(super) async fn load_records(&mut self) -> Result<(), SweepError> {
        let store = &self.cx.store;
        let read =
            || store.page_of_results::<InstanceItem>(InstanceRecord::PARTITION, None, usize::MAX);
        for (id, record) in self.call(Service::Table, read).await? {
            match record {
                Ok(record) => drop(self.records.insert(id, record)),
                Err(error) => {
                    self.report.note(ProblemKind::Failed, &id, Failure::from(error).message);
                    self.unreadable_records.insert(id);
                }
            }
        }
        self.records
            .iter()
            .for_each(|(id, record)| self.report.note_record(id, record, self.began));
        Ok(())
    }

    pub(super) fn record(&self, id: &str) -> InstanceItem {
        self.records.get(id).cloned().unwrap_or_default()
    }

    /// Whether no execution has started work on the instance since the sweep read its record.
    pub(super) async fn is_untouched(&mut self, id: &InstanceId) -> Result<bool, SweepError> {
        let store = &self.cx.store;
        let now = self.call(Service::Table, || store.load::<InstanceItem>(id)).await?.item;
        Ok(now == self.record(id.as_str()) && !now.has_running_execution(self.began))
    }

    /// Changes a record in the table and in the sweep's copy, or in a dry run only in the copy.
    pub(super) async fn update_record(
        &mut self,
        id: &InstanceId,
        change: impl Fn(&mut InstanceItem) + Sync,
    ) -> Result<(), SweepError> {
        let (store, now) = (&self.cx.store, self.began);
        let changed = |record: &mut InstanceItem| {
            change(record);
            record.clone()
        };
        let stored = self.write(Write::InstanceRecord, || store.update(id, now, &changed)).await?;
        let record = stored.unwrap_or_else(|| changed(&mut self.record(id.as_str())));
        self.records.insert(id.to_string(), record);
        Ok(())
    }

    pub(super) async fn sweep_records(&mut self) -> Result<(), SweepError> {
        let (aws, after) = (&self.cx.aws, self.progress.position.page());
        let from = after.as_deref().map_or(Bound::Unbounded, Bound::Excluded);
        let rest = self.records.range::<str, _>((from, Bound::Unbounded));
        let to_check = rest.filter(|(_, record)| records::should_check(record, self.began));
        let ids: Vec<String> = to_check.map(|(id, _)| id.clone()).collect();
        for ids in ids.chunks(PAGE_SIZE) {
            let instances = self.call(Service::Ec2, || aws.described_instances(ids)).await?;
            for id in ids.iter().filter_map(|id| id.parse::<InstanceId>().ok()) {
                if self.progress.position.enter_item(id.as_str()) {
                    let swept =
                        self.sweep_record(&id, instances.iter().find(|it| it.id == id)).await;
                    self.report_failure(id.as_str(), swept)?;
                }
            }
            self.progress.position.set_page(ids.last().cloned());
        }
        Ok(())
    }

    async fn sweep_record(
        &mut self,
        id: &InstanceId,
        described: Option<&DescribedInstance>,
    ) -> Result<(), SweepError> {
        let (now, instance) = (self.began, described.map(|it| &it.instance));
        if records::lists_dead_execution(&self.record(id.as_str()), now) {
            self.check_time()?;
            self.update_record(id, |record| records::drop_dead_executions(record, now)).await?;
        }
        let record = self.record(id.as_str());
        let reason = match records::removal(&record, instance, &self.pauses) {
            Removal::NotNeeded => return Ok(()),
            Removal::Needed(reason) => reason,
            Removal::IfRegistered(ports) => match described {
                Some(it) if self.is_registered_on_any(&ports, it).await? => {
                    Reason::HeldButRegistered
                }
                _ => return Ok(()),
            },
        };
        let tags = match records::owning_group(&record, instance) {
            Some(name) => {
                let group = self.managed_groups().await?.into_iter().find(|it| it.name == name);
                group.map(|group| group.tags)
            }
            None => instance.map(|instance| instance.tags.clone()),
        };
        if records::may_deregister(&tags.unwrap_or_default(), instance, self.sweep.stack) {
            self.repair(id, &Repair::Deregister, reason).await?;
        }
        Ok(())
    }

    /// A balancer that cannot be read is an error only if the instance is on none of the others.
    pub(super) async fn is_registered_on_any(
        &mut self,
        ports: &[BalancerPort],
        instance: &DescribedInstance,
    ) -> Result<bool, SweepError> {
        let mut otherwise = Ok(false);
        for port in ports {
            match self.is_registered(port, instance).await {
                Ok(false) => {}
                ended @ (Ok(true) | Err(SweepError::OutOfTime)) => return ended,
                Err(error) => otherwise = Err(error),
            }
        }
        otherwise
    }
}
