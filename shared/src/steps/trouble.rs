//! What can go wrong in a step, and how long a passing fault is borne.

use super::crowd::queue;
use super::{Context, retries};
use crate::aws::{AwsError, ErrorKind};
use crate::decide::{deadline, leaving, schedule};
use crate::model::{Failure, Mode, Span, Time};
use crate::run::{Patience, Run, Stage};

#[derive(Debug)]
pub enum Trouble {
    Aws(AwsError),
    Failure(Failure),
    /// Nothing is wrong, but the step cannot go on yet. `why` completes "waiting for ...".
    Later {
        until: Time,
        why: String,
    },
}

impl From<AwsError> for Trouble {
    fn from(error: AwsError) -> Self {
        Self::Aws(error)
    }
}

impl From<Failure> for Trouble {
    fn from(failure: Failure) -> Self {
        Self::Failure(failure)
    }
}

impl From<Trouble> for Failure {
    fn from(trouble: Trouble) -> Self {
        match trouble {
            Trouble::Aws(error) => error.into(),
            Trouble::Failure(failure) => failure,
            Trouble::Later { why, .. } => {
                Failure::internal(format!("a step did not wait for {why}"))
            }
        }
    }
}

impl Trouble {
    /// Whether the step will be run again, unless its time is up.
    pub(crate) fn may_pass(&self) -> bool {
        match self {
            Self::Aws(error) => error.is_transient(),
            Self::Failure(_) => false,
            Self::Later { .. } => true,
        }
    }

    /// Whether the step will be run again after this.
    pub(crate) fn will_be_retried(&self, run: &Run) -> bool {
        match self {
            Self::Aws(error) => Self::from(error.clone()).borne(run, &mut { run.patience }).is_ok(),
            other => other.may_pass(),
        }
    }

    /// As [`Trouble::borne`], but a throttled execution also waits for its turn among the others.
    pub(crate) async fn borne_in_turn(
        self,
        cx: &Context,
        run: &mut Run,
        subject: &str,
        patience: &mut Patience,
    ) -> Result<(Time, String), Failure> {
        // A table that throttles the look at the off switch must not cost it the turn that it has.
        if let (Self::Aws(error), false) = (&self, patience.turn > Some(run.now)) {
            patience.turn = queue::to_retry(cx, run, error).await;
        }
        if let Self::Aws(error) = &self {
            retries::note_failure(run, subject, error.action, patience);
        }
        let outage = matches!(&self, Self::Aws(error) if error.kind == ErrorKind::Unavailable);
        let (until, why) = self.borne(run, patience)?;
        // The instance goes on serving meanwhile, and still needs its whole drain afterwards.
        if outage && waits_to_drain(run) && !leaving::is_only_waiting(run) {
            run.deadline = deadline::after_outage(run, until - run.now);
        }
        Ok((until.max(patience.turn.unwrap_or(until)), why))
    }

    /// When to try again, and what for; or the failure, if trying again is no use.
    ///
    /// Throttling is borne until the deadline. An outage is borne for less, so that it does not
    /// hold up every launch or leave a person staring at a wrong endpoint, but never cuts a drain
    /// short.
    pub(crate) fn borne(
        self,
        run: &Run,
        patience: &mut Patience,
    ) -> Result<(Time, String), Failure> {
        let error = match self {
            Self::Aws(error) if error.is_transient() => error,
            Self::Later { until, why } => return Ok((until, why)),
            lasting => return Err(lasting.into()),
        };
        patience.failures += 1;
        patience.unavailable_since = (error.kind == ErrorKind::Unavailable)
            .then(|| patience.unavailable_since.unwrap_or(run.now));
        let outage = patience.unavailable_since.map_or(Span::ZERO, |since| run.now - since);
        if run.is_overdue() || outage >= longest_outage(run) {
            return Err(error.into());
        }
        let why = match error.is_contended() {
            true => "its turn after another request".into(),
            false => format!("AWS to take {} ({})", error.action, error.code),
        };
        let mut pause = schedule::backoff(*patience, run.salt());
        // One request adds little to the throttling, and a person is waiting for it.
        if run.is_manual() && patience.failures <= 10 {
            pause = pause.min(Span(5));
        }
        Ok((run.now + pause, why))
    }
}

fn waits_to_drain(run: &Run) -> bool {
    run.delays_termination() && run.stage.holds_hook() && run.plan.settings.mode == Mode::Enforce
}

fn longest_outage(run: &Run) -> Span {
    match run.stage {
        _ if waits_to_drain(run) || leaving::is_only_waiting(run) => deadline::LONGEST_RUN,
        Stage::Resolve if run.is_manual() => Span(15),
        Stage::ReleaseHook => Span::minutes(10),
        _ => Span::minutes(3),
    }
}
