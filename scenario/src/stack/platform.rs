//! The limits and delays of Lambda, Step Functions and DynamoDB. The account simulates the rest.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use fastrand::Rng;
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, sleep};
use usher_shared::input::Count;
use usher_sim::Bucket;
use usher_sim::spec::Rate;

/// What is left out is instant, or has no limit.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PlatformSpec {
    /// How many milliseconds a call to ELB, Auto Scaling or EC2 takes.
    pub call_ms: Option<Count>,
    /// How many milliseconds a call to the table takes.
    pub table_ms: Option<Count>,
    /// How many invocations may run at once.
    pub lambda_concurrency: Option<Count>,
    /// Calls to StartExecution.
    pub starts: Option<Rate>,
    /// State transitions, which Step Functions delays and never refuses.
    pub transitions: Option<Rate>,
    /// Read units of 4 KB, for the whole table.
    pub table_reads: Option<Rate>,
    /// Write units of 1 KB, for the whole table.
    pub table_writes: Option<Rate>,
}

pub(crate) struct Platform {
    pub call_time: Duration,
    pub table_time: Duration,
    pub starts: Limit,
    pub transitions: Limit,
    pub table_reads: Limit,
    pub table_writes: Limit,
    lambda: Arc<Semaphore>,
    random: Mutex<Rng>,
}

impl Platform {
    pub(crate) fn new(spec: &PlatformSpec) -> Self {
        let time = |ms: Option<Count>| Duration::from_millis(ms.map_or(0, |ms| ms.0.into()));
        let most = spec.lambda_concurrency.map_or(Semaphore::MAX_PERMITS, |most| most.0 as usize);
        Self {
            call_time: time(spec.call_ms),
            table_time: time(spec.table_ms),
            starts: Limit::new(spec.starts),
            transitions: Limit::new(spec.transitions),
            table_reads: Limit::new(spec.table_reads),
            table_writes: Limit::new(spec.table_writes),
            lambda: Arc::new(Semaphore::new(most)),
            random: Mutex::new(Rng::with_seed(0)),
        }
    }

    /// From 0 to 1, and the same in every playing.
    pub(crate) fn chance(&self) -> f64 {
        self.random.lock().unwrap_or_else(PoisonError::into_inner).f64()
    }

    /// Room for one invocation, if there is any.
    pub(crate) fn lambda(&self) -> Option<OwnedSemaphorePermit> {
        self.lambda.clone().try_acquire_owned().ok()
    }

    /// Room for an event's invocation, which Lambda keeps and tries again ever more slowly. Events
    /// do not come back in the same millisecond, so each wait is spread over its second half.
    pub(crate) async fn lambda_for_event(&self) -> Option<OwnedSemaphorePermit> {
        for seconds in (0..80).map(|retry| 1 << retry.min(8)) {
            match self.lambda() {
                None => {
                    sleep(Duration::from_secs(seconds).mul_f64(0.5 + self.chance() / 2.0)).await
                }
                room => return room,
            }
        }
        None
    }
}

pub(crate) struct Limit {
    bucket: Option<Mutex<Bucket>>,
    start: Instant,
}

impl Limit {
    fn new(rate: Option<Rate>) -> Self {
        Self { bucket: rate.map(|rate| Mutex::new(Bucket::new(rate))), start: Instant::now() }
    }

    pub(crate) fn admits(&self) -> bool {
        self.with(|bucket| bucket.has_token(self.start.elapsed())).unwrap_or(true)
    }

    /// Says how long the limit is then overdrawn.
    pub(crate) fn charge(&self, units: u32) -> Duration {
        self.admits();
        self.with(|bucket| bucket.take(units)).unwrap_or_default()
    }

    fn with<T>(&self, use_it: impl FnOnce(&mut Bucket) -> T) -> Option<T> {
        let bucket = self.bucket.as_ref()?;
        Some(use_it(&mut bucket.lock().unwrap_or_else(PoisonError::into_inner)))
    }
}

/// Unlike a sleep, no delay lets no other task in.
pub(crate) async fn delay(time: Duration) {
    if !time.is_zero() {
        sleep(time).await;
    }
}
