//! Files, events and requests, read into the model or refused with the field and the cause.

mod classic;
mod document;
mod ensure;
mod event;
mod request;
mod rollout;
mod scalars;
mod typed;
mod volume;

use document::check_limits;
pub use document::{Limit, read_document};
pub(crate) use ensure::read_ensure_and_options;
pub use ensure::{EnsureInput, is_ensure, read_ensure};
pub use event::{Delivery, Event, Record, is_event, read_events};
pub(crate) use event::{changes_tags, sent_at};
pub(crate) use request::MAX_REASON;
pub use request::{HookInput, MoveInput, read_request};
pub(crate) use request::{TimedHookInput, asks_for_standby, event_age, read_request_and_options};
pub(crate) use rollout::Replaced;
pub use rollout::{ReplaceInput, ReplaceRequest, RollInput, RollRequest};
pub use scalars::{Count, Duration, Flag, List, Name};
pub use typed::{from_value, from_value_at};
