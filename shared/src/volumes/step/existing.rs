//! Attaches volumes that exist already. It never creates, detaches or changes one.

use std::collections::{BTreeMap, BTreeSet};

use super::{VolumeWork, options, time_limit};
use crate::execution::{READ_LAG, StepError, Wait};
use crate::model::text::joined;
use crate::model::{
    Change, Code, DescribedInstance, DescribedVolume, ExistingVolume, Span, Volume, VolumeClaim,
    VolumeClaims, VolumeSource, WarningCode,
};
use crate::volumes::ExistingProgress;
use crate::volumes::plan::existing::{Choice, OtherVolumes, Pool};
use crate::volumes::plan::{self, VolumeWrite, checks};

/// With this much time left, a launch takes a spare volume sooner than wait for its predecessor's.
const TIME_TO_ATTACH: Span = Span::minutes(3);

impl VolumeWork<'_> {
    /// Those that the instance does not have yet, and what EC2 lists of the volumes to choose from.
    pub(super) async fn find_existing(
        &mut self,
        instance: &DescribedInstance,
        attached: &[Volume],
    ) -> Result<(Vec<ExistingVolume>, Vec<DescribedVolume>), StepError> {
        let mut open = options(self.execution).existing.clone();
        open.retain(|wanted| !self.progress.of_existing(wanted).in_place);
        open.iter().try_for_each(|wanted| checks::slot_for_existing(wanted, instance, attached))?;
        let listed = self.list_existing(&open).await?;
        let mut missing = Vec::new();
        for wanted in open {
            let pool =
                Pool { wanted: &wanted, instance, listed: &listed, stack: self.cx.stack.as_ref() };
            if !self.is_in_place(&pool)? {
                missing.push(wanted);
            }
        }
        Ok((missing, listed))
    }

    async fn list_existing(
        &self,
        open: &[ExistingVolume],
    ) -> Result<Vec<DescribedVolume>, StepError> {
        let ids = Vec::from_iter(open.iter().filter_map(|it| match &it.source {
            VolumeSource::Id(id) => Some(id.as_str()),
            VolumeSource::Pool(_) => None,
        }));
        let mut listed =
            if ids.len() < open.len() { self.cx.aws.pool_volumes().await? } else { Vec::new() };
        if !ids.is_empty() {
            listed.retain(|volume| !ids.contains(&volume.id.as_str()));
            listed.extend(self.cx.aws.volumes(&ids).await?);
        }
        Ok(listed)
    }

    fn is_in_place(&mut self, pool: &Pool<'_>) -> Result<bool, StepError> {
        let (id, device) = (&pool.instance.id, &pool.wanted.device);
        let Some(volume) = pool.attached() else { return Ok(false) };
        let change = attachment(pool.wanted, volume);
        self.execution.confirm(|sent| *sent == change);
        let Some(at) = volume.attachment_to(id).filter(|at| at.complete) else { return Ok(false) };
        // Only one volume fits the slot, so a call for any other had no effect.
        self.execution.log.discard(|sent| is_for(pool.wanted, sent) && *sent != change);
        let others = joined(
            volume.attachments.iter().map(|it| &it.instance).filter(|it| *it != id.as_str()),
        );
        if !others.is_empty() && self.execution.log.changes.contains(&change) {
            let what = format!("({}) was attached to {others} at the same time", volume.id);
            return Err(plan::failed(device, &what).into());
        }
        if at.delete_on_termination {
            self.execution.warn(WarningCode::DeletedOnTermination.because(format!(
                "{} will be deleted with {id}, because someone has set its DeleteOnTermination",
                volume.id
            )));
        }
        let progress = self.existing(pool.wanted);
        (progress.volume, progress.in_place) = (Some(volume.id.clone()), true);
        Ok(true)
    }

    /// `None` once there is nothing left to wait for.
    pub(super) async fn attach_existing(
        &mut self,
        instance: &DescribedInstance,
        missing: &[ExistingVolume],
        listed: &[DescribedVolume],
    ) -> Result<Option<Wait>, StepError> {
        let (mut wait, mut chosen, mut unsaved) = (None, Vec::new(), BTreeMap::new());
        let mut others = OtherVolumes::default();
        // Each has its volume before any is attached, since Usher could not give one back.
        for wanted in missing {
            let pool = Pool { wanted, instance, listed, stack: self.cx.stack.as_ref() };
            let all = options(self.execution).existing.iter();
            let siblings = all.filter(|it| it.source == wanted.source && *it != wanted);
            others.slots = siblings.map(|it| it.device.slot().into()).collect();
            match pool.attached() {
                Some(_) => wait = wait.or(Some(self.wait_to_attach(wanted))),
                None => match self.choose(&pool, &mut others, &mut unsaved).await? {
                    Ok(volume) => chosen.push((wanted, volume)),
                    Err(not_yet) => wait = wait.or(Some(not_yet)),
                },
            }
        }
        if wait.is_none() {
            for (wanted, volume) in chosen {
                self.attach(instance, wanted, volume).await?;
                wait = wait.or(Some(self.wait_to_attach(wanted)));
            }
        }
        Ok(wait.and_then(|wait| self.execution.policy().allow_wait(wait)))
    }

    /// `unsaved` has the claims of a dry run.
    async fn choose<'v>(
        &mut self,
        pool: &Pool<'v>,
        others: &mut OtherVolumes,
        unsaved: &mut BTreeMap<(String, String), VolumeClaims>,
    ) -> Result<Result<&'v DescribedVolume, Wait>, StepError> {
        let (cx, clock, policy) = (self.cx, self.execution.clock(), self.execution.policy());
        let (leaving, id) = (self.leaving(&pool.holders()).await?, pool.claims_id());
        let has_time =
            !self.progress.waited_for_holder || clock.now < clock.before_deadline(TIME_TO_ATTACH);
        let claim = |claims: &mut VolumeClaims, now| {
            let choice = pool.claim(claims, (&leaving, others), has_time, now);
            let (Choice::Free(volume) | Choice::Held(volume)) = choice else {
                return (choice, None);
            };
            (choice, claims.last_use(volume, pool.instance.id.as_str()))
        };
        let (choice, last_use) = match self.execution.update_item(cx, &id, claim).await? {
            Some(choice) => choice,
            None => {
                let stored = cx.store.load::<VolumeClaims>(&id).await?.item;
                claim(unsaved.entry(id).or_insert(stored), cx.aws.now())
            }
        };
        others.predecessor = others.predecessor.take().or(last_use.map(|(holder, _)| holder));
        let none_since = self.existing(pool.wanted).none_since.take().unwrap_or(clock.now);
        // A member that is about to be replaced may not read as terminating yet.
        let doubt = match choice {
            Choice::Free(volume) => return Ok(Ok(volume)),
            Choice::Held(volume) if policy.allow_wait(()).is_none() => return Ok(Ok(volume)),
            Choice::Held(volume) => return self.wait_for_holder(pool, volume).map(Err),
            Choice::AllClaimed => VolumeClaim::LASTS + VolumeClaim::RENEWAL,
            Choice::None if policy.is_manual() => Span::ZERO,
            Choice::None => READ_LAG,
        };
        self.existing(pool.wanted).none_since = Some(none_since);
        let goal = format!("a free volume of {} in {}", pool.wanted.source, pool.instance.zone);
        let wait = policy.allow_wait(Wait::new(clock.poll(Span::ZERO), goal));
        match wait.filter(|_| clock.now - none_since < doubt && !clock.is_overdue()) {
            Some(wait) => Ok(Err(wait)),
            None => Err(pool.none_free(self.launches_first().await).into()),
        }
    }

    /// Those of `holders` that are being terminated, or have been.
    async fn leaving(&self, holders: &[String]) -> Result<BTreeSet<String>, StepError> {
        let instances = self.cx.aws.instances(holders).await?;
        let (dead, alive): (Vec<_>, Vec<_>) =
            instances.into_iter().partition(|it| it.state.is_dead());
        let members = Vec::from_iter(
            alive.iter().filter(|it| it.group_name().is_some()).map(|it| it.id.to_string()),
        );
        let members = self.cx.aws.members(&members).await?.into_iter();
        let terminating =
            members.filter(|it| it.lifecycle.is_terminating() && !it.lifecycle.is_retained());
        Ok(terminating
            .map(|it| it.instance)
            .chain(dead.iter().map(|it| it.id.to_string()))
            .collect())
    }

    fn wait_for_holder(
        &mut self,
        pool: &Pool<'_>,
        volume: &DescribedVolume,
    ) -> Result<Wait, StepError> {
        if !std::mem::replace(&mut self.progress.waited_for_holder, true) {
            self.execution.set_deadline(time_limit(self.execution, self.progress));
        }
        let (clock, holders) =
            (self.execution.clock(), joined(volume.attachments.iter().map(|it| &it.instance)));
        if clock.is_overdue() {
            let message = format!(
                "{} waited {} for {}, and {holders}, which has it, is still not terminated",
                pool.instance.id,
                clock.in_stage(),
                volume.id
            );
            let next = format!(
                "Run `usher explain {holders}`. Once the volume is free, run `usher ensure`, and after a launch `usher register`."
            );
            return Err(Code::NoFreeVolume.because(message, next).into());
        }
        // The claim must not lapse.
        let until = clock
            .poll(clock.in_stage())
            .min(clock.now + VolumeClaim::RENEWAL + VolumeClaim::RENEWAL);
        Ok(Wait::new(until, format!("{holders} to be terminated and release {}", volume.id)))
    }

    /// Whether the group is above its desired capacity. It only adds to a message, so an error is a no.
    async fn launches_first(&self) -> bool {
        let Some(group) = self.execution.hook.as_ref().map(|hook| &hook.action.group) else {
            return false;
        };
        self.cx.aws.group_with_members(group).await.ok().flatten().is_some_and(
            |(details, members)| {
                let active = members.iter().filter(|it| it.member.lifecycle.is_active());
                active.map(|it| it.weight).sum::<i32>() > details.group.desired
            },
        )
    }

    async fn attach(
        &mut self,
        instance: &DescribedInstance,
        wanted: &ExistingVolume,
        volume: &DescribedVolume,
    ) -> Result<(), StepError> {
        let (cx, device, change) = (self.cx, &wanted.device, attachment(wanted, volume));
        let progress = self.existing(wanted);
        let earlier = progress.attaches;
        let is_another =
            progress.volume.replace(volume.id.clone()).is_some_and(|it| it != volume.id);
        // With the calls for an earlier choice counted, a slot that is taken is read again and not refused.
        let mut sent = if is_another {
            crate::execution::Writes { count: earlier.count.min(1), last: None }
        } else {
            earlier
        };
        let what = format!("the call to attach {}", volume.id);
        if self.execution.wait_for_earlier(sent, &what, |it| *it == change)?.is_some() {
            return Ok(());
        }
        let (write, call) = (
            VolumeWrite { change, device, instance },
            cx.aws.attach_volume(&volume.id, &instance.id, device.as_str()),
        );
        let applied = self.execution.apply(cx, self.targets, &write, &mut sent, call).await;
        self.existing(wanted).attaches = sent;
        match applied {
            Err(StepError::Aws(error)) if !error.is_transient() => {
                Ok(plan::after_error(device, error).map(drop)?)
            }
            applied => applied.map(drop),
        }
    }

    fn wait_to_attach(&self, wanted: &ExistingVolume) -> Wait {
        let (clock, progress) = (self.execution.clock(), self.progress.of_existing(wanted));
        let until =
            clock.poll_soon(clock.now - progress.attaches.last.unwrap_or(clock.stage_began));
        Wait::new(until, format!("the volume at {} {}", wanted.device, plan::Awaited::Attachment))
    }

    fn existing(&mut self, wanted: &ExistingVolume) -> &mut ExistingProgress {
        self.progress.existing.entry(wanted.device.slot().into()).or_default()
    }
}

fn attachment(wanted: &ExistingVolume, volume: &Volume) -> Change {
    Change::VolumeAttached { device: wanted.device.to_string(), volume: Some(volume.id.clone()) }
}

fn is_for(wanted: &ExistingVolume, change: &Change) -> bool {
    matches!(change, Change::VolumeAttached { device, .. } if device == wanted.device.as_str())
}
