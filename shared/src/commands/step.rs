//! The stages of the `run-command` function.

pub(super) mod hook;
mod send;
pub(super) mod stage;
mod watch;

use async_trait::async_trait;

use self::watch::Watched;
use super::plan::ending::{self, OwnLimit, TIME_TO_CANCEL};
use super::plan::sending::{self, Decision, Sender};
use super::{Limit, Progress};
use crate::execution::{
    Abandon, Context, Ending, Execution, MAX_DURATION, Next, Stage, State, Step, StepError,
    StepResult, Targets,
};
use crate::model::{
    Code, CommandKind, CommandResult, CommandSettings, Failure, InstanceId, InstanceItem,
    SentCommand, Span, Time, WarningCode,
};
use crate::volumes;

/// How long a drain is left unwatched while its interruption's command is being sent.
const TIME_TO_START_EARLY: Span = Span(10);

pub struct RunCommand;

#[async_trait]
impl Step for RunCommand {
    async fn run(&self, cx: &Context, state: &mut State) -> StepResult {
        let stage = state.execution.stage();
        if !(stage.rules().has_work)(state) {
            return Ok(Next::DONE);
        }
        let State { execution, targets, volumes, commands: progress, .. } = state;
        let mut work = CommandWork::new(cx, execution, progress)?;
        if stage != Stage::StartAfterDrain {
            return work.advance(targets, volumes).await;
        }
        let next = work.advance(targets, volumes).await;
        let clock = work.execution.clock();
        let is_unsent = next
            .map_or_else(|error| error.is_transient(), |next| matches!(next, Next::Wait(_)))
            && work.progress.watched.is_none();
        Ok(match is_unsent && clock.in_stage() < TIME_TO_START_EARLY {
            true => Next::wait(clock.now + Span(2), "SSM to accept the command".to_owned()),
            false => Next::DONE,
        })
    }
}

struct CommandWork<'a> {
    cx: &'a Context,
    execution: &'a mut Execution,
    progress: &'a mut Progress,
    id: InstanceId,
    kind: CommandKind,
    settings: CommandSettings,
}

impl<'a> CommandWork<'a> {
    fn new(
        cx: &'a Context,
        execution: &'a mut Execution,
        progress: &'a mut Progress,
    ) -> Result<Self, Failure> {
        let (id, kind) = (execution.required_request()?.instance.clone(), stage::kind(execution));
        let settings = execution.resolved.tag_options.commands.clone();
        Ok(Self { cx, execution, progress, id, kind, settings })
    }

    async fn advance(&mut self, targets: &Targets, volumes: &volumes::Progress) -> StepResult {
        loop {
            let (paused, unread) = self.read_pause().await;
            if let Some(command) = self.progress.watched.clone() {
                let is_own = self.sender().is_own(&command);
                match self.watch(command, paused.is_some()).await? {
                    Watched::Running(wait) => return Ok(Next::Wait(wait)),
                    Watched::Ended(command, result) if is_own && paused.is_none() => {
                        return self.conclude(&command, result).await;
                    }
                    Watched::Ended(command, result) if is_own => {
                        self.conclude_in_pause(&command, result)?
                    }
                    Watched::Ended(..) | Watched::NotSent | Watched::Left => {}
                }
            }
            if let Some(paused) = paused {
                return Ok(Next::End(paused));
            }
            let lingering = self.lingers_until(targets);
            let decision = match self.read_record().await {
                Ok(record) => self.sender().decide(&record),
                // A plain wait needs no table.
                Err(_) if lingering.is_some() || self.document().is_none() => Decision::Needless,
                Err(error) => return Err(error),
            };
            match (decision, lingering) {
                (Decision::Superseded, _) => {
                    return Err(sending::superseded(&self.id, self.kind).into());
                }
                (Decision::Watch(command), _)
                    if self.execution.policy().allow_wait(()).is_some() =>
                {
                    self.progress.watched = Some(command);
                }
                _ if stage::is_terminated_in_warm_pool(self.execution) => return Ok(Next::DONE),
                (Decision::Ended(command, result), _) => {
                    return self.conclude(&command, result).await;
                }
                (_, Some(until)) if !self.has_stopped().await => return self.linger(until),
                (Decision::Needless, _) => return Ok(Next::DONE),
                (Decision::Missed, _) => {
                    return Err(
                        sending::missed(&self.id, self.document().unwrap_or_default()).into()
                    );
                }
                (Decision::Send | Decision::Watch(_), _) => {
                    unread.map_or(Ok(()), Err)?;
                    return self.send(targets, volumes).await;
                }
            }
        }
    }

    /// How a pause ends the work, and the error if it could not be read.
    async fn read_pause(&self) -> (Option<Ending>, Option<StepError>) {
        match self.execution.ending_if_paused(self.cx).await {
            Ok(paused) => (paused, None),
            Err(StepError::Failed(refusal)) => (Some(Ending::Failed(refusal)), None),
            Err(error) => (None, Some(error)),
        }
    }

    /// Also reports a command that an invocation sent before it crashed.
    async fn read_record(&mut self) -> Result<InstanceItem, StepError> {
        let record = self.cx.store.load::<InstanceItem>(&self.id).await?.item;
        record.commands.last.iter().for_each(|command| self.report_if_own(command));
        Ok(record)
    }

    fn report_if_own(&mut self, command: &SentCommand) {
        if let Some(id) = command.id.as_ref().filter(|_| command.sender == self.execution.id) {
            self.execution
                .report_change(WarningCode::CommandSent.because(format!("sent {command} as {id}")));
        }
    }

