//! The `AttachVolumes` stage.

mod existing;
mod instance_stores;
mod one_volume;

use std::collections::BTreeMap;

use async_trait::async_trait;

use super::plan::{self, checks, leftovers};
use super::{HoldState, Progress};
use crate::execution::{
    Abandon, Context, Ending, Execution, Next, READ_LAG, StageNeeds, State, Step, StepError,
    StepResult, Targets, TimeLimit,
};
use crate::model::{
    Change, Code, Device, Failure, Feature, HoldCause, Instance, InstanceId, InstanceItem, Span,
    Subject, Time, Volume, VolumeOptions, VolumeSpec, WarningCode, Workflow,
};
use crate::{hook, targets};

/// The most that a balancer allows.
const LONGEST_DRAIN: Span = Span::hours(1);

pub struct AttachVolumes;

#[async_trait]
impl Step for AttachVolumes {
    async fn run(&self, cx: &Context, state: &mut State) -> StepResult {
        if !has_work(state) {
            return Ok(Next::DONE);
        }
        let State { execution, targets, volumes: progress, .. } = state;
        let id = execution.subject().parse().map_err(Failure::internal)?;
        let failure = match (VolumeWork { cx, execution, targets, progress }).attach_all(&id).await
        {
            Err(error) if !error.is_transient() => Failure::from(error),
            next => return next,
        };
        if !needs_hold(execution, &failure) {
            return Err(failure.into());
        }
        // Before the hook is completed, after which an event could register the instance.
        let held = execution.update_item(cx, &id, |record, now| hold(record, execution, now)).await;
        progress.hold = if held.is_ok() { HoldState::Recorded } else { HoldState::Owed };
        if !hook::may_abandon(cx, execution, &[failure.code]).await.unwrap_or(false) {
            return Err(failure.into());
        }
        execution.faults.push(with_leftovers(failure, execution, progress));
        execution.abandoning = true;
        Ok(Next::Do(Abandon))
    }
}

pub(crate) fn has_work(state: &State) -> bool {
    wants_any(&state.execution)
}

pub(crate) fn needs(State { execution, volumes, .. }: &State) -> StageNeeds {
    time_limit(execution, volumes).into()
}

fn time_limit(execution: &Execution, progress: &Progress) -> TimeLimit {
    let after_drain = execution.resolved.tag_options.commands.time_after_drain();
    match progress.waited_for_holder {
        true => TimeLimit::DefaultPlus(LONGEST_DRAIN + after_drain),
        false => TimeLimit::Default,
    }
}

struct VolumeWork<'a> {
    cx: &'a Context,
    execution: &'a mut Execution,
    targets: &'a mut Targets,
    progress: &'a mut Progress,
}

