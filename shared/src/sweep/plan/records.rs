//! Whether the targets in an instance's record should now be deregistered.

use super::repairs::Reason;
use crate::model::tags::Tags;
use crate::model::{
    BalancerPort, Instance, InstanceItem, InstanceRecord, InstanceState, Mode, Pauses,
    RunningExecution, Settings, Span, Stack, Time,
};

/// How long a silent execution stays in the record. One that is only throttled may come back, and
/// then needs the writes that it logged there.
const MAX_SILENCE: Span = Span::hours(1);

/// Whether the record has anything that could need a repair, and no execution is working on it.
pub(crate) fn should_check(record: &InstanceRecord, now: Time) -> bool {
    (record.must_be_kept() || !record.runs.is_empty()) && !record.has_running_execution(now)
}

pub(crate) fn lists_dead_execution(record: &InstanceRecord, now: Time) -> bool {
    record.runs.values().any(|execution| is_dead(execution, now))
}

pub(crate) fn drop_dead_executions(record: &mut InstanceRecord, now: Time) {
    record.runs.retain(|_, execution| !is_dead(execution, now));
}

fn is_dead(execution: &RunningExecution, now: Time) -> bool {
    now - execution.seen > MAX_SILENCE
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Removal {
    NotNeeded,
    Needed(Reason),
    /// It is held out of these ports, so it is needed if any of them has the instance registered.
    IfRegistered(Vec<BalancerPort>),
}

/// `instance` is `None` if EC2 no longer knows it.
pub(crate) fn removal(
    record: &InstanceItem,
    instance: Option<&Instance>,
    pauses: &Pauses,
) -> Removal {
    if pauses.since(record.group.as_deref()).is_some() || !record.must_be_kept() {
        return Removal::NotNeeded;
    }
    let is_registered = record.memberships.iter().any(|it| it.registered);
    match instance.map(|instance| &instance.state) {
        None => Removal::Needed(Reason::NoLongerExists),
        Some(state) if state.is_dead() || (state.is_stopped() && is_registered) => {
            Removal::Needed(Reason::NotRunning(state.clone()))
        }
        Some(InstanceState::Running) => {
            let mut ports = record.held_ports();
            ports.retain(|port| record.is_taken_out_of(port));
            if ports.is_empty() { Removal::NotNeeded } else { Removal::IfRegistered(ports) }
        }
        Some(_) => Removal::NotNeeded,
    }
}

/// The group whose tags apply to the instance. A terminated instance soon loses the tag that names
/// its group, so for one the record answers.
pub(crate) fn owning_group<'a>(
    record: &'a InstanceRecord,
    instance: Option<&'a Instance>,
) -> Option<&'a str> {
    alive(instance).map_or(record.group.as_deref(), Instance::group_name)
}

/// Whether `tags`, those of the group or of a standalone instance, let Usher deregister it. A
/// terminated instance and a deleted group lose their tags, so a terminated instance needs no opt-in.
pub(crate) fn may_deregister(tags: &Tags, instance: Option<&Instance>, stack: &Stack) -> bool {
    let (settings, _) = Settings::read(tags, "");
    match settings.managed_by.as_deref() == Some(stack.as_str()) {
        true => settings.mode == Mode::Enforce,
        false => alive(instance).is_none(),
    }
}

fn alive(instance: Option<&Instance>) -> Option<&Instance> {
    instance.filter(|instance| !instance.state.is_dead())
}

#[cfg(test)]
mod tests {
    use super::InstanceState::{Pending, Running, Stopped, Terminated};
    use super::Removal::{IfRegistered, Needed, NotNeeded};
    use super::*;
    use crate::model::fixtures::{classic, execution, instance, membership, tags};
    use crate::model::tags::{MANAGED_BY, MODE};
    use crate::model::{HoldCause, Workflow};

    fn on_a_balancer(registered: bool) -> InstanceItem {
        let memberships = vec![membership("a", registered)];
        InstanceRecord { group: Some("web".into()), memberships, ..Default::default() }.into()
    }

    #[test]
    fn a_silent_execution_is_ignored_after_three_minutes_and_dropped_after_an_hour() {
        for (silence, checked, dropped) in
            [(180, false, false), (181, true, false), (3600, true, false), (3601, true, true)]
        {
            let runs = [("x".into(), execution(Workflow::Launch, Time(0)))].into();
            let (mut record, now) = (InstanceRecord { runs, ..Default::default() }, Time(silence));
            assert_eq!(should_check(&record, now), checked, "{silence}");
            assert_eq!(lists_dead_execution(&record, now), dropped, "{silence}");
            drop_dead_executions(&mut record, now);
            assert_eq!(record.runs.is_empty(), dropped, "{silence}");
        }
        assert!(!should_check(&InstanceRecord::default(), Time(0)));
        assert!(should_check(&on_a_balancer(true), Time(0)));
    }

    #[test]
    fn targets_are_removed_when_the_instance_is_gone_stopped_or_held_out() {
        let held = |cause| {
            let mut record = on_a_balancer(true);
            record.add_hold(cause, "x", Time(0), None);
            record
        };
        for (record, state, expected) in [
            (InstanceItem::default(), None, NotNeeded),
            (on_a_balancer(true), None, Needed(Reason::NoLongerExists)),
            (on_a_balancer(false), Some(Terminated), Needed(Reason::NotRunning(Terminated))),
            (on_a_balancer(true), Some(Stopped), Needed(Reason::NotRunning(Stopped))),
            (on_a_balancer(false), Some(Stopped), NotNeeded),
            (on_a_balancer(true), Some(Running), NotNeeded),
            (held(HoldCause::Deregister), Some(Running), IfRegistered(vec![classic("a")])),
            (held(HoldCause::Deregister), Some(Pending), NotNeeded),
            (held(HoldCause::FailedVolume), Some(Running), NotNeeded),
        ] {
            let (instance, mut pauses) = (state.map(|it| instance(it, &[])), Pauses::default());
            assert_eq!(removal(&record, instance.as_ref(), &pauses), expected, "{record:?}");
            pauses.pause(Some("web"), Time(0));
            assert_eq!(removal(&record, instance.as_ref(), &pauses), NotNeeded, "{record:?}");
        }
    }

    #[test]
    fn the_record_names_the_group_only_of_a_terminated_instance() {
        let in_api = [("aws:autoscaling:groupName", "api")];
        for (instance, group) in [
            (Some(instance(Running, &in_api)), Some("api")),
            (Some(instance(Running, &[])), None),
            (Some(instance(Terminated, &in_api)), Some("web")),
            (None, Some("web")),
        ] {
            assert_eq!(owning_group(&on_a_balancer(true), instance.as_ref()), group);
        }
    }

    #[test]
    fn only_a_terminated_instance_is_deregistered_without_an_opt_in() {
        for (pairs, state, may) in [
            (&[(MANAGED_BY, "usher")][..], Stopped, true),
            (&[(MANAGED_BY, "usher"), (MODE, "observe")], Terminated, false),
            (&[(MANAGED_BY, "other")], Stopped, false),
            (&[], Stopped, false),
            (&[], Terminated, true),
        ] {
            let instance = instance(state, &[]);
            assert_eq!(
                may_deregister(&tags(pairs), Some(&instance), &Stack::default()),
                may,
                "{pairs:?}"
            );
        }
    }
}
