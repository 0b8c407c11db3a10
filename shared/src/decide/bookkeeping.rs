//! How an execution changes its instance's record, and when the record tells it to yield.

use super::deadline::LONGEST_RUN;
use crate::model::{
    Activity, Aim, Class, Code, Failure, Hold, InstanceRecord, Intent, Membership, Place, Request,
    Time, Trigger, Workflow, Writer,
};
use crate::run::{Run, Seat, Verdict};

/// Whether the record is still the one that admission rested on.
pub(crate) fn is_as_admitted(record: &InstanceRecord, run: &Run) -> bool {
    record.generation == run.plan.seen_generation && record.hold == run.plan.seen_hold
}

/// Records the run's aim before it writes anything. Runs with the same aim share a generation.
pub(crate) fn claim(
    record: &mut InstanceRecord,
    run: &Run,
    request: &Request,
    aim: Aim,
    clock: Time,
) -> u64 {
    let seats = || run.seats().iter().filter(|seat| seat.is_open());
    let mut places: Vec<Place> = seats().map(|seat| seat.place.clone()).collect();
    let mut intent = Intent {
        aim,
        at: clock,
        workflow: run.workflow,
        trigger: request.trigger,
        places: Vec::new(),
    };
    match record.intent.take() {
        Some(earlier) if earlier.aim == aim => places.extend(earlier.places),
        // Nothing brings back an instance that is being terminated, so nothing outranks that.
        Some(earlier)
            if earlier.aim == Aim::Leaving
                && earlier.trigger != Trigger::Spot
                && aim == Aim::Out =>
        {
            places.extend(earlier.places.clone());
            intent = earlier;
        }
        _ => record.generation += 1,
    }
    add_all(&mut intent.places, &places);
    record.intent = Some(intent);
    record.group = run.group().map(str::to_owned);
    record.runs.retain(|_, other| clock - other.since < LONGEST_RUN);
    activity(record, run, clock).generation = record.generation;

    if aim == Aim::In {
        for seat in seats().filter(|seat| seat.writer == Writer::Usher && seat.barred.is_none()) {
            record.memberships.retain(|membership| membership.place != seat.place);
            let (place, address) = (seat.place.clone(), seat.address.clone());
            record.memberships.push(Membership {
                place,
                address,
                by_hand: seat.by_hand,
                registered: true,
            });
        }
    }
    match (request.is_manual(), aim) {
        (true, Aim::Out) => hold(record, run, request, clock),
        // If leaving Standby fails, the hold must stay.
        (true, Aim::In) if run.plan.standby.is_none() => lift_hold(record, run, request),
        _ => {}
    }
    record.generation
}

/// The run's entry among those at work on the instance.
pub(crate) fn activity<'a>(
    record: &'a mut InstanceRecord,
    run: &Run,
    clock: Time,
) -> &'a mut Activity {
    let activity = record.runs.entry(run.execution.clone()).or_insert(Activity {
        workflow: run.workflow,
        generation: run.plan.generation.unwrap_or(record.generation),
        since: run.started,
        seen: clock,
        waiting_for: None,
        deadline: None,
        attempts: Vec::new(),
    });
    activity.seen = clock;
    activity
}

fn hold(record: &mut InstanceRecord, run: &Run, request: &Request, clock: Time) {
    add_all(&mut record.taken_from, &run.plan.found_on);
    let named: Vec<Place> = run.plan.seats.iter().map(|seat| seat.place.clone()).collect();
    let hold = record.hold.get_or_insert(Hold {
        since: clock,
        execution: run.execution.clone(),
        places: Some(Vec::new()),
    });
    match &mut hold.places {
        Some(places) if !request.balancers.is_empty() => add_all(places, &named),
        places => *places = None,
    }
}

