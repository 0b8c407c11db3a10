//! One run of a roll, from its checks to its report.

mod abort;
mod batch;
mod checks;
mod journal;
mod member;
mod processes;
mod survey;
mod verify;

use std::sync::atomic::AtomicU32;
use std::time::Duration;

use journal::Journal;
use survey::Survey;
use tokio::time::timeout;

use super::plan::record;
use super::{Roll, RollHost};
use crate::execution::{Context, READ_LAG};
use crate::input::RollRequest;
use crate::model::text::joined;
use crate::model::{Code, Failure, InstanceRecord, RollRecord, RollState, Span, WarningCode};
use crate::rollout::{
    Fleet, Log, MemberOutcome, Operation, POLL, RolloutReport, configured_places, sleep,
};

/// How long a later batch waits for enough healthy members, or for a new member to be in service.
const MAX_WAIT: Span = Span::minutes(15);

/// After a signal, the command line waits 5 s for the report.
const TIME_TO_STOP: Duration = Duration::from_secs(3);

struct Roller<'a> {
    cx: &'a Context,
    request: &'a RollRequest,
    host: &'a dyn RollHost,
    log: Log<'a>,
    journal: Journal<'a>,
    /// How many members have died after their command, with nothing to say why.
    unexplained_losses: AtomicU32,
}

impl<'a> Roll<'a> {
    pub fn new(cx: &'a Context, request: &'a RollRequest, host: &'a dyn RollHost) -> Self {
        Self { cx, request, host }
    }

    /// Once `stop` is ready, it records where it is and fails with that.
    pub async fn run_until(&self, stop: impl Future<Output = Failure>) -> RolloutReport {
        let Self { cx, request, host } = *self;
        let roller = Roller {
            cx,
            request,
            host,
            log: Log::new(
                host,
                RolloutReport::new(Operation::Roll, &request.group, request.dry_run),
            ),
            journal: Journal::new(cx, &request.group),
            unexplained_losses: AtomicU32::new(0),
        };
        let (ended, time_left) = tokio::select! {
            biased;
            failure = stop => (Err(failure), TIME_TO_STOP),
            ended = Box::pin(roller.run()) => (ended, Duration::MAX),
        };
        let ended = roller.close(ended, time_left).await;
        roller.log.finish(ended)
    }
}

