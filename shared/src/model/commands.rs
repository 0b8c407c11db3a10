//! Commands that Systems Manager (SSM) runs on an instance: what the tags ask for, and what Usher
//! records of the last one.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::settings::{hook_result, timeout};
use super::tags::{self, Tags};
use super::{Failure, HookResult, Span, Time};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum CommandKind {
    BeforeRegister,
    AfterDrain,
}

impl CommandKind {
    pub(crate) const ALL: [Self; 2] = [Self::BeforeRegister, Self::AfterDrain];

    pub(crate) fn tag(self) -> &'static str {
        match self {
            Self::BeforeRegister => tags::BEFORE_REGISTER,
            Self::AfterDrain => tags::AFTER_DRAIN,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct CommandSettings {
    /// As the tags have them. A name that cannot be read fails its own command and nothing else.
    pub before_register: Option<String>,
    pub after_drain: Option<String>,
    pub linger: Span,
    pub timeout: Option<Span>,
    pub abandons: bool,
}

impl CommandSettings {
    const DEFAULT_TIMEOUT: Span = Span::minutes(15);

    pub(crate) fn of_tags(all: &Tags) -> Self {
        let document = |kind: CommandKind| all.get(kind.tag()).map(|name| name.trim().to_owned());
        Self {
            before_register: document(CommandKind::BeforeRegister),
            after_drain: document(CommandKind::AfterDrain),
            linger: all.get(tags::LINGER).and_then(|it| it.parse().ok()).unwrap_or_default(),
            timeout: all.get(tags::COMMAND_TIMEOUT).and_then(|it| timeout(it).ok()),
            abandons: all
                .get(tags::ON_COMMAND_FAILURE)
                .is_some_and(|it| hook_result(it) == Ok(HookResult::Abandon)),
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub(crate) fn document(&self, kind: CommandKind) -> Option<&str> {
        match kind {
            CommandKind::BeforeRegister => self.before_register.as_deref(),
            CommandKind::AfterDrain => self.after_drain.as_deref(),
        }
    }

    pub(crate) fn has_document(&self) -> bool {
        self.before_register.is_some() || self.after_drain.is_some()
    }

    pub(crate) fn timeout(&self) -> Span {
        self.timeout.unwrap_or(Self::DEFAULT_TIMEOUT)
    }

    /// The longest that a removal may go on after its drain.
    pub(crate) fn time_after_drain(&self) -> Span {
        self.linger + self.after_drain.as_ref().map_or(Span::ZERO, |_| self.timeout())
    }
}

/// Reads the name of one of the account's own documents. The rules are those of CreateDocument.
pub(crate) fn document_name(written: &str) -> Result<(), String> {
    let name = written.trim();
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
    if name.starts_with("arn:") {
        return Err("is an ARN; give the name of a document in this account and region".into());
    }
    if !(3..=128).contains(&name.len()) || !name.chars().all(is_plain) {
        return Err(format!(
            "{written:?} is not the name of an SSM document (3 to 128 letters, digits and characters of ._-)"
        ));
    }
    match ["aws", "amazon", "amzn"].iter().any(|it| name.to_lowercase().starts_with(it)) {
        true => {
            Err(format!("{name} is one of AWS's documents, and Usher runs only the account's own"))
        }
        false => Ok(()),
    }
}

/// What SSM says about a document.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Document {
    /// Such as `Command` or `Automation`.
    pub kind: String,
    pub tags: Tags,
    /// Each with whether it has a default.
    pub parameters: BTreeMap<String, bool>,
}

/// What SSM says about a command on one instance.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Invocation {
    pub status: String,
    /// Only for people: AWS spells these in more than one way.
    pub details: String,
    /// The first step that failed, and its exit code. That is -1 for one that has none.
    pub failed_step: Option<(String, i32)>,
}

impl Invocation {
    pub(crate) fn has_ended(&self) -> bool {
        ["Success", "Failed", "TimedOut", "Cancelled"].contains(&&*self.status)
    }

    pub(crate) fn has_succeeded(&self) -> bool {
        self.status == "Success"
    }
}

/// The part of an instance's record through which executions run one command at a time, and each
/// only once.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct CommandRecord {
    /// Since this generation, `usher:before-register` has to succeed before any registration.
    pub owed: Option<u64>,
    pub last: Option<SentCommand>,
}

impl CommandRecord {
    pub(crate) fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// It is recorded before it is sent, since SendCommand has no client token.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct SentCommand {
    pub kind: CommandKind,
    pub generation: u64,
    pub document: String,
    /// The execution.
    pub sender: String,
    /// Unique, so that the command can be found if the answer is lost.
    pub comment: String,
    pub sent: Time,
    /// When it is to be cancelled.
    pub deadline: Time,
    /// When the instance had last started. A command does not survive a later start.
    pub instance_started: Time,
    pub id: Option<String>,
    /// The execution that is cancelling it. Recorded before the call, so that a crash cannot hide it.
    pub cancelled_by: Option<String>,
    pub result: Option<(Time, CommandResult)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum CommandResult {
    Succeeded,
    Failed {
        failure: Failure,
        is_instances_fault: bool,
    },
    /// The instance stopped running first.
    Interrupted,
}

impl fmt::Display for SentCommand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the command {} ({})", self.document, self.kind.tag())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_name_that_the_account_could_own_is_a_document() {
        assert_eq!(document_name(" stop_kafka-1.2 "), Ok(()));
        for (name, cause) in [
            ("AWS-RunShellScript", "one of AWS's"),
            ("AmazonCloudWatch-ManageAgent", "one of AWS's"),
            ("arn:aws:ssm:eu-west-1:210987654321:document/shared", "is an ARN"),
            ("", "3 to 128"),
            ("systemctl stop kafka", "3 to 128"),
        ] {
            let error = document_name(name).expect_err(name);
            assert!(error.contains(cause), "{error}");
        }
    }
}
