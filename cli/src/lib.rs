//! The `usher` command line.

mod args;
mod commands;
mod compat;
pub mod show;

use std::process::ExitCode;

use clap::Parser;
use clap::error::ErrorKind;
#[doc(hidden)]
pub use compat::*;
use usher_shared::model::Failure;

pub fn main() -> ExitCode {
    let code = match args::Cli::try_parse() {
        Ok(cli) => {
            let json = cli.json;
            commands::run(cli).unwrap_or_else(|failure| show::failure(&failure, json))
        }
        Err(error) => refuse(&error),
    };
    ExitCode::from(show::exit_code(code))
}

/// With `--json`, even a mistyped flag gets one JSON document.
fn refuse(error: &clap::Error) -> u8 {
    if matches!(error.kind(), ErrorKind::DisplayHelp | ErrorKind::DisplayVersion) {
        show::out_with(|| error.print());
        return 0;
    }
    if !std::env::args_os().any(|arg| arg == "--json") {
        error.exit();
    }
    let text = error.render().to_string();
    let cause = text
        .split("\n\nUsage:")
        .flat_map(|part| part.split("\n\nFor more"))
        .next()
        .unwrap_or_default()
        .trim_start_matches("error: ");
    let cause: Vec<&str> = cause.split_whitespace().collect();
    show::failure(&Failure::invalid(cause.join(" ")), true)
}
