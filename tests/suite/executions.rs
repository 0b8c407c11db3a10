//! Executions that a person starts or redrives in the console, with any input and at any time.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use aws_smithy_async::time::TimeSource;
use serde_json::{Value, json};
use usher_shared::aws::{Aws, offline_config};
use usher_shared::execution::{
    Branch, Carried, Context, Function, Host, Stage, StepInput, StepOutput, invoke, run_locally,
};
use usher_shared::model::{Code, Report, Stack, Workflow};
use usher_shared::store::Store;
use usher_sim::{Sim, TokioClock};

use crate::support::read;

const ID: &str = "i-0a1a1a1a";
const OTHER: &str = "i-0b2b2b2b";
const DAYS_14: u64 = 14 * 24 * 3600;

const ACCOUNT: &str = "
title: Two members
account:
  load_balancers: [{name: public}]
  target_groups:
    - name: web
      load_balancer: public
      draining: 30s
      targets: [i-0a1a1a1a, i-0b2b2b2b]
      tags: {usher:managed-by: usher, usher:members: any}
  groups:
    - name: web
      tags: {usher:managed-by: usher, usher:balancers: web}
      hooks: [{name: usher-terminate, on: terminate}, {name: backup, on: terminate}]
  instances: [{id: i-0a1a1a1a, group: web}, {id: i-0b2b2b2b, group: web}]
";

/// The functions' clock, which a test can move on without the account's.
#[derive(Clone, Debug)]
struct Clock(tokio::time::Instant, Arc<AtomicU64>);

impl TimeSource for Clock {
    fn now(&self) -> SystemTime {
        let ahead = Duration::from_secs(1_000_000 + self.1.load(Ordering::Relaxed));
        SystemTime::UNIX_EPOCH + ahead + self.0.elapsed()
    }
}

struct Deployed {
    sim: Sim,
    cx: Context,
    clock: Clock,
}

#[async_trait]
impl Host for Deployed {
    async fn invoke(&self, function: Function, input: StepInput) -> Result<StepOutput, String> {
        Ok(invoke(&self.cx, function.handler(), input).await)
    }
}

/// Stands in for `resolve` once, with what it answered before the execution was stopped.
struct Redriven<'a>(&'a Deployed, std::sync::Mutex<Option<StepOutput>>);

#[async_trait]
impl Host for Redriven<'_> {
    async fn invoke(&self, function: Function, input: StepInput) -> Result<StepOutput, String> {
        let stored = self.1.lock().expect("not poisoned").take();
        match stored {
            Some(output) => Ok(output),
            None => self.0.invoke(function, input).await,
        }
    }
}

impl Deployed {
    fn new() -> Self {
        let scenario = read(ACCOUNT);
        let sim = scenario
            .open_account(chrono::DateTime::UNIX_EPOCH, Arc::new(TokioClock::start()))
            .expect("an account");
        let clock = Clock(tokio::time::Instant::now(), Arc::default());
        let config = offline_config(&sim.region(), "test", sim.http_client(), clock.clone());
        let (aws, store) = (Aws::without_retries(&config), Store::in_memory());
        let cx = Context { aws, store, stack: Some(Stack::default()), features: Vec::new() };
        Self { sim, cx, clock }
    }

    fn apply(&self, action: Value) {
        self.sim.apply(&serde_json::from_value(action).expect("an action")).expect("applicable");
    }

    fn skip(&self, seconds: u64) {
        self.clock.1.fetch_add(seconds, Ordering::Relaxed);
    }

    fn writes(&self) -> Vec<String> {
        let calls = self.sim.calls_since(0).into_iter();
        calls.map(|call| call.action).filter(|action| !action.starts_with("Describe")).collect()
    }

    async fn step(&self, function: Function, stage: Stage, run: Value) -> StepOutput {
        let input = StepInput {
            workflow: Workflow::Deregister,
            stage,
            execution: "stopped".into(),
            input: json!({"instance_id": ID}),
            carried: Carried { run, crash: None },
        };
        invoke(&self.cx, function.handler(), input).await
    }

    /// A removal that has passed every check, and is stopped before its write.
    async fn stopped_removal(&self) -> StepOutput {
        let output = self.step(Function::Resolve, Stage::Resolve, Value::Null).await;
        assert_eq!(output.next, Branch::Done);
        output
    }

