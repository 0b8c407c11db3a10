//! Lambda, for one execution.

use std::mem::discriminant;
use std::sync::atomic::AtomicU32;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use serde_json::json;
use tokio::sync::{Notify, OwnedSemaphorePermit};
use usher_shared::metrics;
use usher_shared::model::Time;
use usher_shared::run::{Run, Stage};
use usher_shared::workflow::{
    Carried, Crash, Function, Host, NO_ROOM, Next, StepInput, StepOutput, invoke, retry_delays,
    rows,
};

use super::LocalStack;
use super::limits::Breach;
use super::platform::delay;
use super::wiring::{INVOCATION, Invocation};
use crate::{Happening, Sabotage};

/// More calls than most invocations make, so that a crash can come after any of them.
const LONGEST_FUSE: u32 = 24;

const EXITED: &str = "Runtime.ExitError";
const TOO_LARGE: &str = "States.DataLimitExceeded";

/// What states add to an execution's bill and to its history.
struct States {
    transitions: u32,
    events: usize,
}

/// The execution's start and end count as transitions, as do the first state and the last.
const START_AND_END: States = States { transitions: 4, events: 6 };
/// A Task is entered, scheduled, started, succeeds and is left. A Choice is entered and left.
const TASK_AND_CHOICE: States = States { transitions: 2, events: 7 };
/// A Task is scheduled, started and fails.
const RETRY: States = States { transitions: 1, events: 3 };
const WAIT: States = States { transitions: 1, events: 2 };

pub(crate) struct Invoker<'a> {
    stack: &'a LocalStack,
    execution: usize,
    /// For one that was redriven, when it first started.
    started: Time,
    tally: Mutex<Tally>,
    ended: Notify,
}

#[derive(Clone, Default)]
pub(crate) struct Tally {
    pub history_events: usize,
    pub largest_state: usize,
    pub latest: Option<Run>,
    /// The state that it is in or is waiting to enter, and the crash that led there.
    pub position: Option<(Stage, Option<Crash>)>,
    pub crashed: bool,
    pub out_of_retries: Option<Stage>,
    /// The stage whose last invocation crashed.
    retrying: Option<Stage>,
    /// The stage whose state was too large.
    overflowed: Option<Stage>,
    /// The size in bytes of what the last step returned.
    state: usize,
    /// The first of each kind.
    pub breaches: Vec<Breach>,
}

#[derive(Clone, Copy)]
pub(crate) struct Crashes {
    pub left: u32,
    pub after_working: bool,
}

impl<'a> Invoker<'a> {
    pub(crate) fn new(
        stack: &'a LocalStack,
        execution: usize,
        started: Time,
        tally: Tally,
    ) -> Self {
        Self { stack, execution, started, tally: Mutex::new(tally), ended: Notify::new() }
    }

    /// Resolves if a limit ends the execution before it can report.
    pub(crate) async fn ended_by_a_limit(&self) {
        self.ended.notified().await;
    }

    async fn end(&self) {
        self.ended.notify_one();
        std::future::pending().await
    }

    /// Says whether there was a breach.
    fn note(&self, breach: Option<Breach>) -> bool {
        let breaches = &mut self.tally().breaches;
        let is_new =
            |breach: &Breach| !breaches.iter().any(|it| discriminant(it) == discriminant(breach));
        let new = breach.filter(is_new);
        breaches.extend(new);
        breach.is_some()
    }

    pub(crate) fn tally(&self) -> MutexGuard<'_, Tally> {
        self.tally.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether the script has this invocation crash, and if so whether after doing its work.
    fn scripted_crash(&self, function: Function) -> Option<bool> {
        let mut state = self.stack.state();
        let crashes = state.crashes.get_mut(function.name()).filter(|crashes| crashes.left > 0)?;
        crashes.left -= 1;
        Some(crashes.after_working)
    }

    async fn pass_through(&self, states: States) {
        self.tally().history_events += states.events;
        let events = self.tally().history_events;
        if self.note(Breach::of_history(events)) {
            self.end().await;
        }
        self.stack.wiring().wires().meters.transitions += u64::from(states.transitions);
        delay(self.stack.wiring().platform().transitions.charge(states.transitions)).await;
    }

    /// The states around the stages.
    pub(crate) async fn start_and_end(&self) {
        self.pass_through(START_AND_END).await;
    }

    /// Room in Lambda, which the Task state retries for.
    async fn room(&self) -> Option<OwnedSemaphorePermit> {
        let platform = self.stack.wiring().platform();
        let mut delays = retry_delays();
        loop {
            if let Some(room) = platform.lambda() {
                return Some(room);
            }
            self.stack.wiring().wires().meters.refused_invocations += 1;
            delay(Duration::from(delays.next()?).mul_f64(platform.chance())).await;
            self.pass_through(RETRY).await;
        }
    }

