//! What a request by hand must pass before anything is written.

use super::{floor, was_left_in_standby};
use crate::decide::schedule::READ_LAG;
use crate::decide::standby;
use crate::model::{
    BalancerPort, Code, Failure, Group, Lifecycle, Request, Span, TargetHealth, Time, WarningCode,
    Writer, text,
};
use crate::run::{Missing, Patience, Run, Seat, StandbyJob};
use crate::steps::{Context, Flow, Trouble};

/// `None` once the request has passed.
pub(super) async fn vet(
    cx: &Context,
    run: &mut Run,
    request: &Request,
) -> Result<Option<Flow>, Trouble> {
    let joins = run.workflow.registers();
    // "Drained" must mean drained everywhere, so a balancer that cannot be read stops a removal.
    if let Some(missing) = run.plan.missing.first().filter(|_| !joins) {
        return Err(missing.failure.clone().into());
    }
    let asked = match joins {
        // With `--direct` nothing records who put it there.
        true if cx.stack.is_none() => request.balancers.is_empty() && run.plan.group.is_some(),
        true => was_left_in_standby(cx, run, request).await?,
        false => run.plan.standby.is_some() && !run.plan.instance.finished,
    };
    let member = membership(cx, run, request, asked).await?;
    if let Some(until) = standby::misleading_until(run, member.as_ref(), asked) {
        let why = "the previous request's last write to show".into();
        return Ok(Some(Flow::Wait { until, why }));
    }
    let decide = if joins { standby::to_join } else { standby::to_leave };
    let through_standby = match &member {
        Some((group, lifecycle)) => decide(request, group, lifecycle, &run.plan.seats, asked)?,
        None if asked && !joins => return Err(standby::no_group(request).into()),
        None => false,
    };
    if !joins {
        survey(cx, run, request, through_standby).await?;
    }
    let Some((group, lifecycle)) = member.filter(|_| through_standby) else {
        run.plan.standby = None;
        return Ok(None);
    };
    let usher_writes = match joins {
        true => may_register_in_standby(cx, run, request, &group).await?,
        // Auto Scaling does not remove what was registered after the member entered Standby.
        false => lifecycle.has_entered_standby() && run.now >= run.plan.unsettled_until,
    };
    for seat in run.plan.seats.iter_mut().filter(|seat| seat.attached) {
        seat.writer = if usher_writes { Writer::Usher } else { Writer::AutoScaling };
    }
    // A second reading could only be staler.
    let done = !joins && lifecycle.is_standby();
    run.plan.standby = Some(StandbyJob { done, ..StandbyJob::default() });
    Ok(None)
}

/// Whether the member can pass its health checks before Auto Scaling acts on them again.
async fn may_register_in_standby(
    cx: &Context,
    run: &mut Run,
    request: &Request,
    group: &Group,
) -> Result<bool, Trouble> {
    // It would join an attached balancer on which it has not been checked.
    let unread = |missing: &&Missing| {
        missing.failure.code != Code::BalancerNotFound
            && group.attached.iter().any(|id| missing.balancer.name.may_mean(id))
    };
    if let Some(missing) = run.plan.missing.iter().find(unread) {
        return Err(missing.failure.clone().into());
    }
    if let Some(warning) = standby::leaves_unchecked(request, group, &run.plan.seats) {
        run.warn(warning);
        return Ok(false);
    }
    // With no hold the look-up has not read these, and a member that fails must drain again.
    if run.plan.seen_hold.is_none() {
        for seat in run.plan.seats.iter_mut().filter(|seat| seat.draining == Span::ZERO) {
            seat.draining = cx.aws.draining_time(&seat.place.balancer).await?;
        }
    }
    Ok(true)
}

async fn membership(
    cx: &Context,
    run: &Run,
    request: &Request,
    asked: bool,
) -> Result<Option<(Group, Lifecycle)>, Trouble> {
    let matters = asked || run.plan.seats.iter().any(|seat| seat.attached);
    if run.plan.instance.finished || run.plan.group.is_none() || !matters {
        return Ok(None);
    }
    let Some(member) = cx.aws.member(&request.instance).await? else {
        // It was a member a moment ago, so this reading may be the stale one.
        if run.now - run.plan.instance.read_at < READ_LAG {
            let why = format!("a second look, since {} is not in its group", request.instance);
            return Err(Trouble::Later { until: run.now + Span(5), why });
        }
        return Ok(None);
    };
    Ok(cx.aws.group(&member.group).await?.map(|group| (group, member.lifecycle)))
}

