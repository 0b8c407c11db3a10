//! Checks that a command may run, records it, and sends it.

use std::collections::BTreeMap;

use super::CommandWork;
use crate::aws::ErrorKind;
use crate::commands::Limit;
use crate::commands::plan::{document, ending, sending};
use crate::execution::{Next, READ_LAG, StepError, StepResult, Targets, Wait};
use crate::model::{
    Code, CommandKind, DescribedInstance, Document, InstanceItem, SentCommand, Stack, Time,
    WarningCode, Workflow,
};
use crate::throttling::{self, Ask};
use crate::volumes;

const MAX_LOST: u32 = 3;

impl<'a> CommandWork<'a> {
    pub(super) async fn send(
        &mut self,
        targets: &Targets,
        volumes: &volumes::Progress,
    ) -> StepResult {
        let (kind, id) = (self.kind, self.id.clone());
        let Some(name) = self.document().map(str::to_owned) else { return Ok(Next::DONE) };
        let not_sent = |why: &str| format!("{name} ({}) was not run, because {why}", kind.tag());
        let stack = match self.stack_to_send_with(targets) {
            Ok(stack) => stack,
            Err(why) => {
                self.execution.warn(WarningCode::CommandNotSent.because(not_sent(why)));
                return Ok(Next::DONE);
            }
        };
        let now = self.execution.now();
        let (due, limit) = (*self.progress.due.get_or_insert(now), self.own_limit());
        let deadline = (due + self.settings.timeout()).min(limit.at);
        if self.progress.ends != Some(deadline) {
            self.wait_until(deadline);
        }

        let Some(instance) = self.read_instance().await? else {
            return self.instance_is_down(
                WarningCode::CommandNotSent,
                not_sent(&format!("{id} is not running")),
            );
        };
        document::check_tag(kind, &name, stack)?;
        if let Some(cause) = limit.reached(deadline, now) {
            return self.give_up(cause).await;
        }
        if let Err(refusal) = document::check_instance(&instance, stack) {
            let may_lag =
                kind == CommandKind::BeforeRegister && !self.execution.policy().is_manual();
            return Err(self
                .unless_stale(may_lag, format!("the tags of {id}"))
                .unwrap_or(refusal.into()));
        }
        let found = self.read_document(&name, stack).await?;
        let deadline = (now + self.settings.timeout()).min(limit.at);
        let command = SentCommand {
            kind,
            generation: self.sender().generation(),
            document: name,
            sender: self.execution.id.clone(),
            comment: format!("{} on {id}, {:016x}", kind.tag(), fastrand::u64(..)),
            sent: now,
            deadline,
            instance_started: instance.launched,
            id: None,
            cancelled_by: None,
            result: None,
        };
        let parameters = self.parameters(&found, &instance, volumes, deadline).await?;
        self.record_and_send(command, parameters).await
    }

    /// `Err` completes "was not run, because ...".
    fn stack_to_send_with(&self, targets: &Targets) -> Result<&'a Stack, &'static str> {
        let removal = self
            .execution
            .request()
            .filter(|it| it.is_manual() && self.kind == CommandKind::AfterDrain);
        match removal {
            Some(it) if !it.balancers.is_empty() => {
                Err("the instance may still serve on balancers that the request does not name")
            }
            Some(it) if !it.wait => Err("the request did not wait for the drain"),
            Some(_) if targets.planned.iter().any(|it| it.failure().is_some()) => {
                Err("the drain failed")
            }
            _ => self
                .cx
                .stack
                .as_ref()
                .ok_or("only a stack with AllowCommands runs commands, and --direct uses none"),
        }
    }

    /// `None` if it is not running.
    async fn read_instance(&mut self) -> Result<Option<DescribedInstance>, StepError> {
        let is_termination = self.execution.workflow == Workflow::Terminate;
        let ask = if is_termination { Ask::Both } else { Ask::Ec2 };
        let read = throttling::read_instance(self.cx, self.execution, ask).await?;
        let (clock, id) = (self.execution.clock(), &self.id);
        if ending::is_down(read.instance.as_deref(), self.execution.resolved.instance.down, clock) {
            return Ok(None);
        }
        // After a late event it may have come back from the warm pool.
        if let Some(member) = read.member?.filter(|it| it.lifecycle.is_active()) {
            let back = sending::superseded(id, self.kind).into();
            return Err(self
                .unless_stale(true, format!("a second read, since {id} is {}", member.lifecycle))
                .unwrap_or(back));
        }
        match read.instance.filter(|it| !it.state.is_down()) {
            Some(instance) => Ok(Some(instance)),
            None => self.unless_stale(true, format!("{id} to be running")).map_or(Ok(None), Err),
        }
    }

