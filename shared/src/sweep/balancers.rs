//! Reads each balancer once in a sweep, and only as much of it as its instances need.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::Sweeper;
use super::calls::SweepError;
use crate::aws::rate_limit::Service;
use crate::model::{
    BalancerDetails, BalancerId, BalancerName, BalancerPort, BalancerRef, DescribedInstance,
    Failure, Family, HealthState, LoadBalancerId, Span, Time,
};
use crate::resolve::find_balancer;

type Ports = Vec<(Option<u16>, HealthState)>;

/// How long a saved balancer is used. Sweeps that run every ten minutes, and each manage one call,
/// can finish reading it in this time.
const MAX_AGE: Span = Span::hours(1);

#[derive(Default)]
pub(super) struct BalancerCache {
    /// By [`key`]. `None` for a name that no balancer has.
    facts: BTreeMap<String, Option<CachedBalancer>>,
    /// The targets that are registered or draining, with their ports.
    targets: BTreeMap<BalancerId, BTreeMap<String, Ports>>,
    /// Those that could not be read. This sweep has reported them, and does not try them again.
    pub failed: BTreeSet<String>,
    /// What [`Sweeper::check_zone`] has found.
    pub missing_zones: BTreeMap<(LoadBalancerId, String), Result<Vec<String>, Failure>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct CachedBalancer {
    key: String,
    at: Time,
    facts: BalancerDetails,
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

impl Sweeper<'_> {
    /// `None` when no balancer has this name.
    pub(super) async fn facts(
        &mut self,
        name: &BalancerName,
        detail: Detail,
    ) -> Result<Option<BalancerDetails>, SweepError> {
        let key = key(name);
        loop {
            let further = match self.balancers.facts.get(&key).cloned() {
                None => self.look_up(name).await?,
                Some(Some(cached)) if cached.detail < detail => Some(self.read_more(cached).await?),
                Some(cached) => return Ok(cached.map(|cached| cached.facts)),
            };
            self.balancers.facts.insert(key.clone(), further);
        }
    }

    async fn look_up(&mut self, name: &BalancerName) -> Result<Option<CachedBalancer>, SweepError> {
        let (cx, key, at) = (self.cx, key(name), self.began);
        let kept = self.progress.balancer.as_ref();
        if let Some(kept) = kept.filter(|kept| kept.key == key && at - kept.at < MAX_AGE) {
            return Ok(Some(kept.clone()));
        }
        let found = self.call(Service::Elb, || find_balancer(&cx.aws, name)).await?;
        let found = found.unambiguous().map_err(SweepError::Permanent)?;
        Ok(found.map(|(balancer, load_balancer)| {
            let facts = BalancerDetails::new(balancer, load_balancer);
            CachedBalancer { key, at, facts, detail: Detail::Identity }
        }))
    }

    async fn read_more(
        &mut self,
        mut cached: CachedBalancer,
    ) -> Result<CachedBalancer, SweepError> {
        let (aws, facts) = (&self.cx.aws, &mut cached.facts);
        if cached.detail == Detail::Identity {
            facts.tags = self.call(Service::Elb, || aws.balancer_tags(&facts.balancer.id)).await?;
            return Ok(CachedBalancer { detail: Detail::Tags, ..cached });
        }
        if let (Some(id), None) = (&facts.balancer.front, &facts.front) {
            facts.front = self.call(Service::Elb, || aws.load_balancer(id)).await?;
        }
        Ok(CachedBalancer { detail: Detail::Zones, ..cached })
    }

    /// Keeps what has been read of the current balancer for the next sweep. Says whether that is
    /// more than the last sweep kept.
    pub(super) fn save_current_balancer(&mut self) -> bool {
        let current = self.progress.position.balancer();
        let cached = current.and_then(|key| self.balancers.facts.get(key)?.clone());
        let is_more = cached.is_some() && cached != self.progress.balancer;
        if is_more {
            self.progress.balancer = cached;
        }
        is_more
    }

    /// The target's health, or `None` if the balancer does not list it.
    pub(super) async fn health(
        &mut self,
        on: &BalancerPort,
        target: &str,
    ) -> Result<Option<HealthState>, SweepError> {
        let mut ports = self.targets(&on.balancer).await?.get(target).into_iter().flatten();
        Ok(ports.find(|(port, _)| on.port.is_none() || on.port == *port).map(|it| it.1))
    }

    /// Whether the instance is registered there, by its id or by any of its addresses.
    pub(super) async fn is_registered(
        &mut self,
        on: &BalancerPort,
        instance: &DescribedInstance,
    ) -> Result<bool, SweepError> {
        let is_own =
            |target: &str| target == instance.id.as_str() || instance.interfaces.has(target);
        let own = self.targets(&on.balancer).await?.iter().filter(|(target, _)| is_own(target));
        let mut ports = own.flat_map(|(_, ports)| ports);
        Ok(ports
            .any(|(port, state)| state.is_registered() && (on.port.is_none() || on.port == *port)))
    }

    async fn targets(&mut self, id: &BalancerId) -> Result<&BTreeMap<String, Ports>, SweepError> {
        let aws = &self.cx.aws;
        if !self.balancers.targets.contains_key(id) {
            let read = || async move {
                match aws.health(id).await {
                    Err(error) if error.is_missing_balancer() => Ok(Vec::new()),
                    health => health,
                }
            };
            let mut targets: BTreeMap<String, Ports> = BTreeMap::new();
            for health in self.call(Service::Elb, read).await? {
                if health.is_present() {
                    targets.entry(health.target).or_default().push((health.port, health.standing));
                }
            }
            self.balancers.targets.insert(id.clone(), targets);
        }
        Ok(&self.balancers.targets[id])
    }

    /// Whether a target that [`Self::health`] did not find is draining all the same. A Classic ELB's
    /// list may leave out such an instance.
    pub(super) async fn drains_unlisted(
        &mut self,
        id: &BalancerId,
        target: &str,
    ) -> Result<bool, SweepError> {
        if id.family() != Family::Classic {
            return Ok(false);
        }
        let aws = &self.cx.aws;
        let read = || async { aws.reveal_drain(id, aws.health_of(id, target).await?).await };
        let health = self.call(Service::Elb, read).await?;
        Ok(health.iter().any(|it| it.standing == HealthState::Draining))
    }
}
