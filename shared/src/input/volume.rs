//! The volumes in an input of `ensure`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::classic::TagValue;
use super::request::invalid;
use super::typed::kind;
use super::{Count, Flag, Name, from_value_at};
use crate::model::tags::Tags;
use crate::model::{
    Device, ExistingVolume, Failure, VolumeSource, VolumeSpec, WantedVolume, WantedVolumes,
    add_volume_tag, only_attached,
};

/// An EBS volume to create and attach, unless Usher already has. With `volume_id` or `pool`, one that
/// exists already.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct VolumeInput {
    /// Such as `/dev/sdf`.
    device: Name,
    /// In GiB. The default is the size of the snapshot.
    size: Option<Count>,
    /// `gp3` (the default), `gp3a`, `gp2`, `io1`, `io2`, `io2a`, `st1`, `sc1` or `standard`.
    #[serde(rename = "type")]
    kind: Option<Name>,
    iops: Option<Count>,
    /// In MiB/s.
    throughput: Option<Count>,
    snapshot_id: Option<Name>,
    /// The default is true.
    encrypted: Option<Flag>,
    kms_key_id: Option<Name>,
    /// The default is true.
    delete_on_termination: Option<Flag>,
    /// Your own tags for a new volume.
    #[schemars(with = "Option<BTreeMap<String, String>>")]
    tags: Option<BTreeMap<String, TagValue>>,
    /// Attach this volume, in place of a new one.
    volume_id: Option<Name>,
    /// Attach a free volume whose `usher:pool` tag has this value, in place of a new one.
    pool: Option<Name>,
}

/// Reads the list that stands at `path`.
pub(super) fn read_volumes(path: &str, list: &Value) -> Result<WantedVolumes, Failure> {
    let items = match list {
        Value::Null => return Ok(WantedVolumes::default()),
        Value::Array(items) => items,
        other => return Err(invalid(path, &format!("expected a list, found {}", kind(other)))),
    };
    let mut wanted = WantedVolumes::default();
    for (index, item) in items.iter().enumerate() {
        let path = format!("{path}[{index}]");
        let volume = from_value_at::<VolumeInput>(&path, item)?.into_volume();
        let volume =
            volume.map_err(|(field, cause)| invalid(&format!("{path}.{field}"), &cause))?;
        wanted.add(volume).map_err(|cause| invalid(&path, &cause))?;
    }
    Ok(wanted)
}

impl VolumeInput {
    /// `Err` is the field at fault, and the cause.
    fn into_volume(mut self) -> Result<WantedVolume, (String, String)> {
        let device: Device = self.device.0.parse().map_err(|it| ("device".into(), it))?;
        let (field, source) = match (self.volume_id.take(), &self.pool) {
            (Some(id), _) => ("volume_id", VolumeSource::id(&id.0)),
            (None, Some(pool)) => ("pool", VolumeSource::pool(&pool.0)),
            (None, None) => {
                let mut tags = Tags::new();
                for (key, value) in self.tags.take().unwrap_or_default() {
                    add_volume_tag(&mut tags, &key, &value.0)
                        .map_err(|it| (format!("tags.{key}"), it))?;
                }
                let spec = self.into_spec(device);
                spec.check().map_err(|(field, cause)| (field.into(), cause))?;
                return Ok(WantedVolume::New(spec, tags));
            }
        };
        let others = [
            ("pool", self.pool.is_some() && field != "pool"),
            ("size", self.size.is_some()),
            ("type", self.kind.is_some()),
            ("iops", self.iops.is_some()),
            ("throughput", self.throughput.is_some()),
            ("snapshot_id", self.snapshot_id.is_some()),
            ("encrypted", self.encrypted.is_some()),
            ("kms_key_id", self.kms_key_id.is_some()),
            ("delete_on_termination", self.delete_on_termination.is_some_and(|flag| flag.0)),
            ("tags", self.tags.is_some_and(|tags| !tags.is_empty())),
        ];
        if let Some((other, _)) = others.into_iter().find(|(_, is_given)| *is_given) {
            return Err((other.into(), only_attached(field)));
        }
        let source = source.map_err(|cause| (field.into(), cause))?;
        Ok(WantedVolume::Existing(ExistingVolume { device, source }))
    }

    fn into_spec(self, device: Device) -> VolumeSpec {
        let default = VolumeSpec::at(device);
        VolumeSpec {
            device: default.device,
            size: self.size.map(|count| count.0),
            kind: self.kind.map_or(default.kind, |name| name.0.to_lowercase()),
            iops: self.iops.map(|count| count.0),
            throughput: self.throughput.map(|count| count.0),
            snapshot: self.snapshot_id.map(|name| name.0.to_lowercase()),
            encrypted: self.encrypted.map_or(default.encrypted, |flag| flag.0),
            kms_key: self.kms_key_id.map(|name| name.0),
            delete_on_termination: (self.delete_on_termination)
                .map_or(default.delete_on_termination, |flag| flag.0),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::input::read_ensure;

    #[test]
    fn a_bad_volume_is_refused_with_its_path() {
        let good = json!({"device": "sdf", "size": "10"});
        let many: Vec<_> =
            ('a'..='z').map(|c| json!({"device": format!("xvdb{c}"), "size": 1})).collect();
        for (volumes, message) in [
            (good.clone(), ": expected a list, found an object"),
            (json!([["sdf", 10]]), "[0]: expected an object with fields, found a list"),
            (json!([good, {"device": "sdg", "size": 70000}]), "[1].size: 70000 is outside"),
            (json!([{"device": "sdf", "size": "big"}]), "[0].size: \"big\" is not a whole number"),
            (json!([{"device": "nvme1n1", "size": 1}]), "[0].device: \"nvme1n1\" is not"),
            (json!([{"device": "sdf", "snapshot": "a"}]), "[0].snapshot: unknown field"),
            (json!([good, {"device": "xvdf", "size": 1}]), "[1]: /dev/xvdf is the same slot"),
            (
                json!([{"device": "sdf", "volume_id": "snap-0a1a1a1a"}]),
                "[0].volume_id: \"snap-0a1a1a1a\" is not",
            ),
            (
                json!([{"device": "sdf", "volume_id": "vol-0a1a1a1a", "pool": "a"}]),
                "[0].pool: cannot go with volume_id",
            ),
            (
                json!([{"device": "sdf", "pool": "a", "delete_on_termination": true}]),
                "[0].delete_on_termination: cannot go with pool",
            ),
            (
                json!([{"device": "sdf", "size": 1, "tags": {"usher:pool": "a"}}]),
                "[0].tags.usher:pool: a key may not",
            ),
            (
                json!([{"device": "sdf", "volume_id": "vol-0a1a1a1a"}, {"device": "sdg", "volume_id": "VOL-0A1A1A1A"}]),
                "[1]: vol-0a1a1a1a is asked for twice",
            ),
            (json!(many), "[25]: an instance may have up to 25 volumes"),
        ] {
            let input = json!({"instance": {"id": "i-0abc1234", "volumes": volumes}});
            let found = read_ensure(&input).expect_err(message).message;
            assert!(found.starts_with(&format!("instance.volumes{message}")), "{found}");
        }
    }
}
