//! Tests that span crates. Those that need a deployed stack are in `tests/stack`.

mod answers;
mod budgets;
mod diagnose;
mod diagnose_check;
mod diagnose_explain;
mod ensure_balancer;
mod executions;
mod field;
mod formats;
mod player;
mod privileges;
mod progress;
mod releases;
mod sabotage;
mod scenarios;
mod seeds;
mod store;
mod sweep;
mod uninstall;
mod upgrades;
mod volumes;

use std::path::PathBuf;

/// A path from the top of the repository.
fn in_repository(path: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}
