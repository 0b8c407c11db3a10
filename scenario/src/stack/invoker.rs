//! Runs one execution's Task states as Lambda invocations, with retries, crashes and limits.

use std::mem::discriminant;
use std::sync::atomic::AtomicU32;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use serde_json::json;
use tokio::sync::{Notify, OwnedSemaphorePermit};
use usher_shared::execution::{
    Branch, Carried, Crash, Function, Host, NO_ROOM, Stage, State, StepInput, StepOutput, invoke,
    retry_delays, routes,
};
use usher_shared::metrics;
use usher_shared::model::Time;

use super::LocalStack;
use super::faults::{INVOCATION, Invocation};
use super::limits::LimitViolation;
use super::notifications::LocalPublisher;
use super::platform::delay;
use crate::{Sabotage, TimelineEvent};
use usher_shared::notify::Notifier;

/// More than most invocations make, so that a random crash can follow any of their calls.
const MAX_CALLS_UNTIL_CRASH: u32 = 24;

const EXITED: &str = "Runtime.ExitError";
const TOO_LARGE: &str = "States.DataLimitExceeded";

/// What some states add to an execution's billed transitions and to its history.
struct StateCost {
    transitions: u32,
    events: usize,
}

/// The execution's start and end count as transitions, as do the first state and the last.
const START_AND_END: StateCost = StateCost { transitions: 4, events: 6 };
/// A Task is entered, scheduled, started, succeeds and is left. A Choice is entered and left.
const TASK_AND_CHOICE: StateCost = StateCost { transitions: 2, events: 7 };
/// A Task is scheduled, started and fails.
const RETRY: StateCost = StateCost { transitions: 1, events: 3 };
const WAIT: StateCost = StateCost { transitions: 1, events: 2 };

pub(crate) struct Invoker<'a> {
    stack: &'a LocalStack,
    execution: usize,
    /// When the execution started. A redrive keeps the original time.
    started: Time,
    progress: Mutex<ExecutionProgress>,
    ended: Notify,
}

#[derive(Clone, Default)]
pub(crate) struct ExecutionProgress {
    pub history_events: usize,
    pub largest_state: usize,
    pub latest: Option<State>,
    /// The stage that the execution is in or will enter next, and the crash that led there, if any.
    pub position: Option<(Stage, Option<Crash>)>,
    pub crashed: bool,
    pub out_of_retries: Option<Stage>,
    /// The stage whose last invocation crashed.
    retrying: Option<Stage>,
    /// The stage whose state was too large.
    overflowed: Option<Stage>,
    /// The size in bytes of what the last step returned.
    state: usize,
    /// The first violation of each limit.
    pub violations: Vec<LimitViolation>,
}

impl<'a> Invoker<'a> {
    pub(crate) fn new(
        stack: &'a LocalStack,
        execution: usize,
        started: Time,
        progress: ExecutionProgress,
    ) -> Self {
        Self { stack, execution, started, progress: Mutex::new(progress), ended: Notify::new() }
    }

    /// Resolves if a limit ends the execution before it can report.
    pub(crate) async fn ended_by_a_limit(&self) {
        self.ended.notified().await;
    }

    async fn end(&self) {
        self.ended.notify_one();
        std::future::pending().await
    }

    /// Records a violation unless that limit was already broken. Returns whether there is one.
    fn record_violation(&self, violation: Option<LimitViolation>) -> bool {
        let violations = &mut self.progress().violations;
        let is_new = |violation: &LimitViolation| {
            !violations.iter().any(|it| discriminant(it) == discriminant(violation))
        };
        let new = violation.filter(is_new);
        violations.extend(new);
        violation.is_some()
    }

    pub(crate) fn progress(&self) -> MutexGuard<'_, ExecutionProgress> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether the script has this invocation crash, and if so whether after doing its work.
    fn scripted_crash(&self, function: Function) -> Option<bool> {
        let mut state = self.stack.state();
        let crashes = state.crashes.get_mut(function.name()).filter(|crashes| crashes.left > 0)?;
        crashes.left -= 1;
        Some(crashes.after_working)
    }

    async fn charge(&self, states: StateCost) {
        self.progress().history_events += states.events;
        let events = self.progress().history_events;
        if self.record_violation(LimitViolation::of_history(events)) {
            self.end().await;
        }
        self.stack.interceptor().recorder().meters.transitions += u64::from(states.transitions);
        delay(self.stack.interceptor().platform().transitions.charge(states.transitions)).await;
    }

    /// Counts the states that come before the first stage and after the last.
    pub(crate) async fn start_and_end(&self) {
        self.charge(START_AND_END).await;
    }

    /// Waits for free Lambda concurrency, retrying as the Task state does. `None` if it gives up.
    async fn wait_for_permit(&self) -> Option<OwnedSemaphorePermit> {
        let platform = self.stack.interceptor().platform();
        let mut delays = retry_delays();
        loop {
            if let Some(permit) = platform.try_lambda_permit() {
                return Some(permit);
            }
            self.stack.interceptor().recorder().meters.refused_invocations += 1;
            delay(Duration::from(delays.next()?).mul_f64(platform.random_fraction())).await;
            self.charge(RETRY).await;
        }
    }

    /// Enters the Task state, or tries it again.
    async fn enter(&self, input: &StepInput) {
        let retry = {
            let mut progress = self.progress();
            progress.position = Some((input.stage, input.carried.crash.clone()));
            let caught = input.carried.crash.as_ref().map(|crash| crash.stage);
            progress.out_of_retries = progress.out_of_retries.or(caught);
            progress.retrying.take() == Some(input.stage)
        };
        self.charge(if retry { RETRY } else { TASK_AND_CHOICE }).await;
    }

