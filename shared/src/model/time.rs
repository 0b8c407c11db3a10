//! Moments and durations in whole seconds, which is what a `Wait` state takes.

use std::fmt;
use std::ops::{Add, Sub};
use std::str::FromStr;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

/// Seconds since the Unix epoch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Time(pub u64);

/// A number of seconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Span(pub u64);

impl Span {
    pub const ZERO: Self = Self(0);
    /// The longest wait that a user may ask for.
    pub const MAX: Self = Self::hours(24);

    pub const fn minutes(minutes: u64) -> Self {
        Self(minutes * 60)
    }

    pub const fn hours(hours: u64) -> Self {
        Self(hours * 3600)
    }

    pub const fn days(days: u64) -> Self {
        Self::hours(days * 24)
    }
}

impl From<SystemTime> for Time {
    fn from(time: SystemTime) -> Self {
        Self(time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs())
    }
}

impl From<Span> for Duration {
    fn from(span: Span) -> Self {
        Self::from_secs(span.0)
    }
}

impl Add<Span> for Time {
    type Output = Self;
    fn add(self, span: Span) -> Self {
        Self(self.0.saturating_add(span.0))
    }
}

/// Zero when `earlier` is in fact later, as clocks on two machines allow.
impl Sub for Time {
    type Output = Span;
    fn sub(self, earlier: Self) -> Span {
        Span(self.0.saturating_sub(earlier.0))
    }
}

impl Add for Span {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        humantime::format_rfc3339_seconds(UNIX_EPOCH + Duration::from_secs(self.0)).fmt(f)
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [(self.0 / 3600, 'h'), (self.0 / 60 % 60, 'm'), (self.0 % 60, 's')];
        let text: String = parts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, unit)| format!("{count}{unit}"))
            .collect();
        f.pad(if text.is_empty() { "0s" } else { &text })
    }
}

impl FromStr for Span {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::up_to(text, Self::MAX)
    }
}

impl Span {
    /// Reads a duration such as `90`, `15m` or `7d`.
    pub fn up_to(text: &str, limit: Self) -> Result<Self, String> {
        // Lower case first: to humantime, `15M` is fifteen months.
        let lower = text.trim().to_lowercase();
        let duration = match lower.parse::<u64>() {
            Ok(seconds) => Duration::from_secs(seconds),
            Err(_) => humantime::parse_duration(&lower)
                .map_err(|_| format!("{text:?} is not a duration such as 90, 90s, 15m or 1h30m"))?,
        };
        if duration.subsec_nanos() != 0 {
            return Err(format!("{text:?} is not a whole number of seconds"));
        }
        if duration > Duration::from(limit) {
            return Err(format!("{text:?} is over the limit of {limit}"));
        }
        Ok(Self(duration.as_secs()))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn durations_are_read_as_people_write_them() {
        for (text, seconds) in [("90", 90), (" 90s ", 90), ("15M", 900), ("1h30m", 5400)] {
            assert_eq!(text.parse(), Ok(Span(seconds)), "{text}");
        }
    }

    #[test]
    fn a_bad_duration_says_what_is_wrong() {
        for (text, cause) in [("-5", "not a duration"), ("25h", "limit of 24h"), ("5ms", "whole")] {
            let error = text.parse::<Span>().expect_err(text);
            assert!(error.contains(cause), "{error}");
        }
    }

    proptest! {
        #[test]
        fn a_printed_duration_reads_back(seconds in 0..=Span::MAX.0) {
            prop_assert_eq!(Span(seconds).to_string().parse(), Ok(Span(seconds)));
        }

        #[test]
        fn no_text_gives_a_duration_over_the_limit(text in "[0-9a-zA-Z .+-]{0,24}|\\PC{0,12}") {
            prop_assert!(text.parse::<Span>().map_or(true, |span| span <= Span::MAX));
        }
    }
}
