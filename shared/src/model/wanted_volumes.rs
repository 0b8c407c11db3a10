//! The volumes that an instance is to have: those to create, and those that exist already.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::tags::{self, Tags};
use super::{Device, ExistingVolume, VolumeSource, VolumeSpec, text};

/// EC2 allows 50, and Usher sets four itself.
const MAX_TAGS: usize = 46;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum WantedVolume {
    New(VolumeSpec, Tags),
    Existing(ExistingVolume),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct WantedVolumes {
    pub new: Vec<VolumeSpec>,
    pub options: VolumeOptions,
}

/// What the released [`VolumeSpec`] has no field for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct VolumeOptions {
    pub existing: Vec<ExistingVolume>,
    /// The user's own tags for new volumes, by device slot.
    pub tags: BTreeMap<String, Tags>,
}

impl VolumeOptions {
    pub(crate) fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub(crate) fn has_pool(&self) -> bool {
        self.pools().next().is_some()
    }

    pub(crate) fn pools(&self) -> impl Iterator<Item = &str> {
        self.existing.iter().filter_map(|it| match &it.source {
            VolumeSource::Pool(name) => Some(name.as_str()),
            VolumeSource::Id(_) => None,
        })
    }
}

impl WantedVolumes {
    /// Also each key that cannot be read, with the cause.
    pub(crate) fn of_tags(all: &Tags) -> (Self, Vec<(&str, String)>) {
        let (mut wanted, mut unreadable) = (Self::default(), Vec::new());
        for (key, value) in all {
            let Some(device) = key.strip_prefix(tags::VOLUME) else { continue };
            let added = WantedVolume::from_tag(device, value).and_then(|it| wanted.add(it));
            unreadable.extend(added.err().map(|cause| (key.as_str(), cause)));
        }
        (wanted, unreadable)
    }

    pub(crate) fn add(&mut self, volume: WantedVolume) -> Result<(), String> {
        let existing = &mut self.options.existing;
        let others =
            self.new.iter().map(|it| &it.device).chain(existing.iter().map(|it| &it.device));
        match volume {
            WantedVolume::New(spec, tags) => {
                fits_beside(&spec.device, others)?;
                self.options
                    .tags
                    .extend((!tags.is_empty()).then(|| (spec.device.slot().into(), tags)));
                self.new.push(spec);
            }
            WantedVolume::Existing(volume) => {
                fits_beside(&volume.device, others)?;
                let is_one = matches!(volume.source, VolumeSource::Id(_));
                if is_one && existing.iter().any(|other| other.source == volume.source) {
                    return Err(format!("{} is asked for twice", volume.source));
                }
                existing.push(volume);
            }
        }
        Ok(())
    }
}

fn fits_beside<'a>(
    device: &Device,
    mut others: impl Iterator<Item = &'a Device> + Clone,
) -> Result<(), String> {
    if others.clone().count() >= VolumeSpec::MAX {
        return Err(format!("an instance may have up to {} volumes", VolumeSpec::MAX));
    }
    match others.find(|other| other.slot() == device.slot()) {
        Some(other) => {
            Err(format!("{device} is the same slot as {other}, which is also asked for"))
        }
        None => Ok(()),
    }
}

