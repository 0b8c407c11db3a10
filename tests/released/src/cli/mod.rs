//! `elb_usher`.

mod scenario;
mod show;

use std::process::ExitCode;

const _: fn() -> ExitCode = elb_usher::main;
