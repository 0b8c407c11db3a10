//! The read cache and the queues, which are items in the table.

mod cache;
mod health;
mod queue;

pub(crate) use cache::{Lookup, look_up, read_group, read_settings};
pub(crate) use health::read_health;
pub(crate) use queue::{is_backed_up, retry_slot, write_slot};

use crate::execution::{Context, Execution};

/// At its deadline a step runs for the last time, so it cannot wait for another execution.
fn is_coordinated(cx: &Context, execution: &Execution) -> bool {
    cx.stack.is_some() && !execution.policy().is_manual() && !execution.clock().is_overdue()
}
