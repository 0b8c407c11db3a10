//! Whether a member missed its launch hook.

use crate::model::{Instance, InstanceRecord, Settings, Span, Time, Workflow};

/// After this long a member has served without its volumes, and counts as an old one.
const NEW_FOR: Span = Span::hours(12);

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
