//! When a failed AWS call is tried again, and when the work fails instead.

use serde::{Deserialize, Serialize};

use super::{Context, Execution, MAX_DURATION, StageNeeds, StepError, Wait};
use crate::aws::{AwsError, ErrorKind};
use crate::model::{Failure, Mode, Span, Time};
use crate::throttling;

/// After this many failures the backoff is long, so the SDK may retry the call once more. For a
/// manual request it may from then on.
const SDK_RETRIES_AGAIN_AT: u32 = 4;

/// The failed calls of one piece of work, since its last success.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct RetryState {
    pub failures: u32,
    pub unavailable_since: Option<Time>,
    /// Its place in the queue of throttled executions.
    #[serde(default, rename = "turn")]
    pub slot: Option<Time>,
    /// The IAM action of the call that failed last.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub action: Option<String>,
}

impl Execution {
    /// When to try again after `error`, or the failure if trying again is no use.
    ///
    /// Throttling is retried until the deadline, at a place in the queue of throttled executions.
    /// An outage is retried for less, so that it does not hold up every launch or leave a person
    /// waiting on a wrong endpoint. But an outage never cuts a drain short.
    pub(crate) async fn retry_later(
        &mut self,
        cx: &Context,
        error: StepError,
        retry: &mut RetryState,
        needs: &StageNeeds,
    ) -> Result<Wait, Failure> {
        let mut outage = false;
        if let StepError::Aws(error) = &error {
            // A failure before its slot, such as in reading the pause, must not cost it that slot.
            if retry.slot <= Some(self.now) {
                retry.slot = throttling::retry_slot(cx, self, error, needs.time).await;
            }
            // If another call failed last time, the work has moved on since.
            if retry.action.as_deref() != Some(error.action) && !self.has_queued() {
                retry.failures = 0;
            }
            (retry.action, self.call_failed) = (Some(error.action.into()), true);
            outage = error.kind == ErrorKind::Unavailable;
        }
        let mut wait = match error {
            StepError::Aws(error) => self.back_off(error, retry, needs.only_draining)?,
            StepError::Failed(failure) => return Err(failure),
            StepError::NotReady(wait) => wait,
        };
        // The instance goes on serving meanwhile, and still needs its whole drain afterwards.
        if outage && self.must_drain() && !needs.only_draining {
            self.add_outage_time(wait.until - self.now, needs.time);
        }
        wait.until = wait.until.max(retry.slot.unwrap_or_default());
        Ok(wait)
    }

    /// Whether the wrapper would run the step again after `error`, in a stage that has no drain.
    pub(crate) fn will_retry(&self, error: &StepError) -> bool {
        match error {
            StepError::Aws(error) => {
                self.back_off(error.clone(), &mut self.retry.clone(), false).is_ok()
            }
            other => other.is_transient(),
        }
    }

    /// For a step that works through a long list: the backoff is for one call that keeps failing.
    pub(crate) fn made_progress(&mut self) {
        self.retry = RetryState::default();
    }

    /// The IAM actions that the SDK is not to retry within the step, or `None` for all of them.
    ///
    /// A retry by the SDK saves the calls before it from being made again. But it adds to
    /// throttling, so automation gets it only once a call has failed and no queue has formed. A call
    /// that keeps failing is left to the backoff.
    pub(super) fn calls_not_to_retry(&self, needs: &StageNeeds) -> Option<Vec<String>> {
        let manual = self.policy().is_manual();
        let failed_with_no_queue =
            self.call_failed && self.stage.rules().queues && !self.has_queued();
        let keeps_failing = |retry: &&RetryState| match retry.failures {
            0 | SDK_RETRIES_AGAIN_AT => false,
            failures => failures < SDK_RETRIES_AGAIN_AT || !manual,
        };
        let failing = needs.retries.iter().chain([&self.retry]).filter(keeps_failing);
        (manual || failed_with_no_queue)
            .then(|| failing.filter_map(|retry| retry.action.clone()).collect())
    }

    fn back_off(
        &self,
        error: AwsError,
        retry: &mut RetryState,
        only_draining: bool,
    ) -> Result<Wait, Failure> {
        if !error.is_transient() {
            return Err(error.into());
        }
        let (clock, manual) = (self.clock(), self.policy().is_manual());
        retry.failures += 1;
        retry.unavailable_since = (error.kind == ErrorKind::Unavailable)
            .then(|| retry.unavailable_since.unwrap_or(clock.now));
        let outage = retry.unavailable_since.map_or(Span::ZERO, |since| clock.now - since);
        let longest = match self.stage.rules().max_outage {
            _ if self.must_drain() || only_draining => MAX_DURATION,
            limit if manual => limit.manual,
            limit => limit.automatic,
        };
        if clock.is_overdue() || outage >= longest {
            return Err(error.into());
        }
        let mut pause = clock.up_to(1 << retry.failures.min(5));
        // One request adds little to the throttling, and a person is waiting for it.
        if manual && retry.failures <= 10 {
            pause = pause.min(Span(5));
        }
        Ok(match error.is_contended() {
            true => {
                Wait::new(clock.now + pause, "another request to finish updating the same record")
            }
            false => Wait::new(
                clock.now + pause,
                format!("AWS to accept {} ({})", error.action, error.code),
            ),
        })
    }

    /// Whether failing now would let the instance be terminated while it serves.
    fn must_drain(&self) -> bool {
        self.delays_termination()
            && self.stage.rules().heartbeats
            && self.resolved.settings.mode == Mode::Enforce
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::execution::fixtures::{START, aws_error, launch, termination};

    #[test]
    fn the_backoff_doubles_from_two_seconds_to_32() {
        for (failures, range) in [(0, 1..=2), (2, 4..=8), (99, 16..=32)] {
            let mut retry = RetryState { failures, ..RetryState::default() };
            let error = aws_error(ErrorKind::Throttled, "Throttling");
            let wait = launch().back_off(error, &mut retry, false).expect("retried");
            assert!(range.contains(&(wait.until - START).0), "{failures}: {wait:?}");
        }
    }

    #[test]
    fn an_outage_ends_a_launch_after_three_minutes_and_never_a_drain() {
        use ErrorKind::{Rejected, Throttled, Unavailable};
        for (mut execution, kind, lasted, retried) in [
            (launch(), Unavailable, 179, true),
            (launch(), Unavailable, 180, false),
            (launch(), Throttled, 500, true),
            (launch(), Rejected, 0, false),
            (termination(), Unavailable, 500, true),
            (termination(), Unavailable, 600, false),
        ] {
            execution.advance_to(START + Span(lasted));
            execution.retry.unavailable_since = Some(START);
            let error = aws_error(kind, "Any").into();
            assert_eq!(execution.will_retry(&error), retried, "{kind:?} for {lasted}");
        }
    }
}
