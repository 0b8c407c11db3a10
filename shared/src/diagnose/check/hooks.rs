//! Rules about lifecycle hooks.

use crate::diagnose::FindingCode::*;
use crate::diagnose::facts::{BalancerInfo, GroupFacts};
use crate::diagnose::{Finding, Severity};
use crate::model::{Hook, HookResult, Options, Span, Transition};
use crate::targets::default_grace;

/// A hook's global timeout is a hundred times this, which is longer than any drain.
const SUGGESTED_HEARTBEAT: Span = Span::minutes(5);
const MAX_HEARTBEAT: Span = Span::minutes(15);

fn expected(facts: &GroupFacts) -> [(String, Transition); 2] {
    let stack = &facts.owner.stack;
    [(stack.launch_hook(), Transition::Launch), (stack.terminate_hook(), Transition::Terminate)]
}

/// The stack's hooks that the group has, each with the transition that its name implies.
fn ours(facts: &GroupFacts) -> impl Iterator<Item = (&Hook, Transition)> {
    let find = |(name, on)| Some((facts.all_hooks().iter().find(|hook| hook.name == name)?, on));
    expected(facts).into_iter().filter_map(find)
}

fn words(on: Transition) -> (&'static str, &'static str) {
    (if on == Transition::Launch { "launch" } else { "termination" }, on.in_aws())
}

/// The command that creates the hook, or corrects it.
fn put(facts: &GroupFacts, name: &str, on: Transition, heartbeat: Span) -> String {
    let arguments = format!(
        "--lifecycle-hook-name {name} --lifecycle-transition {} --heartbeat-timeout {} --default-result CONTINUE",
        words(on).1,
        heartbeat.0
    );
    facts.command("put-lifecycle-hook", &arguments)
}

pub(super) fn missing(facts: &GroupFacts) -> Vec<Finding> {
    let Some(hooks) = facts.hooks.as_ref().filter(|_| facts.owner.is_managed()) else {
        return Vec::new();
    };
    let Options { commands, volumes, .. } = &facts.owner.options;
    let has_own = facts.balancers.iter().any(|info| facts.is_left_to_usher(info));
    let finding = |(name, on): (String, Transition)| {
        let (severity, effect) = match (on, has_own) {
            (Transition::Launch, _) if commands.before_register.is_some() || volumes.has_pool() => {
                (
                    Severity::Error,
                    "new members enter service without their pool's volume or their command",
                )
            }
            (Transition::Terminate, _) if commands.time_after_drain() > Span::ZERO => {
                (Severity::Error, "members are terminated before they have finished their work")
            }
            (Transition::Launch, true) => {
                (Severity::Error, "launches do not wait for the tagged balancers or for zones")
            }
            (Transition::Launch, false) => {
                (Severity::Warning, "zones are not enabled before a launch completes")
            }
            (Transition::Terminate, true) => (
                Severity::Error,
                "members are terminated without draining from the tagged balancers",
            ),
            (Transition::Terminate, false) => {
                (Severity::Note, "only the attached balancers drain before a termination")
            }
        };
        HookMissing
            .at(
                severity,
                format!("there is no hook named {name}, so {effect}"),
                "Add it, with exactly that name.",
            )
            .run(put(facts, &name, on, SUGGESTED_HEARTBEAT))
    };
    expected(facts)
        .into_iter()
        .filter(|(name, _)| !hooks.iter().any(|hook| hook.name == *name))
        .map(finding)
        .collect()
}

pub(super) fn wrong_transition(facts: &GroupFacts) -> Vec<Finding> {
    let finding = |(hook, on): (&Hook, Transition)| {
        let (event, transition) = words(on);
        HookWrongTransition
            .error(
                format!("{} does not run on {event}", hook.name),
                format!("Set its transition to {transition}."),
            )
            .run(put(facts, &hook.name, on, SUGGESTED_HEARTBEAT))
    };
    ours(facts).filter(|(hook, on)| hook.transition != Some(*on)).map(finding).collect()
}

pub(super) fn abandoning(facts: &GroupFacts) -> Vec<Finding> {
    let finding = |(hook, on): (&Hook, Transition)| {
        let (severity, effect) = match on {
            Transition::Launch => (Severity::Error, "every new instance is terminated"),
            Transition::Terminate => (Severity::Warning, "other terminate hooks are cut short"),
        };
        let message = format!("{} defaults to ABANDON, so while Usher is down {effect}", hook.name);
        HookAbandons.at(severity, message, "Set its default result to CONTINUE.").run(put(
            facts,
            &hook.name,
            on,
            SUGGESTED_HEARTBEAT,
        ))
    };
    ours(facts)
        .filter(|(hook, _)| hook.default_result == HookResult::Abandon)
        .map(finding)
        .collect()
}

