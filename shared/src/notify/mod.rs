//! Tells people what needs attention: the group, the instance, the cause and the command to run. An alarm
//! can say none of those. A notification that cannot be sent fails nothing, since the alarm still goes off.

mod plan;
mod step;

pub use plan::notification::Notification;

use crate::aws::notifications::Publisher;
use crate::model::Span;

/// What the topic gets. EventBridge gets the event in every case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    #[default]
    Text,
    /// For Slack and Teams, through Amazon Q Developer.
    Chat,
    None,
}

pub struct Notifier<'a> {
    publisher: &'a dyn Publisher,
    settings: NotifySettings,
}

/// The stack's parameters, with their defaults.
#[derive(Clone, Copy, Debug)]
pub struct NotifySettings {
    format: Format,
    old_wait: Span,
    old_hold: Span,
    old_pause: Span,
}

impl Default for NotifySettings {
    fn default() -> Self {
        Self {
            format: Format::Text,
            old_wait: Span::minutes(30),
            old_hold: Span::hours(4),
            old_pause: Span::hours(4),
        }
    }
}

impl NotifySettings {
    /// `variable` reads one of a function's environment variables.
    pub fn read(variable: impl Fn(&str) -> Option<String>) -> Self {
        let (default, seconds) =
            (Self::default(), |name| Some(Span(variable(name)?.parse().ok()?)));
        Self {
            format: match variable("USHER_NOTIFICATION_FORMAT").as_deref() {
                Some("chat") => Format::Chat,
                Some("none") => Format::None,
                _ => Format::Text,
            },
            old_wait: seconds("USHER_OLD_WAIT_SECONDS").unwrap_or(default.old_wait),
            old_hold: seconds("USHER_FORGOTTEN_HOLD_SECONDS").unwrap_or(default.old_hold),
            old_pause: seconds("USHER_OLD_PAUSE_SECONDS").unwrap_or(default.old_pause),
        }
    }
}