/// Finds the ports that the instance is on, and checks `min_healthy`. Each balancer's result goes
/// into the plan at once, so that slow or throttled calls never make it start again.
async fn survey(
    cx: &Context,
    run: &mut Run,
    request: &Request,
    through_standby: bool,
) -> Result<(), Trouble> {
    let unread = |seat: &Seat| seat.is_open() && seat.progress.looked == Time::default();
    while let Some(index) = run.plan.seats.iter().position(unread) {
        let seat = run.plan.seats[index].clone();
        let ports = survey_seat(cx, run, request, seat, through_standby).await?;
        run.plan.seats.splice(index..=index, ports);
        run.patience = Patience::default();
    }
    let needs_write = |seat: &&Seat| {
        run.plan.found_on.contains(&seat.place) && !(through_standby && seat.attached)
    };
    let seats = || run.plan.seats.iter();
    if let Some(mut failure) = seats().filter(needs_write).find_map(|seat| seat.barred.clone()) {
        failure.next += " Or name only the other balancers.";
        return Err(failure.into());
    }
    let mut shortfalls: Vec<String> = seats().map(|seat| seat.progress.evidence.clone()).collect();
    shortfalls.retain(|shortfall| !shortfall.is_empty());
    shortfalls.dedup();
    if !shortfalls.is_empty() {
        return Err(crate::decide::floor::refusal(&request.instance, &shortfalls).into());
    }
    Ok(())
}

/// A seat for each port, with the balancer's shortfall, if it has one, as its evidence.
async fn survey_seat(
    cx: &Context,
    run: &mut Run,
    request: &Request,
    mut seat: Seat,
    through_standby: bool,
) -> Result<Vec<Seat>, Trouble> {
    let target = seat.target_id(&request.instance);
    let found = floor::survey(cx, &seat.place.balancer).await?;
    let mut health = cx.aws.health_in(&seat.place.balancer, target, &found.health).await?;
    check_port(cx, run, request, &seat, &health)?;
    health.retain(|health| seat.takes_port(health.port));
    if health.iter().any(crate::decide::floor::may_serve) {
        let shortfall = floor::reserve(cx, run, request, &seat, found).await?;
        seat.progress.evidence = shortfall.unwrap_or_default();
    }
    seat.progress.looked = cx.aws.now().max(Time(1));
    let mut ports: Vec<Option<u16>> = health.iter().map(|health| health.port).collect();
    // Leaving Standby will put it there, whether or not it is there now.
    if through_standby && seat.attached && !ports.contains(&seat.default_port) {
        ports.push(seat.default_port);
    }
    ports.sort_unstable();
    if ports.is_empty() {
        return Ok(vec![seat]);
    }
    let on_port = |port| {
        let place = BalancerPort { balancer: seat.place.balancer.clone(), port };
        let attached = seat.attached && port == seat.default_port;
        let registered = health.iter().any(|it| it.port == port && it.standing.is_registered());
        if registered || (through_standby && attached) {
            run.plan.found_on.push(place.clone());
        }
        Seat { place, attached, ..seat.clone() }
    };
    Ok(ports.into_iter().map(on_port).collect())
}

/// A mistyped port must not pass for a drain. Only the table can tell one from a repeat.
fn check_port(
    cx: &Context,
    run: &mut Run,
    request: &Request,
    seat: &Seat,
    health: &[TargetHealth],
) -> Result<(), Failure> {
    let repeat = run.plan.seen_hold.as_ref().is_some_and(|hold| hold.covers(&seat.place));
    if request.balancers.is_empty()
        || repeat
        || health.iter().any(|health| seat.takes_port(health.port))
    {
        return Ok(());
    }
    let named = |port| {
        run.plan
            .seats
            .iter()
            .any(|other| other.place.balancer == seat.place.balancer && other.takes_port(port))
    };
    let others =
        health.iter().filter(|health| health.standing.is_registered() && !named(health.port));
    let ports = text::joined(others.filter_map(|health| health.port));
    let message = format!(
        "{} is not on {}, and is still registered there on port {ports}",
        request.instance, seat.place
    );
    match cx.stack {
        _ if ports.is_empty() => {}
        Some(_) => {
            return Err(Code::BalancerNotFound
                .because(message, "Check the port, or leave it out to mean every port."));
        }
        None => run.warn(WarningCode::NoEffect.because(message)),
    }
    Ok(())
}
