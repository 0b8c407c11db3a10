//! Counting requests whose rate changes in steps.

use std::time::Duration;

#[derive(Default)]
pub(super) struct Meter(Vec<Step>);

struct Step {
    from: Duration,
    per_second: f64,
    total_before: f64,
}

impl Meter {
    pub(super) fn set_rate(&mut self, now: Duration, per_second: f64) {
        if self.rate() != per_second {
            self.0.push(Step { from: now, per_second, total_before: self.total_at(now) });
        }
    }

    pub(super) fn rate(&self) -> f64 {
        self.0.last().map_or(0.0, |step| step.per_second)
    }

    pub(super) fn total_at(&self, time: Duration) -> f64 {
        let begun = self.0.partition_point(|step| step.from <= time);
        self.0[..begun].last().map_or(0.0, |step| {
            step.total_before + step.per_second * (time - step.from).as_secs_f64()
        })
    }
}

/// Rounds up, so that a fraction of a request counts as one. Floating-point error does not.
pub(super) fn whole(requests: f64) -> u64 {
    (requests - 1e-6).ceil() as u64
}
