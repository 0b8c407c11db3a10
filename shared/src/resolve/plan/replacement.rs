//! Differences that no call can apply to a running instance.

use crate::model::text::{group_command, joined};
use crate::model::{Code, Difference, Failure, Instance, InstanceId, InstanceSpec};

/// Every such difference, with the refusal.
pub(crate) fn of_instance(
    instance: &Instance,
    group: Option<&str>,
    wanted: &InstanceSpec,
) -> Option<(Vec<Difference>, Failure)> {
    let build = &instance.build;
    let zone = wanted.zone.as_deref().filter(|zone| !zone.eq_ignore_ascii_case(&instance.zone));
    let fixed = [
        Difference::between("subnet_id", build.subnet.as_deref(), wanted.subnet.as_deref()),
        Difference::between("availability_zone", Some(&instance.zone), zone),
        Difference::between("image_id", build.image.as_deref(), wanted.image.as_deref()),
        Difference::between("key_name", build.key.as_deref(), wanted.key.as_deref()),
    ];
    // An instance that boots from instance store cannot be stopped at all.
    let replace = fixed.iter().any(Option::is_some) || build.instance_store_root;
    let resized = Difference::between(
        "instance_type",
        build.instance_type.as_deref(),
        wanted.instance_type.as_deref(),
    );
    let differences: Vec<Difference> = fixed.into_iter().chain([resized]).flatten().collect();
    if differences.is_empty() {
        return None;
    }
    let (id, fields) = (&instance.id, joined(&differences));
    let next = match group {
        Some(group) => format!(
            "Change the group's subnets or launch template. Then run `usher replace {id}`, or for every \
             member that differs, `{}`.",
            group_command("replace", group, " --drifted")
        ),
        None if replace => replace_standalone(id),
        None => format!(
            "Run `usher deregister {id}`, stop it, change its type, start it, then run `usher register {id}`."
        ),
    };
    let failure = match replace {
        true => Code::RequiresReplacement
            .because(format!("{id} must be replaced, so nothing was applied: {fields}"), next),
        false => Code::RequiresStop.because(
            format!("{id} must be stopped to change, so nothing was applied: {fields}"),
            next,
        ),
    };
    Some((differences, failure))
}

/// The steps, which no command takes for an instance that is in no group.
pub(crate) fn replace_standalone(id: &InstanceId) -> String {
    format!(
        "Launch a new instance as wanted, run `usher register NEW` with the same balancers, then `usher deregister {id}`, \
         and only then terminate {id}."
    )
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::execution::fixtures::{ID, instance, with};
    use crate::model::Subject;

    #[test]
    fn only_the_type_can_change_without_replacement_and_only_if_the_instance_can_stop() {
        for (field, value, instance_store, expected) in [
            ("instance_type", "t3.small", false, None),
            ("instance_type", "t3.large", false, Some(Code::RequiresStop)),
            ("instance_type", "t3.large", true, Some(Code::RequiresReplacement)),
            ("image_id", "ami-0abc1234", false, Some(Code::RequiresReplacement)),
        ] {
            let input = crate::input::read_ensure(&json!({"instance": {"id": ID, field: value}}));
            let Subject::Instance(wanted) = input.expect("valid").subject else { panic!() };
            let instance = with(instance("running"), |it| {
                it.build.instance_type = Some("t3.small".into());
                it.build.instance_store_root = instance_store;
            });
            assert_eq!(
                of_instance(&instance, None, &wanted).map(|it| it.1.code),
                expected,
                "{value}"
            );
        }
    }
}
