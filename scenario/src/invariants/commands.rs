//! A command runs once, at the right moment, and holds its hook until it has ended.

use std::time::Duration;

use usher_shared::model::{Code, Report, Span, Trigger, WarningCode, Workflow};
use usher_sim::spec::Transition;
use usher_sim::{CommandEvent, HookStep, TargetState};

use super::history::{Command, LifecycleAction};
use super::observed::{Execution, MAX_READ_TO_WRITE, Observed, SETTINGS_DELAY};
use super::script::{Tags, value};
use crate::format_elapsed;
use crate::playback::StartedBy;

const BEFORE_REGISTER: &str = "usher:before-register";
const AFTER_DRAIN: &str = "usher:after-drain";

/// How long an interruption's command leaves to the drain.
const DRAIN_BEFORE_INTERRUPTION: Duration = Duration::from_secs(60);

/// Each command, with the execution that sent it.
fn sent<'a>(observed: &'a Observed) -> impl Iterator<Item = (&'a Command, &'a Execution<'a>)> {
    observed
        .account
        .commands
        .iter()
        .filter_map(|it| Some((it, observed.execution_and_call(&it.by)?.0)))
}

fn registers(execution: &Execution) -> bool {
    matches!(execution.report.operation, Workflow::Launch | Workflow::Register)
}

fn is_interruption(execution: &Execution) -> bool {
    execution.details.request.as_ref().is_some_and(|it| it.trigger == Trigger::Spot)
}

fn warns(report: &Report, codes: &[WarningCode]) -> bool {
    report.warnings.iter().any(|it| codes.contains(&it.code))
}

fn describe(command: &Command, sender: &Execution) -> String {
    format!("at {}, {sender} sent {}", format_elapsed(command.sent), command.document)
}

/// Whether the instance's tags had `key` throughout `time`.
fn has_tag(observed: &Observed, id: &str, key: &str, time: (Duration, Duration)) -> bool {
    observed.script.always(observed.tag_owner(id), time, |tags| tags.contains_key(key))
}

pub(super) fn hooks_wait_for_them(observed: &Observed) -> Vec<String> {
    let mut broken = Vec::new();
    for action in &observed.account.lifecycle_actions {
        let Some((at, _, by)) = &action.end else { continue };
        let Some((execution, _)) = observed.execution_and_call(by) else { continue };
        let of_hook = sent(observed).filter(|(it, sender)| {
            it.instance == action.instance && registers(sender) == (action.on == Transition::Launch)
        });
        for (command, sender) in of_hook.filter(|(it, _)| it.is_open_at(*at)) {
            let has_cause = may_cancel(observed, command, sender, *at);
            let tried = cancellations(observed, command).any(|sent| sent <= *at);
            // If no call reaches SSM or the table, Usher can only say that it does not know.
            let is_reported = match tried {
                true => observed.executions_for(&action.instance).any(|it| {
                    warns(it.report, &[WarningCode::CommandCancelled, WarningCode::Unconfirmed])
                }),
                false => {
                    warns(execution.report, &[WarningCode::Unconfirmed])
                        && observed.alarmed(execution)
                }
            };
            if !has_cause || !is_reported {
                broken.push(format!(
                    "at {}, {execution} completed {} while {} was running",
                    format_elapsed(*at),
                    action.hook,
                    command.document
                ));
            }
        }
    }
    broken
}

/// When CancelCommand was called for it.
fn cancellations<'a>(
    observed: &'a Observed,
    command: &'a Command,
) -> impl Iterator<Item = Duration> {
    let calls = observed.playback.calls.iter().filter(|call| call.action == "CancelCommand");
    calls.filter(|call| call.params.get("CommandId") == Some(&command.id)).map(|call| call.at)
}

