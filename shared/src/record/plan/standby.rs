//! Whose doing it is that a member is in Standby.

use crate::model::{HoldCause, InstanceItem};

/// Whether Usher keeps the member in Standby, or is registering it there. Its requests then say
/// which balancers the member belongs on. Any other Standby counts as a request to leave them all.
pub(crate) fn standby_is_ours(record: &InstanceItem) -> bool {
    let keeps_it_there =
        |cause| matches!(cause, HoldCause::Standby | HoldCause::FailedRegistration);
    record.holds().iter().any(|hold| keeps_it_there(hold.cause))
        || record.runs.values().any(|run| run.workflow.registers())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::fixtures::{classic, execution};
    use crate::model::{Time, Workflow};

    #[test]
    fn standby_is_ours_with_a_hold_for_it_or_during_a_registration() {
        for (hold, running, ours) in [
            (None, None, false),
            (Some(HoldCause::Standby), None, true),
            (Some(HoldCause::FailedRegistration), None, true),
            (Some(HoldCause::Deregister), None, false),
            (Some(HoldCause::FailedVolume), None, false),
            (None, Some(Workflow::Register), true),
            (None, Some(Workflow::Deregister), false),
        ] {
            let mut record = InstanceItem::default();
            if let Some(cause) = hold {
                record.add_hold(cause, "x", Time(0), Some(vec![classic("a")]));
            }
            record.runs.extend(running.map(|it| ("y".into(), execution(it, Time(0)))));
            assert_eq!(standby_is_ours(&record), ours, "{hold:?} {running:?}");
        }
    }
}
