//! Which members a roll takes next, and which it leaves.

use crate::model::{HealthState, InstanceItem, Phase, RollRecord, Time};
use crate::resolve::leaving_by_record;
use crate::rollout::FleetMember;

/// A member that launches during a roll is released to as well, and so is one that launches during
/// that. Without an end to this, a group that keeps scaling would never finish.
const LAST_GENERATION: u32 = 2;

/// What a roll can do with a member now.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Standing {
    Ready(Urgency),
    /// Completes "waiting for i-0abc1234 ...".
    Joining(&'static str),
    /// Completes "i-0abc1234 ...".
    Skipped(String),
    Leaving,
}

/// Members that take no traffic go first, since that makes room for the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Urgency {
    Unfinished,
    Failing,
    Serving,
}

pub(crate) struct Observed<'a> {
    pub member: &'a FleetMember,
    /// `None` with `--direct`.
    pub item: Option<&'a InstanceItem>,
    /// On each of the group's balancers.
    pub health: Vec<HealthState>,
    /// 0 if it was there when this run began.
    pub generation: u32,
}

impl Observed<'_> {
    pub(crate) fn standing(&self, roll: &RollRecord, now: Time) -> Standing {
        let (state, instance) = (self.member.lifecycle(), self.member.instance.as_deref());
        if self.member.is_leaving()
            || self.item.is_some_and(|it| leaving_by_record(it, instance, now).is_some())
        {
            return Standing::Leaving;
        }
        if let Some(hold) = self.item.and_then(|item| item.hold_of_another(&roll.id)) {
            return Standing::Skipped(format!("is {}", hold.describe()));
        }
        if self.phase(roll).is_some() {
            return Standing::Ready(Urgency::Unfinished);
        }
        let is_nowhere =
            !self.health.is_empty() && !self.health.iter().any(|it| it.is_registered());
        match instance {
            _ if self.generation > LAST_GENERATION => Standing::Skipped(
                "launched near the end of the roll. Run it again to include it".into(),
            ),
            _ if state.is_standby() => Standing::Skipped(format!("is in {state}")),
            Some(it) if it.state.is_stopped() => Standing::Skipped(format!("is {}", it.state)),
            None => Standing::Joining("to be listed by EC2"),
            _ if !state.is_in_service() => Standing::Joining("to be InService"),
            _ if self.item.is_some_and(|it| it.has_running_execution(now)) => {
                Standing::Joining("to be free of another execution")
            }
            _ if is_nowhere && self.generation > 0 => Standing::Joining("to be registered"),
            // With no table there is no hold, and this is how a member looks that someone took out.
            _ if is_nowhere && self.item.is_none() => {
                Standing::Skipped("is on none of the group's balancers".into())
            }
            _ if self.health.contains(&HealthState::Failing) => Standing::Ready(Urgency::Failing),
            _ => Standing::Ready(Urgency::Serving),
        }
    }

    /// `None` if the roll has no work under way on it. A member that an aborted roll of the same id
    /// left held must not go back without the command.
    pub(crate) fn phase(&self, roll: &RollRecord) -> Option<Phase> {
        let is_held = self.item.is_some_and(|item| item.hold.is_some());
        roll.unfinished
            .get(self.member.id())
            .map(|it| it.phase)
            .or(is_held.then_some(Phase::Broken))
    }
}

/// Each member comes with its urgency and its generation. No batch spans two zones.
pub(crate) fn batches<'a>(
    mut ready: Vec<(Urgency, u32, &'a FleetMember)>,
    size: usize,
) -> Vec<Vec<&'a FleetMember>> {
    let key = |(urgency, generation, member): &(Urgency, u32, &'a FleetMember)| {
        (*urgency, *generation, &member.details.zone)
    };
    ready.sort_by_key(|it| (key(it), it.2.id()));
    let alike = ready.chunk_by(|a, b| key(a) == key(b));
    alike
        .flat_map(|members| members.chunks(size))
        .map(|batch| batch.iter().map(|it| it.2).collect())
        .collect()
}

