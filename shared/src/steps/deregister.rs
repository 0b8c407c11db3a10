//! Deregisters the instance and waits for the drain.

use async_trait::async_trait;

use super::crowd::{health, queue};
use super::seats::{self, Visit, Visitor};
use super::{Context, Flow, Step, Trouble, brakes, journal, standby, undo};
use crate::decide::schedule::READ_LAG;
use crate::decide::{Move, leaving};
use crate::model::{
    Change, Code, DesiredState, Failure, HealthState, Request, Span, TargetHealth, Time,
    WarningCode, Workflow, Writer,
};
use crate::run::{Run, Seat, Verdict};

pub struct Deregister;

#[async_trait]
impl Step for Deregister {
    async fn run(&self, cx: &Context, run: &mut Run) -> Result<Flow, Trouble> {
        let request = run.request()?;
        let may_need_undoing = run.seats().iter().any(|seat| seat.progress.unchecked);
        let can_go_on =
            leaving::is_only_waiting(run) && (run.delays_termination() || !may_need_undoing);
        match undo::yield_if_superseded(cx, run).await {
            Err(trouble) if trouble.may_pass() && can_go_on => {}
            checked => checked?,
        }
        if let Some(wait) = standby::enter(cx, run, &request).await? {
            return Ok(wait);
        }
        notice_death(cx, run, &request).await;
        loop {
            let flow = seats::work(self, cx, run, &request).await?;
            if flow != Flow::Done {
                return Ok(flow);
            }
            let again = leaving::to_read_again(run, &request);
            if again.is_empty() {
                break;
            }
            again.into_iter().for_each(|index| run.seats_mut()[index].verdict = None);
        }
        let drained = run.seats().iter().all(|seat| seat.failure().is_none());
        if drained && request.wait && run.plan.standby.is_some() {
            return Ok(standby::until_entered(cx, run, &request).await?.unwrap_or(Flow::Done));
        }
        Ok(Flow::Done)
    }
}

/// A dead instance has no requests to finish, though a target group shows it draining to the end.
async fn notice_death(cx: &Context, run: &mut Run, request: &Request) {
    let known = &run.plan.instance;
    // A thousand executions that each asked every minute would use up EC2's allowance.
    let pace = if run.queued > Span::ZERO { Span(150) } else { Span(40) };
    if known.down || request.is_manual() || run.now - known.read_at < pace {
        return;
    }
    run.plan.instance.read_at = run.now;
    // Without an answer the drain is simply waited out.
    let Ok(instance) = cx.aws.instance(&request.instance).await else { return };
    if instance.as_ref().is_none_or(|instance| instance.state.is_down()) {
        run.saw(format!(
            "{} has stopped running, so there is nothing left to drain",
            request.instance
        ));
        run.plan.instance.down = true;
        run.plan.instance.finished |= instance.is_none_or(|instance| instance.state.is_dead());
        run.seats_mut().iter_mut().for_each(|seat| seat.progress.due = Time::default());
    }
}

#[async_trait]
impl Visitor for Deregister {
    const GOAL: &str = "to drain from";

    async fn visit(
        &self,
        cx: &Context,
        run: &mut Run,
        request: &Request,
        seat: &mut Seat,
    ) -> Result<Visit, Trouble> {
        if run.is_dry() && seat.writer == Writer::AutoScaling {
            return Ok(Visit::Over(Verdict::Succeeded));
        }
        let target = seat.target_id(&request.instance).to_owned();
        let mut ports = match health::of_seat(cx, run, seat, &target).await {
            Err(Trouble::Aws(error)) if error.is_missing_balancer() => {
                run.warn(
                    WarningCode::BalancerGone.because(format!("{} has been deleted", seat.place)),
                );
                Vec::new()
            }
            ports => ports?,
        };
        ports.retain(|health| seat.takes_port(health.port));
        let absent = TargetHealth::absent(&target, seat.place.port);
        let slowest = leaving::slowest(&ports).unwrap_or(&absent);
        if !slowest.standing.is_registered() && run.now < run.plan.trust_from {
            return Ok(seats::doubt(run));
        }
        seats::observe(run, seat, slowest);

        let registered: Vec<Option<u16>> = ports
            .iter()
            .filter(|health| health.standing.is_registered())
            .map(|health| health.port)
            .collect();
        seat.progress.took_effect |= registered.is_empty();
        let landed = |change: &Change| {
            matches!(change, Change::Deregistered(it) if !registered.contains(&it.port))
                && seat.is_subject_of(change)
        };
        run.ledger.confirm(run.now, landed);
        if seat.writer == Writer::AutoScaling
            && slowest.standing == HealthState::Draining
            && seat.progress.writes.last.is_none()
        {
            // The drain began between the call to enter Standby and now.
            seat.progress.writes.last = run.plan.standby.as_ref().and_then(|job| job.writes.last);
        }
        Ok(match leaving::next(run, request, seat, slowest.standing) {
            Move::Done => Visit::Over(Verdict::Succeeded),
            Move::Fail(failure) => Visit::Over(Verdict::Failed(failure)),
            Move::WaitUntil(_) if run.is_dry() => Visit::Over(Verdict::Succeeded),
            Move::WaitUntil(until) => Visit::Again(until),
            Move::Write => {
                let serving = ports.iter().any(|port| port.standing == HealthState::Healthy);
                match hindrance(cx, run, request, seat, serving).await? {
                    Some(until) => Visit::Again(until),
                    None => deregister(cx, run, request, seat, &registered).await?,
                }
            }
        })
    }
}