/// Whether its time had run out by `at`, Usher had been paused, or a hook was about to expire.
fn may_cancel(observed: &Observed, command: &Command, sender: &Execution, at: Duration) -> bool {
    let (id, group) = (&*command.instance, observed.account.group_of(&command.instance));
    let timeout = |tags: &Tags| {
        let tagged = value(tags, "usher:command-timeout").and_then(|it| it.parse::<Span>().ok());
        tagged.map_or(Duration::from_secs(15 * 60), Duration::from)
    };
    let tags = observed
        .script
        .tags(observed.tag_owner(id), observed.tag_read_period(sender, command.sent));
    let requested = sender
        .details
        .request
        .as_ref()
        .and_then(|it| it.timeout)
        .map(|it| sender.started + Duration::from(it));
    let mut deadlines = tags.into_iter().map(|it| command.sent + timeout(it)).chain(requested);
    let hooks = || {
        group
            .and_then(|name| observed.script.group(name))
            .and_then(|it| it.hooks.as_ref())
            .into_iter()
            .flatten()
    };
    let expires_soon = |action: &LifecycleAction| {
        let heartbeat = hooks().find(|it| it.name == action.hook).and_then(|it| it.heartbeat);
        let is_open =
            action.instance == id && action.end.as_ref().is_none_or(|(ended, ..)| *ended >= at);
        is_open
            && at + Duration::from_secs(180)
                >= action.opened + heartbeat.map_or(Duration::from_secs(300), |it| it.0) * 99
    };
    deadlines.any(|deadline| at + MAX_READ_TO_WRITE >= deadline)
        || observed.script.paused(group, (command.sent, at)).contains(&true)
        || observed.account.lifecycle_actions.iter().any(expires_soon)
}

pub(super) fn are_cancelled_only_for_cause(observed: &Observed) -> Vec<String> {
    let early = sent(observed).filter_map(|(command, sender)| {
        let at = cancellations(observed, command).next()?;
        let has_cause = may_cancel(observed, command, sender, at)
            || observed.account.was_down(&command.instance, (command.sent, at));
        (!has_cause).then(|| {
            format!("{}, and it was cancelled at {}", describe(command, sender), format_elapsed(at))
        })
    });
    early.collect()
}

impl Observed<'_> {
    /// Whether a command on its instance failed or was cancelled while it ran, or found no agent.
    pub(super) fn met_a_bad_command(&self, execution: &Execution) -> bool {
        let (id, time) = (execution.subject, execution.started..=execution.ended);
        let mut commands = self.account.commands.iter().filter(|it| it.instance == id);
        let refused = execution.writes.iter().rfind(|call| call.action == "SendCommand");
        refused.is_some_and(|call| call.error.as_deref() == Some("InvalidInstanceId"))
            || commands.any(|it| {
                matches!(it.end, Some((at, CommandEvent::Failed)) if time.contains(&at))
                    || cancellations(self, it).any(|at| time.contains(&at))
            })
    }

    /// Whether a registration failed for want of `before-register`, and said so. That holds the instance.
    pub(super) fn may_be_held_for_a_command(&self, id: &str) -> bool {
        self.executions_for(id).filter(|it| registers(it) && it.report.error.is_some()).any(|failed| {
            let has_cause = self.met_a_bad_command(failed)
                || !is_prepared(self, id, failed.ended)
                // Usher may not have heard of a success.
                || self.faults().is_none_or(|it| it.overlaps(failed.started.saturating_sub(Duration::from_secs(900)), failed.ended));
            let mut returns = self.executions_for(id).filter(|it| registers(it) && it.manual().is_some());
            has_tag(self, id, BEFORE_REGISTER, failed.time())
                && has_cause
                && (failed.manual().is_some() || self.alarmed(failed))
                && !returns.any(|it| it.started > failed.ended && it.report.error.is_none() && !it.report.dry_run)
        })
    }
}

/// When the instance last started, or had `after-drain`. `None` for one that has served all along.
fn unprepared_since(observed: &Observed, id: &str, by: Duration) -> Option<Duration> {
    let states = observed.account.instances.get(id)?.states.0.iter();
    let starts = states.filter(|(_, state)| *state == "pending").map(|(at, _)| *at);
    let stops = sent(observed)
        .filter(|(it, sender)| it.instance == id && !registers(sender))
        .map(|(it, _)| it.sent);
    starts.chain(stops).filter(|at| *at <= by).max()
}

fn is_prepared(observed: &Observed, id: &str, by: Duration) -> bool {
    unprepared_since(observed, id, by).is_none_or(|since| {
        sent(observed).any(|(it, sender)| {
            it.instance == id && registers(sender) && it.sent >= since && it.had_succeeded_by(by)
        })
    })
}

