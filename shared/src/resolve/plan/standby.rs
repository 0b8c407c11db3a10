//! When a manual request must go through Standby, and whether the group allows it.

use crate::execution::{Ending, Resolved, TargetState, Targets};
use crate::model::{
    Code, DesiredState, Failure, Group, Lifecycle, Request, Time, Warning, WarningCode, text,
};

/// A manual request decides only once whether the member is in Standby, and where a removal finds
/// it. So it first waits until the previous request's writes must show, if they could mislead it.
pub(crate) fn stale_until(
    resolved: &Resolved,
    registers: bool,
    member: Option<&(Group, Lifecycle)>,
    asked: bool,
    now: Time,
) -> Option<Time> {
    let may_be_in_standby = resolved.seen_hold.is_some()
        && member.is_some_and(|(group, lifecycle)| {
            registers || ((asked || group.health_checks.includes_elb()) && !lifecycle.is_standby())
        });
    let just_registered = !registers && resolved.seen_desired_state == Some(DesiredState::In);
    Some(resolved.stale_until)
        .filter(|until| now < *until && (may_be_in_standby || just_registered))
}

/// Whether the member must enter Standby, or stay there. With ELB health checks on, Auto Scaling
/// replaces a member that an attached balancer stops calling healthy.
pub(crate) fn must_enter(
    request: &Request,
    group: &Group,
    lifecycle: &Lifecycle,
    targets: &[TargetState],
    asked: bool,
) -> Result<bool, Failure> {
    let id = &request.instance;
    if !asked && !targets.iter().any(|target| target.attached) {
        return Ok(false);
    }
    if lifecycle.is_standby() {
        return Ok(true);
    }
    if lifecycle.is_launching() {
        return Err(still_launching(request, lifecycle));
    }
    if !asked && !would_replace(group) {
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
        targets,
        &format!("{needs}, which leaves every attached balancer"),
    )?;
    if group.desired <= group.min {
        return Err(refuse(
            format!(
                "{needs}, which would take the desired capacity from {} to below the minimum of {}",
                group.desired, group.min
            ),
            match asked {
                true => {
                    "Raise the desired capacity by one first, or lower the minimum. Usher never changes the minimum."
                }
                false => {
                    "Raise the desired capacity by one first, or lower the minimum. Usher never changes the minimum. \
                          Or suspend HealthCheck and ReplaceUnhealthy until the member is back, so that it needs no Standby."
                }
            },
        ));
    }
    can_return(group, &format!("{needs}, and could not come back"))?;
    Ok(true)
}

fn still_launching(request: &Request, lifecycle: &Lifecycle) -> Failure {
    let id = &request.instance;
    let message = format!(
        "{id} is {lifecycle}, and Auto Scaling is about to register it with the attached balancers"
    );
    refuse(message, "Wait until it is InService.")
}

/// Ends the work on the attached balancers of a member that waits on another system's launch hook. A
/// deployment's script may be what it waits for, so neither request may fail or wait there. A removal
/// is refused only if the member is on one already, since Auto Scaling would put it back.
pub(crate) fn leave_to_launch(
    request: &Request,
    lifecycle: &Lifecycle,
    targets: &mut Targets,
) -> Result<(), Failure> {
    let attached = targets.planned.iter_mut().filter(|target| target.attached && target.is_open());
    for target in attached {
        if targets.found_on.contains(&target.on) {
            return Err(still_launching(request, lifecycle));
        }
        target.ending = Some(Ending::Skipped(format!(
            "{} is {lifecycle}, and Auto Scaling registers it with {} when its launch hooks end",
            request.instance, target.on
        )));
    }
    Ok(())
}

/// Both processes must be suspended. With `ReplaceUnhealthy` alone, the member would be marked
/// unhealthy, and replaced as soon as that is resumed.
fn would_replace(group: &Group) -> bool {
    let suspended =
        ["HealthCheck", "ReplaceUnhealthy"].iter().all(|it| group.suspended.contains(*it));
    group.health_checks.includes_elb() && !suspended
}

