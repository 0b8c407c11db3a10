//! The caller of `usher roll` and `usher replace`: its process, and the command that it runs.

use std::sync::atomic::AtomicU32;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use serde_json::{Value, json};
use tokio::sync::Notify;
use usher_shared::execution::Context;
use usher_shared::model::{Code, Failure, NoteKind, Report, Stack, Workflow};
use usher_shared::replace::{Replace, ReplaceHost};
use usher_shared::roll::{Program, ProgramError, Roll, RollHost, RolledMember};
use usher_shared::rollout::{Event, Observer, Operation, RolloutReport, StepWatcher};
use usher_shared::store::Store;
use usher_sim::Action;
use usher_sim::spec::Failure as Fails;

use super::LocalStack;
use super::faults::{PROCESS, Process, crash_if_due};
use crate::file::rollouts::BadBuild;
use crate::playback::StartedBy;
use crate::playback::rollouts::CommandRun;
use crate::{Rollout, ScriptedReplace, ScriptedRoll, TimelineEvent};

/// The access key ids of the two commands. A roll with `--direct` needs more permissions.
const ROLL: &str = "roll";
const DIRECT_ROLL: &str = "roll --direct";
const REPLACE: &str = "replace";

/// Whether a call was made by one of these commands, and not by the stack.
pub(crate) fn is_a_command(caller: &str) -> bool {
    [ROLL, DIRECT_ROLL, REPLACE].contains(&caller)
}

/// The signals that the script sends.
#[derive(Default)]
pub(crate) struct Signals {
    kill: Notify,
    interrupt: Notify,
}

struct Caller {
    stack: LocalStack,
    operation: Operation,
    index: usize,
    script: Option<ScriptedRoll>,
    /// So that the timeline has each wait of the group once.
    last_goal: Mutex<String>,
}

impl LocalStack {
    pub(crate) fn roll(&self, script: &ScriptedRoll) -> Result<(), Failure> {
        let request = script.with.clone().into_request()?;
        let cx = match script.direct.is_some_and(|flag| flag.0) {
            true => self.direct_context(DIRECT_ROLL),
            false => self.context(ROLL),
        };
        let caller = self.caller(Operation::Roll, json!(script.with), Some(script.clone()));
        let calls = script.killed_after.map_or(0, |calls| calls.0);
        self.spawn(async move {
            let roll = Roll::new(&cx, &request, &caller);
            caller.live(calls, roll.run_until(caller.interruption())).await;
        });
        Ok(())
    }

    pub(crate) fn replace(&self, script: &ScriptedReplace) -> Result<(), Failure> {
        let (request, cx) = (script.with.clone().into_request()?, self.direct_context(REPLACE));
        let caller = self.caller(Operation::Replace, json!(script.with), None);
        let calls = script.killed_after.map_or(0, |calls| calls.0);
        self.spawn(async move {
            let replace = Replace::new(&cx, &request, &caller);
            caller.live(calls, replace.run_until(caller.interruption())).await;
        });
        Ok(())
    }

    pub(crate) fn kill_rollouts(&self, gently: bool) {
        let Signals { kill, interrupt } = &self.0.signals;
        (if gently { interrupt } else { kill }).notify_waiters();
    }

    fn direct_context(&self, caller: &'static str) -> Context {
        Context { store: Store::in_memory(), stack: None, ..self.context(caller) }
    }

    fn caller(&self, operation: Operation, flags: Value, script: Option<ScriptedRoll>) -> Caller {
        let (now, rollouts) = (self.now(), &mut self.state().rollouts);
        rollouts.push(Rollout {
            operation,
            started: now,
            ended: now,
            report: None,
            flags,
            commands: Vec::new(),
        });
        Caller {
            stack: self.clone(),
            operation,
            index: rollouts.len() - 1,
            script,
            last_goal: Mutex::default(),
        }
    }
}

impl Caller {
    /// Runs the process, which is killed after this many `calls` unless that is 0.
    async fn live(&self, calls: u32, work: impl Future<Output = RolloutReport>) {
        let process =
            Arc::new(Process { calls_until_killed: AtomicU32::new(calls), killed: Notify::new() });
        let report = tokio::select! {
            biased;
            () = self.stack.0.signals.kill.notified() => None,
            () = process.killed.notified() => None,
            report = PROCESS.scope(process.clone(), Box::pin(work)) => Some(report),
        };
        let text = match &report {
            None => "is killed".into(),
            Some(RolloutReport { error: Some(error), .. }) => {
                format!("fails with {error}. Next: {}", error.next)
            }
            Some(RolloutReport { reason: Some(reason), .. }) => {
                format!("has nothing to do: {reason}")
            }
            Some(_) => "has succeeded".into(),
        };
        self.say(NoteKind::Did, &text);
        let (now, rollout) = (self.stack.now(), &mut self.stack.state().rollouts[self.index]);
        (rollout.ended, rollout.report) = (now, report);
    }