/// Why a member that the roll was working on is going.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Departure {
    /// A scale-in or an interruption, which says nothing about the build.
    Planned,
    /// Auto Scaling is replacing it for failing its checks.
    Unhealthy,
    Unexplained,
}

/// `None` if it is staying. `member` is `None` once it has left the group.
pub(crate) fn departure(member: Option<&FleetMember>, was_warned: bool) -> Option<Departure> {
    match member {
        _ if was_warned => Some(Departure::Planned),
        Some(it) if !it.is_leaving() => None,
        Some(it) if it.is_dead() && !it.lifecycle().is_terminating() => {
            Some(Departure::Unexplained)
        }
        Some(it) if it.details.is_unhealthy && it.is_dead() => Some(Departure::Unexplained),
        Some(it) if it.details.is_unhealthy => Some(Departure::Unhealthy),
        Some(_) => Some(Departure::Planned),
        None => Some(Departure::Unexplained),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::HealthState::{Absent, Failing, Healthy};
    use crate::model::{HoldCause, Options};
    use crate::rollout::fixtures::member;

    fn held_by(roll: Option<&str>) -> InstanceItem {
        let mut item = InstanceItem::default();
        item.add_hold(HoldCause::Deregister, "someone", Time(0), None);
        item.label_hold("someone", &Options { roll: roll.map(Into::into), ..Options::default() });
        item
    }

    #[test]
    fn only_members_that_are_in_service_and_nobody_elses_are_ready() {
        let (free, ours, theirs) = (InstanceItem::default(), held_by(Some("v2")), held_by(None));
        let roll = RollRecord { id: "v2".into(), ..RollRecord::default() };
        for (state, item, health, generation, expected) in [
            ("InService", Some(&free), Healthy, 0, "Ready(Serving)"),
            ("InService", Some(&free), Failing, 0, "Ready(Failing)"),
            ("Standby", Some(&ours), Absent, 0, "Ready(Unfinished)"),
            ("InService", Some(&theirs), Absent, 0, "Skipped(\"is held"),
            ("Standby", Some(&free), Absent, 0, "Skipped(\"is in Standby"),
            ("InService", None, Absent, 0, "Skipped(\"is on none"),
            ("InService", None, Absent, 1, "Joining"),
            ("Pending:Wait", Some(&free), Healthy, 1, "Joining"),
            ("InService", Some(&free), Healthy, 3, "Skipped(\"launched near"),
            ("Terminating:Wait", Some(&ours), Healthy, 0, "Leaving"),
        ] {
            let observed =
                Observed { member: &member(1, "a", state), item, health: vec![health], generation };
            let standing = format!("{:?}", observed.standing(&roll, Time(0)));
            assert!(standing.starts_with(expected), "{state} {health:?}: {standing}");
        }
    }

    #[test]
    fn batches_go_zone_by_zone_after_the_members_that_do_not_serve() {
        let members = [(1, "b"), (2, "a"), (3, "a"), (4, "a"), (5, "b"), (6, "a")]
            .map(|(n, zone)| member(n, zone, "InService"));
        let mut ready = Vec::from_iter(members.iter().map(|it| (Urgency::Serving, 0, it)));
        (ready[4].0, ready[5].1) = (Urgency::Failing, 1);
        let numbers =
            |batch: &Vec<&FleetMember>| String::from_iter(batch.iter().map(|it| &it.id()[9..]));
        assert_eq!(
            Vec::from_iter(batches(ready, 2).iter().map(numbers)),
            ["5", "23", "4", "1", "6"]
        );
    }

    #[test]
    fn a_replacement_for_failed_checks_is_told_from_a_scale_in() {
        let mut leaving = member(1, "a", "Terminating");
        assert_eq!(departure(Some(&leaving), false), Some(Departure::Planned));
        leaving.details.is_unhealthy = true;
        assert_eq!(departure(Some(&leaving), false), Some(Departure::Unhealthy));
        assert_eq!(departure(None, false), Some(Departure::Unexplained));
        assert_eq!(departure(None, true), Some(Departure::Planned));
        assert_eq!(departure(Some(&member(1, "a", "Standby")), false), None);
    }
}
