//! The deployed stack, simulated in one process. Usher's real code calls the real SDK. Each
//! execution is a tokio task, and the DynamoDB table is in memory.

pub(crate) mod batches;
pub(crate) mod clock;
mod executions;
pub(crate) mod faults;
mod http;
mod interceptor;
mod invoker;
mod launcher;
pub(crate) mod limits;
mod notifications;
mod platform;
pub(crate) mod rollouts;
pub(crate) mod sabotage;
mod table;
mod triggers;

pub(crate) use triggers::matches_a_rule;

use std::collections::{BTreeMap, BTreeSet};
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use aws_smithy_async::time::TimeSource;
use clock::VirtualClock;
use executions::Unfinished;
use faults::Crashes;
use interceptor::Interceptor;
use limits::FUNCTION_TIMEOUT;
use platform::Platform;
use table::InterceptedTable;
use tokio::sync::Notify;
use usher_shared::aws::{Aws, AwsError, offline_config};
use usher_shared::execution::{Context, State};
use usher_shared::metrics::{Measurements, Metric};
use usher_shared::model::{Feature, Pauses, Stack, Time, Workflow};
use usher_shared::store::{MemoryTable, Store};
use usher_sim::Sim;

use crate::playback::{Alarm, ExecutionDetails};
use crate::{Execution, Rollout, Sabotage, ScenarioFile, TimelineEntry, TimelineEvent};

#[derive(Clone)]
pub(crate) struct LocalStack(Arc<Shared>);

struct Shared {
    sim: Sim,
    clock: VirtualClock,
    table: MemoryTable,
    features: Vec<Feature>,
    stack: Stack,
    signals: rollouts::Signals,
    interceptor: Interceptor,
    state: Mutex<StackState>,
    idle: Notify,
}

#[derive(Default)]
pub(crate) struct StackState {
    contexts: BTreeMap<&'static str, Context>,
    /// Set during the repeat check. Events then get new execution names, so that Step Functions
    /// does not reject them as duplicates.
    pub replaying: bool,
    pub starts_denied: bool,
    pub names: BTreeSet<(Workflow, String)>,
    pub crashes: BTreeMap<String, Crashes>,
    /// `None` while running.
    pub executions: Vec<Option<Execution>>,
    pub details: Vec<ExecutionDetails>,
    /// The stopped executions, which can be redriven.
    pub unfinished: Vec<Unfinished>,
    pub alarms: Vec<Alarm>,
    pub notifications: Vec<serde_json::Value>,
    pub rollouts: Vec<Rollout>,
    /// The limits of AWS that were broken.
    pub violations: Vec<String>,
    pub timeline: Vec<TimelineEntry>,
    /// The highest value that each metric has had.
    pub metrics: BTreeMap<Metric, u64>,
    pub states: BTreeMap<String, State>,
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
            stack: Stack::default().with_parameters(scenario.later_parameters.clone()),
            signals: Default::default(),
            interceptor: Interceptor::new(Platform::new(&scenario.platform), sabotage),
            state: Mutex::default(),
            idle: Notify::new(),
        }))
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, StackState> {
        self.0.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn copy_of_table(&self) -> Store {
        Store::new(self.0.table.copy())
    }

    pub(crate) fn interceptor(&self) -> &Interceptor {
        &self.0.interceptor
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

    /// Copies the account's new notes to the timeline. Call it before adding an entry of Usher's,
    /// so that causes come before effects.
    pub(crate) fn copy_account_notes(&self) {
        let mut state = self.state();
        let notes = self.0.sim.notes_since(state.notes_copied);
        state.notes_copied += notes.len();
        let entries = notes.into_iter().map(|note| TimelineEntry {
            at: note.at,
            what: TimelineEvent::Account { source: note.source, text: note.text },
        });
        state.timeline.extend(entries);
    }

    pub(crate) fn add_to_timeline(&self, what: TimelineEvent) {
        let at = self.now();
        self.state().timeline.push(TimelineEntry { at, what });
    }

    /// Each function uses its own name as its access key id, so that the account records who
    /// called.
    pub(crate) fn context(&self, function: &'static str) -> Context {
        let Shared { sim, clock, table, features, interceptor, .. } = &*self.0;
        let new = || Context {
            aws: Aws::without_retries(&offline_config(
                &sim.region(),
                function,
                http::intercepted(sim.http_client(), interceptor.clone()),
                *clock,
            )),
            store: Store::new(InterceptedTable {
                table: table.clone(),
                function,
                interceptor: interceptor.clone(),
            }),
            stack: Some(self.0.stack.clone()),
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
        let output = self.interceptor().metered(timed).await.ok();
        if output.is_none() {
            self.state().violations.push(limits::timed_out(function, self.now()));
        }
        output
    }

    /// Pauses or resumes, as the command line would. Outages of the table do not affect it.
    pub(crate) async fn update_pauses(
        &self,
        change: impl Fn(&mut Pauses, Time) + Send + Sync,
    ) -> Result<(), AwsError> {
        let now = self.date();
        Store::new(self.0.table.clone())
            .update(&(), now, |pauses: &mut Pauses| change(pauses, now))
            .await
    }

    pub(crate) fn measure(&self, measurements: &Measurements, execution: Option<usize>) {
        if matches!(self.interceptor().sabotage(), Some(Sabotage::Metrics)) {
            return;
        }
        for (metric, value) in measurements {
            if metric.pages() && *value > 0 {
                self.raise_alarm(Some(*metric), execution);
            }
            let mut state = self.state();
            let highest = state.metrics.entry(*metric).or_default();
            *highest = (*highest).max(*value);
        }
    }

    pub(crate) fn raise_alarm(&self, metric: Option<Metric>, execution: Option<usize>) {
        self.state().alarms.push(Alarm { metric, execution });
    }
}