    /// `None` once the drain is over and `usher:linger` has passed.
    fn lingers_until(&mut self, targets: &Targets) -> Option<Time> {
        let (policy, clock) = (self.execution.policy(), self.execution.clock());
        let waits = self.execution.request().is_some_and(|request| request.wait);
        if self.kind != CommandKind::AfterDrain || policy.is_spot() || !waits {
            return None;
        }
        let drained =
            crate::hook::unwatched_drains_end(self.execution, targets).unwrap_or(clock.stage_began);
        let until = *self.progress.lingers_until.get_or_insert(drained + self.settings.linger);
        policy.allow_wait(until).filter(|until| clock.now < *until)
    }

    fn linger(&mut self, until: Time) -> StepResult {
        let goal = match self.settings.linger {
            Span::ZERO => format!("the draining time of {} to pass", self.id),
            linger => format!("{linger} to pass after the drain (usher:linger)"),
        };
        let limit = self.own_limit();
        if self.execution.now() >= limit.at {
            return Err(ending::gave_up(&goal, limit.cause, self.settings.timeout()).into());
        }
        self.wait_until(until);
        Ok(Next::wait(until.min(limit.at), goal))
    }

    async fn conclude(&mut self, command: &SentCommand, result: CommandResult) -> StepResult {
        match result {
            CommandResult::Succeeded => {
                self.execution.saw(format!("{command} succeeded"));
                Ok(Next::DONE)
            }
            CommandResult::Failed { failure, is_instances_fault } => {
                self.fail(failure, is_instances_fault).await
            }
            CommandResult::Interrupted => {
                self.instance_is_down(WarningCode::CommandInterrupted, self.interruption(command))
            }
        }
    }

    /// A pause explains only a command that it cut short. It abandons no launch.
    fn conclude_in_pause(
        &mut self,
        command: &SentCommand,
        result: CommandResult,
    ) -> Result<(), Failure> {
        match result {
            CommandResult::Succeeded => {}
            CommandResult::Failed { failure, .. } if failure.code == Code::TimedOut => {
                self.execution.saw(failure.message)
            }
            CommandResult::Failed { failure, .. } => return Err(failure),
            CommandResult::Interrupted => self
                .execution
                .warn(WarningCode::CommandInterrupted.because(self.interruption(command))),
        }
        Ok(())
    }

    fn interruption(&self, command: &SentCommand) -> String {
        format!("{} stopped running before {command} ended", self.id)
    }

    async fn fail(&mut self, failure: Failure, is_instances_fault: bool) -> StepResult {
        let codes = [Code::CommandFailed];
        if !is_instances_fault
            || !crate::hook::may_abandon(self.cx, self.execution, &codes).await.unwrap_or(false)
        {
            return Err(failure.into());
        }
        self.execution.faults.push(failure);
        (self.execution.abandoning, self.progress.unprepared) = (true, true);
        Ok(Next::Do(Abandon))
    }

    /// That ends a registration. A removal has nothing left to wait for, and nothing to put right.
    fn instance_is_down(&mut self, warning: WarningCode, message: String) -> StepResult {
        if self.kind == CommandKind::AfterDrain {
            self.execution.warn(warning.because(message));
            return Ok(Next::DONE);
        }
        let code = if self.execution.policy().is_manual() {
            Code::InstanceNotRunning
        } else {
            Code::Superseded
        };
        Err(code.because(message, "Nothing, unless that is a surprise.").into())
    }

    fn document(&self) -> Option<&str> {
        self.settings.document(self.kind)
    }

    fn sender(&self) -> Sender<'_> {
        Sender {
            kind: self.kind,
            execution: &self.execution.id,
            started: self.execution.clock().started,
            policy: self.execution.policy(),
            resolved: &self.execution.resolved,
            delays_termination: self.execution.delays_termination(),
            over: self.progress.over.as_deref(),
        }
    }

    fn own_limit(&self) -> OwnLimit {
        own_limit(self.execution)
    }

    /// Moves the stage's deadline to just after `ends`.
    fn wait_until(&mut self, ends: Time) {
        self.progress.ends = Some(ends);
        if self.execution.stage() != Stage::ReleaseHook {
            self.execution.set_deadline(stage::time_limit(self.execution, self.progress));
        }
    }
}

/// It leaves time to cancel a command, and to hear that it has ended.
fn own_limit(execution: &Execution) -> OwnLimit {
    let (started, before) =
        (execution.clock().started, |at: Time, by: Span| Time(at.0.saturating_sub(by.0)));
    let reserve = TIME_TO_CANCEL + stage::MARGIN;
    let requested = execution.request().and_then(|it| it.timeout).map(|timeout| started + timeout);
    let longest = before(started + MAX_DURATION, reserve);
    let own =
        OwnLimit { at: requested.map_or(longest, |at| at.min(longest)), cause: Limit::Execution };
    let hook = execution.open_hook().zip(execution.hook_deadline()).map(|(hook, deadline)| {
        // With no heartbeat, a hook cannot be older than its heartbeat timeout.
        let age = hook.age.map_or(hook.heartbeat_timeout, |age| age.min(hook.heartbeat_timeout));
        OwnLimit { at: before(deadline, age + reserve), cause: Limit::Hook }
    });
    hook.filter(|hook| hook.at < own.at).unwrap_or(own)
}
