//! `usher_shared::sweep`.

use std::fmt::Debug;

use serde::Serialize;
use usher_shared::aws::executions::Launcher;
use usher_shared::model::{Failure, Span, Stack};
use usher_shared::steps::Context;
use usher_shared::sweep;
use usher_shared::sweep::{Action, Problem, ProblemKind, Sweep, SweepReport};

use crate::checks::{fields, implements, sendable, variants};

const _: Span = sweep::SWEEP_TIME;

fields! {
    Sweep<'static> {
        cx: &'static Context,
        stack: &'static Stack,
        launcher: &'static dyn Launcher,
        dry_run: bool,
        time_limit: Option<Span>,
    }
}
implements! { Sweep<'static>: Send + Sync }

async fn sweep_run(it: &Sweep<'static>) -> Result<SweepReport, Failure> {
    sendable(Sweep::run(it)).await
}

fields! {
    SweepReport {
        version: u32,
        dry_run: bool,
        complete: bool,
        actions: Vec<Action>,
        problems: Vec<Problem>,
        oldest_wait: Span,
        oldest_hold: Span,
        ..
    }
}
implements! { SweepReport: Clone + Debug + Default + Eq + PartialEq + Send + Serialize + Sync }
const _: fn(&SweepReport, ProblemKind) -> usize = SweepReport::count;
const _: fn(&SweepReport) -> u8 = SweepReport::exit_code;

fields! { Action { operation: String, subject: String, reason: String, execution: Option<String> } }
implements! { Action: Clone + Debug + Eq + PartialEq + Send + Serialize + Sync }

fields! { Problem { kind: ProblemKind, subject: String, message: String } }
implements! { Problem: Clone + Debug + Eq + PartialEq + Send + Serialize + Sync }

variants! { ProblemKind { GaveUp, CannotRepair, Failed, Postponed } }
implements! { ProblemKind: Clone + Copy + Debug + Eq + PartialEq + Send + Serialize + Sync }
