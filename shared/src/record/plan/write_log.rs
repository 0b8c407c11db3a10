//! Each write is logged before its call, so that neither a crash nor a newer execution can lose
//! track of it.

use super::{Work, precedence};
use crate::execution::WRITE_LAG;
use crate::model::{Attempt, Change, InstanceRecord, RecentWriter, RunningExecution, Span, Time};

/// Fewer executions than this write for one instance at the same time.
const WRITERS_KEPT: usize = 6;

/// Longer than a step takes from its read to its write.
const SAME_MOMENT: Span = Span(5);

pub(crate) struct Entry<'a> {
    pub serial: u32,
    pub changes: &'a [Change],
    /// At the deadline there is no later chance, so it does not wait for another execution's call.
    pub last_chance: bool,
}

impl Entry<'_> {
    pub(crate) fn add_to(&self, log: &mut Vec<Attempt>) {
        let Self { serial, changes, .. } = *self;
        log.retain(|attempt| !changes.contains(&attempt.change));
        log.extend(changes.iter().map(|change| Attempt { serial, change: change.clone() }));
    }
}

/// Logs the write and says that it may be sent, unless another execution has taken over or is
/// making the same change.
pub(crate) fn log_write(
    record: &mut InstanceRecord,
    work: &Work<'_>,
    entry: &Entry<'_>,
    now: Time,
) -> bool {
    let changes = entry.changes;
    if precedence::takeover(record, work).is_some()
        || (!entry.last_chance && is_being_made(record, work, changes, now))
    {
        return false;
    }
    let own = record.authors.extract_if(.., |writer| writer.execution == work.execution);
    let earlier = own.flat_map(|writer| writer.changes).filter(|it| !changes.contains(it));
    let changes = earlier.chain(changes.iter().cloned()).collect();
    record.last_write = Some(now);
    record.authors.push(RecentWriter { execution: work.execution.into(), changes, at: now });
    record.authors.drain(..record.authors.len().saturating_sub(WRITERS_KEPT));
    entry.add_to(&mut work.entry(record, now).attempts);
    true
}

/// Whether another running execution has just set out to make the same registration or removal.
/// AWS would accept both calls, and both would report a change.
fn is_being_made(record: &InstanceRecord, work: &Work<'_>, changes: &[Change], now: Time) -> bool {
    let of_target = |it: &Change| matches!(it, Change::Registered(_) | Change::Deregistered(_));
    let makes_all = |other: &RunningExecution| {
        let logged = |change: &Change| other.attempts.iter().any(|it| it.change == *change);
        changes.iter().all(|change| of_target(change) && logged(change))
    };
    let just_now = |writer: &&RecentWriter| {
        writer.execution != work.execution && now - writer.at < SAME_MOMENT
    };
    let mut others = record.authors.iter().filter(just_now);
    others.any(|writer| record.runs.get(&writer.execution).is_some_and(makes_all))
}

/// Whether Auto Scaling or another execution may have made `change` while this one ran.
pub(crate) fn is_contested(record: &InstanceRecord, work: &Work<'_>, change: &Change) -> bool {
    let instance = &work.resolved.instance;
    // While the instance waits on our hook, Auto Scaling leaves its balancers alone.
    let moving = work.request.hook.is_none() && (instance.in_transit || instance.down);
    let attached = work.targets.planned.iter().any(|it| it.attached && it.is_subject_of(change));
    (moving && attached)
        || record.authors.iter().any(|other| {
            other.execution != work.execution
                && other.changes.contains(change)
                && other.at + WRITE_LAG >= work.started
        })
}
