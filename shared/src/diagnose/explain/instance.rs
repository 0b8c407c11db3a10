//! Causes that keep an instance out of every balancer at once.

use super::register_command;
use crate::diagnose::FindingCode::*;
use crate::diagnose::facts::InstanceFacts;
use crate::diagnose::{Finding, Severity, rules};
use crate::model::tags::BALANCERS;
use crate::model::text::{group_command, shell_word};
use crate::model::{Hold, Hook, InstanceState, Lifecycle, Span, Transition, Trigger};

const RULES: [fn(&InstanceFacts) -> Option<Finding>; 9] = [
    not_running,
    failed_status_checks,
    spot_warning,
    paused,
    held_everywhere,
    in_standby,
    not_in_service,
    no_balancer,
    other_sources,
];

pub(super) fn findings(facts: &InstanceFacts) -> Vec<Finding> {
    (RULES.iter().filter_map(|rule| rule(facts)))
        .chain(waiting_on_hooks(facts))
        .chain(executions(facts))
        .chain(tags(facts))
        .collect()
}

/// Whether a finding here already says why the instance is not registered, so that the findings
/// of each balancer need not.
pub(super) fn accounts_for_absence(facts: &InstanceFacts) -> bool {
    facts.instance.state != InstanceState::Running
        || spot_warning(facts).is_some()
        || facts
            .lifecycle
            .as_ref()
            .is_some_and(|state| !state.is_in_service() && !state.is_standby())
}

fn not_running(facts: &InstanceFacts) -> Option<Finding> {
    let (id, state) = (&facts.instance.id, &facts.instance.state);
    let message = format!("{id} is {state}");
    Some(match state {
        InstanceState::Running => return None,
        _ if state.is_dead() => NotRunning.error(message, "It cannot come back. Launch another."),
        _ if state.is_stopped() && facts.group_name.is_some() => NotRunning
            .error(message, "Leave it to Auto Scaling, which starts or replaces its members."),
        _ if state.is_stopped() => NotRunning
            .error(message, "Start it.")
            .run(format!("aws ec2 start-instances --instance-ids {id}")),
        _ => NotRunning.warning(message, "Wait until it is running."),
    })
}

fn failed_status_checks(facts: &InstanceFacts) -> Option<Finding> {
    let (id, first) = (&facts.instance.id, facts.failed_checks.first()?);
    let fix = match *first {
        "instance" => {
            "Its operating system does not answer. Read its console output, then reboot or replace it."
        }
        _ => {
            "The fault is in AWS's hardware. Replace the instance, or stop and start it if it is in no group."
        }
    };
    let finding = StatusCheckFailed
        .error(format!("{id} fails EC2's {} status check", facts.failed_checks.join(" and ")), fix);
    Some(match *first {
        "instance" => finding
            .run(format!("aws ec2 get-console-output --instance-id {id} --latest --output text")),
        _ => finding,
    })
}

/// The record also knows of a Capacity Reservation's warning.
fn spot_warning(facts: &InstanceFacts) -> Option<Finding> {
    let intent = facts.record.as_ref().and_then(|record| record.intent.as_ref());
    let is_recorded = intent
        .is_some_and(|it| it.trigger == Trigger::Spot && facts.now - it.at < Span::minutes(5));
    (facts.has_spot_warning || is_recorded).then(|| {
        SpotInterruption.warning(
            format!(
                "EC2 has warned that it is reclaiming {}, which takes two minutes",
                facts.instance.id
            ),
            "Nothing can keep it. If it is in a group, Auto Scaling launches another.",
        )
    })
}

/// Only a note: a pause by itself takes nothing out.
fn paused(facts: &InstanceFacts) -> Option<Finding> {
    let (group, since, terms) =
        facts.pauses.of(facts.group_name.as_deref()).filter(|_| facts.owner.is_managed())?;
    let scope = group.map(|name| format!(" for group {name}")).unwrap_or_default();
    let resume = group.map_or("usher resume".into(), |name| group_command("resume", name, ""));
    Some(Paused.note(
        format!("Usher has been paused{scope} since {since}{terms}, so it registers and drains nothing"),
        format!("When the reason for it has passed, run `{resume}`. The next sweep then registers what is missing."),
    ))
}

fn held_everywhere(facts: &InstanceFacts) -> Option<Finding> {
    let hold = facts.record.as_ref()?.hold.as_ref().filter(|hold| hold.places.is_none())?;
    Some(held(facts, hold, "every balancer").run(register_command(facts, None, true)))
}

pub(super) fn held(facts: &InstanceFacts, hold: &Hold, from: &str) -> Finding {
    let Hold { since, execution, .. } = hold;
    Held.warning(
        format!(
            "held out of {from} since {since} ({} ago), by the execution {execution}",
            facts.now - *since
        ),
        "It stays out until someone puts it back. When the work on it is done, register it.",
    )
}

fn in_standby(facts: &InstanceFacts) -> Option<Finding> {
    let state = facts.lifecycle.as_ref().filter(|state| state.is_standby())?;
    let (id, group) = (&facts.instance.id, facts.group_name.as_ref()?);
    let message =
        format!("{id} is in {state}, so Auto Scaling keeps it off the attached balancers");
    Some(match facts.record.as_ref().is_some_and(|record| record.hold.is_some()) {
        true => InStandby.warning(message, "Registering it lifts the hold and ends Standby."),
        false => InStandby
            .warning(message, "When the work on it is done, take it out of Standby.")
            .run(format!(
                "aws autoscaling exit-standby --auto-scaling-group-name={} --instance-ids {id}",
                shell_word(group)
            )),
    })
}

