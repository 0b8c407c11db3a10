//! Reads back the writes of a run that stopped before it could.

use super::{Context, Flow};
use crate::aws::AwsError;
use crate::decide::{health_check, leaving};
use crate::model::{Change, Code, HealthState, Member, Request, Span, VolumeSpec};
use crate::run::{Ending, Run, Seat};

/// Nearly all of the stage's time.
const PATIENCE: Span = Span(26);

/// AWS's acceptance of a call does not show that anything changed. A write that this reading does not
/// show is reported as unconfirmed.
pub(super) async fn unread_writes(cx: &Context, run: &mut Run) -> Option<Flow> {
    if run.is_dry() {
        return None;
    }
    if let Ok(request) = run.request() {
        if targets(cx, run, &request).await {
            return Some(Flow::Wait {
                until: run.now + Span(3),
                why: "its last writes to show".into(),
            });
        }
        standby(cx, run, &request).await;
        zones(cx, run).await;
    }
    // At a deadline the step has already dropped what its last reading did not show.
    let stopped = match &run.ending {
        Some(Ending::Failed(failure)) => matches!(failure.code, Code::Paused | Code::Internal),
        ending => ending.is_some(),
    };
    if stopped {
        let unread = last_volume_writes(run);
        let ensures = run.ensure.is_some();
        run.ledger.leave_unconfirmed(|it| {
            unread.contains(it) || (ensures && health_check::is_update(it))
        });
    }
    None
}

/// Each earlier write for a volume was read back before the next was sent.
fn last_volume_writes(run: &Run) -> Vec<Change> {
    let last = |spec: &VolumeSpec| {
        run.plan.volumes.jobs.get(spec.device.slot()).filter(|job| !job.over)?;
        let about_it = |change: &&Change| match change {
            Change::VolumeAttached { device, .. }
            | Change::DeleteOnTerminationSet { device, .. } => device == spec.device.as_str(),
            _ => false,
        };
        run.ledger.changes.iter().rfind(about_it).cloned()
    };
    run.wanted_volumes().unwrap_or_default().iter().filter_map(last).collect()
}

async fn standby(cx: &Context, run: &mut Run, request: &Request) {
    let moves =
        |it: &Change| matches!(it, Change::EnteredStandby { .. } | Change::LeftStandby { .. });
    let mut sent = run.ledger.changes.iter().chain(&run.ledger.unanswered);
    if run.plan.standby.as_ref().is_none_or(|job| job.done) || !sent.any(moves) {
        return;
    }
    let member = cx.aws.member(&request.instance).await.ok().flatten();
    let shows = |member: Member| match run.workflow.registers() {
        true => member.lifecycle.is_active(),
        false => member.lifecycle.is_standby(),
    };
    if member.is_some_and(shows) {
        run.ledger.confirm(run.now, moves);
        run.plan.standby.get_or_insert_default().done = true;
    } else {
        run.ledger.leave_unconfirmed(moves);
    }
}

async fn zones(cx: &Context, run: &mut Run) {
    let unread = run.plan.zones.iter().filter(|job| !job.done && job.writes.count > 0);
    for id in unread.map(|job| job.front.clone()).collect::<Vec<_>>() {
        let front = cx.aws.load_balancer(&id).await.ok().flatten();
        if !front.is_some_and(|front| front.serves(&run.plan.instance.zone)) {
            run.ledger.leave_unconfirmed(
                |it| matches!(it, Change::ZoneEnabled { balancer, .. } if balancer == id.name()),
            );
        }
    }
}

/// Says whether a write may still show, if the step has time to wait for that.
async fn targets(cx: &Context, run: &mut Run, request: &Request) -> bool {
    let patient = run.now - run.stage_began < PATIENCE && !run.is_overdue();
    let mut waiting = false;
    // A withdrawal that found nothing to remove does not show the registration before it.
    let never_seen = |seat: &&Seat| {
        let idle = |it: &Seat| it.place == seat.place && it.progress.writes.count == 0;
        !seat.progress.took_effect && run.plan.withdrawals.iter().any(idle)
    };
    for seat in run.plan.seats.iter().filter(never_seen).cloned().collect::<Vec<_>>() {
        run.ledger
            .leave_unconfirmed(|it| matches!(it, Change::Registered(_)) && seat.is_subject_of(it));
    }
    for (seat, unread) in unread_targets(run) {
        let read = cx.aws.health_of(&seat.place.balancer, seat.target_id(&request.instance)).await;
        let may_pass = read.as_ref().map_or_else(AwsError::is_transient, |_| true);
        let standing = read.ok().map(|mut ports| {
            ports.retain(|health| seat.takes_port(health.port));
            leaving::slowest(&ports).map_or(HealthState::Absent, |health| health.standing)
        });
        // A target that was absent can only drain if it was registered in between.
        let was_absent = seat.progress.standing == Some(HealthState::Absent);
        let unseen = |change: &Change| {
            let shows = |now: HealthState| match change {
                Change::Registered(_) => {
                    now.is_registered() || (was_absent && now == HealthState::Draining)
                }
                _ => !now.is_registered(),
            };
            unread.contains(change) && !standing.is_some_and(shows)
        };
        if !unread.iter().any(unseen) {
            // So late a reading may show another execution's write.
            run.ledger
                .inferred
                .extend(unread.iter().filter(|_| !seat.progress.took_effect).cloned());
            let seats = run.plan.seats.iter_mut().chain(&mut run.plan.withdrawals);
            seats.filter(|it| it.place == seat.place).for_each(|it| it.progress.took_effect = true);
        } else if patient && may_pass {
            waiting = true;
        } else if standing == Some(HealthState::Draining) && !run.workflow.registers() {
            // The drain has gone on all this time, and AWS may ignore a registration during one.
            run.ledger.retract(unseen);
        } else {
            // The undoing of a write that had no effect had none either.
            let all = !seat.progress.took_effect;
            run.ledger.leave_unconfirmed(|it| unseen(it) || (all && unread.contains(it)));
        }
    }
    waiting
}

/// Each seat with the changes that no reading has shown. A write that undid a late one is among
/// them, since the run stopped there.
fn unread_targets(run: &Run) -> Vec<(Seat, Vec<Change>)> {
    let of_seat = |seat: &Seat, withdrawn: bool| {
        let joining = run.workflow.registers() && !withdrawn;
        let unread = |change: &&Change| match matches!(change, Change::Registered(_)) == joining {
            true => seat.progress.writes.count > 0 && !seat.progress.took_effect,
            false => !withdrawn,
        };
        let changes = run.ledger.changes.iter().filter(|it| seat.is_subject_of(it));
        let unread: Vec<Change> = changes.filter(unread).cloned().collect();
        (!unread.is_empty()).then(|| (seat.clone(), unread))
    };
    let withdrawals = &run.plan.withdrawals;
    let kept =
        run.plan.seats.iter().filter(|seat| withdrawals.iter().all(|it| it.place != seat.place));
    let kept = kept.filter_map(|seat| of_seat(seat, false));
    kept.chain(withdrawals.iter().filter_map(|seat| of_seat(seat, true))).collect()
}
