//! The script, the account's history and the executions, indexed for the invariants.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use usher_shared::model::{Report, Request, Workflow};
use usher_sim::{Actor, Call, Changed, TargetState};

use super::calls::is_sent_to;
use super::history::{History, Target};
use super::script::{Script, TagOwner, enforces, opts_in, ports_asked_for};
use crate::expect::FaultPeriod;
use crate::playback::{ExecutionDetails, is_heartbeat};
use crate::{Playback, ScenarioFile, format_elapsed};

/// The manual gives a pause, and a change of tags, a minute to take effect.
pub(super) const SETTINGS_DELAY: Duration = Duration::from_secs(60);

/// How long before its write a step may have read what it acts on.
pub(super) const MAX_READ_TO_WRITE: Duration = Duration::from_secs(20);

pub(super) struct Observed<'a> {
    pub scenario: &'a ScenarioFile,
    pub playback: &'a Playback,
    pub script: Script<'a>,
    pub account: History,
    pub executions: Vec<Execution<'a>>,
    /// The registrations and removals that Usher's calls made.
    pub target_writes: Vec<TargetWrite<'a>>,
    by_subject: BTreeMap<&'a str, Vec<usize>>,
}

pub(super) struct Execution<'a> {
    /// When it started. A redrive keeps the original time.
    pub started: Duration,
    pub ended: Duration,
    pub subject: &'a str,
    pub report: &'a Report,
    pub details: &'a ExecutionDetails,
    /// Leaves out heartbeats. Includes the writes from before a redrive.
    pub writes: Vec<&'a Call>,
}

impl Execution<'_> {
    pub(super) fn time(&self) -> (Duration, Duration) {
        (self.started, self.ended)
    }

    /// The request, if it is a manual one.
    pub(super) fn manual(&self) -> Option<&Request> {
        self.details.request.as_ref().filter(|request| request.is_manual())
    }
}

impl fmt::Display for Execution<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} {} (started {})",
            self.report.operation,
            self.subject,
            format_elapsed(self.started)
        )
    }
}

pub(super) struct TargetWrite<'a> {
    pub at: Duration,
    pub call: &'a Call,
    execution: usize,
    target: usize,
    pub registers: bool,
    pub before: TargetState,
    pub was_serving: bool,
}

impl<'a> Observed<'a> {
    pub(super) fn new(scenario: &'a ScenarioFile, playback: &'a Playback) -> Self {
        let executions = playback.executions.iter().zip(&playback.details).enumerate();
        let mut by_subject = BTreeMap::<_, Vec<_>>::new();
        let mut writes = BTreeMap::<_, Vec<_>>::new();
        for (index, call) in
            playback.calls.iter().enumerate().filter(|(_, call)| call.write && !is_heartbeat(call))
        {
            for by in playback.made_for(index) {
                writes.entry(playback.details[by].first).or_default().push((by, call));
            }
        }
        let executions = executions.map(|(index, (execution, details))| {
            let subject = details
                .request
                .as_ref()
                .map_or(&*execution.report.subject, |it| it.instance.as_str());
            by_subject.entry(subject).or_default().push(index);
            let so_far =
                writes.get(&details.first).into_iter().flatten().filter(|(by, _)| *by <= index);
            Execution {
                started: playback.executions[details.first].started,
                ended: execution.ended,
                subject,
                report: &execution.report,
                details,
                writes: so_far.map(|(_, call)| *call).collect(),
            }
        });
        let (executions, account) = (executions.collect(), History::of(&playback.changes));
        let target_writes = account.target_of_change.iter().filter_map(|(change, target)| {
            let change = &playback.changes[*change];
            let Changed::Target { before, state, was_serving, .. } = change.what else {
                return None;
            };
            let Actor::Call { index, .. } = change.by else { return None };
            let (call, registers) = (&playback.calls[index], state.is_registered());
            let verbs = if registers {
                ["Register", "ExitStandby"]
            } else {
                ["Deregister", "EnterStandby"]
            };
            let moved = before.is_registered() != registers
                && verbs.iter().any(|it| call.action.starts_with(it));
            let execution = playback
                .made_for_instance(index, &account.targets[*target].instance)
                .filter(|_| moved)?;
            Some(TargetWrite {
                at: change.at,
                call,
                execution,
                target: *target,
                registers,
                before,
                was_serving,
            })
        });
        let target_writes = target_writes.collect();
        Self {
            scenario,
            playback,
            script: Script::of(scenario),
            account,
            executions,
            target_writes,
            by_subject,
        }
    }

    pub(super) fn execution_and_target(&self, write: &TargetWrite) -> (&Execution<'a>, &Target) {
        (&self.executions[write.execution], &self.account.targets[write.target])
    }

