//! Which events start an execution.

use std::fmt;

use crate::model::{
    DesiredState, HookAction, Instance, InstanceRecord, InstanceState, Stack, Trigger, Workflow,
    tags,
};

/// A lifecycle event for a hook that is not the stack's. Every other starts an execution.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct ForeignHook<'a> {
    name: &'a str,
    stack: &'a Stack,
}

pub(super) fn foreign_hook<'a>(
    stack: &'a Stack,
    action: &'a HookAction,
) -> Option<ForeignHook<'a>> {
    (!stack.owns_hook(&action.name)).then_some(ForeignHook { name: &action.name, stack })
}

/// An event from EC2. These come for every instance in the account, so most must start nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum InstanceEvent {
    Running,
    /// Stopping, stopped, shutting down or terminated.
    Down,
    SpotWarning,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Decision {
    Start,
    Ignore {
        reason: IgnoreReason,
        /// False for an instance that never opted in, about which the table holds nothing.
        add_to_history: bool,
    },
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum IgnoreReason {
    InGroup(String),
    OtherStack(String),
    Terminated,
    NotTagged,
}

impl InstanceEvent {
    pub(super) fn of_state(state: &InstanceState) -> Self {
        if *state == InstanceState::Running { Self::Running } else { Self::Down }
    }

    pub(super) fn workflow(self) -> Workflow {
        match self {
            Self::Running => Workflow::Register,
            Self::Down | Self::SpotWarning => Workflow::Deregister,
        }
    }

    pub(super) fn trigger(self) -> Trigger {
        match self {
            Self::Running | Self::Down => Trigger::StateChange,
            Self::SpotWarning => Trigger::Spot,
        }
    }

    /// `instance` is `None` if EC2 does not show it.
    pub(super) fn decide(
        self,
        stack: &Stack,
        instance: Option<&Instance>,
        record: Option<&InstanceRecord>,
    ) -> Decision {
        let manager = instance.and_then(|instance| tags::manager(&instance.tags));
        let is_ours = manager == Some(stack.as_str());
        let reason = match (self, instance.and_then(Instance::group_name), manager) {
            (Self::Down | Self::SpotWarning, ..)
                if record.is_some_and(InstanceRecord::must_be_kept) =>
            {
                None
            }
            // Only the group can say whether it is managed: its tags may not reach its members.
            (Self::SpotWarning, Some(_), _) => None,
            (Self::Running, Some(_), _)
                if record.is_some_and(InstanceRecord::is_out_since_a_stop) =>
            {
                None
            }
            (_, Some(group), _) => Some(IgnoreReason::InGroup(group.into())),
            (_, None, Some(_)) if is_ours => None,
            (_, None, Some(other)) => Some(IgnoreReason::OtherStack(other.into())),
            // Its tags, or the instance itself, may not be visible yet. The workflow looks again.
            (Self::Running, None, None) => None,
            (_, None, None) if instance.is_none_or(|it| it.state.is_dead()) => {
                Some(IgnoreReason::Terminated)
            }
            (_, None, None) => Some(IgnoreReason::NotTagged),
        };
        let add_to_history = is_ours || record.is_some();
        reason.map_or(Decision::Start, |reason| Decision::Ignore { reason, add_to_history })
    }

    /// Decides from the record alone, when EC2 has throttled the read of the instance. `None` means
    /// that the event must be delivered again.
    pub(super) fn decide_while_throttled(
        self,
        stack: &Stack,
        record: Option<&InstanceRecord>,
    ) -> Option<Decision> {
        if self != Self::Down || record.is_some_and(InstanceRecord::must_be_kept) {
            // An execution can wait until EC2 answers, and an event cannot.
            return Some(Decision::Start);
        }
        // Its terminate hook has already deregistered it, so treat it as gone.
        (record?.desired_state() == Some(DesiredState::Leaving))
            .then(|| self.decide(stack, None, record))
    }
}

impl fmt::Display for ForeignHook<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the hook {:?} does not belong to the stack {}", self.name, self.stack)
    }
}

