//! Tests that span crates. Those that need a deployed stack are in `tests/stack`.

mod addresses;
mod adopt;
mod architecture;
mod bad_builds;
mod broken_answers;
mod budgets;
mod commands;
mod diagnose;
mod diagnose_check;
mod diagnose_explain;
mod diagnose_fleet;
mod diagnose_names;
mod ensure_balancer;
mod events;
mod executions;
mod formats;
mod group_names;
mod hooks;
mod manual_requests;
mod many_balancers;
mod notifications;
mod player;
mod pools;
mod privileges;
mod replace;
mod reported_changes;
mod roll;
mod sabotage;
mod scenarios;
mod seeds;
mod stale_reads;
mod store;
mod storms;
mod support;
mod sweep;
mod uninstall;
mod upgrades;
mod volumes;

use std::path::PathBuf;

/// A path from the top of the repository.
fn in_repository(path: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}