    async fn interruption(&self) -> Failure {
        self.stack.0.signals.interrupt.notified().await;
        Code::Interrupted.because("stopped by Ctrl-C", "")
    }

    fn say(&self, kind: NoteKind, text: &str) {
        self.stack.copy_account_notes();
        self.stack
            .add_to_timeline(TimelineEvent::Note(kind, format!("{}: {text}", self.operation)));
    }

    fn build(&self, id: &str) -> Option<BadBuild> {
        self.script.as_ref()?.build_on(id)
    }

    /// Fails as ssh would, if the host is gone.
    fn set_application(&self, id: &str, is_up: bool) -> Result<(), ProgramError> {
        let action =
            Action::SetHealth { instance: id.into(), fails: (!is_up).then_some(Fails::Timeout) };
        self.stack
            .sim()
            .apply(&action)
            .map_err(|_| ProgramError::Failed("exited with code 255".into()))
    }

    async fn run_command(&self, id: &str) -> Result<(), ProgramError> {
        let run = CommandRun { instance: id.into(), began: self.stack.now(), succeeded: None };
        let index = {
            let commands = &mut self.stack.state().rollouts[self.index].commands;
            commands.push(run);
            commands.len() - 1
        };
        self.set_application(id, false)?;
        crash_if_due().await;
        tokio::time::sleep(self.script.as_ref().map(ScriptedRoll::takes).unwrap_or_default()).await;
        self.set_application(
            id,
            !matches!(self.build(id), Some(BadBuild::CommandFails | BadBuild::Unhealthy)),
        )?;
        if self.build(id) == Some(BadBuild::CommandFails) {
            return Err(ProgramError::Failed("exited with code 1".into()));
        }
        let now = self.stack.now();
        self.stack.state().rollouts[self.index].commands[index].succeeded = Some(now);
        crash_if_due().await;
        Ok(())
    }
}

impl Observer for Caller {
    fn observe(&self, event: Event<'_>) {
        match event {
            Event::Plan(line) => self.say(NoteKind::Did, line.trim()),
            Event::Note { instance: Some(id), text } if !text.contains(id) => {
                self.say(NoteKind::Did, &format!("{id}: {text}"))
            }
            Event::Note { text, .. } => self.say(NoteKind::Did, text),
            Event::Warning(warning) => self.say(NoteKind::Warning, &warning.to_string()),
            Event::Ended(member) => {
                self.say(NoteKind::Did, &format!("{}: {}", member.instance, member.outcome))
            }
            Event::Waiting { instance: None, goal } => {
                let last = std::mem::replace(
                    &mut *self.last_goal.lock().unwrap_or_else(PoisonError::into_inner),
                    goal.into(),
                );
                if last != goal {
                    self.say(NoteKind::Did, &format!("waits for {goal}"));
                }
            }
            _ => {}
        }
    }
}

#[async_trait]
impl RollHost for Caller {
    /// The timeline has the execution's own notes, so `watcher` gets none.
    async fn execute(&self, workflow: Workflow, input: &Value, _: StepWatcher<'_>) -> Report {
        let index = self.stack.state().executions.len();
        for action in
            ["states:StartExecution", "states:DescribeExecution", "states:GetExecutionHistory"]
        {
            self.stack.interceptor().recorder().other_calls.insert((ROLL.into(), action.into()));
        }
        self.stack.execute(workflow, &format!("roll-{index}"), input, StartedBy::Roll);
        crash_if_due().await;
        loop {
            tokio::time::sleep(Duration::from_secs(2)).await;
            if let Some(execution) = &self.stack.state().executions[index] {
                return execution.report.clone();
            }
        }
    }

    fn verifies(&self) -> bool {
        self.script.as_ref().is_some_and(|script| script.build == Some(BadBuild::FailsVerification))
    }

    async fn run(&self, program: Program, member: &RolledMember) -> Result<(), ProgramError> {
        match (program, self.build(&member.id)) {
            (Program::Command, _) => self.run_command(&member.id).await,
            (_, Some(BadBuild::FailsVerification)) => {
                Err(ProgramError::Failed("exited with code 1".into()))
            }
            _ => Ok(()),
        }
    }
}

#[async_trait]
impl ReplaceHost for Caller {
    async fn confirm(&self) -> Result<(), Failure> {
        Ok(())
    }

    fn table(&self, _: &Stack) -> Store {
        self.stack.context(REPLACE).store
    }
}
