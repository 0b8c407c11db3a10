//! What EC2 says about volumes, and what Usher remembers of those that it makes.

use serde::{Deserialize, Serialize};

use super::tags::Tags;
use super::{Device, InstanceId, Time};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Volume {
    pub id: String,
    pub state: VolumeState,
    pub created: Time,
    /// In GiB.
    pub size: u64,
    pub kind: String,
    pub iops: u64,
    pub throughput: u64,
    pub snapshot: Option<String>,
    pub encrypted: bool,
    pub kms_key: Option<String>,
    pub tags: Tags,
    pub attachments: Vec<Attachment>,
}

impl Volume {
    /// The tags that Usher gives a volume as it creates it.
    pub const INSTANCE_TAG: &str = "usher:instance";
    pub const DEVICE_TAG: &str = "usher:device";
    pub const TOKEN_TAG: &str = "usher:client-token";

    pub(crate) fn attachment_to(&self, instance: &InstanceId) -> Option<&Attachment> {
        self.attachments.iter().find(|attachment| attachment.instance == instance.as_str())
    }

    pub(crate) fn was_made_for(&self, instance: &InstanceId, device: &Device) -> bool {
        self.tags.get(Self::INSTANCE_TAG).is_some_and(|id| id == instance.as_str())
            && self.tags.get(Self::DEVICE_TAG).is_some_and(|name| device.shares_slot_with(name))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VolumeState {
    Creating,
    Available,
    InUse,
    /// Deleted, or being deleted.
    Gone,
    Error,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attachment {
    pub instance: String,
    pub device: String,
    /// Neither attaching nor detaching.
    pub complete: bool,
    pub delete_on_termination: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Snapshot {
    /// In GiB.
    pub size: u64,
    pub complete: bool,
    pub tags: Tags,
}

/// Written before a volume is created, so that one that is left behind can be traced.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct VolumeRecord {
    pub instance: String,
    pub device: String,
    /// Also a tag on the volume, so that it can be found if the answer to `CreateVolume` is lost.
    pub client_token: String,
    pub since: Time,
    /// It is meant to outlive its instance.
    pub keep: bool,
    pub volume: Option<String>,
    /// It was read back as attached, with delete-on-termination as asked. From then on, Usher
    /// never deletes it.
    pub handed_over: bool,
    /// It no longer exists, and its token is not to be used again.
    pub gone: bool,
}

impl VolumeRecord {
    /// Whether the volume would be left behind, unwanted, if its instance were terminated now.
    pub(crate) fn may_have_leaked(&self) -> bool {
        !self.handed_over && !self.gone && !self.keep
    }
}
