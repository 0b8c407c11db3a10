//! The deployed stack, in one process: the real intake and steps over the real SDK, with tasks for
//! executions and a table in memory.

pub(crate) mod clock;
mod executions;
pub(crate) mod invoker;
pub(crate) mod limits;
pub(crate) mod platform;
pub(crate) mod sabotage;
mod starter;
mod table;
pub(crate) mod wiring;

use std::collections::{BTreeMap, BTreeSet};
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use aws_smithy_async::time::TimeSource;
use clock::VirtualClock;
use executions::Unfinished;
use invoker::Crashes;
use limits::FUNCTION_TIMEOUT;
use platform::Platform;
use serde_json::Value;
use starter::Starter;
use table::TappedTable;
use tokio::sync::Notify;
use usher_shared::aws::{Aws, AwsError, offline_config};
use usher_shared::intake::{Handled, Intake};
use usher_shared::metrics::{self, Measurements, Metric};
use usher_shared::model::{Code, Failure, Feature, NoteKind, Pauses, Span, Stack, Time, Workflow};
use usher_shared::run::Run;
use usher_shared::steps::Context;
use usher_shared::store::{MemoryTable, Store};
use usher_shared::sweep::{SWEEP_TIME, Sweep};
use usher_sim::Sim;
use wiring::Wiring;

use crate::playback::{Alarm, Details};
use crate::{Execution, Happening, Moment, Sabotage, ScenarioFile};

/// Lambda tries a failed asynchronous invocation again after one minute, and after two more.
const EVENT_RETRIES: [Duration; 2] = [Duration::from_secs(60), Duration::from_secs(120)];

#[derive(Clone)]
pub(crate) struct LocalStack(Arc<Shared>);

struct Shared {
    sim: Sim,
    clock: VirtualClock,
    table: MemoryTable,
    features: Vec<Feature>,
    wiring: Wiring,
    state: Mutex<State>,
    idle: Notify,
}

#[derive(Default)]
pub(crate) struct State {
    contexts: BTreeMap<&'static str, Context>,
    /// Events get new execution names, as if they had never been seen.
    pub replaying: bool,
    pub starts_denied: bool,
    pub names: BTreeSet<(Workflow, String)>,
    pub crashes: BTreeMap<String, Crashes>,
    /// `None` while running.
    pub executions: Vec<Option<Execution>>,
    pub details: Vec<Details>,
    /// The executions that a redrive would take up.
    pub unfinished: Vec<Unfinished>,
    pub alarms: Vec<Alarm>,
    /// The limits of AWS that were broken.
    pub breaches: Vec<String>,
    pub timeline: Vec<Moment>,
    /// The highest value that each metric has had.
    pub metrics: BTreeMap<Metric, u64>,
    pub states: BTreeMap<String, Run>,
    pub stops: BTreeMap<String, Arc<Notify>>,
    notes_copied: usize,
    pub ended: usize,
    busy: usize,
}

