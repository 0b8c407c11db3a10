use async_trait::async_trait;
use serde_json::{Value, json};
use usher_shared::model::{Code, Failure, Outcome, Span, Workflow};
use usher_shared::run::{Ending, Run, Stage};
use usher_shared::steps::{Context, Flow, Register, Resolve, Step, Trouble};
use usher_shared::workflow::{
    Carried, Function, Host, Next, StepInput, StepOutput, invoke, run_locally,
};
use usher_sim::{Call, Sim};

use crate::{INSTANCE, account};

fn request() -> Value {
    json!({"instance_id": INSTANCE, "balancers": ["web"]})
}

fn step_input(stage: Stage, run: Value) -> StepInput {
    StepInput {
        workflow: Workflow::Register,
        stage,
        execution: "outside".into(),
        input: request(),
        carried: Carried { run, crash: None },
    }
}

fn writes(sim: &Sim) -> Vec<String> {
    sim.calls().iter().filter(|call| call.write).map(Call::summary).collect()
}

/// Waits until the execution is 20 seconds old.
struct Delay;

#[async_trait]
impl Step for Delay {
    async fn run(&self, _: &Context, run: &mut Run) -> Result<Flow, Trouble> {
        let until = run.started + Span(20);
        if run.now < until {
            return Ok(Flow::Wait { until, why: "the delay".into() });
        }
        run.saw("the delay is over");
        Ok(Flow::Done)
    }
}

struct Refuse;

#[async_trait]
impl Step for Refuse {
    async fn run(&self, _: &Context, run: &mut Run) -> Result<Flow, Trouble> {
        Err(Failure::invalid(format!("{} is not on our list", run.request()?.instance)).into())
    }
}

/// Runs Usher's steps, with another in place of `enable-zone`.
struct InPlaceOfEnableZone(Context, &'static dyn Step);

#[async_trait]
impl Host for InPlaceOfEnableZone {
    async fn invoke(&self, function: Function, input: StepInput) -> Result<StepOutput, String> {
        let step = if function == Function::EnableZone { self.1 } else { function.step() };
        Ok(invoke(&self.0, step, input).await)
    }
}

#[tokio::test(start_paused = true)]
async fn a_step_of_its_own_waits_and_ends_through_the_wrapper() {
    let (_, cx) = account();
    let resolved = invoke(&cx, &Resolve, step_input(Stage::Resolve, Value::Null)).await;

    let first = invoke(&cx, &Delay, step_input(Stage::Register, json!(resolved.run))).await;
    assert_eq!((first.next, first.seconds), (Next::Wait, 20));
    assert_eq!(first.why.as_deref(), Some("the delay"));

    let second = invoke(&cx, &Delay, step_input(Stage::Register, json!(first.run))).await;
    assert_eq!((second.next, second.run.ending), (Next::Done, None));
    assert!(second.run.ledger.notes.iter().any(|note| note.text == "the delay is over"));
}

#[tokio::test(start_paused = true)]
async fn the_wrapper_records_the_failure_of_a_step_of_its_own() {
    let (_, cx) = account();
    let output = invoke(&cx, &Refuse, step_input(Stage::Resolve, Value::Null)).await;
    let failure = Failure::invalid("i-0a1a1a1a is not on our list");
    assert_eq!((output.next, output.run.ending), (Next::Stop, Some(Ending::Failed(failure))));
}

#[tokio::test(start_paused = true)]
async fn a_host_of_its_own_runs_a_workflow() {
    let (sim, cx) = account();

    let host = InPlaceOfEnableZone(cx.clone(), &Refuse);
    let report = run_locally(&host, Workflow::Register, "refused", &request()).await;
    assert_eq!(report.error.map(|error| error.code), Some(Code::InvalidInput));
    assert!(writes(&sim).is_empty());

    let host = InPlaceOfEnableZone(cx, &Delay);
    let report = run_locally(&host, Workflow::Register, "delayed", &request()).await;
    assert_eq!((report.outcome, report.changed), (Outcome::Succeeded, true));
    assert_eq!(sim.snapshot().balancers["elb/web"].targets[INSTANCE], "healthy");
}

#[tokio::test(start_paused = true)]
async fn ushers_steps_run_without_the_wrapper() {
    let (sim, cx) = account();
    let mut run = Run::new(Workflow::Register, "outside", &request(), cx.aws.now());
    run.deadline = run.now + Span(600);
    assert_eq!(Resolve.run(&cx, &mut run).await.expect("resolved"), Flow::Done);
    assert_eq!(run.plan.seats.len(), 1);

    run.stage = Stage::Register;
    while let Flow::Wait { until, .. } = Register.run(&cx, &mut run).await.expect("no error") {
        assert!(until <= run.deadline);
        tokio::time::sleep(std::time::Duration::from_secs((until - run.now).0)).await;
        run.now = until;
    }
    assert_eq!(writes(&sim), ["RegisterInstancesWithLoadBalancer web i-0a1a1a1a"]);
    assert_eq!(sim.snapshot().balancers["elb/web"].targets[INSTANCE], "healthy");
    assert!(run.report().changed);
}
