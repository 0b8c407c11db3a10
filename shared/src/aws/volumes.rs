//! EBS volumes and snapshots.

use aws_sdk_ec2::types::{
    self, EbsInstanceBlockDeviceSpecification, Filter, InstanceBlockDeviceMappingSpecification,
    ResourceType, SnapshotState, Tag, TagSpecification, VolumeAttachmentState,
};

use super::ec2::filter;
use super::{Aws, AwsError, Calling, owned, text, unsigned};
use crate::model::tags::Tags;
use crate::model::{
    Attachment, DescribedInstance, DescribedVolume, InstanceId, Snapshot, Stack, Volume,
    VolumeSpec, VolumeState,
};

impl Aws {
    pub(crate) async fn volumes_attached_to(
        &self,
        id: &InstanceId,
    ) -> Result<Vec<Volume>, AwsError> {
        self.volumes_matching(filter("attachment.instance-id", &[id.as_str()])).await
    }

    pub(crate) async fn volumes_made_for(&self, id: &InstanceId) -> Result<Vec<Volume>, AwsError> {
        let tag = format!("tag:{}", Volume::INSTANCE_TAG);
        self.volumes_matching(filter(&tag, &[id.as_str()])).await
    }

    /// The volumes that `stack` made.
    pub(crate) async fn volumes_of(&self, stack: &Stack) -> Result<Vec<Volume>, AwsError> {
        let tag = format!("tag:{}", crate::model::tags::MANAGED_BY);
        let mut found = self.volumes_matching(filter(&tag, &[stack.as_str()])).await?;
        found.retain(|volume| volume.tags.contains_key(Volume::TOKEN_TAG));
        Ok(found)
    }

    /// Those of every pool, in every zone.
    pub(crate) async fn pool_volumes(&self) -> Result<Vec<DescribedVolume>, AwsError> {
        // By key, since a filter on the value would miss one with a stray space.
        self.described_volumes(filter("tag-key", &[crate::model::tags::POOL])).await
    }

    /// Those of `ids` that exist.
    pub(crate) async fn volumes(&self, ids: &[&str]) -> Result<Vec<DescribedVolume>, AwsError> {
        self.described_volumes(filter("volume-id", ids)).await
    }

    async fn volumes_matching(&self, filter: Filter) -> Result<Vec<Volume>, AwsError> {
        Ok(self.described_volumes(filter).await?.into_iter().map(|it| it.volume).collect())
    }

    async fn described_volumes(&self, filter: Filter) -> Result<Vec<DescribedVolume>, AwsError> {
        let pages = self.ec2().describe_volumes().filters(filter).into_paginator().items();
        let found = pages.send().try_collect().await.calling("ec2:DescribeVolumes")?;
        let described = |found: &types::Volume| DescribedVolume {
            volume: volume(found),
            zone: text(found.availability_zone()),
            outpost: owned(found.outpost_arn()),
            multi_attach: found.multi_attach_enabled().unwrap_or(false),
        };
        Ok(found.iter().map(described).collect())
    }

    pub async fn snapshot(&self, id: &str) -> Result<Option<Snapshot>, AwsError> {
        let answer = self.ec2().describe_snapshots().snapshot_ids(id).send().await;
        let absent = ["InvalidSnapshot.NotFound", "InvalidSnapshotID.Malformed"];
        Ok(answer.finding("ec2:DescribeSnapshots", &absent)?.and_then(|answer| {
            answer.snapshots().first().map(|found| Snapshot {
                size: unsigned(found.volume_size()),
                complete: found.state() == Some(&SnapshotState::Completed),
                tags: tags(found.tags()),
            })
        }))
    }

