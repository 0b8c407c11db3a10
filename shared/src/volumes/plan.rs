//! The next thing to do for a volume, and what becomes of an instance whose volume failed.

pub(super) mod checks;
pub(super) mod existing;
pub(super) mod leftovers;

use std::fmt;

use super::VolumeProgress;
use crate::aws::{AwsError, ErrorKind};
use crate::execution::{Clock, FailedWrite, Next, OnError, Policy, READ_LAG, Write};
use crate::model::tags::{MANAGED_BY, Tags};
use crate::model::{
    Change, Code, DesiredState, Device, Failure, Instance, InstanceId, InstanceItem,
    InstanceRecord, InstanceState, Options, Settings, Span, Stack, Time, Volume, VolumeSpec,
    VolumeState, Workflow, not_found,
};

/// A volume that has not changed for this long at the deadline is itself to blame.
const STUCK: Span = Span::minutes(5);

/// After this long a member has served without its volumes, and counts as an old one.
const NEW_FOR: Span = Span::hours(12);

/// What EC2 answers when its reads were ahead of it, or behind, or while it lacks room for a volume.
const NOT_READY: [&str; 6] = [
    "InsufficientVolumeCapacity",
    "IncorrectState",
    "IncorrectInstanceState",
    "InvalidInstanceID.NotFound",
    "InvalidInstanceAttributeValue",
    "InvalidVolume.NotFound",
];

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Action<'a> {
    Create,
    Attach(&'a Volume),
    /// Under the device name that it is attached as.
    SetDeleteOnTermination(&'a Volume, &'a str),
    /// Records that it is now the instance's, so that the sweep never deletes it.
    HandOver(&'a Volume),
    /// Records that it no longer exists, and fails.
    RecordLoss,
}

/// Completes "waiting for the volume at /dev/sdf ...".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Awaited {
    Creation,
    Listing,
    Available,
    Attachment,
    Flag,
    LastChange,
    Ready,
}

impl fmt::Display for Awaited {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Creation => "to be created",
            Self::Listing => "to show",
            Self::Available => "to become available",
            Self::Attachment => "to attach",
            Self::Flag => "to show its delete-on-termination flag",
            Self::LastChange => "to show its last change",
            Self::Ready => "to be ready for its next change",
        })
    }
}

/// One call for the volume at `device`.
pub(super) struct VolumeWrite<'a> {
    pub change: Change,
    pub device: &'a Device,
    pub instance: &'a Instance,
}

impl Write for VolumeWrite<'_> {
    fn changes(&self) -> Vec<Change> {
        vec![self.change.clone()]
    }

    fn on_error(
        &self,
        &FailedWrite { error, uncertain, earlier, .. }: &FailedWrite<'_>,
    ) -> OnError {
        match &self.change {
            // An earlier volume with other settings has used the token.
            Change::VolumeCreated { .. } if error.is(&["IdempotentParameterMismatch"]) => {
                OnError::CountAsSent
            }
            Change::VolumeAttached { .. } if error.is(&["VolumeInUse"]) => OnError::CountAsSent,
            // EC2 has no code of its own for a device name that is taken.
            Change::VolumeAttached { volume, .. } if error.message.contains("already in use") => {
                if uncertain || earlier.count > 0 {
                    return OnError::CountAsSent;
                }
                let holder = format!(
                    "a disk that EC2 does not list, such as an instance store; {} is left unattached",
                    volume.as_deref().unwrap_or_default()
                );
                OnError::Fail(checks::in_use(self.device, self.instance, &holder))
            }
            _ => OnError::Return,
        }
    }
}

/// What an error that retries cannot cure means for the volume. What EC2 rejects is the volume's
/// failure. A denial, or the table's refusal, is Usher's.
pub(super) fn after_error(device: &Device, error: AwsError) -> Result<Awaited, Failure> {
    match error.kind {
        _ if error.is(&NOT_READY) => Ok(Awaited::Ready),
        ErrorKind::Rejected if error.service() == "ec2" => {
            Err(failed(device, &format!("was refused ({error})")))
        }
        _ => Err(error.into()),
    }
}

/// Whether the instance is in a state that takes a volume, or why it never will be.
pub(super) fn takes_volumes(
    id: &InstanceId,
    instance: Option<&Instance>,
    policy: Policy,
    clock: Clock,
) -> Result<bool, Failure> {
    match instance.map(|instance| &instance.state) {
        None if clock.in_stage() < READ_LAG => Ok(false),
        None => Err(not_found(id)),
        Some(state) if state.is_dead() => {
            let code = if policy.is_manual() { Code::InstanceNotRunning } else { Code::Superseded };
            let message = format!("{id} is {state}, so it can take no volume");
            Err(code.because(message, "Nothing, unless that is a surprise."))
        }
        Some(state) => Ok(matches!(state, InstanceState::Running | InstanceState::Stopped)),
    }
}

/// The same for every execution, so that two of them, or one that is retried, make one volume.
pub(super) fn client_token(instance: &InstanceId, device: &Device, used: u32) -> String {
    format!("usher-{instance}-{}-{used}", device.slot())
}

