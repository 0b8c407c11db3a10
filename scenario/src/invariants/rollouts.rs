//! What `usher roll` and `usher replace` promise.

use std::collections::BTreeSet;
use std::time::Duration;

use usher_shared::model::{Code, Failure, WarningCode};
use usher_shared::rollout::{MemberOutcome, Operation, RolloutReport};
use usher_sim::{Action, Actor, Changed, TargetState};

use super::observed::Observed;
use crate::playback::StartedBy;
use crate::playback::rollouts::CommandRun;
use crate::stack::rollouts::is_a_command;
use crate::{Rollout, format_elapsed};

/// A roll counts the healthy members before a drain. One that is lost this long before the command
/// begins is not its fault.
const RACE_PERIOD: Duration = Duration::from_secs(180);

fn commands<'a>(
    observed: &Observed<'a>,
) -> impl Iterator<Item = (&'a Rollout, &'a CommandRun)> + Clone {
    observed.playback.rollouts.iter().flat_map(|it| it.commands.iter().map(move |run| (it, run)))
}

fn reports<'a>(observed: &Observed<'a>) -> impl Iterator<Item = (&'a Rollout, &'a RolloutReport)> {
    observed.playback.rollouts.iter().filter_map(|it| Some((it, it.report.as_ref()?)))
}

pub(super) fn commands_run_on_drained_members(observed: &Observed) -> Vec<String> {
    let undrained = commands(observed).flat_map(|(_, run)| {
        let listed = observed
            .account
            .targets_of(&run.instance)
            .filter(|it| it.state_at(run.began) != TargetState::Absent);
        listed.filter(|_| !observed.account.is_dead(&run.instance, run.began)).map(|target| {
            format!(
                "at {}, a roll ran its command for {}, which was still on {}",
                format_elapsed(run.began),
                run.instance,
                target.balancer
            )
        })
    });
    undrained.collect()
}

/// Judges the `--min-healthy` that the script gives as a number.
pub(super) fn rolls_keep_min_healthy(observed: &Observed) -> Vec<String> {
    let mut broken = Vec::new();
    for (roll, run) in commands(observed) {
        let minimum = roll.flags["min_healthy"].as_str().map_or(Some(1), |it| it.parse().ok());
        let from = run.began.saturating_sub(RACE_PERIOD);
        let is_rolled = |id: &str| {
            commands(observed)
                .any(|(_, it)| it.instance == id && (from..=run.began).contains(&it.began))
        };
        let left = observed
            .account
            .targets_of(&run.instance)
            .filter(|it| it.was(TargetState::Healthy, from, run.began));
        for balancer in BTreeSet::from_iter(left.map(|target| &target.balancer)) {
            let others = observed
                .account
                .targets
                .iter()
                .filter(|it| it.balancer == *balancer && it.instance != run.instance);
            let healthy = others.filter(|it| {
                it.state_at(run.began) == TargetState::Healthy
                    || (it.was(TargetState::Healthy, from, run.began)
                        && !is_rolled(&it.instance)
                        && !is_released_by(observed, roll, &it.instance))
            });
            let count = BTreeSet::from_iter(healthy.map(|it| &it.instance)).len();
            if minimum.is_some_and(|minimum| count < minimum) {
                broken.push(format!(
                    "at {}, a roll had left {balancer} with {count} healthy instances",
                    format_elapsed(run.began)
                ));
            }
        }
    }
    broken
}

/// Whether this run took that member out too, and it outlived the run.
fn is_released_by(observed: &Observed, roll: &Rollout, id: &str) -> bool {
    roll.commands.iter().any(|run| run.instance == id) && !observed.account.is_dead(id, roll.ended)
}

pub(super) fn reports_are_true(observed: &Observed) -> Vec<String> {
    let mut broken = Vec::new();
    for (rollout, report) in reports(observed).filter(|(_, it)| !it.dry_run) {
        let (at, name) = (
            rollout.ended,
            format!("the {} that ended at {}", rollout.operation, format_elapsed(rollout.ended)),
        );
        let last_run = |id: &str| {
            commands(observed)
                .filter(|(_, run)| run.instance == id && run.began <= at)
                .max_by_key(|(_, run)| run.began)
        };
        let was_healthy = |id: &str, from| {
            let mut targets = observed.account.targets_of(id).peekable();
            targets.peek().is_none() || targets.any(|it| it.was(TargetState::Healthy, from, at))
        };
        for member in &report.members {
            let id = &member.instance;
            let is_leaving = observed.is_leaving(id, at) || observed.account.is_dead(id, at);
            let is_true = match member.outcome {
                MemberOutcome::Released | MemberOutcome::AlreadyReleased => last_run(id)
                    .is_some_and(|(by, run)| {
                        by.flags["command"] == rollout.flags["command"]
                            && run.succeeded.is_some_and(|from| was_healthy(id, from))
                    }),
                MemberOutcome::Replaced | MemberOutcome::Terminated => is_leaving,
                MemberOutcome::Serving => was_healthy(id, Duration::ZERO),
                _ => true,
            };
            broken.extend(
                (!is_true)
                    .then(|| format!("{name} reports {id} as {}, and it is not", member.outcome)),
            );
        }
        let is_release = rollout.operation == Operation::Roll && rollout.flags["abort"] != true;
        if is_release && report.error.is_none() {
            let in_service = |id: &&String| {
                observed.account.group_of(id) == Some(&report.subject)
                    && !observed.is_leaving(id, at)
                    && observed.account.lifecycle_was(
                        id,
                        (observed.read_period(at).0, observed.read_period(at).0),
                        |it| it == "InService",
                    )
            };
            let covers =
                [MemberOutcome::Released, MemberOutcome::AlreadyReleased, MemberOutcome::Skipped];
            let missed = observed.account.instances.keys().filter(in_service).filter(|id| {
                !report.members.iter().any(|it| it.instance == **id && covers.contains(&it.outcome))
            });
            broken.extend(missed.map(|id| {
                format!("{name} succeeded, and neither released to {id} nor named it as skipped")
            }));
        }
    }
    broken
}