    /// Runs the step. `Err` is Lambda's error name if the function crashes or times out.
    async fn run_step(
        &self,
        function: Function,
        input: StepInput,
    ) -> Result<StepOutput, &'static str> {
        let crash_plan = self.stack.interceptor().faults().active_injection().and_then(|it| {
            (it.random.f64() < it.crash)
                .then(|| (it.random.u32(1..=MAX_CALLS_UNTIL_CRASH), it.random.bool()))
        });
        let (calls_until_crash, crashes_after_write) = crash_plan.unwrap_or_default();
        let invocation = Arc::new(Invocation {
            execution: self.execution,
            calls_until_crash: AtomicU32::new(calls_until_crash),
            crashes_after_write,
            crashed: Notify::new(),
        });
        let cx = self.stack.context(function.name());
        let step = INVOCATION.scope(invocation.clone(), async {
            let output = invoke(&cx, function.handler(), input).await;
            if function == Function::Report {
                let publisher = LocalPublisher { stack: self.stack, function: function.name() };
                Box::pin(Notifier::new(&publisher, Default::default()).after_step(&cx, &output))
                    .await;
            }
            output
        });
        tokio::select! {
            biased;
            () = invocation.crashed.notified() => Err(EXITED),
            output = self.stack.run_function(function.name(), Box::pin(step)) => output.ok_or("Sandbox.Timedout"),
        }
    }

    /// Copies a step's notes to the timeline, and publishes its metrics.
    fn publish(&self, output: &StepOutput) {
        let (state, execution) = (&output.state, &output.state.execution);
        let (workflow, stage) = (execution.workflow, execution.stage());
        self.stack
            .state()
            .states
            .entry(format!("{workflow} {stage}"))
            .or_insert_with(|| state.clone());
        let route = routes(workflow).iter().find(|route| route.stage == stage);
        self.progress().position = route.map(|route| (route.next_stage(output), None));
        let earlier = self.progress().latest.replace(state.clone());
        for note in execution.notes_after(earlier.map_or(0, |it| it.execution.note_count())) {
            self.stack.add_to_timeline(TimelineEvent::Note(note.kind, note.text.clone()));
        }
        self.stack.measure(&metrics::of_invocation(output), Some(self.execution));
    }

    fn crash(&self, function: Function, stage: Stage) {
        let text = format!("{} crashes", function.name());
        self.stack.add_to_timeline(TimelineEvent::Account { source: "Lambda".into(), text });
        let mut progress = self.progress();
        (progress.crashed, progress.retrying) = (true, Some(stage));
    }

    /// One attempt of a Task state.
    async fn attempt(
        &self,
        function: Function,
        input: StepInput,
    ) -> Result<StepOutput, &'static str> {
        let (stage, payload) = (input.stage, self.progress().state + input.input.to_string().len());
        self.enter(&input).await;
        if self.record_violation(LimitViolation::of_state(payload)) {
            return Err(TOO_LARGE);
        }
        let permit = self.wait_for_permit().await.ok_or(NO_ROOM)?;
        self.stack.copy_account_notes();
        let output = match self.scripted_crash(function) {
            None => self.run_step(function, input).await,
            Some(true) => self.run_step(function, input).await.and(Err(EXITED)),
            Some(false) => Err(EXITED),
        };
        drop(permit);
        let mut output = output.inspect_err(|_| self.crash(function, stage))?;
        if let Some(Sabotage::Output(rewrite)) = self.stack.interceptor().sabotage() {
            rewrite(&mut output);
        }
        let size = serde_json::to_vec(&output).map_or(0, |json| json.len());
        if self.record_violation(LimitViolation::of_state(size)) {
            return Err(TOO_LARGE);
        }
        {
            let mut progress = self.progress();
            (progress.state, progress.largest_state) = (size, progress.largest_state.max(size));
        }
        self.publish(&output);
        self.record_violation(output.report.as_ref().and_then(LimitViolation::of_report));
        if output.next == Branch::Wait || output.seconds > 0 {
            self.charge(WAIT).await;
        }
        Ok(output)
    }

    /// What the state machine does when the state is too large even for `release-hook`: it
    /// completes the hook from the input alone, and then fails.
    async fn release_without_state(&self, mut input: StepInput) {
        (input.carried, self.progress().state) = (Carried::default(), 0);
        while let Ok(output @ StepOutput { next: Branch::Wait, .. }) =
            self.attempt(Function::ReleaseHook, input.clone()).await
        {
            delay(Duration::from_secs(output.seconds)).await;
            input.carried.run = json!(output.state);
        }
        self.end().await
    }
}

#[async_trait]
impl Host for Invoker<'_> {
    fn started(&self) -> Option<Time> {
        Some(self.started)
    }

    async fn invoke(&self, function: Function, mut input: StepInput) -> Result<StepOutput, String> {
        let stage = input.stage;
        // `run_locally` retries every error, but Step Functions does not retry this one. So the
        // retries fail here without running the step.
        if self.progress().overflowed == Some(stage) {
            return Err(TOO_LARGE.into());
        }
        if let Some(Sabotage::Input(rewrite)) = self.stack.interceptor().sabotage() {
            rewrite(&mut input);
        }
        let release = (stage == Stage::ReleaseHook).then(|| input.clone());
        let output = self.attempt(function, input).await;
        if matches!(output, Err(TOO_LARGE)) {
            self.progress().overflowed = Some(stage);
            if let Some(input) = release {
                self.release_without_state(input).await;
            }
        }
        Ok(output?)
    }
}
