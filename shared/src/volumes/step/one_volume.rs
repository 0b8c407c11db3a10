//! Takes one volume a step further: create it, attach it, set delete-on-termination, hand it over.

use super::VolumeWork;
use crate::aws::AwsError;
use crate::execution::{Answer, Ending, Next, StepError, Writes};
use crate::model::{
    Change, DescribedInstance, Feature, Volume, VolumeRecord, VolumeSpec, VolumeState,
};
use crate::volumes::VolumeProgress;
use crate::volumes::plan::{self, Action, Awaited, VolumeWrite};

/// How many volumes may have come and gone in one slot.
const MAX_TOKENS: u32 = 50;

impl<'a> VolumeWork<'a> {
    /// `None` once the volume has been handed over or has failed. `made` is every volume that Usher
    /// has made for the instance.
    pub(super) async fn advance(
        &mut self,
        instance: &DescribedInstance,
        spec: &VolumeSpec,
        volume: Option<&Volume>,
        made: &[Volume],
    ) -> Result<Option<Awaited>, StepError> {
        let mut one = OneVolume { work: self, instance, spec };
        let failure = match one.perform(volume, made).await {
            Ok(Some(awaited)) => return Ok(Some(awaited)),
            Ok(None) => None,
            Err(error) if error.is_transient() => return Err(error),
            Err(StepError::Aws(error)) => match plan::after_error(&spec.device, error) {
                Ok(awaited) => return Ok(Some(awaited)),
                Err(failure) => Some(failure),
            },
            Err(error) => Some(error.into()),
        };
        one.progress().ended = true;
        one.progress().left_behind =
            failure.is_some() && volume.is_some_and(|it| it.state != VolumeState::Gone);
        match failure {
            Some(later) if self.progress.failure.is_some() => self.execution.saw(later.message),
            Some(first) => self.progress.failure = Some(first),
            None => {}
        }
        Ok(None)
    }
}

struct OneVolume<'a, 'w> {
    work: &'a mut VolumeWork<'w>,
    instance: &'a DescribedInstance,
    spec: &'a VolumeSpec,
}

impl OneVolume<'_, '_> {
    async fn perform(
        &mut self,
        volume: Option<&Volume>,
        made: &[Volume],
    ) -> Result<Option<Awaited>, StepError> {
        let (cx, id, spec) = (self.work.cx, &self.instance.id, self.spec);
        let (clock, at_launch) =
            (self.work.execution.clock(), self.work.execution.ensure().is_none());
        let progress = self.progress();
        if let Some(volume) = volume {
            (progress.volume, progress.seen) = (Some(volume.id.clone()), clock.now);
        }
        match plan::next(id, spec, progress, volume, at_launch, clock) {
            Next::Wait(wait) => Ok(Some(wait.reason)),
            Next::End(Ending::Failed(failure)) => Err(failure.into()),
            Next::End(_) => Ok(None),
            Next::Do(Action::Create) => self.create(made).await.map(Some),
            Next::Do(Action::Attach(volume)) => {
                let (change, sent) = (plan::attached(spec, Some(volume)), progress.attaches);
                if !self.is_due(&change, sent)? {
                    return Ok(Some(Awaited::LastChange));
                }
                self.record_volume(volume, false).await?;
                let call = cx.aws.attach_volume(&volume.id, id, spec.device.as_str());
                self.progress().attaches = self.send(change, sent, call).await?;
                Ok(Some(Awaited::Attachment))
            }
            Next::Do(Action::SetDeleteOnTermination(volume, device)) => {
                let (change, sent) = (plan::flagged(spec), progress.flags);
                if !self.is_due(&change, sent)? {
                    return Ok(Some(Awaited::LastChange));
                }
                let call = cx.aws.set_delete_on_termination(
                    &volume.id,
                    id,
                    device,
                    spec.delete_on_termination,
                );
                self.progress().flags = self.send(change, sent, call).await?;
                Ok(Some(Awaited::Flag))
            }
            Next::Do(Action::HandOver(volume)) => {
                self.record_volume(volume, true).await?;
                Ok(None)
            }
            Next::Do(Action::RecordLoss) => {
                self.record(&self.token(), |record| record.gone = true).await?;
                Err(plan::vanished(spec).into())
            }
        }
    }

    /// Whether `change` is to be sent now, and not waited for.
    fn is_due(&mut self, change: &Change, sent: Writes) -> Result<bool, StepError> {
        let what = format!("the write for the volume at {}", self.spec.device);
        if self.work.execution.wait_for_earlier(sent, &what, |it| it == change)?.is_some() {
            return Ok(false);
        }
        self.work.cx.require(Feature::AllowVolumes)?;
        Ok(true)
    }

