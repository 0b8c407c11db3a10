//! Which lifecycle hook a member is waiting on. AWS says that it waits, but not on which hook.

use crate::model::{
    DesiredStateChange, Hook, HookAction, InstanceRecord, Member, Span, Stack, Time, Transition,
    Workflow,
};

/// A new instance that enters the warm pool, and one that returns to it after serving, both wait in
/// this state. The first waits on the launch hook, and the second on the terminate hook.
const ENTERING_WARM_POOL: &str = "Warmed:Pending:Wait";

/// Whether the member waits on a hook, and no execution is going to complete it.
pub(crate) fn is_stuck(member: &Member, record: &InstanceRecord, now: Time) -> bool {
    member.lifecycle.is_waiting() && !record.has_running_execution(now)
}

/// A member that is stuck, and all of its group's hooks.
pub(crate) struct Waiting<'a> {
    pub member: &'a Member,
    pub record: &'a InstanceRecord,
    pub hooks: &'a [Hook],
    pub stack: &'a Stack,
}

impl Waiting<'_> {
    /// Whether only the instance's launch time can tell which hook is the likelier.
    pub(crate) fn needs_launch_time(&self) -> bool {
        self.member.lifecycle.0 == ENTERING_WARM_POOL
            && self.own_hook(Transition::Launch).is_some()
            && !self.has_served()
    }

    /// The stack's hooks that the member may be waiting on, the likelier first.
    pub(crate) fn likely_actions(
        &self,
        launched: Option<Time>,
        now: Time,
    ) -> Vec<(Transition, HookAction)> {
        use Transition::{Launch, Terminate};

        let (transitions, destination): (&[Transition], _) = match self.member.lifecycle.0.as_str()
        {
            "Pending:Wait" => (&[Launch], None),
            ENTERING_WARM_POOL
                if self.has_served() || self.launch_hook_has_timed_out(launched, now) =>
            {
                (&[Terminate, Launch], Some("WarmPool"))
            }
            ENTERING_WARM_POOL => (&[Launch, Terminate], Some("WarmPool")),
            "ReplacingRootVolume:Wait" => (&[Terminate], Some("AutoScalingGroup")),
            _ => (&[Terminate], None),
        };
        let action = |&transition: &Transition| {
            let action = HookAction {
                group: self.member.group.clone(),
                name: self.own_hook(transition)?.name.clone(),
                token: None,
                origin: None,
                destination: destination.map(str::to_owned),
            };
            Some((transition, action))
        };
        transitions.iter().filter_map(action).collect()
    }

    /// A workflow starts at most once for each key. The member may be waiting on another system's
    /// hook, so the key changes only once an hour, or when the state or the executions change.
    pub(crate) fn execution_key(&self, now: Time) -> String {
        format!("{} {} {:?}", self.member.lifecycle, now.0 / 3600, self.record.runs.keys())
    }

    fn own_hook(&self, transition: Transition) -> Option<&Hook> {
        self.hooks
            .iter()
            .find(|it| it.transition == Some(transition) && self.stack.owns_hook(&it.name))
    }

    /// Whether the record shows that the instance has been in service.
    fn has_served(&self) -> bool {
        let by_hook =
            |it: &DesiredStateChange| matches!(it.workflow, Workflow::Launch | Workflow::Terminate);
        self.record.intent.as_ref().is_some_and(by_hook)
            || !self.record.memberships.is_empty()
            || !self.record.taken_from.is_empty()
    }

    /// Whether the instance started too long ago to be still on the launch hook with no heartbeat.
    fn launch_hook_has_timed_out(&self, launched: Option<Time>, now: Time) -> bool {
        let hook = self.own_hook(Transition::Launch);
        launched.zip(hook).is_some_and(|(launched, hook)| {
            now - launched > hook.heartbeat_timeout + Span::minutes(2)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Transition::{Launch, Terminate};
    use super::*;
    use crate::model::fixtures::{execution, id, membership};
    use crate::model::{HookResult, Lifecycle};

    const NOW: Time = Time(7200);

    fn member(state: &str) -> Member {
        Member {
            instance: id().to_string(),
            group: "web".into(),
            lifecycle: Lifecycle(state.into()),
        }
    }

    fn hook(name: &str, transition: Transition) -> Hook {
        Hook {
            name: name.into(),
            transition: Some(transition),
            heartbeat_timeout: Span(300),
            global_timeout: Span(30_000),
            default_result: HookResult::Continue,
        }
    }

    #[test]
    fn a_waiting_member_is_stuck_unless_an_execution_is_alive() {
        for (state, silent_for, stuck) in [
            ("Pending:Wait", None, true),
            ("Terminating:Wait", Some(181), true),
            ("Terminating:Wait", Some(180), false),
            ("InService", None, false),
        ] {
            let runs =
                silent_for.map(|it| ("x".into(), execution(Workflow::Launch, Time(NOW.0 - it))));
            let record = InstanceRecord { runs: runs.into_iter().collect(), ..Default::default() };
            assert_eq!(is_stuck(&member(state), &record, NOW), stuck, "{state} {silent_for:?}");
        }
    }

    #[test]
    fn the_state_the_record_and_the_age_say_which_hook_to_try_first() {
        let both = [hook("usher-launch", Launch), hook("usher-terminate", Terminate)];
        let foreign = [hook("install", Launch), hook("usher-terminate", Terminate)];
        let new = InstanceRecord::default();
        let served =
            InstanceRecord { memberships: vec![membership("a", true)], ..Default::default() };
        let warm = Some("WarmPool");
        for (state, hooks, record, age, order, destination) in [
            ("Pending:Wait", &both, &new, None, &[Launch][..], None),
            ("Pending:Wait", &foreign, &new, None, &[], None),
            ("Terminating:Wait", &both, &new, None, &[Terminate], None),
            (
                "ReplacingRootVolume:Wait",
                &both,
                &served,
                None,
                &[Terminate],
                Some("AutoScalingGroup"),
            ),
            (ENTERING_WARM_POOL, &both, &new, Some(420), &[Launch, Terminate], warm),
            (ENTERING_WARM_POOL, &both, &new, Some(421), &[Terminate, Launch], warm),
            (ENTERING_WARM_POOL, &both, &served, None, &[Terminate, Launch], warm),
            (ENTERING_WARM_POOL, &foreign, &new, None, &[Terminate], warm),
        ] {
            let waiting =
                Waiting { member: &member(state), record, hooks, stack: &Stack::default() };
            assert_eq!(waiting.needs_launch_time(), age.is_some(), "{state} {age:?}");
            let actions = waiting.likely_actions(age.map(|age| Time(NOW.0 - age)), NOW);
            assert_eq!(Vec::from_iter(actions.iter().map(|it| it.0)), order, "{state} {age:?}");
            for (transition, action) in actions {
                assert_eq!(action.name, format!("usher-{}", Workflow::from(transition)));
                assert_eq!(action.destination.as_deref(), destination, "{state}");
            }
        }
    }

    #[test]
    fn the_same_wait_gets_one_execution_an_hour() {
        let (member, record) = (member("Pending:Wait"), InstanceRecord::default());
        let waiting =
            Waiting { member: &member, record: &record, hooks: &[], stack: &Stack::default() };
        let [first, same_hour, next_hour] =
            [3600, 7199, 7200].map(|at| waiting.execution_key(Time(at)));
        assert_eq!(first, same_hour);
        assert_ne!(first, next_hour);
    }
}
