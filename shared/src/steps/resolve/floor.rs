//! Counts the healthy instances that a removal would leave, and reserves the removal.

use std::collections::BTreeSet;

use crate::decide::floor::{Census, discount};
use crate::model::{
    InstanceId, InstanceRecord, Request, Reservation, Reservations, Span, Standing, Workflow,
};
use crate::run::{Run, Seat};
use crate::steps::{Context, Trouble};
use crate::store::contended;

/// Only an execution that dies leaves a reservation to run out.
const RESERVATION: Span = Span::minutes(5);

/// Reserves the instance's removal from the seat's balancer, or says how far short it falls.
///
/// The reservations are loaded before health is read, and written only if unchanged since. Of two
/// requests at once, one therefore sees the other.
pub(super) async fn reserve(
    cx: &Context,
    run: &mut Run,
    request: &Request,
    seat: &Seat,
) -> Result<Option<String>, Trouble> {
    let floor = request.min_healthy.unwrap_or(run.plan.settings.min_healthy);
    let (balancer, clock) = (&seat.place.balancer, cx.aws.now());
    let mut reservations = cx.store.load::<Reservations>(balancer).await?;
    reservations.item.removals.retain(|_, reservation| reservation.until > clock);

    let census = census(cx, request, seat, &reservations.item, floor).await?;
    if let Some(shortfall) = census.shortfall(balancer, floor) {
        if !request.force {
            return Ok(Some(shortfall));
        }
        run.warn(
            crate::model::WarningCode::Forced
                .because(format!("the removal was forced, and leaves {shortfall}")),
        );
    }
    if run.is_dry() {
        return Ok(None);
    }
    let reservation =
        Reservation { instance: request.instance.to_string(), until: clock + RESERVATION };
    reservations.item.removals.insert(run.execution.clone(), reservation);
    if cx.store.save(balancer, &reservations, clock).await? {
        Ok(None)
    } else {
        Err(contended().into())
    }
}

pub(super) async fn release(cx: &Context, run: &Run) {
    if run.workflow != Workflow::Deregister || run.is_dry() {
        return;
    }
    let balancers: BTreeSet<_> = run.plan.seats.iter().map(|seat| &seat.place.balancer).collect();
    for balancer in balancers {
        let release =
            |reservations: &mut Reservations| drop(reservations.removals.remove(&run.execution));
        // One that cannot be handed back runs out by itself.
        let _ = cx.store.update(balancer, cx.aws.now(), release).await;
    }
}

/// Counts only as far as the floor, since each instance costs reads.
async fn census(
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
