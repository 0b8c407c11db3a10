//! Counts the other instances that can be relied on to serve on a balancer.

pub(super) mod manual;
pub(super) mod termination;

use std::collections::BTreeMap;

use super::plan::{self, Exclusion, HealthyCount};
use crate::execution::{Context, StepError, TargetState};
use crate::model::{
    InstanceId, InstanceRecord, Lifecycle, Member, Request, Reservations, TargetHealth,
};

/// The most instances that one DescribeAutoScalingInstances call takes.
const PAGE: usize = 50;

/// Counts the targets in `health`, but only as far as `min_healthy`, since each costs reads.
async fn count(
    cx: &Context,
    request: &Request,
    target: &TargetState,
    health: &[TargetHealth],
    reserved: &Reservations,
    min_healthy: u32,
) -> Result<HealthyCount, StepError> {
    let (mut count, mut inactive) = (HealthyCount::default(), BTreeMap::new());
    let candidates = plan::candidates(health, target.id(&request.instance));
    for (page, candidates) in candidates.chunks(PAGE).enumerate() {
        if count.reaches(min_healthy) {
            break;
        }
        // A whole page was not enough, so a large scale-in is under way. One call names them all.
        if let (1, Some(hook)) = (page, &request.hook) {
            inactive.extend(inactive_among(cx.aws.group_members(&hook.group).await?));
        }
        let names = instances_behind(cx, target, candidates).await?;
        let unknown =
            names.iter().filter(|name| name.starts_with("i-") && !inactive.contains_key(*name));
        let ids: Vec<String> = unknown.cloned().collect();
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
            if count.reaches(min_healthy)
                || count.has_seen(name)
                || name == request.instance.as_str()
            {
                continue;
            }
            let down = instances.iter().any(|it| it.id.as_str() == name && it.state.is_down());
            let reserved = reserved.removals.values().any(|other| other.instance == *name);
            let mut excluded = Exclusion::by_aws(reserved, inactive.get(name), down);
            if let (None, Ok(id)) = (excluded, name.parse::<InstanceId>()) {
                let record = cx.store.load::<InstanceRecord>(&id).await?.item;
                excluded = Exclusion::by_record(&record, &target.on.balancer);
            }
            count.add(name, candidate, excluded);
        }
    }
    Ok(count)
}

fn inactive_among(members: Vec<Member>) -> impl Iterator<Item = (String, Lifecycle)> {
    let inactive = members.into_iter().filter(|member| !member.lifecycle.is_active());
    inactive.map(|member| (member.instance, member.lifecycle))
}

/// The instance behind each candidate. An address that belongs to none, such as a task's, stands
/// for itself.
async fn instances_behind(
    cx: &Context,
    target: &TargetState,
    candidates: &[&TargetHealth],
) -> Result<Vec<String>, StepError> {
    let ids: Vec<String> = candidates.iter().map(|health| health.target.clone()).collect();
    if target.address.is_none() {
        return Ok(ids);
    }
    let owners = cx.aws.address_owners(target.vpc.as_deref(), &ids).await?;
    let behind =
        |address: &String| owners.iter().find(|owner| owner.address == *address)?.instance.clone();
    Ok(ids.iter().map(|address| behind(address).unwrap_or_else(|| address.clone())).collect())
}
