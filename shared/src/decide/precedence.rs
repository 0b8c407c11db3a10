//! Which of an execution's work a newer one has taken over.

use crate::model::{
    BalancerPort, Code, DesiredState, DesiredStateChange, Failure, InstanceItem, InstanceRecord,
    Request, Workflow,
};
use crate::run::{Run, Seat};

#[derive(Debug)]
pub(crate) struct Takeover {
    pub failure: Failure,
    /// The open seats to give up, by index, each with whether a late write there must be undone.
    pub seats: Vec<(usize, bool)>,
    /// Whether nothing at all is left for the run to do.
    pub whole: bool,
}

pub(crate) fn takeover(record: &InstanceRecord, run: &Run) -> Option<Takeover> {
    let behind = usize::try_from(record.generation.saturating_sub(run.plan.generation?)).ok()?;
    // While Auto Scaling waits for this drain, the instance is leaving whatever else was recorded.
    // Only its next launch shows that it has come back, and that the hook must have ended.
    let relaunched = run.plan.aim == Some(DesiredState::Out)
        && record
            .intent
            .as_ref()
            .is_some_and(|it| it.aim == DesiredState::In && it.workflow == Workflow::Launch);
    if run.delays_termination() && !relaunched {
        return None;
    }
    let newest = record.intent.as_ref().filter(|_| behind > 0)?;
    let newer: Vec<&DesiredStateChange> =
        [newest].into_iter().chain(record.earlier_intents.iter().rev()).take(behind).collect();
    let joining = run.is_joining();
    // A person who is draining an instance must hear that it is not coming back.
    let opposes = |intent: &DesiredStateChange| {
        (intent.aim == DesiredState::In) != joining
            || (intent.aim == DesiredState::Leaving && run.is_manual())
    };
    let verdict = |seat: &Seat| {
        let held = joining && !run.is_manual() && record.is_held_from(&seat.place);
        let about_it: Vec<&DesiredStateChange> =
            newer.iter().copied().filter(|intent| concerns(intent, seat)).collect();
        let undo = held
            || about_it.first().is_some_and(|latest| (latest.aim == DesiredState::In) != joining);
        // What the forgotten intents were about cannot be known.
        (held || newer.len() < behind || about_it.iter().any(|intent| opposes(intent)))
            .then_some(undo)
    };
    let open: Vec<(usize, &Seat)> =
        run.seats().iter().enumerate().filter(|(_, seat)| seat.is_open()).collect();
    // Standby moves the member on every attached balancer, and may come after the last seat.
    let attached = || run.seats().iter().filter(|seat| seat.attached);
    let against_standby = |intent: &&DesiredStateChange| {
        opposes(intent)
            && (attached().next().is_none() || attached().any(|seat| concerns(intent, seat)))
    };
    let standby =
        run.plan.standby.as_ref().is_some_and(|job| !job.done) && newer.iter().any(against_standby);
    let given_up = |(index, seat): &(usize, &Seat)| {
        Some((*index, verdict(seat).or(standby.then_some(false))?))
    };
    let seats: Vec<(usize, bool)> = open.iter().filter_map(given_up).collect();
    let leaving = newest.aim == DesiredState::Leaving && opposes(newest);
    let cause = newer.iter().copied().find(|intent| opposes(intent)).unwrap_or(newest);
    (leaving || standby || !seats.is_empty()).then(|| Takeover {
        failure: Code::Superseded.because(
            format!("a newer {} ({}) took over {}", cause.workflow, cause.trigger, run.subject()),
            format!(
                "Nothing, unless that is a surprise: `usher history {}` shows both.",
                run.subject()
            ),
        ),
        whole: seats.len() == open.len(),
        seats,
    })
}

/// The open seats of a manual request that an opposite one, which started later, has already
/// decided about. `None` in place of the seats if that leaves it nothing to do.
pub(crate) fn overruled(
    record: &InstanceItem,
    run: &Run,
    request: &Request,
) -> Option<(Failure, Option<Vec<usize>>)> {
    if !request.is_manual() || run.plan.instance.finished {
        return None;
    }
    let later = |place: Option<&BalancerPort>| match run.workflow.registers() {
        true => record.later_removal(run.started, place),
        false => record.later_registration(run.started, place),
    };
    let open = || run.plan.seats.iter().enumerate().filter(|(_, seat)| seat.is_open());
    let lost: Vec<(usize, &Seat, String)> =
        open().filter_map(|(at, seat)| Some((at, seat, later(Some(&seat.place))?))).collect();
    let owner = lost.first().map(|(.., owner)| owner.clone()).or_else(|| later(None))?;
    let failure = Code::Superseded.because(
        format!("an opposite request for {} started after this one: {owner}", request.instance),
        format!(
            "Nothing, unless that is a surprise: `usher history {}` shows both.",
            run.subject()
        ),
    );
    // Standby leaves and joins all attached balancers at once.
    let by_standby = run.plan.standby.is_some() && lost.iter().any(|(_, seat, _)| seat.attached);
    let whole = by_standby || lost.is_empty() || lost.len() == open().count();
    Some((failure, (!whole).then(|| lost.iter().map(|(at, ..)| *at).collect())))
}

fn concerns(intent: &DesiredStateChange, seat: &Seat) -> bool {
    intent.aim == DesiredState::Leaving
        || intent.places.iter().any(|place| place.overlaps(&seat.place))
}
