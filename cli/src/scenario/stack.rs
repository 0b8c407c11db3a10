//! The deployed stack, in one process: the real intake and steps over the real SDK, with tasks for
//! executions and a table in memory.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use aws_smithy_async::time::TimeSource;
use serde_json::Value;
use tokio::sync::Notify;
use tokio::time::Instant;
use usher_shared::aws::executions::Launcher;
use usher_shared::aws::{Aws, AwsError, offline_config};
use usher_shared::intake::{Handled, Intake};
use usher_shared::model::{Code, Feature, Stack, Time, Trigger, Workflow};
use usher_shared::run::Run;
use usher_shared::steps::Context;
use usher_shared::store::{MemoryTable, Store};
use usher_shared::workflow::{Function, Host, StepInput, StepOutput, invoke, run_locally};
use usher_sim::Sim;

use super::{Execution, Happening, Moment};

/// Lambda tries a failed asynchronous invocation again after one minute, and after two more.
const EVENT_RETRIES: [Duration; 2] = [Duration::from_secs(60), Duration::from_secs(120)];

#[derive(Clone)]
pub(super) struct LocalStack(Arc<Shared>);

struct Shared {
    sim: Sim,
    clock: VirtualClock,
    table: MemoryTable,
    features: Vec<Feature>,
    state: Mutex<State>,
    idle: Notify,
}

#[derive(Default)]
pub(super) struct State {
    contexts: BTreeMap<&'static str, Context>,
    pub names: BTreeSet<(Workflow, String)>,
    pub crashes: BTreeMap<String, Crashes>,
    /// `None` while running.
    pub executions: Vec<Option<Execution>>,
    pub timeline: Vec<Moment>,
    notes_copied: usize,
    busy: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Crashes {
    pub left: u32,
    pub after_working: bool,
}

/// Tokio's clock, which stands still in a paused runtime until every task sleeps.
#[derive(Clone, Copy, Debug)]
pub(super) struct VirtualClock {
    pub epoch: SystemTime,
    pub start: Instant,
}

impl TimeSource for VirtualClock {
    fn now(&self) -> SystemTime {
        self.epoch + self.start.elapsed()
    }
}

impl LocalStack {
    pub(super) fn new(sim: Sim, clock: VirtualClock, features: Vec<Feature>) -> Self {
        Self(Arc::new(Shared {
            sim,
            clock,
            table: MemoryTable::default(),
            features,
            state: Mutex::default(),
            idle: Notify::new(),
        }))
    }

    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        self.0.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn copy_of_table(&self) -> Store {
        Store::new(self.0.table.copy())
    }

    pub(super) fn is_busy(&self) -> bool {
        self.state().busy > 0
    }

    pub(super) async fn became_idle(&self) {
        self.0.idle.notified().await;
    }

    /// Adds what the account has had to say since the last time, so that causes come before effects.
    pub(super) fn catch_up(&self) {
        let mut state = self.state();
        let notes = self.0.sim.notes_since(state.notes_copied);
        state.notes_copied += notes.len();
        let moments = notes.into_iter().map(|note| Moment {
            at: note.at,
            what: Happening::Account { source: note.source, text: note.text },
        });
        state.timeline.extend(moments);
    }

    pub(super) fn tell(&self, what: Happening) {
        let at = self.0.clock.start.elapsed();
        self.state().timeline.push(Moment { at, what });
    }

    /// Each function signs with its own name, so that the account can tell who called.
    fn context(&self, function: &'static str) -> Context {
        let Shared { sim, clock, table, features, .. } = &*self.0;
        let new = || Context {
            aws: Aws::without_retries(&offline_config(
                &sim.region(),
                function,
                sim.http_client(),
                *clock,
            )),
            store: Store::new(table.clone()),
            stack: Some(Stack::default()),
            features: features.clone(),
        };
        self.state().contexts.entry(function).or_insert_with(new).clone()
    }

    fn spawn(&self, work: impl Future<Output = ()> + Send + 'static) {
        self.state().busy += 1;
        let stack = self.clone();
        tokio::spawn(async move {
            // A task of its own, so that a panic leaves an unfinished execution and not a hang.
            let _ = tokio::spawn(work).await;
            stack.state().busy -= 1;
            stack.0.idle.notify_one();
        });
    }

