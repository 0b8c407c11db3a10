//! Counts the other instances that can be relied on to serve on a balancer.

use std::collections::{BTreeMap, BTreeSet};

use super::Removal;
use crate::execution::StepError;
use crate::min_healthy::plan::{Exclusion, HealthyCount, Need};
use crate::model::{
    HealthState, InstanceId, InstanceRecord, Lifecycle, ListedTarget, Member, ZonalShift,
};

/// The most instances that one DescribeAutoScalingInstances call takes.
const PAGE: usize = 50;

impl Removal<'_> {
    /// Counts only as far as `need`, since each instance costs reads.
    pub(super) async fn count(
        &self,
        others: &[&ListedTarget],
        need: Need,
    ) -> Result<HealthyCount, StepError> {
        let (cx, request) = (self.cx, self.request);
        let (mut count, mut inactive) = (HealthyCount::default(), BTreeMap::new());
        let healthy = others.iter().copied().filter(|it| it.standing == HealthState::Healthy);
        let (shifted, mut candidates): (Vec<_>, Vec<_>) =
            healthy.partition(|it| it.shift == ZonalShift::Active);
        shifted.into_iter().for_each(|it| count.add(&it.target, it, Some(Exclusion::Shifted)));
        candidates.sort_by_key(|it| &it.target);
        for (page, candidates) in candidates.chunks(PAGE).enumerate() {
            if count.reaches(need) {
                break;
            }
            // A whole page was not enough, so a large scale-in is under way. One call names them all.
            if let (1, Some(hook)) = (page, &request.hook) {
                inactive.extend(inactive_among(cx.aws.group_members(&hook.group).await?));
            }
            let names = self.instances_behind(candidates).await?;
            let unknown =
                names.iter().filter(|name| name.starts_with("i-") && !inactive.contains_key(*name));
            let ids = Vec::from_iter(BTreeSet::from_iter(unknown.cloned()));
            let members = match cx.aws.members(&ids).await {
                Err(error) if !error.may_be_unsupported() => return Err(error.into()),
                members => members,
            };
            let instances = cx.aws.instances(&ids).await?;
            // Some AWS-compatible clouds have no Auto Scaling.
            match members {
                Err(error) if error.is_unsupported() => {}
                Err(_) if instances.iter().all(|it| it.group_name().is_none()) => {}
                members => inactive.extend(inactive_among(members?)),
            }
            for (name, candidate) in names.iter().zip(candidates) {
                if count.reaches(need) || name == request.instance.as_str() {
                    continue;
                }
                let down = instances.iter().any(|it| it.id.as_str() == name && it.state.is_down());
                let excluded = match count.decision_on(name) {
                    Some(excluded) => excluded,
                    None => self.exclusion(name, inactive.get(name), down).await?,
                };
                count.add(name, candidate, excluded);
            }
        }
        Ok(count)
    }

    async fn exclusion(
        &self,
        name: &str,
        inactive: Option<&Lifecycle>,
        down: bool,
    ) -> Result<Option<Exclusion>, StepError> {
        let reserved = self.reserved.removals.values().any(|other| other.instance == name)
            || self
                .resolved
                .request_options
                .assumptions
                .iter()
                .flat_map(|it| &it.also_removed)
                .any(|id| id == name);
        match (Exclusion::by_aws(reserved, inactive, down), name.parse::<InstanceId>()) {
            (None, Ok(id)) => {
                let record = self.cx.store.load::<InstanceRecord>(&id).await?.item;
                Ok(Exclusion::by_record(&record, &self.target.on.balancer))
            }
            (excluded, _) => Ok(excluded),
        }
    }

    /// The instance behind each candidate. An address that belongs to none, such as a task's, stands
    /// for itself.
    pub(super) async fn instances_behind(
        &self,
        candidates: &[&ListedTarget],
    ) -> Result<Vec<String>, StepError> {
        let ids: Vec<String> = candidates.iter().map(|it| it.target.clone()).collect();
        if self.target.address.is_none() {
            return Ok(ids);
        }
        let mut owners = Vec::new();
        for ids in ids.chunks(PAGE) {
            owners.extend(
                self.cx
                    .aws
                    .address_owners(&Vec::from_iter(self.target.vpc.as_deref()), ids)
                    .await?,
            );
        }
        // The others may be in any peered VPC.
        let elsewhere = ids.iter().filter(|id| owners.iter().all(|owner| owner.address != **id));
        for ids in Vec::from_iter(elsewhere.cloned()).chunks(PAGE) {
            owners.extend(self.cx.aws.address_owners(&[], ids).await?);
        }
        let behind = |address: &String| {
            owners.iter().find(|owner| owner.address == *address)?.instance.clone()
        };
        Ok(ids.iter().map(|address| behind(address).unwrap_or_else(|| address.clone())).collect())
    }
}

fn inactive_among(members: Vec<Member>) -> impl Iterator<Item = (String, Lifecycle)> {
    let inactive = members.into_iter().filter(|member| !member.lifecycle.is_active());
    inactive.map(|member| (member.instance, member.lifecycle))
}