/// When to look again, if the write must wait for its turn or for a replacement.
async fn hindrance(
    cx: &Context,
    run: &mut Run,
    request: &Request,
    seat: &mut Seat,
    serving: bool,
) -> Result<Option<Time>, Trouble> {
    let braked = serving && seat.progress.writes.count == 0 && seat.barred.is_none();
    // An instance that is being kept in takes no turn, which its replacement may need.
    if braked
        && run.plan.kept_since.is_some()
        && let Some(until) = brakes::keep_last_healthy(cx, run, request, seat).await?
    {
        return Ok(Some(until));
    }
    let just_counted = run.plan.kept_since.take().is_some();
    match queue::to_write(cx, run, seat).await? {
        None if braked && !just_counted => brakes::keep_last_healthy(cx, run, request, seat).await,
        turn => Ok(turn),
    }
}

async fn deregister(
    cx: &Context,
    run: &mut Run,
    request: &Request,
    seat: &mut Seat,
    ports: &[Option<u16>],
) -> Result<Visit, Trouble> {
    if let Some(failure) = has_come_back(cx, run, request).await? {
        return Ok(Visit::Halt(failure));
    }
    if let Some(owner) = new_owner(cx, request, seat).await? {
        let reason = format!(
            "{} on {} now belongs to {owner}, so it stays",
            seat.target_id(&request.instance),
            seat.place
        );
        run.warn(WarningCode::AddressReused.because(&reason));
        return Ok(Visit::Over(Verdict::Skipped(reason)));
    }
    match &seat.barred {
        Some(failure) if seat.attached && !request.is_manual() && run.plan.standby.is_none() => {
            return Ok(Visit::Over(Verdict::Skipped(format!(
                "left to Auto Scaling: {}",
                failure.message
            ))));
        }
        Some(failure) => return Err(failure.clone().into()),
        None => {}
    }
    let changes: Vec<Change> =
        ports.iter().map(|port| Change::Deregistered(seat.target(*port))).collect();
    if run.is_dry() {
        journal::rehearse(run, &changes);
        return Ok(Visit::Over(Verdict::Succeeded));
    }
    // The look at the off switch is allowed to fail while the step only waits.
    if leaving::is_only_waiting(run) && brakes::read_pause(cx, run).await?.is_some() {
        return Ok(Visit::Again(run.now));
    }
    let (place, target) = (seat.place.clone(), seat.target_id(&request.instance).to_owned());
    let call = cx.aws.deregister(&place.balancer, &target, ports);
    match seats::write(cx, run, seat, &changes, call).await {
        Ok(false) => return Ok(Visit::Again(run.now)),
        Ok(true) => seat.progress.unchecked = true,
        // It left between the read and the write, which the next read will show.
        Err(Trouble::Aws(error)) if error.is_bad_target() || error.is_missing_balancer() => {}
        Err(trouble) => return Err(trouble),
    }
    seat.progress.writes.add(run.now);
    Ok(Visit::Again(run.now + Span(2)))
}

/// An instance that stopped, or left for the warm pool, can be serving again before a slow removal
/// has reached all of its balancers.
async fn has_come_back(
    cx: &Context,
    run: &mut Run,
    request: &Request,
) -> Result<Option<Failure>, Trouble> {
    let (id, known) = (&request.instance, &run.plan.instance);
    let may_return = run.plan.aim == Some(DesiredState::Out) && !request.is_manual();
    if !may_return || run.now - run.started < Span(5) {
        return Ok(None);
    }
    let back = match (run.workflow, known.down) {
        (Workflow::Terminate, _) => {
            cx.aws.member(id).await?.is_some_and(|it| it.lifecycle.is_active())
                && run.now - run.started >= READ_LAG
        }
        (_, true) => match cx.aws.instance(id).await?.filter(|it| !it.state.is_down()) {
            // The reading may be from before the stop.
            Some(it) if it.launched < run.started && run.now - run.started < READ_LAG => {
                let why = format!("a second look, since {id} is {}", it.state);
                return Err(Trouble::Later { until: run.now + Span(5), why });
            }
            running => running.is_some(),
        },
        (_, false) => false,
    };
    Ok(back.then(|| {
        Code::Superseded.because(
            format!("{id} has come back, so it is no longer meant to leave"),
            "Nothing: a launch or a sweep registers it again where it is missing.",
        )
    }))
}

/// Who else holds the address of an `ip` target now.
async fn new_owner(
    cx: &Context,
    request: &Request,
    seat: &Seat,
) -> Result<Option<String>, Trouble> {
    let Some(address) = &seat.address else { return Ok(None) };
    let owners = cx.aws.address_owners(seat.vpc.as_deref(), std::slice::from_ref(address)).await?;
    let other = owners
        .into_iter()
        .find(|owner| owner.instance.as_deref() != Some(request.instance.as_str()));
    Ok(other.map(|owner| owner.instance.unwrap_or(owner.interface)))
}
