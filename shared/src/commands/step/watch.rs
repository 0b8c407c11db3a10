//! Follows a command to its end, and cancels it when its time is over.

use super::CommandWork;
use crate::commands::plan::ending::{self, TIME_TO_CANCEL};
use crate::commands::plan::sending;
use crate::commands::{Cancellation, Limit};
use crate::execution::{READ_LAG, Stage, StepError, Wait};
use crate::model::{
    CommandKind, CommandResult, HoldCause, Instance, InstanceItem, Invocation, SentCommand, Span,
};
use crate::throttling::{self, Ask};

/// A step may send a command this long after it has recorded it.
const TIME_TO_SEND: Span = Span(20);

pub(super) enum Watched {
    Running(Wait),
    Ended(Box<SentCommand>, CommandResult),
    NotSent,
    /// It is another execution's, and this one is paused.
    Left,
}

impl CommandWork<'_> {
    /// A read that fails never ends the wait, since the command may still be running.
    pub(super) async fn watch(
        &mut self,
        mut command: SentCommand,
        is_paused: bool,
    ) -> Result<Watched, StepError> {
        let (now, mut unread) = (self.execution.now(), None);
        if self.progress.ends != Some(command.deadline) {
            self.wait_until(command.deadline);
        }
        if command.id.is_none() {
            match self.find(&mut command).await {
                Ok(true) => {}
                Ok(false) => return self.note_lost(&command).await.map(|()| Watched::NotSent),
                Err(error) => unread = Some(error),
            }
            if self.progress.watched.is_none() {
                return Ok(Watched::NotSent);
            }
        }
        self.report_if_own(&command);
        let mut invocation = None;
        if let Some(id) = &command.id {
            match self.cx.aws.invocation(id).await {
                Ok(found) => invocation = found,
                Err(error) => unread = Some(error.code),
            }
        }
        let cause = match self.own_limit().reached(command.deadline, now) {
            _ if is_paused => Some(Limit::Pause),
            cause => cause,
        };
        let cause = self.progress.cancellation.as_ref().map(|it| it.cause).or(cause);
        let result = match (&invocation, cause) {
            (Some(it), _) if it.has_succeeded() => CommandResult::Succeeded,
            (it, _) if self.is_interrupted(&command, it.as_ref()).await => {
                CommandResult::Interrupted
            }
            // The document was given the same deadline, and SSM noticed first.
            (Some(it), Some(cause)) if it.status == "TimedOut" && cause != Limit::Pause => {
                ending::cut_short(&command, &self.id, Some(it), cause, self.settings.timeout())
            }
            (Some(it), _) if it.has_ended() && (it.status != "Cancelled" || cause.is_none()) => {
                self.read_result(&command, it).await
            }
            (_, Some(cause)) if !self.may_cancel(&command) => return self.leave(&command, cause),
            (_, Some(cause)) => match self.cancel(&command, invocation.as_ref(), cause).await {
                Some(result) => result,
                None => {
                    return Ok(Watched::Running(Wait::new(
                        now + Span(3),
                        format!("{command} to be cancelled"),
                    )));
                }
            },
            (_, None) => return Ok(Watched::Running(self.wait_for(&command, unread))),
        };
        if let Some(cause) = cause.filter(|_| self.progress.cancellation.is_none())
            && self.has_begun_to_cancel(&command).await
        {
            self.progress.cancellation =
                Some(Cancellation { since: now, cause, accepted: false, is_own: true });
        }
        // One that was found cancelled already is another execution's change.
        if let Some(cancellation) = self.progress.cancellation.as_ref().filter(|it| it.is_own) {
            match ending::cancelled(&command, cancellation, invocation.as_ref()) {
                change if change.code.is_a_change() => self.execution.report_change(change),
                doubt => self.execution.warn(doubt),
            }
        }
        self.finish(command, result).await
    }

    pub(super) fn wait_for(&self, command: &SentCommand, unread: Option<String>) -> Wait {
        let clock = self.execution.clock();
        let until = clock
            .poll_soon(clock.now - command.sent)
            .min(command.deadline)
            .min(self.own_limit().at);
        let detail = match (unread, &command.id) {
            (Some(code), _) => Some(format!("a call to SSM failed ({code})")),
            (None, None) => Some("SSM does not list it yet".into()),
            (None, Some(_)) => None,
        };
        Wait::new(until, format!("{command} to end on {}", self.id)).with_detail(detail)
    }

    /// Looks for a command whose id is unknown. `false` once it is certain that it was not sent.
    async fn find(&mut self, command: &mut SentCommand) -> Result<bool, String> {
        if command.sender != self.execution.id
            && let Ok(record) = self.read_record().await
        {
            self.progress.watched = record.commands.last.filter(|it| it.comment == command.comment);
            match &self.progress.watched {
                Some(known) if known.id.is_none() => {}
                known => {
                    command.id = known.as_ref().and_then(|it| it.id.clone());
                    return Ok(true);
                }
            }
        }
        command.id = self.cx.aws.find_command(command).await.map_err(|error| error.code)?;
        if command.id.is_some() {
            self.note_sent(command).await;
        }
        Ok(command.id.is_some() || self.execution.now() - command.sent <= TIME_TO_SEND + READ_LAG)
    }

    /// If the table is down, other executions find the command by its comment.
    pub(super) async fn note_sent(&mut self, command: &SentCommand) {
        self.progress.watched = Some(command.clone());
        self.report_if_own(command);
        let _ = self.update_record(command).await;
    }

    async fn update_record(&self, command: &SentCommand) -> Result<(), StepError> {
        let update = |record: &mut InstanceItem, _| {
            sending::update(&mut record.commands, command);
            // Another execution may have given up on the command before this one ran it.
            if record.commands.owed.is_none() {
                record.drop_holds(HoldCause::FailedCommand);
            }
        };
        Ok(self.execution.update_item(self.cx, &self.id, update).await.map(drop)?)
    }

    /// SSM may show a command as running long after its instance has gone.
    async fn is_interrupted(
        &mut self,
        command: &SentCommand,
        invocation: Option<&Invocation>,
    ) -> bool {
        let has_ended = invocation.is_some_and(Invocation::has_ended);
        let Some(instance) = self.read_instance_if_due(has_ended).await else { return false };
        let has_restarted = instance
            .as_ref()
            .is_some_and(|it| it.launched > command.instance_started.max(command.sent));
        let clock = self.execution.clock();
        if !has_restarted && !ending::is_down(instance.as_ref(), false, clock) {
            return false;
        }
        // One that has not started yet would run when the instance next starts.
        let may_return = instance.is_some_and(|it| !it.state.is_dead());
        if let Some(id) = command.id.as_ref().filter(|_| may_return && !has_ended) {
            let _ = self.cx.aws.cancel_command(id).await;
        }
        true
    }

    pub(super) async fn has_stopped(&mut self) -> bool {
        if let Some(instance) = self.read_instance_if_due(false).await {
            let (clock, known) = (self.execution.clock(), &mut self.execution.resolved.instance);
            known.down = ending::is_down(instance.as_ref(), known.down, clock);
        }
        self.execution.resolved.instance.down
    }

    /// `None` if it was read a moment ago, or cannot be read.
    async fn read_instance_if_due(&mut self, at_once: bool) -> Option<Option<Instance>> {
        let (now, interval) =
            (self.execution.now(), if self.execution.has_queued() { Span(150) } else { Span(20) });
        let read_at = &mut self.execution.resolved.instance.read_at;
        if !at_once && now - *read_at < interval {
            return None;
        }
        *read_at = now;
        // The role of `release-hook` joins no batch.
        let read = match self.execution.stage() {
            Stage::ReleaseHook => self.cx.aws.described_instance(&self.id).await,
            _ => throttling::read_instance(self.cx, self.execution, Ask::Ec2)
                .await
                .map(|it| it.instance),
        };
        Some(read.ok()?.map(|it| it.instance))
    }

    async fn read_result(&self, command: &SentCommand, invocation: &Invocation) -> CommandResult {
        let mut stderr = Ok(String::new());
        if let (Some(id), Some((step, _))) = (&command.id, &invocation.failed_step) {
            // The next try is only for this, so one error does not cost the cause of the failure.
            for _ in 0..3 {
                stderr = self.cx.aws.stderr(id, &self.id, step).await;
                if !stderr.as_ref().is_err_and(|error| error.is_transient()) {
                    break;
                }
            }
        }
        ending::result(
            command,
            &self.id,
            invocation,
            stderr.as_deref().map_err(|error| &*error.code),
        )
    }

    /// Another execution's command is cancelled only when its own time is over, or before a hook is
    /// completed.
    fn may_cancel(&self, command: &SentCommand) -> bool {
        command.sender == self.execution.id
            || self.execution.now() >= command.deadline
            || (self.execution.open_hook().is_some() && command.kind == self.kind)
    }

    /// In an invocation that then crashed.
    async fn has_begun_to_cancel(&mut self, command: &SentCommand) -> bool {
        let last = self.read_record().await.ok().and_then(|record| record.commands.last);
        last.is_some_and(|it| {
            it.comment == command.comment && it.cancelled_by.as_ref() == Some(&self.execution.id)
        })
    }

    fn leave(&mut self, command: &SentCommand, cause: Limit) -> Result<Watched, StepError> {
        self.progress.watched = None;
        match cause {
            Limit::Pause => Ok(Watched::Left),
            _ => Err(ending::gave_up(&command.to_string(), cause, self.settings.timeout()).into()),
        }
    }

    /// `None` while the command has time to end.
    async fn cancel(
        &mut self,
        command: &SentCommand,
        last_read: Option<&Invocation>,
        cause: Limit,
    ) -> Option<CommandResult> {
        let now = self.execution.now();
        let has_ended = last_read.is_some_and(Invocation::has_ended);
        if !has_ended && self.progress.cancellation.is_none() {
            let _ = self
                .update_record(&SentCommand {
                    cancelled_by: Some(self.execution.id.clone()),
                    ..command.clone()
                })
                .await;
        }
        let is_own = !has_ended
            || self.progress.cancellation.is_some()
            || self.has_begun_to_cancel(command).await;
        let cancellation = self.progress.cancellation.get_or_insert(Cancellation {
            since: now,
            cause,
            accepted: false,
            is_own,
        });
        if let Some(id) = command.id.as_ref().filter(|_| !has_ended && !cancellation.accepted) {
            cancellation.accepted = self.cx.aws.cancel_command(id).await.is_ok();
        }
        let is_over = has_ended || now - cancellation.since >= TIME_TO_CANCEL;
        is_over.then(|| {
            ending::cut_short(command, &self.id, last_read, cause, self.settings.timeout())
        })
    }

    async fn finish(
        &mut self,
        mut command: SentCommand,
        result: CommandResult,
    ) -> Result<Watched, StepError> {
        command.result = Some((self.execution.now(), result.clone()));
        let recorded = self.update_record(&command).await;
        // Until the table knows, no repair would register the instance. Any other result can wait.
        let must_record =
            command.kind == CommandKind::BeforeRegister && result == CommandResult::Succeeded;
        if must_record && self.execution.stage() == Stage::BeforeRegister {
            recorded?;
        }
        (self.progress.watched, self.progress.cancellation) = (None, None);
        self.progress.over = Some(command.comment.clone());
        Ok(Watched::Ended(Box::new(command), result))
    }
}
