//! Released names of `metrics`.

use serde_json::Value;

use super::run::Run;
use super::workflow::StepOutput;
use crate::execution::State;
use crate::metrics::{self, Measurements};
use crate::model::{Stack, Time};

pub fn of_step(output: &StepOutput) -> Measurements {
    metrics::of_invocation(&output.clone().into())
}

pub fn line(stack: &Stack, now: Time, run: Option<&Run>, measurements: &Measurements) -> Value {
    let state = run.map(State::from);
    metrics::log_line(stack, now, state.as_ref().map(|state| &state.execution), measurements)
}