/// Lifts the hold from the places that a registration by hand is about.
pub(crate) fn lift_hold(record: &mut InstanceRecord, run: &Run, request: &Request) {
    let Some(hold) = record.hold.take().filter(|_| !request.balancers.is_empty()) else {
        return;
    };
    let mut places = hold.places.unwrap_or_else(|| record.taken_from.clone());
    places.retain(|place| !run.plan.seats.iter().any(|seat| seat.place.overlaps(place)));
    record.hold = (!places.is_empty()).then_some(Hold { places: Some(places), ..hold });
}

/// The newer intent that the run must yield to.
pub(crate) fn superseding<'a>(record: &'a InstanceRecord, run: &Run) -> Option<&'a Intent> {
    let behind =
        record.generation.checked_sub(run.plan.generation?).filter(|behind| *behind > 0)?;
    // While Auto Scaling waits for this drain, the instance is leaving whatever else was recorded.
    if run.workflow == Workflow::Terminate && run.open_hook().is_some() {
        return None;
    }
    let intent = record.intent.as_ref()?;
    let automatic = !run.is_manual();
    let concerns_us = run.seats().iter().any(|seat| concerns(intent, seat));
    match intent.aim {
        // Both want the instance out, and no person waits to hear that it is not coming back.
        Aim::Out | Aim::Leaving if !run.is_joining() && automatic && behind == 1 => None,
        Aim::Leaving => Some(intent),
        Aim::In | Aim::Out => (concerns_us || behind > 1).then_some(intent),
    }
}

pub(crate) fn concerns(intent: &Intent, seat: &Seat) -> bool {
    intent.aim == Aim::Leaving || intent.places.iter().any(|place| place.overlaps(&seat.place))
}

pub(crate) fn superseded(run: &Run, newer: &Intent) -> Failure {
    Code::Superseded.because(
        format!("a newer {} ({}) took over {}", newer.workflow, newer.trigger, run.subject()),
        format!(
            "Nothing, unless that is a surprise: `usher history {}` shows both.",
            run.subject()
        ),
    )
}

/// Writes down what the run achieved, and that it is over.
pub(crate) fn close(record: &mut InstanceRecord, run: &Run, request: &Request) {
    record.runs.remove(&run.execution);
    let plan = &run.plan;
    record.memberships.retain(|membership| !plan.gone.contains(&membership.place));
    record.taken_from.retain(|place| !plan.gone.contains(place));
    let still_current = plan.generation == Some(record.generation) || plan.instance.finished;
    if plan.generation.is_none() || !still_current {
        return;
    }
    let settled = |seats: &[Seat], place: &Place| {
        let done =
            |seat: &&Seat| matches!(seat.verdict, Some(Verdict::Succeeded | Verdict::Skipped(_)));
        seats.iter().filter(done).any(|seat| seat.place.covers(place))
    };
    if run.workflow.joins() && request.is_manual() {
        record.taken_from.retain(|place| !settled(&plan.seats, place));
    }
    let removed = if run.workflow.joins() { &plan.withdrawals } else { &plan.seats };
    let may_return = !plan.instance.finished && !request.is_manual();
    record.memberships.retain_mut(|membership| {
        if settled(removed, &membership.place) {
            membership.registered = false;
            return membership.by_hand && may_return;
        }
        membership.registered || !plan.instance.finished
    });
    if plan.instance.finished {
        (record.hold, record.taken_from) = (None, Vec::new());
    } else if was_refused(run) && !run.workflow.joins() && request.is_manual() {
        record.hold = plan.seen_hold.clone().filter(|earlier| earlier.execution != run.execution);
        if record.hold.is_none() {
            (record.intent, record.taken_from) = (None, Vec::new());
        }
    }
}

/// A refusal promises that nothing has changed, and a hold would be a change.
fn was_refused(run: &Run) -> bool {
    let report = run.report();
    report.exit_code() == Class::Refused as u8 && run.ledger.unanswered.is_empty()
}

fn add_all(places: &mut Vec<Place>, more: &[Place]) {
    for place in more {
        if !places.contains(place) {
            places.push(place.clone());
        }
    }
}