    /// Returns `sent` with this call counted. One that was held back for a newer execution counts
    /// too, so that it is not tried again at once.
    async fn send(
        &mut self,
        change: Change,
        mut sent: Writes,
        call: impl Future<Output = Result<(), AwsError>>,
    ) -> Result<Writes, StepError> {
        self.apply(change, sent, call).await?;
        sent.add(self.work.execution.now());
        self.progress().written = sent.last;
        Ok(sent)
    }

    async fn apply(
        &mut self,
        change: Change,
        mut sent: Writes,
        call: impl Future<Output = Result<(), AwsError>>,
    ) -> Result<Option<Answer>, StepError> {
        let VolumeWork { cx, execution, targets, .. } = self.work;
        let write = VolumeWrite { change, device: &self.spec.device, instance: self.instance };
        Ok(execution.apply(cx, targets, &write, &mut sent, call).await?.map(|it| it.answer))
    }

    /// Tries the slot's client tokens in turn, until one gives a volume that is new.
    async fn create(&mut self, made: &[Volume]) -> Result<Awaited, StepError> {
        let (cx, instance, spec) = (self.work.cx, self.instance, self.spec);
        cx.require(Feature::AllowVolumes)?;
        let change = plan::created(spec);
        let sent_before = self.work.execution.log.uncertain.contains(&change);
        while self.progress().used_tokens < MAX_TOKENS {
            let token = self.token();
            // A volume that shows here is broken or has been moved, or it would have been chosen.
            let used = made.iter().any(|it| it.tags.get(Volume::TOKEN_TAG) == Some(&token));
            if used || self.record(&token, |record| record.gone).await? {
                self.progress().used_tokens += 1;
                continue;
            }
            let own_tags = super::options(self.work.execution).tags.get(spec.device.slot());
            let mut tags = own_tags.cloned().unwrap_or_default();
            tags.extend(plan::tags(&instance.id, &spec.device, &token, cx.stack.as_ref()));
            let mut created = None;
            let call = async {
                created = Some(cx.aws.create_volume(spec, instance, &token, &tags).await?);
                Ok(())
            };
            if self.apply(change.clone(), Writes::default(), call).await? == Some(Answer::NotSent) {
                return Ok(Awaited::Creation);
            }
            let is_new =
                matches!(created, Some((_, VolumeState::Creating | VolumeState::Available)));
            if !sent_before && !is_new {
                // The token answered with an earlier execution's volume.
                self.work.execution.log.discard(|sent| *sent == change);
            }
            match created {
                Some((_, VolumeState::Gone)) => {
                    self.record(&token, |record| record.gone = true).await?;
                    if sent_before {
                        return Err(plan::vanished(spec).into());
                    }
                }
                Some((id, _)) => {
                    let (now, progress) = (self.work.execution.now(), self.progress());
                    (progress.volume, progress.seen, progress.written) = (Some(id), now, Some(now));
                    return Ok(Awaited::Available);
                }
                None => {}
            }
            self.progress().used_tokens += 1;
        }
        Err(plan::failed(&spec.device, &format!("has been created {MAX_TOKENS} times already"))
            .into())
    }

    async fn record_volume(&self, volume: &Volume, handed_over: bool) -> Result<(), AwsError> {
        let Some(token) = volume.tags.get(Volume::TOKEN_TAG) else { return Ok(()) };
        self.record(token, |record| {
            // A volume that was once handed over holds someone's data, whatever happens to it later.
            let known = record.volume.replace(volume.id.clone()).as_ref() == Some(&volume.id);
            record.handed_over = handed_over || (known && record.handed_over);
            (record.keep, record.gone) = (!self.spec.delete_on_termination, false);
        })
        .await
    }

    /// Applies `change` to the token's record, which is created if there is none.
    async fn record<R>(
        &self,
        token: &str,
        change: impl Fn(&mut VolumeRecord) -> R + Send + Sync,
    ) -> Result<R, AwsError> {
        let now = self.work.cx.aws.now();
        let apply = |record: &mut VolumeRecord| {
            if record.client_token.is_empty() {
                *record = VolumeRecord {
                    instance: self.instance.id.to_string(),
                    device: self.spec.device.to_string(),
                    client_token: token.into(),
                    since: now,
                    keep: !self.spec.delete_on_termination,
                    ..VolumeRecord::default()
                };
            }
            change(record)
        };
        self.work.cx.store.update(token, now, apply).await
    }

    fn token(&self) -> String {
        let used = self.work.progress.of(self.spec).used_tokens;
        plan::client_token(&self.instance.id, &self.spec.device, used)
    }

    fn progress(&mut self) -> &mut VolumeProgress {
        self.work.progress.volumes.entry(self.spec.device.slot().into()).or_default()
    }
}