fn not_in_service(facts: &InstanceFacts) -> Option<Finding> {
    let other =
        |state: &&Lifecycle| !state.is_in_service() && !state.is_standby() && !state.is_waiting();
    let state = facts.lifecycle.as_ref().filter(other)?;
    let fix = match state {
        _ if state.is_launching() => "Wait: Auto Scaling is bringing it into service.",
        _ if state.is_retained() => "It runs until someone terminates or detaches it.",
        _ if state.0.starts_with("Warmed") => {
            "Nothing: it is in the warm pool, and serves after a scale-out."
        }
        _ => "Nothing: Auto Scaling is taking it out of service.",
    };
    Some(NotInService.warning(format!("Auto Scaling has {} in {state}", facts.instance.id), fix))
}

fn no_balancer(facts: &InstanceFacts) -> Option<Finding> {
    let saw_all = !facts.unread.iter().any(Finding::is_fault);
    let none = facts.balancers.is_empty()
        && facts.other_sources.is_empty()
        && !facts.unresolved.iter().any(|unresolved| rules::not_resolved(unresolved).is_fault());
    (saw_all && none).then(|| {
        NoBalancer.error(
            format!(
                "{} is on no balancer, and no attachment or tag names one for it",
                facts.instance.id
            ),
            format!(
                "Name one in the {BALANCERS} tag on {}, or with `usher register --balancer`.",
                facts.owner.label
            ),
        )
    })
}

fn other_sources(facts: &InstanceFacts) -> Option<Finding> {
    rules::other_sources(&facts.other_sources)
}

/// AWS says that an instance waits, but not on which hook nor since when.
fn waiting_on_hooks(facts: &InstanceFacts) -> Vec<Finding> {
    let Some(state) = facts.lifecycle.as_ref().filter(|state| state.is_waiting()) else {
        return Vec::new();
    };
    let may_hold = |hook: &&Hook| hook.transition.is_some_and(|on| state.may_wait_on(on));
    let hooks: Vec<&Hook> = facts.hooks.iter().filter(may_hold).collect();
    if hooks.is_empty() {
        return vec![WaitingOnHook.warning(
            format!("{state}, on a hook that could not be identified"),
            "Look at the group's hooks.",
        )];
    }
    let on = if hooks.len() == 1 {
        "on"
    } else {
        "perhaps (AWS does not say which hooks are still open) on"
    };
    let group = shell_word(facts.group_name.as_deref().unwrap_or_default());
    let finding = |hook: &&Hook| {
        let (whose, fix) = match facts.owner.stack.owns_hook(&hook.name) {
            true => ("Usher's", "Wait for Usher's execution. If there is none, release the hook."),
            false => (
                "another system's",
                "Ask the hook's owner. Release it only if its work can be skipped.",
            ),
        };
        let message =
            format!("{state}, {on} {whose} hook {}. {}", hook.name, hook_ending(facts, hook));
        WaitingOnHook.warning(message, fix).run(format!(
            "aws autoscaling complete-lifecycle-action --auto-scaling-group-name={group} \
             --lifecycle-hook-name={} --instance-id {} --lifecycle-action-result CONTINUE",
            shell_word(&hook.name),
            facts.instance.id
        ))
    };
    hooks.iter().map(finding).collect()
}

fn hook_ending(facts: &InstanceFacts, hook: &Hook) -> String {
    let Hook { heartbeat_timeout, global_timeout, default_result, .. } = hook;
    let from_launch = facts.instance.launched + *global_timeout;
    let (latest, basis) = match hook.transition {
        Some(Transition::Launch) if from_launch > facts.now => {
            (from_launch, "an estimate from the launch time")
        }
        _ => (facts.now + *global_timeout, "counted from now, as its start is unknown"),
    };
    format!(
        "It ends with {default_result} after {heartbeat_timeout} without a heartbeat, so by {} if no more \
         come, and by {latest} at the latest ({basis})",
        latest.min(facts.now + *heartbeat_timeout)
    )
}

fn executions(facts: &InstanceFacts) -> impl Iterator<Item = Finding> {
    facts.record.iter().flat_map(|record| &record.runs).map(|(name, run)| {
        let waiting = run.waiting_for.as_ref().map(|what| format!(", waiting for {what}"));
        let deadline = run.deadline.map(|deadline| format!(". It gives up at {deadline}"));
        ExecutionRunning.note(
            format!(
                "Usher's {} execution {name} began at {} and was last heard from {} ago{}{}",
                run.workflow,
                run.since,
                facts.now - run.seen,
                waiting.unwrap_or_default(),
                deadline.unwrap_or_default()
            ),
            "Let it finish.",
        )
    })
}

/// Only notes: bad tags may be why it is on no balancer, but do not matter if it serves.
fn tags(facts: &InstanceFacts) -> impl Iterator<Item = Finding> {
    rules::bad_tags(&facts.owner)
        .into_iter()
        .map(|finding| Finding { severity: Severity::Note, ..finding })
}