impl LocalStack {
    pub(crate) fn new(
        sim: Sim,
        clock: VirtualClock,
        scenario: &ScenarioFile,
        sabotage: Option<Sabotage>,
    ) -> Self {
        Self(Arc::new(Shared {
            sim,
            clock,
            table: MemoryTable::default(),
            features: scenario.parameters.clone(),
            wiring: Wiring::new(Platform::new(&scenario.platform), sabotage),
            state: Mutex::default(),
            idle: Notify::new(),
        }))
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.0.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn copy_of_table(&self) -> Store {
        Store::new(self.0.table.copy())
    }

    pub(crate) fn wiring(&self) -> &Wiring {
        &self.0.wiring
    }

    pub(crate) fn sim(&self) -> &Sim {
        &self.0.sim
    }

    /// The time since the scenario began.
    pub(crate) fn now(&self) -> Duration {
        self.0.clock.start.elapsed()
    }

    pub(crate) fn date(&self) -> Time {
        self.0.clock.now().into()
    }

    pub(crate) fn is_busy(&self) -> bool {
        self.state().busy > 0
    }

    pub(crate) async fn became_idle(&self) {
        self.0.idle.notified().await;
    }

    /// Adds what the account has had to say since the last time, so that causes come before effects.
    pub(crate) fn catch_up(&self) {
        let mut state = self.state();
        let notes = self.0.sim.notes_since(state.notes_copied);
        state.notes_copied += notes.len();
        let moments = notes.into_iter().map(|note| Moment {
            at: note.at,
            what: Happening::Account { source: note.source, text: note.text },
        });
        state.timeline.extend(moments);
    }

    pub(crate) fn tell(&self, what: Happening) {
        let at = self.now();
        self.state().timeline.push(Moment { at, what });
    }

    /// Each function signs with its own name, so that the account can tell who called.
    pub(crate) fn context(&self, function: &'static str) -> Context {
        let Shared { sim, clock, table, features, wiring, .. } = &*self.0;
        let new = || Context {
            aws: Aws::without_retries(&offline_config(
                &sim.region(),
                function,
                wiring.http(sim.http_client()),
                *clock,
            )),
            store: Store::new(TappedTable {
                table: table.clone(),
                function,
                wiring: wiring.clone(),
            }),
            stack: Some(Stack::default()),
            features: features.clone(),
        };
        self.state().contexts.entry(function).or_insert_with(new).clone()
    }

    pub(crate) fn spawn(&self, work: impl Future<Output = ()> + Send + 'static) {
        self.state().busy += 1;
        let stack = self.clone();
        tokio::spawn(async move {
            // A task of its own, so that a panic leaves an unfinished execution and not a hang.
            let _ = tokio::spawn(work).await;
            stack.state().busy -= 1;
            stack.0.idle.notify_one();
        });
    }

    /// One invocation. `None` if Lambda ends it at the function's timeout.
    pub(crate) async fn run_function<T>(
        &self,
        function: &str,
        invocation: Pin<Box<dyn Future<Output = T> + Send + '_>>,
    ) -> Option<T> {
        let timed = tokio::time::timeout(FUNCTION_TIMEOUT, invocation);
        let output = self.wiring().metered(timed).await.ok();
        if output.is_none() {
            self.state().breaches.push(limits::timed_out(function, self.now()));
        }
        output
    }

    pub(crate) fn deliver(&self, payload: Value) {
        let stack = self.clone();
        self.spawn(async move {
            let function =
                if payload["source"] == "aws.ec2" { "on-state-change" } else { "on-lifecycle" };
            let cx = stack.context(function);
            let intake = Intake {
                stack: &Stack::default(),
                aws: &cx.aws,
                store: &cx.store,
                launcher: &Starter { stack: &stack, function },
            };
            let invoke = async || {
                let room = stack.wiring().platform().lambda_for_event().await;
                let _room = room.ok_or_else(|| Failure::internal("Lambda never had room"))?;
                let answer = stack.run_function(function, Box::pin(intake.receive(&payload))).await;
                answer.unwrap_or_else(|| Err(Failure::internal("the function timed out")))
            };
            let mut answer = invoke().await;
            for delay in EVENT_RETRIES {
                if answer.as_ref().is_err_and(|failure| failure.code != Code::InvalidInput) {
                    tokio::time::sleep(delay).await;
                    answer = invoke().await;
                }
            }
            // The event goes to the dead-letter queue.
            if answer.is_err() {
                stack.raise(None, None);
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

    pub(crate) fn sweep(&self, dry_run: bool, time_limit: Span) {
        let stack = self.clone();
        self.spawn(async move {
            let (cx, launcher) =
                (&stack.context("sweep"), &Starter { stack: &stack, function: "sweep" });
            let sweep = Sweep {
                cx,
                stack: &Stack::default(),
                launcher,
                dry_run,
                time_limit: Some(time_limit),
            };
            // Only the command line can give a sweep longer, and no timeout applies there.
            let swept = match time_limit > SWEEP_TIME {
                true => Some(stack.wiring().metered(sweep.run()).await),
                false => stack.run_function("sweep", Box::pin(sweep.run())).await,
            };
            match swept.unwrap_or_else(|| Err(Failure::internal("the function timed out"))) {
                Ok(report) => {
                    if !dry_run {
                        stack.measure(&metrics::of_sweep(&report), None);
                    }
                    stack.tell(Happening::Swept(report));
                }
                Err(failure) => stack.tell(Happening::Note(
                    NoteKind::Warning,
                    format!("the sweep failed: {failure}"),
                )),
            }
        });
    }

    /// Changes the off switch as the command line would, past any outage of the table.
    pub(crate) async fn switch(
        &self,
        flip: impl Fn(&mut Pauses, Time) + Send + Sync,
    ) -> Result<(), AwsError> {
        let now = self.date();
        Store::new(self.0.table.clone())
            .update(&(), now, |pauses: &mut Pauses| flip(pauses, now))
            .await
    }

    pub(crate) fn measure(&self, measurements: &Measurements, execution: Option<usize>) {
        if matches!(self.wiring().sabotage(), Some(Sabotage::Metrics)) {
            return;
        }
        for (metric, value) in measurements {
            if metric.pages() && *value > 0 {
                self.raise(Some(*metric), execution);
            }
            let mut state = self.state();
            let highest = state.metrics.entry(*metric).or_default();
            *highest = (*highest).max(*value);
        }
    }

    pub(crate) fn raise(&self, metric: Option<Metric>, execution: Option<usize>) {
        self.state().alarms.push(Alarm { metric, execution });
    }
}