    async fn redrive(&self, stopped: StepOutput) -> Report {
        let host = Redriven(self, Some(stopped).into());
        run_locally(&host, Workflow::Deregister, "stopped", &json!({"instance_id": ID})).await
    }

    async fn terminate(&self, hook: &str) -> Report {
        self.apply(json!({"scale_in": {"group": "web", "instance": ID}}));
        tokio::time::sleep(Duration::from_secs(10)).await;
        let input = json!({"instance_id": ID, "hook": {"group": "web", "name": hook}});
        run_locally(self, Workflow::Terminate, "typed", &input).await
    }
}

fn code(report: &Report) -> Option<Code> {
    report.error.as_ref().map(|error| error.code)
}

#[tokio::test(start_paused = true)]
async fn another_systems_hook_gets_no_heartbeat_and_no_completion() {
    let stack = Deployed::new();
    let report = stack.terminate("backup").await;
    assert_eq!((code(&report), stack.writes()), (Some(Code::NotManaged), vec![]));
    assert!(report.error.is_some_and(|error| error.message.starts_with("hook.name: \"backup\"")));
}

#[tokio::test(start_paused = true)]
async fn the_stacks_own_hook_is_completed_also_for_a_group_that_has_not_opted_in() {
    let stack = Deployed::new();
    stack.apply(json!({"set_tags": {"group": "web", "tags": {"usher:managed-by": null}}}));
    let report = stack.terminate("usher-terminate").await;
    assert_eq!((code(&report), stack.writes()), (None, vec!["CompleteLifecycleAction".into()]));
}

#[tokio::test(start_paused = true)]
async fn a_redriven_removal_goes_ahead_if_nothing_has_changed() {
    for idle in [300, DAYS_14] {
        let stack = Deployed::new();
        let stopped = stack.stopped_removal().await;
        stack.skip(idle);
        let report = stack.redrive(stopped).await;
        assert_eq!((code(&report), stack.writes()), (None, vec!["DeregisterTargets".into()]));
    }
}

#[tokio::test(start_paused = true)]
async fn a_redriven_removal_looks_again_before_it_writes() {
    let changes = [
        (json!({"remove_target": {"balancer": "web", "instance": OTHER}}), Code::BelowMinHealthy),
        (json!({"set_tags": {"group": "web", "tags": {"usher:mode": "off"}}}), Code::NotManaged),
    ];
    for ((change, refusal), idle) in changes.iter().flat_map(|it| [(it, 300), (it, DAYS_14)]) {
        let stack = Deployed::new();
        let stopped = stack.stopped_removal().await;
        stack.apply(change.clone());
        stack.skip(idle);
        let report = stack.redrive(stopped).await;
        assert_eq!((code(&report), stack.writes()), (Some(*refusal), vec![]), "{change}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_redriven_removal_yields_to_a_registration_that_started_after_it() {
    for idle in [300, DAYS_14] {
        let stack = Deployed::new();
        let stopped = stack.stopped_removal().await;
        stack.skip(60);
        let later =
            run_locally(&stack, Workflow::Register, "later", &json!({"instance_id": ID})).await;
        assert_eq!(code(&later), None);
        stack.skip(idle);
        let report = stack.redrive(stopped).await;
        assert_eq!((code(&report), stack.writes()), (Some(Code::Superseded), vec![]));
    }
}

#[tokio::test(start_paused = true)]
async fn a_redrive_on_a_machine_with_no_way_back_to_resolve_stops_without_a_write() {
    let stack = Deployed::new();
    let stopped = stack.stopped_removal().await;
    stack.skip(DAYS_14);
    let first = stack.step(Function::Deregister, Stage::Deregister, json!(stopped.state)).await;
    assert_eq!(first.next, Branch::Wait);
    let second = stack.step(Function::Deregister, Stage::Deregister, json!(first.state)).await;
    assert_eq!(
        (second.next, code(&second.state.report())),
        (Branch::Stop, Some(Code::Interrupted))
    );
    assert_eq!(stack.writes(), [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn a_request_counts_from_the_start_of_its_execution_and_not_from_its_first_step() {
    let stack = Deployed::new();
    let started = format!("{}", stack.cx.aws.now()).replace('Z', ".250Z");
    stack.skip(30);
    run_locally(&stack, Workflow::Register, "later", &json!({"instance_id": ID})).await;
    let output = stack.step(Function::Resolve, Stage::Resolve, started.into()).await;
    assert_eq!(code(&output.state.report()), Some(Code::Superseded));
}