/// Whether the member must leave Standby, which is how it rejoins the attached balancers.
pub(crate) fn must_exit(
    request: &Request,
    group: &Group,
    lifecycle: &Lifecycle,
    targets: &[TargetState],
    asked: bool,
) -> Result<bool, Failure> {
    let id = &request.instance;
    if !lifecycle.is_standby() || !(asked || targets.iter().any(|target| target.attached)) {
        return Ok(false);
    }
    let is = format!("{id} is in Standby in group {}", group.name);
    names_every_attachment(
        request,
        group,
        targets,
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
    targets: &[TargetState],
) -> Option<Warning> {
    let attached = || targets.iter().filter(|target| target.attached);
    let cause = match attached().find_map(|target| target.write_denied.as_ref()) {
        Some(denied) => denied.message.as_str(),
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

fn names_every_attachment(
    request: &Request,
    group: &Group,
    targets: &[TargetState],
    context: &str,
) -> Result<(), Failure> {
    let named =
        |id: &&_| targets.iter().any(|target| target.attached && target.on.balancer == **id);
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::execution::fixtures::*;
    use crate::model::{HealthChecks, Trigger};

    fn decide(
        enter: bool,
        group: &Group,
        state: &str,
        attached: bool,
        asked: bool,
    ) -> Option<bool> {
        let decide = if enter { must_enter } else { must_exit };
        let targets = [TargetState { attached, ..target("web") }];
        decide(&request(Trigger::Manual), group, &member(state).lifecycle, &targets, asked).ok()
    }

    #[test]
    fn a_removal_goes_through_standby_where_auto_scaling_would_replace_the_member() {
        let elb = Group { health_checks: HealthChecks::elb(), ..group() };
        let smallest = Group { min: 2, ..elb.clone() };
        let suspended = Group { suspended: ["Launch".into()].into(), ..elb.clone() };
        let smallest_with = |processes: &[&str]| Group {
            suspended: processes.iter().map(ToString::to_string).collect(),
            ..smallest.clone()
        };
        let unchecked = smallest_with(&["HealthCheck", "ReplaceUnhealthy"]);
        for (group, state, attached, asked, expected) in [
            (&unchecked, "InService", true, false, Some(false)),
            (&unchecked, "InService", true, true, None),
            (&smallest_with(&["ReplaceUnhealthy"]), "InService", true, false, None),
            (&smallest_with(&["HealthCheck"]), "InService", true, false, None),
            (&elb, "InService", true, false, Some(true)),
            (&elb, "InService", false, false, Some(false)),
            (&group(), "InService", true, false, Some(false)),
            (&group(), "InService", false, true, Some(true)),
            (&group(), "Pending:Wait", true, false, None),
            (&smallest, "InService", true, false, None),
            (&smallest, "Standby", true, false, Some(true)),
            (&suspended, "InService", true, false, None),
        ] {
            assert_eq!(decide(true, group, state, attached, asked), expected, "{state} {group:?}");
        }
    }

    #[test]
    fn a_launching_members_attached_balancers_are_skipped_unless_it_is_on_them() {
        for (attached, registered, expected) in [
            (true, false, Ok(Some("skip".into()))),
            (true, true, Err(Code::StandbyRefused)),
            (false, true, Ok(None)),
        ] {
            let mut targets = targets([TargetState { attached, ..target("web") }]);
            targets.found_on.extend(registered.then(|| port("web")));
            let left = leave_to_launch(
                &request(Trigger::Manual),
                &member("Pending:Wait").lifecycle,
                &mut targets,
            );
            let ending = targets.planned[0].ending.as_ref().map(ended);
            assert_eq!(left.map(|()| ending).map_err(|it| it.code), expected);
        }
    }

    #[test]
    fn a_registration_ends_standby_only_if_the_group_has_room() {
        let full = Group { max: 2, ..group() };
        for (group, state, attached, expected) in [
            (&group(), "Standby", true, Some(true)),
            (&group(), "Standby", false, Some(false)),
            (&group(), "InService", true, Some(false)),
            (&full, "Standby", true, None),
        ] {
            assert_eq!(decide(false, group, state, attached, false), expected, "{state} {group:?}");
        }
    }
}
