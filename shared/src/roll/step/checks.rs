//! What a roll checks and says before its first write.

use std::collections::BTreeSet;

use super::{Roller, Survey};
use crate::model::tags::{self, MANAGED_BY, MODE};
use crate::model::text::joined;
use crate::model::{Code, Failure, Mode, RollRecord, Span, WarningCode};
use crate::roll::plan::batches::{Standing, Urgency};
use crate::roll::plan::record;
use crate::rollout::{
    Fleet, FleetMember, MemberOutcome, RolloutChange, persist, refuse_during_refresh, sleep,
};

const MAX_TAGS: usize = 50;

impl Roller<'_> {
    pub(super) async fn check_group(&self, fleet: &Fleet) -> Result<(), Failure> {
        let (cx, group, settings) = (self.cx, self.group(), fleet.settings()?);
        let enforcer = settings.managed_by.as_deref().filter(|_| settings.mode == Mode::Enforce);
        match (&cx.stack, enforcer) {
            (None, Some(stack)) => {
                return Err(Code::ManagedByStack.because(
                    format!("group {group} is managed by the stack {stack:?}, whose repair would put its members back"),
                    "Leave out --direct.",
                ));
            }
            (Some(stack), _) if enforcer != Some(stack.as_str()) => {
                return Err(Code::NotManaged.because(
                    format!(
                        "group {group} is not tagged {MANAGED_BY}={stack} with {MODE} at enforce"
                    ),
                    "Add --direct, which needs no stack. Or check --stack and the group's tags.",
                ));
            }
            _ => {}
        }
        if let Some(since) =
            persist(|| cx.store.pauses(cx.aws.now())).await?.pauses().since(Some(group))
        {
            let message = format!("Usher has been paused for group {group} since {since}");
            return Err(Code::Paused.because(message, "Run `usher resume` first."));
        }
        if let Some(replacement) = fleet.replacement()? {
            return Err(fleet.replacement_in_progress(&replacement));
        }
        refuse_during_refresh(&cx.aws, group).await
    }

    /// The group's latest roll, once that is known not to be running. `fleet` is read again after a wait.
    pub(super) async fn earlier_roll(&self, fleet: &mut Fleet) -> Result<RollRecord, Failure> {
        let (aws, first) = (&self.cx.aws, self.stored_roll(fleet).await?);
        let (began, mut earlier) = (aws.now(), first.clone());
        let is_meant = self.request.abort || self.request.id.as_ref() == Some(&first.id);
        // By this machine's own clock too, in case the other one's is ahead.
        while earlier.is_running(aws.now()) && aws.now() - began <= RollRecord::LEASE {
            if self.request.dry_run && is_meant {
                break;
            }
            if !is_meant || (earlier.claim, earlier.serial) > (first.claim, first.serial) {
                return Err(earlier.in_progress(self.group(), self.is_direct(), aws.now()));
            }
            let goal = format!(
                "up to {} to see whether roll {} is still running",
                RollRecord::LEASE,
                first.id
            );
            self.log.waiting(None, goal);
            sleep(Span(5)).await;
            *fleet = Fleet::read(aws, self.group()).await?;
            earlier = self.stored_roll(fleet).await?;
        }
        Ok(earlier)
    }

    async fn stored_roll(&self, fleet: &Fleet) -> Result<RollRecord, Failure> {
        let (in_tags, now) = (fleet.roll_in_tags()?, self.cx.aws.now());
        match self.is_direct() {
            true => Ok(in_tags),
            false if record::blocks_others(&in_tags, now) => {
                Err(in_tags.in_progress(self.group(), true, now))
            }
            false => Ok(persist(|| self.cx.store.load(self.group())).await?.item),
        }
    }

    /// Shows the plan, and refuses one that cannot work. Says whether there is anything to do.
    pub(super) async fn check_plan(&self, survey: &Survey) -> Result<bool, Failure> {
        let (batches, record, group) = (survey.batches(self), self.journal.record(), self.group());
        let (joining, skipped) = (survey.joining(self), survey.skipped(self));
        let has_leftovers = !record.suspended.is_empty() || !record.unfinished.is_empty();
        if batches.is_empty() && joining.is_empty() && !has_leftovers && record.has_ended() {
            skipped.iter().for_each(|(id, why)| self.skip(id, why));
            self.log.report().reason = Some(match record.done.len() {
                0 => format!("group {group} has no member to release to"),
                _ => format!("roll {} has already released to group {group}", record.id),
            });
            return Ok(false);
        }
        let count: usize = batches.iter().map(Vec::len).sum();
        let done = Some(record.done.len())
            .filter(|it| *it > 0)
            .map(|it| format!(", and {it} already done"));
        let plural = if count == 1 { "" } else { "s" };
        self.log.plan(format!(
            "Roll {} of group {group}: {count} member{plural}{}.",
            record.id,
            done.unwrap_or_default()
        ));
        for (number, batch) in (1..).zip(&batches) {
            self.log.plan(format!(
                "  batch {number}  {}  {}",
                batch[0].details.zone,
                joined(ids(batch))
            ));
        }
        joining
            .iter()
            .for_each(|(id, goal)| self.log.plan(format!("  later    {id}, which has yet {goal}")));
        skipped.iter().for_each(|(id, why)| self.log.plan(format!("  skipped  {id}, which {why}")));
        if survey.fleet.group.has_warm_pool {
            self.log.warn(WarningCode::WarmPoolNotReleased.because(format!(
                "the instances in the warm pool of group {group} do not get the command, and may enter service later"
            )));
        }
        self.check_room_for_tags(survey)?;
        let suspended = self.check_batches(survey, &batches).await?;
        if !suspended.is_empty() {
            self.log.plan(format!("While members are out, it suspends {}.", joined(&suspended)));
        }
        if self.request.dry_run {
            skipped.iter().for_each(|(id, why)| self.skip(id, why));
            self.report_dry_run(&batches, Vec::from_iter(suspended));
        }
        Ok(true)
    }

    /// Checks the first batch of each zone, which is its largest. Returns the processes that they need
    /// suspended. While a member does not serve, only the batch with that member can be judged.
    async fn check_batches(
        &self,
        survey: &Survey,
        batches: &[Vec<&FleetMember>],
    ) -> Result<BTreeSet<String>, Failure> {
        let is_urgent = |standing: &Standing| matches!(standing, Standing::Ready(it) if *it != Urgency::Serving);
        let count = if survey.standings(self).iter().any(|(_, it)| is_urgent(it)) {
            1
        } else {
            batches.len()
        };
        let (mut zones, mut suspended) = (BTreeSet::new(), BTreeSet::new());
        for batch in batches.iter().take(count) {
            if zones.insert(&batch[0].details.zone) {
                let prepared = self.prepare(survey, batch).await?;
                suspended.extend(prepared.protection.suspend);
                prepared.warnings.into_iter().for_each(|warning| self.log.warn(warning));
            }
        }
        Ok(suspended)
    }

    fn check_room_for_tags(
        &self,
        Survey { fleet, batch_size, .. }: &Survey,
    ) -> Result<(), Failure> {
        let free = MAX_TAGS
            .saturating_sub(fleet.group.tags.keys().filter(|key| !tags::is_of_a_roll(key)).count());
        let needed =
            RollRecord::tags_needed(fleet.members.len(), fleet.members.len().min(*batch_size));
        if !self.is_direct() || needed <= free {
            return Ok(());
        }
        Err(Code::NeedsStack.because(
            format!("with --direct the roll keeps its progress in up to {needed} tags, and group {} has room for {free}", self.group()),
            "Use a smaller batch, remove some of the group's tags, or roll through the stack.",
        ))
    }

    fn report_dry_run(&self, batches: &[Vec<&FleetMember>], processes: Vec<String>) {
        let (log, suspends) = (&self.log, !processes.is_empty());
        if suspends {
            log.changed(RolloutChange::ProcessesSuspended { processes: processes.clone() });
        }
        for (number, batch) in (1..).zip(batches) {
            log.report().batches.push(ids(batch));
            for instance in ids(batch) {
                log.set(&instance, MemberOutcome::NotAttempted, format!("batch {number}"));
                log.changed(RolloutChange::Deregistered { instance: instance.clone() });
                log.changed(RolloutChange::CommandRun { instance: instance.clone() });
                log.changed(RolloutChange::Registered { instance });
            }
        }
        if suspends {
            log.changed(RolloutChange::ProcessesResumed { processes });
        }
    }
}

pub(super) fn ids(batch: &[&FleetMember]) -> Vec<String> {
    batch.iter().map(|member| member.id().into()).collect()
}
