//! Recording the desired state, before anything is written to AWS.

use super::{Work, named_ports, precedence};
use crate::execution::{MAX_DURATION, TargetState};
use crate::model::{
    BalancerPort, Code, DesiredState, DesiredStateChange, Failure, HoldCause, InstanceItem,
    Membership, OwnedHold, Time, Trigger, Writer, add_ports,
};

/// Enough for an execution to tell which of its balancers a burst of other requests was about.
const EARLIER_STATES_KEPT: usize = 4;

#[derive(Debug)]
pub(crate) enum Claim {
    Made {
        generation: u64,
        /// The last write in the other direction, which reads may not show yet.
        opposite_write: Option<Time>,
        lifted: Vec<OwnedHold>,
    },
    /// The record has changed since admission read it.
    Outdated,
    /// A request that started later has decided about these targets, or with `None` about all.
    Overruled(Failure, Option<Vec<usize>>),
}

/// Records `desired`, unless another execution has decided otherwise since admission.
pub(crate) fn claim(
    record: &mut InstanceItem,
    work: &Work<'_>,
    desired: DesiredState,
    now: Time,
) -> Claim {
    let lifted = holds_to_lift(record, work);
    let reverses =
        (record.desired_state() == Some(DesiredState::In)) != (desired == DesiredState::In);
    let as_admitted = record.generation == work.resolved.seen_generation
        && record.hold == work.resolved.seen_hold;
    // It has claimed already if an earlier invocation crashed, or the table's reply was lost. A
    // redriven execution, which has been admitted again, claims again if its claim was replaced.
    let counts = |own: &u64| (*own == record.generation && !reverses) || !as_admitted;
    if let Some(generation) = record.runs.get(work.execution).map(|it| it.generation).filter(counts)
    {
        return Claim::Made { generation, opposite_write: record.last_write, lifted };
    }
    if let Some(failure) = held_by_another(record, work) {
        return Claim::Overruled(failure, None);
    }
    if let Some((failure, targets)) = precedence::overruled(record, work) {
        return Claim::Overruled(failure, targets);
    }
    if !as_admitted {
        return Claim::Outdated;
    }
    let opposite_write = record.last_write.filter(|_| reverses);
    Claim::Made {
        generation: record_desired_state(record, work, desired, now),
        opposite_write,
        lifted,
    }
}

/// A roll neither takes out nor puts back an instance that someone else holds.
fn held_by_another(record: &InstanceItem, work: &Work<'_>) -> Option<Failure> {
    let hold = record.hold_of_another(work.resolved.request_options.roll.as_ref()?)?;
    let id = &work.request.instance;
    let next = format!("When the work on it is done, run `usher register {id}`.");
    Some(Code::InstanceHeld.because(format!("{id} is {}", hold.describe()), next))
}

/// Returns the generation, which executions with the same desired state share.
pub(crate) fn record_desired_state(
    record: &mut InstanceItem,
    work: &Work<'_>,
    desired: DesiredState,
    now: Time,
) -> u64 {
    let mut ports: Vec<BalancerPort> = work.open_targets().map(|(_, it)| it.on.clone()).collect();
    let mut change = DesiredStateChange {
        aim: desired,
        at: now,
        workflow: work.workflow,
        trigger: work.request.trigger,
        places: Vec::new(),
    };
    let generation_before = record.generation;
    match record.intent.take() {
        Some(earlier) if earlier.aim == desired => {
            // The sweep has followed another tool's Standby, which this request now takes over.
            let by_sweep = earlier.trigger == Trigger::Sweep && record.hold.is_none();
            let everywhere = work.request.is_manual() && work.request.balancers.is_empty();
            if desired == DesiredState::Out && by_sweep && everywhere && !work.workflow.registers()
            {
                add_ports(&mut record.taken_from, &earlier.places);
            }
            ports.extend(earlier.places);
        }
        // An instance that is being terminated never comes back, so that stays on record.
        Some(earlier)
            if earlier.aim == DesiredState::Leaving
                && earlier.trigger != Trigger::Spot
                && desired == DesiredState::Out =>
        {
            ports.extend(earlier.places.clone());
            change = earlier;
        }
        earlier => {
            record.generation += 1;
            record.earlier_intents.extend(earlier);
            let surplus = record.earlier_intents.len().saturating_sub(EARLIER_STATES_KEPT);
            record.earlier_intents.drain(..surplus);
        }
    }
    add_ports(&mut change.places, &ports);
    record.intent = Some(change);
    record.group = work.group.map(str::to_owned);
    record.runs.retain(|_, other| now - other.since < MAX_DURATION);
    let generation = record.generation;
    work.entry(record, now).generation = generation;

    if desired == DesiredState::In {
        add_memberships(record, work);
        if work.resolved.tag_options.commands.before_register.is_none() {
            record.commands.owed = None;
        } else if work.resolved.starts_serving && generation != generation_before {
            record.commands.owed = Some(generation);
        }
    } else {
        record.removed.add(work.targets.found.0.iter().cloned());
    }
    match (work.request.is_manual(), desired) {
        (true, DesiredState::Out) if work.workflow.registers() => hold_in_standby(record, work),
        (true, DesiredState::Out) => hold(record, work),
        (true, DesiredState::In) => lift_holds(record, work),
        _ => {}
    }
    generation
}

