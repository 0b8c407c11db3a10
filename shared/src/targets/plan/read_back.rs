//! What to report of writes that an execution stopped before reading back. That AWS accepted a call
//! does not show that anything changed.

use super::register::shows_registration;
use crate::aws::AwsError;
use crate::execution::{Clock, Direction, TargetState, Targets};
use crate::model::{Change, HealthState, Span};

/// Nearly all of the `Report` stage's time.
const MAX_WAIT: Span = Span(26);

/// One target, and the changes there that no read has shown.
pub(crate) struct Unread {
    pub target: TargetState,
    pub changes: Vec<Change>,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Finding {
    Shown,
    MayYetShow,
    NoEffect(Vec<Change>),
    Uncertain(Vec<Change>),
}

/// The targets whose withdrawal found nothing to remove, so that nothing shows their registration.
pub(crate) fn never_seen_registered(targets: &Targets) -> impl Iterator<Item = &TargetState> {
    targets.planned.iter().filter(|target| {
        let found_nothing = |it: &TargetState| it.on == target.on && it.progress.writes.count == 0;
        !target.progress.took_effect && targets.withdrawals.iter().any(found_nothing)
    })
}

/// This includes any write that undid an earlier one, since the execution stopped just after it.
pub(crate) fn unread(targets: &Targets, direction: Direction, changes: &[Change]) -> Vec<Unread> {
    let of = |target: &TargetState, direction: Direction| {
        let progress = &target.progress;
        let unread = |change: &&Change| match target.is_moved_by(change, direction) {
            true => progress.writes.count > 0 && !progress.took_effect,
            false => target.is_subject_of(change) && direction != Direction::Withdraw,
        };
        let changes: Vec<Change> = changes.iter().filter(unread).cloned().collect();
        (!changes.is_empty()).then(|| Unread { target: target.clone(), changes })
    };
    let withdrawals = &targets.withdrawals;
    let kept =
        targets.planned.iter().filter(|target| withdrawals.iter().all(|it| it.on != target.on));
    let kept = kept.filter_map(|target| of(target, direction));
    kept.chain(withdrawals.iter().filter_map(|target| of(target, Direction::Withdraw))).collect()
}

impl Unread {
    pub(crate) fn judge(
        &self,
        read: Result<HealthState, &AwsError>,
        direction: Direction,
        clock: Clock,
    ) -> Finding {
        let shows = |change: &Change, now: HealthState| match change {
            Change::Registered(_) => shows_registration(&self.target.progress, now),
            _ => !now.is_registered(),
        };
        let mut unseen = self.changes.clone();
        unseen.retain(|change| !read.is_ok_and(|now| shows(change, now)));
        let has_time = clock.in_stage() < MAX_WAIT && !clock.is_overdue();
        match read {
            _ if unseen.is_empty() => Finding::Shown,
            _ if has_time && read.err().is_none_or(AwsError::is_transient) => Finding::MayYetShow,
            // The drain has gone on all this time, and AWS may ignore a registration during one.
            Ok(HealthState::Draining) if !direction.registers() => Finding::NoEffect(unseen),
            _ if self.target.progress.took_effect => Finding::Uncertain(unseen),
            // If a write may have had no effect, so may the write that undid it.
            _ => Finding::Uncertain(self.changes.clone()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::execution::fixtures::*;
    use crate::model::HealthState::{Absent, Draining, Healthy};

    #[test]
    fn an_unread_write_counts_only_once_a_read_shows_it() {
        use Direction::{Deregister, Register};
        let throttled = aws_error(crate::aws::ErrorKind::Throttled, "Throttling");
        let denied = aws_error(crate::aws::ErrorKind::Denied, "AccessDenied");
        let registered = || vec![Change::Registered(target("web").reported(Some(80)))];
        for (direction, before, read, now, expected) in [
            (Register, Absent, Ok(Healthy), 0, Finding::Shown),
            (Register, Absent, Ok(Draining), 0, Finding::Shown),
            (Register, Absent, Ok(Absent), 25, Finding::MayYetShow),
            (Register, Absent, Ok(Absent), 26, Finding::Uncertain(registered())),
            (Register, Absent, Err(&throttled), 0, Finding::MayYetShow),
            (Register, Absent, Err(&denied), 0, Finding::Uncertain(registered())),
            (Deregister, Healthy, Ok(Draining), 26, Finding::NoEffect(registered())),
        ] {
            let mut target = target("web");
            (target.progress.writes, target.progress.health) = (sent(1, 0), Some(before));
            let unread = unread(&targets([target]), direction, &registered());
            assert_eq!(unread[0].judge(read, direction, clock(now)), expected, "{read:?} at {now}");
        }
    }

    #[test]
    fn a_write_that_has_been_read_back_is_not_read_again() {
        let target = with(target("web"), |it| {
            (it.progress.writes, it.progress.took_effect) = (sent(1, 0), true)
        });
        let changes = [Change::Registered(target.reported(Some(80)))];
        assert!(unread(&targets([target]), Direction::Register, &changes).is_empty());
    }
}
