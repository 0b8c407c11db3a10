//! The next thing to do for a volume, and what becomes of an instance whose volume failed.

use super::Move;
use super::schedule::{self, READ_LAG, WRITE_LAG};
use crate::model::tags::{MANAGED_BY, Tags};
use crate::model::{
    Change, Code, DesiredState, Device, Failure, HoldCause, HookResult, InstanceId, InstanceItem,
    Span, Stack, Time, Volume, VolumeSpec, VolumeState, Workflow,
};
use crate::run::{Run, VolumeJob, Writes};

/// A volume that has not moved for this long at the deadline is itself to blame.
const STUCK: Span = Span::minutes(5);

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Task<'a> {
    Create,
    Attach(&'a Volume),
    /// Sets delete-on-termination, under the name that it is attached as.
    Flag(&'a Volume, &'a str),
    HandOver(&'a Volume),
    /// Completes "waiting for the volume at /dev/sdf ...".
    Wait(&'static str),
    Vanished,
    /// The deadline has come, and no reading shows the write.
    Unseen(Change, Writes),
    /// The write was accepted again and again, and never showed.
    Void(Change, Failure),
    Fail(Failure),
}

/// The same for every execution, so that two of them, or one that is retried, make one volume.
pub(crate) fn client_token(instance: &InstanceId, device: &Device, spent: u32) -> String {
    format!("usher-{instance}-{}-{spent}", device.slot())
}

pub(crate) fn tags(id: &InstanceId, device: &Device, token: &str, stack: Option<&Stack>) -> Tags {
    let own = [
        (Volume::INSTANCE_TAG, id.as_str()),
        (Volume::DEVICE_TAG, device.as_str()),
        (Volume::TOKEN_TAG, token),
    ];
    let all = own.into_iter().chain(stack.map(|stack| (MANAGED_BY, stack.as_str())));
    all.map(|(key, value)| (key.into(), value.into())).collect()
}

/// The volume to go on with. One that is broken, or that someone has moved, is not taken up.
pub(crate) fn own<'a>(
    id: &InstanceId,
    spec: &VolumeSpec,
    job: &VolumeJob,
    made: &'a [Volume],
) -> Option<&'a Volume> {
    let ours = || made.iter().filter(|volume| volume.was_made_for(id, &spec.device));
    let in_place = |volume: &&Volume| {
        volume.attachment_to(id).is_some_and(|at| spec.device.shares_slot_with(&at.device))
    };
    ours().find(in_place).or_else(|| match &job.volume {
        Some(known) => ours().find(|volume| volume.id == *known),
        None => {
            ours().find(|it| matches!(it.state, VolumeState::Creating | VolumeState::Available))
        }
    })
}

pub(crate) fn next<'a>(
    run: &Run,
    id: &InstanceId,
    spec: &VolumeSpec,
    job: &VolumeJob,
    volume: Option<&'a Volume>,
) -> Task<'a> {
    let Some(volume) = volume else {
        return match job.volume {
            None => Task::Create,
            Some(_) if run.now - job.seen < READ_LAG => Task::Wait("to show"),
            Some(_) => Task::Vanished,
        };
    };
    let wait = |goal| match job.written {
        Some(at) if run.ensure.is_none() && run.is_overdue() && run.now - at >= STUCK => {
            Task::Fail(failed(spec, &format!("had {} {goal}, and did not", run.now - at)))
        }
        _ => Task::Wait(goal),
    };
    let write = |writes, task, change: Change| {
        let what = format!("the write for the volume at {}", spec.device);
        match schedule::until_applied(run, writes, WRITE_LAG, &what) {
            Move::Write | Move::Done => task,
            Move::WaitUntil(_) if run.is_overdue() => Task::Unseen(change, writes),
            Move::WaitUntil(_) => Task::Wait("to show its last change"),
            Move::Fail(failure) => Task::Void(change, failure),
        }
    };
    match (volume.state, volume.attachment_to(id)) {
        (VolumeState::Gone, _) => Task::Vanished,
        (VolumeState::Error, _) => {
            Task::Fail(failed(spec, &format!("({}) is in the state error", volume.id)))
        }
        (VolumeState::Creating, _) => wait("to become available"),
        (VolumeState::Available, None) => {
            write(job.attaches, Task::Attach(volume), attached(spec, Some(volume)))
        }
        (_, Some(at)) if at.complete && at.delete_on_termination == spec.delete_on_termination => {
            Task::HandOver(volume)
        }
        (_, Some(at)) if at.complete => {
            write(job.flags, Task::Flag(volume, &at.device), flagged(spec))
        }
        _ => wait("to attach"),
    }
}

/// The writes that are still needed.
pub(crate) fn remaining(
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
pub(crate) fn shows(id: &InstanceId, spec: &VolumeSpec, volume: &Volume, change: &Change) -> bool {
    [created(spec), attached(spec, Some(volume)), flagged(spec)].contains(change)
        && !remaining(id, spec, Some(volume)).contains(change)
}

pub(crate) fn created(spec: &VolumeSpec) -> Change {
    Change::VolumeCreated { device: spec.device.to_string() }
}

pub(crate) fn attached(spec: &VolumeSpec, volume: Option<&Volume>) -> Change {
    let volume = volume.map(|volume| volume.id.clone());
    Change::VolumeAttached { device: spec.device.to_string(), volume }
}

pub(crate) fn flagged(spec: &VolumeSpec) -> Change {
    let (device, to) = (spec.device.to_string(), spec.delete_on_termination);
    Change::DeleteOnTerminationSet { device, to }
}

pub(crate) fn failed(spec: &VolumeSpec, what: &str) -> Failure {
    Code::VolumeFailed.because(
        format!("the volume at {} {what}", spec.device),
        "Correct the cause and run `usher ensure`. After a launch, `usher register` then lifts the hold.",
    )
}

/// EBS accepts a key that it cannot use, and deletes the volume when it finds out.
pub(crate) fn vanished(spec: &VolumeSpec) -> Failure {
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

/// Whether `failure`, in this stage, leaves a launching instance without a volume that it needs.
pub(crate) fn calls_for_hold(run: &Run, failure: &Failure) -> bool {
    run.workflow == Workflow::Launch
        && run.policy().may_act_as_launch()
        && failure.code != Code::Superseded
        && !run.wanted_volumes().is_ok_and(<[_]>::is_empty)
}

/// Usher's own failures, and mistakes in the tags, never cost an instance.
pub(crate) fn should_abandon(run: &Run, failure: &Failure) -> bool {
    failure.code == Code::VolumeFailed
        && run.plan.settings.on_volume_failure == HookResult::Abandon
        && run.open_hook().is_some()
}

/// Keeps automation from registering the instance anywhere.
pub(crate) fn hold(record: &mut InstanceItem, run: &Run, clock: Time) {
    // A person has put it in while its launch was waiting.
    let lately = Time(clock.0.saturating_sub(Span::hours(1).0));
    let since = if run.plan.seen_aim == Some(DesiredState::In) { lately } else { run.started };
    if record.has_later_registration(since) {
        return;
    }
    record.add_hold(HoldCause::FailedVolume, &run.execution, clock, None);
    record.group = run.group().map(str::to_owned);
}
