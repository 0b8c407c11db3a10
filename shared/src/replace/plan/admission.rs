//! What a group must allow before any member is replaced.

use std::collections::BTreeSet;

use crate::model::text::{group_command, joined};
use crate::model::{Code, Failure, Hook, InstanceId, Mode, ReplacementRecord, Settings, Stack};
use crate::resolve::{Source, would_rebalance};
use crate::rollout::{Fleet, FleetMember, Place};

/// The stack that registers new members with the tagged balancers, and drains old ones from them.
pub(crate) fn enforcing_stack(settings: &Settings, hooks: &[Hook]) -> Option<Stack> {
    let stack: Stack = settings.managed_by.as_ref()?.parse().ok()?;
    let has_hook = |name: String| hooks.iter().any(|hook| hook.name == name);
    (settings.mode == Mode::Enforce
        && has_hook(stack.launch_hook())
        && has_hook(stack.terminate_hook()))
    .then_some(stack)
}

/// Whether members join and leave there without the help of `usher replace`.
pub(crate) fn is_automatic(place: &Place, has_stack: bool) -> bool {
    place.source == Source::Attached || (place.source == Source::Tagged && has_stack)
}

pub(crate) fn check_group(fleet: &Fleet, by_refresh: bool) -> Result<(), Failure> {
    let name = &fleet.group.name;
    if let Some(service) = &fleet.operator {
        let message = format!("only {service} may change group {name}");
        return Err(
            Code::CannotReplace.because(message, "Replace its members through that service.")
        );
    }
    let needed = ["Launch", "Terminate", "AddToLoadBalancer"]
        .into_iter()
        .chain(by_refresh.then_some("InstanceRefresh"));
    match joined(needed.filter(|process| fleet.group.suspended.contains(*process))) {
        none if none.is_empty() => Ok(()),
        suspended => Err(Code::CannotReplace
            .because(format!("group {name} has {suspended} suspended"), "Resume that first.")),
    }
}

/// For balancers that hold members, and where a refresh would neither register nor drain.
pub(crate) fn refresh_would_empty(group: &str, places: &[&Place]) -> Failure {
    Code::NotManaged.because(
        format!(
            "members of group {group} are on {}, where nothing would register the new ones or drain the old",
            joined(places.iter().map(|place| &place.on))
        ),
        "Attach that to the group, or name it in usher:balancers with the stack enforcing and both of its \
         hooks in place. Or run `usher replace INSTANCE` for each member, which registers and drains there itself.",
    )
}

pub(crate) fn staying<'a>(fleet: &'a Fleet, id: &InstanceId) -> Result<&'a FleetMember, Failure> {
    fleet.staying(id.as_str()).ok_or_else(|| {
        let message = format!("{id} is leaving group {}, or has left it", fleet.group.name);
        Code::InstanceNotRunning.because(message, "Choose a member that is staying.")
    })
}

/// The members that were there before the replacement began.
pub(crate) fn members_before(fleet: &Fleet, record: &ReplacementRecord) -> BTreeSet<String> {
    let is_known = |it: &&FleetMember| it.launched().is_some_and(|at| at <= record.newest);
    fleet.members.iter().filter(is_known).map(|it| it.id().to_owned()).collect()
}

/// What a group with a pool must allow.
pub(crate) fn check_old_first(fleet: &Fleet, has_stack: bool) -> Result<(), Failure> {
    let name = &fleet.group.name;
    let (cause, next) = match (has_stack, fleet.launch_order.policy_launches_first) {
        (false, _) => (
            "no stack enforces there with both of its hooks",
            format!("Run `{}`.", group_command("check", name, "")),
        ),
        (_, true) => (
            "its instance maintenance policy launches first",
            "Set the policy's minimum healthy percentage below 100.".into(),
        ),
        _ => return Ok(()),
    };
    Err(Code::CannotReplace.because(
        format!("a new member of group {name} would get no volume from its pool, because {cause}"),
        next,
    ))
}

/// What to note before `id` is terminated, with no replacement yet.
pub(crate) fn begin_old_first(
    fleet: &Fleet,
    id: &InstanceId,
) -> Result<ReplacementRecord, Failure> {
    let (old, desired) = (staying(fleet, id)?, fleet.group.desired);
    if !old.lifecycle().is_in_service() {
        let message =
            format!("{id} is {}, so terminating it would launch no replacement", old.lifecycle());
        return Err(Code::CannotReplace.because(message, "Run this again when it is InService."));
    }
    let newest = fleet.members.iter().filter_map(FleetMember::launched).max().unwrap_or_default();
    let (in_standby, terminating, by, seen) = Default::default();
    Ok(ReplacementRecord {
        old: id.clone(),
        from: desired,
        to: desired,
        in_standby,
        newest,
        terminating,
        by,
        seen,
    })
}