    /// The executions about an instance, in the order that they started.
    pub(super) fn executions_for(
        &self,
        subject: &str,
    ) -> impl DoubleEndedIterator<Item = &Execution<'a>> {
        self.by_subject.get(subject).into_iter().flatten().map(|index| &self.executions[*index])
    }

    /// If `actor` is one of Usher's calls, the execution that made it and the call.
    pub(super) fn execution_and_call(&self, actor: &Actor) -> Option<(&Execution<'a>, &'a Call)> {
        let Actor::Call { index, .. } = actor else { return None };
        Some((&self.executions[self.playback.callers[*index]?], &self.playback.calls[*index]))
    }

    /// The same, but for a shared call the execution that asked for it on behalf of `instance`.
    pub(super) fn execution_and_call_for(
        &self,
        actor: &Actor,
        instance: Option<&str>,
    ) -> Option<(&Execution<'a>, &'a Call)> {
        let Actor::Call { index, .. } = actor else { return None };
        let execution = self.playback.made_for_instance(*index, instance.unwrap_or_default())?;
        Some((&self.executions[execution], &self.playback.calls[*index]))
    }

    /// The period that the reads of a step that acts at `at` may describe.
    pub(super) fn read_period(&self, at: Duration) -> (Duration, Duration) {
        (at.saturating_sub(self.script.lag + MAX_READ_TO_WRITE), at)
    }

    /// The period in which an execution may have read the tags that it acts on at `at`.
    pub(super) fn tag_read_period(
        &self,
        execution: &Execution,
        at: Duration,
    ) -> (Duration, Duration) {
        (execution.started.saturating_sub(SETTINGS_DELAY), at)
    }

    /// The resource whose tags apply to an instance: its group, or else the instance itself.
    pub(super) fn tag_owner<'b>(&'b self, instance: &'b str) -> TagOwner<'b> {
        self.account.group_of(instance).map_or(TagOwner::Instance(instance), TagOwner::Group)
    }

    /// Whether the instance had opted in, in `enforce` mode and not paused, throughout `time`.
    pub(super) fn was_enforcing(&self, instance: &str, time: (Duration, Duration)) -> bool {
        self.script.always(self.tag_owner(instance), time, enforces)
            && !self.script.paused(self.account.group_of(instance), time).contains(&true)
    }

    /// Whether, throughout `time`, Usher knew that the instance belongs on the balancer and was
    /// allowed to write there.
    pub(super) fn manages(
        &self,
        instance: &str,
        balancer: &str,
        time: (Duration, Duration),
    ) -> bool {
        let group = self.account.group_of(instance);
        let tagged = || {
            self.script.always(self.tag_owner(instance), time, |tags| {
                !ports_asked_for(tags, balancer).is_empty()
            }) && self.script.always(TagOwner::balancer(balancer), time, |tags| {
                let mut members =
                    tags.get("usher:members").into_iter().flat_map(|it| it.split(' '));
                members.any(|member| match member.strip_prefix("prefix:") {
                    Some(prefix) => group.is_some_and(|group| group.starts_with(prefix)),
                    None => member == "any" || member == group.unwrap_or(instance),
                })
            })
        };
        let put_there = || {
            self.executions_for(instance)
                .filter(|it| it.ended <= time.0)
                .flat_map(|it| &it.writes)
                .any(|call| {
                    call.changed
                        && call.action.starts_with("Register")
                        && is_sent_to(call, balancer)
                })
        };
        self.script.always(TagOwner::balancer(balancer), time, opts_in)
            && (self.script.is_attached(group, balancer) || tagged() || put_there())
    }

    /// Whether the instance was being terminated, stopped, reclaimed or moved to a warm pool, at
    /// `at` or just before.
    pub(super) fn is_leaving(&self, instance: &str, at: Duration) -> bool {
        let going = |state: &str| {
            ["Terminating", "Warmed:", "Replacing"].iter().any(|it| state.starts_with(it))
        };
        self.script.had_spot_warning(instance, at)
            || self.account.was_down(instance, self.read_period(at))
            || self.account.lifecycle_was(instance, self.read_period(at), going)
    }

    /// Whether another tool registered the target too late for Usher to see it before the instance
    /// left, in the warm pool, or while Usher was told not to act. Usher is then not expected to remove it.
    pub(super) fn was_added_too_late(&self, target: &Target) -> bool {
        target.added_by_script.is_some_and(|at| {
            let soon = (at, at + self.script.lag + MAX_READ_TO_WRITE);
            let states = self.account.instances.get(&target.instance).map(|it| &it.states.0);
            let next_change =
                states.into_iter().flatten().map(|(when, _)| *when).find(|when| *when >= at);
            !self.was_enforcing(&target.instance, (at, next_change.unwrap_or(at)))
                || self.account.was_down(&target.instance, soon)
                || self.account.lifecycle_was(&target.instance, soon, |it| {
                    it.starts_with("Warmed:")
                        || (it.ends_with(":Proceed") && it != "Pending:Proceed")
                })
        })
    }

    /// Whether another tool registered a further address of an instance whose removal had begun.
    /// Usher looks for addresses once, at the start.
    pub(super) fn is_address_added_during_removal(&self, target: &Target) -> bool {
        let mut removals = self
            .executions_for(&target.instance)
            .filter(|it| matches!(it.report.operation, Workflow::Terminate | Workflow::Deregister));
        target.added_by_script.filter(|_| target.interface > 0).is_some_and(|at| {
            removals.any(|it| it.started <= at + self.script.lag && at <= it.ended)
        })
    }

    /// Whether the execution raised an alarm.
    pub(super) fn alarmed(&self, execution: &Execution) -> bool {
        let alarmed_executions = self.playback.alarms.iter().filter_map(|alarm| alarm.execution);
        alarmed_executions
            .map(|index| self.playback.details[index].first)
            .any(|it| it == execution.details.first)
    }

    /// `None` for a scenario that does not state when its faults happen.
    pub(super) fn faults(&self) -> Option<&'a FaultPeriod> {
        self.scenario.expect.faults.as_ref()
    }
}