    /// The id and state of the new volume, or of the one that `token` made before.
    pub(crate) async fn create_volume(
        &self,
        spec: &VolumeSpec,
        instance: &DescribedInstance,
        token: &str,
        tags: &Tags,
    ) -> Result<(String, VolumeState), AwsError> {
        let signed = |number: Option<u32>| number.map(|it| it.try_into().unwrap_or(i32::MAX));
        let tags = tags.iter().map(|(key, value)| Tag::builder().key(key).value(value).build());
        let tags = TagSpecification::builder()
            .resource_type(ResourceType::Volume)
            .set_tags(Some(tags.collect()));
        let call = (self.ec2().create_volume())
            .client_token(token)
            .availability_zone(&instance.zone)
            .set_outpost_arn(instance.outpost.clone())
            .volume_type(spec.kind.as_str().into())
            .set_size(signed(spec.size))
            .set_iops(signed(spec.iops))
            .set_throughput(signed(spec.throughput))
            .set_snapshot_id(spec.snapshot.clone())
            // EC2 refuses an explicit `false` with an encrypted snapshot.
            .set_encrypted(spec.encrypted.then_some(true))
            .set_kms_key_id(spec.kms_key.clone())
            .tag_specifications(tags.build());
        let made = call.send().await.calling("ec2:CreateVolume")?;
        Ok((text(made.volume_id()), state(made.state())))
    }

    pub(crate) async fn attach_volume(
        &self,
        volume: &str,
        instance: &InstanceId,
        device: &str,
    ) -> Result<(), AwsError> {
        let call = self.ec2().attach_volume().volume_id(volume).instance_id(instance.as_str());
        call.device(device).send().await.calling("ec2:AttachVolume").map(drop)
    }

    pub async fn delete_volume(&self, volume: &str) -> Result<(), AwsError> {
        let answer = self.ec2().delete_volume().volume_id(volume).send().await;
        answer.finding("ec2:DeleteVolume", &["InvalidVolume.NotFound"]).map(drop)
    }

    pub(crate) async fn set_delete_on_termination(
        &self,
        volume: &str,
        instance: &InstanceId,
        device: &str,
        delete: bool,
    ) -> Result<(), AwsError> {
        let ebs = EbsInstanceBlockDeviceSpecification::builder()
            .volume_id(volume)
            .delete_on_termination(delete);
        let mapping =
            InstanceBlockDeviceMappingSpecification::builder().device_name(device).ebs(ebs.build());
        let call = self.ec2().modify_instance_attribute().instance_id(instance.as_str());
        let answer = call.block_device_mappings(mapping.build()).send().await;
        answer.calling("ec2:ModifyInstanceAttribute").map(drop)
    }
}

fn volume(found: &types::Volume) -> Volume {
    let attachments = found.attachments().iter();
    let attachments = attachments.filter(|it| it.state() != Some(&VolumeAttachmentState::Detached));
    let attachments = attachments.map(|it| Attachment {
        instance: text(it.instance_id()),
        device: text(it.device()),
        complete: it.state() == Some(&VolumeAttachmentState::Attached),
        delete_on_termination: it.delete_on_termination().unwrap_or(false),
    });
    Volume {
        id: text(found.volume_id()),
        state: state(found.state()),
        created: super::time(found.create_time()),
        size: unsigned(found.size()),
        kind: text(found.volume_type().map(|kind| kind.as_str())),
        iops: unsigned(found.iops()),
        throughput: unsigned(found.throughput()),
        snapshot: owned(found.snapshot_id()),
        encrypted: found.encrypted().unwrap_or(false),
        kms_key: owned(found.kms_key_id()),
        tags: tags(found.tags()),
        attachments: attachments.collect(),
    }
}

fn state(state: Option<&types::VolumeState>) -> VolumeState {
    match state {
        Some(types::VolumeState::Available) => VolumeState::Available,
        Some(types::VolumeState::InUse) => VolumeState::InUse,
        Some(types::VolumeState::Deleting | types::VolumeState::Deleted) => VolumeState::Gone,
        Some(types::VolumeState::Error) => VolumeState::Error,
        _ => VolumeState::Creating,
    }
}

fn tags(tags: &[Tag]) -> Tags {
    tags.iter().map(|tag| (text(tag.key()), text(tag.value()))).collect()
}
