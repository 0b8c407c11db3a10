//! The released form of a step, which works on a [`Run`].

use async_trait::async_trait;

use super::run::{Run, try_convert};
use crate::aws::AwsError;
pub use crate::classic_elb::EnsureBalancer;
pub use crate::execution::Context;
use crate::execution::{self, Abandon, Ending, Function, Next, State, StepError, StepResult, Wait};
pub use crate::health_check::VerifyHealthCheck;
pub use crate::hook::ReleaseHook;
use crate::model::{Failure, Time};
pub use crate::report::WriteReport as Report;
pub use crate::resolve::Resolve;
pub use crate::targets::{Deregister, Register};
pub use crate::volumes::AttachVolumes;
pub use crate::zones::EnableZone;

#[async_trait]
pub trait Step: Sync {
    async fn run(&self, cx: &Context, run: &mut Run) -> Result<Flow, Trouble>;
}

#[derive(Debug, PartialEq, Eq)]
pub enum Flow {
    Done,
    Wait { until: Time, why: String },
    Skip(String),
    Abandon,
}

#[derive(Debug)]
pub enum Trouble {
    Aws(AwsError),
    Failure(Failure),
    Later { until: Time, why: String },
}

/// Each of Usher's steps is a released one too.
#[async_trait]
impl<T: execution::Step> Step for T {
    async fn run(&self, cx: &Context, run: &mut Run) -> Result<Flow, Trouble> {
        let mut converted = Converted::<Run, State> { copy: try_convert(run)?, original: run };
        match execution::Step::run(self, cx, &mut converted.copy).await {
            Ok(Next::Do(Abandon)) => Ok(Flow::Abandon),
            Ok(Next::Wait(wait)) => {
                Ok(Flow::Wait { until: wait.until, why: wait.reason.to_string() })
            }
            Ok(Next::End(Ending::Succeeded)) => Ok(Flow::Done),
            Ok(Next::End(Ending::Skipped(reason))) => Ok(Flow::Skip(reason)),
            Ok(Next::End(Ending::Failed(failure))) | Err(StepError::Failed(failure)) => {
                Err(failure.into())
            }
            Err(StepError::Aws(error)) => Err(error.into()),
            Err(StepError::NotReady(wait)) => {
                Err(Trouble::Later { until: wait.until, why: wait.reason.to_string() })
            }
        }
    }
}

/// A released step as one of Usher's.
pub(super) struct Released<'a>(pub &'a dyn Step);

#[async_trait]
impl execution::Step for Released<'_> {
    async fn run(&self, cx: &Context, state: &mut State) -> StepResult {
        let mut converted = Converted::<State, Run> { copy: try_convert(state)?, original: state };
        Ok(match self.0.run(cx, &mut converted.copy).await? {
            Flow::Done => Next::DONE,
            Flow::Wait { until, why } => Next::wait(until, why),
            Flow::Skip(reason) => Next::skip(reason),
            Flow::Abandon => Next::Do(Abandon),
        })
    }
}

/// Writes its copy back when it is dropped, which also happens when the step is cut off.
struct Converted<'a, A: for<'b> From<&'b B>, B> {
    original: &'a mut A,
    copy: B,
}

impl<A: for<'b> From<&'b B>, B> Drop for Converted<'_, A, B> {
    fn drop(&mut self) {
        *self.original = A::from(&self.copy);
    }
}

/// A function's step, whichever that is.
struct StepOf(Function);

#[async_trait]
impl execution::Step for StepOf {
    async fn run(&self, cx: &Context, state: &mut State) -> StepResult {
        self.0.handler().run(cx, state).await
    }
}

impl Function {
    #[doc(hidden)]
    pub fn step(self) -> &'static dyn Step {
        static STEPS: std::sync::LazyLock<Vec<StepOf>> =
            std::sync::LazyLock::new(|| Function::ALL.iter().copied().map(StepOf).collect());
        &STEPS[self as usize]
    }
}

impl From<AwsError> for Trouble {
    fn from(error: AwsError) -> Self {
        Self::Aws(error)
    }
}

impl From<Failure> for Trouble {
    fn from(failure: Failure) -> Self {
        Self::Failure(failure)
    }
}

impl From<Trouble> for StepError {
    fn from(trouble: Trouble) -> Self {
        match trouble {
            Trouble::Aws(error) => Self::Aws(error),
            Trouble::Failure(failure) => Self::Failed(failure),
            Trouble::Later { until, why } => Self::NotReady(Wait::new(until, why)),
        }
    }
}

impl From<Trouble> for Failure {
    fn from(trouble: Trouble) -> Self {
        StepError::from(trouble).into()
    }
}
