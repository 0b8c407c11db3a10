//! The input of `ensure`.

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::classic::ClassicInput;
use super::request::{invalid, timeout};
use super::volume::{VolumeInput, read_volumes};
use super::{Duration, Flag, Limit, List, Name, check_limits, from_value, from_value_at};
use crate::model::{
    EnsureRequest, Failure, GroupSpec, InstanceId, InstanceSpec, Options, Subject, text,
};

const SUBJECTS: [&str; 3] = ["group", "instance", "classic_load_balancer"];

/// Whether a document is meant for `ensure`.
pub fn is_ensure(value: &Value) -> bool {
    let fields = value.as_object().into_iter().flatten();
    fields
        .filter(|(_, value)| value.is_object())
        .any(|(field, _)| text::nearest(field, SUBJECTS).is_some())
}

pub fn read_ensure(input: &Value) -> Result<EnsureRequest, Failure> {
    read_ensure_and_options(input).map(|(request, _)| request)
}

pub(crate) fn read_ensure_and_options(input: &Value) -> Result<(EnsureRequest, Options), Failure> {
    check_limits(input, Limit::Input)?;
    let given: Vec<&str> =
        SUBJECTS.into_iter().filter(|subject| !input[subject].is_null()).collect();
    if given.len() > 1 {
        return Err(invalid(
            given[1],
            &format!("an input has one subject, and this has {}", given.join(" and ")),
        ));
    }
    for subject in given {
        from_value_at::<IgnoredAny>(subject, &input[subject])?;
    }
    let input: EnsureInput = from_value(input)?;
    let mut options = Options::default();
    let subjects = [
        input.group.map(GroupInput::into_subject),
        input.instance.map(|it| it.into_subject(&mut options)),
        input.classic_load_balancer.map(ClassicInput::into_subject),
    ];
    let none =
        || Failure::invalid(format!("there is no subject; give one of {}", text::joined(SUBJECTS)));
    let request = EnsureRequest {
        subject: subjects.into_iter().flatten().next().ok_or_else(none)??,
        timeout: timeout(input.timeout, None)?,
        force: input.force.is_some_and(|flag| flag.0),
        dry_run: input.dry_run.is_some_and(|flag| flag.0),
    };
    Ok((request, options))
}

/// The input of `ensure`, with exactly one subject. A field that is left out is left alone.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EnsureInput {
    group: Option<GroupInput>,
    instance: Option<InstanceInput>,
    classic_load_balancer: Option<ClassicInput>,
    /// How long to wait in all, up to 24 hours. The default is 20 minutes.
    timeout: Option<Duration>,
    /// Change health checks even if Auto Scaling would then replace instances.
    force: Option<Flag>,
    /// Report what would change, and change nothing.
    dry_run: Option<Flag>,
}

/// An Auto Scaling group.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct GroupInput {
    name: Name,
    /// Checks to add to those that the group has: `ELB`, `EBS`, `VPC_LATTICE`. `EC2` alone clears them.
    health_check_type: Option<List<String>>,
    health_check_grace_period: Option<Duration>,
}

impl GroupInput {
    fn into_subject(self) -> Result<Subject, Failure> {
        let checks = self.health_check_type.map(|checks| checks.0.join(",").parse());
        Ok(Subject::Group(GroupSpec {
            name: self.name.0,
            health_checks: checks
                .transpose()
                .map_err(|cause: String| invalid("group.health_check_type", &cause))?,
            grace_period: self.health_check_grace_period.map(|period| period.0),
        }))
    }
}

/// An instance. A subnet, zone, image, key or type that differs is refused, and never applied.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct InstanceInput {
    #[schemars(with = "String")]
    id: InstanceId,
    subnet_id: Option<Name>,
    availability_zone: Option<Name>,
    image_id: Option<Name>,
    key_name: Option<Name>,
    instance_type: Option<Name>,
    /// Volumes to add. None is ever removed.
    #[serde(default)]
    #[schemars(with = "Option<Vec<VolumeInput>>")]
    volumes: Value,
}

impl InstanceInput {
    fn into_subject(self, options: &mut Options) -> Result<Subject, Failure> {
        let volumes = read_volumes("instance.volumes", &self.volumes)?;
        options.volumes = volumes.options;
        // AWS writes these in lower case, so another case must not read as a difference.
        let lower = |name: Option<Name>| name.map(|name| name.0.to_lowercase());
        Ok(Subject::Instance(InstanceSpec {
            id: self.id,
            subnet: lower(self.subnet_id),
            zone: self.availability_zone.map(|name| name.0),
            image: lower(self.image_id),
            key: self.key_name.map(|name| name.0),
            instance_type: lower(self.instance_type),
            volumes: volumes.new,
        }))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_list_of_checks_may_be_text_or_a_list() {
        let read = |checks: Value| {
            read_ensure(&json!({"group": {"name": " web ", "health_check_type": checks}}))
        };
        assert_eq!(read(json!("elb, EBS")), read(json!(["EBS", "ELB"])));
        assert_eq!(read(json!("ELB")).expect("valid").subject.name(), "web");
    }

    #[test]
    fn a_bad_input_is_refused_with_its_path() {
        for (input, message) in [
            (json!({"force": true}), "there is no subject"),
            (
                json!({"group": {}, "instance": {}}),
                "instance: an input has one subject, and this has group and instance",
            ),
            (json!({"groups": {}}), "groups: unknown field \"groups\"; did you mean group?"),
            (json!({"group": "web"}), "group: expected an object with fields, found text"),
            (
                json!({"group": ["web", "ELB", 5]}),
                "group: expected an object with fields, found a list",
            ),
            (json!({"group": {"name": " "}}), "group.name: must have 1 to 255 characters"),
            (
                json!({"group": {"name": "a", "health_check_type": "ALB"}}),
                "group.health_check_type: \"ALB\" is not",
            ),
            (
                json!({"instance": {"id": "i-0abc1234", "subnet": "a"}}),
                "instance.subnet: unknown field \"subnet\"; did you mean subnet_id?",
            ),
            (
                json!({"instance": {"id": "i-0abc1234", "image_id": []}}),
                "instance.image_id: expected a single value",
            ),
        ] {
            let failure = read_ensure(&input).expect_err(message);
            assert!(failure.message.starts_with(message), "{}", failure.message);
        }
    }
}
