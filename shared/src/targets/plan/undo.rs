//! Undoing a write that may have reached AWS after a newer, opposite execution had read the target.

use crate::execution::{ChangeLog, Direction, Next, TargetState, WRITE_LAG};
use crate::model::{Change, Span, Target, TargetHealth, Time};

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Undoing {
    /// Whether the read shows any of the execution's writes.
    pub took_effect: bool,
    /// Each write that has taken effect or may yet, with the write that undoes it, if one is needed.
    pub writes: Vec<(Change, Option<Opposite>)>,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Opposite {
    Register(Target),
    Deregister(Target),
}

/// Whether a write for `target` may have come too late for a newer execution to see it.
pub(crate) fn may_be_late(target: &TargetState, log: &ChangeLog) -> bool {
    target.progress.generation_unchecked || log.uncertain.iter().any(|it| target.is_subject_of(it))
}

pub(crate) fn plan(
    target: &TargetState,
    direction: Direction,
    log: &ChangeLog,
    health: &[TargetHealth],
    now: Time,
) -> Next<Undoing, ()> {
    let reads_as = |it: &Target, registered: bool| {
        health
            .iter()
            .any(|port| port.port == it.port && port.standing.is_registered() == registered)
    };
    let mut undoing = Undoing { took_effect: false, writes: Vec::new() };
    for change in log.sent().filter(|change| target.is_moved_by(change, direction)) {
        let (shown, opposite) = match change {
            // Removing an absent target is harmless, so only a draining one is left alone.
            Change::Registered(it) => (
                reads_as(it, true),
                (!reads_as(it, false)).then(|| Opposite::Deregister(it.clone())),
            ),
            Change::Deregistered(it) => (!reads_as(it, true), Some(Opposite::Register(it.clone()))),
            _ => continue,
        };
        undoing.took_effect |= shown;
        // An accepted write may not show yet.
        if shown || log.changes.contains(change) {
            undoing.writes.push((change.clone(), opposite));
        }
    }
    // Once a removal is undone, no read can show that it happened. Staying out is safe meanwhile.
    let recent = target.progress.writes.last.is_some_and(|at| now - at < WRITE_LAG);
    match !undoing.took_effect && recent && !direction.registers() {
        true => Next::wait_until(now + Span(2)),
        false => Next::Do(undoing),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::execution::fixtures::*;
    use crate::model::HealthState::{Draining, Healthy};

    #[test]
    fn a_write_is_undone_if_it_shows_or_was_accepted() {
        use Direction::{Deregister, Register};
        for (direction, accepted, state, now, expected) in [
            (Register, true, Some(Healthy), 1, "deregister"),
            (Register, true, None, 1, "deregister"),
            (Register, true, Some(Draining), 1, "nothing"),
            (Register, false, Some(Healthy), 1, "deregister"),
            (Register, false, None, 1, "nothing"),
            (Deregister, true, Some(Draining), 1, "register"),
            (Deregister, true, Some(Healthy), 29, "wait"),
            (Deregister, true, Some(Healthy), 30, "register"),
            (Deregister, false, Some(Healthy), 30, "nothing"),
        ] {
            let target = with(target("web"), |it| it.progress.writes = sent(1, 0));
            let change =
                if direction == Register { Change::Registered } else { Change::Deregistered };
            let mut log = ChangeLog::default();
            let list = if accepted { &mut log.changes } else { &mut log.uncertain };
            list.push(change(target.reported(Some(80))));
            let found = match plan(&target, direction, &log, state.map(health).as_slice(), at(now))
            {
                Next::Do(undoing) => match undoing.writes.first() {
                    Some((_, Some(Opposite::Register(_)))) => "register",
                    Some((_, Some(Opposite::Deregister(_)))) => "deregister",
                    _ => "nothing",
                },
                _ => "wait",
            };
            assert_eq!(found, expected, "{direction:?}, accepted: {accepted}, {state:?} at {now}");
        }
    }
}
