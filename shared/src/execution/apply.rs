//! How a step changes a target, a zone, a volume, a group or a Classic ELB, and what a dry run does
//! instead. Only completing the hook does not come through here, since that must never be left out.
//!
//! A write goes through these in turn:
//!
//! 1. [`Execution::wait_for_earlier`] gives an earlier call time to show, and gives up after three.
//! 2. [`Execution::apply`] enters it in the write log, makes the call, and handles the answer.
//! 3. After the next read, [`Execution::confirm`] settles a call that got no answer.
//!
//! A dry run has the same plan. It reports its AWS writes, changes no record or lease, and
//! does not wait for the effect of what it has not done.

use super::{
    Context, Ending, Execution, FailedWrite, Next, OnError, Policy, StepError, Targets, WRITE_LAG,
    Write, Writes,
};
use crate::aws::{AwsError, ErrorKind};
use crate::model::{Change, Failure, Span, Time};
use crate::record;
use crate::store::{Item, Store, Versioned};

/// A write that is now to be read back.
pub(crate) struct Applied {
    pub read_at: Time,
    pub answer: Answer,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Answer {
    Accepted,
    /// An error that the write's planner has said to go on from.
    Tolerated(AwsError),
    /// A newer execution has taken over, or another is making the same change. The next invocation
    /// gives way to it, or reads its result.
    NotSent,
}

/// Runs a check that may end in a wait for AWS or for another execution. A dry run leaves it out.
pub(crate) async fn wait_for<T>(
    policy: Policy,
    check: impl Future<Output = Result<Option<T>, StepError>>,
) -> Result<Option<T>, StepError> {
    if policy.waits() { check.await } else { Ok(None) }
}

impl Policy {
    /// Returns a wait for AWS or for another execution, if it is to be made. A dry run goes on.
    pub(crate) fn allow_wait<T>(self, wait: T) -> Option<T> {
        self.waits().then_some(wait)
    }

    fn waits(self) -> bool {
        self.dry_run.is_none()
    }
}

impl Execution {
    /// For a write whose effect the last read did not show. `None` if it is to be sent now, or else
    /// when to read again. Once the tries or the time have run out, the changes that `is_own` picks
    /// are no longer reported.
    pub(crate) fn wait_for_earlier(
        &mut self,
        sent: Writes,
        what: &str,
        is_own: impl Fn(&Change) -> bool,
    ) -> Result<Option<Time>, Failure> {
        let clock = self.clock();
        match sent.next(what, WRITE_LAG, clock) {
            Next::Wait(wait) => {
                if clock.is_overdue() {
                    self.give_up_on(sent, WRITE_LAG, is_own);
                }
                Ok(Some(wait.until))
            }
            Next::End(Ending::Failed(failure)) => {
                self.log.discard(&is_own);
                Err(self.refusals.explain(failure, is_own))
            }
            Next::Do(()) | Next::End(_) => Ok(None),
        }
    }

    /// For calls that no read has shown by the deadline. If they have had time enough they had no
    /// effect, and otherwise the report says that it cannot tell.
    pub(crate) fn give_up_on(&mut self, sent: Writes, lag: Span, is_own: impl Fn(&Change) -> bool) {
        match sent.should_show_by(self.now, lag) {
            true => self.log.discard(is_own),
            false => self.log.mark_uncertain(is_own),
        }
    }

    /// Makes `call`, and counts it in `sent`. `None` if there is nothing to read back.
    pub(crate) async fn apply(
        &mut self,
        cx: &Context,
        targets: &Targets,
        write: &impl Write,
        sent: &mut Writes,
        call: impl Future<Output = Result<(), AwsError>>,
    ) -> Result<Option<Applied>, StepError> {
        let changes = write.changes();
        if self.report_if_dry_run(&changes) {
            return Ok(None);
        }
        let answer = match self.log_and_send(cx, targets, &changes, call).await {
            Ok(true) => {
                self.refusals.remove(&changes);
                Answer::Accepted
            }
            Ok(false) => return Ok(Some(Applied { read_at: self.now, answer: Answer::NotSent })),
            Err(StepError::Aws(error)) => {
                let uncertain = changes.iter().any(|change| self.log.uncertain.contains(change));
                let (earlier, clock) = (*sent, self.clock());
                let next =
                    write.on_error(&FailedWrite { error: &error, uncertain, earlier, clock });
                // The backoff quotes the errors that it gives up on.
                if !(error.is_transient() && next == OnError::Return) {
                    self.refusals.add(&changes, &error);
                }
                match next {
                    OnError::Return => return Err(error.into()),
                    OnError::Fail(failure) => return Err(failure.into()),
                    OnError::ReadAgainAt(read_at) => {
                        return Ok(Some(Applied { read_at, answer: Answer::Tolerated(error) }));
                    }
                    OnError::CountAsSent => Answer::Tolerated(error),
                }
            }
            Err(other) => return Err(other),
        };
        sent.add(self.now);
        Ok(Some(Applied { read_at: write.read_back_at(self.clock()), answer }))
    }

