//! Where the simulator gets the time.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

/// A source of scenario time.
pub trait Clock: Send + Sync + 'static {
    /// The time since the scenario began.
    fn elapsed(&self) -> Duration;
}

/// Tokio's clock: virtual under a paused runtime, and real otherwise.
#[derive(Debug, Clone, Copy)]
pub struct TokioClock(tokio::time::Instant);

impl TokioClock {
    /// Begins the scenario now.
    pub fn start() -> Self {
        Self(tokio::time::Instant::now())
    }
}

impl Clock for TokioClock {
    fn elapsed(&self) -> Duration {
        self.0.elapsed()
    }
}

/// A clock that moves only when told to.
#[derive(Debug, Default)]
pub struct ManualClock(Mutex<Duration>);

impl ManualClock {
    /// Moves forward to `time`. An earlier time leaves the clock where it is.
    pub fn advance_to(&self, time: Duration) {
        let mut now = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        *now = time.max(*now);
    }
}

impl Clock for ManualClock {
    fn elapsed(&self) -> Duration {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
