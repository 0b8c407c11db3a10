//! Whether a member's volumes would reach its replacement, and whether they have.

use crate::model::tags::{self, MANAGED_BY};
use crate::model::text::{group_command, joined};
use crate::model::{Code, DescribedVolume, ExistingVolume, Failure, InstanceId, Stack};

/// The volumes of the group's pools that `id` has.
pub(in crate::replace) fn of_member<'a>(
    id: &InstanceId,
    wanted: &[ExistingVolume],
    listed: &'a [DescribedVolume],
) -> Vec<&'a DescribedVolume> {
    let is_wanted = |volume: &DescribedVolume| wanted.iter().any(|it| it.source.includes(volume));
    listed.iter().filter(|it| is_wanted(it) && it.attachment_to(id).is_some()).collect()
}

pub(in crate::replace) fn check_old(
    (group, old): (&str, &InstanceId),
    volumes: &[&DescribedVolume],
    stack: &Stack,
) -> Result<(), Failure> {
    for volume in volumes {
        let cause = if volume.attachment_to(old).is_some_and(|at| at.delete_on_termination) {
            "would be deleted with it".to_owned()
        } else if !tags::grants_writes(&volume.tags, stack) {
            format!("is not tagged {MANAGED_BY}={stack}, so its replacement could not have it")
        } else {
            continue;
        };
        return Err(Code::CannotReplace.because(
            format!("{old} is not terminated, because its volume {} {cause}", volume.id),
            format!("`{}` has the command that corrects this.", group_command("check", group, "")),
        ));
    }
    Ok(())
}

/// `expected` is what `old` had, as far as this run saw it.
pub(in crate::replace) fn check_new(
    (old, new): (&InstanceId, &InstanceId),
    wanted: &[ExistingVolume],
    volumes: &[&DescribedVolume],
    expected: &[String],
) -> Result<(), Failure> {
    if volumes.len() < wanted.len() {
        return Err(Code::VolumeFailed.because(
            format!("{new} is in service without its volumes"),
            format!("`usher history {new}` has the cause."),
        ));
    }
    match joined(expected.iter().filter(|id| volumes.iter().all(|it| it.id != **id))) {
        none if none.is_empty() => Ok(()),
        missing => Err(Code::VolumeFailed.because(
            format!("{new} has {}, and not {missing}, which {old} had", joined(volumes.iter().map(|it| &it.id))),
            "It may be in another zone. If it can do without that data, run this again for the other members.",
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::VolumeSource;
    use crate::model::fixtures::pool_volume;

    fn id(text: &str) -> InstanceId {
        text.parse().expect("an id")
    }

    #[test]
    fn a_replacement_must_have_the_old_members_volume() {
        let (old, new) = (&id("i-0a1a1a1a"), &id("i-0b2b2b2b"));
        let wanted = [ExistingVolume {
            device: "sdf".parse().expect("a device"),
            source: VolumeSource::Pool("kafka".into()),
        }];
        let listed =
            [pool_volume("vol-1", "a", None), pool_volume("vol-2", "a", Some(new.as_str()))];
        let volumes = of_member(new, &wanted, &listed);
        let check = |volumes, had: &str| {
            check_new((old, new), &wanted, volumes, &[had.into()]).map_err(|it| it.message)
        };
        assert_eq!(check(&volumes, "vol-2"), Ok(()));
        assert_eq!(
            check(&volumes, "vol-1"),
            Err("i-0b2b2b2b has vol-2, and not vol-1, which i-0a1a1a1a had".into())
        );
        assert_eq!(check(&[], "vol-1"), Err("i-0b2b2b2b is in service without its volumes".into()));
    }
}
