//! Whether a failed launch is a reason to cancel a refresh.

use crate::execution::{Origin, Policy, Resolved};
use crate::model::{Code, Refresh, Time};

/// Only the instance's own fault, at its own launch, says anything about the build.
pub(super) fn is_asked_for(codes: &[Code], resolved: &Resolved, policy: Policy) -> bool {
    resolved.tag_options.cancels_refresh
        && policy.origin == Origin::Hook
        && codes.contains(&Code::InstanceUnhealthy)
}

/// A refresh that began after the launch may be the one that brings the fix.
pub(super) fn is_to_blame(refresh: &Refresh, launch_began: Time) -> bool {
    refresh.can_be_cancelled() && refresh.started <= launch_began
}

/// Whether the launch was under way when the refresh was cancelled.
pub(super) fn was_cancelled_during(refresh: &Refresh, launch_began: Time) -> bool {
    ["Cancelling", "Cancelled"].contains(&&*refresh.status)
        && refresh.started <= launch_began
        && refresh.ended.is_none_or(|ended| ended >= launch_began)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Mode, Trigger};

    #[test]
    fn only_an_unhealthy_launch_in_a_group_with_the_tag_counts() {
        for (tagged, trigger, code, expected) in [
            (true, Trigger::Hook, Code::InstanceUnhealthy, true),
            (false, Trigger::Hook, Code::InstanceUnhealthy, false),
            (true, Trigger::Sweep, Code::InstanceUnhealthy, false),
            (true, Trigger::Manual, Code::InstanceUnhealthy, false),
            (true, Trigger::Hook, Code::TimedOut, false),
        ] {
            let mut resolved = Resolved::default();
            resolved.tag_options.cancels_refresh = tagged;
            let policy = Policy::new(trigger, false, Mode::Enforce);
            assert_eq!(is_asked_for(&[code], &resolved, policy), expected, "{trigger} {code}");
        }
    }

    #[test]
    fn a_cancellation_counts_only_for_the_launches_that_were_under_way() {
        for (status, ended, expected) in [
            ("Cancelling", None, true),
            ("Cancelled", Some(10), true),
            ("Cancelled", Some(9), false),
            ("Failed", Some(20), false),
        ] {
            let (id, status, ended) = (String::new(), status.into(), ended.map(Time));
            let refresh = Refresh {
                id,
                status,
                reason: None,
                started: Time(1),
                ended,
                percent: 0,
                warmup: None,
            };
            assert_eq!(was_cancelled_during(&refresh, Time(10)), expected, "{refresh:?}");
        }
    }

    #[test]
    fn a_later_refresh_and_a_rollback_are_left_alone() {
        for (status, started, expected) in [
            ("InProgress", 10, true),
            ("Baking", 5, true),
            ("InProgress", 11, false),
            ("RollbackInProgress", 5, false),
        ] {
            let (id, status, started) = (String::new(), status.into(), Time(started));
            let refresh = Refresh {
                id,
                status,
                reason: None,
                started,
                ended: None,
                percent: 0,
                warmup: None,
            };
            assert_eq!(is_to_blame(&refresh, Time(10)), expected, "{refresh:?}");
        }
    }
}
