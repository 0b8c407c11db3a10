//! The `usher` command line.

mod args;
mod commands;
mod compat;
pub mod show;

use std::process::ExitCode;

use clap::Parser;
use clap::error::{ContextKind, ErrorKind};
#[doc(hidden)]
pub use compat::scenario;
use usher_shared::model::Failure;

pub fn main() -> ExitCode {
    let code = match args::Cli::try_parse() {
        Ok(cli) => {
            let json = cli.json;
            commands::run(cli).unwrap_or_else(|failure| show::failure(&failure, json))
        }
        Err(error) => refuse(error),
    };
    ExitCode::from(show::exit_code(code))
}

/// With `--json`, even a mistyped flag gets one JSON document.
fn refuse(error: clap::Error) -> u8 {
    if matches!(error.kind(), ErrorKind::DisplayHelp | ErrorKind::DisplayVersion) {
        show::out_with(|| error.print());
        return 0;
    }
    if !std::env::args_os().any(|arg| arg == "--json") {
        error.exit();
    }
    show::failure(&Failure::invalid(one_line(error)), true)
}

/// Clap's description of a mistake, without the usage and the pointer to `--help`.
fn one_line(mut error: clap::Error) -> String {
    error.remove(ContextKind::Usage);
    let without_help = clap::Command::new("usher").disable_help_flag(true);
    let text = error.with_cmd(&without_help).render().to_string();
    // Clap has no way to leave its label out.
    text.trim_start_matches("error: ").split_whitespace().collect::<Vec<_>>().join(" ")
}
