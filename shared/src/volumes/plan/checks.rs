//! What must hold before any volume is created.

use std::collections::BTreeSet;

use crate::model::tags::{self, MANAGED_BY};
use crate::model::text::joined;
use crate::model::{
    Code, Device, DeviceMapping, Difference, ExistingVolume, Failure, Instance, Snapshot, Stack,
    Volume, VolumeSource, VolumeSpec,
};

/// Refuses the root device, and a slot that holds a volume which Usher did not make for it.
pub(crate) fn slot(
    spec: &VolumeSpec,
    instance: &Instance,
    attached: &[Volume],
) -> Result<(), Failure> {
    let foreign = attached.iter().filter(|volume| !volume.was_made_for(&instance.id, &spec.device));
    free_slot(&spec.device, instance, foreign, "which Usher did not make")
}

/// The same for a volume that exists already. It is also refused if it is attached under another name.
pub(crate) fn slot_for_existing(
    ExistingVolume { device, source }: &ExistingVolume,
    instance: &Instance,
    attached: &[Volume],
) -> Result<(), Failure> {
    let foreign = attached.iter().filter(|volume| !source.includes(volume));
    let VolumeSource::Id(id) = source else {
        return free_slot(device, instance, foreign, &format!("which is not in {source}"));
    };
    let at = attached.iter().find(|it| it.id == *id).and_then(|it| it.attachment_to(&instance.id));
    match at.filter(|at| !device.shares_slot_with(&at.device)) {
        Some(at) => Err(Code::DeviceInUse.because(
            format!("{id} is attached to {} as {}, not as {device}", instance.id, at.device),
            "Name that device. Usher detaches no volume.",
        )),
        None => free_slot(device, instance, foreign, &format!("which is not {id}")),
    }
}

fn free_slot<'a>(
    device: &Device,
    instance: &Instance,
    mut foreign: impl Iterator<Item = &'a Volume>,
    remark: &str,
) -> Result<(), Failure> {
    let root = instance.build.root_device.iter().find(|root| device.shares_slot_with(root));
    let root = root.map(|root| format!("the root device {root}"));
    let holder = root.or_else(|| {
        foreign.find_map(|volume| {
            let at = &volume.attachment_to(&instance.id)?.device;
            device
                .shares_slot_with(at)
                .then(|| format!("{}, attached as {at}, {remark}", volume.id))
        })
    });
    holder.map_or(Ok(()), |holder| Err(in_use(device, instance, &holder)))
}

/// Refuses a slot that is mapped to an instance store, which holds it even if the instance type has
/// none. Of two `mappings` for one device name, the first counts.
pub(crate) fn instance_stores(
    spec: &VolumeSpec,
    instance: &Instance,
    mappings: &[DeviceMapping],
) -> Result<(), Failure> {
    let mut seen = BTreeSet::new();
    let holder = mappings
        .iter()
        .filter(|it| seen.insert(it.device.trim_start_matches("/dev/")))
        .find_map(|it| {
            let store =
                it.instance_store.as_ref().filter(|_| spec.device.shares_slot_with(&it.device))?;
            Some(format!("the instance store {store}, which {} maps to {}", it.source, it.device))
        });
    holder.map_or(Ok(()), |holder| Err(in_use(&spec.device, instance, &holder)))
}

pub(crate) fn in_use(device: &Device, instance: &Instance, holder: &str) -> Failure {
    Code::DeviceInUse.because(
        format!("the slot of {device} on {} is taken by {holder}", instance.id),
        "Choose a free device from /dev/sdf to /dev/sdp.",
    )
}

/// Refuses a volume that Usher made for the slot when something else was asked for.
pub(crate) fn matches_spec(spec: &VolumeSpec, volume: &Volume) -> Result<(), Failure> {
    let number = |field, actual: u64, wanted: Option<u32>| {
        let wanted = wanted.map(|it| it.to_string());
        Difference::between(field, Some(&actual.to_string()), wanted.as_deref())
    };
    // EC2 reports a key by its ARN, which ends in its id and says nothing of an alias.
    let key = spec.kms_key.as_deref().filter(|key| {
        !key.contains("alias/") && !volume.kms_key.as_ref().is_some_and(|arn| arn.ends_with(key))
    });
    let differences = [
        number("size", volume.size, spec.size),
        Difference::between("type", Some(&volume.kind), Some(&spec.kind)),
        number("iops", volume.iops, spec.iops),
        number("throughput", volume.throughput, spec.throughput),
        Difference::between("snapshot_id", volume.snapshot.as_deref(), spec.snapshot.as_deref()),
        // An account may encrypt every volume, asked or not.
        Difference::between(
            "encrypted",
            Some(&volume.encrypted.to_string()),
            spec.encrypted.then_some("true"),
        ),
        Difference::between("kms_key_id", volume.kms_key.as_deref(), key),
    ];
    let differences = joined(differences.iter().flatten());
    if differences.is_empty() {
        return Ok(());
    }
    Err(Code::DeviceInUse.because(
        format!("{} already has {}, whose {differences}", spec.device, volume.id),
        "Usher changes no existing volume: modify or delete it yourself, or choose another device.",
    ))
}

