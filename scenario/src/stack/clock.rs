//! The time that the functions see in a scenario.

use std::time::SystemTime;

use aws_smithy_async::time::TimeSource;
use tokio::time::Instant;

/// Tokio's clock, which stands still in a paused runtime until every task sleeps.
#[derive(Clone, Copy, Debug)]
pub(crate) struct VirtualClock {
    pub epoch: SystemTime,
    pub start: Instant,
}

impl TimeSource for VirtualClock {
    fn now(&self) -> SystemTime {
        self.epoch + self.start.elapsed()
    }
}
