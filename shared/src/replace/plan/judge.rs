//! Whether a new member serves on every balancer, has failed, or needs more time.

use crate::execution::READ_LAG;
use crate::model::{Code, Failure, Group, HealthState, Span, TargetHealth, Time};
use crate::rollout::{FleetMember, POLL, Place};
use crate::targets::default_grace;

/// How long launch hooks may keep a new member out of service. A refresh gives up then too.
const MAX_LAUNCH: Span = Span::hours(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Limits {
    /// How long a new member may fail its checks.
    pub grace: Span,
    /// How long it may be in service without a result from every balancer.
    pub deadline: Span,
    /// How long it may take to enter service.
    pub launch: Span,
}

impl Limits {
    pub(crate) fn new(asked: Option<Span>, group: &Group, places: &[Place]) -> Self {
        let to_pass = places.iter().map(|place| place.time_to_pass).max().unwrap_or_default();
        let grace = asked.unwrap_or(default_grace(group.grace_period, to_pass));
        Self { grace, deadline: grace + to_pass + Span(30), launch: MAX_LAUNCH }
    }

    /// A refresh terminates an old member once a new one has been in service this long. By then the
    /// new one has been judged, and there has been time to cancel.
    pub(crate) fn warmup(self) -> Span {
        self.deadline + READ_LAG + POLL + POLL
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Judgement {
    Serves,
    /// Completes "waiting for i-0abc1234 ...".
    NotYet(String),
    Fails(Failure),
    /// It is going for a reason that says nothing about the build, such as a scale-in.
    Left,
}

/// What has been seen of one new member.
#[derive(Clone, Debug)]
pub(crate) struct Newcomer {
    seen: Time,
    /// Since when it has been registered anywhere, or in service.
    checked_since: Option<Time>,
    in_service_since: Option<Time>,
    has_served: bool,
}

impl Newcomer {
    pub(crate) fn new(now: Time) -> Self {
        Self { seen: now, checked_since: None, in_service_since: None, has_served: false }
    }

    /// `member` is `None` if the group no longer lists it.
    pub(crate) fn judge(
        &mut self,
        id: &str,
        member: Option<&FleetMember>,
        health: &[(&Place, TargetHealth)],
        limits: Limits,
        now: Time,
    ) -> Judgement {
        let fails = |code: Code, message: String| {
            Judgement::Fails(code.because(message, "Correct the launch template, or roll it back."))
        };
        let member = match member {
            // A Spot reclaim makes a member unhealthy too.
            Some(it) if it.details.is_unhealthy && !(self.has_served && it.is_dead()) => {
                return fails(
                    Code::InstanceUnhealthy,
                    format!("Auto Scaling has found the new member {id} unhealthy"),
                );
            }
            Some(it) if !it.is_leaving() => it,
            // A read from before its launch does not list it.
            None if now - self.seen <= READ_LAG => {
                return Judgement::NotYet("to be listed again".into());
            }
            _ if self.has_served => return Judgement::Left,
            // An abandoned launch never enters service, and a replaced member is marked unhealthy.
            Some(it) if self.in_service_since.is_some() && !it.is_dead() => return Judgement::Left,
            _ => {
                return fails(
                    Code::InstanceUnhealthy,
                    format!("the new member {id} was terminated before it served"),
                );
            }
        };
        let in_service = member.lifecycle().is_in_service();
        if in_service {
            self.in_service_since.get_or_insert(now);
        }
        if in_service || health.iter().any(|(_, it)| it.standing.is_registered()) {
            self.checked_since.get_or_insert(now);
        }
        let waited = |since: Option<Time>| since.map_or(Span::ZERO, |since| now - since);
        let failing = health.iter().find(|(_, it)| it.standing == HealthState::Failing);
        if let Some((place, it)) = failing.filter(|_| waited(self.checked_since) >= limits.grace) {
            let after = waited(self.checked_since);
            let message = format!(
                "the new member {id} fails its health checks on {} after {after}: {}",
                place.on, it.evidence
            );
            return fails(Code::InstanceUnhealthy, message);
        }
        let passes = |it: &TargetHealth| {
            matches!(it.standing, HealthState::Healthy | HealthState::Unchecked)
        };
        match health.iter().find(|(_, it)| !passes(it)) {
            None if in_service => {
                self.has_served = true;
                Judgement::Serves
            }
            // Someone may have taken it out since.
            _ if self.has_served && failing.is_none() => Judgement::Serves,
            Some((place, it)) if waited(self.in_service_since) >= limits.deadline => {
                Judgement::Fails(Code::TimedOut.because(
                    format!(
                        "the new member {id} is not healthy on {} after {} in service: {}",
                        place.on, limits.deadline, it.evidence
                    ),
                    format!(
                        "Run `usher check {}`, to see whether new members can join that balancer.",
                        member.details.member.group
                    ),
                ))
            }
            _ if !in_service && now - self.seen >= limits.launch => {
                Judgement::Fails(Code::TimedOut.because(
                    format!(
                        "the new member {id} is still {} after {}",
                        member.lifecycle(),
                        limits.launch
                    ),
                    "Look at the group's launch hooks.",
                ))
            }
            Some((place, _)) => Judgement::NotYet(format!("to be healthy on {}", place.on)),
            None => Judgement::NotYet("to be InService".into()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::HealthState::{Absent, Failing, Healthy, Undecided};
    use crate::model::{BalancerId, BalancerPort};
    use crate::resolve::Source;
    use crate::rollout::fixtures::member;

    #[test]
    fn a_failing_member_has_its_grace_and_a_slow_balancer_has_longer() {
        let on = BalancerPort { balancer: BalancerId::Classic("web".into()), port: None };
        let place = Place { on, interface: None, source: Source::Tagged, time_to_pass: Span(20) };
        let limits = Limits::new(Some(Span(100)), &Group::default(), std::slice::from_ref(&place));
        for (state, standing, after, expected) in [
            ("InService", Healthy, 0, "Serves"),
            ("Pending:Wait", Healthy, 0, "NotYet"),
            ("InService", Failing, 99, "NotYet"),
            ("Pending:Wait", Failing, 100, "InstanceUnhealthy"),
            ("InService", Undecided, 149, "NotYet"),
            ("InService", Absent, 150, "TimedOut"),
            ("Pending:Wait", Absent, 3599, "NotYet"),
            ("Pending:Wait", Absent, 3600, "TimedOut"),
            ("Terminating", Absent, 0, "InstanceUnhealthy"),
        ] {
            let (member, mut new) = (member(1, "a", state), Newcomer::new(Time(0)));
            let health = [(&place, TargetHealth { standing, ..TargetHealth::absent("", None) })];
            let [_, last] =
                [0, after].map(|at| new.judge("", Some(&member), &health, limits, Time(at)));
            assert!(
                format!("{last:?}").contains(expected),
                "{state} {standing:?} {after}: {last:?}"
            );
        }
        let (mut new, health) =
            (Newcomer::new(Time(0)), [(&place, TargetHealth::absent("", None))]);
        let [_, last] = ["InService", "Terminating"]
            .map(|it| new.judge("", Some(&member(1, "a", it)), &health, limits, Time(0)));
        assert_eq!(last, Judgement::Left);
        assert!(limits.warmup() > limits.deadline + READ_LAG);
    }
}
