//! What an execution carries from one step to the next.
//!
//! An upgrade must finish executions that an older version began, so every field that is added
//! here needs a default.

mod ledger;
mod plan;
mod policy;
mod seat;
mod stage;
mod summary;
mod volumes;

use std::collections::BTreeMap;

pub use ledger::Ledger;
pub use plan::*;
pub(crate) use policy::{DryRun, Origin};
pub use seat::*;
use serde::{Deserialize, Serialize};
use serde_json::Value;
pub use stage::Stage;
pub use volumes::{HoldState, VolumeJob, VolumePlan};

use crate::input::{asks_for_standby, read_ensure, read_request};
use crate::model::{
    Code, EnsureRequest, Failure, HookAction, HookResult, NoteKind, Request, Span, Stack, Time,
    Warning, Workflow, text,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub version: u32,
    pub workflow: Workflow,
    pub execution: String,
    /// The input: one of these, or neither if it could not be read.
    pub request: Option<Request>,
    #[serde(default)]
    pub ensure: Option<EnsureRequest>,
    pub started: Time,
    /// The later of the clock and the end of the last wait, so that deadlines hold wherever waits
    /// are shortened.
    pub now: Time,
    pub stage: Stage,
    pub stage_began: Time,
    pub deadline: Time,
    /// The step has had its look at the deadline and still wants to wait.
    pub overdue: bool,
    pub patience: Patience,
    /// How long it has been given to wait in queues during this stage.
    #[serde(default)]
    pub queued: Span,
    /// Since when it has waited for each shared reading, and when each call last failed.
    #[serde(default)]
    pub awaiting: BTreeMap<String, Time>,
    /// When the instance's record was last told what this execution waits for.
    pub announced: Option<Time>,
    pub hook: Option<HookProgress>,
    pub plan: Plan,
    pub ledger: Ledger,
    pub ending: Option<Ending>,
}

impl Run {
    pub const VERSION: u32 = 1;

    /// A run that has not begun. If `input` cannot be read, it has already failed.
    pub fn new(workflow: Workflow, execution: &str, input: &Value, now: Time) -> Self {
        let read = match workflow {
            Workflow::Ensure => read_ensure(input).map(|ensure| (None, Some(ensure))),
            _ => read_request(workflow, input).map(|request| (Some(request), None)),
        };
        let ending = read.as_ref().err().cloned().map(Ending::Failed);
        let (request, ensure) = read.unwrap_or_default();
        let action = request.as_ref().and_then(|request| request.hook.clone());
        let standby = (request.is_some() && asks_for_standby(input)).then(StandbyJob::default);
        Self {
            version: Self::VERSION,
            workflow,
            execution: execution.into(),
            ending,
            request,
            ensure,
            started: now,
            now,
            stage: Stage::Resolve,
            stage_began: now,
            deadline: now,
            overdue: false,
            patience: Patience::default(),
            queued: Span::ZERO,
            awaiting: BTreeMap::new(),
            announced: None,
            hook: action.map(HookProgress::new),
            plan: Plan { standby, ..Plan::default() },
            ledger: Ledger::default(),
        }
    }

    pub fn request(&self) -> Result<Request, Failure> {
        self.request.clone().ok_or_else(|| Failure::internal("a step ran without a request"))
    }

    pub fn subject(&self) -> &str {
        let ensured = self.ensure.as_ref().map(|ensure| ensure.subject.name());
        self.request
            .as_ref()
            .map(|request| request.instance.as_str())
            .or(ensured)
            .unwrap_or_default()
    }

    /// Whether a person asked, and is waiting to hear.
    pub fn is_manual(&self) -> bool {
        self.policy().origin == Origin::Manual
    }

    /// Whether the input itself asks for a dry run.
    pub(crate) fn is_rehearsal(&self) -> bool {
        self.policy().dry_run == Some(DryRun::Requested)
    }

    pub fn group(&self) -> Option<&str> {
        let of_hook = self.hook.as_ref().map(|hook| hook.action.group.as_str());
        self.plan.group.as_ref().map(|group| group.name.as_str()).or(of_hook)
    }

    /// Whether writes are only reported.
    pub(crate) fn is_dry(&self) -> bool {
        self.policy().dry_run.is_some()
    }

    pub(crate) fn tick(&mut self, clock: Time) {
        self.now = self.now.max(clock);
    }

    pub(crate) fn is_overdue(&self) -> bool {
        self.now >= self.deadline
    }

    pub(crate) fn open_hook(&self) -> Option<&HookProgress> {
        self.hook.as_ref().filter(|hook| hook.state == HookState::Open)
    }

