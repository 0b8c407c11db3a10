//! Deletes volumes that Usher made for an instance that died before it could take them over.

use super::calls::Halt;
use super::pace::Service;
use super::{Action, Pass};
use crate::decide::repair;
use crate::model::{Feature, InstanceId, VolumeRecord};

const PAGE: usize = 100;

impl Pass<'_> {
    pub(super) async fn sweep_volumes(&mut self) -> Result<(), Halt> {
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
                    PAGE,
                )
            };
            let page = self.ask(Service::Table, read).await?;
            let next = page.last().filter(|_| page.len() == PAGE).map(|(token, _)| token.clone());
            for (token, record) in page {
                if !self.progress.position.enter_item(&token) {
                    continue;
                }
                let (subject, swept) = match record {
                    Ok(record) => (record.instance.clone(), self.clean_up(&record).await),
                    Err(error) => (token, Err(Halt::Lasting(error.into()))),
                };
                self.isolate(&subject, swept)?;
            }
            if next.is_none() {
                return Ok(());
            }
            self.progress.position.turn_page(next);
        }
    }

    async fn clean_up(&mut self, record: &VolumeRecord) -> Result<(), Halt> {
        let (aws, store, now) = (&self.cx.aws, &self.cx.store, self.began);
        let paused = self.pauses.since(self.record(&record.instance).group.as_deref()).is_some();
        let (true, false, Ok(id)) =
            (repair::may_have_leaked(record), paused, record.instance.parse::<InstanceId>())
        else {
            return Ok(());
        };
        let instance = self.ask(Service::Ec2, || aws.instance(&id)).await?;
        if !repair::is_terminated(instance.as_ref(), record, now) {
            return Ok(());
        }
        let mut volumes = self.ask(Service::Ec2, || aws.volumes_made_for(&id)).await?;
        volumes.retain(|volume| repair::is_recorded(volume, record, self.sweep.stack));
        for volume in volumes.iter().filter(|volume| repair::is_unused(volume)) {
            if !self.sweep.dry_run {
                self.check_time()?;
                let (doubt, delete) =
                    ("it may have been deleted", || aws.delete_volume(&volume.id));
                self.write(Service::Ec2, &volume.id, doubt.into(), delete).await?;
            }
            let reason = format!("{} was left unattached when {id} was terminated", volume.id);
            tracing::info!(instance = id.as_str(), group = "", execution = "", "sweep: {reason}");
            self.report.actions.push(Action {
                operation: "delete_volume".into(),
                subject: volume.id.clone(),
                reason,
                execution: None,
            });
        }
        // The record stays until a later sweep has read back that the volume is gone.
        if volumes.is_empty() && !self.sweep.dry_run && repair::has_settled(record, now) {
            let token = record.client_token.as_str();
            let close = || store.update(token, now, |record: &mut VolumeRecord| record.gone = true);
            self.ask(Service::Table, close).await?;
        }
        Ok(())
    }
}
