//! Commands that Systems Manager runs on an instance. What SSM shows is only what the agent has told it.

use std::collections::BTreeMap;
use std::time::Duration;

use super::timers::TimerId;
use super::{Account, History, Timer};
use crate::change::{Changed, CommandEvent};
use crate::spec::{
    AccountFile, ApplicationEffect, DocumentEntry, Failure, InstanceState, SetDocument, Span,
    SpecError, each,
};

const SSM: &str = "SSM";

/// How long a command or its cancellation takes to reach the agent. AWS states no figure.
const DELIVERY: Duration = Duration::from_secs(2);

pub(crate) struct Commands {
    pub documents: BTreeMap<String, DocumentEntry>,
    pub agent_start: Duration,
    pub sent: BTreeMap<String, Command>,
}

pub(crate) struct Command {
    /// As it was when the command was sent.
    pub document: DocumentEntry,
    pub instance: String,
    pub comment: String,
    pub requested: Duration,
    pub time_to_start: Duration,
    pub time_to_run: Duration,
    pub status: History<Option<CommandStatus>>,
    /// What is true on the instance, whatever SSM shows.
    pub has_started: bool,
    pub has_ended: bool,
    pub timer: Option<TimerId>,
}

/// `Status`, `StatusDetails` and `ResponseCode`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct CommandStatus(pub &'static str, pub &'static str, pub i32);

impl CommandStatus {
    pub(crate) fn is_final(self) -> bool {
        ["Success", "Failed", "TimedOut", "Cancelled"].contains(&self.0)
    }

    fn plain(status: &'static str) -> Self {
        Self(status, status, -1)
    }
}

#[derive(Clone, Copy)]
pub(crate) enum CommandStep {
    Deliver,
    Finish,
    Cancel,
    /// SSM gives up on hearing from the agent.
    Expire,
}

impl Commands {
    pub(super) fn build(spec: &AccountFile) -> Result<Self, SpecError> {
        let mut documents = BTreeMap::new();
        each("documents", &spec.documents, |it| {
            match documents.insert(it.name.clone(), it.clone()) {
                Some(_) => Err(SpecError::taken("name", &it.name)),
                None => Ok(()),
            }
        })?;
        Ok(Self {
            documents,
            agent_start: Span::or_seconds(spec.agent_start, 15),
            sent: BTreeMap::new(),
        })
    }

    pub(super) fn set_document(&mut self, change: &SetDocument) -> Result<(), SpecError> {
        let document = self.documents.get_mut(&change.name);
        let document =
            document.ok_or_else(|| SpecError::missing("name", "document", &change.name))?;
        document.takes = change.takes.or(document.takes);
        (document.exit_code, document.stderr) = (change.exit_code, change.stderr.clone());
        Ok(())
    }
}

impl Command {
    fn takes(&self) -> Duration {
        Span::or_seconds(self.document.takes, 10)
    }
}

impl Account {
    pub(crate) fn has_agent(&self, id: &str) -> bool {
        self.instances.get(id).is_some_and(|it| {
            it.state() == InstanceState::Running && it.agent_up_at.is_some_and(|at| at <= self.now)
        })
    }

    /// Returns its id.
    pub(crate) fn send_command(&mut self, command: Command) -> String {
        let id = self.uuid();
        self.commands.sent.insert(id.clone(), command);
        self.show(&id, CommandStatus::plain("Pending"));
        self.log_command(&id, CommandEvent::Sent);
        self.plan_command(&id, self.now + DELIVERY, CommandStep::Deliver);
        id
    }

    /// Returns whether the command was still open.
    pub(crate) fn cancel_command(&mut self, id: &str) -> bool {
        let status = *self.commands.sent[id].status.now();
        let is_open = status.is_some_and(|it| !it.is_final() && it.0 != "Cancelling");
        if is_open {
            self.show(id, CommandStatus::plain("Cancelling"));
            self.after(DELIVERY, Timer::Command(id.into(), CommandStep::Cancel));
        }
        is_open
    }