pub(super) fn tags(id: &InstanceId, device: &Device, token: &str, stack: Option<&Stack>) -> Tags {
    let own = [
        (Volume::INSTANCE_TAG, id.as_str()),
        (Volume::DEVICE_TAG, device.as_str()),
        (Volume::TOKEN_TAG, token),
    ];
    let all = own.into_iter().chain(stack.map(|stack| (MANAGED_BY, stack.as_str())));
    all.map(|(key, value)| (key.into(), value.into())).collect()
}

/// The volume to go on with. One that is broken, or that someone has moved, is left alone.
pub(super) fn own<'a>(
    id: &InstanceId,
    spec: &VolumeSpec,
    progress: &VolumeProgress,
    made: &'a [Volume],
) -> Option<&'a Volume> {
    let ours = || made.iter().filter(|volume| volume.was_made_for(id, &spec.device));
    let in_place = |volume: &&Volume| {
        volume.attachment_to(id).is_some_and(|at| spec.device.shares_slot_with(&at.device))
    };
    ours().find(in_place).or_else(|| match &progress.volume {
        Some(known) => ours().find(|volume| volume.id == *known),
        None => {
            ours().find(|it| matches!(it.state, VolumeState::Creating | VolumeState::Available))
        }
    })
}

/// `at_launch` says that the timeout is Usher's own, so that a volume can be blamed for missing it.
pub(super) fn next<'a>(
    id: &InstanceId,
    spec: &VolumeSpec,
    progress: &VolumeProgress,
    volume: Option<&'a Volume>,
    at_launch: bool,
    clock: Clock,
) -> Next<Action<'a>, Awaited> {
    let now = clock.now;
    let Some(volume) = volume else {
        return match progress.volume {
            None => Next::Do(Action::Create),
            Some(_) if now - progress.seen < READ_LAG => Next::wait(now, Awaited::Listing),
            Some(_) => Next::Do(Action::RecordLoss),
        };
    };
    let wait = |awaited: Awaited| match progress.written {
        Some(at) if at_launch && clock.is_overdue() && now - at >= STUCK => {
            Next::fail(failed(&spec.device, &format!("had {} {awaited}, and did not", now - at)))
        }
        _ => Next::wait(now, awaited),
    };
    match (volume.state, volume.attachment_to(id)) {
        (VolumeState::Gone, _) => Next::Do(Action::RecordLoss),
        (VolumeState::Error, _) => {
            Next::fail(failed(&spec.device, &format!("({}) is in the state error", volume.id)))
        }
        (VolumeState::Creating, _) => wait(Awaited::Available),
        (VolumeState::Available, None) => Next::Do(Action::Attach(volume)),
        (_, Some(at)) if at.complete && at.delete_on_termination == spec.delete_on_termination => {
            Next::Do(Action::HandOver(volume))
        }
        (_, Some(at)) if at.complete => {
            Next::Do(Action::SetDeleteOnTermination(volume, &at.device))
        }
        _ => wait(Awaited::Attachment),
    }
}

/// The writes that are still needed.
pub(super) fn remaining(
    id: &InstanceId,
    spec: &VolumeSpec,
    volume: Option<&Volume>,
) -> Vec<Change> {
    let attachment = volume.and_then(|volume| volume.attachment_to(id));
    let flag = attachment.is_some_and(|at| at.delete_on_termination);
    let changes = [
        volume.is_none().then(|| created(spec)),
        attachment.is_none().then(|| attached(spec, volume)),
        (flag != spec.delete_on_termination).then(|| flagged(spec)),
    ];
    changes.into_iter().flatten().collect()
}

/// Whether `volume` shows the effect of `change`.
pub(super) fn shows(id: &InstanceId, spec: &VolumeSpec, volume: &Volume, change: &Change) -> bool {
    [created(spec), attached(spec, Some(volume)), flagged(spec)].contains(change)
        && !remaining(id, spec, Some(volume)).contains(change)
}

pub(super) fn created(spec: &VolumeSpec) -> Change {
    Change::VolumeCreated { device: spec.device.to_string() }
}

pub(super) fn attached(spec: &VolumeSpec, volume: Option<&Volume>) -> Change {
    let volume = volume.map(|volume| volume.id.clone());
    Change::VolumeAttached { device: spec.device.to_string(), volume }
}

pub(super) fn flagged(spec: &VolumeSpec) -> Change {
    let (device, to) = (spec.device.to_string(), spec.delete_on_termination);
    Change::DeleteOnTerminationSet { device, to }
}

pub(super) fn failed(device: &Device, what: &str) -> Failure {
    Code::VolumeFailed.because(
        format!("the volume at {device} {what}"),
        "Correct the cause and run `usher ensure`. After a launch, `usher register` then lifts the hold.",
    )
}

