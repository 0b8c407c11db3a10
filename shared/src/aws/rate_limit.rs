//! How fast a sweep, or a command that reads many groups, may call each service.

use std::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Service {
    AutoScaling,
    Ec2,
    /// Both families. Each has a limit of its own, so looking a name up in both counts once.
    Elb,
    StepFunctions,
    Table,
}

impl Service {
    /// How many calls may go at once, and the time between those after them.
    fn rate(self) -> (u32, Duration) {
        match self {
            // Half of ELB's burst of 40 and its 10 a second, which leaves the rest to executions.
            // EC2 allows more, and Auto Scaling publishes no figure.
            Self::AutoScaling | Self::Ec2 | Self::Elb => (20, Duration::from_millis(200)),
            // Well below StartExecution's limit, since each execution makes calls of its own.
            Self::StepFunctions => (100, Duration::from_millis(50)),
            // One call at a time is far below what a partition takes.
            Self::Table => (1, Duration::ZERO),
        }
    }
}

/// A token bucket, kept as the time at which it will be full again.
#[derive(Debug, Default)]
pub(crate) struct RateLimiter {
    full_at: Duration,
}

impl RateLimiter {
    /// Reserves a call, and says how long it must wait.
    pub(crate) fn reserve(&mut self, service: Service, now: Duration) -> Duration {
        let (burst, interval) = service.rate();
        self.full_at = self.full_at.max(now) + interval;
        self.full_at.saturating_sub(now + interval * burst)
    }

    /// Call this after throttling, which shows that someone else has used the burst.
    pub(crate) fn drop_burst(&mut self, service: Service, now: Duration) {
        let (burst, interval) = service.rate();
        self.full_at = self.full_at.max(now + interval * burst);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn calls_take_half_of_what_elb_allows() {
        let (mut limiter, mut now) = (RateLimiter::default(), Duration::ZERO);
        let mut call = |_| {
            now += limiter.reserve(Service::Elb, now);
            now
        };
        let times: Vec<Duration> = (0..200).map(&mut call).collect();
        let made_by =
            |second| times.iter().filter(|at| **at <= Duration::from_secs(second)).count();
        assert_eq!([made_by(0), made_by(1), made_by(20)], [20, 25, 120]);
    }

    #[test]
    fn throttling_ends_the_burst() {
        let mut limiter = RateLimiter::default();
        limiter.drop_burst(Service::Elb, Duration::ZERO);
        assert_eq!(limiter.reserve(Service::Elb, Duration::ZERO), Duration::from_millis(200));
    }
}