    pub(super) fn deliver(&self, payload: Value) {
        let stack = self.clone();
        self.spawn(async move {
            let cx = stack.context(if payload["source"] == "aws.ec2" {
                "on-state-change"
            } else {
                "on-lifecycle"
            });
            let intake = Intake {
                stack: &Stack::default(),
                aws: &cx.aws,
                store: &cx.store,
                launcher: &stack,
            };
            let mut answer = intake.receive(&payload).await;
            for delay in EVENT_RETRIES {
                if answer.as_ref().is_err_and(|failure| failure.code != Code::InvalidInput) {
                    tokio::time::sleep(delay).await;
                    answer = intake.receive(&payload).await;
                }
            }
            for handled in answer
                .map_or_else(|failure| vec![Handled::Failed(failure)], |receipt| receipt.events)
            {
                match handled {
                    Handled::Failed(failure) => stack.tell(Happening::Rejected(failure)),
                    Handled::Ignored { reason, routine: false } => {
                        stack.tell(Happening::Ignored(reason))
                    }
                    Handled::Ignored { .. } | Handled::Started { .. } => {}
                }
            }
        });
    }

    pub(super) fn start_by_hand(&self, workflow: Workflow, input: &Value) {
        let name = format!("by-hand-{}", self.state().executions.len());
        self.execute(workflow, &name, input);
    }

    fn execute(&self, workflow: Workflow, name: &str, input: &Value) -> String {
        let sim = &self.0.sim;
        let arn = format!(
            "arn:aws:states:{}:{}:execution:{}-{workflow}:{name}",
            sim.region(),
            sim.account_id(),
            Stack::default()
        );
        let run = Run::new(workflow, &arn, input, Time(0));
        let trigger = run.request.as_ref().map_or(Trigger::Manual, |request| request.trigger);
        let about = run.ending.is_none().then(|| format!(" for {} ({trigger})", run.subject()));
        self.catch_up();
        self.tell(Happening::Started(format!("starts {workflow}{}", about.unwrap_or_default())));
        let index = {
            let executions = &mut self.state().executions;
            executions.push(None);
            executions.len() - 1
        };
        let (stack, execution, input) = (self.clone(), arn.clone(), input.clone());
        self.spawn(async move {
            let started = stack.0.clock.start.elapsed();
            let host = Invoker { stack: &stack, tally: Mutex::default() };
            let report = run_locally(&host, workflow, &execution, &input).await;
            let Tally { invocations, largest_state, .. } =
                host.tally.into_inner().unwrap_or_else(PoisonError::into_inner);
            let ended = stack.0.clock.start.elapsed();
            stack.state().executions[index] =
                Some(Execution { started, ended, report, invocations, largest_state });
            stack.tell(Happening::Ended(index));
        });
        arn
    }

    /// Whether this invocation is to crash, and if so whether after doing its work.
    fn crash(&self, function: Function) -> Option<bool> {
        let mut state = self.state();
        let crashes = state.crashes.get_mut(function.name()).filter(|crashes| crashes.left > 0)?;
        crashes.left -= 1;
        Some(crashes.after_working)
    }
}

#[async_trait]
impl Launcher for LocalStack {
    async fn start(
        &self,
        workflow: Workflow,
        name: &str,
        input: &Value,
    ) -> Result<Option<String>, AwsError> {
        let new = self.state().names.insert((workflow, name.into()));
        Ok(new.then(|| self.execute(workflow, name, input)))
    }
}

/// Lambda, for one execution.
struct Invoker<'a> {
    stack: &'a LocalStack,
    tally: Mutex<Tally>,
}

#[derive(Default)]
struct Tally {
    invocations: usize,
    largest_state: usize,
    notes: usize,
}

#[async_trait]
impl Host for Invoker<'_> {
    async fn invoke(&self, function: Function, input: StepInput) -> Result<StepOutput, String> {
        let tally = || self.tally.lock().unwrap_or_else(PoisonError::into_inner);
        let (stack, size) = (self.stack, input.carried.run.to_string().len());
        let largest = tally().largest_state.max(size);
        tally().largest_state = largest;
        tally().invocations += 1;
        stack.catch_up();
        let crash = stack.crash(function);
        if crash != Some(false) {
            let output = invoke(&stack.context(function.name()), function.step(), input).await;
            if crash.is_none() {
                let seen = std::mem::replace(&mut tally().notes, output.run.ledger.noted);
                output
                    .run
                    .ledger
                    .notes_after(seen)
                    .iter()
                    .for_each(|note| stack.tell(Happening::Note(note.kind, note.text.clone())));
                return Ok(output);
            }
        }
        stack.tell(Happening::Account {
            source: "Lambda".into(),
            text: format!("{} crashes", function.name()),
        });
        Err("Runtime.ExitError".into())
    }
}
