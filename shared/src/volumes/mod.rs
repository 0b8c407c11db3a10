//! Gives an instance the volumes that its group's tags, or an input of `ensure`, ask for. A launch
//! whose volume fails leaves the instance held, so that it does not serve without it.

mod plan;
mod step;

use std::collections::BTreeMap;

pub(crate) use plan::checks::snapshot as check_snapshot;
pub(crate) use plan::{is_new, missed_its_launch};
use serde::{Deserialize, Serialize};
pub use step::AttachVolumes;
pub(crate) use step::{
    by_device, has_work, missed_volumes, needs, on_failure, record_owed_hold, unread_writes,
    warn_of_leftovers,
};

use crate::execution::Writes;
use crate::model::{ExistingVolume, Failure, Time, VolumeSpec};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Progress {
    /// By device slot.
    #[serde(rename = "jobs")]
    volumes: BTreeMap<String, VolumeProgress>,
    /// The same for the volumes that exist already.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    existing: BTreeMap<String, ExistingProgress>,
    /// It has had to wait for a volume that a terminating instance still had.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    waited_for_holder: bool,
    /// The first volume's failure. It waits for the others, which would leak if left half done.
    failure: Option<Failure>,
    hold: HoldState,
}

impl Progress {
    fn of(&self, spec: &VolumeSpec) -> VolumeProgress {
        self.volumes.get(spec.device.slot()).cloned().unwrap_or_default()
    }

    fn of_existing(&self, wanted: &ExistingVolume) -> ExistingProgress {
        self.existing.get(wanted.device.slot()).cloned().unwrap_or_default()
    }
}

/// Whether the instance is to be held because it lacks a volume.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HoldState {
    #[default]
    Needless,
    /// The step could not record the hold, so the `Report` stage will.
    Owed,
    Recorded,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
struct VolumeProgress {
    /// How many of the slot's client tokens earlier volumes have used.
    #[serde(rename = "spent_tokens")]
    used_tokens: u32,
    volume: Option<String>,
    /// When the volume was created or last showed in a read.
    seen: Time,
    /// When a write for it was last accepted.
    written: Option<Time>,
    attaches: Writes,
    /// Calls that set delete-on-termination.
    flags: Writes,
    /// It is in place, or has failed.
    #[serde(rename = "over")]
    ended: bool,
    /// It has failed, and still exists.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    left_behind: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
struct ExistingProgress {
    volume: Option<String>,
    attaches: Writes,
    /// Since when every read has shown no volume to take or to wait for.
    none_since: Option<Time>,
    in_place: bool,
}
