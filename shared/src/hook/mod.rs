//! Completes the lifecycle action with CONTINUE or ABANDON, and keeps the ABANDON limit.

mod plan;
mod step;

pub use step::ReleaseHook;
pub(crate) use step::{may_abandon, needs, on_failure, reset_abandon_limit, unwatched_drains_end};
