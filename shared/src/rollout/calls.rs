//! Retries and read-backs for calls that no execution makes.

use tokio::time::Instant;

use crate::aws::AwsError;
use crate::execution::WRITE_LAG;
use crate::model::{Code, Failure, Span};

pub(crate) const POLL: Span = Span(10);

/// How often a run writes its record, to show that it is alive.
pub(crate) const RENEWAL: Span = Span(15);

/// With [`RENEWAL`], well short of the lease. So a run stops before another may take over.
pub(crate) const MAX_RENEWAL_TIME: Span = Span(60);

/// Tags have no conditional write. Of two runs that begin together, one sees the other by then.
pub(crate) const TIME_TO_COLLIDE: Span = Span(3);

const MAX_WRITES: u32 = 3;

pub(crate) async fn sleep(span: Span) {
    tokio::time::sleep(span.into()).await;
}

/// Repeats a call that AWS throttles or does not answer. It must be safe to repeat.
pub(crate) async fn persist<T, F>(call: impl Fn() -> F) -> Result<T, AwsError>
where
    F: Future<Output = Result<T, AwsError>>,
{
    persist_for(Span::minutes(3), call).await
}

/// For the first call. A person who has given a wrong endpoint should hear of it soon.
pub(crate) async fn persist_briefly<T, F>(call: impl Fn() -> F) -> Result<T, AwsError>
where
    F: Future<Output = Result<T, AwsError>>,
{
    persist_for(Span(15), call).await
}

async fn persist_for<T, F>(limit: Span, call: impl Fn() -> F) -> Result<T, AwsError>
where
    F: Future<Output = Result<T, AwsError>>,
{
    let (began, mut pause) = (Instant::now(), Span(1));
    loop {
        match call().await {
            Err(error) if error.is_transient() && began.elapsed().as_secs() < limit.0 => {
                sleep(pause).await
            }
            answer => return answer,
        }
        pause = (pause + pause).min(POLL);
    }
}

/// Reads at once, and then less and less often. `None` if no read has an answer within `limit`.
pub(crate) async fn poll_until<T, F>(
    limit: Span,
    read: impl Fn() -> F,
) -> Result<Option<T>, AwsError>
where
    F: Future<Output = Result<Option<T>, AwsError>>,
{
    let (began, mut pause) = (Instant::now(), Span(1));
    loop {
        let found = persist(&read).await?;
        if found.is_some() || began.elapsed().as_secs() >= limit.0 {
            return Ok(found);
        }
        sleep(pause).await;
        pause = (pause + pause).min(POLL);
    }
}

/// Makes a write that is safe to repeat, until a read shows it.
pub(crate) async fn write_until_shown<W, R>(
    what: &str,
    write: impl Fn() -> W,
    is_shown: impl Fn() -> R,
) -> Result<(), Failure>
where
    W: Future<Output = Result<(), AwsError>>,
    R: Future<Output = Result<bool, AwsError>>,
{
    for _ in 0..MAX_WRITES {
        persist(&write).await?;
        if poll_until(WRITE_LAG, || async { Ok(is_shown().await?.then_some(())) }).await?.is_some()
        {
            return Ok(());
        }
    }
    Err(Code::NotApplied.because(
        format!("{what} was sent {MAX_WRITES} times and never read back"),
        "Look in CloudTrail for another tool that undoes it, then run it again.",
    ))
}
