//! What planners and steps return: what to do next, and how the work ended.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::aws::AwsError;
use crate::model::{Failure, Time};

/// What to do next. Each planner has its own type of action `A`, and of reason to wait `R`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Next<A, R = Reason> {
    Do(A),
    Wait(Wait<R>),
    End(Ending),
}

/// How a piece of work ended: an execution, a stage, or the work on one target.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Succeeded,
    /// There was nothing to do, for this reason.
    Skipped(String),
    Failed(Failure),
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Wait<R = Reason> {
    pub until: Time,
    pub reason: R,
}

/// What a step waits for, as people read it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reason {
    /// Completes "waiting for ...".
    pub goal: String,
    /// How things stand, which may change while the goal stays the same.
    pub detail: Option<String>,
}

pub type StepResult = Result<Next<Abandon>, StepError>;

/// A step gives up on the instance, and the workflow takes the stage's `on_abandon` route. A launch
/// then ends with ABANDON. A manual registration deregisters the member, which stays in Standby.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Abandon;

/// What makes a step return early.
#[derive(Debug)]
#[non_exhaustive]
pub enum StepError {
    /// Throttling and outages are retried. Any other error fails the work.
    Aws(AwsError),
    Failed(Failure),
    /// A read has no usable answer yet. The step runs again after this wait.
    NotReady(Wait),
}

impl<A, R> Next<A, R> {
    pub const DONE: Self = Self::End(Ending::Succeeded);

    pub(crate) fn wait(until: Time, reason: impl Into<R>) -> Self {
        Self::Wait(Wait { until, reason: reason.into() })
    }

    pub(crate) fn skip(reason: impl Into<String>) -> Self {
        Self::End(Ending::Skipped(reason.into()))
    }

    pub(crate) fn fail(failure: Failure) -> Self {
        Self::End(Ending::Failed(failure))
    }

    /// Replaces the action with what `then` makes of it.
    pub(crate) fn and_then<B>(self, then: impl FnOnce(A) -> Next<B, R>) -> Next<B, R> {
        match self {
            Self::Do(action) => then(action),
            Self::Wait(wait) => Next::Wait(wait),
            Self::End(ending) => Next::End(ending),
        }
    }
}

impl<A> Next<A, ()> {
    /// For a planner whose caller describes all of its waits in the same way.
    pub(crate) fn wait_until(until: Time) -> Self {
        Self::wait(until, ())
    }
}

impl<A> From<Option<Wait>> for Next<A> {
    /// With nothing left to wait for, the work is done.
    fn from(wait: Option<Wait>) -> Self {
        wait.map_or(Self::DONE, Self::Wait)
    }
}

impl Ending {
    pub(crate) fn failure(&self) -> Option<&Failure> {
        match self {
            Self::Failed(failure) => Some(failure),
            Self::Succeeded | Self::Skipped(_) => None,
        }
    }
}

impl Wait {
    /// `goal` completes "waiting for ...".
    pub fn new(until: Time, goal: impl fmt::Display) -> Self {
        Self { until, reason: goal.to_string().into() }
    }

    pub(crate) fn with_detail(mut self, detail: Option<String>) -> Self {
        self.reason.detail = detail;
        self
    }
}

impl From<String> for Reason {
    fn from(goal: String) -> Self {
        Self { goal, detail: None }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.goal)?;
        self.detail.iter().try_for_each(|detail| write!(f, "; {detail}"))
    }
}

impl StepError {
    /// Whether trying again can help.
    pub(crate) fn is_transient(&self) -> bool {
        match self {
            Self::Aws(error) => error.is_transient(),
            Self::Failed(_) => false,
            Self::NotReady(_) => true,
        }
    }
}

impl From<AwsError> for StepError {
    fn from(error: AwsError) -> Self {
        Self::Aws(error)
    }
}

impl From<Failure> for StepError {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

impl From<StepError> for Failure {
    fn from(error: StepError) -> Self {
        match error {
            StepError::Aws(error) => error.into(),
            StepError::Failed(failure) => failure,
            StepError::NotReady(wait) => {
                Failure::internal(format!("a step did not wait for {}", wait.reason))
            }
        }
    }
}
