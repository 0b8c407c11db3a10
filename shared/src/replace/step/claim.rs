//! The tag that records a replacement. The run that keeps writing it is the only one that may go on.

use tokio::sync::Mutex;
use tokio::time::timeout;

use super::Replacer;
use crate::aws::AwsError;
use crate::model::tags::{REPLACE, Tags};
use crate::model::{Code, Failure, ReplacementRecord, RollRecord, Span};
use crate::rollout::{
    Fleet, MAX_RENEWAL_TIME, RENEWAL, TIME_TO_COLLIDE, persist, sleep, write_until_shown,
};

pub(super) struct Claim {
    run: u32,
    /// The run that this one takes over from.
    earlier_run: Option<u32>,
    /// What this run last wrote. Locked during a write.
    written: Mutex<Option<ReplacementRecord>>,
}

impl Claim {
    pub(super) fn new() -> Self {
        Self { run: fastrand::u32(..), earlier_run: None, written: Mutex::default() }
    }

    fn is_rival(&self, stored: &ReplacementRecord) -> bool {
        stored.by != self.run && Some(stored.by) != self.earlier_run
    }
}

impl Replacer<'_> {
    /// Refuses if another run is at work. `fleet` is read again after a wait.
    pub(super) async fn wait_for_earlier_run(&mut self, fleet: &mut Fleet) -> Result<(), Failure> {
        let (aws, lease) = (&self.cx.aws, RollRecord::LEASE);
        let Some(first) = fleet.replacement()? else { return Ok(()) };
        let until = first.seen.min(aws.now()) + lease;
        while aws.now() <= until && !self.request.dry_run {
            let goal = format!(
                "up to {lease} to see whether the replacement of {} is still running",
                first.old
            );
            self.log.waiting(None, goal);
            sleep(Span(5)).await;
            *fleet = Fleet::read(aws, &self.group).await?;
            if let Some(later) = fleet.replacement()?.filter(|it| it.seen > first.seen) {
                return Err(self.still_running(&later));
            }
        }
        self.claim.earlier_run = Some(first.by);
        Ok(())
    }

    pub(super) async fn claim(&self, record: &ReplacementRecord) -> Result<(), Failure> {
        self.write_record(Some(record)).await?;
        sleep(TIME_TO_COLLIDE).await;
        self.refuse_rival().await
    }

    /// Ends only when the claim is lost, or may be.
    pub(super) async fn keep_claim(&self) -> Failure {
        let renew = async || {
            let mut written = self.claim.written.lock().await;
            let Some(record) = &mut *written else { return Ok(()) };
            self.refuse_rival().await?;
            record.seen = self.cx.aws.now();
            persist(|| self.write_tag(Some(record))).await.map_err(Failure::from)
        };
        loop {
            sleep(RENEWAL).await;
            match timeout(MAX_RENEWAL_TIME.into(), renew()).await {
                Ok(Ok(())) => {}
                Ok(Err(failure)) => return failure,
                Err(_) => {
                    let message = format!(
                        "the tag {REPLACE} could not be written for {MAX_RENEWAL_TIME}, so another run could take over"
                    );
                    return Code::AwsUnavailable
                        .because(message, "Check the network and AWS's health.");
                }
            }
        }
    }

    /// `None` removes it.
    pub(super) async fn write_record(
        &self,
        record: Option<&ReplacementRecord>,
    ) -> Result<(), Failure> {
        let mut written = self.claim.written.lock().await;
        self.refuse_rival().await?;
        let (by, seen) = (self.claim.run, self.cx.aws.now());
        let record = record.map(|it| ReplacementRecord { by, seen, ..it.clone() });
        written.clone_from(&record);
        let is_shown = || async {
            let stored = self.read_tag().await?;
            Ok(stored == record || stored.is_some_and(|it| self.claim.is_rival(&it)))
        };
        let what = format!("the change of the tag {REPLACE}");
        write_until_shown(&what, || self.write_tag(record.as_ref()), is_shown).await
    }

    async fn refuse_rival(&self) -> Result<(), Failure> {
        let rival = persist(|| self.read_tag()).await?.filter(|it| self.claim.is_rival(it));
        rival.map_or(Ok(()), |it| Err(self.still_running(&it)))
    }

    fn still_running(&self, other: &ReplacementRecord) -> Failure {
        let message = format!("another run is replacing {} in group {}", other.old, self.group);
        Code::ReplacementInProgress.because(message, "Wait until it has ended.")
    }

    async fn read_tag(&self) -> Result<Option<ReplacementRecord>, AwsError> {
        let group = self.cx.aws.group(&self.group).await?;
        Ok(group.and_then(|it| ReplacementRecord::of_tags(&it.tags).ok().flatten()))
    }

    async fn write_tag(&self, record: Option<&ReplacementRecord>) -> Result<(), AwsError> {
        let (aws, group) = (&self.cx.aws, &self.group);
        match record {
            Some(it) => aws.tag_group(group, &Tags::from([(REPLACE.into(), it.to_string())])).await,
            None => aws.untag_group(group, &[REPLACE.into()]).await,
        }
    }
}