    /// In a dry run, reports `changes` and says that they are not to be made. A step calls this
    /// itself only if its later writes depend on the result of its first.
    pub(crate) fn report_if_dry_run(&mut self, changes: &[Change]) -> bool {
        let dry_run = self.policy().dry_run.is_some();
        if dry_run {
            changes.iter().for_each(|change| self.log.accepted(self.now, change.clone(), true));
        }
        dry_run
    }

    async fn log_and_send(
        &mut self,
        cx: &Context,
        targets: &Targets,
        changes: &[Change],
        call: impl Future<Output = Result<(), AwsError>>,
    ) -> Result<bool, StepError> {
        let serial = self.log.serial + 1;
        if !record::log_write(cx, self, targets, serial, changes).await? {
            return Ok(false);
        }
        self.log.serial = serial;
        let answer = self.send(cx, changes, call).await;
        if answer.is_err() {
            // This only matters after a crash, so the call's own error is the one to report.
            let _ = record::remove_refused_write(cx, self, changes).await;
        }
        answer?;
        Ok(true)
    }

    /// The call alone, with no write log. Undoing a write uses this, since the instance's record
    /// then belongs to a newer execution.
    pub(crate) async fn send(
        &mut self,
        cx: &Context,
        changes: &[Change],
        call: impl Future<Output = Result<(), AwsError>>,
    ) -> Result<(), AwsError> {
        let uncertain = self.log.uncertain.clone();
        // Before the call, in case the step is cut off while it awaits the answer.
        changes.iter().for_each(|change| self.log.sending(change.clone()));
        let answer = call.await;
        self.advance_to(cx.aws.now());
        match &answer {
            Ok(()) => changes.iter().for_each(|it| self.log.accepted(self.now, it.clone(), false)),
            Err(error) if error.kind == ErrorKind::Unavailable => {}
            Err(_) => self.log.uncertain = uncertain,
        }
        answer
    }

    /// Counts as changes the unanswered calls whose effect a read `shows`.
    pub(crate) fn confirm(&mut self, shows: impl Fn(&Change) -> bool) {
        self.log.confirm(self.now, shows);
    }

    /// Changes an item in the table. `None` in a dry run, which changes none.
    pub(crate) async fn update_item<T, R>(
        &self,
        cx: &Context,
        id: &T::Id,
        change: impl Fn(&mut T, Time) -> R + Send + Sync,
    ) -> Result<Option<R>, AwsError>
    where
        T: Item + Default + Clone + PartialEq,
    {
        let Some(store) = self.writable(cx) else { return Ok(None) };
        let now = cx.aws.now();
        store.update(id, now, |item| change(item, now)).await.map(Some)
    }

    /// Saves an item. `false` if someone else has written it since it was loaded.
    pub(crate) async fn save_item<T: Item>(
        &self,
        cx: &Context,
        id: &T::Id,
        item: &Versioned<T>,
        now: Time,
    ) -> Result<bool, AwsError> {
        let Some(store) = self.writable(cx) else { return Ok(true) };
        store.save(id, item, now).await
    }

    fn writable<'a>(&self, cx: &'a Context) -> Option<&'a Store> {
        self.policy().dry_run.is_none().then_some(&cx.store)
    }

    /// Before planning again. Real changes stay, but what a dry run would do is about to be found
    /// afresh.
    pub(super) fn forget_unmade_changes(&mut self) {
        if self.policy().dry_run.is_some() {
            self.log.changes.clear();
            self.log.warnings.retain(|warning| !warning.code.is_a_change());
        }
    }
}
