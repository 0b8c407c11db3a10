//! Whether and how to change a group's health checks.

use crate::aws::ErrorKind;
use crate::execution::{FailedWrite, OnError, Policy, Write};
use crate::model::tags::{HEALTH_CHECK_TYPE, MODE};
use crate::model::text::group_command;
use crate::model::{
    BalancerId, Change, Code, Failure, Group, GroupSpec, HealthChecks, HealthState, Member, Mode,
    Settings, Span, Stack, TargetHealth, Warning, WarningCode, text,
};

/// What a launch does if its group has other health checks than it should.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum OnMismatch {
    Warn,
    /// A tag asks for a correction, but for this reason the launch only warns.
    LeaveAlone(String),
    Correct,
}

/// `None` if the group is not the stack's, or nothing says which health checks it should have.
pub(super) fn at_launch(
    group: &Group,
    stack: Option<&Stack>,
    policy: Policy,
) -> Option<(HealthChecks, OnMismatch)> {
    let (settings, _) = Settings::read(&group.tags, &group.name);
    let ours = stack.is_none_or(|stack| settings.managed_by.as_deref() == Some(stack.as_str()));
    let wanted = settings.wanted_checks(group).filter(|_| ours && settings.mode != Mode::Off)?;
    let action = match other_owner(group) {
        _ if !settings.fix_health_checks => OnMismatch::Warn,
        // The launch keeps the mode that it began with, but a correction obeys the newer one too.
        _ if !policy.is_allowed_in(settings.mode) => {
            OnMismatch::LeaveAlone(format!("{MODE} is observe"))
        }
        Some(owner) => OnMismatch::LeaveAlone(format!("{owner} owns the group")),
        None => OnMismatch::Correct,
    };
    Some((wanted, action))
}

/// Whether a launch would find nothing to warn of.
pub(crate) fn are_right(group: &Group, stack: Option<&Stack>, policy: Policy) -> bool {
    at_launch(group, stack, policy).is_none_or(|(wanted, _)| mismatch(group, &wanted, "").is_none())
}

/// The warning, if the group lacks any of the `wanted` checks.
pub(super) fn mismatch(
    group: &Group,
    wanted: &HealthChecks,
    why_not_corrected: &str,
) -> Option<Warning> {
    let (actual, right) = (&group.health_checks, group.health_checks.with(wanted));
    (*actual != right).then(|| {
        WarningCode::HealthCheckTypeMismatch.because(format!(
            "group {} has health check type {actual} and should have {right}.{why_not_corrected} If \
             {actual} is meant, say so in {HEALTH_CHECK_TYPE}; if not, `{}` has the \
             command, and says whether it is safe now",
            group.name,
            group_command("check", &group.name, ""),
        ))
    })
}

/// The settings that differ from what is wanted.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Correction<'a> {
    group: &'a Group,
    pub checks: Option<HealthChecks>,
    pub grace_period: Option<Span>,
}

impl<'a> Correction<'a> {
    /// `None` when the group is as it should be.
    pub(super) fn of(group: &'a Group, wanted: &GroupSpec) -> Option<Self> {
        let checks = wanted.health_checks.as_ref().map(|wanted| group.health_checks.with(wanted));
        let correction = Self {
            group,
            checks: checks.filter(|checks| *checks != group.health_checks),
            grace_period: wanted.grace_period.filter(|period| *period != group.grace_period),
        };
        (correction.checks.is_some() || correction.grace_period.is_some()).then_some(correction)
    }

    /// Whether the balancers' health checks could now get a member replaced that was safe before.
    pub(super) fn exposes_members(&self) -> bool {
        let group = self.group;
        let after = self.checks.as_ref().unwrap_or(&group.health_checks);
        let shorter = self.grace_period.is_some_and(|period| period < group.grace_period);
        after.includes_elb() && (shorter || !group.health_checks.includes_elb())
    }

    /// Refuses a correction that exposes members, if Auto Scaling would go on to replace some.
    pub(super) fn check_safety(&self, unhealthy: &[String]) -> Result<(), Failure> {
        let group = self.group;
        let refuse = |why: String, next: &str| {
            Err(Code::WouldReplaceInstances.because(
                format!("with ELB health checks, group {} would replace {why}", group.name),
                next,
            ))
        };
        if !unhealthy.is_empty() {
            let more = unhealthy
                .len()
                .checked_sub(3)
                .filter(|more| *more > 0)
                .map(|more| format!(" and {more} more"));
            return refuse(
                format!(
                    "what is unhealthy now: {}{}",
                    text::joined(unhealthy.iter().take(3)),
                    more.unwrap_or_default()
                ),
                "Bring them to health first (`usher explain` says what is wrong), or force the change.",
            );
        }
        if self.grace_period.unwrap_or(group.grace_period) == Span::ZERO {
            return refuse(
                "new instances while they boot, because its grace period would be 0".into(),
                "Set health_check_grace_period too, or force the change.",
            );
        }
        Ok(())
    }
}