    pub(super) fn step_command(&mut self, id: &str, step: CommandStep) {
        let command = &self.commands.sent[id];
        let (has_agent, start_by) =
            (self.has_agent(&command.instance), command.requested + command.time_to_start);
        let is_cancelling = command.status.now().is_some_and(|it| it.0 == "Cancelling");
        match step {
            CommandStep::Expire => self.show(id, CommandStatus("TimedOut", "DeliveryTimedOut", -1)),
            _ if command.has_ended => {}
            CommandStep::Deliver if is_cancelling => {}
            CommandStep::Deliver if has_agent => self.start_command(id),
            CommandStep::Deliver if self.now < start_by => {
                self.show(id, CommandStatus::plain("Delayed"));
                self.plan_command(
                    id,
                    start_by.min(self.now + Duration::from_secs(30)),
                    CommandStep::Deliver,
                );
            }
            CommandStep::Deliver => self.end_command(
                id,
                CommandEvent::Failed,
                Some(CommandStatus("TimedOut", "DeliveryTimedOut", -1)),
            ),
            CommandStep::Finish => self.finish_command(id, has_agent),
            CommandStep::Cancel
                if command.has_started && (command.document.ignores_cancel || !has_agent) => {}
            CommandStep::Cancel => self.end_command(
                id,
                CommandEvent::Cancelled,
                Some(CommandStatus::plain("Cancelled")),
            ),
        }
    }

    fn start_command(&mut self, id: &str) {
        self.command_mut(id).has_started = true;
        self.show(id, CommandStatus::plain("InProgress"));
        self.log_command(id, CommandEvent::Started);
        let command = &self.commands.sent[id];
        let (instance, ends) =
            (command.instance.clone(), self.now + command.takes().min(command.time_to_run));
        if command.document.application == Some(ApplicationEffect::Stops) {
            self.set_application(&instance, Some(Failure::Timeout));
        }
        self.plan_command(id, ends, CommandStep::Finish);
    }

    fn finish_command(&mut self, id: &str, is_reported: bool) {
        let command = &self.commands.sent[id];
        let (event, status) = match command.document.exit_code {
            _ if command.takes() > command.time_to_run => {
                (CommandEvent::Failed, CommandStatus("TimedOut", "ExecutionTimedOut", 137))
            }
            0 => (CommandEvent::Succeeded, CommandStatus("Success", "Success", 0)),
            code => (CommandEvent::Failed, CommandStatus("Failed", "Failed", code.into())),
        };
        let (instance, effect) = (command.instance.clone(), command.document.application);
        self.end_command(id, event, is_reported.then_some(status));
        if (event, effect) == (CommandEvent::Succeeded, Some(ApplicationEffect::Starts)) {
            self.set_application(&instance, None);
        }
    }

    /// An instance that stops takes its processes with it. A command that has not started can still
    /// reach one that starts again.
    pub(super) fn interrupt_commands(&mut self, instance: &str) {
        let is_gone = self.instances[instance].state().is_gone();
        let open = self.commands.sent.iter().filter(|(_, it)| {
            it.instance == instance && !it.has_ended && (it.has_started || is_gone)
        });
        let status = self.facts.command_fails_with_its_instance.then_some(CommandStatus(
            "Failed",
            "Terminated",
            -1,
        ));
        for id in Vec::from_iter(open.map(|(id, _)| id.clone())) {
            self.end_command(&id, CommandEvent::Interrupted, status);
        }
    }

    /// With no `status`, SSM never hears of it.
    fn end_command(&mut self, id: &str, event: CommandEvent, status: Option<CommandStatus>) {
        let command = self.command_mut(id);
        command.has_ended = true;
        let (timer, expires) =
            (command.timer, command.requested + command.time_to_start + command.time_to_run);
        self.timers.cancel(timer);
        self.log_command(id, event);
        match status {
            Some(status) => self.show(id, status),
            None => self.plan_command(id, expires, CommandStep::Expire),
        }
    }

    fn set_application(&mut self, instance: &str, fails: Option<Failure>) {
        self.instance_mut(instance).fails = fails;
        self.reassess_instance(instance);
        self.plan_group_check(instance);
    }

    fn log_command(&mut self, id: &str, event: CommandEvent) {
        let Command { instance, document, .. } = &self.commands.sent[id];
        let (instance, document) = (instance.clone(), document.name.clone());
        let what = match event {
            CommandEvent::Sent => None,
            CommandEvent::Started => Some("starts"),
            CommandEvent::Succeeded => Some("succeeds"),
            CommandEvent::Failed => Some("fails"),
            CommandEvent::Cancelled => Some("is cancelled"),
            CommandEvent::Interrupted => Some("is interrupted"),
        };
        what.into_iter()
            .for_each(|what| self.note(SSM, format!("{document} {what} on {instance}")));
        self.log(Changed::Command { command: id.into(), instance, document, event });
    }

    fn show(&mut self, id: &str, status: CommandStatus) {
        let now = self.now;
        self.command_mut(id).status.set(now, Some(status));
    }

    fn plan_command(&mut self, id: &str, at: Duration, step: CommandStep) {
        let timer = self.at(at, Timer::Command(id.into(), step));
        self.command_mut(id).timer = Some(timer);
    }

    fn command_mut(&mut self, id: &str) -> &mut Command {
        self.commands.sent.get_mut(id).expect("the id came from this account")
    }
}
