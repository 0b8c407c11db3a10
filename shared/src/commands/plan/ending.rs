//! When a command is cancelled, and what its end means.

use crate::commands::{Cancellation, Limit};
use crate::execution::{Clock, READ_LAG};
use crate::model::tags::COMMAND_TIMEOUT;
use crate::model::text::{escape_control, shell_word};
use crate::model::{
    Code, CommandResult, Failure, Instance, InstanceId, Invocation, SentCommand, Span, Time,
    Warning, WarningCode,
};

/// How long a cancelled command gets to end. SSM does not promise that it does.
pub(crate) const TIME_TO_CANCEL: Span = Span(30);

/// Leaves room in a message for the rest.
const MAX_STDERR: usize = 450;

/// When an execution's own time is over, whatever the command's timeout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::commands) struct OwnLimit {
    pub at: Time,
    pub cause: Limit,
}

impl OwnLimit {
    /// What has run out by `now`, for a wait that was to end at `deadline`.
    pub(in crate::commands) fn reached(self, deadline: Time, now: Time) -> Option<Limit> {
        match now {
            _ if now >= self.at => Some(self.cause),
            _ if now >= deadline => Some(Limit::CommandTimeout),
            _ => None,
        }
    }
}

/// Whether the instance can run nothing now. `known_down` is what admission saw. Just after a start,
/// a read may still show the instance as stopped, or not at all.
pub(crate) fn is_down(instance: Option<&Instance>, known_down: bool, clock: Clock) -> bool {
    let is_believed = known_down || clock.elapsed() >= READ_LAG;
    match instance.map(|it| &it.state) {
        Some(state) if state.is_dead() => true,
        state => is_believed && state.is_none_or(|it| it.is_stopped()),
    }
}

/// Completes "had not ended ..." and the like.
fn by_when(cause: Limit, timeout: Span) -> (String, String) {
    match cause {
        Limit::CommandTimeout => (
            format!("within {timeout}"),
            format!("If it needs longer, raise {COMMAND_TIMEOUT}."),
        ),
        Limit::Hook => (
            "when the hook was about to expire".into(),
            "If it needs longer, raise the hook's HeartbeatTimeout: AWS allows a hundred times that in all.".into(),
        ),
        Limit::Execution => (
            "within the request's timeout".into(),
            "Run this again with a longer timeout.".into(),
        ),
        Limit::Pause => ("when Usher was paused".into(), "Run `usher resume`.".into()),
    }
}

/// For a wait that never came as far as a command of its own.
pub(in crate::commands) fn gave_up(awaited: &str, cause: Limit, timeout: Span) -> Failure {
    let (when, next) = by_when(cause, timeout);
    Code::TimedOut.because(format!("the wait for {awaited} had not ended {when}"), next)
}

pub(in crate::commands) fn no_agent(
    id: &InstanceId,
    refusal: &str,
    cause: Limit,
    timeout: Span,
) -> Failure {
    Code::TimedOut.because(
        format!("the SSM agent on {id} had not come up {} ({refusal})", by_when(cause, timeout).0),
        "Check that the agent runs, that the instance profile allows SSM, and that the instance can reach it.",
    )
}

/// The result of a command that ran out of time, or that a pause stopped.
pub(in crate::commands) fn cut_short(
    command: &SentCommand,
    id: &InstanceId,
    last_read: Option<&Invocation>,
    cause: Limit,
    timeout: Span,
) -> CommandResult {
    let (when, next) = by_when(cause, timeout);
    let failure = Code::TimedOut.because(format!("{command} had not ended on {id} {when}"), next);
    // If SSM cannot be read, the command may have succeeded.
    CommandResult::Failed {
        failure,
        is_instances_fault: cause == Limit::CommandTimeout && last_read.is_some(),
    }
}

pub(in crate::commands) fn cancelled(
    command: &SentCommand,
    cancellation: &Cancellation,
    last_read: Option<&Invocation>,
) -> Warning {
    let Some(command_id) = &command.id else {
        return WarningCode::Unconfirmed
            .because(format!("{command} may have been sent, and may still be running"));
    };
    let what = format!("{command}, {command_id}");
    let outcome = match last_read.filter(|it| it.has_ended()) {
        Some(it) if it.status == "Cancelled" => {
            return WarningCode::CommandCancelled.because(format!("cancelled {what}"));
        }
        Some(it) => format!("it ended by itself, as {}", it.status),
        None => "it may still be running".into(),
    };
    match cancellation.accepted {
        true => {
            WarningCode::CommandCancelled.because(format!("asked SSM to cancel {what}; {outcome}"))
        }
        false => WarningCode::Unconfirmed
            .because(format!("SSM did not confirm the cancellation of {what}; {outcome}")),
    }
}

/// The result of a command that has ended by itself. `stderr` is `Err` if it could not be read.
pub(crate) fn result(
    command: &SentCommand,
    id: &InstanceId,
    invocation: &Invocation,
    stderr: Result<&str, &str>,
) -> CommandResult {
    if invocation.has_succeeded() {
        return CommandResult::Succeeded;
    }
    let Invocation { status, details, failed_step } = invocation;
    let exit_code =
        failed_step.as_ref().map(|(_, code)| *code).filter(|code| ![0, -1].contains(code));
    let how = match exit_code.filter(|_| status == "Failed") {
        Some(code) => format!("failed on {id} with exit code {code}"),
        None => format!("ended on {id} as {status} ({details})"),
    };
    let output = match stderr.map(str::trim) {
        _ if failed_step.is_none() => String::new(),
        Ok("") => "; its stderr is empty".into(),
        Ok(text) => format!("; stderr: {}", last_part(&escape_control(text))),
        Err(code) => format!("; its stderr could not be read ({code})"),
    };
    let step = failed_step.as_ref().map(|(name, _)| format!(" --plugin-name {}", shell_word(name)));
    let next = format!(
        "For its output, run `aws ssm get-command-invocation --command-id {} --instance-id {id}{}`.",
        command.id.as_deref().unwrap_or_default(),
        step.unwrap_or_default()
    );
    CommandResult::Failed {
        failure: Code::CommandFailed.because(format!("{command} {how}{output}"), next),
        is_instances_fault: status == "TimedOut" || (status == "Failed" && exit_code.is_some()),
    }
}

/// A script's last error is usually the one that ended it.
fn last_part(text: &str) -> String {
    match text.chars().count().checked_sub(MAX_STDERR) {
        Some(surplus @ 1..) => format!("...{}", String::from_iter(text.chars().skip(surplus))),
        _ => text.into(),
    }
}
