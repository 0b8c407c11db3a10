//! Deletes volumes that Usher made for an instance that died before it could take them over.

use super::{Action, Pass};
use crate::decide::repair;
use crate::model::{Feature, InstanceId, VolumeRecord};
use crate::steps::Trouble;

const PAGE: usize = 100;

impl Pass<'_> {
    /// The last token of the page, unless it was the last page.
    pub(super) async fn volumes_after(
        &mut self,
        after: Option<&str>,
    ) -> Result<Option<String>, Trouble> {
        if !self.cx.features.contains(&Feature::AllowVolumes) {
            return Ok(None);
        }
        let page = self.cx.store.page::<VolumeRecord>(VolumeRecord::PARTITION, after, PAGE).await?;
        for (_, record) in page.iter().filter(|(_, record)| repair::may_have_leaked(record)) {
            let swept = self.clean_up(record).await;
            self.isolate(&record.instance, swept)?;
        }
        Ok(page.last().filter(|_| page.len() == PAGE).map(|(token, _)| token.clone()))
    }

    async fn clean_up(&mut self, record: &VolumeRecord) -> Result<(), Trouble> {
        let paused = self.pauses.since(self.record(&record.instance).group.as_deref()).is_some();
        let (false, Ok(id)) = (paused, record.instance.parse::<InstanceId>()) else {
            return Ok(());
        };
        let instance = self.cx.aws.instance(&id).await?;
        if !repair::is_terminated(instance.as_ref(), record, self.began) {
            return Ok(());
        }
        let mut volumes = self.cx.aws.volumes_made_for(&id).await?;
        volumes.retain(|volume| repair::is_recorded(volume, record, self.sweep.stack));
        for volume in volumes.iter().filter(|volume| repair::is_unused(volume)) {
            if !self.sweep.dry_run {
                self.cx.aws.delete_volume(&volume.id).await?;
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
        if volumes.is_empty() && !self.sweep.dry_run && repair::has_settled(record, self.began) {
            self.cx
                .store
                .update(record.client_token.as_str(), self.began, |record: &mut VolumeRecord| {
                    record.gone = true
                })
                .await?;
        }
        Ok(())
    }
}