    /// A wait for another read, while the last may be out of date.
    fn unless_stale(&self, may_lag: bool, goal: String) -> Option<StepError> {
        let clock = self.execution.clock();
        let wait =
            self.execution.policy().allow_wait(Wait::new(clock.poll_soon(clock.in_stage()), goal));
        wait.filter(|_| may_lag && clock.elapsed() < READ_LAG).map(StepError::NotReady)
    }

    async fn read_document(&mut self, name: &str, stack: &Stack) -> Result<Document, StepError> {
        let (cx, kind) = (self.cx, self.kind);
        let check = |found: &Option<Document>| document::check(kind, name, found.as_ref(), stack);
        let (key, read) = (format!("document {name}"), async { Ok(cx.aws.document(name).await?) });
        let found =
            throttling::read_settings(cx, self.execution, &key, |it| check(it).is_ok(), read)
                .await?;
        check(&found)?;
        Ok(found.ok_or_else(|| {
            crate::model::Failure::internal("a missing document passed its check")
        })?)
    }

    async fn parameters(
        &self,
        found: &Document,
        instance: &DescribedInstance,
        progress: &volumes::Progress,
        deadline: Time,
    ) -> Result<BTreeMap<String, String>, StepError> {
        let (execution, mut devices) = (&*self.execution, BTreeMap::new());
        if found.parameters.contains_key(document::VOLUMES) {
            devices = volumes::by_device(self.cx, execution, progress, instance).await?;
        }
        let work = (self.kind, execution.required_request()?, execution.options.roll.is_some());
        Ok(document::parameters(
            found,
            work,
            execution.group(),
            deadline - execution.now(),
            &devices,
        ))
    }

    async fn record_and_send(
        &mut self,
        mut command: SentCommand,
        parameters: BTreeMap<String, String>,
    ) -> StepResult {
        let (cx, id, clock) = (self.cx, self.id.clone(), self.execution.clock());
        let sender = self.sender();
        let record = |record: &mut InstanceItem, _| sender.record(record, &command);
        match self.execution.update_item(cx, &id, record).await? {
            Some(true) => {}
            Some(false) => {
                return Ok(Next::wait(
                    clock.now,
                    format!("a second read, since another execution works on {id}"),
                ));
            }
            None => {
                self.execution.report_change(
                    WarningCode::CommandSent.because(format!("would send {command}")),
                );
                return Ok(Next::DONE);
            }
        }
        // Before the call, in case the step is cut off while it awaits the answer.
        (self.progress.watched, self.progress.refusal) = (Some(command.clone()), None);
        let error = match cx.aws.send_command(&id, &command, parameters).await {
            Ok(command_id) => {
                command.id = Some(command_id);
                self.note_sent(&command).await;
                self.wait_until(command.deadline);
                return Ok(Next::Wait(self.wait_for(&command, None)));
            }
            Err(error) if error.kind == ErrorKind::Unavailable => {
                self.wait_until(command.deadline);
                return Ok(Next::Wait(self.wait_for(&command, Some(error.code))));
            }
            Err(error) => error,
        };
        self.forget(&command).await;
        if !error.is(&["InvalidInstanceId"]) {
            return Err(error.into());
        }
        self.progress.refusal = Some(error.code);
        let (due, ends) = (
            self.progress.due.unwrap_or(clock.now),
            self.progress.ends.unwrap_or(command.deadline),
        );
        Ok(Next::wait(
            clock.poll_soon(clock.now - due).min(ends),
            format!("the SSM agent on {id} to come up"),
        ))
    }

    async fn give_up(&mut self, cause: Limit) -> StepResult {
        let timeout = self.settings.timeout();
        match &self.progress.refusal {
            Some(refusal) => {
                let failure = ending::no_agent(&self.id, refusal, cause, timeout);
                self.fail(failure, cause == Limit::CommandTimeout).await
            }
            None => {
                Err(ending::gave_up(&format!("SSM to take {}", self.kind.tag()), cause, timeout)
                    .into())
            }
        }
    }

    /// For a call that got no answer, and that SSM has had time to list.
    pub(super) async fn note_lost(&mut self, command: &SentCommand) -> Result<(), StepError> {
        self.forget(command).await;
        self.progress.lost += 1;
        match self.progress.lost < MAX_LOST {
            true => Ok(()),
            false => Err(Code::NotApplied
                .because(
                    format!("{command} was sent {MAX_LOST} times with no answer, and SSM lists none of them"),
                    "Check the network and AWS's health.",
                )
                .into()),
        }
    }

    /// If the table is down, other executions look for the command and do not find it.
    async fn forget(&mut self, command: &SentCommand) {
        (self.progress.watched, self.progress.over) = (None, Some(command.comment.clone()));
        let forget =
            |record: &mut InstanceItem, _| sending::forget(&mut record.commands, &command.comment);
        let _ = self.execution.update_item(self.cx, &self.id, forget).await;
    }
}