/// Completes a sentence that begins with the instance's id.
impl fmt::Display for IgnoreReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::InGroup(group) => write!(f, "is in group {group}, whose lifecycle hooks decide"),
            Self::OtherStack(stack) => write!(f, "is managed by the stack {stack:?}"),
            Self::Terminated => f.write_str("is terminated, and this stack has it on no balancer"),
            Self::NotTagged => {
                f.write_str("is not tagged for this stack, which has put it on no balancer")
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Decision::Start;
    use super::IgnoreReason::{InGroup, NotTagged, OtherStack, Terminated};
    use super::InstanceEvent::{Down, Running, SpotWarning};
    use super::*;
    use crate::model::fixtures::{desired, instance, membership};

    fn ignore(reason: IgnoreReason, add_to_history: bool) -> Decision {
        Decision::Ignore { reason, add_to_history }
    }

    fn registered() -> Option<InstanceRecord> {
        Some(InstanceRecord { memberships: vec![membership("a", true)], ..Default::default() })
    }

    fn wanting(state: DesiredState, trigger: Trigger) -> Option<InstanceRecord> {
        let intent = Some(desired(state, Workflow::Deregister, trigger));
        Some(InstanceRecord { intent, ..Default::default() })
    }

    #[test]
    fn only_the_stacks_own_hooks_start_an_execution() {
        for (name, foreign) in [
            ("usher-launch", false),
            ("usher-terminate", false),
            ("usher-launch-2", true),
            ("other-launch", true),
        ] {
            let action = HookAction {
                group: "web".into(),
                name: name.into(),
                token: None,
                origin: None,
                destination: None,
            };
            assert_eq!(foreign_hook(&Stack::default(), &action).is_some(), foreign, "{name}");
        }
    }

    #[test]
    fn an_instance_event_starts_an_execution_only_if_it_may_concern_the_stack() {
        let stopped = |tags: &[(&str, &str)]| Some(instance(InstanceState::Stopped, tags));
        let (ours, theirs) = ((tags::MANAGED_BY, "usher"), (tags::MANAGED_BY, "other"));
        let member = ("aws:autoscaling:groupName", "web");
        let in_group = || InGroup("web".into());
        let out_since = |trigger| wanting(DesiredState::Out, trigger);
        for (event, instance, record, decision) in [
            (Running, stopped(&[ours]), None, Start),
            (Down, stopped(&[ours]), None, Start),
            (Running, stopped(&[theirs]), None, ignore(OtherStack("other".into()), false)),
            (Down, stopped(&[theirs]), registered(), Start),
            (Running, stopped(&[]), None, Start),
            (Running, None, None, Start),
            (Down, stopped(&[]), None, ignore(NotTagged, false)),
            (SpotWarning, stopped(&[]), None, ignore(NotTagged, false)),
            (Down, Some(instance(InstanceState::Terminated, &[])), None, ignore(Terminated, false)),
            (Down, None, None, ignore(Terminated, false)),
            (Down, None, registered(), Start),
            (Down, stopped(&[member]), None, ignore(in_group(), false)),
            (Down, stopped(&[member, ours]), None, ignore(in_group(), true)),
            (Down, stopped(&[member]), registered(), Start),
            (SpotWarning, stopped(&[member]), None, Start),
            (Running, stopped(&[member]), registered(), ignore(in_group(), true)),
            (Running, stopped(&[member]), out_since(Trigger::StateChange), Start),
            (Running, stopped(&[member]), out_since(Trigger::Manual), ignore(in_group(), true)),
        ] {
            let decided = event.decide(&Stack::default(), instance.as_ref(), record.as_ref());
            assert_eq!(decided, decision, "{event:?} {instance:?} {record:?}");
        }
    }

    #[test]
    fn while_ec2_throttles_only_a_stop_that_the_record_cannot_decide_is_delivered_again() {
        for (event, record, decision) in [
            (Running, None, Some(Start)),
            (SpotWarning, None, Some(Start)),
            (Down, registered(), Some(Start)),
            (Down, wanting(DesiredState::Leaving, Trigger::Hook), Some(ignore(Terminated, true))),
            (Down, wanting(DesiredState::In, Trigger::Hook), None),
            (Down, None, None),
        ] {
            let decided = event.decide_while_throttled(&Stack::default(), record.as_ref());
            assert_eq!(decided, decision, "{event:?} {record:?}");
        }
    }
}
