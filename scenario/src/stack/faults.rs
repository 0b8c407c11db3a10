//! The crashes and the outages of the table that a script injects.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use tokio::sync::Notify;
use tokio::time::Instant;

#[derive(Default)]
pub(crate) struct Faults {
    pub table_down_until: Option<Instant>,
    pub injection: Option<FaultInjection>,
}

/// The random faults of the script's `turmoil` action.
pub(crate) struct FaultInjection {
    pub random: fastrand::Rng,
    pub until: Instant,
    /// The probability that an invocation crashes after one of its calls.
    pub crash: f64,
    /// The probability that a call to the table, or its reply, is lost.
    pub table: f64,
}

impl Faults {
    pub(crate) fn active_injection(&mut self) -> Option<&mut FaultInjection> {
        self.injection.as_mut().filter(|injection| Instant::now() < injection.until)
    }
}

/// What remains of the script's `crash` action for one function.
#[derive(Clone, Copy)]
pub(crate) struct Crashes {
    pub left: u32,
    pub after_working: bool,
}

tokio::task_local! {
    pub(crate) static INVOCATION: Arc<Invocation>;
    pub(crate) static PROCESS: Arc<Process>;
}

/// A running `usher roll` or `usher replace`.
pub(crate) struct Process {
    /// 0 means never.
    pub calls_until_killed: AtomicU32,
    pub killed: Notify,
}

pub(crate) struct Invocation {
    pub execution: usize,
    /// The invocation crashes after this many more calls. 0 means never.
    pub calls_until_crash: AtomicU32,
    /// It crashes straight after its first write to the account, which is the hardest case to
    /// recover from.
    pub crashes_after_write: bool,
    pub crashed: Notify,
}

/// Counts one call. If the invocation or the process is due to end after it, signals that and never
/// returns.
pub(crate) async fn crash_if_due() {
    let count = |calls: &AtomicU32, end: &Notify| {
        let before =
            calls.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |left| left.checked_sub(1));
        (before == Ok(1)).then(|| end.notify_one())
    };
    let last = INVOCATION.try_with(|it| count(&it.calls_until_crash, &it.crashed));
    if let Ok(Some(())) =
        last.or_else(|_| PROCESS.try_with(|it| count(&it.calls_until_killed, &it.killed)))
    {
        std::future::pending().await
    }
}
