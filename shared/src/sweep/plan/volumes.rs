//! Which volumes were left behind by a terminated instance, and may be deleted.

use crate::model::{
    Instance, InstanceId, InstanceRecord, InstanceState, Pauses, Span, Stack, Time, Volume,
    VolumeRecord, tags,
};

/// This long after a volume was recorded, EC2 would show it and its instance if they existed.
const VISIBLE_AFTER: Span = Span::hours(1);

/// The volume's instance, if the volume may have been left behind and work on it is not paused.
pub(crate) fn instance_to_check(
    volume: &VolumeRecord,
    instance: &InstanceRecord,
    pauses: &Pauses,
) -> Option<InstanceId> {
    let check = volume.may_have_leaked() && pauses.since(instance.group.as_deref()).is_none();
    volume.instance.parse().ok().filter(|_| check)
}

/// EC2 forgets a terminated instance after about an hour, and may not yet show a new one.
pub(crate) fn is_terminated(instance: Option<&Instance>, record: &VolumeRecord, now: Time) -> bool {
    instance.map_or(would_be_visible(record, now), |it| it.state == InstanceState::Terminated)
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct CleanUp<'a> {
    /// Volume ids.
    pub delete: Vec<&'a str>,
    /// Only once EC2 no longer lists the volume, so a later sweep than the one that deleted it.
    pub mark_gone: bool,
}

/// `found` are the volumes that are tagged with the terminated instance's id.
pub(crate) fn clean_up<'a>(
    record: &VolumeRecord,
    found: &'a [Volume],
    stack: &Stack,
    now: Time,
) -> CleanUp<'a> {
    let ours: Vec<&Volume> = found.iter().filter(|it| matches_record(it, record, stack)).collect();
    let unused = ours.iter().filter(|it| it.is_free() && it.pool().is_none());
    CleanUp {
        delete: unused.map(|volume| volume.id.as_str()).collect(),
        mark_gone: ours.is_empty() && would_be_visible(record, now),
    }
}

fn would_be_visible(record: &VolumeRecord, now: Time) -> bool {
    now - record.since > VISIBLE_AFTER
}

/// Tags alone prove nothing, since anyone can set them. They must match what the table recorded.
fn matches_record(volume: &Volume, record: &VolumeRecord, stack: &Stack) -> bool {
    volume.tags.get(Volume::TOKEN_TAG) == Some(&record.client_token)
        && record.volume.as_ref().is_none_or(|id| *id == volume.id)
        && tags::grants_writes(&volume.tags, stack)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::VolumeState;
    use crate::model::fixtures::{self, id, instance};

    const SOON: Time = Time(3600);
    const LATER: Time = Time(3601);

    fn record() -> VolumeRecord {
        VolumeRecord {
            instance: id().to_string(),
            client_token: "token".into(),
            volume: Some("vol-1".into()),
            ..VolumeRecord::default()
        }
    }

    fn volume(id: &str, token: &str, stack: &str, state: VolumeState) -> Volume {
        Volume {
            tags: fixtures::tags(&[(Volume::TOKEN_TAG, token), (tags::MANAGED_BY, stack)]),
            ..fixtures::volume(id, state)
        }
    }

    #[test]
    fn a_volume_that_is_attached_gone_or_meant_to_stay_is_not_checked() {
        for (record, paused, checked) in [
            (record(), false, true),
            (record(), true, false),
            (VolumeRecord { handed_over: true, ..record() }, false, false),
            (VolumeRecord { gone: true, ..record() }, false, false),
            (VolumeRecord { keep: true, ..record() }, false, false),
        ] {
            let pauses = Pauses { all: paused.then_some(Time(0)), ..Pauses::default() };
            let found = instance_to_check(&record, &InstanceRecord::default(), &pauses);
            assert_eq!(found, checked.then(id), "{record:?}");
        }
    }

    #[test]
    fn an_instance_that_ec2_does_not_show_counts_as_terminated_only_after_an_hour() {
        for (state, now, terminated) in [
            (Some(InstanceState::Terminated), SOON, true),
            (Some(InstanceState::ShuttingDown), LATER, false),
            (None, SOON, false),
            (None, LATER, true),
        ] {
            let instance = state.map(|state| instance(state, &[]));
            assert_eq!(
                is_terminated(instance.as_ref(), &record(), now),
                terminated,
                "{instance:?}"
            );
        }
    }

    #[test]
    fn only_the_recorded_volume_is_deleted_and_only_while_it_is_unused() {
        use VolumeState::{Available, InUse};

        for (found, now, delete, mark_gone) in [
            (Some(volume("vol-1", "token", "usher", Available)), LATER, vec!["vol-1"], false),
            (Some(volume("vol-1", "token", "usher", InUse)), LATER, vec![], false),
            (Some(volume("vol-2", "token", "usher", Available)), LATER, vec![], true),
            (Some(volume("vol-1", "other", "usher", Available)), LATER, vec![], true),
            (Some(volume("vol-1", "token", "other", Available)), LATER, vec![], true),
            (None, SOON, vec![], false),
            (None, LATER, vec![], true),
        ] {
            let plan = clean_up(&record(), found.as_slice(), &Stack::default(), now);
            assert_eq!(plan, CleanUp { delete, mark_gone }, "{found:?}");
        }
    }
}
