//! The roll's record, in the stack's table or in tags on the group. Whoever has claimed it last runs the
//! roll.

use std::sync::{Mutex, MutexGuard, PoisonError};

use tokio::time::timeout;

use crate::aws::AwsError;
use crate::execution::{Context, WRITE_LAG};
use crate::model::tags::{self, Tags};
use crate::model::{Code, Failure, RollRecord, RollState, Span};
use crate::rollout::{
    MAX_RENEWAL_TIME, RENEWAL, TIME_TO_COLLIDE, persist, poll_until, sleep, write_until_shown,
};

pub(super) struct Journal<'a> {
    cx: &'a Context,
    group: &'a str,
    state: Mutex<State>,
    /// Held during a write, with the tags that this process last wrote.
    writing: tokio::sync::Mutex<Tags>,
}

#[derive(Default)]
struct State {
    record: RollRecord,
    /// What the claim replaces. `None` before the claim, and once it is lost.
    earlier: Option<RollRecord>,
}

impl<'a> Journal<'a> {
    pub(super) fn new(cx: &'a Context, group: &'a str) -> Self {
        Self { cx, group, state: Mutex::default(), writing: Default::default() }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn record(&self) -> RollRecord {
        self.state().record.clone()
    }

    pub(super) fn is_claimed(&self) -> bool {
        self.state().earlier.is_some()
    }

    /// Changes only this process's copy.
    pub(super) fn edit(&self, change: impl FnOnce(&mut RollRecord)) {
        change(&mut self.state().record);
    }

    /// Changes the record, and returns once that is stored.
    pub(super) async fn update(
        &self,
        change: impl FnOnce(&mut RollRecord) + Send,
    ) -> Result<(), Failure> {
        self.edit(change);
        for _ in 0..3 {
            let saved = self.save().await?;
            if self.cx.stack.is_some() || self.is_in_tags(&saved).await? {
                return Ok(());
            }
        }
        Err(Code::NotApplied.because(
            format!("the tags of group {} were written 3 times and never read back", self.group),
            "Look in CloudTrail for another tool that removes them.",
        ))
    }

    pub(super) async fn claim(&self, earlier: &RollRecord) -> Result<(), Failure> {
        // Later than the earlier claim, even if this machine's clock is behind.
        let at = self.cx.aws.now().max(earlier.claim.0 + Span(1));
        self.state().earlier = Some(earlier.clone());
        self.update(|it| (it.state, it.claim) = (RollState::Running, (at, fastrand::u32(..))))
            .await?;
        if self.cx.stack.is_none() {
            sleep(TIME_TO_COLLIDE).await;
            self.save().await?;
        }
        Ok(())
    }

    /// Ends only when the claim is lost, or may be.
    pub(super) async fn keep_claim(&self) -> Failure {
        loop {
            sleep(RENEWAL).await;
            match timeout(MAX_RENEWAL_TIME.into(), self.save()).await {
                Ok(Ok(_)) => {}
                Ok(Err(failure)) => return failure,
                Err(_) => {
                    return Code::AwsUnavailable.because(
                        format!("the roll could not save its progress for {MAX_RENEWAL_TIME}, so another could take over"),
                        "Check the network and AWS's health.",
                    );
                }
            }
        }
    }

    /// With `forget`, a roll with `--direct` leaves no tag behind.
    pub(super) async fn close(&self, state: RollState, forget: bool) -> Result<(), Failure> {
        self.update(|it| it.state = state).await?;
        if !forget || self.cx.stack.is_some() {
            return Ok(());
        }
        let (aws, keys) = (&self.cx.aws, Vec::from_iter(self.writing.lock().await.keys().cloned()));
        let are_gone =
            || async { Ok(self.read_tags().await?.keys().all(|key| !keys.contains(key))) };
        write_until_shown(
            "the removal of the roll's tags",
            || aws.untag_group(self.group, &keys),
            are_gone,
        )
        .await
    }

    /// Returns what it wrote.
    async fn save(&self) -> Result<RollRecord, Failure> {
        let mut written = self.writing.lock().await;
        let (now, earlier) = (self.cx.aws.now(), self.state().earlier.clone());
        self.edit(|it| (it.seen, it.serial) = (now, it.serial + 1));
        let record = self.record();
        let rival = match (&earlier, &self.cx.stack) {
            (None, _) => Some(RollRecord::default()),
            (Some(earlier), Some(_)) => {
                let replace = |stored: &mut RollRecord| match stored.claim == record.claim
                    || stored == earlier
                {
                    true => {
                        stored.clone_from(&record);
                        None
                    }
                    false => Some(stored.clone()),
                };
                persist(|| self.cx.store.update(self.group, now, replace)).await?
            }
            (Some(_), None) => self.write_tags(&record, &mut written).await?,
        };
        let Some(rival) = rival else { return Ok(record) };
        self.state().earlier = None;
        let who = if rival.id.is_empty() {
            "another roll".into()
        } else {
            format!("another run, of roll {},", rival.id)
        };
        Err(Code::RollInProgress.because(
            format!("{who} has taken over group {}", self.group),
            "Wait until it has ended.",
        ))
    }

    /// Returns the record of a rival, if there is one, and then writes nothing.
    async fn write_tags(
        &self,
        record: &RollRecord,
        written: &mut Tags,
    ) -> Result<Option<RollRecord>, AwsError> {
        let (aws, read) = (&self.cx.aws, persist(|| self.read_tags()).await?);
        let stored = RollRecord::of_tags(&read).unwrap_or_default();
        if self.is_rival(&stored) {
            return Ok(Some(stored));
        }
        // The read may be stale, and the last write may have been ignored.
        let wanted = record.to_tags();
        let mut changed = wanted.clone();
        changed
            .retain(|key, value| read.get(key) != Some(value) || written.get(key) != Some(value));
        let mut surplus = read;
        surplus.extend(written.clone());
        let surplus = Vec::from_iter(surplus.into_keys().filter(|key| !wanted.contains_key(key)));
        written.extend(changed.clone());
        persist(|| aws.tag_group(self.group, &changed)).await?;
        if !surplus.is_empty() {
            persist(|| aws.untag_group(self.group, &surplus)).await?;
        }
        *written = wanted;
        Ok(None)
    }

    /// Whether another run has claimed the roll since this one read it. Of two that wrote their claims
    /// together, the one whose claim was overwritten gives way.
    fn is_rival(&self, stored: &RollRecord) -> bool {
        let State { record, earlier } = &*self.state();
        stored.claim != record.claim && earlier.as_ref().is_none_or(|it| stored.claim > it.claim)
    }

    /// Also true if there is a rival, which the next write finds.
    async fn is_in_tags(&self, saved: &RollRecord) -> Result<bool, AwsError> {
        let is_shown = || async {
            let stored = RollRecord::of_tags(&self.read_tags().await?).unwrap_or_default();
            let is_same =
                (&stored.suspended, &stored.unfinished) == (&saved.suspended, &saved.unfinished);
            let order = (stored.claim, stored.serial).cmp(&(saved.claim, saved.serial));
            Ok((self.is_rival(&stored) || order.is_gt() || (order.is_eq() && is_same))
                .then_some(()))
        };
        Ok(poll_until(WRITE_LAG, is_shown).await?.is_some())
    }

    async fn read_tags(&self) -> Result<Tags, AwsError> {
        let mut all =
            self.cx.aws.group(self.group).await?.map(|group| group.tags).unwrap_or_default();
        all.retain(|key, _| tags::is_of_a_roll(key));
        Ok(all)
    }
}
