//! Released names of `lambda`.

use std::process::ExitCode;

use super::steps::{Released, Step};

pub fn serve_step(step: &'static dyn Step) -> ExitCode {
    crate::lambda::serve_function(&Released(step))
}
