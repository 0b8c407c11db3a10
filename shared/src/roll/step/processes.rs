//! Suspends and resumes the group's processes. The record lists one for as long as it may be suspended.

use std::collections::BTreeSet;

use super::Roller;
use crate::execution::READ_LAG;
use crate::model::text::joined;
use crate::model::{Code, Failure, WarningCode};
use crate::resolve::is_checked_by_ec2;
use crate::roll::plan::protection::{self, Protection};
use crate::rollout::{Fleet, FleetMember, RolloutChange, persist, write_until_shown};

impl Roller<'_> {
    pub(super) async fn protection(
        &self,
        fleet: &Fleet,
        batch: &[&FleetMember],
    ) -> Result<Protection, Failure> {
        let aws = &self.cx.aws;
        let mut by_ec2 = false;
        let instances = batch.iter().filter_map(|member| member.instance.as_ref());
        for instance in
            Vec::from_iter(instances.filter(|_| !protection::is_checked_by_elb(&fleet.group)))
        {
            by_ec2 |= match persist(|| aws.application_status(&instance.id)).await {
                Err(error) if error.is_transient() => return Err(error.into()),
                // The removal warns of a status that cannot be read.
                status => status.ok().flatten().is_some_and(|it| is_checked_by_ec2(&it)),
            };
        }
        let own = self.journal.record().own_among(&fleet.group.suspended, aws.now(), READ_LAG);
        Ok(protection::protection(fleet, batch, &own, by_ec2))
    }

    /// A member may stay in Standby, or one may have launched into the zone of a member that was there.
    pub(super) fn warn_of_rebalancing(&self, fleet: &Fleet, returning: &[&str]) {
        let own =
            self.journal.record().own_among(&fleet.group.suspended, self.cx.aws.now(), READ_LAG);
        if let Some(ids) = protection::lost_to_rebalancing(fleet, &own, returning) {
            self.log.warn(WarningCode::WillBeReplaced.because(format!(
                "the zones are unbalanced, so Auto Scaling may replace one of {}",
                joined(ids)
            )));
        }
    }

    pub(super) async fn suspend(&self, processes: &BTreeSet<String>) -> Result<(), Failure> {
        if processes.is_empty() {
            return Ok(());
        }
        let before = self.journal.record().suspended;
        self.journal.update(|it| it.suspended.extend(processes.clone())).await?;
        // A run that was killed may have recorded them, and not have suspended them.
        let suspended = self.set_suspended(processes, true).await;
        match &suspended {
            Ok(()) if processes.is_subset(&before) => {}
            Ok(()) => self.log.changed(RolloutChange::ProcessesSuspended {
                processes: Vec::from_iter(processes - &before),
            }),
            Err(failure) if failure.code == Code::AccessDenied => {
                self.journal.edit(|it| it.suspended = before)
            }
            Err(_) => {}
        }
        suspended
    }

    pub(super) async fn resume_if_none_is_out(&self) -> Result<(), Failure> {
        let record = self.journal.record();
        if record.suspended.is_empty() || !record.members_out().is_empty() {
            return Ok(());
        }
        // If another run has taken over, its members may be out.
        self.journal.update(|_| {}).await?;
        self.set_suspended(&record.suspended, false).await?;
        self.log.changed(RolloutChange::ProcessesResumed {
            processes: Vec::from_iter(record.suspended),
        });
        let now = self.cx.aws.now();
        self.journal
            .update(|it| {
                it.resumed
                    .extend(std::mem::take(&mut it.suspended).into_iter().map(|name| (name, now)))
            })
            .await
    }

    async fn set_suspended(
        &self,
        processes: &BTreeSet<String>,
        suspend: bool,
    ) -> Result<(), Failure> {
        let (aws, group, names) =
            (&self.cx.aws, self.group(), Vec::from_iter(processes.iter().cloned()));
        let what = format!(
            "the call to {} {}",
            if suspend { "suspend" } else { "resume" },
            joined(processes)
        );
        let is_shown = || async {
            let suspended = aws.group(group).await?.map(|it| it.suspended).unwrap_or_default();
            Ok(processes.iter().all(|process| suspended.contains(process) == suspend))
        };
        write_until_shown(&what, || aws.set_suspended(group, &names, suspend), is_shown).await
    }
}
