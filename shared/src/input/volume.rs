//! The volumes in an input of `ensure`.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::request::invalid;
use super::typed::kind;
use super::{Count, Flag, Name, from_value_at};
use crate::model::{Failure, VolumeSpec};

/// An EBS volume to create and attach, unless Usher already has.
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
}

/// Reads the list that stands at `path`.
pub(super) fn read_volumes(path: &str, list: &Value) -> Result<Vec<VolumeSpec>, Failure> {
    let items = match list {
        Value::Null => return Ok(Vec::new()),
        Value::Array(items) => items,
        other => return Err(invalid(path, &format!("expected a list, found {}", kind(other)))),
    };
    let mut specs = Vec::new();
    for (index, item) in items.iter().enumerate() {
        let path = format!("{path}[{index}]");
        let spec = from_value_at::<VolumeInput>(&path, item)?.into_spec(&path)?;
        spec.fits_beside(&specs).map_err(|cause| invalid(&path, &cause))?;
        specs.push(spec);
    }
    Ok(specs)
}

impl VolumeInput {
    fn into_spec(self, path: &str) -> Result<VolumeSpec, Failure> {
        let bad_field =
            |(field, cause): (&str, String)| invalid(&format!("{path}.{field}"), &cause);
        let default =
            VolumeSpec::at(self.device.0.parse().map_err(|it| bad_field(("device", it)))?);
        let spec = VolumeSpec {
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
        };
        spec.check().map_err(bad_field)?;
        Ok(spec)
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
            (json!(many), "[25]: an instance may have up to 25 volumes"),
        ] {
            let input = json!({"instance": {"id": "i-0abc1234", "volumes": volumes}});
            let found = read_ensure(&input).expect_err(message).message;
            assert!(found.starts_with(&format!("instance.volumes{message}")), "{found}");
        }
    }
}
