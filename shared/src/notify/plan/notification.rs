//! A notification, as an event, as text and as a chat message.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use crate::model::text::{clipped, escape_control};

/// The `detail` of an EventBridge event whose `source` is `usher`, and whose `detail-type` is `Usher Notification`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Notification {
    pub version: u32,
    pub stack: String,
    pub region: String,
    /// Null for a standalone instance, and for what concerns the whole stack.
    pub group: Option<String>,
    /// The first instance that had this cause. Others may have had it since.
    pub instance: Option<String>,
    /// An error code, a warning code, or one of `OldWait`, `ForgottenHold`, `OldPause`, `RollLeftSuspended`,
    /// `RepairsGivenUp`, `CannotRepair` and `SweepFailed`. More may be added.
    pub cause: String,
    pub message: String,
    /// What to do about it. It may be empty.
    pub next: String,
    /// A shell command that shows more. It only reads.
    pub command: String,
    /// The ARN of the execution that found it.
    pub execution: Option<String>,
    /// Until then, in RFC 3339, no other notification is sent for this group and cause.
    pub quiet_until: String,
}

impl Notification {
    fn title(&self) -> String {
        let place = match (&self.group, &self.instance) {
            (Some(group), _) => format!("in group {group}"),
            (None, Some(instance)) => format!("on {instance}"),
            (None, None) => format!("in the stack {}", self.stack),
        };
        escape_control(&format!("Usher: {} {place}", self.cause))
    }

    /// SNS takes fewer than 100 characters, and no line break.
    pub(in crate::notify) fn subject(&self) -> String {
        clipped(
            &String::from_iter(self.title().chars().map(|c| if c.is_ascii() { c } else { '?' })),
            99,
        )
    }

    fn footer(&self) -> String {
        format!("Others with this cause get no message before {}.", self.quiet_until)
    }

    pub(in crate::notify) fn text(&self) -> String {
        let fields = [
            ("Group", self.group.clone()),
            ("Instance", self.instance.clone()),
            ("Cause", Some(format!("{}: {}", self.cause, self.message))),
            ("Next", Some(self.next.clone()).filter(|it| !it.is_empty())),
            ("Run", Some(self.command.clone())),
            ("Stack", Some(format!("{} in {}", self.stack, self.region))),
            ("Execution", self.execution.clone()),
        ];
        let lines = fields
            .into_iter()
            .filter_map(|(label, text)| Some(format!("{label}: {}\n", escape_control(&text?))));
        format!("{}\n{}", String::from_iter(lines), self.footer())
    }

    /// A custom notification of Amazon Q Developer. All text from outside is set as code, where neither
    /// Slack nor Teams follows markup.
    pub(in crate::notify) fn chat(&self) -> Value {
        let about = [("Group", &self.group), ("Instance", &self.instance)].into_iter();
        let about =
            String::from_iter(about.filter_map(|(label, text)| {
                Some(format!("{label}: {}\n", code(text.as_ref()?, 300)))
            }));
        let next = Some(&self.next).filter(|it| !it.is_empty()).map(|it| code(it, 348));
        let group =
            self.group.as_ref().map(|it| format!(" in {}", code(it, 150))).unwrap_or_default();
        // A command that was changed or cut could do something else when pasted.
        let is_whole =
            !self.command.contains(['`', '&', '<', '>']) && self.command.chars().count() <= 344;
        let command = match is_whole {
            true => self.command.clone(),
            false => format!("usher --region {} --stack {} status --all", self.region, self.stack),
        };
        json!({
            "version": "1.0",
            "source": "custom",
            "content": {
                "textType": "client-markdown",
                "title": format!(":warning: Usher: {}{group}", self.cause),
                "description": format!("{about}{}\n{}", code(&self.message, 6000), self.footer()),
                "nextSteps": Vec::from_iter(next.into_iter().chain([format!("Run {}", code(&command, 344))])),
                "keywords": [&self.stack, &self.region],
            },
            "metadata": {"summary": format!("Usher: {}", self.cause), "enableCustomActions": false},
        })
    }
}

/// At most `max` characters between backticks. Slack reads `<@USER>` as a mention even there.
fn code(text: &str, max: usize) -> String {
    let escaped = escape_control(text)
        .replace('`', "'")
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;");
    format!("`{}`", clipped(&escaped, max))
}
