//! Volumes go to new members only, and go when their instances do.

use super::observed::Observed;
use super::script::asks_for_volumes;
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
    let leaked = account.volumes.iter().filter(|(_, volume)| {
        let tag_owner = volume.tags.get("usher:instance").and_then(|id| account.instances.get(id));
        // While its instance lives, a sweep must leave it alone.
        volume.state != "deleted" && tag_owner.is_none_or(|instance| instance.state == "terminated")
    });
    leaked.map(|(id, _)| format!("{id} has outlived its instance")).collect()
}