impl Write for Correction<'_> {
    fn changes(&self) -> Vec<Change> {
        let group = self.group;
        let checks = self.checks.as_ref().map(|to| Change::HealthCheckTypeSet {
            group: group.name.clone(),
            from: group.health_checks.to_string(),
            to: to.to_string(),
        });
        let period = self.grace_period.map(|to| Change::GracePeriodSet {
            group: group.name.clone(),
            from: group.grace_period.0,
            to: to.0,
        });
        checks.into_iter().chain(period).collect()
    }

    fn on_error(&self, &FailedWrite { error, clock, .. }: &FailedWrite<'_>) -> OnError {
        // A role that is still not ready after this long is more likely to be missing.
        let role_is_new = error.is(&["ServiceLinkedRoleFailure"]) && clock.in_stage() < Span(60);
        if role_is_new || error.is(&["ScalingActivityInProgress"]) {
            return OnError::ReadAgainAt(self.read_back_at(clock));
        }
        if error.kind != ErrorKind::Denied {
            return OnError::Return;
        }
        // AWS may check that the caller could launch from the group's template, whatever the update.
        let mut failure = Failure::from(error.clone());
        failure.next +=
            " If AWS names the launch template, deploy the stack with AllowLaunchPermissions=true.";
        OnError::Fail(failure)
    }
}

/// The members in service that an attached balancer would report as unhealthy, with its reason.
pub(super) fn unhealthy(
    members: &[Member],
    balancer: &BalancerId,
    health: &[TargetHealth],
) -> Vec<String> {
    let finding = |member: &Member| {
        let mut ports = health.iter().filter(|health| health.target == member.instance).peekable();
        let reason = match ports.peek() {
            None => "not registered",
            Some(_) => {
                &ports
                    .find(|port| {
                        !matches!(port.standing, HealthState::Healthy | HealthState::Undecided)
                    })?
                    .evidence
            }
        };
        Some(format!("{} on {}: {reason}", member.instance, balancer.name()))
    };
    members.iter().filter(|member| member.lifecycle.is_in_service()).filter_map(finding).collect()
}

pub(crate) fn is_update(change: &Change) -> bool {
    matches!(change, Change::HealthCheckTypeSet { .. } | Change::GracePeriodSet { .. })
}

/// Whether `change` is what the group now has.
pub(super) fn shows(change: &Change, group: &Group) -> bool {
    match change {
        Change::HealthCheckTypeSet { to, .. } => HealthChecks::reported(to) == group.health_checks,
        Change::GracePeriodSet { to, .. } => *to == group.grace_period.0,
        _ => false,
    }
}

/// The service that owns the group and has its own ideas about its health checks.
fn other_owner(group: &Group) -> Option<&'static str> {
    let tagged = |key: &str| group.tags.contains_key(key);
    if tagged("eks:nodegroup-name") || tagged("eks:cluster-name") {
        Some("EKS")
    } else {
        tagged("AmazonECSManaged").then_some("ECS")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::execution::fixtures::*;
    use crate::model::{Trigger, fixtures::tags};

    #[test]
    fn a_launch_corrects_only_where_a_tag_asks_and_nothing_else_owns_the_group() {
        const OURS: (&str, &str) = ("usher:managed-by", "usher");
        const FIX: (&str, &str) = ("usher:fix-health-check-type", "true");
        for (pairs, expected) in [
            (&[FIX][..], "nothing"),
            (&[OURS], "warn"),
            (&[OURS, FIX], "correct"),
            (&[OURS, FIX, (MODE, "off")], "nothing"),
            (&[OURS, FIX, (MODE, "observe")], "warn"),
            (&[OURS, FIX, ("eks:cluster-name", "x")], "warn"),
        ] {
            let group = Group { tags: tags(pairs), ..group() };
            let policy = Policy::new(Trigger::Hook, false, Mode::Enforce);
            let found =
                at_launch(&group, Some(&Stack::default()), policy).map_or("nothing", |it| {
                    if it.1 == OnMismatch::Correct { "correct" } else { "warn" }
                });
            assert_eq!(found, expected, "{pairs:?}");
        }
    }

    #[test]
    fn a_correction_waits_for_an_activity_and_briefly_for_a_new_role() {
        let write = Correction { group: &group(), checks: None, grace_period: None };
        for (code, now, again) in [
            ("ScalingActivityInProgress", 500, true),
            ("ServiceLinkedRoleFailure", 59, true),
            ("ServiceLinkedRoleFailure", 60, false),
            ("ValidationError", 0, false),
        ] {
            assert_eq!(rejected(&write, code, now) != OnError::Return, again, "{code} at {now}");
        }
    }

    #[test]
    fn elb_checks_are_turned_on_only_if_no_member_would_be_replaced() {
        use HealthState::{Failing, Healthy, Undecided};
        for (lifecycle, state, grace, safe) in [
            ("InService", Some(Healthy), 300, true),
            ("InService", Some(Undecided), 300, true),
            ("InService", Some(Failing), 300, false),
            ("InService", None, 300, false),
            ("Standby", None, 300, true),
            ("InService", Some(Healthy), 0, false),
        ] {
            let group = Group { grace_period: Span(grace), ..group() };
            let wanted = GroupSpec {
                name: "web".into(),
                health_checks: Some(HealthChecks::elb()),
                grace_period: None,
            };
            let correction = Correction::of(&group, &wanted).expect("a difference");
            let unhealthy =
                unhealthy(&[member(lifecycle)], &group.attached[0], state.map(health).as_slice());
            assert!(correction.exposes_members());
            assert_eq!(
                correction.check_safety(&unhealthy).is_ok(),
                safe,
                "{lifecycle} {state:?} {grace}"
            );
        }
    }
}
