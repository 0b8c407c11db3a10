//! The next move in taking an instance out of one balancer.

use super::schedule::{self, AUTO_SCALING_LAG, WRITE_LAG};
use super::{Move, deadline};
use crate::model::{Code, DesiredState, HealthState, Request, Span, TargetHealth, Time, Writer};
use crate::run::{Ending, Run, Seat, Stage, Verdict};

/// The port that is furthest from gone speaks for all of them.
pub(crate) fn slowest(ports: &[TargetHealth]) -> Option<&TargetHealth> {
    ports.iter().find(|port| port.standing.is_registered()).or(ports.first())
}

/// Decides from the reading that `seat.progress` has just taken in.
pub(crate) fn next(run: &Run, request: &Request, seat: &Seat, standing: HealthState) -> Move {
    let (now, progress, salt) = (run.now, &seat.progress, run.salt());
    let (id, place) = (&request.instance, &seat.place);
    let poll = now + schedule::poll(now - run.stage_began, salt);
    let (hidden_drain, lag) = (hidden_drain(seat), WRITE_LAG + hidden_drain(seat));
    let end = progress.writes.last.map(|written| written + seat.draining + Span(1));
    match standing {
        HealthState::Absent => Move::Done,
        HealthState::Draining if !request.wait || run.plan.instance.down => Move::Done,
        // A Classic drain ends with its last request, at any moment.
        HealthState::Draining if place.balancer.is_classic() => {
            Move::WaitUntil(end.filter(|end| now < *end).map_or(poll, |end| end.min(poll)))
        }
        // A target group drains for its whole delay, so there is nothing to see until then.
        HealthState::Draining => match end {
            Some(end) if now < end => Move::WaitUntil(end),
            Some(end) => Move::WaitUntil(now + schedule::eager_poll(now - end, salt)),
            None => Move::WaitUntil(poll),
        },
        _ if progress.took_effect && now - progress.standing_since < lag => Move::WaitUntil(poll),
        _ if progress.took_effect && is_going_away(run) => match progress.writes.last {
            Some(last) if now - last < lag => Move::WaitUntil(poll),
            _ => Move::Write,
        },
        _ if progress.took_effect => Move::Fail(Code::Superseded.because(
            format!("something else registered {id} with {place} again while it drained"),
            "Look in CloudTrail for who did, then deregister it again.",
        )),
        _ if seat.writer == Writer::AutoScaling => {
            let waited = now - run.plan.settled.unwrap_or(run.stage_began);
            if waited < AUTO_SCALING_LAG + hidden_drain {
                return Move::WaitUntil(now + schedule::eager_poll(waited, salt));
            }
            Move::Fail(Code::NotApplied.because(
                format!(
                    "Auto Scaling has not deregistered {id} from {place} after {waited} in Standby"
                ),
                "Read the group's activity history.",
            ))
        }
        _ => {
            let what = format!("the removal from {place}");
            match schedule::until_applied(run, progress.writes, lag, &what) {
                // Giving up would let it be terminated while it serves.
                Move::Fail(_) if run.delays_termination() && !run.is_overdue() => Move::Write,
                next => next,
            }
        }
    }
}

/// A Classic ELB goes on calling an unhealthy instance unhealthy while its requests finish.
pub(crate) fn hidden_drain(seat: &Seat) -> Span {
    let healthy = seat.progress.standing == Some(HealthState::Healthy);
    if seat.place.balancer.is_classic() && !healthy { seat.draining } else { Span::ZERO }
}

/// Whether the instance will stop running whatever else registers it.
fn is_going_away(run: &Run) -> bool {
    let abandoned = run.stage == Stage::Withdraw && run.plan.abandoning;
    let leaving = run.plan.aim == Some(DesiredState::Leaving) && !run.is_manual();
    (run.delays_termination() || abandoned || leaving) && !run.plan.instance.down
}

/// Whether every removal has been sent, so that the step only has drains to watch.
pub(crate) fn is_only_waiting(run: &Run) -> bool {
    let sent = |seat: &Seat| seat.progress.took_effect || seat.progress.writes.count > 0;
    matches!(run.stage, Stage::Deregister | Stage::Withdraw)
        && run.plan.standby.as_ref().is_none_or(|job| job.done)
        && run.seats().iter().filter(|seat| seat.is_open()).all(sent)
}

/// The seats that were last read well before the slowest drain ended. The instance may have been
/// registered there again since.
pub(crate) fn to_read_again(run: &Run, request: &Request) -> Vec<usize> {
    let drained = |seat: &Seat| {
        seat.verdict == Some(Verdict::Succeeded)
            && seat.progress.standing == Some(HealthState::Absent)
    };
    let seats = || run.seats().iter().enumerate().filter(|(_, seat)| drained(seat));
    let last = seats().map(|(_, seat)| seat.progress.standing_since).max().unwrap_or_default();
    let matters = request.wait && !run.is_dry() && !run.plan.instance.down;
    let early = seats().filter(|(_, seat)| matters && last - seat.progress.due > Span(10));
    early.map(|(index, _)| index).collect()
}

/// When the drains will have ended that a failed or crashed step could not watch to their end.
pub(crate) fn unwatched_drains_end(run: &Run) -> Option<Time> {
    if run.stage != Stage::ReleaseHook || !run.delays_termination() || run.plan.instance.down {
        return None;
    }
    let crashed = match &run.ending {
        Some(Ending::Skipped(_)) => return None,
        Some(Ending::Failed(failure)) if failure.code == Code::Superseded => return None,
        Some(Ending::Failed(failure)) => failure.code == Code::Internal,
        None => false,
    };
    let longest = run.plan.settings.drain_timeout.unwrap_or(Span::MAX);
    let end = |seat: &Seat| {
        let progress = &seat.progress;
        let code = seat.failure().map(|failure| failure.code);
        let watched = matches!(code, Some(Code::TimedOut | Code::NotApplied))
            || (code.is_none() && !seat.is_open());
        let draining = progress.standing == Some(HealthState::Draining);
        let unanswered = run.ledger.unanswered.iter().any(|it| seat.is_subject_of(it));
        // A crash may have lost the record of a write.
        let perhaps = (crashed && run.plan.generation.is_some()) || unanswered;
        let began = (progress.writes.last.or(draining.then_some(progress.standing_since)))
            .or(perhaps.then_some(run.stage_began))?;
        (!watched).then_some(began + (seat.draining + Span(1)).min(longest))
    };
    let end = run.plan.seats.iter().filter_map(end).max()?;
    Some(deadline::of_hook(run).map_or(end, |limit| end.min(limit))).filter(|end| *end > run.now)
}
