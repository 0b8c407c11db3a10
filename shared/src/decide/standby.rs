//! When a request by hand must go through Standby, and whether the group allows it.

use crate::model::{
    Code, DesiredState, Failure, Group, Lifecycle, Request, Time, Warning, WarningCode, Writer,
    text,
};
use crate::run::{Run, Seat};

/// Until when a stale reading could mislead what a request by hand decides only once: whether the
/// member is in Standby, and where a removal finds it.
pub(crate) fn misleading_until(
    run: &Run,
    member: Option<&(Group, Lifecycle)>,
    asked: bool,
) -> Option<Time> {
    let (plan, joins) = (&run.plan, run.workflow.registers());
    let may_be_in_standby = plan.seen_hold.is_some()
        && member.is_some_and(|(group, lifecycle)| {
            joins || ((asked || group.health_checks.includes_elb()) && !lifecycle.is_standby())
        });
    let just_joined = !joins && plan.seen_aim == Some(DesiredState::In);
    let unsettled = run.now < plan.unsettled_until && !run.is_dry();
    (unsettled && (may_be_in_standby || just_joined)).then_some(plan.unsettled_until)
}

/// Whether the member must enter Standby, or stay there. With ELB health checks on, Auto Scaling
/// replaces a member that an attached balancer stops calling healthy.
pub(crate) fn to_leave(
    request: &Request,
    group: &Group,
    lifecycle: &Lifecycle,
    seats: &[Seat],
    asked: bool,
) -> Result<bool, Failure> {
    let id = &request.instance;
    if !asked && !seats.iter().any(|seat| seat.attached) {
        return Ok(false);
    }
    if lifecycle.is_standby() {
        return Ok(true);
    }
    if lifecycle.is_launching() {
        let message = format!(
            "{id} is {lifecycle}, and Auto Scaling is about to register it with the attached balancers"
        );
        return Err(refuse(message, "Wait until it is InService."));
    }
    if !asked && !group.health_checks.includes_elb() {
        return Ok(false);
    }
    let name = &group.name;
    let needs = match asked {
        true => format!("{id} is to enter Standby in group {name}"),
        false => format!("group {name} has ELB health checks, so {id} must go through Standby"),
    };
    if !lifecycle.is_in_service() {
        return Err(refuse(
            format!("{needs}, but it is {lifecycle}"),
            "Wait until it is InService.",
        ));
    }
    names_every_attachment(
        request,
        group,
        seats,
        &format!("{needs}, which leaves every attached balancer"),
    )?;
    if group.desired <= group.min {
        return Err(refuse(
            format!(
                "{needs}, which would take the desired capacity from {} to below the minimum of {}",
                group.desired, group.min
            ),
            "Raise the desired capacity by one first, or lower the minimum. Usher never changes the minimum.",
        ));
    }
    can_return(group, &format!("{needs}, and could not come back"))?;
    Ok(true)
}

/// Whether the member must leave Standby, which is how it rejoins the attached balancers.
pub(crate) fn to_join(
    request: &Request,
    group: &Group,
    lifecycle: &Lifecycle,
    seats: &[Seat],
    asked: bool,
) -> Result<bool, Failure> {
    let id = &request.instance;
    if !lifecycle.is_standby() || !(asked || seats.iter().any(|seat| seat.attached)) {
        return Ok(false);
    }
    let is = format!("{id} is in Standby in group {}", group.name);
    names_every_attachment(
        request,
        group,
        seats,
        &format!("{is}, and leaving it joins every attached balancer"),
    )?;
    if group.desired >= group.max {
        return Err(refuse(
            format!(
                "{is}, and leaving it would take the desired capacity from {} to above the maximum of {}",
                group.desired, group.max
            ),
            "Lower the desired capacity by one, or raise the maximum. Usher never changes the maximum.",
        ));
    }
    can_return(group, &format!("{is}, and cannot come back"))?;
    Ok(true)
}

pub(crate) fn no_group(request: &Request) -> Failure {
    refuse(
        format!("{} is in no Auto Scaling group, so it cannot enter Standby", request.instance),
        "Leave out standby: nothing replaces such an instance when it stops.",
    )
}

/// The warning for a member that must leave Standby before it is known to be healthy.
pub(crate) fn leaves_unchecked(
    request: &Request,
    group: &Group,
    seats: &[Seat],
) -> Option<Warning> {
    let attached = || seats.iter().filter(|seat| seat.attached);
    let cause = match attached().find_map(|seat| seat.barred.as_ref()) {
        Some(barred) => barred.message.as_str(),
        None if !request.wait && attached().next().is_some() => "the request does not wait",
        None => return None,
    };
    let risk = match group.health_checks.includes_elb() {
        true => ", and Auto Scaling replaces it if it fails them",
        false => "",
    };
    Some(WarningCode::LeftStandbyUnchecked.because(format!(
        "{} leaves Standby before it has passed its health checks{risk}: {cause}",
        request.instance
    )))
}

/// Whether the member is registered and checked first, and leaves Standby after that.
pub(crate) fn is_checked_first(run: &Run) -> bool {
    run.plan.standby.is_some() && run.plan.seats.iter().all(|seat| seat.writer == Writer::Usher)
}

/// Whether the member has shown that it can leave Standby without being replaced. A balancer that
/// is not attached, and fails for a reason of its own, does not keep it there.
pub(crate) fn may_leave(seats: &[Seat]) -> bool {
    let keeps = |seat: &Seat| {
        seat.failure().is_some_and(|it| {
            seat.attached || matches!(it.code, Code::InstanceUnhealthy | Code::TimedOut)
        })
    };
    !seats.iter().any(keeps)
}

fn names_every_attachment(
    request: &Request,
    group: &Group,
    seats: &[Seat],
    context: &str,
) -> Result<(), Failure> {
    let named = |id: &&_| seats.iter().any(|seat| seat.attached && seat.place.balancer == **id);
    let left_out = text::joined(group.attached.iter().filter(|id| !named(id)).map(|id| id.name()));
    // With no names, whatever is missing has been deleted, or attached since the instance left.
    if left_out.is_empty() || request.balancers.is_empty() {
        return Ok(());
    }
    Err(refuse(
        format!("{context}; the request leaves out {left_out}"),
        "Name all of the attached balancers, or no balancer.",
    ))
}

fn can_return(group: &Group, context: &str) -> Result<(), Failure> {
    match ["Launch", "AddToLoadBalancer"]
        .into_iter()
        .find(|process| group.suspended.contains(*process))
    {
        Some(process) => Err(refuse(
            format!("{context} while {process} is suspended"),
            "Resume that process first.",
        )),
        None => Ok(()),
    }
}

fn refuse(message: String, next: &str) -> Failure {
    Code::StandbyRefused.because(message, next)
}
