//! The group as it is before each batch: who has joined, who has left, and who is next.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use super::Roller;
use crate::model::{Code, Failure, Group, InstanceItem, InstanceRecord, WarningCode};
use crate::roll::plan::batches::{self, Observed, Standing};
use crate::rollout::{Fleet, FleetMember, Listings, MemberOutcome, Place, persist};

pub(super) struct Survey {
    pub fleet: Fleet,
    pub places: Vec<Place>,
    listings: Listings,
    /// `None` with `--direct`.
    items: Option<BTreeMap<String, InstanceItem>>,
    generations: BTreeMap<String, u32>,
    pub batch_size: usize,
}

impl Survey {
    pub(super) async fn first(
        roller: &Roller<'_>,
        fleet: Fleet,
        places: Vec<Place>,
    ) -> Result<Self, Failure> {
        let batch_size =
            roller.request.batch.of(fleet.members.iter().filter(|it| !it.is_leaving()).count());
        let (listings, items, generations) = Default::default();
        let mut survey = Self { fleet, places, listings, items, generations, batch_size };
        survey.read_rest(roller, 0).await?;
        Ok(survey)
    }

    pub(super) async fn read_again(&mut self, roller: &Roller<'_>) -> Result<(), Failure> {
        self.fleet = Fleet::read(&roller.cx.aws, roller.group()).await?;
        let done = roller.journal.record().done;
        let newest_done = done.iter().filter_map(|id| self.generations.get(id)).max();
        self.read_rest(roller, newest_done.map_or(1, |generation| generation + 1)).await
    }

    /// Members that it sees for the first time are of this `generation`.
    async fn read_rest(&mut self, roller: &Roller<'_>, generation: u32) -> Result<(), Failure> {
        let cx = roller.cx;
        self.listings = Listings::read(&cx.aws, &self.places).await?;
        if cx.stack.is_some() {
            let items = persist(|| cx.store.all(InstanceRecord::PARTITION)).await?;
            self.items = Some(items.into_iter().collect());
        }
        let done = roller.journal.record().done;
        for member in self.fleet.members.iter().filter(|it| !it.is_leaving()) {
            self.generations.entry(member.id().into()).or_insert(generation);
            let outcome = if done.contains(member.id()) {
                MemberOutcome::AlreadyReleased
            } else {
                MemberOutcome::NotAttempted
            };
            if roller.log.list(member, outcome, generation > 0) && generation > 0 {
                roller
                    .log
                    .note(Some(member.id()), "has joined the group, and gets the command too");
            }
        }
        Ok(())
    }

    pub(super) fn observe<'a>(&'a self, member: &'a FleetMember) -> Observed<'a> {
        static NO_RECORD: LazyLock<InstanceItem> = LazyLock::new(InstanceItem::default);
        Observed {
            member,
            item: self.items.as_ref().map(|items| items.get(member.id()).unwrap_or(&NO_RECORD)),
            health: self
                .places
                .iter()
                .map(|place| self.listings.health(place, member).standing)
                .collect(),
            generation: self.generations.get(member.id()).copied().unwrap_or_default(),
        }
    }

    /// The members that are not done.
    pub(super) fn standings(&self, roller: &Roller<'_>) -> Vec<(&FleetMember, Standing)> {
        let (record, now) = (roller.journal.record(), roller.cx.aws.now());
        let members = self.fleet.members.iter().filter(|it| !record.done.contains(it.id()));
        members.map(|member| (member, self.observe(member).standing(&record, now))).collect()
    }

    pub(super) fn batches(&self, roller: &Roller<'_>) -> Vec<Vec<&FleetMember>> {
        let ready =
            self.standings(roller).into_iter().filter_map(|(member, standing)| match standing {
                Standing::Ready(urgency) => {
                    Some((urgency, *self.generations.get(member.id())?, member))
                }
                _ => None,
            });
        batches::batches(ready.collect(), self.batch_size)
    }

    pub(super) fn joining(&self, roller: &Roller<'_>) -> Vec<(&str, &'static str)> {
        let joining =
            self.standings(roller).into_iter().filter_map(|(member, standing)| match standing {
                Standing::Joining(goal) => Some((member.id(), goal)),
                _ => None,
            });
        joining.collect()
    }

    /// Each with what completes "i-0abc1234 ...".
    pub(super) fn skipped(&self, roller: &Roller<'_>) -> Vec<(&str, String)> {
        let skipped =
            self.standings(roller).into_iter().filter_map(|(member, standing)| match standing {
                Standing::Skipped(why) => Some((member.id(), why)),
                _ => None,
            });
        skipped.collect()
    }
}

impl Roller<'_> {
    /// Reports the members that left before their turn, and stops keeping processes suspended for any
    /// that left while it was out.
    pub(super) async fn forget_leavers(&self, survey: &Survey) -> Result<(), Failure> {
        let standings = survey.standings(self);
        let is_leaving = |id: &str| {
            standings.iter().any(|(it, standing)| it.id() == id && *standing == Standing::Leaving)
        };
        let has_left = |id: &String| survey.fleet.member(id).is_none() || is_leaving(id);
        let waiting =
            self.log.members_with(&[MemberOutcome::NotAttempted, MemberOutcome::Unfinished]);
        for id in waiting.iter().filter(|id| has_left(id)) {
            self.log.set(
                id,
                MemberOutcome::Terminated,
                "it left the group before its turn".to_owned(),
            );
        }
        let gone = Vec::from_iter(self.journal.record().unfinished.into_keys().filter(has_left));
        if !gone.is_empty() {
            self.journal.update(|it| it.unfinished.retain(|id, _| !gone.contains(id))).await?;
        }
        self.resume_if_none_is_out().await
    }

    pub(super) fn skip(&self, id: &str, why: &str) {
        self.log.set(id, MemberOutcome::Skipped, format!("it {why}"));
        self.log
            .warn(WarningCode::MemberSkipped.because(format!("{id} is skipped, because it {why}")));
    }

    /// For when no batch is left.
    pub(super) async fn report_skipped(&self, survey: &Survey) -> Result<(), Failure> {
        let late = survey
            .joining(self)
            .into_iter()
            .map(|(id, goal)| (id, format!("took too long {goal}")));
        let skipped = Vec::from_iter(survey.skipped(self).into_iter().chain(late));
        skipped.iter().for_each(|(id, why)| self.skip(id, why));
        let record = self.journal.record();
        let keeps_it_alive = Group::REPLACING.iter().any(|it| record.suspended.contains(*it));
        let is_at_risk = |id: &str| {
            record.members_out().contains(&id)
                && survey.fleet.staying(id).is_some_and(|it| !it.lifecycle().is_standby())
        };
        if let Some((id, why)) = skipped.iter().find(|(id, _)| keeps_it_alive && is_at_risk(id)) {
            return Err(Code::InstanceHeld.because(
                format!(
                    "{id} is out and {why}, so Auto Scaling would replace it if the roll ended"
                ),
                format!("When the work on it is done, run `usher register {id}`."),
            ));
        }
        self.journal.edit(|it| it.unfinished.clear());
        Ok(())
    }
}
