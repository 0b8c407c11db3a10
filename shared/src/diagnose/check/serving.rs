//! Rules about whether the members serve now, and which commands that makes unsafe.

use super::some_of;
use crate::diagnose::FindingCode::{Held, NotRegistered, Outage};
use crate::diagnose::facts::{GroupFacts, MemberHealth};
use crate::diagnose::{Finding, Severity};
use crate::model::HealthState;
use crate::model::text::group_command;

pub(super) fn outage(facts: &GroupFacts) -> Vec<Finding> {
    let in_service = facts
        .launches
        .as_ref()
        .map(|it| it.settings.members.iter().filter(|it| it.lifecycle.is_in_service()).count());
    if in_service == Some(0) && facts.group.desired > 0 && !facts.group.deleting {
        let message = format!(
            "no member is in service, though the desired capacity is {}",
            facts.group.desired
        );
        return vec![
            Outage
                .error(message, "Unless its first members are still launching, read why they fail.")
                .run(facts.usher("history")),
        ];
    }
    let finding = |health: &MemberHealth| {
        let all = health.members(|_| true);
        // Nothing registers members there yet, so no traffic is lost.
        let is_unused = !health.is_attached
            && !facts.owner.is_enforced()
            && health.members(|it| it != HealthState::Absent).is_empty();
        (!all.is_empty()
            && !is_unused
            && health.members(|it| it == HealthState::Healthy).is_empty())
        .then(|| {
            let message = format!("0 of {} members serve on {}", all.len(), health.on);
            Outage
                .error(message, "Find the cause before you change any setting.")
                .run(facts.usher("explain"))
                .about(all)
        })
    };
    facts.health.iter().filter_map(finding).collect()
}

pub(super) fn missing_members(facts: &GroupFacts) -> Vec<Finding> {
    let finding = |health: &MemberHealth| {
        let mut ids = health.members(|it| it == HealthState::Absent);
        ids.retain(|id| !facts.held.contains(id));
        let (severity, fix) = match health.is_attached || facts.owner.is_enforced() {
            true => {
                (Severity::Error, "Find out why. Someone may have taken a member out on purpose.")
            }
            false => {
                (Severity::Note, "Nothing yet. Usher registers them once it enforces the group.")
            }
        };
        let verb = if ids.len() == 1 { "is" } else { "are" };
        let finding = NotRegistered.at(
            severity,
            format!("{} {verb} in service, and not registered with {}", some_of(&ids), health.on),
            fix,
        );
        let command = (severity == Severity::Error).then(|| facts.usher("explain"));
        (!ids.is_empty()).then(|| Finding { command, ..finding.about(ids) })
    };
    let held = (!facts.held.is_empty()).then(|| {
        let finding = Held.note(
            format!("held out of a balancer on purpose: {}", some_of(&facts.held)),
            "`usher status` says by whom, and why.",
        );
        finding.about(facts.held.clone())
    });
    facts.health.iter().filter_map(finding).chain(held).collect()
}

impl GroupFacts {
    fn usher(&self, command: &str) -> String {
        group_command(command, &self.group.name, "")
    }

    pub(super) fn has_outage(&self) -> bool {
        !outage(self).is_empty()
    }

    /// Whom Auto Scaling would replace, if it acted on EC2's checks and, with `elb`, on the attached
    /// balancers' too. It completes "Auto Scaling would ...". `None` if that is certainly nobody.
    pub(super) fn replacements(&self, elb: bool) -> Option<String> {
        let attached = || self.health.iter().filter(|it| elb && it.is_attached);
        let is_unread = self.launches.is_none()
            || self.impaired.is_none()
            || attached().any(|it| it.states.is_none())
            || (elb && attached().count() < self.group.attached.len());
        let instances = self.launches.iter().flat_map(|it| {
            it.settings.members.iter().map(|member| (member, it.instances.get(&member.instance)))
        });
        let down = instances.filter(|(member, instance)| {
            member.lifecycle.is_in_service() && instance.is_none_or(|it| it.state.is_down())
        });
        let mut ids = Vec::from_iter(down.map(|(member, _)| member.instance.clone()));
        ids.extend(attached().flat_map(|it| it.members(|state| state != HealthState::Healthy)));
        ids.extend(self.impaired.iter().flatten().cloned());
        ids.sort();
        ids.dedup();
        match () {
            () if is_unread => Some(
                "replace any member that is unhealthy, and their health could not be read".into(),
            ),
            () if ids.is_empty() => None,
            () => Some(format!("replace {}", some_of(&ids))),
        }
    }
}

impl Finding {
    /// Gives the command, unless it would do `harm`, which completes "Auto Scaling would ...".
    pub(super) fn run_unless(self, harm: Option<String>, command: String) -> Self {
        match harm {
            None => self.run(command),
            Some(harm) => Self {
                fix: format!(
                    "Do not change this now, or Auto Scaling would {harm}. Once that is safe: {}",
                    self.fix
                ),
                ..self
            },
        }
    }
}
