//! One member that has a volume from a pool: it is terminated, and its replacement takes the volume.

use std::collections::BTreeSet;

use super::Replacer;
use super::balancers::Balancers;
use super::newcomers::Newcomers;
use super::one_member::MAX_LAUNCH_DELAY;
use crate::execution::READ_LAG;
use crate::model::text::joined;
use crate::model::{Code, Failure, InstanceId, ReplacementRecord, Span, WarningCode, Workflow};
use crate::replace::plan::admission;
use crate::rollout::{Fleet, MemberOutcome, POLL, Place, RolloutChange, sleep};

impl Replacer<'_> {
    pub(super) async fn plan_old_first(
        &self,
        fleet: &Fleet,
        members: &[(InstanceId, String)],
        balancers: &Balancers,
    ) -> Result<(), Failure> {
        admission::check_old_first(fleet, self.stack.is_some())?;
        let (log, begun) = (self.log, fleet.replacement()?.map(|record| record.old));
        let to_begin = Vec::from_iter(
            members.iter().map(|(id, _)| id).filter(|id| begun.as_ref() != Some(id)),
        );
        for id in &to_begin {
            admission::begin_old_first(fleet, id)?;
            self.volumes_to_pass_on(id).await?;
        }
        if let (None, Some(first)) = (&begun, to_begin.first()) {
            self.check_the_others(first).await?;
        }
        self.list_members(fleet, members);
        let pools = joined(BTreeSet::from_iter(self.options.volumes.pools()));
        log.plan(format!(
            "The old member is drained and terminated first, because its replacement needs its volume from the pool {pools}."
        ));
        log.plan(format!(
            "The group is one member short until the replacement is {}.",
            balancers.describe()
        ));
        log.plan("If a replacement fails, it stays with the volume, and no further member is terminated.");
        for id in to_begin {
            let zones = joined(admission::zones_as_empty(fleet, admission::staying(fleet, id)?));
            if !zones.is_empty() {
                log.warn(WarningCode::ZonesUnbalanced.because(format!(
                    "Auto Scaling may launch the replacement of {id} in {zones}, where it cannot have the same volume"
                )));
            }
            if self.request.dry_run {
                log.changed(RolloutChange::Terminated { instance: id.to_string() });
            }
        }
        Ok(())
    }

    /// The group must be able to do without `old` for a while.
    async fn check_the_others(&self, old: &InstanceId) -> Result<(), Failure> {
        let began = self.cx.aws.now();
        // A read may be from before the last replacement entered service.
        while let Some(refusal) = self.other_that_is_not_ready(old).await? {
            if self.cx.aws.now() - began > READ_LAG || self.request.dry_run {
                return Err(refusal);
            }
            sleep(POLL).await;
        }
        let next = "Add a member first, or lower usher:min-healthy if the group may have so few.";
        self.check_removal(old.as_str(), None, next).await
    }

    async fn other_that_is_not_ready(&self, old: &InstanceId) -> Result<Option<Failure>, Failure> {
        let fleet = Fleet::read(&self.cx.aws, &self.group).await?;
        for other in fleet.members.iter().filter(|it| it.id() != old.as_str() && !it.is_leaving()) {
            let id = other.id();
            let (state, next) = match self.unprepared(other).await {
                Some(cause) => {
                    (cause.message, format!("Put that right first, or run `usher replace {id}`."))
                }
                None if other.lifecycle().is_launching() => {
                    (format!("{id} is {}", other.lifecycle()), "Wait until it is InService.".into())
                }
                None => continue,
            };
            return Ok(Some(
                Code::CannotReplace.because(format!("{old} is not terminated while {state}"), next),
            ));
        }
        Ok(None)
    }

    pub(super) async fn replace_old_first(
        &self,
        id: &InstanceId,
        balancers: &Balancers,
    ) -> Result<(), Failure> {
        self.refuse_during_pause(balancers).await?;
        let (mut fleet, old) = (Fleet::read(&self.cx.aws, &self.group).await?, id.as_str());
        let mut record = match fleet.replacement()?.filter(|it| it.old == *id) {
            Some(record) => record,
            None if fleet.staying(old).is_none() => {
                self.log.set(
                    old,
                    MemberOutcome::Terminated,
                    "it left the group before its turn".to_owned(),
                );
                return Ok(());
            }
            None => {
                self.check_the_others(id).await?;
                fleet = Fleet::read(&self.cx.aws, &self.group).await?;
                admission::begin_old_first(&fleet, id)?
            }
        };
        let volumes = self.volumes_to_pass_on(id).await?;
        self.claim(&record).await?;
        self.log.set(old, MemberOutcome::Unfinished, None);
        let (go_on, manual) = (|failure| unfinished(old, failure), balancers.manual(Some(old)));
        self.terminate_first(&mut record, &manual).await.map_err(go_on)?;

        let places = balancers.automatic().iter().chain(manual.iter().copied()).cloned().collect();
        let replaced = self
            .await_replacement(&record, Newcomers::new(self, &fleet, places), &manual, &volumes)
            .await;
        if replaced.as_ref().is_err_and(|failure| failure.code.class() == crate::model::Class::Aws)
        {
            return replaced.map_err(go_on);
        }
        self.write_record(None).await.map_err(go_on)?;
        if replaced.is_err() {
            self.log.set(old, MemberOutcome::Terminated, "its replacement has failed".to_owned());
        }
        replaced?;
        self.wait_until_gone(old).await
    }

    async fn terminate_first(
        &self,
        record: &mut ReplacementRecord,
        manual: &[&Place],
    ) -> Result<(), Failure> {
        let old = record.old.to_string();
        // The call of an interrupted run may not show yet.
        if self
            .is_leaving_within(&old, if record.terminating { READ_LAG } else { Span::ZERO })
            .await?
        {
            return Ok(());
        }
        self.move_manually(Workflow::Deregister, &old, manual).await?;
        record.terminating = true;
        self.write_record(Some(record)).await?;
        self.terminate(&old, false).await
    }

    async fn await_replacement(
        &self,
        record: &ReplacementRecord,
        mut new: Newcomers,
        manual: &[&Place],
        volumes: &[String],
    ) -> Result<(), Failure> {
        let (aws, old) = (&self.cx.aws, record.old.as_str());
        let (began, mut gone_since, mut registered) = (aws.now(), None, BTreeSet::new());
        loop {
            let (fleet, now) = (Fleet::read(aws, &self.group).await?, aws.now());
            let launched = fleet.members.iter().filter(|it| it.launched() > Some(record.newest));
            launched
                .filter(|it| it.lifecycle().is_active() && !it.is_leaving())
                .for_each(|it| new.add(self, it, now));
            for id in new.ids() {
                let is_in_service =
                    fleet.staying(id).is_some_and(|it| it.lifecycle().is_in_service());
                if is_in_service && !manual.is_empty() && registered.insert(id.to_owned()) {
                    // It must not get traffic without its volume or its command.
                    self.unprepared(admission::staying(
                        &fleet,
                        &id.parse().map_err(Failure::internal)?,
                    )?)
                    .await
                    .map_or(Ok(()), Err)?;
                    self.check_volumes(&record.old, id, &[]).await?;
                    self.move_manually(Workflow::Register, id, manual).await?;
                }
            }
            if !new.ids().is_empty() {
                if new.judge(self, &fleet).await? {
                    // With several new members, the group has grown, and any of them may be the replacement.
                    let expected = if new.ids().len() == 1 { volumes } else { &[] };
                    for id in new.ids() {
                        self.check_volumes(&record.old, id, expected).await?;
                    }
                    return Ok(());
                }
            } else {
                // Auto Scaling may launch only once the old member has gone.
                let is_gone =
                    fleet.member(old).is_none() || now - began >= self.time_to_terminate();
                gone_since = gone_since.or(is_gone.then_some(now));
                if gone_since.is_some_and(|since| now - since >= MAX_LAUNCH_DELAY) {
                    let message = format!(
                        "group {} launched no replacement for {old} in {MAX_LAUNCH_DELAY}",
                        self.group
                    );
                    return Err(
                        Code::TimedOut.because(message, "Read the group's activity history.")
                    );
                }
                self.log.waiting(Some(old), "its replacement to launch");
            }
            sleep(POLL).await;
        }
    }
}

/// For a failure that leaves the record in place.
pub(super) fn unfinished(old: &str, mut failure: Failure) -> Failure {
    failure.next += &format!(" To finish, run `usher replace {old}`.");
    failure
}
