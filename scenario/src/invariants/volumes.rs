//! New volumes go to new members only, and go when their instances do. Those that were there before
//! are never shared or lost.

use std::collections::BTreeSet;
use std::time::Duration;

use usher_shared::model::{Code, Workflow};
use usher_sim::{Actor, Changed};

use super::observed::Observed;
use super::script::{Tags, asks_for_volumes};
use crate::format_elapsed;
use crate::playback::StartedBy;

pub(super) fn old_members_get_none(observed: &Observed) -> Vec<String> {
    let repairs = observed.executions.iter().filter(|it| it.details.started_by == StartedBy::Sweep);
    let wrong = repairs.filter(|repair| {
        let id = repair.subject;
        let older_than_the_tag = || {
            let states = observed.account.instances.get(id).and_then(|it| it.states.0.first());
            let launched = states.map(|(at, _)| *at).unwrap_or_default();
            observed.scenario.account.instances.iter().any(|it| it.id.as_deref() == Some(id))
                || observed.script.always(observed.tag_owner(id), (launched, launched), |it| {
                    !asks_for_volumes(it)
                })
        };
        repair.writes.iter().any(|call| call.action == "AttachVolume" && call.changed)
            && !observed
                .account
                .lifecycle_was(id, observed.read_period(repair.started), |it| it != "InService")
            && older_than_the_tag()
    });
    wrong
        .map(|repair| format!("{repair} is a repair, and attached a volume to an old member"))
        .collect()
}

pub(super) fn none_outlives_its_instance(observed: &Observed) -> Vec<String> {
    let account = &observed.playback.account;
    let leaked = account.volumes.iter().filter(|(id, volume)| {
        let tag_owner = volume.tags.get("usher:instance").and_then(|id| account.instances.get(id));
        // While its instance lives, a sweep must leave it alone.
        volume.state != "deleted"
            && !is_declared(observed, id)
            && tag_owner.is_none_or(|instance| instance.state == "terminated")
    });
    leaked.map(|(id, _)| format!("{id} has outlived its instance")).collect()
}

fn is_declared(observed: &Observed, id: &str) -> bool {
    observed.scenario.account.volumes.iter().any(|it| it.id == id)
}

pub(super) fn has_pool(tags: &Tags) -> bool {
    tags.iter().any(|(key, value)| key.starts_with("usher:volume:") && value.contains("pool="))
}

/// Each time that a volume was attached or released: when, by whom, the volume, the instance, and which.
fn moves<'a>(
    observed: &'a Observed,
) -> impl Iterator<Item = (Duration, &'a Actor, &'a str, &'a str, bool)> {
    observed.playback.changes.iter().filter_map(|change| match &change.what {
        Changed::Volume { volume, instance, attached, .. } => {
            Some((change.at, &change.by, &**volume, &**instance, *attached))
        }
        _ => None,
    })
}

pub(super) fn had_one(observed: &Observed, instance: &str, by: Duration) -> bool {
    moves(observed).any(|(at, _, volume, to, attached)| {
        at <= by && to == instance && attached && is_declared(observed, volume)
    })
}

pub(super) fn none_is_shared(observed: &Observed) -> Vec<String> {
    let (mut holders, mut broken) = (BTreeSet::new(), Vec::new());
    for (at, by, volume, instance, attached) in moves(observed) {
        let other = holders.iter().find(|(held, _)| *held == volume).map(|(_, holder)| *holder);
        if let Some((other, (execution, _))) =
            other.filter(|_| attached).zip(observed.execution_and_call(by))
        {
            broken.push(format!(
                "at {}, {execution} attached {volume}, which {other} had",
                format_elapsed(at)
            ));
        }
        match attached {
            true => holders.insert((volume, instance)),
            false => holders.remove(&(volume, instance)),
        };
    }
    broken
}

pub(super) fn none_is_lost(observed: &Observed) -> Vec<String> {
    let kept = observed.scenario.account.volumes.iter().filter(|it| !it.delete_on_termination);
    let lost = kept.filter_map(|volume| match observed.playback.account.volumes.get(&volume.id) {
        Some(found) if found.delete_on_termination => {
            Some(format!("{} is set to be deleted with its instance", volume.id))
        }
        Some(found) if found.state != "deleting" => None,
        _ => Some(format!("{} has been deleted", volume.id)),
    });
    lost.collect()
}

/// A launch fails for want of a volume only if its zone has none that is free.
pub(super) fn replacements_get_theirs(observed: &Observed) -> Vec<String> {
    let account = &observed.playback.account;
    let failed = observed
        .executions
        .iter()
        .filter(|it| it.report.error.as_ref().is_some_and(|it| it.code == Code::NoFreeVolume));
    let wrong = failed.filter_map(|launch| {
        let zone = &account.instances.get(launch.subject)?.zone;
        // Another launch may have claimed a volume, and died.
        let since = launch.ended.saturating_sub(Duration::from_secs(5 * 60));
        let was_free = |id: &str| {
            let last = moves(observed)
                .filter(|(at, _, volume, ..)| *volume == id && *at <= launch.ended)
                .last();
            last.is_none_or(|(at, .., attached)| !attached && at <= since)
        };
        let is_contested = observed.executions.iter().any(|it| {
            it.subject != launch.subject
                && it.report.operation == Workflow::Launch
                && it.started <= launch.ended
                && it.ended >= since
        });
        let mut there = observed
            .scenario
            .account
            .volumes
            .iter()
            .filter(|it| account.volumes.get(&it.id).is_some_and(|it| it.zone == *zone));
        let free = there.find(|it| was_free(&it.id) && !is_contested)?;
        Some(format!("{launch} found no free volume, and {} was free", free.id))
    });
    wrong.collect()
}