    /// The seats that the current stage works on.
    pub(crate) fn seats(&self) -> &[Seat] {
        if self.stage == Stage::Withdraw { &self.plan.withdrawals } else { &self.plan.seats }
    }

    pub(crate) fn seats_mut(&mut self) -> &mut [Seat] {
        if self.stage == Stage::Withdraw {
            &mut self.plan.withdrawals
        } else {
            &mut self.plan.seats
        }
    }

    /// Whether the current stage brings the instance in.
    pub(crate) fn is_joining(&self) -> bool {
        self.workflow.registers() && self.stage != Stage::Withdraw
    }

    pub fn saw(&mut self, text: impl AsRef<str>) {
        self.ledger.note(self.now, NoteKind::Saw, text.as_ref());
    }

    pub(crate) fn warn(&mut self, warning: Warning) {
        self.ledger.warn(self.now, warning);
    }

    /// The first failure is the cause, and later ones follow from it. But being superseded needs no
    /// attention, so it must not hide a failure that does, and nothing may hide a crash.
    pub fn fail(&mut self, mut failure: Failure) {
        match &self.ending {
            Some(Ending::Failed(first))
                if first.code != failure.code
                    && (first.code == Code::Superseded || failure.code == Code::Internal) =>
            {
                let message = format!("{}; before that, {}", failure.message, first.message);
                failure = failure.code.because(message, failure.next);
                self.ending = Some(Ending::Failed(failure));
            }
            Some(Ending::Failed(_)) => {
                self.ledger.note(self.now, NoteKind::Warning, &failure.to_string());
            }
            _ => self.ending = Some(Ending::Failed(failure)),
        }
    }

    /// Forgets what `resolve` decided, so that it decides again from what is true now.
    pub(crate) fn reset_plan(&mut self) {
        let to_standby = self.plan.standby.is_some() && !self.workflow.registers();
        self.plan = Plan { standby: to_standby.then(StandbyJob::default), ..Plan::default() };
    }

    /// Anyone who may start an execution can name any hook in its input, and IAM cannot tell one
    /// hook from another.
    pub(crate) fn disown_foreign_hook(&mut self, stack: Option<&Stack>) {
        let (Some(stack), Some(hook)) = (stack, &mut self.hook) else { return };
        let own = match self.workflow {
            Workflow::Launch => stack.launch_hook(),
            _ => stack.terminate_hook(),
        };
        if hook.state != HookState::Open || stack.owns_hook(&hook.action.name) {
            return;
        }
        hook.state = HookState::Ended;
        let message = format!(
            "hook.name: {:?} is not a hook of the stack {stack}, so Usher leaves it alone",
            hook.action.name
        );
        self.fail(Code::NotManaged.because(message, format!("Name the hook {own}.")));
    }

    /// Whether Auto Scaling is waiting for this execution before it takes the instance away.
    pub(crate) fn delays_termination(&self) -> bool {
        self.workflow == Workflow::Terminate && self.open_hook().is_some()
    }

    /// A number that differs between executions and moments, and is the same in a replay.
    pub(crate) fn salt(&self) -> u64 {
        let name = self.execution.rsplit(':').next().unwrap_or_default();
        fastrand::Rng::with_seed(text::hash(name) ^ (self.now - self.started).0).u64(..)
    }
}

/// Why the run stopped short.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Skipped(String),
    Failed(Failure),
}

/// A run of failed calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Patience {
    pub failures: u32,
    pub unavailable_since: Option<Time>,
    /// When its turn to try again comes, among others that were throttled.
    #[serde(default)]
    pub turn: Option<Time>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HookProgress {
    pub action: HookAction,
    pub state: HookState,
    pub heartbeat_timeout: Span,
    pub global_timeout: Option<Span>,
    pub last_heartbeat: Option<Time>,
    /// When to send a heartbeat again, after one that failed.
    #[serde(default)]
    pub retry_heartbeat: Option<Time>,
    /// How often Auto Scaling has denied knowing the action while the instance still waits.
    pub denials: u32,
    /// A release was sent and no answer came.
    pub unanswered: bool,
}

impl HookProgress {
    fn new(action: HookAction) -> Self {
        Self {
            action,
            state: HookState::Open,
            // The shortest that AWS allows, until the hook has been read.
            heartbeat_timeout: Span(30),
            global_timeout: None,
            last_heartbeat: None,
            retry_heartbeat: None,
            denials: 0,
            unanswered: false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HookState {
    Open,
    Released(HookResult),
    /// It timed out, or someone else completed or deleted it.
    Ended,
}
