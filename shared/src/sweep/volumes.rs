//! Deletes volumes that Usher created for an instance that was terminated before they were attached.

use super::calls::SweepError;
use super::plan::volumes;
use super::writes::Write;
use super::{Action, Sweeper};
use crate::aws::rate_limit::Service;
use crate::model::{Feature, VolumeRecord};

const PAGE_SIZE: usize = 100;

impl Sweeper<'_> {
    pub(super) async fn sweep_volumes(&mut self) -> Result<(), SweepError> {
        if !self.cx.features.contains(&Feature::AllowVolumes) {
            return Ok(());
        }
        let store = &self.cx.store;
        loop {
            let after = self.progress.position.page();
            let read = || {
                store.page_of_results::<VolumeRecord>(
                    VolumeRecord::PARTITION,
                    after.as_deref(),
                    PAGE_SIZE,
                )
            };
            let page = self.call(Service::Table, read).await?;
            let next =
                page.last().filter(|_| page.len() == PAGE_SIZE).map(|(token, _)| token.clone());
            for (token, record) in page {
                if !self.progress.position.enter_item(&token) {
                    continue;
                }
                let (subject, swept) = match record {
                    Ok(record) => (record.instance.clone(), self.clean_up(&record).await),
                    Err(error) => (token, Err(SweepError::Permanent(error.into()))),
                };
                self.report_failure(&subject, swept)?;
            }
            if next.is_none() {
                return Ok(());
            }
            self.progress.position.set_page(next);
        }
    }

    async fn clean_up(&mut self, record: &VolumeRecord) -> Result<(), SweepError> {
        let (aws, store, now) = (&self.cx.aws, &self.cx.store, self.began);
        let Some(id) =
            volumes::instance_to_check(record, &self.record(&record.instance), &self.pauses)
        else {
            return Ok(());
        };
        let instance = self.call(Service::Ec2, || aws.instance(&id)).await?;
        if !volumes::is_terminated(instance.as_ref(), record, now) {
            return Ok(());
        }
        let found = self.call(Service::Ec2, || aws.volumes_made_for(&id)).await?;
        let plan = volumes::clean_up(record, &found, self.sweep.stack, now);
        for volume in plan.delete {
            self.write(Write::DeleteVolume(volume), || aws.delete_volume(volume)).await?;
            let reason = format!("{volume} was left unattached when {id} was terminated");
            tracing::info!(instance = id.as_str(), group = "", execution = "", "sweep: {reason}");
            self.report.actions.push(Action {
                operation: "delete_volume".into(),
                subject: volume.into(),
                reason,
                execution: None,
            });
        }
        if plan.mark_gone {
            let token = record.client_token.as_str();
            let mark = || store.update(token, now, |record: &mut VolumeRecord| record.gone = true);
            self.write(Write::VolumeRecord, mark).await?;
        }
        Ok(())
    }
}
