//! Everything that the invariants are judged from.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use usher_shared::model::{Report, Request};
use usher_sim::{Actor, Call, Changed, TargetState};

use super::history::{History, Target, plain};
use super::script::{Owner, Script, enforces, opts_in, ports_asked_for};
use crate::expect::FaultPeriod;
use crate::playback::{Details, is_heartbeat};
use crate::{Playback, ScenarioFile, time_of};

/// The manual gives a pause, and a change of tags, a minute to take effect.
pub(super) const NOTICE: Duration = Duration::from_secs(60);

/// How long before its write a step may have read what it acts on.
const STEP: Duration = Duration::from_secs(20);

pub(super) struct Evidence<'a> {
    pub scenario: &'a ScenarioFile,
    pub playback: &'a Playback,
    pub script: Script<'a>,
    pub account: History,
    pub executions: Vec<Execution<'a>>,
    /// The registrations and removals that Usher's calls made.
    pub moves: Vec<Move<'a>>,
    by_subject: BTreeMap<&'a str, Vec<usize>>,
}

pub(super) struct Execution<'a> {
    /// For one that was redriven, when it first started.
    pub started: Duration,
    pub ended: Duration,
    pub subject: &'a str,
    pub report: &'a Report,
    pub details: &'a Details,
    /// Without heartbeats, and with those from before a redrive.
    pub writes: Vec<&'a Call>,
}

impl Execution<'_> {
    pub(super) fn time(&self) -> (Duration, Duration) {
        (self.started, self.ended)
    }

    /// What a person asked for, if one did.
    pub(super) fn manual(&self) -> Option<&Request> {
        self.details.request.as_ref().filter(|request| request.is_manual())
    }
}

impl fmt::Display for Execution<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} (started {})", self.report.operation, self.subject, time_of(self.started))
    }
}

pub(super) struct Move<'a> {
    pub at: Duration,
    pub call: &'a Call,
    execution: usize,
    target: usize,
    pub joins: bool,
    pub before: TargetState,
    pub was_serving: bool,
}