/// Lifts every hold from the balancers that a manual registration is about.
pub(crate) fn lift_holds(record: &mut InstanceItem, work: &Work<'_>) {
    let ports = named_ports(work.request, work.targets);
    record.add_lift(work.execution, work.started, ports, work.targets.standby.is_some());
}

pub(crate) fn holds_to_lift(record: &InstanceItem, work: &Work<'_>) -> Vec<OwnedHold> {
    match work.request.is_manual() && work.workflow.registers() {
        true => record.holds_lifted_by(work.started, named_ports(work.request, work.targets)),
        false => Vec::new(),
    }
}

fn add_memberships(record: &mut InstanceItem, work: &Work<'_>) {
    // Once the member has left Standby, its attached balancers are Auto Scaling's again.
    let ours = |target: &&TargetState| {
        target.writer == Writer::Usher
            && target.write_denied.is_none()
            && !(target.attached && work.targets.standby.is_some())
    };
    for target in work.targets.open(work.direction).filter(ours) {
        let is_it = |it: &Membership| it.place == target.on && it.address == target.address;
        let again = record.memberships.iter().any(|it| is_it(it) && it.restored);
        let restored = again || record.taken_from.contains(&target.on);
        record.memberships.retain(|membership| !is_it(membership));
        record.memberships.push(Membership {
            place: target.on.clone(),
            address: target.address.clone(),
            by_hand: target.manual,
            restored,
            registered: true,
        });
    }
}

fn hold(record: &mut InstanceItem, work: &Work<'_>) {
    let targets = work.targets;
    add_ports(&mut record.taken_from, &targets.found_on);
    if work.resolved.instance.down && work.request.balancers.is_empty() {
        // Its stop has already taken it off the balancers that its next start would have joined.
        let ours = targets.planned.iter().filter(|it| !it.attached && it.write_denied.is_none());
        let known = ours.map(|it| &it.on).chain(record.memberships.iter().map(|it| &it.place));
        let new = known.filter(|port| !record.taken_from.iter().any(|taken| taken.overlaps(port)));
        let ports: Vec<BalancerPort> = new.cloned().collect();
        add_ports(&mut record.taken_from, &ports);
    }
    let cause = if targets.standby.is_some() { HoldCause::Standby } else { HoldCause::Deregister };
    record.add_hold(cause, work.execution, work.started, named_ports(work.request, targets));
    record.label_hold(work.execution, &work.resolved.request_options);
}

/// A member that failed its registration in Standby stays held: as it was, or by a new hold.
fn hold_in_standby(record: &mut InstanceItem, work: &Work<'_>) {
    record.retract(work.execution);
    let ports: Vec<BalancerPort> =
        work.targets.withdrawals.iter().map(|it| it.on.clone()).collect();
    add_ports(&mut record.taken_from, &ports);
    record.removed.add(work.targets.withdrawals.iter().filter_map(TargetState::to_restore));
    if !ports.iter().all(|port| record.is_taken_out_of(port)) {
        let named = named_ports(work.request, work.targets);
        record.add_hold(HoldCause::FailedRegistration, work.execution, work.started, named);
        record.label_hold(work.execution, &work.resolved.request_options);
    }
    record.sum_holds();
}
