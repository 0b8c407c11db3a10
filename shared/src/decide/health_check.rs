//! Whether and how to change a group's health checks.

use crate::model::{
    BalancerId, Change, Code, Failure, Group, GroupSpec, HealthChecks, HealthState, Member, Span,
    TargetHealth, text,
};

/// The settings that differ from what is wanted.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Correction {
    pub checks: Option<HealthChecks>,
    pub grace_period: Option<Span>,
}

impl Correction {
    /// `None` when the group is as it should be.
    pub(crate) fn of(group: &Group, wanted: &GroupSpec) -> Option<Self> {
        let checks = wanted.health_checks.as_ref().map(|wanted| group.health_checks.with(wanted));
        let correction = Self {
            checks: checks.filter(|checks| *checks != group.health_checks),
            grace_period: wanted.grace_period.filter(|period| *period != group.grace_period),
        };
        (correction.checks.is_some() || correction.grace_period.is_some()).then_some(correction)
    }

    pub(crate) fn changes(&self, group: &Group) -> Vec<Change> {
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

    /// Whether the balancers' verdicts could now get a member replaced that was safe before.
    pub(crate) fn exposes_members(&self, group: &Group) -> bool {
        let after = self.checks.as_ref().unwrap_or(&group.health_checks);
        let shorter = self.grace_period.is_some_and(|period| period < group.grace_period);
        after.includes_elb() && (shorter || !group.health_checks.includes_elb())
    }

    /// Refuses a correction that exposes members, if Auto Scaling would go on to replace some.
    pub(crate) fn check_safety(&self, group: &Group, unhealthy: &[String]) -> Result<(), Failure> {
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

/// The members in service that an attached balancer would report as unhealthy, with its reason.
pub(crate) fn unhealthy(
    members: &[Member],
    balancer: &BalancerId,
    health: &[TargetHealth],
) -> Vec<String> {
    let verdict = |member: &Member| {
        let mut ports = health.iter().filter(|health| health.target == member.instance).peekable();
        let evidence = match ports.peek() {
            None => "not registered",
            Some(_) => {
                &ports
                    .find(|port| {
                        !matches!(port.standing, HealthState::Healthy | HealthState::Undecided)
                    })?
                    .evidence
            }
        };
        Some(format!("{} on {}: {evidence}", member.instance, balancer.name()))
    };
    members.iter().filter(|member| member.lifecycle.is_in_service()).filter_map(verdict).collect()
}

pub(crate) fn is_update(change: &Change) -> bool {
    matches!(change, Change::HealthCheckTypeSet { .. } | Change::GracePeriodSet { .. })
}

/// Whether `change` is what the group now has.
pub(crate) fn has_landed(change: &Change, group: &Group) -> bool {
    match change {
        Change::HealthCheckTypeSet { to, .. } => HealthChecks::reported(to) == group.health_checks,
        Change::GracePeriodSet { to, .. } => *to == group.grace_period.0,
        _ => false,
    }
}

/// The service that owns the group and has its own ideas about its health checks.
pub(crate) fn other_owner(group: &Group) -> Option<&'static str> {
    let tagged = |key: &str| group.tags.contains_key(key);
    if tagged("eks:nodegroup-name") || tagged("eks:cluster-name") {
        Some("EKS")
    } else {
        tagged("AmazonECSManaged").then_some("ECS")
    }
}

pub(crate) fn not_found(name: &str) -> Failure {
    Code::GroupNotFound.because(
        format!("there is no group named {name}"),
        "Check the name, the region and the account.",
    )
}

pub(crate) fn deleting(name: &str) -> Failure {
    Code::GroupDeleting.because(
        format!("group {name} is being deleted, so it cannot be changed"),
        "Wait until it is gone, create it again, then run this again.",
    )
}
