//! Lambda, for one execution.

use std::sync::atomic::AtomicU32;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
use tokio::sync::Notify;
use usher_shared::metrics;
use usher_shared::run::Run;
use usher_shared::workflow::{Function, Host, StepInput, StepOutput, invoke};

use super::Happening;
use super::stack::LocalStack;
use super::wiring::{INVOCATION, Invocation};

/// More calls than most invocations make, so that a crash can come after any of them.
const LONGEST_FUSE: u32 = 12;

pub(super) struct Invoker<'a> {
    stack: &'a LocalStack,
    execution: usize,
    tally: Mutex<Tally>,
}

#[derive(Clone, Default)]
pub(super) struct Tally {
    pub invocations: usize,
    pub largest_state: usize,
    pub latest: Option<Run>,
}

#[derive(Clone, Copy)]
pub(super) struct Crashes {
    pub left: u32,
    pub after_working: bool,
}

impl<'a> Invoker<'a> {
    pub(super) fn new(stack: &'a LocalStack, execution: usize) -> Self {
        Self { stack, execution, tally: Mutex::default() }
    }

    pub(super) fn tally(&self) -> MutexGuard<'_, Tally> {
        self.tally.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether the script has this invocation crash, and if so whether after doing its work.
    fn scripted_crash(&self, function: Function) -> Option<bool> {
        let mut state = self.stack.state();
        let crashes = state.crashes.get_mut(function.name()).filter(|crashes| crashes.left > 0)?;
        crashes.left -= 1;
        Some(crashes.after_working)
    }

    /// `None` if the process dies on the way.
    async fn work(&self, function: Function, input: StepInput) -> Option<StepOutput> {
        let fuse =
            self.stack.wiring().wires().turmoil().and_then(|it| {
                (it.random.f64() < it.crash).then(|| it.random.u32(1..=LONGEST_FUSE))
            });
        let invocation = Arc::new(Invocation {
            execution: self.execution,
            fuse: AtomicU32::new(fuse.unwrap_or(0)),
            died: Notify::new(),
        });
        let cx = self.stack.context(function.name());
        tokio::select! {
            biased;
            () = invocation.died.notified() => None,
            output = INVOCATION.scope(invocation.clone(), invoke(&cx, function.step(), input)) => Some(output),
        }
    }
}

#[async_trait]
impl Host for Invoker<'_> {
    async fn invoke(&self, function: Function, input: StepInput) -> Result<StepOutput, String> {
        {
            let mut tally = self.tally();
            tally.largest_state = tally.largest_state.max(input.carried.run.to_string().len());
            tally.invocations += 1;
        }
        self.stack.catch_up();
        let crash = self.scripted_crash(function);
        let output = if crash == Some(false) { None } else { self.work(function, input).await };
        let Some(output) = output.filter(|_| crash.is_none()) else {
            self.stack.tell(Happening::Account {
                source: "Lambda".into(),
                text: format!("{} crashes", function.name()),
            });
            return Err("Runtime.ExitError".into());
        };
        let stage = format!("{} {}", output.run.workflow, output.run.stage);
        self.stack.state().states.entry(stage).or_insert_with(|| output.run.clone());
        let earlier = self.tally().latest.replace(output.run.clone());
        for note in output.run.ledger.notes_after(earlier.map_or(0, |run| run.ledger.noted)) {
            self.stack.tell(Happening::Note(note.kind, note.text.clone()));
        }
        self.stack.measure(&metrics::of_step(&output));
        Ok(output)
    }
}
