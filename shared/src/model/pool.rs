//! Volumes that exist already, and that Usher only attaches.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Deref;

use serde::{Deserialize, Serialize};

use super::{Device, Span, Time, Volume, VolumeState, tags};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct ExistingVolume {
    pub device: Device,
    pub source: VolumeSource,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum VolumeSource {
    Id(String),
    Pool(String),
}

impl VolumeSource {
    pub(crate) fn id(written: &str) -> Result<Self, String> {
        let id = written.trim().to_ascii_lowercase();
        let digits = id.strip_prefix("vol-").unwrap_or_default();
        match matches!(digits.len(), 8 | 17) && digits.bytes().all(|b| b.is_ascii_hexdigit()) {
            true => Ok(Self::Id(id)),
            false => {
                Err(format!("{written:?} is not a volume id (vol- and 8 or 17 hexadecimal digits)"))
            }
        }
    }

    pub(crate) fn pool(written: &str) -> Result<Self, String> {
        let name = written.trim();
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
        match (1..=64).contains(&name.len()) && name.chars().all(is_plain) {
            true => Ok(Self::Pool(name.into())),
            false => {
                Err(format!("{written:?} is not 1 to 64 letters, digits and characters of ._-"))
            }
        }
    }

    pub(crate) fn includes(&self, volume: &Volume) -> bool {
        match self {
            Self::Id(id) => volume.id == *id,
            Self::Pool(name) => volume.pool() == Some(name),
        }
    }
}

impl fmt::Display for VolumeSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Id(id) => f.write_str(id),
            Self::Pool(name) => write!(f, "pool {name}"),
        }
    }
}

impl Volume {
    pub(crate) fn pool(&self) -> Option<&str> {
        self.tags.get(tags::POOL).map(|name| name.trim())
    }

    pub(crate) fn is_free(&self) -> bool {
        self.state == VolumeState::Available && self.attachments.is_empty()
    }
}

/// A volume, with what the released [`Volume`] has no field for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct DescribedVolume {
    pub volume: Volume,
    pub zone: String,
    pub outpost: Option<String>,
    pub multi_attach: bool,
}

impl Deref for DescribedVolume {
    type Target = Volume;

    fn deref(&self) -> &Volume {
        &self.volume
    }
}

/// Which instance each volume was last chosen for. EC2 lets 16 instances attach a Multi-Attach
/// volume, so the attachment itself is no lock.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct VolumeClaims {
    /// By volume id.
    pub claims: BTreeMap<String, VolumeClaim>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct VolumeClaim {
    pub instance: String,
    pub slot: String,
    pub renewed: Time,
    /// Who had the volume before this claim, and in which slot.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub before: Option<(String, String)>,
}

impl VolumeClaims {
    /// Notes who has each of `volumes` now, so that its replacement can be given the same one after it
    /// has died. The note is a claim that has just lapsed, and so keeps no launch waiting.
    pub(crate) fn note_holders(&mut self, volumes: &[&DescribedVolume], now: Time) {
        for volume in volumes {
            let [at] = &volume.attachments[..] else { continue };
            if self.claims.get(&volume.id).is_none_or(|claim| !claim.is_in_force(now)) {
                let renewed = Time(now.0.saturating_sub(VolumeClaim::LASTS.0));
                let (instance, slot) = (at.instance.clone(), slot_of(&at.device));
                self.claims.insert(
                    volume.id.clone(),
                    VolumeClaim { instance, slot, renewed, before: None },
                );
            }
        }
    }

    /// The instance that has `volume`, or had it last before `claimant`, and the slot.
    pub(crate) fn last_use(&self, volume: &Volume, claimant: &str) -> Option<(String, String)> {
        if let Some(at) = volume.attachments.iter().find(|at| at.instance != claimant) {
            return Some((at.instance.clone(), slot_of(&at.device)));
        }
        let claim = self.claims.get(&volume.id)?;
        match claim.instance == claimant {
            true => claim.before.clone(),
            false => Some((claim.instance.clone(), claim.slot.clone())),
        }
    }
}

fn slot_of(device: &str) -> String {
    device.parse::<Device>().map_or_else(|_| device.into(), |it| it.slot().into())
}

impl VolumeClaim {
    /// A claim is renewed this often, until the volume is attached.
    pub(crate) const RENEWAL: Span = Span(30);

    /// By then every read shows an attachment that was made under the claim.
    pub(crate) const LASTS: Span = Span(150);

    pub(crate) fn is_in_force(&self, now: Time) -> bool {
        now - self.renewed < Self::LASTS
    }
}
