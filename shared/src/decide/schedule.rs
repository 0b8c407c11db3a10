//! How long to wait before looking again.

use super::Move;
use crate::model::{Code, Span, Time};
use crate::run::{Patience, Writes};

/// No single wait is longer, so that an execution notices a newer one within a minute.
pub(crate) const LONGEST_WAIT: Span = Span(55);

/// How long a read may lag behind a write or an event before it is believed.
pub(crate) const READ_LAG: Span = Span(60);

/// How long Auto Scaling may take to act on an attached balancer.
pub(crate) const AUTO_SCALING_LAG: Span = Span(180);

/// How long an accepted write may stay invisible before it is sent again.
pub(crate) const WRITE_LAG: Span = Span(30);

const MOST_WRITES: u32 = 3;

/// Nine seconds on average notices a change 4.5 s late. After six minutes the pace slackens, so
/// that a 24-hour wait stays far below the 25,000 events of an execution's history.
pub(crate) fn poll(waited: Span, salt: u64) -> Span {
    Span((waited.0 / 40).max(9) - 1 + salt % 3).min(LONGEST_WAIT)
}

/// For what is expected at any moment: soon at first, then at the usual pace.
pub(crate) fn eager_poll(waited: Span, salt: u64) -> Span {
    waited.max(Span(2)).min(poll(waited, salt))
}

/// Exponential, with half of each wait left to chance so that executions drift apart.
pub(crate) fn backoff(patience: Patience, salt: u64) -> Span {
    let ceiling = 1 << patience.failures.clamp(1, 5);
    Span(ceiling / 2 + salt % (ceiling / 2 + 1))
}

/// What to do while readings do not show the effect of `what`: write, wait `lag` for the last
/// write, or give up.
pub(crate) fn until_applied(writes: Writes, lag: Span, now: Time, salt: u64, what: &str) -> Move {
    match writes.last {
        Some(last) if now - last < lag => Move::WaitUntil(now + eager_poll(now - last, salt)),
        _ if writes.count < MOST_WRITES => Move::Write,
        _ => Move::Fail(Code::NotApplied.because(
            format!("{what} was sent {} times and never read back", writes.count),
            "Look in CloudTrail for another tool that undoes it, then run it again.",
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_day_of_polling_stays_under_16000_history_events() {
        let (mut waited, mut polls) = (Span::ZERO, 0);
        while waited < Span::hours(24) {
            waited = waited + poll(waited, 0);
            polls += 1;
        }
        assert!(polls * 9 <= 16_000, "{polls} polls");
    }

    #[test]
    fn backoff_grows_and_stays_between_1_and_32_seconds() {
        let range = |failures| {
            let waits =
                (0..64).map(|salt| backoff(Patience { failures, unavailable_since: None }, salt).0);
            (waits.clone().min(), waits.max())
        };
        assert_eq!(
            [range(1), range(3), range(99)],
            [(1, 2), (4, 8), (16, 32)].map(|(a, b)| (Some(a), Some(b)))
        );
    }
}