impl VolumeWork<'_> {
    async fn attach_all(&mut self, id: &InstanceId) -> StepResult {
        let (cx, policy) = (self.cx, self.execution.policy());
        let mut specs = wanted(self.execution).map_err(Failure::clone)?.to_vec();
        specs.retain(|spec| !self.progress.of(spec).ended);
        targets::yield_if_superseded(cx, self.execution, self.targets).await?;
        let instance = cx.aws.described_instance(id).await?;
        let ready = plan::takes_volumes(id, instance.as_deref(), policy, self.execution.clock())?;
        let not_ready = self.wait(format!("{id} to be running"));
        let Some(instance) = instance else { return Ok(not_ready) };
        if !ready && let Some(wait) = policy.allow_wait(not_ready) {
            return Ok(wait);
        }
        let attached = cx.aws.volumes_attached_to(id).await?;
        let made = if specs.is_empty() { Vec::new() } else { cx.aws.volumes_made_for(id).await? };
        let own = |spec| (spec, plan::own(id, spec, &self.progress.of(spec), &made));
        let found: Vec<(&VolumeSpec, Option<&Volume>)> = specs.iter().map(own).collect();
        for (spec, volume) in &found {
            self.execution
                .confirm(|change| volume.is_some_and(|it| plan::shows(id, spec, it, change)));
        }

        // All are checked before any is written. After that, each is seen through to its own end.
        if self.progress.volumes.is_empty() {
            let changes = self.check_slots(&instance, &attached, &found)?;
            let (missing, listed) = self.find_existing(&instance, &attached).await?;
            if !(changes.is_empty() && missing.is_empty())
                && let Some(wait) = self.check_permission(&instance)?
            {
                return Ok(wait);
            }
            self.check_snapshots(&found).await?;
            self.check_instance_stores(&instance, &found).await?;
            // These come first, so that a launch that finds none leaves no new volume behind.
            if let Some(wait) = self.attach_existing(&instance, &missing, &listed).await? {
                return Ok(Next::Wait(wait));
            }
            if self.execution.report_if_dry_run(&changes) {
                return Ok(Next::DONE);
            }
        }
        let mut goal = None;
        for (spec, volume) in found {
            let awaited = self.advance(&instance, spec, volume, &made).await?;
            goal =
                goal.or(awaited.map(|awaited| format!("the volume at {} {awaited}", spec.device)));
        }
        match (goal, self.progress.failure.clone()) {
            (_, Some(failure)) if self.execution.clock().is_overdue() => Err(failure.into()),
            (Some(goal), _) => Ok(self.wait(goal)),
            (None, Some(failure)) => Err(failure.into()),
            (None, None) => Ok(Next::DONE),
        }
    }

    /// Returns the changes that the volumes need.
    fn check_slots(
        &mut self,
        instance: &Instance,
        attached: &[Volume],
        found: &[(&VolumeSpec, Option<&Volume>)],
    ) -> Result<Vec<Change>, Failure> {
        let id = &instance.id;
        let mut changes = Vec::new();
        for &(spec, volume) in found {
            checks::slot(spec, instance, attached)?;
            let in_place = volume.is_some_and(|volume| volume.attachment_to(id).is_some());
            match volume.map_or(Ok(()), |volume| checks::matches_spec(spec, volume)) {
                // A tag that changed while the instance was in the warm pool is for later instances.
                Err(differs) if in_place && self.execution.ensure().is_none() => {
                    self.execution.warn(WarningCode::NoEffect.because(differs.message))
                }
                checked => checked?,
            }
            changes.extend(plan::remaining(id, spec, volume));
        }
        Ok(changes)
    }

    /// Returns a wait while the instance's own tags may still be on their way.
    fn check_permission(&self, instance: &Instance) -> Result<Option<Next<Abandon>>, Failure> {
        self.cx.require(Feature::AllowVolumes)?;
        let Err(refusal) = checks::opt_in(instance, self.cx.stack.as_ref()) else {
            return Ok(None);
        };
        let policy = self.execution.policy();
        let may_lag = !policy.is_manual() && self.execution.clock().elapsed() < READ_LAG;
        let wait = policy.allow_wait(self.wait(format!("the tags of {}", instance.id)));
        wait.filter(|_| may_lag).map(Some).ok_or(refusal)
    }

    async fn check_snapshots(
        &self,
        found: &[(&VolumeSpec, Option<&Volume>)],
    ) -> Result<(), StepError> {
        for (spec, _) in found.iter().filter(|(_, volume)| volume.is_none()) {
            if let Some(snapshot) = &spec.snapshot {
                let found = self.cx.aws.snapshot(snapshot).await?;
                checks::snapshot(spec, snapshot, found.as_ref(), self.cx.stack.as_ref())?;
            }
        }
        Ok(())
    }

    fn wait(&self, goal: String) -> Next<Abandon> {
        let clock = self.execution.clock();
        let written = self.progress.volumes.values().filter_map(|volume| volume.written).max();
        Next::wait(clock.poll_soon(clock.now - written.unwrap_or(clock.stage_began)), goal)
    }
}

/// The volumes that the input asks for, or at a launch the tags.
fn wanted(execution: &Execution) -> Result<&[VolumeSpec], &Failure> {
    let settings = &execution.resolved.settings;
    match execution.ensure().map(|ensure| &ensure.subject) {
        Some(Subject::Instance(instance)) => Ok(&instance.volumes),
        Some(_) => Ok(&[]),
        None => settings.unreadable_volume.as_ref().map_or(Ok(&settings.volumes), Err),
    }
}

fn options(execution: &Execution) -> &VolumeOptions {
    match execution.ensure() {
        Some(_) => &execution.options.volumes,
        None => &execution.resolved.tag_options.volumes,
    }
}

fn wants_any(execution: &Execution) -> bool {
    !wanted(execution).is_ok_and(<[_]>::is_empty) || !options(execution).existing.is_empty()
}

