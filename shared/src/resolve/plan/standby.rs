//! When a manual request must go through Standby, and whether the group allows it.

use crate::execution::{Clock, Ending, READ_LAG, Resolved, TargetState, Targets, Wait};
use crate::model::{
    Code, DesiredState, Failure, Group, Lifecycle, Request, Time, Warning, WarningCode, text,
};

/// A member and its group, as a manual request has just read them.
pub(crate) struct InGroup {
    pub group: Group,
    /// The service that alone may change the group.
    pub operator: Option<String>,
    pub lifecycle: Lifecycle,
    /// How far Standby moves the desired capacity. AWS's documents imply that, and do not state it.
    pub weight: i32,
}

impl InGroup {
    /// Completes "take the desired capacity from ... to below the minimum".
    fn units(&self) -> String {
        match self.weight {
            1 => String::new(),
            weight => format!(", since its weight is {weight}"),
        }
    }
}

/// A manual request decides only once whether the member is in Standby, and where a removal finds
/// it. So it first waits until the previous request's writes must show, if they could mislead it.
pub(crate) fn stale_until(
    resolved: &Resolved,
    registers: bool,
    member: Option<&InGroup>,
    asked: bool,
    now: Time,
) -> Option<Time> {
    let may_be_in_standby = resolved.seen_hold.is_some()
        && member.is_some_and(|InGroup { group, lifecycle, .. }| {
            registers || ((asked || group.health_checks.includes_elb()) && !lifecycle.is_standby())
        });
    let just_registered = !registers && resolved.seen_desired_state == Some(DesiredState::In);
    Some(resolved.stale_until)
        .filter(|until| now < *until && (may_be_in_standby || just_registered))
}

/// The wait before a removal is refused because the member is launching. The read may be stale, and
/// a launch that is nearly over ends by itself.
pub(crate) fn doubt_launch(request: &Request, lifecycle: &Lifecycle, clock: Clock) -> Option<Wait> {
    (lifecycle.is_launching() && clock.in_stage() < READ_LAG).then(|| {
        let goal = format!("a second read, since {} is {lifecycle}", request.instance);
        Wait::new(clock.poll_soon(clock.in_stage()), goal)
    })
}

