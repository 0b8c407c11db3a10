//! Removes what the table says Usher put in and should now be out.

use std::ops::Bound;

use super::Pass;
use super::members::request_input;
use crate::decide::repair;
use crate::model::{Instance, InstanceId, InstanceRecord, InstanceState, Span, Workflow};
use crate::steps::Trouble;

const PAGE: usize = 100;

impl Pass<'_> {
    pub(super) fn measure(&mut self) {
        let now = self.began;
        let waits = self
            .records
            .values()
            .flat_map(|record| record.runs.values())
            .filter(|run| run.is_alive(now));
        let holds = self.records.values().filter_map(|record| record.hold.as_ref());
        self.report.oldest_wait = waits.map(|run| now - run.since).max().unwrap_or(Span::ZERO);
        self.report.oldest_hold = holds.map(|hold| now - hold.since).max().unwrap_or(Span::ZERO);
    }

    /// The last id of the page, unless it was the last page.
    pub(super) async fn records_after(
        &mut self,
        after: Option<&str>,
    ) -> Result<Option<String>, Trouble> {
        let rest = self
            .records
            .range::<str, _>((after.map_or(Bound::Unbounded, Bound::Excluded), Bound::Unbounded));
        let idle = rest.filter(|(_, record)| {
            (record.must_be_kept() || !record.runs.is_empty()) && !record.is_attended(self.began)
        });
        let ids: Vec<String> = idle.map(|(id, _)| id.clone()).take(PAGE).collect();
        let instances = self.cx.aws.instances(&ids).await?;
        for id in ids.iter().filter_map(|id| id.parse::<InstanceId>().ok()) {
            let swept = self.settle(&id, instances.iter().find(|instance| instance.id == id)).await;
            self.isolate(id.as_str(), swept)?;
        }
        Ok(ids.last().filter(|_| ids.len() == PAGE).cloned())
    }

    async fn settle(
        &mut self,
        id: &InstanceId,
        instance: Option<&Instance>,
    ) -> Result<(), Trouble> {
        let (now, record) = (self.began, self.record(id.as_str()));
        if !record.runs.is_empty() && !self.sweep.dry_run {
            let forget_the_dead = |record: &mut InstanceRecord| {
                record.runs.retain(|_, run| !repair::is_long_dead(run, now))
            };
            self.cx.store.update(id, now, forget_the_dead).await?;
        }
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
        self.repair(Workflow::Deregister, id, reason, &request_input(id)).await
    }

    async fn is_in_despite_hold(
        &mut self,
        record: &InstanceRecord,
        id: &InstanceId,
        instance: Option<&Instance>,
    ) -> Result<bool, Trouble> {
        let address = instance.and_then(|instance| instance.address.as_deref());
        for place in record.held_places() {
            for target in [id.as_str()].into_iter().chain(address) {
                if self.is_registered(&place, target).await? {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}
