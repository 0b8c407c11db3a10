//! A manual removal counts once, and reserves its removal until its hold is on record.

use std::collections::BTreeSet;

use crate::execution::{Context, Execution, StepError, TargetState, Targets};
use crate::model::{
    BalancerId, Reservation, Reservations, Span, TargetHealth, WarningCode, Workflow,
};
use crate::store::{Versioned, contended};

/// How long a reservation outlasts the stage. Only an execution that dies leaves one to run out.
const RESERVATION_MARGIN: Span = Span::minutes(1);

/// A balancer as a removal finds it.
pub(crate) struct BalancerRead {
    reservations: Versioned<Reservations>,
    pub health: Vec<TargetHealth>,
}

/// The reservations are loaded before health is read, and saved only if unchanged since. So of two
/// requests at once, one sees the other.
pub(crate) async fn read_balancer(
    cx: &Context,
    balancer: &BalancerId,
) -> Result<BalancerRead, StepError> {
    let reservations = cx.store.load(balancer).await?;
    Ok(BalancerRead { reservations, health: cx.aws.health(balancer).await? })
}

/// Reserves the instance's removal from the balancer, or says how few that would leave.
pub(crate) async fn reserve(
    cx: &Context,
    execution: &mut Execution,
    target: &TargetState,
    BalancerRead { mut reservations, health }: BalancerRead,
) -> Result<Option<String>, StepError> {
    let request = execution.required_request()?.clone();
    let min_healthy = request.min_healthy.unwrap_or(execution.resolved.settings.min_healthy);
    let (balancer, now) = (&target.on.balancer, cx.aws.now());
    reservations.item.removals.retain(|_, reservation| reservation.until > now);

    let count =
        super::count(cx, &request, target, &health, &reservations.item, min_healthy).await?;
    match count.shortfall(balancer, min_healthy) {
        Some(shortfall) if request.force => execution.warn(
            WarningCode::Forced.because(format!("the removal was forced, and leaves {shortfall}")),
        ),
        Some(shortfall) => return Ok(Some(shortfall)),
        None => {}
    }
    let clock = execution.clock();
    let until = now + (clock.deadline - clock.now) + RESERVATION_MARGIN;
    let reservation = Reservation { instance: request.instance.to_string(), until };
    reservations.item.removals.insert(execution.id.clone(), reservation);
    match execution.save_item(cx, balancer, &reservations, now).await? {
        true => Ok(None),
        false => Err(contended().into()),
    }
}

pub(crate) async fn release_reservations(cx: &Context, execution: &Execution, targets: &Targets) {
    if execution.workflow != Workflow::Deregister {
        return;
    }
    let balancers: BTreeSet<_> = targets.planned.iter().map(|it| &it.on.balancer).collect();
    for balancer in balancers {
        let release = |all: &mut Reservations, _| drop(all.removals.remove(&execution.id));
        // One that cannot be released runs out by itself.
        let _ = execution.update_item(cx, balancer, release).await;
    }
}
