//! Counts the other instances that can be relied on to serve on a balancer.

use std::collections::BTreeSet;

use super::{Context, Trouble};
use crate::decide::floor::{Census, discount};
use crate::model::{InstanceId, InstanceRecord, Request, Reservations, Standing};
use crate::run::Seat;

/// Counts only as far as the floor, since each instance costs reads.
pub(super) async fn count(
    cx: &Context,
    request: &Request,
    seat: &Seat,
    reserved: &Reservations,
    floor: u32,
) -> Result<Census, Trouble> {
    let mut census = Census::default();
    if census.reaches(floor) {
        return Ok(census);
    }
    let health = cx.aws.health(&seat.place.balancer).await?;
    let ours = seat.target_id(&request.instance);
    let healthy = health
        .into_iter()
        .filter(|health| health.standing == Standing::Healthy && health.target != ours);
    let healthy: Vec<String> =
        healthy.map(|health| health.target).collect::<BTreeSet<_>>().into_iter().collect();
    for targets in healthy.chunks(50) {
        let names = instances_behind(cx, seat, targets).await?;
        let ids: Vec<String> =
            names.iter().filter(|name| name.starts_with("i-")).cloned().collect();
        let members = match cx.aws.members(&ids).await {
            Err(error) if error.is_unsupported() => Vec::new(),
            members => members?,
        };
        let instances = cx.aws.instances(&ids).await?;
        for name in names.iter().filter(|name| *name != request.instance.as_str()) {
            if census.has_seen(name) {
                continue;
            }
            let leaving = members
                .iter()
                .find(|member| member.instance == *name && !member.lifecycle.is_active());
            let down = instances
                .iter()
                .any(|instance| instance.id.as_str() == name && instance.state.is_down());
            let reason = match (leaving, name.parse::<InstanceId>()) {
                _ if reserved.removals.values().any(|other| other.instance == *name) => {
                    Some("being removed")
                }
                (Some(member), _) if member.lifecycle.is_standby() => Some("in Standby"),
                (Some(_), _) => Some("terminating"),
                _ if down => Some("not running"),
                (None, Ok(id)) => discount(
                    &cx.store.load::<InstanceRecord>(&id).await?.item,
                    &seat.place.balancer,
                ),
                (None, Err(_)) => None,
            };
            census.add(name, reason);
            if census.reaches(floor) {
                return Ok(census);
            }
        }
    }
    Ok(census)
}

/// The instance behind each target. An address that belongs to none, such as a task's, stands for
/// itself.
async fn instances_behind(
    cx: &Context,
    seat: &Seat,
    targets: &[String],
) -> Result<Vec<String>, Trouble> {
    if seat.address.is_none() {
        return Ok(targets.to_vec());
    }
    let owners = cx.aws.address_owners(seat.vpc.as_deref(), targets).await?;
    let behind =
        |address: &String| owners.iter().find(|owner| owner.address == *address)?.instance.clone();
    Ok(targets.iter().map(|address| behind(address).unwrap_or_else(|| address.clone())).collect())
}
