//! Registers the instance and waits for its health.

use async_trait::async_trait;

use super::crowd::{health, queue};
use super::seats::{self, Visit, Visitor};
use super::{Context, Flow, Step, Trouble, brakes, journal, standby, undo, withdraw};
use crate::decide::admission::{not_found, not_running};
use crate::decide::schedule::{self, READ_LAG};
use crate::decide::{self, Move, deadline, joining};
use crate::model::{
    Change, Code, Failure, HealthState, HookResult, Request, Span, TargetHealth, Time, Workflow,
    Writer,
};
use crate::run::{Run, Seat, Stage, Verdict};

pub struct Register;

#[async_trait]
impl Step for Register {
    async fn run(&self, cx: &Context, run: &mut Run) -> Result<Flow, Trouble> {
        // After the release this stage is always passed through, also by a run that has stopped.
        let stopped = run.ending.is_some() || run.plan.abandoning;
        let in_standby = decide::standby::is_checked_first(run);
        if stopped || !(in_standby || run.seats().iter().any(|seat| seats::is_pending(run, seat))) {
            return Ok(Flow::Done);
        }
        let request = run.request()?;
        undo::yield_if_superseded(cx, run).await?;
        if in_standby {
            return register_in_standby(cx, run, &request).await;
        }
        if let Some(wait) = standby::leave(cx, run, &request).await? {
            return Ok(wait);
        }
        if let Some(wait) = until_in_service(cx, run, &request).await? {
            return Ok(wait);
        }
        match seats::work(self, cx, run, &request).await? {
            Flow::Done if should_abandon(run) && brakes::may_abandon(cx, run).await? => {
                withdraw::before_abandon(cx, run, &request).await
            }
            flow => Ok(flow),
        }
    }
}

/// Auto Scaling replaces a member that fails its checks in service, and ignores one in Standby. So
/// the member is registered there, and leaves only once it is healthy.
async fn register_in_standby(
    cx: &Context,
    run: &mut Run,
    request: &Request,
) -> Result<Flow, Trouble> {
    if run.plan.settled.is_none() {
        if let Some(wait) = standby::until_entered(cx, run, request).await? {
            return Ok(wait);
        }
        run.plan.settled = Some(run.now);
    }
    let failure = match pass_checks_and_leave(cx, run, request).await {
        Ok(Some(flow)) => return Ok(flow),
        Ok(None) => None,
        Err(trouble) if trouble.will_be_retried(run) => return Err(trouble),
        Err(trouble) => Some(Failure::from(trouble)),
    };
    withdraw::and_stay_in_standby(cx, run, request, failure).await
}

/// `None` if the member must not leave Standby.
async fn pass_checks_and_leave(
    cx: &Context,
    run: &mut Run,
    request: &Request,
) -> Result<Option<Flow>, Trouble> {
    let flow = seats::work(&Register, cx, run, request).await?;
    if flow != Flow::Done {
        return Ok(Some(flow));
    }
    if !decide::standby::may_leave(&run.plan.seats) {
        return Ok(None);
    }
    let mut wait = standby::leave(cx, run, request).await?;
    if wait.is_none() && !run.is_dry() {
        wait = wait_for_in_service(cx, run, request, standby::last_progress(run)).await?;
    }
    Ok(Some(wait.unwrap_or(Flow::Done)))
}

/// Auto Scaling registers an instance, and other hooks finish with it, before it is `InService`.
async fn until_in_service(
    cx: &Context,
    run: &mut Run,
    request: &Request,
) -> Result<Option<Flow>, Trouble> {
    let needed = run.stage == Stage::RegisterInService || run.plan.standby.is_some();
    if !needed || run.plan.settled.is_some() || run.is_dry() {
        return Ok(None);
    }
    let wait = wait_for_in_service(cx, run, request, run.stage_began).await?;
    if wait.is_none() {
        run.plan.settled = Some(run.now);
        if run.stage == Stage::RegisterInService {
            let (deadline, warning) = deadline::of_stage(run);
            run.deadline = deadline;
            warning.into_iter().for_each(|warning| run.warn(warning));
        }
    }
    Ok(wait)
}

async fn wait_for_in_service(
    cx: &Context,
    run: &Run,
    request: &Request,
    since: Time,
) -> Result<Option<Flow>, Trouble> {
    let (id, waited) = (&request.instance, run.now - since);
    let lifecycle = cx.aws.member(id).await?.map(|member| member.lifecycle);
    match lifecycle {
        Some(state) if state.is_in_service() => Ok(None),
        Some(state) if state.is_launching() || (waited < READ_LAG && !state.is_terminating()) => {
            Ok(Some(Flow::Wait {
                until: run.now + schedule::eager_poll(waited, run.salt()),
                why: format!("{id} to be InService; it is {state}"),
            }))
        }
        state => {
            Err(moved_on(request, &state.map_or("out of its group".into(), |state| state.0)).into())
        }
    }
}