/// The other zones that Auto Scaling may choose once `old` has gone, since they have no more members.
pub(crate) fn zones_as_empty<'a>(fleet: &'a Fleet, old: &FleetMember) -> Vec<&'a String> {
    let units = |zone: &String| {
        let there = fleet
            .members
            .iter()
            .filter(|it| it.lifecycle().is_active() && it.details.zone == *zone);
        there.filter(|it| it.id() != old.id()).map(|it| it.details.weight).sum::<i32>()
    };
    let own = &old.details.zone;
    let is_used = fleet.group.zones.contains(own);
    fleet
        .group
        .zones
        .iter()
        .filter(|zone| *zone != own && (!is_used || units(zone) <= units(own)))
        .collect()
}

/// What to note before `old` is replaced.
pub(crate) fn begin(
    fleet: &Fleet,
    old: &FleetMember,
    id: InstanceId,
) -> Result<ReplacementRecord, Failure> {
    let (group, in_standby) = (&fleet.group, old.lifecycle().has_entered_standby());
    if !old.lifecycle().is_in_service() && !in_standby {
        return Err(Code::CannotReplace
            .because(format!("{id} is {}", old.lifecycle()), "Wait until it is InService."));
    }
    let (from, to) = (group.desired, group.desired + old.details.weight);
    if to > group.max {
        return Err(Code::GroupAtMaximum.because(
            format!(
                "group {} has no room for a replacement beside {id}: its desired capacity is {from} and its maximum is {}",
                group.name, group.max
            ),
            format!(
                "Raise the maximum to {to}. Usher never changes it. Or replace every member with `{}`, \
                 since a refresh may go above the maximum.",
                group_command("replace", &group.name, "")
            ),
        ));
    }
    let newest = fleet.members.iter().filter_map(FleetMember::launched).max().unwrap_or_default();
    let (terminating, by, seen) = Default::default();
    Ok(ReplacementRecord { old: id, from, to, in_standby, newest, terminating, by, seen })
}

/// Whether the zones were balanced with the `known` members, and will not be once `old` has gone.
pub(crate) fn unbalances_zones(fleet: &Fleet, old: &str, known: &BTreeSet<String>) -> bool {
    let is_unbalanced = |counts: &dyn Fn(&str) -> bool| {
        let members =
            fleet.members.iter().filter(|it| it.lifecycle().is_active() && counts(it.id()));
        would_rebalance(&fleet.group, &Vec::from_iter(members.map(|it| &it.details)))
    };
    is_unbalanced(&|id| id != old) && !is_unbalanced(&|id| known.contains(id))
}

/// Whether terminating `member` should lower the desired capacity. If a scaling policy has taken the
/// extra capacity away already, it must not.
pub(crate) fn lowers_capacity(
    fleet: &Fleet,
    member: &FleetMember,
    record: &ReplacementRecord,
) -> bool {
    let group = &fleet.group;
    member.lifecycle().is_active()
        && group.desired > record.from
        && group.desired - member.details.weight >= group.min
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Group, Time};
    use crate::rollout::fixtures::member;

    fn fleet(desired: i32, max: i32, state: &str) -> Fleet {
        let group = Group { name: "web".into(), min: 2, desired, max, ..Group::default() };
        Fleet {
            group,
            members: vec![member(1, "a", state), member(7, "a", "InService")],
            ..Fleet::default()
        }
    }

    fn record(fleet: &Fleet) -> Result<ReplacementRecord, Failure> {
        begin(fleet, &fleet.members[0], "i-00000001".parse().expect("an id"))
    }

    #[test]
    fn a_replacement_needs_room_and_a_member_that_is_at_rest() {
        for (max, state, expected) in [
            (3, "InService", Ok((3, false, Time(7)))),
            (3, "Standby", Ok((3, true, Time(7)))),
            (2, "InService", Err(Code::GroupAtMaximum)),
            (3, "Pending:Wait", Err(Code::CannotReplace)),
        ] {
            let found = record(&fleet(2, max, state)).map(|it| (it.to, it.in_standby, it.newest));
            assert_eq!(found.map_err(|it| it.code), expected, "{max} {state}");
        }
    }

    #[test]
    fn the_capacity_is_lowered_only_while_it_is_still_raised() {
        let record = record(&fleet(2, 9, "InService")).expect("room");
        for (desired, state, lowers) in [
            (3, "InService", true),
            (5, "InService", true),
            (2, "InService", false),
            (3, "Standby", false),
        ] {
            let fleet = fleet(desired, 9, state);
            assert_eq!(
                lowers_capacity(&fleet, &fleet.members[0], &record),
                lowers,
                "{desired} {state}"
            );
        }
    }
}