/// EBS accepts a key that it cannot use, and deletes the volume when it finds out.
pub(super) fn vanished(spec: &VolumeSpec) -> Failure {
    let key = spec.kms_key.as_ref();
    let key =
        key.map_or("the account's default KMS key".into(), |key| format!("the KMS key {key}"));
    Code::VolumeFailed.because(
        format!(
            "the volume at {} vanished after EC2 accepted it; the likely cause is that {key} does \
             not exist, is disabled or may not be used",
            spec.device
        ),
        format!(
            "Check the key, its policy and its {MANAGED_BY} tag, then run `usher ensure`. After a \
             launch, `usher register` then lifts the hold."
        ),
    )
}

/// Whether a manual registration has put the instance in while its launch was waiting, so that a
/// failed volume must not hold it. `seen` is the desired state that the launch found.
pub(super) fn was_registered_meanwhile(
    record: &InstanceItem,
    seen: Option<DesiredState>,
    started: Time,
    now: Time,
) -> bool {
    let lately = Time(now.0.saturating_sub(Span::hours(1).0));
    record.has_later_registration(if seen == Some(DesiredState::In) { lately } else { started })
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
    (!settings.volumes.is_empty() || Options::of_tags(&instance.tags).volumes.has_pool())
        && Settings::read(&instance.tags, "").0.volumes == settings.volumes
        && is_new(instance, now)
        && (record.intent.is_none() || unfinished)
        && record.hold.is_none()
}

pub(crate) fn is_new(instance: &Instance, now: Time) -> bool {
    now - instance.launched < NEW_FOR
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;
    use crate::execution::fixtures::*;
    use crate::model::Attachment;

    pub(crate) fn spec(tag: &str) -> VolumeSpec {
        let tags = Tags::from([("usher:volume:sdf".into(), tag.into())]);
        Settings::read(&tags, "").0.volumes.pop().expect("a volume")
    }

    /// Usher's own, of 10 GiB.
    pub(crate) fn volume(state: VolumeState) -> Volume {
        Volume {
            id: "vol-1".into(),
            state,
            created: START,
            size: 10,
            kind: "gp3".into(),
            iops: 3000,
            throughput: 125,
            snapshot: None,
            encrypted: true,
            kms_key: None,
            attachments: Vec::new(),
            tags: super::tags(&id(), &spec("size=10").device, "token", None),
        }
    }

    pub(crate) fn attached_as(device: &str, delete_on_termination: bool) -> Volume {
        let (instance, device) = (ID.into(), device.into());
        let attachments =
            vec![Attachment { instance, device, complete: true, delete_on_termination }];
        Volume { attachments, ..volume(VolumeState::InUse) }
    }

    #[test]
    fn a_volume_is_created_attached_flagged_and_handed_over() {
        use VolumeState::*;
        let known = VolumeProgress {
            volume: Some("vol-1".into()),
            seen: START,
            written: Some(START),
            ..Default::default()
        };
        for (progress, volume, now, expected) in [
            (&VolumeProgress::default(), None, 0, "Create"),
            (&known, None, 59, "Listing"),
            (&known, None, 60, "RecordLoss"),
            (&known, Some(volume(Creating)), 599, "Available"),
            (&known, Some(volume(Creating)), DEADLINE, "VolumeFailed"),
            (&known, Some(volume(Available)), 0, "Attach("),
            (&known, Some(volume(InUse)), 0, "Attachment"),
            (&known, Some(attached_as("/dev/sdf", false)), 0, "SetDeleteOnTermination"),
            (&known, Some(attached_as("/dev/sdf", true)), 0, "HandOver"),
            (&known, Some(volume(Error)), 0, "VolumeFailed"),
            (&known, Some(volume(Gone)), 0, "RecordLoss"),
        ] {
            let found =
                match next(&id(), &spec("size=10"), progress, volume.as_ref(), true, clock(now)) {
                    Next::Do(action) => format!("{action:?}"),
                    Next::Wait(wait) => format!("{:?}", wait.reason),
                    Next::End(ending) => ended(&ending),
                };
            assert!(found.starts_with(expected), "{volume:?} at {now}: {found}");
        }
    }

    #[test]
    fn only_what_ec2_rejects_for_good_is_the_volumes_failure() {
        for (kind, code, expected) in [
            (ErrorKind::Rejected, "IncorrectState", Ok(Awaited::Ready)),
            (ErrorKind::Rejected, "VolumeLimitExceeded", Err(Code::VolumeFailed)),
            (ErrorKind::Denied, "UnauthorizedOperation", Err(Code::AccessDenied)),
        ] {
            let after = after_error(&spec("size=10").device, aws_error(kind, code));
            assert_eq!(after.map_err(|failure| failure.code), expected);
        }
    }

    #[test]
    fn only_a_new_member_that_was_launched_to_have_volumes_missed_them() {
        let tags = Tags::from([("usher:volume:sdf".into(), "size=10".into())]);
        let settings = Settings::read(&tags, "").0;
        for (own_tags, age, expected) in
            [(true, 60, true), (false, 60, false), (true, 12 * 3600, false)]
        {
            let tags = if own_tags { tags.clone() } else { Tags::new() };
            let instance = Instance { tags, ..instance("running") };
            assert_eq!(
                missed_its_launch(&InstanceRecord::default(), &instance, &settings, at(age)),
                expected
            );
        }
    }
}