fn should_abandon(run: &Run) -> bool {
    let unhealthy =
        |seat: &Seat| seat.failure().is_some_and(|failure| failure.code == Code::InstanceUnhealthy);
    run.workflow == Workflow::Launch
        && run.stage == Stage::Register
        && run.open_hook().is_some()
        && run.policy().may_act_as_launch()
        && run.plan.settings.on_unhealthy == HookResult::Abandon
        && run.seats().iter().any(unhealthy)
}

#[async_trait]
impl Visitor for Register {
    const GOAL: &str = "to be healthy on";

    async fn visit(
        &self,
        cx: &Context,
        run: &mut Run,
        request: &Request,
        seat: &mut Seat,
    ) -> Result<Visit, Trouble> {
        if run.is_dry() && seat.writer == Writer::AutoScaling {
            return Ok(Visit::Over(Verdict::Skipped(format!(
                "Auto Scaling registers it with {}",
                seat.place
            ))));
        }
        let target = seat.target_id(&request.instance).to_owned();
        let ports = health::of_seat(cx, run, seat, &target).await?;
        let health = ports.into_iter().find(|health| health.port == seat.place.port);
        let health = health.unwrap_or_else(|| TargetHealth::absent(&target, seat.place.port));
        if health.standing.is_registered() && run.now < run.plan.trust_from {
            return Ok(seats::doubt(run));
        }
        // A target that was absent can only drain if it was registered in between.
        let came_and_went = seat.progress.writes.count > 0
            && seat.progress.standing == Some(HealthState::Absent)
            && health.standing == HealthState::Draining;
        seats::observe(run, seat, &health);
        if health.standing.is_registered() || came_and_went {
            seat.progress.took_effect = true;
            run.ledger.confirm(run.now, |change| {
                matches!(change, Change::Registered(_)) && seat.is_subject_of(change)
            });
        }

        let next = joining::next(run, request, seat, health.standing);
        if next == Move::Write
            && let Some(turn) = queue::to_write(cx, run, seat).await?
        {
            return Ok(Visit::Again(turn));
        }
        let in_doubt = matches!(next, Move::Write | Move::Fail(_))
            || matches!(health.standing, HealthState::Down | HealthState::Draining);
        if in_doubt && let Some(failure) = recheck(cx, run, request).await? {
            return Ok(Visit::Halt(failure));
        }
        Ok(match next {
            Move::Done => Visit::Over(Verdict::Succeeded),
            Move::Fail(failure) => Visit::Over(Verdict::Failed(failure)),
            Move::WaitUntil(_) if run.is_dry() => Visit::Over(Verdict::Succeeded),
            Move::WaitUntil(until) => Visit::Again(until),
            Move::Write => register(cx, run, request, seat, health.standing).await?,
        })
    }
}

async fn register(
    cx: &Context,
    run: &mut Run,
    request: &Request,
    seat: &mut Seat,
    standing: HealthState,
) -> Result<Visit, Trouble> {
    if let Some(failure) = &seat.barred {
        return Err(failure.clone().into());
    }
    let change = [Change::Registered(seat.target(seat.place.port))];
    if run.is_dry() {
        journal::rehearse(run, &change);
        return Ok(Visit::Over(Verdict::Succeeded));
    }
    let (place, target) = (seat.place.clone(), seat.target_id(&request.instance).to_owned());
    let ports = [place.port];
    let call = cx.aws.register(&place.balancer, &target, &ports);
    match seats::write(cx, run, seat, &change, call).await {
        Ok(false) => Ok(Visit::Again(run.now)),
        Ok(true) => {
            seat.progress.writes.add(run.now);
            seat.progress.unchecked = true;
            Ok(Visit::Again(run.now + joining::first_look(run, request)))
        }
        // ELB learns of a new instance later than EC2 does, and an address must finish draining.
        Err(Trouble::Aws(error))
            if error.is_bad_target()
                && (standing == HealthState::Draining
                    || run.now - seat.progress.standing_since < Span::minutes(5)) =>
        {
            Ok(Visit::Again(run.now + schedule::poll(Span::ZERO, run.salt())))
        }
        Err(trouble) => Err(trouble),
    }
}

/// Why the instance should no longer be brought in, if something has happened to it.
async fn recheck(
    cx: &Context,
    run: &mut Run,
    request: &Request,
) -> Result<Option<Failure>, Trouble> {
    if run.now - run.plan.instance.read_at < Span(5) {
        return Ok(None);
    }
    let id = &request.instance;
    let member = if run.plan.group.is_some() { cx.aws.member(id).await? } else { None };
    if let Some(member) = member.filter(|member| member.lifecycle.is_terminating()) {
        return Ok(Some(moved_on(request, &member.lifecycle.0)));
    }
    let state = cx.aws.instance(id).await?.map(|instance| instance.state);
    run.plan.instance.read_at = run.now;
    Ok(match state {
        // One good read of a new instance does not promise the next.
        None => (run.now - run.started > READ_LAG).then(|| not_found(id)),
        Some(state) => state.is_down().then(|| not_running(id, &state)),
    })
}

fn moved_on(request: &Request, state: &str) -> Failure {
    Code::Superseded.because(
        format!("{} is now {state}, so it is no longer meant to join", request.instance),
        "Nothing, unless that is a surprise: the group's activity history says why.",
    )
}
