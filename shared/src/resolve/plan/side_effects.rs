//! What Auto Scaling may do of its own accord after a manual request.

use crate::aws::AwsError;
use crate::model::{Group, InstanceId, MemberDetails, Warning, WarningCode};

pub(crate) fn may_rebalance(group: &Group) -> bool {
    let stopped = ["AZRebalance", "Launch", "Terminate"].map(|it| group.suspended.contains(it));
    group.zones.len() > 1 && !stopped.contains(&true)
}

/// The warning, if the zones are balanced and would not be once `id` is in Standby.
pub(crate) fn rebalancing(
    id: &InstanceId,
    group: &Group,
    members: &[MemberDetails],
) -> Option<Warning> {
    let counted = |with_it: bool| -> Vec<&MemberDetails> {
        let counts = |it: &&MemberDetails| match it.member.instance == id.as_str() {
            true => with_it,
            false => it.member.lifecycle.is_active(),
        };
        members.iter().filter(counts).collect()
    };
    if imbalance(group, &counted(true)).is_some() {
        return None;
    }
    let [(fullest, most), (emptiest, least)] = imbalance(group, &counted(false))?;
    Some(WarningCode::ZonesUnbalanced.because(format!(
        "once {id} is in Standby, group {} has a capacity of {most} in {fullest} and {least} in \
         {emptiest}, so Auto Scaling may launch a member in {emptiest} and terminate one in \
         {fullest}. Suspend AZRebalance during the release to prevent that",
        group.name
    )))
}

/// Whether Auto Scaling may even out the zones, if only these members count.
pub(crate) fn would_rebalance(group: &Group, members: &[&MemberDetails]) -> bool {
    may_rebalance(group) && imbalance(group, members).is_some()
}

/// Whether an application status check in this state can get a member replaced.
pub(crate) fn is_checked_by_ec2(status: &str) -> bool {
    !["not-applicable", "suppressed"].contains(&status)
}

/// A full zone and the emptiest, with their units, if moving a member would narrow the gap.
fn imbalance<'a>(group: &'a Group, members: &[&MemberDetails]) -> Option<[(&'a str, i32); 2]> {
    let weights = |zone: &'a str| {
        members.iter().filter(move |member| member.zone == zone).map(|member| member.weight)
    };
    let zones = || group.zones.iter().map(|zone| (zone.as_str(), weights(zone).sum::<i32>()));
    let emptiest = zones().min_by_key(|(_, units)| *units)?;
    let too_full = zones().filter(|(zone, units)| weights(zone).any(|it| it < units - emptiest.1));
    Some([too_full.max_by_key(|(_, units)| *units)?, emptiest])
}

/// The warning for a member that is taken out and stays in service. Auto Scaling acts on an
/// application status check whatever the group's health check type.
pub(crate) fn application_check(
    id: &InstanceId,
    status: Result<Option<String>, AwsError>,
) -> Option<Warning> {
    match status {
        Ok(status) => {
            let status = status.filter(|it| is_checked_by_ec2(it))?;
            Some(WarningCode::ApplicationStatusCheck.because(format!(
                "{id} has an application status check (now {status}), so Auto Scaling replaces it if \
                 its application stops. Deregister it with standby, or suppress the check first"
            )))
        }
        // An endpoint that lacks the call has no such checks.
        Err(error) if error.is_unsupported() => None,
        Err(error) => Some(WarningCode::ApplicationStatusUnverified.because(format!(
            "could not tell whether an application status check gets {id} replaced if its \
             application stops ({error})"
        ))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::aws::ErrorKind;
    use crate::execution::fixtures::*;
    use crate::model::{Member, Trigger};

    #[test]
    fn only_a_move_that_unbalances_balanced_zones_is_warned_of() {
        let group = Group { zones: vec!["a".into(), "b".into()], ..group() };
        // The member that moves is in zone a.
        for (weight, others, warns) in [
            (1, &[("b", 1, "InService")][..], false),
            (1, &[("b", 1, "InService"), ("b", 1, "Pending")], true),
            (1, &[("b", 1, "InService"), ("b", 1, "Standby")], false),
            (1, &[("b", 1, "InService"); 3], false),
            (4, &[("b", 4, "InService")], false),
            (4, &[("b", 2, "InService"); 2], true),
        ] {
            let own = MemberDetails {
                member: member("InService"),
                zone: "a".into(),
                weight,
                is_unhealthy: false,
            };
            let members = others.iter().map(|&(zone, weight, state)| MemberDetails {
                member: Member { instance: "i-other".into(), ..member(state) },
                zone: zone.into(),
                weight,
                is_unhealthy: false,
            });
            let members: Vec<_> = members.chain([own]).collect();
            let warning = rebalancing(&request(Trigger::Manual).instance, &group, &members);
            assert_eq!(warning.is_some(), warns, "{weight} beside {others:?}");
        }
    }

    #[test]
    fn a_check_is_warned_of_unless_it_cannot_count() {
        use WarningCode::{ApplicationStatusCheck, ApplicationStatusUnverified};
        let status = |word: &str| Ok(Some(word.to_owned()));
        for (read, expected) in [
            (status("ok"), Some(ApplicationStatusCheck)),
            (status("a later word"), Some(ApplicationStatusCheck)),
            (status("suppressed"), None),
            (status("not-applicable"), None),
            (Ok(None), None),
            (Err(aws_error(ErrorKind::Rejected, "InvalidAction")), None),
            (Err(aws_error(ErrorKind::Denied, "AuthFailure")), Some(ApplicationStatusUnverified)),
        ] {
            let warning = application_check(&request(Trigger::Manual).instance, read.clone());
            assert_eq!(warning.map(|it| it.code), expected, "{read:?}");
        }
    }
}
