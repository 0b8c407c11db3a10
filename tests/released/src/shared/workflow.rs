//! `usher_shared::workflow`.

use std::fmt::Debug;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use usher_shared::model::{Report, Span, Workflow};
use usher_shared::run::{Run, Stage};
use usher_shared::steps::{Context, Step};
use usher_shared::workflow;
use usher_shared::workflow::{Carried, Crash, Function, Host, Next, Row, StepInput, StepOutput};

use crate::checks::{fields, implements, sendable, variants};

const _: &str = workflow::NO_ROOM;
implements! { dyn Host: Sync }

fn retry_delays() -> impl Iterator<Item = Span> {
    workflow::retry_delays()
}

const _: fn(Workflow) -> Value = workflow::definition;

async fn run_locally(
    host: &dyn Host,
    workflow: Workflow,
    execution: &str,
    input: &Value,
) -> Report {
    sendable(workflow::run_locally(host, workflow, execution, input)).await
}

const _: fn(Workflow) -> &'static [Row] = workflow::rows;

async fn invoke(cx: &Context, step: &dyn Step, input: StepInput) -> StepOutput {
    sendable(workflow::invoke(cx, step, input)).await
}

variants! {
    Function {
        Resolve,
        AttachVolumes,
        EnableZone,
        Register,
        Deregister,
        ReleaseHook,
        VerifyHealthCheck,
        EnsureBalancer,
        Report,
        ..
    }
}
implements! { Function: Clone + Copy + Debug + Eq + Ord + PartialEq + PartialOrd + Send + Sync }
const _: fn(Function) -> &'static str = Function::name;
const _: fn(Function) -> &'static dyn Step = Function::step;

fields! {
    Row {
        stage: Stage,
        function: Function,
        on_done: Stage,
        on_stop: Stage,
        on_abandon: Option<Stage>,
    }
}
implements! { Row: Clone + Copy + Debug + Send + Sync }
const _: fn(&Row, Next) -> Stage = Row::after;

fields! {
    StepInput {
        workflow: Workflow,
        stage: Stage,
        execution: String,
        input: Value,
        carried: Carried,
    }
}
implements! { StepInput: Clone + Debug + DeserializeOwned + Send + Serialize + Sync }

fields! { Carried { run: Value, crash: Option<Crash> } }
implements! { Carried: Clone + Debug + Default + DeserializeOwned + Send + Serialize + Sync }

fields! { Crash { stage: Stage, error: Value } }
implements! { Crash: Clone + Debug + DeserializeOwned + Send + Serialize + Sync }

fields! {
    StepOutput {
        next: Next,
        seconds: u64,
        why: Option<String>,
        run: Run,
        report: Option<Report>,
    }
}
implements! { StepOutput: Clone + Debug + DeserializeOwned + Send + Serialize + Sync }

variants! { Next { Done, Wait, Stop, Abandon } }
implements! {
    Next: Clone + Copy + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync
}
