//! How an execution changes its instance's record.

use super::deadline::LONGEST_RUN;
use super::schedule::WRITE_LAG;
use crate::model::{
    BalancerPort, Change, Class, Code, DesiredState, DesiredStateChange, HoldCause, InstanceItem,
    InstanceRecord, Membership, OwnedHold, RecentWriter, Request, RunningExecution, Span, Time,
    Trigger, Workflow, Writer, add_ports,
};
use crate::run::{HoldState, Run, Seat, Verdict};

/// Enough for an execution to tell which of its balancers a burst of other requests was about.
const INTENTS_KEPT: usize = 4;

/// More than ever write for one instance at once.
const AUTHORS_KEPT: usize = 6;

/// Longer than a step takes from its reading to its write.
const SAME_MOMENT: Span = Span(5);

/// Whether the record is still the one that admission rested on.
pub(crate) fn is_as_admitted(record: &InstanceRecord, run: &Run) -> bool {
    record.generation == run.plan.seen_generation && record.hold == run.plan.seen_hold
}

/// Records the run's aim before it writes anything. Runs with the same aim share a generation.
pub(crate) fn claim(
    record: &mut InstanceItem,
    run: &Run,
    request: &Request,
    aim: DesiredState,
    clock: Time,
) -> u64 {
    let seats = || run.seats().iter().filter(|seat| seat.is_open());
    let mut places: Vec<BalancerPort> = seats().map(|seat| seat.place.clone()).collect();
    let mut intent = DesiredStateChange {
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
            if earlier.aim == DesiredState::Leaving
                && earlier.trigger != Trigger::Spot
                && aim == DesiredState::Out =>
        {
            places.extend(earlier.places.clone());
            intent = earlier;
        }
        earlier => {
            record.generation += 1;
            record.earlier_intents.extend(earlier);
            let surplus = record.earlier_intents.len().saturating_sub(INTENTS_KEPT);
            record.earlier_intents.drain(..surplus);
        }
    }
    add_ports(&mut intent.places, &places);
    record.intent = Some(intent);
    record.group = run.group().map(str::to_owned);
    record.runs.retain(|_, other| clock - other.since < LONGEST_RUN);
    let generation = record.generation;
    activity(record, run, clock).generation = generation;

    if aim == DesiredState::In {
        // Once the member has left Standby, its attached balancers are Auto Scaling's again.
        let ours = |seat: &&Seat| {
            seat.writer == Writer::Usher
                && seat.barred.is_none()
                && !(seat.attached && run.plan.standby.is_some())
        };
        for seat in seats().filter(ours) {
            let again = record.memberships.iter().any(|it| it.place == seat.place && it.restored);
            let restored = again || record.taken_from.contains(&seat.place);
            record.memberships.retain(|membership| membership.place != seat.place);
            let (place, address) = (seat.place.clone(), seat.address.clone());
            record.memberships.push(Membership {
                place,
                address,
                by_hand: seat.by_hand,
                restored,
                registered: true,
            });
        }
    }
    match (request.is_manual(), aim) {
        (true, DesiredState::Out) if run.workflow.registers() => {
            keep_in_standby(record, run, request)
        }
        (true, DesiredState::Out) => hold(record, run, request),
        (true, DesiredState::In) => lift_hold(record, run, request),
        _ => {}
    }
    generation
}

