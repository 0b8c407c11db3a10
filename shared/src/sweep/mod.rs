//! Repair for what lost events and dead executions leave behind.
//!
//! A sweep repairs an instance by starting an ordinary execution. That reads everything again before
//! it writes, so it does no harm if what the sweep read is stale. The only change that a sweep makes
//! in the account itself is to delete a volume that was left behind.
//!
//! A pass is one look at the whole account. A scheduled sweep has a time limit, so a pass may take
//! several sweeps.
//!
//! `plan` decides what is wrong and how to repair it. `groups`, `hooks`, `members`, `records` and
//! `volumes` read for it and carry out its answers. Every write goes through `writes`.

mod balancers;
mod calls;
mod groups;
mod hooks;
mod members;
mod plan;
mod pools;
mod progress;
mod records;
mod repairs;
mod report;
mod rolls;
mod standby;
mod volumes;
mod writes;
mod zones;

use std::collections::{BTreeMap, BTreeSet};

use calls::{Calls, OutOfTime, SweepError};
pub(crate) use progress::Allowed;
use progress::{Phase, Progress};
pub(crate) use report::LastingKind;
pub use report::{Action, Problem, ProblemKind, SweepReport};
use writes::{UnconfirmedWrite, Write};

use crate::aws::AwsError;
use crate::aws::executions::Launcher;
use crate::aws::rate_limit::Service;
use crate::execution::Context;
use crate::model::{Failure, Feature, Group, InstanceItem, Parameter, Pauses, Span, Stack, Time};
use crate::store::Store;
use crate::throttling;

/// A scheduled sweep's limit. The rest of the function's time is for the call under way, and for
/// saving the sweep's progress.
pub const SWEEP_TIME: Span = Span(20);

pub struct Sweep<'a> {
    pub cx: &'a Context,
    pub stack: &'a Stack,
    pub launcher: &'a dyn Launcher,
    pub dry_run: bool,
    /// With a limit, the sweep starts where the last one stopped, and records where it stops.
    pub time_limit: Option<Span>,
}

/// What the stack's parameters were at its last sweep. `None` if none has run for a day.
pub(crate) async fn allowed(store: &Store) -> Result<Option<Allowed>, AwsError> {
    Ok(store.find::<Progress>(&()).await?.and_then(|progress| progress.allowed))
}

/// The state of a sweep that is running.
struct Sweeper<'a> {
    sweep: &'a Sweep<'a>,
    cx: &'a Context,
    began: Time,
    calls: Calls,
    progress: Progress,
    pauses: Pauses,
    records: BTreeMap<String, InstanceItem>,
    unreadable_records: BTreeSet<String>,
    groups: Option<Result<Vec<Group>, SweepError>>,
    balancers: balancers::BalancerCache,
    registrations: repairs::Registrations,
    unconfirmed: Option<UnconfirmedWrite>,
    report: SweepReport,
}

impl Sweep<'_> {
    pub async fn run(&self) -> Result<SweepReport, Failure> {
        self.run_until(std::future::pending()).await
    }

    /// As [`Sweep::run`], but once `stop` is ready it reports what it has done so far.
    pub async fn run_until(&self, stop: impl Future<Output = ()>) -> Result<SweepReport, Failure> {
        let mut sweeper = Sweeper {
            sweep: self,
            cx: self.cx,
            began: self.cx.aws.now(),
            calls: Calls::new(self.time_limit),
            progress: Progress::default(),
            pauses: Pauses::default(),
            records: BTreeMap::new(),
            unreadable_records: BTreeSet::new(),
            groups: None,
            balancers: balancers::BalancerCache::default(),
            registrations: repairs::Registrations::default(),
            unconfirmed: None,
            report: SweepReport::new(self.dry_run),
        };
        tokio::select! {
            biased;
            () = stop => {}
            ended = sweeper.run() => ended?,
        }
        sweeper.report_unconfirmed_write();
        Ok(sweeper.report)
    }
}

impl Sweeper<'_> {
    async fn run(&mut self) -> Result<(), Failure> {
        let (cx, scheduled) = (self.cx, self.sweep.time_limit.is_some());
        let pauses = self.call(Service::Table, || cx.store.pauses(cx.aws.now())).await?;
        self.report.note_pauses(&pauses, self.began);
        self.pauses = pauses.pauses().clone();
        self.load_records().await?;
        if scheduled {
            self.progress = self.call(Service::Table, || cx.store.load(&())).await?.item;
        }
        // In every sweep, so that the alarm does not clear between passes.
        let rolls = self.find_stopped_rolls().await;
        let _ = self.report_failure("the rolls", rolls);
        let busy = scheduled && self.call(Service::Table, || throttling::is_backed_up(cx)).await?;
        // A queued execution has no record yet, so the sweep would start a second one for it.
        if self.progress.should_postpone(busy, self.began) {
            let reason = "throttled executions are still queued";
            self.report.note(ProblemKind::Postponed, "", reason.into());
        } else if self.phases().await.is_ok() {
            self.report.complete = self.progress.end_pass();
        }
        if scheduled {
            self.save_progress().await;
        }
        Ok(())
    }

    async fn phases(&mut self) -> Result<(), OutOfTime> {
        loop {
            let phase = self.progress.position.phase();
            let swept = match phase {
                Phase::Groups => self.sweep_groups().await,
                Phase::Standalone => self.sweep_standalone_instances().await,
                Phase::Records => self.sweep_records().await,
                Phase::Volumes => self.sweep_volumes().await,
            };
            if self.report_failure(phase.subject(), swept)?.is_none() {
                self.progress.lacks_a_list = true;
            }
            if !self.progress.position.next_phase() {
                return Ok(());
            }
        }
    }

    async fn save_progress(&mut self) {
        self.progress.allowed = Some(Allowed {
            volumes: self.cx.features.contains(&Feature::AllowVolumes),
            commands: self.cx.stack.as_ref().is_some_and(|it| it.allows(Parameter::AllowCommands)),
        });
        let (store, began, progress) = (&self.cx.store, self.began, self.progress.clone());
        let save =
            || store.update(&(), began, |stored: &mut Progress| stored.clone_from(&progress));
        if let Err(error) = self.write(Write::Progress, save).await {
            let message = format!("its progress was not saved: {}", Failure::from(error).message);
            self.report.note(ProblemKind::Postponed, "", message);
        }
    }

    /// If the work on `subject` failed, reports that and returns `None`, so that the sweep can go
    /// on to the next subject.
    fn report_failure<T>(
        &mut self,
        subject: &str,
        swept: Result<T, SweepError>,
    ) -> Result<Option<T>, OutOfTime> {
        self.report_unconfirmed_write();
        let (is_permanent, failure) = match swept {
            Ok(done) => return Ok(Some(done)),
            Err(SweepError::OutOfTime) => return Err(OutOfTime),
            Err(SweepError::Permanent(failure)) => (true, failure),
            Err(SweepError::Transient(failure)) => {
                (self.progress.keeps_failing(subject, self.began), failure)
            }
        };
        let kind = if is_permanent { ProblemKind::Failed } else { ProblemKind::Postponed };
        self.report.note(kind, subject, failure.message);
        Ok(None)
    }
}