impl Roller<'_> {
    fn group(&self) -> &str {
        &self.request.group
    }

    fn is_direct(&self) -> bool {
        self.cx.stack.is_none()
    }

    async fn run(&self) -> Result<(), Failure> {
        let mut fleet = Fleet::find(&self.cx.aws, self.group()).await?;
        if !self.request.abort {
            self.check_group(&fleet).await?;
        }
        let earlier = self.earlier_roll(&mut fleet).await?;
        if self.request.abort {
            return self.abort(&fleet, earlier).await;
        }
        self.begin(&fleet, &earlier)?;
        let places = configured_places(&self.cx.aws, &fleet, &fleet.settings()?).await?;
        let mut survey = Survey::first(self, fleet, places).await?;
        if !self.check_plan(&survey).await? || self.request.dry_run {
            return Ok(());
        }
        self.recall_writes(&earlier).await?;
        self.journal.claim(&earlier).await?;
        tokio::select! {
            biased;
            failure = self.journal.keep_claim() => Err(failure),
            released = self.release_all(&mut survey) => released,
        }
    }

    fn begin(&self, fleet: &Fleet, earlier: &RollRecord) -> Result<(), Failure> {
        let now = self.cx.aws.now();
        let id = self.request.id.clone().unwrap_or_else(|| now.to_string().replace(['-', ':'], ""));
        if id != earlier.id && record::blocks_others(earlier, now) {
            return Err(earlier.in_progress(self.group(), self.is_direct(), now));
        }
        let members = Vec::from_iter(fleet.members.iter().map(|member| member.id()));
        let record =
            record::begin(earlier, &id, record::command_hash(&self.request.command), &members);
        if id == earlier.id && record.command != earlier.command {
            self.log.plan(format!(
                "Roll {id} ran another command before, so every member gets this one."
            ));
        }
        self.log.report().id = Some(id);
        self.journal.edit(|it| *it = record);
        Ok(())
    }

    /// With `--direct`, this process does not know that reads may be older than the last run's writes.
    async fn recall_writes(&self, earlier: &RollRecord) -> Result<(), Failure> {
        let ids = earlier.unfinished.keys().filter_map(|id| id.parse().ok());
        for id in Vec::from_iter(ids.filter(|_| self.is_direct())) {
            let record =
                InstanceRecord { last_write: Some(earlier.seen), ..InstanceRecord::default() };
            self.cx.store.create(&id, record, self.cx.aws.now()).await?;
        }
        Ok(())
    }

    async fn release_all(&self, survey: &mut Survey) -> Result<(), Failure> {
        let mut stuck_since = None;
        loop {
            survey.read_again(self).await?;
            self.forget_leavers(survey).await?;
            let record = self.journal.record();
            let returning = record.done.iter().chain(record.unfinished.keys());
            self.warn_of_rebalancing(&survey.fleet, &Vec::from_iter(returning.map(String::as_str)));
            let now = self.cx.aws.now();
            let waited = now - *stuck_since.get_or_insert(now);
            let goal = match survey.batches(self).first() {
                Some(batch) => match self.prepare(survey, batch).await {
                    Ok(prepared) => {
                        self.release_batch(&survey.places, prepared).await?;
                        stuck_since = None;
                        continue;
                    }
                    Err(refusal) if refusal.code == Code::BelowMinHealthy && waited < MAX_WAIT => {
                        format!("more healthy members: {}", refusal.message)
                    }
                    // The refusal may rest on a stale read.
                    Err(refusal) if waited < READ_LAG + POLL => {
                        format!("a second read: {}", refusal.message)
                    }
                    Err(refusal) => return Err(refusal),
                },
                None => match survey.joining(self).first() {
                    Some((id, goal)) if waited < MAX_WAIT => format!("{id} {goal}"),
                    _ => return self.report_skipped(survey).await,
                },
            };
            self.log.waiting(None, goal);
            sleep(POLL).await;
        }
    }

    /// Resumes what it can, records how the run ended, and says what that leaves.
    async fn close(&self, ended: Result<(), Failure>, time_left: Duration) -> Result<(), Failure> {
        if !self.journal.is_claimed() {
            return ended;
        }
        let closing = async {
            let resumed = self.resume_if_none_is_out().await;
            let has_ended = ended.is_ok() && resumed.is_ok();
            // An id that nobody chose is of no use once its roll has ended.
            let forget = has_ended && (self.request.abort || self.request.id.is_none());
            let state = if has_ended { RollState::Ended } else { RollState::Stopped };
            resumed.and(self.journal.close(state, forget).await)
        };
        let unanswered = || Code::AwsUnavailable.because("AWS had not answered yet", "");
        let closed = timeout(time_left, closing).await.unwrap_or_else(|_| Err(unanswered()));
        let record = self.journal.record();
        self.report_leftovers(&record);
        let mut failure = match (ended, closed) {
            (Ok(()), Ok(())) => return Ok(()),
            (Err(failure), Err(closing)) => {
                let message = format!("the roll's end may not be on record: {}", closing.message);
                self.log.warn(WarningCode::NotRecorded.because(message));
                failure
            }
            (Err(failure), _) | (_, Err(failure)) => failure,
        };
        if !self.request.abort {
            failure.next =
                format!("{} {}", failure.next, record.ways_on(self.group(), self.is_direct()))
                    .trim()
                    .into();
        }
        Err(failure)
    }

    fn report_leftovers(&self, record: &RollRecord) {
        let out = record.members_out();
        for id in self.log.members_with(&[MemberOutcome::Unfinished]) {
            let state = if out.contains(&&*id) {
                "it may be out of its balancers"
            } else {
                "it is in service"
            };
            self.log.set(&id, MemberOutcome::Unfinished, state.to_owned());
        }
        if !record.suspended.is_empty() {
            self.log.report().suspended = Vec::from_iter(record.suspended.iter().cloned());
            let why = match out[..] {
                [] => String::new(),
                _ => format!(", because the roll has not finished with {}", joined(&out)),
            };
            self.log.warn(WarningCode::ProcessesSuspended.because(format!(
                "group {} still has {} suspended{why}",
                self.group(),
                joined(&record.suspended)
            )));
        }
    }
}
