//! Rules about the group's own settings and tags.

use super::mentions_usher;
use crate::diagnose::FindingCode::*;
use crate::diagnose::facts::GroupFacts;
use crate::diagnose::{Finding, Severity, rules, too_short};
use crate::model::HookResult;
use crate::model::tags::{self, HEALTH_CHECK_TYPE, HEALTH_GATE, ON_BAD_BUILD, ON_UNHEALTHY};
use crate::model::text::shell_word;

pub(super) fn opt_in(facts: &GroupFacts) -> Vec<Finding> {
    // `roll` and `replace` write their tags on groups that have not opted in, too.
    let mut group = facts.group.clone();
    group.tags.retain(|key, _| !tags::is_progress(key));
    let half_done = mentions_usher(&group, facts.all_hooks(), &facts.owner.stack);
    let severity = if half_done { Severity::Warning } else { Severity::Note };
    Vec::from_iter(rules::left_alone(&facts.owner, severity))
}

pub(super) fn tags(facts: &GroupFacts) -> Vec<Finding> {
    rules::bad_tags(&facts.owner)
}

pub(super) fn health_check_type(facts: &GroupFacts) -> Vec<Finding> {
    let actual = &facts.group.health_checks;
    let wanted = facts.owner.settings.wanted_checks(&facts.group);
    let Some(wanted) = wanted.filter(|wanted| !actual.satisfies(wanted)) else { return Vec::new() };
    let right = actual.with(&wanted);
    let adds_elb = right.includes_elb() && !actual.includes_elb();
    let effect = if adds_elb {
        ", so a member that fails the balancer's checks is never replaced"
    } else {
        ""
    };
    let finding = HealthCheckTypeMismatch.warning(
        format!("the health check type is {actual} and should be {right}{effect}"),
        format!("Change it, or if {actual} is meant, say so in {HEALTH_CHECK_TYPE}."),
    );
    let lacks_zone =
        facts.balancers.iter().any(|it| facts.is_attached(it) && !it.missing_zones.is_empty());
    let harm = facts
        .replacements(true)
        .or(lacks_zone.then(|| {
            "replace each member that launches in a zone which the load balancer lacks".into()
        }))
        .or(grace_period_problem(facts).map(|_| {
            "replace new members as they boot, because the grace period is too short".into()
        }));
    let arguments = format!("--health-check-type {}", shell_word(&right.to_string()));
    vec![finding.run_unless(
        harm.filter(|_| adds_elb),
        facts.command("update-auto-scaling-group", &arguments),
    )]
}

pub(super) fn short_grace_period(facts: &GroupFacts) -> Vec<Finding> {
    let problem = grace_period_problem(facts).filter(|_| facts.group.health_checks.includes_elb());
    Vec::from_iter(problem.map(|(message, fix)| GracePeriodTooShort.warning(message, fix)))
}

fn grace_period_problem(facts: &GroupFacts) -> Option<(String, String)> {
    // With `usher:health-gate`, an instance is healthy before its grace period starts.
    let gated = facts.launch_rules().is_gated() && facts.owner.is_enforced();
    let attached = facts.balancers.iter().filter(|info| !gated && facts.is_attached(info));
    let slowest = attached.map(|info| (info.balancer.check.time_to_pass(), info.name())).max();
    too_short::grace_period(facts.group.grace_period, slowest?)
}

pub(super) fn short_timeouts(facts: &GroupFacts) -> Vec<Finding> {
    let all = || facts.balancers.iter();
    let passing = all().map(|info| (info.balancer.check.time_to_pass(), info.name())).max();
    let draining = all().filter_map(|info| Some((info.draining?, info.name()))).max();
    let short = too_short::timeouts(&facts.owner.settings, passing, draining);
    short.into_iter().map(|(message, fix)| ShortTimeout.warning(message, fix)).collect()
}

pub(super) fn without_effect(facts: &GroupFacts) -> Vec<Finding> {
    let settings = &facts.owner.settings;
    let gate = (settings.health_gate && facts.launch_rules().other_hooks).then(|| {
        NoEffect.warning(
            format!("{HEALTH_GATE} has no effect, because another launch hook may still be installing the instance"),
            "Remove the tag, or the other launch hook.",
        )
    });
    let never_in_hook = facts.unresolved.is_empty() && facts.awaited_in_hook().next().is_none();
    let abandon = (settings.on_unhealthy == HookResult::Abandon && never_in_hook).then(|| {
        NoEffect.warning(
            format!(
                "{ON_UNHEALTHY}=abandon has no effect, because health is only known after the hook"
            ),
            format!("It needs {HEALTH_GATE}=true and no other launch hook."),
        )
    });
    let cancel = (facts.owner.options.cancels_refresh && never_in_hook).then(|| {
        NoEffect.warning(
            format!("{ON_BAD_BUILD}=cancel-refresh may come after an old member is terminated, because health is only known after the hook"),
            format!("It needs {HEALTH_GATE}=true and no other launch hook."),
        )
    });
    gate.into_iter().chain(abandon).chain(cancel).collect()
}

pub(super) fn suspended(facts: &GroupFacts) -> Vec<Finding> {
    let finding = |process: &String| {
        let (severity, effect) = match process.as_str() {
            "AddToLoadBalancer" => {
                (Severity::Error, ", so members that launch meanwhile are never registered")
            }
            "Launch" => {
                (Severity::Warning, ", so nothing is launched and no member can leave Standby")
            }
            "Terminate" => {
                (Severity::Warning, ", so the group neither scales in nor replaces members")
            }
            "HealthCheck" | "ReplaceUnhealthy" => {
                (Severity::Warning, ", so unhealthy members are not replaced")
            }
            "AZRebalance" if facts.owner.options.volumes.has_pool() => return None,
            // AWS's own, and its documentation says to ignore it.
            "RemoveFromLoadBalancerLowPriority" => return None,
            _ => (Severity::Note, ""),
        };
        let finding = ProcessSuspended.at(
            severity,
            format!("{process} is suspended{effect}"),
            "Resume it, unless that is meant.",
        );
        let harm = match process.as_str() {
            "HealthCheck" | "ReplaceUnhealthy" | "Terminate" => {
                facts.replacements(facts.group.health_checks.includes_elb())
            }
            "AZRebalance" | "InstanceRefresh" if facts.has_outage() => {
                Some("be free to replace members during an outage".into())
            }
            _ => None,
        };
        let arguments = format!("--scaling-processes {}", shell_word(process));
        Some(finding.run_unless(harm, facts.command("resume-processes", &arguments)))
    };
    // Resuming those could get the roll's broken member replaced.
    let by_roll =
        |process: &&String| facts.rolls.iter().any(|(roll, _)| roll.suspended.contains(*process));
    facts.group.suspended.iter().filter(|it| !by_roll(it)).filter_map(finding).collect()
}
