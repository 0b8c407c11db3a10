//! Rules about pools of volumes, and about volumes that nothing uses.

use std::collections::BTreeSet;

use super::permissions::tag_resources;
use super::some_of;
use crate::diagnose::Finding;
use crate::diagnose::FindingCode::{
    DeletedOnTermination, LaunchesFirst, PoolTooSmall, UnattachedVolumes, VolumeNotOptedIn,
    VolumePool, WarmPoolKeepsVolumes,
};
use crate::diagnose::facts::GroupFacts;
use crate::model::tags::{self, MANAGED_BY, POOL};
use crate::model::text::joined;
use crate::model::{DescribedVolume, Stack, Volume, VolumeState};

/// Each of the group's pools, with its volumes. None if they could not be read.
fn pools(facts: &GroupFacts) -> Vec<(&str, Vec<&DescribedVolume>)> {
    let Some(listed) = &facts.pool_volumes else { return Vec::new() };
    let of = |name| {
        listed
            .iter()
            .filter(|it| it.pool() == Some(name) && it.state != VolumeState::Gone)
            .collect()
    };
    BTreeSet::from_iter(facts.owner.options.volumes.pools())
        .into_iter()
        .map(|name| (name, of(name)))
        .collect()
}

pub(super) fn by_zone(facts: &GroupFacts) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (name, volumes) in pools(facts) {
        for zone in
            BTreeSet::from_iter(facts.group.zones.iter().chain(volumes.iter().map(|it| &it.zone)))
        {
            let there = Vec::from_iter(volumes.iter().filter(|it| it.zone == *zone));
            let listed = Vec::from_iter(there.iter().map(|it| {
                match joined(it.attachments.iter().map(|at| &at.instance)) {
                    none if none.is_empty() => format!("{} (unattached)", it.id),
                    holders => format!("{} ({holders})", it.id),
                }
            }));
            let free = there.iter().filter(|it| it.is_free()).count();
            let ids =
                if there.is_empty() { String::new() } else { format!(": {}", some_of(&listed)) };
            let message =
                format!("pool {name} has {free} of {} volumes free in {zone}{ids}", there.len());
            findings.push(
                VolumePool
                    .note(message, "Nothing. Each new member needs a volume in its own zone."),
            );
        }
    }
    findings
}

/// Auto Scaling spreads members evenly, and may put the odd ones in any zone.
pub(super) fn too_small(facts: &GroupFacts) -> Vec<Finding> {
    let (group, mut findings) = (&facts.group, Vec::new());
    let members =
        usize::try_from(group.desired).unwrap_or(0).div_ceil(group.zones.len().max(1)).max(1);
    for (name, volumes) in pools(facts) {
        if volumes.is_empty() {
            let message = format!("no volume is tagged {POOL}={name}, so no new member gets one");
            findings
                .push(PoolTooSmall.error(message, "Check the pool's name, or tag its volumes."));
            continue;
        }
        let needed = members * facts.owner.options.volumes.pools().filter(|it| *it == name).count();
        for zone in &group.zones {
            let count = volumes.iter().filter(|it| it.zone == *zone).count();
            findings.extend((count < needed).then(|| {
                PoolTooSmall.warning(
                    format!("pool {name} has {count} of the {needed} volumes that the group may need in {zone}"),
                    "Add volumes there, or take the zone out of the group.",
                )
            }));
        }
    }
    findings
}

pub(super) fn not_opted_in(facts: &GroupFacts) -> Vec<Finding> {
    let stack = &facts.owner.stack;
    let finding = |(name, volumes): (&str, Vec<&DescribedVolume>)| {
        let ids = Vec::from_iter(
            volumes
                .iter()
                .filter(|it| !tags::grants_writes(&it.tags, stack))
                .map(|it| it.id.clone()),
        );
        (!ids.is_empty() && facts.owner.is_managed()).then(|| {
            let message = format!("{MANAGED_BY}={stack} is missing from {} in pool {name}, so IAM will not let Usher attach that", some_of(&ids));
            VolumeNotOptedIn.error(message, "Tag each one.").run(tag_resources(&ids, stack))
        })
    };
    pools(facts).into_iter().filter_map(finding).collect()
}

