//! The next move in bringing an instance into one balancer.

use super::schedule::{self, AUTO_SCALING_LAG, READ_LAG, WRITE_LAG};
use super::{Move, deadline};
use crate::model::{Code, HealthState, Request, Span, Writer};
use crate::run::{Run, Seat};

/// Decides from the reading that `seat.progress` has just taken in.
pub(crate) fn next(run: &Run, request: &Request, seat: &Seat, standing: HealthState) -> Move {
    let (now, progress) = (run.now, &seat.progress);
    let (id, place, evidence) = (&request.instance, &seat.place, &progress.evidence);
    let began = run.plan.settled.unwrap_or(run.stage_began);
    let unchanged_for = now - progress.standing_since;
    let poll = now + schedule::poll(now - began, run.salt());
    let grace = deadline::grace(run, seat);
    match standing {
        HealthState::Healthy => Move::Done,
        // Just after a start, the balancer may not have noticed it yet.
        HealthState::Down => Move::WaitUntil(poll),
        _ if standing.is_registered() && !request.wait => Move::Done,
        HealthState::Undecided => Move::WaitUntil(poll),
        HealthState::Failing if now < began + grace => Move::WaitUntil(poll.min(began + grace)),
        HealthState::Failing => Move::Fail(Code::InstanceUnhealthy.because(
            format!(
                "{id} is still failing its health checks on {place} after {}: {evidence}",
                now - began
            ),
            format!(
                "Run `usher explain {id}`. If it only boots slowly, raise grace (now {grace})."
            ),
        )),
        // The zone was there when it was last read, so this may be about to pass.
        HealthState::Unused if unchanged_for < READ_LAG => Move::WaitUntil(poll),
        HealthState::Unused
            if crate::model::TargetHealth {
                evidence: evidence.clone(),
                ..crate::model::TargetHealth::absent("", None)
            }
            .is_outside_enabled_zones() =>
        {
            Move::Fail(Code::ZoneNotEnabled.because(
                format!("{place} sends no traffic to {}: {evidence}", run.plan.instance.zone),
                "Find out who removed the zone from the load balancer, then register again.",
            ))
        }
        HealthState::Unused | HealthState::Unchecked => Move::Fail(Code::BalancerNotInUse.because(
            format!("{place} will never check {id}: {evidence}"),
            "Give the target group a listener and health checks, or register without waiting.",
        )),
        HealthState::Absent | HealthState::Draining if progress.took_effect => {
            if unchanged_for < WRITE_LAG {
                return Move::WaitUntil(poll);
            }
            Move::Fail(Code::Superseded.because(
                format!(
                    "something else removed {id} from {place} while Usher waited for its health"
                ),
                "Look in CloudTrail for who did, then register it again.",
            ))
        }
        HealthState::Absent | HealthState::Draining if seat.writer == Writer::AutoScaling => {
            if now - began < AUTO_SCALING_LAG + seat.draining {
                return Move::WaitUntil(now + schedule::eager_poll(now - began, run.salt()));
            }
            Move::Fail(Code::NotApplied.because(
                format!("Auto Scaling has not registered {id} with {place} after {}", now - began),
                format!("Read the group's activity history, then run `usher register {id}`."),
            ))
        }
        // AWS may ignore or refuse a registration until the drain has ended.
        HealthState::Draining if progress.writes.count > 0 => Move::WaitUntil(poll),
        HealthState::Absent | HealthState::Draining => {
            let what = format!("the registration with {place}");
            schedule::until_applied(run, progress.writes, WRITE_LAG, &what)
        }
    }
}

/// How long after a registration to look at it first.
pub(crate) fn first_look(run: &Run, request: &Request) -> Span {
    if request.wait { schedule::poll(Span::ZERO, run.salt()) } else { Span(1) }
}
