//! Makes each call of a sweep: rate-limited, retried, and within the sweep's time limit.

use std::collections::BTreeMap;
use std::time::Duration;

use tokio::time::{Instant, sleep, timeout_at};

use super::Sweeper;
use crate::aws::ErrorKind;
use crate::aws::rate_limit::{RateLimiter, Service};
use crate::execution::StepError;
use crate::model::{Code, Failure, Span};

/// How long after its limit a sweep waits for a call.
const WAIT_PAST_LIMIT: Duration = Duration::from_secs(5);

/// How long a sweep waits to save its progress. With the limit and the wait past it, this is under
/// 30 s.
const TIME_TO_SAVE: Duration = Duration::from_secs(4);

/// The waits between the tries of one call, in milliseconds.
const BACKOFF: [u64; 5] = [250, 500, 1000, 1000, 1000];

/// The SDK's limit for one try, so that a call that hangs is made only once.
const MAX_RETRY_TIME: Duration = Duration::from_secs(8);

/// After this many calls in a row have failed every try, the service is down. Each call then gets
/// one try, or the retries would take the time of everything that does not need that service.
const OUTAGE_THRESHOLD: u32 = 2;

/// Why a piece of work ended early.
#[derive(Clone, Debug)]
pub(super) enum SweepError {
    /// The next sweep continues from here.
    OutOfTime,
    /// Throttling or an outage.
    Transient(Failure),
    Permanent(Failure),
}

pub(super) struct OutOfTime;

impl From<OutOfTime> for SweepError {
    fn from(_: OutOfTime) -> Self {
        Self::OutOfTime
    }
}

impl From<SweepError> for Failure {
    fn from(error: SweepError) -> Self {
        match error {
            SweepError::Transient(failure) | SweepError::Permanent(failure) => failure,
            SweepError::OutOfTime => too_slow(),
        }
    }
}

fn too_slow() -> Failure {
    Code::AwsUnavailable.because(
        "AWS did not answer in the time that a scheduled sweep has",
        "Run `usher sweep`, which has no time limit.",
    )
}

pub(super) struct Calls {
    began: Instant,
    limit: Option<Instant>,
    /// Each service's rate limiter, and how many calls to it in a row have failed every try.
    services: BTreeMap<Service, (RateLimiter, u32)>,
}

impl Sweeper<'_> {
    /// Makes a call, unless the sweep's time is up.
    pub(super) async fn call<T, E: Into<StepError>, F: Future<Output = Result<T, E>>>(
        &mut self,
        service: Service,
        call: impl Fn() -> F,
    ) -> Result<T, SweepError> {
        self.check_time()?;
        self.call_past_limit(service, call).await
    }

    /// A sweep goes on past its limit until it has finished some work. Otherwise every sweep could
    /// stop at the same point.
    pub(super) fn check_time(&self) -> Result<(), OutOfTime> {
        let late = self.calls.limit.is_some_and(|limit| Instant::now() >= limit);
        if late && self.progress.position.has_moved() { Err(OutOfTime) } else { Ok(()) }
    }

    /// Makes a call even if the time is up, for one that must follow the call before it.
    pub(super) async fn call_past_limit<T, E: Into<StepError>, F: Future<Output = Result<T, E>>>(
        &mut self,
        service: Service,
        call: impl Fn() -> F,
    ) -> Result<T, SweepError> {
        let Some(end) = self.calls.limit.map(|limit| limit + WAIT_PAST_LIMIT) else {
            return self.calls.make(service, call).await;
        };
        if Instant::now() < end
            && let Ok(answer) = timeout_at(end, self.calls.make(service, call)).await
        {
            return answer;
        }
        // If the next sweep would only time out here again, count it as a failure and move on.
        let kept_more = self.save_current_balancer();
        match kept_more || self.progress.position.has_moved() {
            true => Err(SweepError::OutOfTime),
            false => Err(SweepError::Transient(too_slow())),
        }
    }
}

impl Calls {
    pub(super) fn new(limit: Option<Span>) -> Self {
        let began = Instant::now();
        let limit = limit.map(|limit| began + Duration::from(limit));
        Self { began, limit, services: BTreeMap::new() }
    }

    /// Makes the call that saves the sweep's progress, which has a time limit of its own.
    pub(super) async fn make_last<T, E: Into<StepError>, F: Future<Output = Result<T, E>>>(
        &mut self,
        service: Service,
        call: impl Fn() -> F,
    ) -> Result<T, SweepError> {
        let answer = timeout_at(Instant::now() + TIME_TO_SAVE, self.make(service, call)).await;
        answer.unwrap_or(Err(SweepError::OutOfTime))
    }

    async fn make<T, E: Into<StepError>, F: Future<Output = Result<T, E>>>(
        &mut self,
        service: Service,
        call: impl Fn() -> F,
    ) -> Result<T, SweepError> {
        let (limiter, failures) = self.services.entry(service).or_default();
        let retries = if *failures < OUTAGE_THRESHOLD { &BACKOFF[..] } else { &[] };
        let (mut retries, first_try) = (retries.iter(), Instant::now());
        loop {
            let wait = limiter.reserve(service, self.began.elapsed());
            if !wait.is_zero() {
                sleep(wait).await;
            }
            let error = match call().await.map_err(Into::into) {
                Err(StepError::Aws(error)) if error.is_transient() => error,
                answer => {
                    *failures = 0;
                    return answer.map_err(|error| SweepError::Permanent(error.into()));
                }
            };
            if error.kind == ErrorKind::Throttled {
                limiter.drop_burst(service, self.began.elapsed());
            }
            match retries.next().filter(|_| first_try.elapsed() < MAX_RETRY_TIME) {
                Some(wait) => sleep(Duration::from_millis(*wait)).await,
                None => {
                    *failures += 1;
                    return Err(SweepError::Transient(error.into()));
                }
            }
        }
    }
}