pub(super) fn deleted_on_termination(facts: &GroupFacts) -> Vec<Finding> {
    let finding = |volume: &DescribedVolume| {
        let at = volume.attachments.iter().find(|at| at.delete_on_termination)?;
        let message = format!(
            "{} is in a pool, and would be deleted when {} is terminated",
            volume.id, at.instance
        );
        Some(DeletedOnTermination.error(message, "Set its DeleteOnTermination to false.").run(format!(
            "aws ec2 modify-instance-attribute --instance-id {} --block-device-mappings 'DeviceName={},Ebs={{DeleteOnTermination=false}}'",
            at.instance, at.device
        )))
    };
    pools(facts).into_iter().flat_map(|(_, volumes)| volumes).filter_map(finding).collect()
}

pub(super) fn launches_first(facts: &GroupFacts) -> Vec<Finding> {
    if !facts.owner.options.volumes.has_pool() {
        return Vec::new();
    }
    let effect = "so a replacement cannot get the old member's volume";
    let order = facts.launch_order;
    let policy = order.policy_launches_first.then(|| {
        LaunchesFirst
            .error(
                format!("the instance maintenance policy launches before it terminates, {effect}"),
                "Set its minimum healthy percentage below 100, and its maximum to 100.",
            )
            .run(facts.command(
                "update-auto-scaling-group",
                "--instance-maintenance-policy MinHealthyPercentage=90,MaxHealthyPercentage=100",
            ))
    });
    let capacity = order.capacity_rebalance.then(|| {
        LaunchesFirst
            .warning(
                format!("Capacity Rebalancing launches before it terminates, {effect}"),
                "Turn it off.",
            )
            .run(facts.command("update-auto-scaling-group", "--no-capacity-rebalance"))
    });
    let zones = (facts.group.zones.len() > 1 && !facts.group.suspended.contains("AZRebalance"))
        .then(|| {
            LaunchesFirst
                .warning(
                    format!("AZRebalance launches in another zone before it terminates, {effect}"),
                    "Suspend it.",
                )
                .run(facts.command("suspend-processes", "--scaling-processes AZRebalance"))
        });
    [policy, capacity, zones].into_iter().flatten().collect()
}

pub(super) fn warm_pool(facts: &GroupFacts) -> Vec<Finding> {
    Vec::from_iter((facts.group.has_warm_pool && facts.owner.options.volumes.has_pool()).then(|| {
        WarmPoolKeepsVolumes.note(
            "a member that returns to the warm pool keeps its volume there, and no other instance can have it",
            "Leave ReuseOnScaleIn off, or keep spare volumes in the pool.",
        )
    }))
}

/// `made` is every volume that the stack has made.
pub(in crate::diagnose) fn unattached(made: &[Volume], stack: &Stack) -> Option<Finding> {
    let unused = Vec::from_iter(made.iter().filter(|it| it.is_free() && it.pool().is_none()));
    let describe = |it: &&Volume| {
        let instance =
            it.tags.get(Volume::INSTANCE_TAG).map_or("an unknown instance", String::as_str);
        format!("{} ({} GiB, made for {instance})", it.id, it.size)
    };
    (!unused.is_empty()).then(|| {
        let message = format!("the stack {stack} has made volumes that nothing uses: {}", some_of(&Vec::from_iter(unused.iter().map(describe))));
        UnattachedVolumes.note(message, format!("Delete those that you do not need, or put them in a pool with {POOL}.")).run(format!(
            "aws ec2 describe-volumes --filters Name=status,Values=available Name=tag:{MANAGED_BY},Values={stack} Name=tag-key,Values={}",
            Volume::TOKEN_TAG
        ))
    })
}
