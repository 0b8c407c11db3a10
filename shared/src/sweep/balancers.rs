//! Reads each balancer once in a sweep, and only as much of it as its instances need.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::Pass;
use super::calls::Halt;
use super::pace::Service;
use crate::model::{
    BalancerFacts, BalancerId, BalancerName, BalancerPort, BalancerRef, HealthState, Span, Time,
};
use crate::steps::lookup;

type Ports = Vec<(Option<u16>, HealthState)>;

/// Long enough for a sweep every ten minutes to add one fact each.
const READING_LASTS: Span = Span::hours(1);

#[derive(Default)]
pub(super) struct Readings {
    /// By [`key`]. `None` for a name that no balancer has.
    facts: BTreeMap<String, Option<Reading>>,
    /// The registered targets, with their ports.
    targets: BTreeMap<BalancerId, BTreeMap<String, Ports>>,
    /// Those that this sweep has reported, and does not ask about again.
    pub failed: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Reading {
    key: String,
    at: Time,
    facts: BalancerFacts,
    detail: Detail,
}

/// How much of a balancer's facts is known. Each includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Detail {
    Identity,
    Tags,
    Zones,
}

pub(super) fn key(name: &BalancerName) -> String {
    BalancerRef { name: name.clone(), port: None }.to_string()
}

impl Pass<'_> {
    /// `None` when no balancer has this name.
    pub(super) async fn facts(
        &mut self,
        name: &BalancerName,
        detail: Detail,
    ) -> Result<Option<BalancerFacts>, Halt> {
        let key = key(name);
        loop {
            let further = match self.balancers.facts.get(&key).cloned() {
                None => self.first_reading(name).await?,
                Some(Some(reading)) if reading.detail < detail => {
                    Some(self.read_on(reading).await?)
                }
                Some(reading) => return Ok(reading.map(|reading| reading.facts)),
            };
            self.balancers.facts.insert(key.clone(), further);
        }
    }

    async fn first_reading(&mut self, name: &BalancerName) -> Result<Option<Reading>, Halt> {
        let (cx, key, at) = (self.cx, key(name), self.began);
        let kept = self.progress.reading.as_ref();
        if let Some(kept) = kept.filter(|kept| kept.key == key && at - kept.at < READING_LASTS) {
            return Ok(Some(kept.clone()));
        }
        let found = self.ask(Service::Elb, || lookup::find(cx, name)).await?;
        Ok(found.map(|(balancer, front)| {
            let facts = BalancerFacts { balancer, front, tags: Default::default(), draining: None };
            Reading { key, at, facts, detail: Detail::Identity }
        }))
    }

    async fn read_on(&mut self, mut reading: Reading) -> Result<Reading, Halt> {
        let (aws, facts) = (&self.cx.aws, &mut reading.facts);
        if reading.detail == Detail::Identity {
            facts.tags = self.ask(Service::Elb, || aws.balancer_tags(&facts.balancer.id)).await?;
            return Ok(Reading { detail: Detail::Tags, ..reading });
        }
        if let (Some(id), None) = (&facts.balancer.front, &facts.front) {
            facts.front = self.ask(Service::Elb, || aws.load_balancer(id)).await?;
        }
        Ok(Reading { detail: Detail::Zones, ..reading })
    }

    /// Leaves what is known of the balancer in hand to the next sweep. Says whether that is more
    /// than the last sweep left.
    pub(super) fn keep_reading(&mut self) -> bool {
        let in_hand = self.progress.position.balancer();
        let reading = in_hand.and_then(|key| self.balancers.facts.get(key)?.clone());
        let is_more = reading.is_some() && reading != self.progress.reading;
        if is_more {
            self.progress.reading = reading;
        }
        is_more
    }

    pub(super) async fn is_registered(
        &mut self,
        place: &BalancerPort,
        target: &str,
    ) -> Result<bool, Halt> {
        Ok(self.standing(place, target).await?.is_some())
    }

    /// `None` unless it is registered.
    pub(super) async fn standing(
        &mut self,
        place: &BalancerPort,
        target: &str,
    ) -> Result<Option<HealthState>, Halt> {
        let (aws, id) = (&self.cx.aws, &place.balancer);
        if !self.balancers.targets.contains_key(id) {
            let read = || async move {
                match aws.health(id).await {
                    Err(error) if error.is_missing_balancer() => Ok(Vec::new()),
                    health => health,
                }
            };
            let mut targets: BTreeMap<String, Ports> = BTreeMap::new();
            for health in self.ask(Service::Elb, read).await? {
                if health.standing.is_registered() {
                    targets.entry(health.target).or_default().push((health.port, health.standing));
                }
            }
            self.balancers.targets.insert(id.clone(), targets);
        }
        let mut ports = self.balancers.targets[id].get(target).into_iter().flatten();
        Ok(ports.find(|(port, _)| place.port.is_none() || place.port == *port).map(|it| it.1))
    }
}