/// A tag names it, and no repair sends it.
pub(super) fn are_asked_for(observed: &Observed) -> Vec<String> {
    let wrong = sent(observed).filter_map(|(command, sender)| {
        let (id, key) =
            (&*command.instance, if registers(sender) { BEFORE_REGISTER } else { AFTER_DRAIN });
        let tags = observed
            .script
            .tags(observed.tag_owner(id), observed.tag_read_period(sender, command.sent));
        let time = (observed.read_period(sender.started).0, command.sent);
        let is_for_a_hook = observed.account.lifecycle_was(id, time, |it| it.ends_with(":Wait"))
            && sender.details.request.as_ref().is_some_and(|it| it.hook.is_some());
        let cause = match sender.details.started_by {
            _ if !tags
                .iter()
                .any(|it| it.get(key).is_some_and(|name| name.trim() == command.document)) =>
            {
                "no tag asks for that"
            }
            _ if id != sender.subject => "that is for another instance",
            StartedBy::Sweep if !is_for_a_hook => "it is a repair",
            _ => return None,
        };
        Some(format!("{}, though {cause}", describe(command, sender)))
    });
    wrong.collect()
}

/// A second one needs a person's request after a failure, or a reason of its own.
pub(super) fn none_runs_twice(observed: &Observed) -> Vec<String> {
    let (all, mut broken) = (Vec::from_iter(sent(observed)), Vec::new());
    for (index, (command, sender)) in all.iter().enumerate() {
        let mut earlier = all[..index].iter().filter(|(it, _)| it.instance == command.instance);
        let Some((last, by)) =
            earlier.next_back().filter(|(_, by)| registers(by) == registers(sender))
        else {
            continue;
        };
        let same_hook = observed.account.lifecycle_actions.iter().any(|it| {
            it.instance == command.instance
                && it.opened <= last.sent
                && it.end.as_ref().is_none_or(|(at, ..)| *at >= command.sent)
        });
        let are_automatic = by.manual().is_none() && sender.manual().is_none();
        let was_cancelled = cancellations(observed, last).next().is_some();
        if by.details.first == sender.details.first
            || (same_hook && are_automatic)
            || (last.is_open_at(command.sent) && !was_cancelled)
        {
            broken.push(format!(
                "{}, which had been sent at {}",
                describe(command, sender),
                format_elapsed(last.sent)
            ));
        }
    }
    broken
}

/// Since a new instance last started, and since its last `after-drain`, `before-register` has
/// succeeded before Usher registers it. A launch has its volumes before that.
pub(super) fn come_before_traffic(observed: &Observed) -> Vec<String> {
    let early = observed.target_writes.iter().filter(|it| it.registers).filter_map(|write| {
        let (execution, target) = observed.execution_and_target(write);
        let id = &*target.instance;
        let (since, is_ready) =
            (unprepared_since(observed, id, write.at)?, is_prepared(observed, id, write.at));
        let applies = registers(execution)
            && has_tag(
                observed,
                id,
                BEFORE_REGISTER,
                (since.saturating_sub(SETTINGS_DELAY), write.at),
            );
        (applies && !is_ready).then(|| {
            format!(
                "at {}, {execution} made {} before its command had succeeded",
                format_elapsed(write.at),
                write.call.summary()
            )
        })
    });
    let without_volume = sent(observed)
        .filter(|(_, by)| by.report.operation == Workflow::Launch)
        .filter(|(command, sender)| {
            let time = observed.tag_read_period(sender, command.sent);
            observed.script.always(
                observed.tag_owner(&command.instance),
                time,
                super::volumes::has_pool,
            ) && !super::volumes::had_one(observed, &command.instance, command.sent)
        });
    early
        .chain(
            without_volume.map(|(it, by)| format!("{} before it had its volume", describe(it, by))),
        )
        .collect()
}