/// The id of each volume but the root. A read may not yet show those that were just attached.
pub(crate) async fn by_device(
    cx: &Context,
    execution: &Execution,
    progress: &Progress,
    instance: &Instance,
) -> Result<BTreeMap<String, String>, StepError> {
    let attached = cx.aws.volumes_attached_to(&instance.id).await?;
    let read = attached
        .iter()
        .filter_map(|it| Some((it.id.clone(), it.attachment_to(&instance.id)?.device.clone())));
    let read = read.filter(|(_, device)| Some(device) != instance.build.root_device.as_ref());
    let new =
        wanted(execution).unwrap_or_default().iter().map(|it| (progress.of(it).volume, &it.device));
    let existing =
        options(execution).existing.iter().map(|it| (progress.of_existing(it).volume, &it.device));
    let known = new.chain(existing).filter_map(|(id, device)| Some((id?, device.to_string())));
    Ok(BTreeMap::from_iter(read.chain(known))
        .into_iter()
        .map(|(id, device)| (device, id))
        .collect())
}

/// Whether `failure` leaves a launching instance without a volume that it needs.
fn needs_hold(execution: &Execution, failure: &Failure) -> bool {
    execution.workflow == Workflow::Launch
        && execution.policy().acts_for_a_hook()
        && failure.code != Code::Superseded
        && wants_any(execution)
}

/// Keeps automation from registering the instance anywhere.
fn hold(record: &mut InstanceItem, execution: &Execution, now: Time) {
    let (seen, started) = (execution.resolved.seen_desired_state, execution.clock().started);
    if !plan::was_registered_meanwhile(record, seen, started, now) {
        record.add_hold(HoldCause::FailedVolume, &execution.id, now, None);
        record.group = execution.group().map(str::to_owned);
    }
}

/// A crash, an outage or the deadline gives the step no chance to record the hold.
pub(crate) fn on_failure(State { execution, volumes, .. }: &mut State, failure: Failure) {
    if volumes.hold == HoldState::Needless && needs_hold(execution, &failure) {
        volumes.hold = HoldState::Owed;
    }
    execution.fail(with_leftovers(failure, execution, volumes));
}

fn with_leftovers(failure: Failure, execution: &Execution, progress: &Progress) -> Failure {
    leftovers::name(failure, wanted(execution).unwrap_or_default(), progress, &execution.log)
}

/// A pause ends a launch with no failure that could name them.
pub(crate) fn warn_of_leftovers(execution: &mut Execution, progress: &Progress) {
    if matches!(execution.ending(), Some(Ending::Skipped(_))) {
        let left = leftovers::describe(
            wanted(execution).unwrap_or_default(),
            progress,
            &execution.log,
            "",
        );
        execution.warn_all(left.iter().map(|it| WarningCode::VolumeUnfinished.because(it)));
    }
}

pub(crate) fn record_owed_hold(
    record: &mut InstanceItem,
    execution: &Execution,
    progress: &Progress,
    now: Time,
) {
    if progress.hold == HoldState::Owed {
        hold(record, execution, now);
    }
}

/// Whether a launch stopped before the instance had its volumes, and left no hold.
pub(crate) fn missed_volumes(execution: &Execution, progress: &Progress) -> bool {
    let ended = progress.volumes.values().filter(|volume| volume.ended).count();
    let unfinished = progress.failure.is_some()
        || wanted(execution).is_ok_and(|all| ended < all.len())
        || options(execution).existing.iter().any(|it| !progress.of_existing(it).in_place);
    execution.workflow == Workflow::Launch
        && execution.ending().is_some()
        && unfinished
        && progress.hold == HoldState::Needless
}

/// The last write for each unfinished volume. Each earlier one was read back before the next.
pub(crate) fn unread_writes(execution: &Execution, progress: &Progress) -> Vec<Change> {
    let last = |unfinished: &Device| {
        let about_it = |change: &&Change| match change {
            Change::VolumeAttached { device, .. }
            | Change::DeleteOnTerminationSet { device, .. } => device == unfinished.as_str(),
            _ => false,
        };
        execution.log.changes.iter().rfind(about_it).cloned()
    };
    let has_begun =
        |spec: &&VolumeSpec| progress.volumes.get(spec.device.slot()).is_some_and(|it| !it.ended);
    let new = wanted(execution).unwrap_or_default().iter().filter(has_begun).map(|it| &it.device);
    let existing =
        options(execution).existing.iter().filter(|it| !progress.of_existing(it).in_place);
    new.chain(existing.map(|it| &it.device)).filter_map(last).collect()
}
