//! `usher_shared::lambda`.

use std::process::ExitCode;

use usher_shared::lambda;
use usher_shared::steps::Step;

const _: fn(&'static dyn Step) -> ExitCode = lambda::serve_step;
const _: fn() -> ExitCode = lambda::serve_events;
const _: fn() -> ExitCode = lambda::serve_sweep;
