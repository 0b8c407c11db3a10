//! What every workflow has in common: the state that it carries, the table of stages, the wrapper
//! around each step, and `apply`, through which a step writes to AWS.
//!
//! `stages` and `state` list the features. The other files work for any step, with the help of
//! `record` and `throttling`.

mod apply;
mod change_log;
mod clock;
mod context;
mod deadline;
#[cfg(test)]
pub(crate) mod fixtures;
mod heartbeat;
mod lifecycle_hook;
mod local;
mod log;
mod next;
pub(crate) mod packing;
mod pause;
mod policy;
mod redrive;
mod refusals;
mod resolved;
mod retry;
mod routes;
mod stages;
mod state;
mod state_machine;
mod targets;
mod wrapper;
mod writes;

use std::collections::BTreeMap;

pub(crate) use apply::{Answer, wait_for};
pub(crate) use change_log::ChangeLog;
pub(crate) use clock::{AUTO_SCALING_LAG, Clock, MAX_DURATION, READ_LAG, WRITE_LAG};
pub use context::Context;
pub(crate) use deadline::{MARGIN, StageNeeds, TimeLimit};
pub use lifecycle_hook::HookState;
pub(crate) use lifecycle_hook::LifecycleHook;
pub use local::{Host, resume_locally, run_locally};
pub use next::{Abandon, Ending, Next, Reason, StepError, StepResult, Wait};
pub(crate) use policy::{Origin, Policy};
use refusals::Refusals;
pub(crate) use resolved::Resolved;
pub use resolved::{ResolvedGroup, ResolvedInstance};
pub(crate) use retry::RetryState;
pub use routes::{Branch, Route, routes};
use serde::{Deserialize, Serialize};
use serde_json::Value;
pub use stages::{Function, Stage};
pub use state::State;
pub(crate) use state::{PrivateStates, unreadable_state};
pub use state_machine::{NO_ROOM, definition, retry_delays};
pub(crate) use targets::{Direction, TargetProgress, TargetState, Targets};
pub use targets::{MissingBalancer, StandbyMove};
pub use wrapper::{Carried, Crash, Step, StepInput, StepOutput, invoke};
pub use writes::Writes;
pub(crate) use writes::{FailedWrite, OnError, Write};

use crate::input::{event_age, read_ensure_and_options, read_request_and_options};
use crate::model::{
    Code, Difference, EnsureRequest, Failure, Note, NoteKind, Options, Request, Span, Time,
    Warning, Workflow, text,
};

/// The part of the [`State`] that belongs to no feature: the input, the time, the hook, and what
/// has happened so far.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Execution {
    version: u32,
    pub workflow: Workflow,
    /// Its ARN. With `--direct`, a name.
    #[serde(rename = "execution")]
    pub id: String,
    /// The input is one of these two, or neither if it could not be read.
    request: Option<Request>,
    #[serde(default)]
    ensure: Option<EnsureRequest>,
    #[serde(default, skip_serializing_if = "Options::is_empty")]
    pub(crate) options: Options,
    started: Time,
    /// The later of the clock and the end of the last wait, so that deadlines hold on an emulator
    /// that shortens waits.
    now: Time,
    stage: Stage,
    stage_began: Time,
    deadline: Time,
    /// The step has run once at its deadline, and still asked to wait.
    #[serde(rename = "overdue")]
    ran_at_deadline: bool,
    /// For calls that are about no single balancer.
    #[serde(rename = "patience")]
    retry: RetryState,
    /// How long it has been told to wait in queues during this stage.
    #[serde(default)]
    queued: Span,
    /// The most executions with which it has shared a call.
    #[serde(default, skip_serializing_if = "is_zero")]
    largest_batch: u32,
    /// Since when it has waited for another execution to fill each key of the read cache.
    #[serde(default, rename = "awaiting")]
    pub(crate) cache_waits: BTreeMap<String, Time>,
    /// When it last wrote what it waits for into the instance's record.
    #[serde(rename = "announced")]
    status_written: Option<Time>,
    pub(crate) hook: Option<LifecycleHook>,
    #[serde(rename = "ledger")]
    pub(crate) log: ChangeLog,
    /// Why it stopped early. Later stages still complete the hook and write the report.
    ending: Option<Ending>,
    /// An AWS call has failed during this stage.
    #[serde(default, skip_serializing_if = "is_false")]
    call_failed: bool,
    #[serde(default, skip_serializing_if = "Refusals::is_empty")]
    pub(crate) refusals: Refusals,
    /// It has been sent back to `Resolve`, and has not got there yet.
    #[serde(default, skip_serializing_if = "is_false")]
    restarting: bool,
    /// A function has crashed, and the report gives that only as a warning. It still raises the alarm.
    #[serde(default, skip_serializing_if = "is_false")]
    pub(crate) crashed: bool,

    // `State` stores the rest under `plan`, where release 0.1.0 has it.
    #[serde(skip)]
    pub(crate) resolved: Resolved,
    /// Failures that did not stop the work. The report fails with them at the end.
    #[serde(skip)]
    pub(crate) faults: Vec<Failure>,
    /// What `ensure` found that it cannot change in place.
    #[serde(skip)]
    pub(crate) differences: Vec<Difference>,
    /// The launch is to end with ABANDON.
    #[serde(skip)]
    pub(crate) abandoning: bool,
}

impl Execution {
    pub(crate) const VERSION: u32 = 1;