    /// Enters the Task state, or tries it again.
    async fn enter(&self, input: &StepInput) {
        let retry = {
            let mut tally = self.tally();
            tally.position = Some((input.stage, input.carried.crash.clone()));
            let caught = input.carried.crash.as_ref().map(|crash| crash.stage);
            tally.out_of_retries = tally.out_of_retries.or(caught);
            tally.retrying.take() == Some(input.stage)
        };
        self.pass_through(if retry { RETRY } else { TASK_AND_CHOICE }).await;
    }

    /// `Err` names the way in which the process died.
    async fn work(&self, function: Function, input: StepInput) -> Result<StepOutput, &'static str> {
        let doom = self.stack.wiring().wires().turmoil().and_then(|it| {
            (it.random.f64() < it.crash)
                .then(|| (it.random.u32(1..=LONGEST_FUSE), it.random.bool()))
        });
        let (fuse, dies_after_write) = doom.unwrap_or_default();
        let invocation = Arc::new(Invocation {
            execution: self.execution,
            fuse: AtomicU32::new(fuse),
            dies_after_write,
            died: Notify::new(),
        });
        let cx = self.stack.context(function.name());
        let step = INVOCATION.scope(invocation.clone(), invoke(&cx, function.step(), input));
        tokio::select! {
            biased;
            () = invocation.died.notified() => Err(EXITED),
            output = self.stack.run_function(function.name(), Box::pin(step)) => output.ok_or("Sandbox.Timedout"),
        }
    }

    /// Passes on what a step logged and measured.
    fn publish(&self, output: &StepOutput) {
        let run = &output.run;
        let stage = format!("{} {}", run.workflow, run.stage);
        self.stack.state().states.entry(stage).or_insert_with(|| run.clone());
        let row = rows(run.workflow).iter().find(|row| row.stage == run.stage);
        self.tally().position = row.map(|row| (row.next_stage(output), None));
        let earlier = self.tally().latest.replace(run.clone());
        for note in run.ledger.notes_after(earlier.map_or(0, |run| run.ledger.noted)) {
            self.stack.tell(Happening::Note(note.kind, note.text.clone()));
        }
        self.stack.measure(&metrics::of_step(output), Some(self.execution));
    }

    fn crash(&self, function: Function, stage: Stage) {
        let text = format!("{} crashes", function.name());
        self.stack.tell(Happening::Account { source: "Lambda".into(), text });
        let mut tally = self.tally();
        (tally.crashed, tally.retrying) = (true, Some(stage));
    }

    /// One attempt of a Task state.
    async fn attempt(
        &self,
        function: Function,
        input: StepInput,
    ) -> Result<StepOutput, &'static str> {
        let (stage, payload) = (input.stage, self.tally().state + input.input.to_string().len());
        self.enter(&input).await;
        if self.note(Breach::of_state(payload)) {
            return Err(TOO_LARGE);
        }
        let room = self.room().await.ok_or(NO_ROOM)?;
        self.stack.catch_up();
        let output = match self.scripted_crash(function) {
            None => self.work(function, input).await,
            Some(true) => self.work(function, input).await.and(Err(EXITED)),
            Some(false) => Err(EXITED),
        };
        drop(room);
        let mut output = output.inspect_err(|_| self.crash(function, stage))?;
        if let Some(Sabotage::Output(rewrite)) = self.stack.wiring().sabotage() {
            rewrite(&mut output);
        }
        let size = serde_json::to_vec(&output).map_or(0, |json| json.len());
        if self.note(Breach::of_state(size)) {
            return Err(TOO_LARGE);
        }
        {
            let mut tally = self.tally();
            (tally.state, tally.largest_state) = (size, tally.largest_state.max(size));
        }
        self.publish(&output);
        self.note(output.report.as_ref().and_then(Breach::of_report));
        if output.next == Next::Wait {
            self.pass_through(WAIT).await;
        }
        Ok(output)
    }

    /// The state machine's last resort: it completes the hook from the input alone, and fails.
    async fn release_without_state(&self, mut input: StepInput) {
        (input.carried, self.tally().state) = (Carried::default(), 0);
        while let Ok(output @ StepOutput { next: Next::Wait, .. }) =
            self.attempt(Function::ReleaseHook, input.clone()).await
        {
            delay(Duration::from_secs(output.seconds)).await;
            input.carried.run = json!(output.run);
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
        // The loop retries every error, and the state machine does not retry this one.
        if self.tally().overflowed == Some(stage) {
            return Err(TOO_LARGE.into());
        }
        if let Some(Sabotage::Input(rewrite)) = self.stack.wiring().sabotage() {
            rewrite(&mut input);
        }
        let release = (stage == Stage::ReleaseHook).then(|| input.clone());
        let output = self.attempt(function, input).await;
        if matches!(output, Err(TOO_LARGE)) {
            self.tally().overflowed = Some(stage);
            if let Some(input) = release {
                self.release_without_state(input).await;
            }
        }
        Ok(output?)
    }
}
