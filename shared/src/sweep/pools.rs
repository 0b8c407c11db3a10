//! Notes which member has each volume of a pool. EC2 forgets that when the member dies.

use std::collections::BTreeMap;

use super::Sweeper;
use super::calls::SweepError;
use super::writes::Write;
use crate::aws::rate_limit::Service;
use crate::model::{DescribedVolume, Feature, Group, Options, VolumeClaims};

impl Sweeper<'_> {
    pub(super) async fn note_pool_holders(&mut self, group: &Group) -> Result<(), SweepError> {
        let wanted = Options::of_tags(&group.tags).volumes;
        if !wanted.has_pool() || !self.cx.features.contains(&Feature::AllowVolumes) {
            return Ok(());
        }
        let (aws, store) = (&self.cx.aws, &self.cx.store);
        let listed = self.call(Service::Ec2, || aws.pool_volumes()).await?;
        let mut attached = BTreeMap::<(String, String), Vec<&DescribedVolume>>::new();
        for volume in listed.iter().filter(|it| !it.attachments.is_empty()) {
            if let Some(pool) = volume.pool().filter(|name| wanted.pools().any(|it| it == *name)) {
                attached.entry((pool.into(), volume.zone.clone())).or_default().push(volume);
            }
        }
        for (id, volumes) in attached {
            let now = aws.now();
            let note = || {
                store.update(&id, now, |claims: &mut VolumeClaims| {
                    claims.note_holders(&volumes, now)
                })
            };
            self.write(Write::VolumeRecord, note).await?;
        }
        Ok(())
    }
}
