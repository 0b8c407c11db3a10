//! A token bucket, which is how AWS limits the rate of most things.

use std::time::Duration;

use crate::spec::Rate;

/// It starts full.
#[derive(Debug)]
pub struct Bucket {
    rate: Rate,
    tokens: f64,
    filled: Duration,
}

impl Bucket {
    pub fn new(rate: Rate) -> Self {
        Self { rate, tokens: rate.burst.into(), filled: Duration::ZERO }
    }

    /// Whether it holds a token at `now`.
    pub fn has_token(&mut self, now: Duration) -> bool {
        let earned = (now - self.filled).as_secs_f64() * self.rate.per_second;
        self.tokens = (self.tokens + earned).min(self.rate.burst.into());
        self.filled = now;
        // Rounding must not refuse a caller who keeps exactly to the rate.
        self.tokens >= 1.0 - 1e-9
    }

    /// Takes tokens, even if it has too few. Returns how long it takes to refill to zero.
    pub fn take(&mut self, tokens: u32) -> Duration {
        self.tokens -= f64::from(tokens);
        Duration::try_from_secs_f64(-self.tokens / self.rate.per_second).unwrap_or_default()
    }
}
