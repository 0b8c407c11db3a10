//! Keeps many concurrent executions within the account's API limits: they share a cache of reads,
//! and queue for writes. A manual request does neither, so that it never waits behind them.

mod plan;
mod step;

pub(crate) use step::{
    Lookup, is_backed_up, look_up, read_group, read_health, read_settings, retry_slot, write_slot,
};
