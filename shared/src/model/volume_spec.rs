//! A volume that is asked for, and the limits of each type.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::{Device, text};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct VolumeSpec {
    pub device: Device,
    /// In GiB. `None` for the size of the snapshot.
    pub size: Option<u32>,
    pub kind: String,
    pub iops: Option<u32>,
    pub throughput: Option<u32>,
    pub snapshot: Option<String>,
    pub encrypted: bool,
    pub kms_key: Option<String>,
    pub delete_on_termination: bool,
}

/// The field at fault, and what is wrong with it.
pub type InvalidField = (&'static str, String);

const TYPES: [&str; 9] = ["gp3", "gp2", "io1", "io2", "st1", "sc1", "standard", "gp3a", "io2a"];

const FIELDS: [&str; 10] = [
    "size",
    "type",
    "iops",
    "throughput",
    "snapshot_id",
    "encrypted",
    "kms_key_id",
    "delete_on_termination",
    "pool",
    "tag.KEY",
];

impl VolumeSpec {
    pub const MAX: usize = 25;

    /// A volume at `device`, with the default for every other field.
    pub fn at(device: Device) -> Self {
        Self {
            device,
            size: None,
            kind: "gp3".into(),
            iops: None,
            throughput: None,
            snapshot: None,
            encrypted: true,
            kms_key: None,
            delete_on_termination: true,
        }
    }

    pub(super) fn set(&mut self, field: &str, value: &str) -> Result<(), String> {
        match field {
            "size" => self.size = Some(text::count(value)?),
            "type" => self.kind = value.to_lowercase(),
            "iops" => self.iops = Some(text::count(value)?),
            "throughput" => self.throughput = Some(text::count(value)?),
            "snapshot_id" => self.snapshot = Some(value.to_lowercase()),
            "encrypted" => self.encrypted = text::flag(value)?,
            "kms_key_id" => self.kms_key = Some(value.into()),
            "delete_on_termination" => self.delete_on_termination = text::flag(value)?,
            _ => {
                return Err(match text::nearest(field, FIELDS) {
                    Some(nearest) => format!("unknown field; did you mean {nearest}?"),
                    None => format!("unknown field; the known ones are {}", text::joined(FIELDS)),
                });
            }
        }
        Ok(())
    }

    /// Whether EC2 would take it, as far as can be told without asking.
    pub fn check(&self) -> Result<(), InvalidField> {
        text::one_of(&self.kind, &TYPES.map(|kind| (kind, ()))).map_err(|cause| ("type", cause))?;
        match (&self.snapshot, self.size) {
            (None, None) => {
                return Err(("size", "is needed, unless there is a snapshot_id".into()));
            }
            (Some(id), _) if !id.starts_with("snap-") => {
                return Err(("snapshot_id", format!("{id:?} is not a snapshot id")));
            }
            _ => {}
        }
        match self.kms_key.as_deref() {
            Some("") => Err(("kms_key_id", "is empty".into())),
            Some(_) if !self.encrypted => Err(("kms_key_id", "needs encrypted to be true".into())),
            _ => self.check_limits(),
        }
    }

    fn check_limits(&self) -> Result<(), InvalidField> {
        let sizes = match self.kind.as_str() {
            "gp3" | "gp3a" => 1..=65_536,
            "gp2" => 1..=16_384,
            "io1" => 4..=16_384,
            "io2" | "io2a" => 4..=65_536,
            "st1" | "sc1" => 125..=16_384,
            _standard => 1..=1_024,
        };
        let size = self.size.unwrap_or(*sizes.end());
        self.within("size", self.size, Some(sizes))?;
        let iops = match self.kind.as_str() {
            "gp3" => Some(3_000..=(size * 500).clamp(3_000, 80_000)),
            "io1" => Some(100..=(size * 50).min(64_000)),
            "io2" => Some(100..=(size * 1_000).min(256_000)),
            // The API gives no ratio to the size for these, so EC2 alone judges that.
            "gp3a" => Some(1_000..=80_000),
            "io2a" => Some(100..=256_000),
            _ => None,
        };
        self.within("iops", self.iops, iops)?;
        if self.kind.starts_with("io") && self.iops.is_none() {
            return Err(("iops", format!("is needed for {}", self.kind)));
        }
        let throughput = match self.kind.as_str() {
            "gp3" => Some(125..=(self.iops.unwrap_or(3_000) / 4).min(2_000)),
            "gp3a" => Some(125..=2_000),
            _ => None,
        };
        self.within("throughput", self.throughput, throughput)
    }

    fn within(
        &self,
        field: &'static str,
        value: Option<u32>,
        range: Option<RangeInclusive<u32>>,
    ) -> Result<(), InvalidField> {
        let kind = &self.kind;
        match (value, range) {
            (Some(_), None) => Err((field, format!("cannot be set for {kind}"))),
            (Some(value), Some(range)) if !range.contains(&value) => {
                let (min, max) = range.into_inner();
                Err((field, format!("{value} is outside {min} to {max} for this {kind} volume")))
            }
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use crate::model::WantedVolume;

    #[test]
    fn a_tag_may_be_spaced_and_cased_freely() {
        let read = |value| WantedVolume::from_tag("sdf", value).expect(value);
        assert_eq!(read(" Size = 100, TYPE=GP3 encrypted=Yes"), read("size=100"));
    }

    #[test]
    fn a_bad_tag_names_its_field() {
        for (value, message) in [
            ("", "size: is needed"),
            ("100", "\"100\" is not a field and a value"),
            ("size=1 size=2", "size is given twice"),
            ("sise=1", "sise: unknown field; did you mean size?"),
            ("size=0", "size: 0 is outside 1 to 65536"),
            ("size=100 type=st1", "size: 100 is outside 125 to 16384"),
            ("size=100 type=gp4", "type: \"gp4\" is not one of"),
            ("size=10 iops=5001", "iops: 5001 is outside 3000 to 5000"),
            ("size=10 type=io1", "iops: is needed for io1"),
            ("size=10 type=gp2 iops=100", "iops: cannot be set for gp2"),
            ("size=10 throughput=751", "throughput: 751 is outside 125 to 750"),
            ("size=65537 type=gp3a", "size: 65537 is outside 1 to 65536"),
            ("size=10 type=gp3a iops=999", "iops: 999 is outside 1000 to 80000"),
            ("size=10 type=gp3a throughput=2001", "throughput: 2001 is outside 125 to 2000"),
            ("size=3 type=io2a iops=100", "size: 3 is outside 4 to 65536"),
            ("size=10 type=io2a", "iops: is needed for io2a"),
            ("size=10 type=io2a iops=256001", "iops: 256001 is outside 100 to 256000"),
            ("size=10 type=io2a iops=100 throughput=125", "throughput: cannot be set for io2a"),
            ("size=10 encrypted=no kms_key_id=k", "kms_key_id: needs encrypted"),
        ] {
            let cause = WantedVolume::from_tag("sdf", value).expect_err(value);
            assert!(cause.starts_with(message), "{cause}");
        }
    }

    proptest! {
        #[test]
        fn no_number_is_too_large_to_refuse(size in 65_537u32.., iops: u32, kind in "gp3|io1|io2") {
            let read = WantedVolume::from_tag("sdf", &format!("size={size} iops={iops} type={kind}"));
            prop_assert!(read.is_err_and(|cause| cause.starts_with("size: ")));
        }
    }
}
