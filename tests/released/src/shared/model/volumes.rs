//! `usher_shared::model`: volumes.

use std::fmt::{Debug, Display};
use std::str::FromStr;

use serde::Serialize;
use serde::de::DeserializeOwned;
use usher_shared::model::tags::Tags;
use usher_shared::model::{
    Attachment, Device, Flaw, Snapshot, Time, Volume, VolumeRecord, VolumeSpec, VolumeState,
};
use usher_shared::store::Item;

use crate::checks::{fields, implements, variants};

const _: fn(Flaw) -> (&'static str, String) = std::convert::identity;

implements! {
    Device: Clone + Debug + DeserializeOwned + Display + Eq + FromStr<Err = String> + PartialEq
        + Send + Serialize + Sync
}
const _: fn(&Device) -> &str = Device::as_str;

fields! {
    Volume {
        id: String,
        state: VolumeState,
        created: Time,
        size: u64,
        kind: String,
        iops: u64,
        throughput: u64,
        snapshot: Option<String>,
        encrypted: bool,
        kms_key: Option<String>,
        tags: Tags,
        attachments: Vec<Attachment>,
    }
}
implements! { Volume: Clone + Debug + Eq + PartialEq + Send + Sync }
const _: &str = Volume::INSTANCE_TAG;
const _: &str = Volume::DEVICE_TAG;
const _: &str = Volume::TOKEN_TAG;

variants! { VolumeState { Creating, Available, InUse, Gone, Error } }
implements! { VolumeState: Clone + Copy + Debug + Eq + PartialEq + Send + Sync }

fields! {
    Attachment {
        instance: String,
        device: String,
        complete: bool,
        delete_on_termination: bool,
    }
}
implements! { Attachment: Clone + Debug + Eq + PartialEq + Send + Sync }

fields! { Snapshot { size: u64, complete: bool, tags: Tags } }
implements! { Snapshot: Clone + Debug + Eq + PartialEq + Send + Sync }

fields! {
    VolumeRecord {
        instance: String,
        device: String,
        client_token: String,
        since: Time,
        keep: bool,
        volume: Option<String>,
        handed_over: bool,
        gone: bool,
    }
}
implements! {
    VolumeRecord: Clone + Debug + Default + DeserializeOwned + Eq + Item<Id = str> + PartialEq
        + Send + Serialize + Sync
}
const _: &str = VolumeRecord::PARTITION;

fields! {
    VolumeSpec {
        device: Device,
        size: Option<u32>,
        kind: String,
        iops: Option<u32>,
        throughput: Option<u32>,
        snapshot: Option<String>,
        encrypted: bool,
        kms_key: Option<String>,
        delete_on_termination: bool,
    }
}
implements! {
    VolumeSpec: Clone + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync
}
const _: usize = VolumeSpec::MOST;
const _: fn(Device) -> VolumeSpec = VolumeSpec::at;
const _: fn(&VolumeSpec) -> Result<(), Flaw> = VolumeSpec::check;
