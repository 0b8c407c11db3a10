//! Works through the open seats of a stage, so that one balancer's trouble never stops the others.

use async_trait::async_trait;

use super::{Context, Flow, Trouble, journal, retries};
use crate::aws::AwsError;
use crate::decide::leaving;
use crate::decide::schedule::{self, WRITE_LAG};
use crate::model::{Change, Code, Failure, HealthState, Request, Span, TargetHealth, Time};
use crate::run::{Patience, Progress, Run, Seat, Stage, Verdict};

/// What came of one look at a seat.
pub(super) enum Visit {
    Again(Time),
    Over(Verdict),
    /// Something about the instance itself, which ends the work on every seat.
    Halt(Failure),
}

#[async_trait]
pub(super) trait Visitor: Sync {
    /// Completes "waiting for i-0abc1234 ... web:80".
    const GOAL: &str;

    async fn visit(
        &self,
        cx: &Context,
        run: &mut Run,
        request: &Request,
        seat: &mut Seat,
    ) -> Result<Visit, Trouble>;
}

/// Whether the current stage has work left on `seat`.
pub(super) fn is_pending(run: &Run, seat: &Seat) -> bool {
    seat.is_open() && !(run.stage == Stage::Register && seat.after_hook)
}

pub(super) async fn work<V: Visitor>(
    visitor: &V,
    cx: &Context,
    run: &mut Run,
    request: &Request,
) -> Result<Flow, Trouble> {
    // The longest due go first, so that a step that runs out of time reaches each in turn.
    let mut order: Vec<usize> = (0..run.seats().len()).collect();
    order.sort_by_key(|index| run.seats()[*index].progress.due);
    for index in order {
        let mut seat = run.seats()[index].clone();
        if !is_pending(run, &seat) || (seat.progress.due > run.now && !run.is_overdue()) {
            continue;
        }
        let writes = seat.progress.writes;
        let visit = match visitor.visit(cx, run, request, &mut seat).await {
            Ok(visit) => {
                seat.progress.patience = Patience::default();
                visit
            }
            Err(trouble) => match trouble
                .borne_in_turn(cx, run, &retries::seat(index), &mut seat.progress.patience)
                .await
            {
                Ok((until, _)) => Visit::Again(until),
                Err(failure) => Visit::Over(Verdict::Failed(failure)),
            },
        };
        match visit {
            Visit::Again(_) if run.is_overdue() => {
                if writes.count > 0 && writes == seat.progress.writes && !seat.progress.took_effect
                {
                    let joining = run.is_joining();
                    let hidden = if joining { Span::ZERO } else { leaving::hidden_drain(&seat) };
                    let sent = |change: &Change| is_own_write(&seat, joining, change);
                    journal::discard_unseen(run, writes, WRITE_LAG + hidden, sent);
                }
                seat.verdict = Some(Verdict::Failed(timed_out::<V>(run, &seat)))
            }
            Visit::Again(until) => seat.progress.due = until,
            Visit::Over(verdict) => (seat.verdict, seat.progress.due) = (Some(verdict), run.now),
            Visit::Halt(failure) => {
                run.seats_mut()[index] = seat;
                return Err(failure.into());
            }
        }
        if seat.failure().is_some_and(|failure| failure.code == Code::NotApplied) {
            let joining = run.is_joining();
            run.ledger.retract(|change| is_own_write(&seat, joining, change));
        }
        run.seats_mut()[index] = seat;
    }
    let pending: Vec<&Seat> = run.seats().iter().filter(|seat| is_pending(run, seat)).collect();
    let (Some(first), Some(until)) =
        (pending.first(), pending.iter().map(|seat| seat.progress.due).min())
    else {
        return Ok(Flow::Done);
    };
    let others =
        if pending.len() > 1 { format!(" and {} more", pending.len() - 1) } else { String::new() };
    Ok(Flow::Wait {
        until,
        why: format!("{} {} {}{others}{}", run.subject(), V::GOAL, first.place, last_word(first)),
    })
}

/// A withdrawal shares its seat with the registration before it, which did happen.
fn is_own_write(seat: &Seat, joining: bool, change: &Change) -> bool {
    seat.is_subject_of(change) && matches!(change, Change::Registered(_)) == joining
}

/// Uses up the seat's turn on `call`, as [`journal::write`] makes it.
pub(super) async fn write(
    cx: &Context,
    run: &mut Run,
    seat: &mut Seat,
    changes: &[Change],
    call: impl Future<Output = Result<(), AwsError>>,
) -> Result<bool, Trouble> {
    let written = journal::write(cx, run, changes, call).await;
    (seat.progress.turn, seat.progress.looked) = (None, cx.aws.now());
    written
}

/// Sets aside a reading that shows the work done, while it may be from before an opposite write.
pub(super) fn doubt(run: &Run) -> Visit {
    let pause = schedule::poll(Span::ZERO, run.salt()).max(run.now - run.stage_began);
    Visit::Again(run.plan.trust_from.min(run.now + pause))
}

/// Takes in a reading, and notes it if it is news.
pub(super) fn observe(run: &mut Run, seat: &mut Seat, health: &TargetHealth) {
    if !seat.progress.observe(health.standing, &health.evidence, run.now) {
        return;
    }
    let (id, place, evidence) = (run.subject(), &seat.place, &health.evidence);
    run.saw(match health.standing {
        HealthState::Absent => format!("{id} is not on {place}"),
        HealthState::Undecided => format!("{id} awaits a verdict from {place}"),
        HealthState::Healthy => format!("{id} is healthy on {place}"),
        HealthState::Draining => format!("{id} is draining from {place}"),
        HealthState::Failing => format!("{id} fails its checks on {place}: {evidence}"),
        HealthState::Unused | HealthState::Unchecked | HealthState::Down => {
            format!("{id} gets no traffic from {place}: {evidence}")
        }
    });
}

fn last_word(seat: &Seat) -> String {
    match &seat.progress {
        progress if progress.patience.failures > 0 => "; AWS is throttling or failing calls".into(),
        Progress { turn: Some(_), .. } => "; its write is queued behind others".into(),
        // What was read before a write says nothing about it.
        progress if progress.evidence.is_empty() || progress.unchecked => String::new(),
        progress => format!("; it reads {}", progress.evidence),
    }
}

fn timed_out<V: Visitor>(run: &Run, seat: &Seat) -> Failure {
    let (id, waited) = (run.subject(), run.now - run.stage_began);
    Code::TimedOut.because(
        format!("gave up after {waited} waiting for {id} {} {}{}", V::GOAL, seat.place, last_word(seat)),
        format!("The balancer may yet finish. Run `usher explain {id}`, or run this again with a longer timeout."),
    )
}
