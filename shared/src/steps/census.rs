//! Counts the other instances that can be relied on to serve on a balancer.

use std::collections::BTreeMap;

use super::{Context, Trouble};
use crate::decide::floor::{Census, discount};
use crate::model::{
    HealthState, InstanceId, InstanceRecord, Lifecycle, Member, Request, Reservations, TargetHealth,
};
use crate::run::Seat;

/// Counts the targets in `health` only as far as the floor, since each instance costs reads.
pub(super) async fn count(
    cx: &Context,
    request: &Request,
    seat: &Seat,
    health: &[TargetHealth],
    reserved: &Reservations,
    floor: u32,
) -> Result<Census, Trouble> {
    let ours = seat.target_id(&request.instance);
    let mut healthy: Vec<&TargetHealth> = health
        .iter()
        .filter(|it| it.standing == HealthState::Healthy && it.target != ours)
        .collect();
    healthy.sort_by_key(|health| &health.target);
    healthy.dedup_by_key(|health| health.target.clone());

    let (mut census, mut leaving) = (Census::default(), BTreeMap::new());
    for (page, targets) in healthy.chunks(50).enumerate() {
        if census.reaches(floor) {
            break;
        }
        // A whole page was not enough, so a large scale-in is under way. One call names them all.
        if let (1, Some(hook)) = (page, &request.hook) {
            leaving.extend(inactive(cx.aws.group_members(&hook.group).await?));
        }
        let names = instances_behind(cx, seat, targets).await?;
        let unknown =
            names.iter().filter(|name| name.starts_with("i-") && !leaving.contains_key(*name));
        let ids: Vec<String> = unknown.cloned().collect();
        let members = match cx.aws.members(&ids).await {
            Err(error) if !error.may_be_unsupported() => return Err(error.into()),
            members => members,
        };
        let instances = cx.aws.instances(&ids).await?;
        match members {
            Err(error) if error.is_unsupported() => {}
            Err(_) if instances.iter().all(|it| it.group_name().is_none()) => {}
            members => leaving.extend(inactive(members?)),
        }
        for (name, target) in names.iter().zip(targets) {
            if census.reaches(floor) || census.has_seen(name) || name == request.instance.as_str() {
                continue;
            }
            let down = instances
                .iter()
                .any(|instance| instance.id.as_str() == name && instance.state.is_down());
            let reason = match (leaving.get(name), name.parse::<InstanceId>()) {
                _ if reserved.removals.values().any(|other| other.instance == *name) => {
                    Some("being removed")
                }
                (Some(lifecycle), _) if lifecycle.is_standby() => Some("in Standby"),
                (Some(_), _) => Some("terminating"),
                _ if down => Some("not running"),
                (None, Ok(id)) => discount(
                    &cx.store.load::<InstanceRecord>(&id).await?.item,
                    &seat.place.balancer,
                ),
                (None, Err(_)) => None,
            };
            census.add(name, target, reason);
        }
    }
    Ok(census)
}

fn inactive(members: Vec<Member>) -> impl Iterator<Item = (String, Lifecycle)> {
    let inactive = members.into_iter().filter(|member| !member.lifecycle.is_active());
    inactive.map(|member| (member.instance, member.lifecycle))
}

/// The instance behind each target. An address that belongs to none, such as a task's, stands for
/// itself.
async fn instances_behind(
    cx: &Context,
    seat: &Seat,
    targets: &[&TargetHealth],
) -> Result<Vec<String>, Trouble> {
    let targets: Vec<String> = targets.iter().map(|health| health.target.clone()).collect();
    if seat.address.is_none() {
        return Ok(targets);
    }
    let owners = cx.aws.address_owners(seat.vpc.as_deref(), &targets).await?;
    let behind =
        |address: &String| owners.iter().find(|owner| owner.address == *address)?.instance.clone();
    Ok(targets.iter().map(|address| behind(address).unwrap_or_else(|| address.clone())).collect())
}