/// The minimum and the maximum never change. Once the last roll has ended well, the group has the
/// suspended processes that it began with.
pub(super) fn groups_are_restored(observed: &Observed) -> Vec<String> {
    let (playback, mut broken) = (observed.playback, Vec::new());
    for (name, before) in &playback.initial_account.groups {
        let after = &playback.account.groups[name];
        if (before.min, before.max) != (after.min, after.max) {
            broken.push(format!("the minimum or the maximum of {name} was changed"));
        }
        let last = playback
            .rollouts
            .iter()
            .filter(|it| it.flags["group"] == **name && it.flags["dry_run"] != true)
            .max_by_key(|it| it.ended);
        let by_script = observed.script.has_action(|it| {
            matches!(it, Action::SuspendProcesses { .. } | Action::ResumeProcesses { .. })
        });
        let Some(report) = last.and_then(|it| it.report.as_ref()).filter(|_| !by_script) else {
            continue;
        };
        let began_with = observed
            .script
            .group(name)
            .map(|it| BTreeSet::from_iter(&it.suspended))
            .unwrap_or_default();
        let ends_with = BTreeSet::from_iter(&playback.groups[name].suspended);
        let is_unreported = |it: &&&String| {
            !began_with.contains(*it)
                && !report.suspended.contains(it)
                && (report.changed || report.error.is_none())
        };
        broken.extend(ends_with.iter().filter(is_unreported).map(|it| {
            format!("{it} is left suspended on {name}, and the last roll does not say so")
        }));
        broken.extend(
            began_with
                .difference(&ends_with)
                .map(|it| format!("a roll resumed {it} on {name}, which it had not suspended")),
        );
    }
    broken
}

/// Auto Scaling terminates no member because of a roll, unless the roll has warned of that.
pub(super) fn rolls_cost_no_member(observed: &Observed) -> Vec<String> {
    let by_a_roll = |actor: &Actor| {
        let execution = observed.execution_and_call(actor).map(|(it, _)| it.details.started_by);
        actor.caller().is_some_and(|it| is_a_command(it) && it.starts_with("roll"))
            || execution == Some(StartedBy::Roll)
    };
    let replaced = observed.playback.changes.iter().filter_map(|change| match &change.what {
        Changed::Lifecycle { instance, state: Some("Terminating"), .. }
            if matches!(change.by, Actor::Replacement { .. }) && by_a_roll(change.by.origin()) =>
        {
            Some((change.at, instance))
        }
        _ => None,
    });
    let unwarned = replaced.filter(|(at, id)| {
        let mut warnings = reports(observed).flat_map(|(_, report)| &report.warnings);
        !observed.script.had_spot_warning(id, *at)
            && !replaces_a_reclaimed_member(observed, id, *at)
            && !observed.account.was_down(id, (*at, *at))
            && !warnings
                .any(|it| it.code == WarningCode::WillBeReplaced && it.message.contains(*id))
    });
    unwarned
        .map(|(at, id)| {
            format!("at {}, Auto Scaling replaced {id} because of a roll", format_elapsed(at))
        })
        .collect()
}

/// The simulator launches into each zone in turn, so it may have to move such a one, with a roll or without.
fn replaces_a_reclaimed_member(observed: &Observed, id: &str, at: Duration) -> bool {
    let mut changes = observed.playback.changes.iter();
    let launch = changes
        .find(|it| matches!(&it.what, Changed::Lifecycle { instance, .. } if instance == id));
    let members = &observed.playback.initial_account.instances;
    !members.contains_key(id)
        && launch.is_some_and(|it| matches!(it.by, Actor::Replacement { .. }))
        && members.keys().any(|it| observed.script.had_spot_warning(it, at))
}

pub(super) fn commands_fail_no_request(observed: &Observed) -> Vec<String> {
    let failures = observed.playback.traffic.failures.iter();
    let caused = failures.filter(|it| it.by.caller().is_some_and(is_a_command));
    caused.map(|failure| format!("a command made requests fail: {failure}")).collect()
}

pub(super) fn the_last_run_succeeds(observed: &Observed) -> Vec<String> {
    // A roll cannot end while its suspension is all that keeps a member alive that someone else holds.
    let is_blocked = |error: &Failure| {
        let mut by_hand =
            observed.executions.iter().filter(|it| it.details.started_by == StartedBy::Manual);
        error.code == Code::InstanceHeld && by_hand.any(|it| error.message.starts_with(it.subject))
    };
    let last = observed.playback.rollouts.last();
    let cause = last.and_then(|it| {
        it.report.as_ref().map_or(Some("it was killed".into()), |it| {
            it.error.as_ref().filter(|it| !is_blocked(it)).map(ToString::to_string)
        })
    });
    Vec::from_iter(cause.map(|cause| {
        format!("the last run of the command met no fault, and did not succeed: {cause}")
    }))
}