/// IAM would let the volume be created, and then not be attached.
pub(crate) fn opt_in(instance: &Instance, stack: Option<&Stack>) -> Result<(), Failure> {
    match stack.filter(|stack| !tags::grants_writes(&instance.tags, stack)) {
        Some(stack) => Err(Code::NotManaged.because(
            format!("{} is not itself tagged {MANAGED_BY}={stack}, so IAM will not let a volume be attached", instance.id),
            "Tag the instance, and set PropagateAtLaunch on its group's tag.",
        )),
        None => Ok(()),
    }
}

pub(crate) fn snapshot(
    spec: &VolumeSpec,
    id: &str,
    found: Option<&Snapshot>,
    stack: Option<&Stack>,
) -> Result<(), Failure> {
    let invalid = |cause: &str| Failure::invalid(format!("the volume at {}: {cause}", spec.device));
    let found = found.ok_or_else(|| invalid(&format!("{id} does not exist in this region")))?;
    if let Some(stack) = stack.filter(|stack| !tags::grants_writes(&found.tags, stack)) {
        return Err(Code::NotManaged.because(
            format!("{id}, for {}, is not tagged {MANAGED_BY}={stack}", spec.device),
            "Tag the snapshot, if any instance of this stack may read it.",
        ));
    }
    if !found.complete {
        return Err(invalid(&format!("{id} is not completed")));
    }
    if let Some(size) = spec.size.filter(|size| u64::from(*size) < found.size) {
        return Err(invalid(&format!("size: {size} is less than the {} GiB of {id}", found.size)));
    }
    let sized = VolumeSpec { size: spec.size.or(found.size.try_into().ok()), ..spec.clone() };
    sized.check().map_err(|(field, cause)| invalid(&format!("{field}: {cause}")))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::execution::fixtures::{instance, with};
    use crate::model::Code::{DeviceInUse, InvalidInput, NotManaged};
    use crate::volumes::plan::tests::{attached_as, spec, volume};

    #[test]
    fn a_slot_must_be_free_or_hold_ushers_own_volume() {
        let foreign = |device| with(attached_as(device, true), |it| it.tags.clear());
        for (root, attached, expected) in [
            ("/dev/xvda", attached_as("/dev/sdf", true), None),
            ("/dev/xvda", foreign("/dev/sdg"), None),
            ("/dev/xvda", foreign("/dev/xvdf"), Some(DeviceInUse)),
            ("/dev/xvdf", foreign("/dev/sdg"), Some(DeviceInUse)),
        ] {
            let instance = with(instance("running"), |it| it.build.root_device = Some(root.into()));
            assert_eq!(
                slot(&spec("size=10"), &instance, &[attached]).err().map(|it| it.code),
                expected
            );
        }
    }

    #[test]
    fn an_existing_volume_must_be_what_is_asked_for() {
        for (tag, fits) in [("size=10", true), ("size=11", false), ("size=10 type=gp2", false)] {
            let volume = volume(crate::model::VolumeState::Available);
            assert_eq!(matches_spec(&spec(tag), &volume).is_ok(), fits, "{tag}");
        }
    }

    #[test]
    fn a_snapshot_must_exist_be_tagged_be_complete_and_fit() {
        let stack = Stack::default();
        let tags = tags::Tags::from([(MANAGED_BY.into(), stack.to_string())]);
        let good = Snapshot { size: 10, complete: true, tags };
        for (found, expected) in [
            (Some(good.clone()), None),
            (None, Some(InvalidInput)),
            (Some(with(good.clone(), |it| it.tags.clear())), Some(NotManaged)),
            (Some(Snapshot { complete: false, ..good.clone() }), Some(InvalidInput)),
            (Some(Snapshot { size: 11, ..good }), Some(InvalidInput)),
        ] {
            let checked = snapshot(&spec("size=10"), "snap-1", found.as_ref(), Some(&stack));
            assert_eq!(checked.err().map(|it| it.code), expected, "{found:?}");
        }
    }
}
