//! `--abort`: gives up a roll that has stopped, and restores what it suspended.

use super::Roller;
use crate::model::text::{joined, shell_word};
use crate::model::{Code, Failure, Group, HealthState, Phase, RollRecord, Unfinished, WarningCode};
use crate::resolve::Source;
use crate::rollout::{
    Fleet, FleetMember, Listings, MemberOutcome, Place, RolloutChange, configured_places,
};

impl Roller<'_> {
    pub(super) async fn abort(&self, fleet: &Fleet, earlier: RollRecord) -> Result<(), Failure> {
        let group = self.group();
        if earlier.has_ended() {
            self.log.report().reason = Some(format!("group {group} has no unfinished roll"));
            return Ok(());
        }
        if let Some(id) = self.request.id.as_ref().filter(|id| **id != earlier.id) {
            let message =
                format!("id: the unfinished roll of group {group} is {}, not {id}", earlier.id);
            return Err(Code::InvalidInput.because(message, "Correct it, or leave it out."));
        }
        self.log.report().id = Some(earlier.id.clone());
        self.journal.edit(|it| it.clone_from(&earlier));
        let members =
            earlier.unfinished.iter().filter_map(|(id, it)| Some((fleet.staying(id)?, it)));
        let (untouched, touched): (Vec<_>, Vec<_>) =
            members.partition(|(_, it)| it.phase == Phase::Removing);
        for (member, unfinished) in touched.into_iter().filter(|(_, it)| it.phase != Phase::Back) {
            self.warn_of_member(fleet, &earlier, member, unfinished).await;
        }
        let returning = Vec::from_iter(untouched.iter().map(|(it, _)| it.id()));
        self.warn_of_rebalancing(fleet, &returning);
        if self.request.dry_run {
            untouched.iter().for_each(|(it, _)| {
                self.log.changed(RolloutChange::Registered { instance: it.id().into() })
            });
            if !earlier.suspended.is_empty() {
                self.log.changed(RolloutChange::ProcessesResumed {
                    processes: Vec::from_iter(earlier.suspended.clone()),
                });
            }
        } else {
            self.recall_writes(&earlier).await?;
            self.journal.claim(&earlier).await?;
            tokio::select! {
                biased;
                failure = self.journal.keep_claim() => return Err(failure),
                () = self.put_back_all(fleet, &earlier, untouched) => {}
            }
            // Only in memory: until the processes are resumed, a crash must leave them on record.
            self.journal.edit(|it| (it.unfinished, it.done) = Default::default());
            self.resume_if_none_is_out().await?;
        }
        self.log.changed(RolloutChange::RollAborted);
        Ok(())
    }

    async fn put_back_all(
        &self,
        fleet: &Fleet,
        roll: &RollRecord,
        untouched: Vec<(&FleetMember, &Unfinished)>,
    ) {
        for (member, unfinished) in untouched {
            self.log.list(member, MemberOutcome::NotAttempted, false);
            if let Err(failure) = self.put_back_untouched(member.id()).await {
                self.log
                    .note(Some(member.id()), format!("could not be put back: {}", failure.message));
                self.warn_of_member(fleet, roll, member, unfinished).await;
            }
        }
    }

    /// Its health on each of the group's balancers.
    async fn health(
        &self,
        fleet: &Fleet,
        member: &FleetMember,
    ) -> Result<Vec<(Place, HealthState)>, Failure> {
        let places = configured_places(&self.cx.aws, fleet, &fleet.settings()?).await?;
        let listings = Listings::read(&self.cx.aws, &places).await?;
        Ok(places.iter().map(|it| (it.clone(), listings.health(it, member).standing)).collect())
    }

    /// A run that was killed may have recorded a step and not made it, so this looks at the balancers.
    async fn warn_of_member(
        &self,
        fleet: &Fleet,
        roll: &RollRecord,
        member: &FleetMember,
        unfinished: &Unfinished,
    ) {
        let id = member.id();
        let health = self.health(fleet, member).await.unwrap_or_else(|failure| {
            self.log.note(
                Some(id),
                format!(
                    "is taken to be out, since its health could not be read: {}",
                    failure.message
                ),
            );
            Vec::new()
        });
        let on =
            joined(health.iter().filter(|(_, it)| it.is_registered()).map(|(place, _)| &place.on));
        let direct = if self.is_direct() { " --direct" } else { "" };
        self.log.list(member, MemberOutcome::Unfinished, false);
        let outcome = if unfinished.phase == Phase::Broken {
            MemberOutcome::Failed
        } else {
            MemberOutcome::Skipped
        };
        if on.is_empty() {
            self.log.set(id, outcome, "it stays out of its balancers".to_owned());
        } else {
            self.log.set(id, outcome, format!("it is registered with {on}"));
            self.log.warn(WarningCode::NotTakenOut.because(format!(
                "the release to {id} did not succeed, and it is registered with {on}. To take it out, run `usher deregister {id}{direct}`"
            )));
        }
        let was_kept = Group::REPLACING.iter().any(|it| roll.suspended.contains(*it));
        let fails = |(place, it): &(Place, HealthState)| {
            place.source == Source::Attached && (!it.is_registered() || *it == HealthState::Failing)
        };
        if was_kept
            && !member.lifecycle().is_standby()
            && (on.is_empty() || health.iter().any(fails))
        {
            return self.log.warn(WarningCode::WillBeReplaced.because(format!(
                "{id} is out or unhealthy, so Auto Scaling will terminate and replace it once health checks are resumed"
            )));
        }
        if !on.is_empty() {
            return;
        }
        let names: String = unfinished
            .balancers
            .iter()
            .map(|name| format!(" --balancer {}", shell_word(name)))
            .collect();
        self.log.warn(WarningCode::MemberLeftOut.because(format!(
            "{id} stays out of its balancers. Repair it and run `usher register {id}{direct}{names}`, or run `usher replace {id}`"
        )));
    }
}