impl WantedVolume {
    /// Reads a tag's `size=100 type=gp3 tag.team=data`, or its `pool=kafka`.
    pub(crate) fn from_tag(device: &str, value: &str) -> Result<Self, String> {
        let (mut spec, mut own_tags, mut pool) =
            (VolumeSpec::at(device.parse()?), Tags::new(), None);
        let mut given = Vec::new();
        let value = value.split('=').map(str::trim).collect::<Vec<_>>().join("=");
        for item in text::items(&value) {
            let (written, value) = item
                .split_once('=')
                .ok_or_else(|| format!("{item:?} is not a field and a value, such as size=100"))?;
            let key = written.split_at_checked(4).filter(|it| it.0.eq_ignore_ascii_case("tag."));
            let field = key.map_or_else(|| written.to_lowercase(), |(_, key)| format!("tag.{key}"));
            if given.contains(&field) {
                return Err(format!("{field} is given twice"));
            }
            let read = match (key, field.as_str()) {
                // `tag.a= size=10` has lost its space by now.
                (Some(_), _) if value.contains('=') => Err("needs a value, with no = in it".into()),
                (Some((_, key)), _) => add_volume_tag(&mut own_tags, key, value),
                (None, "pool") => VolumeSource::pool(value).map(|it| pool = Some(it)),
                (None, "volume_id") => {
                    Err("only one instance can have that volume; use pool=NAME".into())
                }
                (None, field) => spec.set(field, value),
            };
            read.map_err(|cause| format!("{field}: {cause}"))?;
            given.push(field);
        }
        let Some(source) = pool else {
            spec.check().map_err(|(field, cause)| format!("{field}: {cause}"))?;
            return Ok(Self::New(spec, own_tags));
        };
        let is_implied =
            |field: &str| field == "delete_on_termination" && !spec.delete_on_termination;
        match given.iter().find(|field| *field != "pool" && !is_implied(field)) {
            Some(field) => Err(format!("{field}: {}", only_attached("pool"))),
            None => Ok(Self::Existing(ExistingVolume { device: spec.device, source })),
        }
    }
}

pub(crate) fn only_attached(source: &str) -> String {
    format!("cannot go with {source}, since Usher only attaches such a volume")
}

/// The limits are EC2's.
pub(crate) fn add_volume_tag(all: &mut Tags, key: &str, value: &str) -> Result<(), String> {
    let reserved = ["aws:", tags::PREFIX].into_iter().find(|it| key.to_lowercase().starts_with(it));
    match reserved {
        Some(prefix) => Err(format!("a key may not begin with {prefix}")),
        None if !(1..=128).contains(&key.chars().count()) => {
            Err("a key has 1 to 128 characters".into())
        }
        None if value.chars().count() > 256 => Err("a value has up to 256 characters".into()),
        None if all.len() >= MAX_TAGS => {
            Err(format!("a volume may have up to {MAX_TAGS} tags of yours"))
        }
        None => {
            all.insert(key.into(), value.into());
            Ok(())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tag_keeps_the_letter_case_of_a_pool_and_of_the_users_tags() {
        let WantedVolume::New(_, tags) =
            WantedVolume::from_tag("sdf", "size=8, Tag.CostCenter = R&D").expect("valid")
        else {
            panic!("a new volume")
        };
        assert_eq!(tags, Tags::from([("CostCenter".into(), "R&D".into())]));
        let pool = WantedVolume::from_tag("sdf", "Pool = Kafka delete_on_termination=false");
        let source = VolumeSource::Pool("Kafka".into());
        assert!(matches!(pool, Ok(WantedVolume::Existing(it)) if it.source == source));
    }

    #[test]
    fn a_pool_takes_no_other_field_and_a_tag_takes_no_reserved_key() {
        for (value, cause) in [
            ("pool=kafka size=8", "size: cannot go with pool"),
            ("pool=kafka delete_on_termination=true", "delete_on_termination: cannot go with pool"),
            ("pool=kafka tag.a=b", "tag.a: cannot go with pool"),
            ("pool=kaf*", "pool: \"kaf*\" is not"),
            ("volume_id=vol-0a1a1a1a", "volume_id: only one instance"),
            ("size=8 tag.usher:pool=kafka", "tag.usher:pool: a key may not begin with usher:"),
            ("size=8 tag.AWS:x=1", "tag.AWS:x: a key may not begin with aws:"),
            ("tag.a= size=8", "tag.a: needs a value"),
            ("size=8 tag.=1", "tag.: a key has 1 to 128"),
            ("size=8 tag.a=1 tag.a=2", "tag.a is given twice"),
        ] {
            let error = WantedVolume::from_tag("sdf", value).expect_err(value);
            assert!(error.starts_with(cause), "{error}");
        }
    }
}