    /// If `input` cannot be read, the execution has already failed.
    fn new(workflow: Workflow, id: &str, input: &Value, now: Time) -> Self {
        let read = match workflow {
            Workflow::Ensure => read_ensure_and_options(input)
                .map(|(ensure, options)| (None, Some(ensure), options)),
            _ => read_request_and_options(workflow, input)
                .map(|(request, options)| (Some(request), None, options)),
        };
        let ending = read.as_ref().err().cloned().map(Ending::Failed);
        let (request, ensure, options) = read.unwrap_or_default();
        Self {
            version: Self::VERSION,
            workflow,
            id: id.into(),
            hook: request
                .as_ref()
                .and_then(|it| it.hook.clone())
                .map(|action| LifecycleHook::new(action, event_age(input))),
            request,
            ensure,
            options,
            started: now,
            now,
            stage: Stage::Resolve,
            stage_began: now,
            deadline: now,
            ran_at_deadline: false,
            retry: RetryState::default(),
            queued: Span::ZERO,
            largest_batch: 0,
            cache_waits: BTreeMap::new(),
            status_written: None,
            log: ChangeLog::default(),
            ending,
            call_failed: false,
            refusals: Refusals::default(),
            restarting: false,
            crashed: false,
            resolved: Resolved::default(),
            faults: Vec::new(),
            differences: Vec::new(),
            abandoning: false,
        }
    }

    /// `None` for `ensure`, and for an input that could not be read.
    pub fn request(&self) -> Option<&Request> {
        self.request.as_ref()
    }

    /// For a step that only runs in workflows that move an instance.
    pub(crate) fn required_request(&self) -> Result<&Request, Failure> {
        self.request().ok_or_else(|| Failure::internal("a step ran without a request"))
    }

    pub(crate) fn ensure(&self) -> Option<&EnsureRequest> {
        self.ensure.as_ref()
    }

    /// The instance, group or Classic ELB that it is about. Empty if the input could not be read.
    pub fn subject(&self) -> &str {
        let ensured = self.ensure().map(|ensure| ensure.subject.name());
        self.request().map(|request| request.instance.as_str()).or(ensured).unwrap_or_default()
    }

    pub fn group(&self) -> Option<&str> {
        let of_hook = self.hook.as_ref().map(|hook| hook.action.group.as_str());
        self.resolved.group_name().or(of_hook)
    }

    pub fn stage(&self) -> Stage {
        self.stage
    }

    pub fn clock(&self) -> Clock {
        let name = self.id.rsplit(':').next().unwrap_or_default();
        let Self { now, started, stage_began, deadline, .. } = *self;
        // A Spot instance has two minutes, however many others are leaving.
        let least_pause =
            Clock::least_pause(if self.policy().is_spot() { 0 } else { self.largest_batch });
        Clock { now, started, stage_began, deadline, name_hash: text::hash(name), least_pause }
    }

    pub(crate) fn note_batch(&mut self, size: u32) {
        // A lone execution stores nothing about batches.
        self.largest_batch = self.largest_batch.max(if size > 1 { size } else { 0 });
    }

    /// Whether so many executions are running that AWS's limits matter more than a few seconds.
    pub(crate) fn is_one_of_many(&self) -> bool {
        self.clock().least_pause > Span::ZERO
    }

    pub(crate) fn now(&self) -> Time {
        self.now
    }

    pub(crate) fn advance_to(&mut self, time: Time) {
        self.now = self.now.max(time);
    }

    /// What the current stage does with the instance's targets.
    pub(crate) fn direction(&self) -> Direction {
        match self.stage {
            Stage::Withdraw => Direction::Withdraw,
            _ if self.workflow.registers() => Direction::Register,
            _ => Direction::Deregister,
        }
    }

    pub fn ending(&self) -> Option<&Ending> {
        self.ending.as_ref()
    }

    /// How many notes it has made. Only the latest are kept.
    pub fn note_count(&self) -> usize {
        self.log.note_count
    }

    /// The notes that came after the first `seen`.
    pub fn notes_after(&self, seen: usize) -> &[Note] {
        self.log.notes_after(seen)
    }

    /// Notes an observation, for the log and for `usher history`.
    pub fn saw(&mut self, text: impl AsRef<str>) {
        self.log.note(self.now, NoteKind::Saw, text.as_ref());
    }

    /// Notes an action that is not among the report's changes.
    pub(crate) fn did(&mut self, text: impl AsRef<str>) {
        self.log.note(self.now, NoteKind::Did, text.as_ref());
    }

    pub(crate) fn warn(&mut self, warning: Warning) {
        self.log.warn(self.now, warning);
    }

    /// Reports a change that only a warning can carry.
    pub(crate) fn report_change(&mut self, change: Warning) {
        self.log.report_change(self.now, change);
    }

    pub(crate) fn warn_all(&mut self, warnings: impl IntoIterator<Item = Warning>) {
        warnings.into_iter().for_each(|warning| self.warn(warning));
    }

    /// The first failure is reported, since later ones usually follow from it. There are two
    /// exceptions: `Superseded` raises no alarm, so it must not hide a failure that does, and
    /// nothing may hide a crash.
    pub fn fail(&mut self, failure: Failure) {
        let Some(Ending::Failed(first)) = &self.ending else {
            self.ending = Some(Ending::Failed(failure));
            return;
        };
        let outranks = first.code == Code::Superseded || failure.code == Code::Internal;
        if outranks && first.code != failure.code {
            let message = format!("{}; before that, {}", failure.message, first.message);
            self.ending = Some(Ending::Failed(failure.code.because(message, failure.next)));
        } else {
            self.log.note(self.now, NoteKind::Warning, &failure.to_string());
        }
    }

    /// Ends it with `failure`, in place of any ending that it had.
    pub fn interrupt(&mut self, failure: Failure) {
        self.ending = Some(Ending::Failed(failure));
    }
}

fn is_false(flag: &bool) -> bool {
    !flag
}

fn is_zero(number: &u32) -> bool {
    *number == 0
}