pub(super) fn long_heartbeat(facts: &GroupFacts) -> Vec<Finding> {
    let finding = |(hook, on): (&Hook, Transition)| {
        let Hook { name, heartbeat_timeout, .. } = hook;
        HookHeartbeatLong
            .warning(
                format!("{name} has a heartbeat timeout of {heartbeat_timeout}, so while Usher is down each {} waits that long", words(on).0),
                format!("Set it to {SUGGESTED_HEARTBEAT}. Usher sends heartbeats for as long as it needs."),
            )
            .run(put(facts, name, on, SUGGESTED_HEARTBEAT))
    };
    // A hook lasts a hundred heartbeat timeouts at most, and a long command needs that time.
    let commands = &facts.owner.options.commands;
    let longest =
        MAX_HEARTBEAT.max(Span((commands.time_after_drain() + commands.timeout()).0 / 90));
    ours(facts).filter(|(hook, _)| hook.heartbeat_timeout > longest).map(finding).collect()
}

pub(super) fn short_global_timeout(facts: &GroupFacts) -> Vec<Finding> {
    let grace = |info: &BalancerInfo| {
        let default = default_grace(facts.group.grace_period, info.balancer.check.time_to_pass());
        facts.owner.settings.grace.unwrap_or(default)
    };
    let drained = || facts.balancers.iter().filter(|info| facts.is_left_to_usher(info));
    let finding = |(hook, on): (&Hook, Transition)| {
        let (work, (needed, name)) = match on {
            Transition::Launch => {
                ("grace", facts.awaited_in_hook().map(|info| (grace(info), info.name())).max()?)
            }
            Transition::Terminate => {
                ("drain", drained().filter_map(|info| Some((info.draining?, info.name()))).max()?)
            }
        };
        // AWS allows a hundred heartbeat timeouts, and the release needs some of that time.
        let heartbeat = SUGGESTED_HEARTBEAT.max(Span(needed.0.div_ceil(98)));
        (hook.global_timeout < needed).then(|| {
            HookTimeoutShort
                .warning(
                    format!("{} ends after {} whatever its heartbeats, but the {work} on {name} is {needed}", hook.name, hook.global_timeout),
                    format!("Raise its heartbeat timeout to {heartbeat}: AWS allows a hundred times that in all."),
                )
                .run(put(facts, &hook.name, on, heartbeat))
        })
    };
    ours(facts).filter_map(finding).collect()
}

pub(super) fn too_short_for_commands(facts: &GroupFacts) -> Vec<Finding> {
    let Options { commands, volumes, .. } = &facts.owner.options;
    let drain = facts.balancers.iter().filter_map(|info| info.draining).max().unwrap_or_default();
    let finding = |(hook, on): (&Hook, Transition)| {
        let (work, of_commands) = match on {
            Transition::Launch => {
                let for_volume =
                    if volumes.has_pool() { commands.time_after_drain() } else { Span::ZERO };
                let own =
                    commands.before_register.as_ref().map_or(Span::ZERO, |_| commands.timeout());
                ("a launch, with its wait for a volume and its command,", for_volume + own)
            }
            Transition::Terminate => {
                ("the drain, usher:linger and usher:after-drain", commands.time_after_drain())
            }
        };
        // A command is cancelled this long before the hook would expire.
        let needed = of_commands + drain + Span::minutes(3) + hook.heartbeat_timeout;
        let heartbeat =
            SUGGESTED_HEARTBEAT.max(Span((needed.0 - hook.heartbeat_timeout.0).div_ceil(98)));
        (of_commands > Span::ZERO && hook.global_timeout < needed).then(|| {
            HookTimeoutShort
                .warning(
                    format!("{} ends after {} whatever its heartbeats, but {work} may take {}", hook.name, hook.global_timeout, of_commands + drain),
                    format!("Raise its heartbeat timeout to {heartbeat}: AWS allows a hundred times that in all."),
                )
                .run(put(facts, &hook.name, on, heartbeat))
        })
    };
    ours(facts).filter_map(finding).collect()
}

pub(super) fn foreign(facts: &GroupFacts) -> Vec<Finding> {
    let finding = |hook: &Hook| {
        let Hook { name, heartbeat_timeout, default_result, .. } = hook;
        let order = match hook.transition {
            Some(Transition::Launch) => {
                " It may be installing the instance, so Usher registers only after InService."
            }
            _ => "",
        };
        ForeignHook.note(
            format!(
                "{name} is not this stack's hook, and Usher never releases it.{order} If its owner is silent \
                 for {heartbeat_timeout}, it ends with {default_result}"
            ),
            "Nothing, if its owner still answers it. Otherwise delete it.",
        )
    };
    facts
        .all_hooks()
        .iter()
        .filter(|hook| !facts.owner.stack.owns_hook(&hook.name))
        .map(finding)
        .collect()
}