/// Whether the member must enter Standby, or stay there. With ELB health checks on, Auto Scaling
/// replaces a member that an attached balancer stops calling healthy.
pub(crate) fn must_enter(
    request: &Request,
    member: &InGroup,
    targets: &[TargetState],
    asked: bool,
) -> Result<bool, Failure> {
    let (id, InGroup { group, lifecycle, weight, .. }) = (&request.instance, member);
    if !asked && !targets.iter().any(|target| target.attached) {
        return Ok(false);
    }
    if lifecycle.is_standby() {
        return Ok(true);
    }
    if lifecycle.is_joining() {
        return Err(still_launching(request, lifecycle));
    }
    if asked && lifecycle.is_let_go() {
        return Err(refuse(
            format!("{id} is {lifecycle}, so it cannot enter Standby"),
            "Leave out standby: nothing replaces such an instance.",
        ));
    }
    let checked = group.health_checks.includes_elb() && group.replaces_unhealthy_members();
    if !asked && (!checked || lifecycle.is_let_go()) {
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
    may_change(member, &needs)?;
    if group.desired - weight < group.min {
        let (desired, min, units) = (group.desired, group.min, member.units());
        let without = match asked {
            true => "",
            false => {
                " Or suspend HealthCheck and ReplaceUnhealthy until the member is back, so that it needs no Standby."
            }
        };
        return Err(refuse(
            format!(
                "{needs}, which would take the desired capacity from {desired} to below the minimum of {min}{units}"
            ),
            &format!(
                "Raise the desired capacity by {} first, or lower the minimum. Usher never changes the minimum.{without}",
                amount(min + weight - desired)
            ),
        ));
    }
    can_return(group, &format!("{needs}, and could not come back"))?;
    Ok(true)
}

/// For a refusal in a group whose health checks only `roll` has suspended.
pub(crate) fn despite_roll(refusal: Failure, roll: Option<&str>) -> Failure {
    let Some(roll) = roll else { return refusal };
    refusal.code.because(
        format!(
            "{}. Its health checks are suspended, but only until roll {roll} resumes them",
            refusal.message
        ),
        "Wait until that roll has ended.",
    )
}

/// A roll decides on Standby for a whole batch. A read from before it suspended health checks must
/// not put one member there, which could unbalance the zones.
pub(crate) fn unplanned(request: &Request) -> Failure {
    refuse(
        format!(
            "{} would need Standby, since its group's health checks are not suspended",
            request.instance
        ),
        "Check that nothing else resumes them, and run the roll again.",
    )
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
    let is_left = |target: &TargetState| target.attached && target.is_open();
    if targets.planned.iter().any(|it| is_left(it) && targets.found_on.contains(&it.on)) {
        return Err(still_launching(request, lifecycle));
    }
    for target in targets.planned.iter_mut().filter(|target| is_left(target)) {
        target.ending = Some(Ending::Skipped(format!(
            "{} is {lifecycle}, and Auto Scaling registers it with {} when its launch hooks end",
            request.instance, target.on
        )));
    }
    Ok(())
}

/// Whether the member must leave Standby, which is how it rejoins the attached balancers.
pub(crate) fn must_exit(
    request: &Request,
    member: &InGroup,
    targets: &[TargetState],
    asked: bool,
) -> Result<bool, Failure> {
    let (id, InGroup { group, lifecycle, weight, .. }) = (&request.instance, member);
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
    may_change(member, &is)?;
    if group.desired + weight > group.max {
        let (desired, max, units) = (group.desired, group.max, member.units());
        return Err(refuse(
            format!(
                "{is}, and leaving it would take the desired capacity from {desired} to above the maximum of {max}{units}"
            ),
            &format!(
                "Lower the desired capacity by {}, or raise the maximum. Usher never changes the maximum.",
                amount(desired + weight - max)
            ),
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

fn amount(units: i32) -> String {
    if units == 1 { "one".into() } else { units.to_string() }
}

fn may_change(member: &InGroup, context: &str) -> Result<(), Failure> {
    let Some(service) = &member.operator else { return Ok(()) };
    Err(refuse(
        format!("{context}, but only {service} may change the group"),
        "Move the member through that service, or name only balancers that are not attached.",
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
        decide(&request(Trigger::Manual), &in_group(group, state), &targets, asked).ok()
    }

    fn in_group(group: &Group, state: &str) -> InGroup {
        let (group, lifecycle) = (group.clone(), member(state).lifecycle);
        InGroup { group, operator: None, lifecycle, weight: 1 }
    }

    #[test]
    fn standby_needs_room_for_the_members_whole_weight() {
        let (request, targets) = (request(Trigger::Manual), [target("web")]);
        let group = Group { min: 3, desired: 6, max: 9, ..group() };
        for (weight, enter, exit) in
            [(3, None, None), (5, Some("Raise the desired capacity by 2"), Some("by 2, or"))]
        {
            let member = |state| InGroup { weight, ..in_group(&group, state) };
            for (found, expected) in [
                (must_enter(&request, &member("InService"), &targets, true), enter),
                (must_exit(&request, &member("Standby"), &targets, true), exit),
            ] {
                match expected {
                    Some(cure) => assert!(found.is_err_and(|it| it.next.contains(cure)), "{cure}"),
                    None => assert_eq!(found, Ok(true)),
                }
            }
        }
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
            (&group(), "ReplacingRootVolume:Wait", true, false, None),
            (&group(), "RootVolumeReplaced", true, false, None),
            (&smallest, "Terminating:Retained", true, false, Some(false)),
            (&smallest, "Warmed:Pending:Retained", true, false, Some(false)),
            (&smallest, "Detaching", true, false, Some(false)),
            (&elb, "Terminating:Retained", true, true, None),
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
