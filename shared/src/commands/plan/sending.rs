//! Whether an execution sends a command, follows one, or needs none.

use crate::execution::{Origin, Policy, Resolved};
use crate::model::{
    Code, CommandKind, CommandRecord, CommandResult, DesiredState, Failure, InstanceId,
    InstanceItem, SentCommand, Time, Trigger,
};

/// The execution that has reached a command's stage.
#[derive(Clone, Copy)]
pub(crate) struct Sender<'a> {
    pub kind: CommandKind,
    pub execution: &'a str,
    pub started: Time,
    pub policy: Policy,
    pub resolved: &'a Resolved,
    pub delays_termination: bool,
    /// The comment of a command that it knows to have ended, or never to have been sent.
    pub over: Option<&'a str>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Decision {
    Needless,
    Superseded,
    /// The instance must not be registered without its command, and a repair sends none.
    Missed,
    Watch(SentCommand),
    /// Its command has ended already.
    Ended(SentCommand, CommandResult),
    Send,
}

impl Sender<'_> {
    pub(crate) fn decide(&self, record: &InstanceItem) -> Decision {
        let last = record.commands.last.as_ref().filter(|it| Some(&*it.comment) != self.over);
        let running = last.filter(|it| it.result.is_none());
        if let Some(own) = running.filter(|it| it.sender == self.execution) {
            return Decision::Watch(own.clone());
        }
        if self.is_superseded(record) {
            return Decision::Superseded;
        }
        let has_document = self.resolved.tag_options.commands.document(self.kind).is_some();
        // A registration waits for any command, which may be stopping the application.
        let must_wait = |other: &&SentCommand| match self.kind {
            CommandKind::BeforeRegister => true,
            CommandKind::AfterDrain => {
                (has_document || self.policy.origin == Origin::Hook)
                    && (!self.policy.is_spot() || self.is_own(other))
            }
        };
        if let Some(other) = running.filter(must_wait) {
            return Decision::Watch(other.clone());
        }
        let ended = last.filter(|it| it.kind == self.kind && it.generation == self.generation());
        let ended = ended.and_then(|it| Some((it, it.result.as_ref()?)));
        let has_succeeded = matches!(ended, Some((_, (_, CommandResult::Succeeded))));
        let is_due = match self.kind {
            CommandKind::AfterDrain => !has_succeeded,
            // An execution that has claimed nothing has not recorded that the command is owed.
            CommandKind::BeforeRegister => {
                record.commands.owed.is_some()
                    || (self.resolved.generation.is_none()
                        && self.resolved.starts_serving
                        && !has_succeeded)
            }
        };
        match ended {
            _ if !has_document || !is_due => Decision::Needless,
            _ if self.policy.origin == Origin::Repair => Decision::Missed,
            Some((command, (at, result))) if !has_succeeded && !self.tries_again(command, *at) => {
                Decision::Ended(command.clone(), result.clone())
            }
            _ => Decision::Send,
        }
    }

    /// Only a person asks for a second try.
    fn tries_again(&self, command: &SentCommand, ended: Time) -> bool {
        self.policy.is_manual() && command.sender != self.execution && ended <= self.started
    }

    /// Whether the command does this execution's work, whoever sent it.
    pub(crate) fn is_own(&self, command: &SentCommand) -> bool {
        // An interruption leaves no time for a second run.
        command.kind == self.kind
            && (command.generation == self.generation() || self.policy.is_spot())
    }

    /// Executions with the same desired state share a generation, and so a command.
    pub(crate) fn generation(&self) -> u64 {
        let Resolved { generation, seen_generation, desired_state, seen_desired_state, .. } =
            *self.resolved;
        let would_change = desired_state.is_some() && desired_state != seen_desired_state;
        generation.unwrap_or(seen_generation + u64::from(would_change))
    }

    fn is_superseded(&self, record: &InstanceItem) -> bool {
        let is_behind = self.resolved.generation.is_some_and(|own| own != record.generation);
        let Some(newest) = record.intent.as_ref().filter(|_| is_behind) else { return false };
        match (self.kind, newest.aim) {
            (CommandKind::BeforeRegister, DesiredState::In) => false,
            // A removal from some balancers leaves the others to this execution.
            (CommandKind::BeforeRegister, DesiredState::Out)
                if newest.trigger == Trigger::Manual =>
            {
                record.hold.as_ref().is_some_and(|hold| hold.places.is_none())
            }
            (CommandKind::BeforeRegister, _) => true,
            // Only a member that was going to the warm pool can have come back.
            (CommandKind::AfterDrain, aim) if self.delays_termination => {
                aim == DesiredState::In && self.resolved.desired_state == Some(DesiredState::Out)
            }
            (CommandKind::AfterDrain, _) => true,
        }
    }

    /// Records `command`, and says whether it is to be sent.
    pub(crate) fn record(&self, record: &mut InstanceItem, command: &SentCommand) -> bool {
        // The table's answer to this very write may have been lost.
        if record.commands.last.as_ref() == Some(command) {
            return true;
        }
        let sends = self.decide(record) == Decision::Send;
        if sends {
            record.commands.last = Some(command.clone());
            // What `after-drain` stops, `before-register` starts again.
            if self.resolved.tag_options.commands.before_register.is_some() {
                record.commands.owed.get_or_insert(command.generation);
            }
        }
        sends
    }
}

/// Stores what has been learned of `command`, unless a later one has taken its place.
pub(crate) fn update(record: &mut CommandRecord, command: &SentCommand) {
    let is_open = |it: &&mut SentCommand| it.comment == command.comment && it.result.is_none();
    let Some(last) = record.last.as_mut().filter(is_open) else { return };
    *last = SentCommand {
        cancelled_by: last.cancelled_by.take().or(command.cancelled_by.clone()),
        ..command.clone()
    };
    let has_succeeded = matches!(command.result, Some((_, CommandResult::Succeeded)));
    if has_succeeded && command.kind == CommandKind::BeforeRegister {
        record.owed.take_if(|since| *since <= command.generation);
    }
}

/// Takes out a command that was never sent.
pub(crate) fn forget(record: &mut CommandRecord, comment: &str) {
    record.last.take_if(|last| last.comment == comment);
}

pub(crate) fn superseded(id: &InstanceId, kind: CommandKind) -> Failure {
    Code::Superseded.because(
        format!("a newer execution took over {id} before {} was sent", kind.tag()),
        format!("Nothing, unless that is a surprise: `usher history {id}` shows both."),
    )
}

pub(crate) fn missed(id: &InstanceId, document: &str) -> Failure {
    Code::CommandMissed.because(
        format!(
            "{id} has not run {document} (usher:before-register), and a repair runs no command"
        ),
        format!("Run `usher register {id}`, which runs the command first."),
    )
}
