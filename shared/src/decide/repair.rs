//! What a sweep makes of an instance's record.

use std::collections::BTreeSet;

use super::admission::leaving_by_record;
use crate::model::{
    DesiredStateChange, Hook, Instance, InstanceRecord, InstanceState, Lifecycle, RunningExecution,
    Settings, Span, Stack, Time, Transition, Volume, VolumeRecord, VolumeState, Workflow, tags,
};

/// More repairs than this within [`REPAIR_WINDOW`] would be a fight with another tool.
pub(crate) const MOST_REPAIRS: usize = 3;
const REPAIR_WINDOW: Span = Span::hours(6);

/// After this long a member has served without its volumes, and counts as an old one.
const NEW_FOR: Span = Span::hours(12);

pub(crate) fn recent(repairs: &BTreeSet<Time>, now: Time) -> BTreeSet<Time> {
    repairs.iter().copied().filter(|at| now - *at < REPAIR_WINDOW).collect()
}

/// An execution that is only throttled may come back, and needs its attempts if it does.
pub(crate) fn is_long_dead(run: &RunningExecution, now: Time) -> bool {
    now - run.seen > Span::hours(1)
}

/// Whether it is staying, and no execution is at work on it.
pub(crate) fn is_at_rest(record: &InstanceRecord, instance: &Instance, now: Time) -> bool {
    !record.has_running_execution(now) && leaving_by_record(record, Some(instance), now).is_none()
}

/// Whether a member in service is new, was launched to have volumes, and never got them from Usher.
/// Tags reach a member only at its launch, so its own show what the group asked for then.
pub(crate) fn missed_its_launch(
    record: &InstanceRecord,
    instance: &Instance,
    settings: &Settings,
    now: Time,
) -> bool {
    let unfinished = record.runs.values().any(|run| run.workflow == Workflow::Launch);
    !settings.volumes.is_empty()
        && Settings::read(&instance.tags, "").0.volumes == settings.volumes
        && is_new(instance, now)
        && (record.intent.is_none() || unfinished)
        && record.hold.is_none()
}

pub(crate) fn is_new(instance: &Instance, now: Time) -> bool {
    now - instance.launched < NEW_FOR
}

/// Whether the record shows that the instance has been in service.
pub(crate) fn has_served(record: &InstanceRecord) -> bool {
    let by_hook =
        |it: &DesiredStateChange| matches!(it.workflow, Workflow::Launch | Workflow::Terminate);
    record.intent.as_ref().is_some_and(by_hook)
        || !record.memberships.is_empty()
        || !record.taken_from.is_empty()
}

/// Whether an instance started too long ago to be still waiting on `hook` with no heartbeat.
pub(crate) fn has_outlived(instance: &Instance, hook: &Hook, now: Time) -> bool {
    now - instance.launched > hook.heartbeat_timeout + Span::minutes(2)
}

/// The transition and the destination that the lost event would have given.
pub(crate) fn lifecycle_action(
    lifecycle: &Lifecycle,
    has_served: bool,
) -> (Transition, Option<&'static str>) {
    match lifecycle.0.as_str() {
        "Pending:Wait" => (Transition::Launch, None),
        // A new instance and a returning one wait in the same state. Only the second has served.
        "Warmed:Pending:Wait" if has_served => (Transition::Terminate, Some("WarmPool")),
        "Warmed:Pending:Wait" => (Transition::Launch, Some("WarmPool")),
        "ReplacingRootVolume:Wait" => (Transition::Terminate, Some("AutoScalingGroup")),
        _ => (Transition::Terminate, None),
    }
}

pub(crate) fn may_have_leaked(record: &VolumeRecord) -> bool {
    !record.handed_over && !record.gone && !record.keep
}

/// By then the volume, and its instance, would show if they existed.
pub(crate) fn has_settled(record: &VolumeRecord, now: Time) -> bool {
    now - record.since > Span::hours(1)
}

/// EC2 forgets a terminated instance after about an hour, and may not yet show a new one.
pub(crate) fn is_terminated(instance: Option<&Instance>, record: &VolumeRecord, now: Time) -> bool {
    instance
        .map_or(has_settled(record, now), |instance| instance.state == InstanceState::Terminated)
}

/// Tags alone prove nothing, since anyone can set them. They must match what the table recorded.
pub(crate) fn is_recorded(volume: &Volume, record: &VolumeRecord, stack: &Stack) -> bool {
    volume.tags.get(Volume::TOKEN_TAG) == Some(&record.client_token)
        && record.volume.as_ref().is_none_or(|id| *id == volume.id)
        && tags::grants_writes(&volume.tags, stack)
}

pub(crate) fn is_unused(volume: &Volume) -> bool {
    volume.state == VolumeState::Available && volume.attachments.is_empty()
}