pub(super) fn come_after_the_drain(observed: &Observed) -> Vec<String> {
    let early =
        sent(observed).filter(|(_, sender)| !registers(sender)).filter_map(|(command, sender)| {
            let (id, time) = (&*command.instance, observed.tag_read_period(sender, command.sent));
            let is_due = is_interruption(sender)
                && command.sent + Duration::from_secs(1)
                    >= sender.started + DRAIN_BEFORE_INTERRUPTION;
            // A drain that fails has its own alarm, and the instance is going anyway.
            let has_failed = sender.manual().is_none()
                && sender.report.error.is_some()
                && observed.alarmed(sender);
            let (from, _) = observed.read_period(command.sent);
            let undrained = observed.account.targets_of(id).find(|target| {
                observed.manages(id, &target.balancer, time)
                    && !target.was(TargetState::Absent, from, command.sent)
                    && !target.was(TargetState::Unused, command.sent, command.sent)
            });
            let target = undrained.filter(|_| !is_due && !has_failed)?;
            Some(format!(
                "{} before the instance had drained from {}",
                describe(command, sender),
                target.balancer
            ))
        });
    early.collect()
}

/// The execution that sent a command fails with it, and says so with the exit code.
pub(super) fn failures_are_reported(observed: &Observed) -> Vec<String> {
    let silent = sent(observed).filter(|(_, sender)| !sender.details.stopped).filter_map(
        |(command, sender)| {
            let (report, id) = (sender.report, &*command.instance);
            let says_failed = report.error.as_ref().is_some_and(|it| {
                it.code == Code::CommandFailed && it.message.contains("exit code")
            });
            let is_doubted = warns(
                report,
                &[
                    WarningCode::CommandCancelled,
                    WarningCode::CommandInterrupted,
                    WarningCode::Unconfirmed,
                ],
            );
            let is_only_one = sent(observed)
                .filter(|(it, _)| it.instance == id && it.sent <= sender.ended)
                .all(|(it, _)| it.had_succeeded_by(sender.ended));
            let cause = match command.end.map(|(_, event)| event) {
                Some(CommandEvent::Succeeded) if says_failed && is_only_one => {
                    "it reports a failure, and the command succeeded"
                }
                Some(CommandEvent::Succeeded) => return None,
                _ if report.error.is_none() && !is_doubted => {
                    "it reports nothing wrong, and the command did not succeed"
                }
                Some(CommandEvent::Failed)
                    if says_failed && sender.manual().is_none() && !observed.alarmed(sender) =>
                {
                    "no alarm went off when it failed"
                }
                _ => return None,
            };
            Some(format!("{}, and {cause}", describe(command, sender)))
        },
    );
    silent.collect()
}

/// A member that passes a hook with no fault in the way has had its command, or an alarm says why not.
pub(super) fn none_is_left_out(observed: &Observed) -> Vec<String> {
    let missed = observed.account.lifecycle_actions.iter().filter_map(|action| {
        let (at, _, by) =
            action.end.as_ref().filter(|(_, step, _)| *step == HookStep::Continued)?;
        let (execution, id) = (observed.execution_and_call(by)?.0, &*action.instance);
        let (time, is_launch) =
            ((action.opened.saturating_sub(SETTINGS_DELAY), *at), action.on == Transition::Launch);
        let hook = execution.details.request.as_ref()?.hook.as_ref()?;
        let in_warm_pool = [&hook.destination, &hook.origin][usize::from(!is_launch)].as_deref()
            == Some("WarmPool");
        let was_superseded = is_launch
            && execution.report.error.as_ref().is_some_and(|it| it.code == Code::Superseded);
        let is_due =
            has_tag(observed, id, if is_launch { BEFORE_REGISTER } else { AFTER_DRAIN }, time)
                && observed.was_enforcing(id, time)
                && !in_warm_pool
                && !observed.account.was_down(id, (*at, *at))
                && !was_superseded
                && !observed
                    .executions_for(id)
                    .any(|it| it.ended >= action.opened && observed.alarmed(it));
        let last = sent(observed).filter(|(it, _)| it.instance == id && it.sent <= *at).last();
        let has_run =
            last.is_some_and(|(it, by)| registers(by) == is_launch && it.had_succeeded_by(*at));
        // A member that only leaves Standby has had its command from the request that brought it back.
        let is_from_standby =
            is_launch && observed.account.lifecycle_was(id, time, |it| it == "Standby");
        (is_due && !has_run && !is_from_standby).then(|| {
            format!(
                "at {}, {execution} completed {} with no command",
                format_elapsed(*at),
                action.hook
            )
        })
    });
    missed.collect()
}
