//! What keeps a storm to one notification for each group and cause.

use serde::{Deserialize, Serialize};

use super::{Span, Time};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct LastNotification {
    /// Who is sending one now.
    sender: Option<String>,
    quiet_until: Time,
}

impl LastNotification {
    /// Longer than a function runs.
    const TIME_TO_SEND: Span = Span(60);

    /// Whether `sender` is to send one. It may ask again, if the table's answer was lost.
    pub(crate) fn claim(&mut self, sender: &str, now: Time) -> bool {
        if now >= self.quiet_until {
            *self = Self { sender: Some(sender.into()), quiet_until: now + Self::TIME_TO_SEND };
        }
        self.sender.as_deref() == Some(sender)
    }

    pub(crate) fn sent(&mut self, quiet_until: Time) {
        *self = Self { sender: None, quiet_until };
    }
}
