//! Which of an execution's work a newer one has taken over.

use super::Work;
use crate::execution::TargetState;
use crate::model::DesiredState::{In, Leaving, Out};
use crate::model::{
    BalancerPort, Code, DesiredStateChange, Failure, InstanceItem, InstanceRecord, Workflow,
};

#[derive(Debug)]
pub(crate) struct Takeover {
    pub failure: Failure,
    pub targets: Vec<LostTarget>,
    /// Whether nothing at all is left for the execution to do.
    pub whole: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct LostTarget {
    pub index: usize,
    /// The newer execution wants the opposite there, so a write that came after its read must be
    /// undone.
    pub opposed: bool,
}

/// What executions that claimed the instance after this one have taken from it.
pub(crate) fn takeover(record: &InstanceRecord, work: &Work<'_>) -> Option<Takeover> {
    let behind = record.generation.saturating_sub(work.resolved.generation?);
    let behind = usize::try_from(behind).ok()?;
    let newest = record.intent.as_ref().filter(|_| behind > 0)?;
    // While Auto Scaling waits for this drain, the instance is leaving whatever else was recorded.
    // Only its next launch shows that it has come back, and that the hook must have ended.
    let relaunched = work.resolved.desired_state == Some(Out)
        && (newest.aim, newest.workflow) == (In, Workflow::Launch);
    if work.delays_termination && !relaunched {
        return None;
    }
    let newer: Vec<&DesiredStateChange> =
        [newest].into_iter().chain(record.earlier_intents.iter().rev()).take(behind).collect();
    let (registers, manual) = (work.direction.registers(), work.request.is_manual());
    let reverses = |change: &DesiredStateChange| (change.aim == In) != registers;
    // A person who is draining an instance must hear that it is not coming back.
    let opposes =
        |change: &DesiredStateChange| reverses(change) || (change.aim == Leaving && manual);

    // Standby moves the member on every attached balancer, and may come after the last target.
    let attached = || work.targets.of(work.direction).iter().filter(|target| target.attached);
    let stops_standby = work.targets.standby_is_pending()
        && newer.iter().filter(|change| opposes(change)).any(|change| {
            attached().next().is_none() || attached().any(|target| is_about(change, target))
        });
    let lost = |(index, target): (usize, &TargetState)| {
        let held = registers && !manual && record.is_held_from(&target.on);
        let about_it = || newer.iter().filter(|change| is_about(change, target));
        // The record keeps only the last few changes, and the others may have been about anything.
        let taken = held || newer.len() < behind || about_it().any(|change| opposes(change));
        let opposed = held || about_it().next().is_some_and(|latest| reverses(latest));
        (taken || stops_standby).then_some(LostTarget { index, opposed })
    };
    let targets: Vec<LostTarget> = work.open_targets().filter_map(lost).collect();
    let leaving = newest.aim == Leaving && opposes(newest);
    let cause = newer.iter().copied().find(|change| opposes(change)).unwrap_or(newest);
    let id = &work.request.instance;
    (leaving || stops_standby || !targets.is_empty()).then(|| Takeover {
        failure: superseded(
            format!("a newer {} ({}) took over {id}", cause.workflow, cause.trigger),
            work,
        ),
        whole: targets.len() == work.open_targets().count(),
        targets,
    })
}

/// Of two opposite manual requests, the one that started later wins, even if it claimed first. This
/// gives the targets that the earlier one has lost, or `None` in their place if that is all.
pub(super) fn overruled(
    record: &InstanceItem,
    work: &Work<'_>,
) -> Option<(Failure, Option<Vec<usize>>)> {
    if !work.request.is_manual() || work.resolved.instance.finished {
        return None;
    }
    let later = |port: Option<&BalancerPort>| match work.workflow.registers() {
        true => record.later_removal(work.started, port),
        false => record.later_registration(work.started, port),
    };
    let lost: Vec<(usize, &TargetState, String)> = work
        .open_targets()
        .filter_map(|(index, target)| Some((index, target, later(Some(&target.on))?)))
        .collect();
    let owner = lost.first().map(|(.., owner)| owner.clone()).or_else(|| later(None))?;
    let id = &work.request.instance;
    let message = format!("an opposite request for {id} started after this one: {owner}");
    // Standby leaves and joins all attached balancers at once.
    let by_standby = work.targets.standby.is_some() && lost.iter().any(|(_, it, _)| it.attached);
    let whole = by_standby || lost.is_empty() || lost.len() == work.open_targets().count();
    let indexes = (!whole).then(|| lost.iter().map(|(index, ..)| *index).collect());
    Some((superseded(message, work), indexes))
}

fn is_about(change: &DesiredStateChange, target: &TargetState) -> bool {
    change.aim == Leaving || change.places.iter().any(|port| port.overlaps(&target.on))
}

fn superseded(message: String, work: &Work<'_>) -> Failure {
    let id = &work.request.instance;
    let next = format!("Nothing, unless that is a surprise: `usher history {id}` shows both.");
    Code::Superseded.because(message, next)
}