impl<'a> Evidence<'a> {
    pub(super) fn new(scenario: &'a ScenarioFile, playback: &'a Playback) -> Self {
        let executions = playback.executions.iter().zip(&playback.details).enumerate();
        let mut by_subject = BTreeMap::<_, Vec<_>>::new();
        let mut writes = BTreeMap::<_, Vec<_>>::new();
        for (call, by) in playback.calls.iter().zip(&playback.callers) {
            if let Some(by) = by.filter(|_| call.write && !is_heartbeat(call)) {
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
        let moves = account.target_of_change.iter().filter_map(|(change, target)| {
            let change = &playback.changes[*change];
            let Changed::Target { before, state, was_serving, .. } = change.what else {
                return None;
            };
            let Actor::Call { index, .. } = change.by else { return None };
            let (call, joins) = (&playback.calls[index], state.is_registered());
            let verbs =
                if joins { ["Register", "ExitStandby"] } else { ["Deregister", "EnterStandby"] };
            let moved = before.is_registered() != joins
                && verbs.iter().any(|it| call.action.starts_with(it));
            let execution = playback.callers[index].filter(|_| moved)?;
            Some(Move {
                at: change.at,
                call,
                execution,
                target: *target,
                joins,
                before,
                was_serving,
            })
        });
        let moves = moves.collect();
        Self {
            scenario,
            playback,
            script: Script::of(scenario),
            account,
            executions,
            moves,
            by_subject,
        }
    }

    pub(super) fn parts(&self, step: &Move) -> (&Execution<'a>, &Target) {
        (&self.executions[step.execution], &self.account.targets[step.target])
    }

    /// The executions about an instance, in the order that they started.
    pub(super) fn about(&self, subject: &str) -> impl DoubleEndedIterator<Item = &Execution<'a>> {
        self.by_subject.get(subject).into_iter().flatten().map(|index| &self.executions[*index])
    }

    /// The execution whose call `actor` stands for.
    pub(super) fn behind(&self, actor: &Actor) -> Option<(&Execution<'a>, &'a Call)> {
        let Actor::Call { index, .. } = actor else { return None };
        Some((&self.executions[self.playback.callers[*index]?], &self.playback.calls[*index]))
    }

    /// The time in which a step that acts at `at` may have read the account.
    pub(super) fn just_before(&self, at: Duration) -> (Duration, Duration) {
        (at.saturating_sub(self.script.lag + STEP), at)
    }

    /// The time in which an execution may have read the tags that it acts on at `at`.
    pub(super) fn until(&self, execution: &Execution, at: Duration) -> (Duration, Duration) {
        (execution.started.saturating_sub(NOTICE), at)
    }

    /// Whose tags count for an instance.
    pub(super) fn owner<'b>(&'b self, instance: &'b str) -> Owner<'b> {
        self.account.group_of(instance).map_or(Owner::Instance(instance), Owner::Group)
    }

    /// Whether Usher was meant to act on the instance all through the time.
    pub(super) fn was_in_charge(&self, instance: &str, time: (Duration, Duration)) -> bool {
        self.script.always(self.owner(instance), time, enforces)
            && !self.script.paused(self.account.group_of(instance), time).contains(&true)
    }

    /// Whether Usher knew of the instance's place on the balancer all through the time, and was
    /// allowed to write there.
    pub(super) fn manages(
        &self,
        instance: &str,
        balancer: &str,
        time: (Duration, Duration),
    ) -> bool {
        let group = self.account.group_of(instance);
        let tagged = || {
            self.script.always(self.owner(instance), time, |tags| {
                !ports_asked_for(tags, balancer).is_empty()
            }) && self.script.always(Owner::balancer(balancer), time, |tags| {
                let mut members =
                    tags.get("usher:members").into_iter().flat_map(|it| it.split(' '));
                members.any(|member| member == "any" || member == group.unwrap_or(instance))
            })
        };
        let put_there = || {
            self.about(instance).filter(|it| it.ended <= time.0).flat_map(|it| &it.writes).any(
                |call| call.changed && call.action.starts_with("Register") && names(call, balancer),
            )
        };
        self.script.always(Owner::balancer(balancer), time, opts_in)
            && (self.script.is_attached(group, balancer) || tagged() || put_there())
    }

    /// Whether it was being terminated, stopped, reclaimed or put away at `at`, or just before.
    pub(super) fn is_on_its_way_out(&self, instance: &str, at: Duration) -> bool {
        let going = |state: &str| {
            ["Terminating", "Warmed:", "Replacing"].iter().any(|it| state.starts_with(it))
        };
        self.script.had_spot_warning(instance, at)
            || self.account.was_down(instance, self.just_before(at))
            || self.account.lifecycle_was(instance, self.just_before(at), going)
    }

    /// Whether another tool registered the target after Usher had last looked at its departing
    /// instance, or while Usher was told not to act. That makes it the other tool's target.
    pub(super) fn was_added_too_late(&self, target: &Target) -> bool {
        target.added_by_script.is_some_and(|at| {
            let soon = (at, at + self.script.lag + STEP);
            let states = self.account.instances.get(&target.instance).map(|it| &it.states.0);
            let next_change =
                states.into_iter().flatten().map(|(when, _)| *when).find(|when| *when >= at);
            !self.was_in_charge(&target.instance, (at, next_change.unwrap_or(at)))
                || self.account.was_down(&target.instance, soon)
                || self.account.lifecycle_was(&target.instance, soon, |it| {
                    it.ends_with(":Proceed") && it != "Pending:Proceed"
                })
        })
    }

    /// Whether the execution raised an alarm.
    pub(super) fn alarmed(&self, execution: &Execution) -> bool {
        let raisers = self.playback.alarms.iter().filter_map(|alarm| alarm.execution);
        raisers
            .map(|index| self.playback.details[index].first)
            .any(|it| it == execution.details.first)
    }

    /// `None` for a scenario that does not state when its faults strike.
    pub(super) fn faults(&self) -> Option<&'a FaultPeriod> {
        self.scenario.expect.faults.as_ref()
    }
}

/// The balancer that a registration or a removal is sent to, as `elb/NAME` or `tg/NAME`.
pub(super) fn balancer_of(call: &Call) -> Option<String> {
    let moves = call.action.starts_with("Register") || call.action.starts_with("Deregister");
    let family = if call.action.ends_with("Targets") { "tg" } else { "elb" };
    call.summary().split(' ').nth(1).filter(|_| moves).map(|name| format!("{family}/{name}"))
}

/// Whether the call is a registration or a removal on the balancer, with its family or without.
pub(super) fn names(call: &Call, balancer: &str) -> bool {
    balancer_of(call).is_some_and(|key| key == balancer || plain(&key) == balancer)
}

pub(super) fn is_continue(call: &Call) -> bool {
    call.params.get("LifecycleActionResult").is_some_and(|result| result == "CONTINUE")
}