/// The run's entry among those at work on the instance.
pub(crate) fn activity<'a>(
    record: &'a mut InstanceRecord,
    run: &Run,
    clock: Time,
) -> &'a mut RunningExecution {
    let activity = record.runs.entry(run.execution.clone()).or_insert(RunningExecution {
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

/// Notes that the run is about to make `changes`.
pub(crate) fn sign(record: &mut InstanceRecord, run: &Run, changes: &[Change], clock: Time) {
    let earlier = record.authors.extract_if(.., |author| author.execution == run.execution);
    let earlier = earlier.flat_map(|author| author.changes).filter(|it| !changes.contains(it));
    let changes = earlier.chain(changes.iter().cloned()).collect();
    record.last_write = Some(clock);
    record.authors.push(RecentWriter { execution: run.execution.clone(), changes, at: clock });
    record.authors.drain(..record.authors.len().saturating_sub(AUTHORS_KEPT));
}

/// Whether another running execution has just set out to make the same registration or removal.
/// AWS would accept both calls, and both would report a change.
pub(crate) fn is_being_made(
    record: &InstanceRecord,
    run: &Run,
    changes: &[Change],
    clock: Time,
) -> bool {
    let of_target = |it: &Change| matches!(it, Change::Registered(_) | Change::Deregistered(_));
    let makes_all = |other: &RunningExecution| {
        let attempts =
            |change: &Change| other.attempts.iter().any(|attempt| attempt.change == *change);
        changes.iter().all(|change| of_target(change) && attempts(change))
    };
    let just_now = |author: &&RecentWriter| {
        author.execution != run.execution && clock - author.at < SAME_MOMENT
    };
    let mut others = record.authors.iter().filter(just_now);
    others.any(|author| record.runs.get(&author.execution).is_some_and(makes_all))
}

/// Whether Auto Scaling or another execution may have made `change` while this one ran.
pub(crate) fn is_contested(record: &InstanceRecord, run: &Run, change: &Change) -> bool {
    // While our hook holds the instance, Auto Scaling leaves its balancers alone.
    let moving = run.hook.is_none() && (run.plan.instance.in_transit || run.plan.instance.down);
    let attached = run.plan.seats.iter().any(|seat| seat.attached && seat.is_subject_of(change));
    (moving && attached)
        || record.authors.iter().any(|other| {
            other.execution != run.execution
                && other.changes.contains(change)
                && other.at + WRITE_LAG >= run.started
        })
}

fn hold(record: &mut InstanceItem, run: &Run, request: &Request) {
    add_ports(&mut record.taken_from, &run.plan.found_on);
    if run.plan.instance.down && request.balancers.is_empty() {
        // Its stop has already taken it off the balancers that its next start would have joined.
        let seats = run
            .plan
            .seats
            .iter()
            .filter(|seat| !seat.attached && seat.barred.is_none())
            .map(|seat| &seat.place);
        let known = seats.chain(record.memberships.iter().map(|membership| &membership.place));
        let new =
            known.filter(|place| !record.taken_from.iter().any(|taken| taken.overlaps(place)));
        let places: Vec<BalancerPort> = new.cloned().collect();
        add_ports(&mut record.taken_from, &places);
    }
    let cause = match &run.plan.standby {
        Some(_) => HoldCause::Standby,
        None => HoldCause::Deregister,
    };
    record.add_hold(cause, &run.execution, run.started, named_places(run, request));
}

/// Lifts every hold from the places that a manual registration is about.
pub(crate) fn lift_hold(record: &mut InstanceItem, run: &Run, request: &Request) {
    let awaits_standby = run.plan.standby.is_some();
    record.add_lift(&run.execution, run.started, named_places(run, request), awaits_standby);
}

pub(crate) fn holds_to_lift(record: &InstanceItem, run: &Run, request: &Request) -> Vec<OwnedHold> {
    match request.is_manual() && run.workflow.registers() {
        true => record.holds_lifted_by(run.started, named_places(run, request)),
        false => Vec::new(),
    }
}

/// `None` for a request that is about every balancer.
pub(crate) fn named_places(run: &Run, request: &Request) -> Option<Vec<BalancerPort>> {
    let overruled = |seat: &&Seat| seat.failure().is_some_and(|it| it.code == Code::Superseded);
    let places = run.plan.seats.iter().filter(|it| !overruled(it)).map(|seat| seat.place.clone());
    (!request.balancers.is_empty()).then(|| places.collect())
}

/// Keeps a member that failed its registration in Standby held, as it was or by a hold of its own.
fn keep_in_standby(record: &mut InstanceItem, run: &Run, request: &Request) {
    record.retract(&run.execution);
    let places: Vec<BalancerPort> =
        run.plan.withdrawals.iter().map(|it| it.place.clone()).collect();
    add_ports(&mut record.taken_from, &places);
    if !places.iter().all(|place| record.is_taken_out_of(place)) {
        let places = named_places(run, request);
        record.add_hold(HoldCause::FailedRegistration, &run.execution, run.started, places);
    }
    record.sum_holds();
}

/// Writes down what the run achieved, and that it is over.
pub(crate) fn close(record: &mut InstanceItem, run: &Run, request: &Request) {
    let plan = &run.plan;
    let claimed = record.runs.remove(&run.execution).is_some() || plan.generation.is_some();
    let current = plan.generation == Some(record.generation);
    if claimed
        && request.is_manual()
        && (came_to_nothing(run) || stayed_in_standby(run))
        && !was_withdrawn(run)
    {
        retract(record, run, current);
    } else {
        record.finish_lift(&run.execution);
    }
    if current && stopped_before_its_volumes(run) {
        record.intent = None;
    }
    record.memberships.retain(|membership| !plan.gone.contains(&membership.place));
    record.taken_from.retain(|place| !plan.gone.contains(place));
    if plan.generation.is_some() && (current || plan.instance.finished) {
        settle_places(record, run, request);
    }
    record.sum_holds();
}

/// Takes back what this request alone recorded.
fn retract(record: &mut InstanceItem, run: &Run, current: bool) {
    record.retract(&run.execution);
    if run.workflow.registers() {
        return;
    }
    let hold = record.hold.clone();
    let stays = |place: &BalancerPort| {
        hold.as_ref().is_some_and(|hold| hold.covers(place))
            || !run.plan.seats.iter().any(|seat| seat.place.overlaps(place))
    };
    record.taken_from.retain(stays);
    if let Some(intent) = record.intent.as_mut().filter(|it| current && it.aim == DesiredState::Out)
    {
        intent.places.retain(stays);
        if hold.is_none() && intent.trigger == Trigger::Manual {
            record.intent = None;
        }
    }
}

/// Such an instance has still missed its launch, so a repair does not register it as it is.
fn stopped_before_its_volumes(run: &Run) -> bool {
    let done = run.plan.volumes.jobs.values().filter(|job| job.over).count();
    let unfinished = run.plan.volumes.failure.is_some()
        || run.wanted_volumes().is_ok_and(|wanted| done < wanted.len());
    let held = run.plan.volumes.hold != HoldState::Needless;
    run.workflow == Workflow::Launch && run.ending.is_some() && unfinished && !held
}

fn settle_places(record: &mut InstanceItem, run: &Run, request: &Request) {
    let plan = &run.plan;
    let settled = |seats: &[Seat], place: &BalancerPort| {
        let done =
            |seat: &&Seat| matches!(seat.verdict, Some(Verdict::Succeeded | Verdict::Skipped(_)));
        seats.iter().filter(done).any(|seat| seat.place.overlaps(place))
    };
    if run.workflow.registers()
        && request.is_manual()
        && !was_withdrawn(run)
        && !stayed_in_standby(run)
    {
        record.taken_from.retain(|place| !settled(&plan.seats, place));
    }
    let removed = if run.workflow.registers() { &plan.withdrawals } else { &plan.seats };
    let may_return = !plan.instance.finished && !request.is_manual();
    record.memberships.retain_mut(|membership| {
        if settled(removed, &membership.place) {
            membership.registered = false;
            return membership.by_hand && may_return;
        }
        membership.registered || !plan.instance.finished
    });
    // A sweep needs to know where a removal failed, also for a member that is older than Usher.
    let automatic = !run.workflow.registers() && !request.is_manual();
    let left_behind = |seat: &&Seat| {
        let tried = seat.barred.is_none() && !seat.progress.took_effect;
        tried
            && (was_withdrawn(run) || (automatic && (!seat.attached || seat.failure().is_some())))
            && !settled(removed, &seat.place)
    };
    for seat in removed.iter().filter(left_behind) {
        if !record.memberships.iter().any(|known| known.place.overlaps(&seat.place)) {
            let (place, address) = (seat.place.clone(), seat.address.clone());
            let (by_hand, restored, registered) = (false, false, true);
            record.memberships.push(Membership { place, address, by_hand, restored, registered });
        }
    }
    if plan.instance.finished {
        record.taken_from.clear();
        record.clear_holds();
    }
}

fn stayed_in_standby(run: &Run) -> bool {
    run.workflow.registers() && run.plan.standby.as_ref().is_some_and(|job| !job.done)
}

fn was_withdrawn(run: &Run) -> bool {
    !run.plan.withdrawals.is_empty()
}

/// A request that failed before it wrote anything must leave no trace in the holds.
fn came_to_nothing(run: &Run) -> bool {
    let report = run.report();
    let never_began = |code: Code| match code.class() {
        Class::Refused | Class::Aws | Class::BadInput => true,
        Class::Failed => matches!(code, Code::Rejected | Code::NotApplied | Code::Internal),
        Class::Deadline => false,
    };
    !report.changed
        && run.ledger.unanswered.is_empty()
        && report.error.is_some_and(|error| never_began(error.code))
}
