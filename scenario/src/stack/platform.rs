//! The limits and delays of Lambda, Step Functions and DynamoDB. The account simulates the rest.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use fastrand::Rng;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, sleep};
use usher_shared::input::Count;
use usher_sim::Bucket;
use usher_sim::spec::Rate;

use crate::PlatformSpec;

pub(crate) struct Platform {
    pub call_time: Duration,
    pub table_time: Duration,
    pub starts: RateLimit,
    pub transitions: RateLimit,
    pub table_reads: RateLimit,
    pub table_writes: RateLimit,
    lambda: Arc<Semaphore>,
    random: Mutex<Rng>,
}

impl Platform {
    pub(crate) fn new(spec: &PlatformSpec) -> Self {
        let time = |ms: Option<Count>| Duration::from_millis(ms.map_or(0, |ms| ms.0.into()));
        let max = spec.lambda_concurrency.map_or(Semaphore::MAX_PERMITS, |max| max.0 as usize);
        Self {
            call_time: time(spec.call_ms),
            table_time: time(spec.table_ms),
            starts: RateLimit::new(spec.starts),
            transitions: RateLimit::new(spec.transitions),
            table_reads: RateLimit::new(spec.table_reads),
            table_writes: RateLimit::new(spec.table_writes),
            lambda: Arc::new(Semaphore::new(max)),
            random: Mutex::new(Rng::with_seed(0)),
        }
    }

    /// A random number from 0 to 1. The sequence is the same in every run.
    pub(crate) fn random_fraction(&self) -> f64 {
        self.random.lock().unwrap_or_else(PoisonError::into_inner).f64()
    }

    /// Takes one unit of Lambda concurrency, if any is free.
    pub(crate) fn try_lambda_permit(&self) -> Option<OwnedSemaphorePermit> {
        self.lambda.clone().try_acquire_owned().ok()
    }

    /// Waits for concurrency for an asynchronous invocation, which Lambda retries with exponential
    /// backoff. Each wait is between half and all of its nominal length, so that events do not all
    /// retry in the same millisecond.
    pub(crate) async fn wait_for_event_permit(&self) -> Option<OwnedSemaphorePermit> {
        for seconds in (0..80).map(|retry| 1 << retry.min(8)) {
            match self.try_lambda_permit() {
                None => {
                    sleep(Duration::from_secs(seconds).mul_f64(0.5 + self.random_fraction() / 2.0))
                        .await
                }
                permit => return permit,
            }
        }
        None
    }
}

pub(crate) struct RateLimit {
    bucket: Option<Mutex<Bucket>>,
    start: Instant,
}

impl RateLimit {
    fn new(rate: Option<Rate>) -> Self {
        Self { bucket: rate.map(|rate| Mutex::new(Bucket::new(rate))), start: Instant::now() }
    }

    pub(crate) fn admits(&self) -> bool {
        self.with(|bucket| bucket.has_token(self.start.elapsed())).unwrap_or(true)
    }

    /// Uses up `units`, and returns how long it takes until the bucket is no longer in debt.
    pub(crate) fn charge(&self, units: u32) -> Duration {
        self.admits();
        self.with(|bucket| bucket.take(units)).unwrap_or_default()
    }

    fn with<T>(&self, use_it: impl FnOnce(&mut Bucket) -> T) -> Option<T> {
        let bucket = self.bucket.as_ref()?;
        Some(use_it(&mut bucket.lock().unwrap_or_else(PoisonError::into_inner)))
    }
}

/// Sleeps unless `time` is zero. Even a sleep of zero could let another task run first.
pub(crate) async fn delay(time: Duration) {
    if !time.is_zero() {
        sleep(time).await;
    }
}
