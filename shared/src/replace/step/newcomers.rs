//! Watches the new members.

use std::collections::{BTreeMap, BTreeSet};

use super::Replacer;
use crate::model::{Failure, Options, Time};
use crate::replace::plan::judge::{Judgement, Limits, Newcomer};
use crate::rollout::{Fleet, FleetMember, Listings, MemberOutcome, Place};

pub(super) struct Newcomers {
    pub places: Vec<Place>,
    pub limits: Limits,
    seen: BTreeMap<String, Newcomer>,
    /// The group may list these for a while yet.
    left: BTreeSet<String>,
}

impl Newcomers {
    pub(super) fn new(replacer: &Replacer<'_>, fleet: &Fleet, places: Vec<Place>) -> Self {
        let mut limits =
            Limits::new(replacer.request.grace.or(replacer.settings.grace), &fleet.group, &places);
        let Options { commands, volumes, .. } = &replacer.options;
        if commands.before_register.is_some() {
            // Once for the agent, and once for the command.
            limits.launch = limits.launch + commands.timeout() + commands.timeout();
        }
        if volumes.has_pool() {
            limits.launch = limits.launch + replacer.time_to_terminate();
        }
        Self { places, limits, seen: BTreeMap::new(), left: BTreeSet::new() }
    }

    pub(super) fn add(&mut self, replacer: &Replacer<'_>, member: &FleetMember, now: Time) {
        if self.left.contains(member.id()) {
            return;
        }
        self.seen.entry(member.id().into()).or_insert(Newcomer::new(now));
        if replacer.log.list(member, MemberOutcome::Unfinished, true) {
            replacer
                .log
                .note(Some(member.id()), format!("has launched in {}", member.details.zone));
        }
    }

    pub(super) fn ids(&self) -> Vec<&str> {
        self.seen.keys().map(String::as_str).collect()
    }

    /// Says whether all of them serve, and fails with the first that has failed.
    pub(super) async fn judge(
        &mut self,
        replacer: &Replacer<'_>,
        fleet: &Fleet,
    ) -> Result<bool, Failure> {
        let (aws, log) = (&replacer.cx.aws, replacer.log);
        let places = if self.seen.is_empty() { &[] } else { &self.places[..] };
        let (listings, now) = (Listings::read(aws, places).await?, aws.now());
        let (mut all_serve, mut failure) = (true, None);
        for (id, newcomer) in &mut self.seen {
            let member = fleet.member(id);
            let health = member
                .iter()
                .flat_map(|member| places.iter().map(|it| (it, listings.health(it, member))));
            let mut judgement =
                newcomer.judge(id, member, &Vec::from_iter(health), self.limits, now);
            if let Some(member) = member.filter(|it| it.lifecycle().is_in_service())
                && let Some(cause) = replacer.unprepared(member).await
            {
                judgement = Judgement::Fails(cause);
            }
            match judgement {
                Judgement::Left => {
                    log.set(id, MemberOutcome::Terminated, None);
                    self.left.insert(id.clone());
                    all_serve = false;
                }
                Judgement::Serves => log.set(id, MemberOutcome::Serving, None),
                Judgement::NotYet(goal) => {
                    all_serve = false;
                    log.waiting(Some(id), format!("{id} {goal}"));
                }
                Judgement::Fails(cause) => {
                    log.set(id, MemberOutcome::Failed, cause.message.clone());
                    failure = failure.or(Some(cause));
                }
            }
        }
        self.seen.retain(|id, _| !self.left.contains(id));
        failure.map_or(Ok(all_serve), Err)
    }
}
