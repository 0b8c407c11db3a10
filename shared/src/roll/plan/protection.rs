//! How Auto Scaling is kept from terminating a member while it is out.

use std::collections::BTreeSet;

use crate::model::Group;
use crate::resolve::would_rebalance;
use crate::rollout::{Fleet, FleetMember};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Protection {
    pub standby: bool,
    pub suspend: BTreeSet<String>,
}

impl Protection {
    pub(crate) fn stops_replacement(&self) -> bool {
        Group::REPLACING.iter().any(|process| self.suspend.contains(*process))
    }
}

/// Whether the group's own settings get a member replaced that leaves its attached balancers.
pub(crate) fn is_checked_by_elb(group: &Group) -> bool {
    group.health_checks.includes_elb() && !group.attached.is_empty()
}

/// `own` are the suspended processes that the roll is the cause of, and so cannot take for granted.
pub(crate) fn protection(
    fleet: &Fleet,
    batch: &[&FleetMember],
    own: &BTreeSet<String>,
    is_checked_by_ec2: bool,
) -> Protection {
    let group = &Group { suspended: &fleet.group.suspended - own, ..fleet.group.clone() };
    // Only Standby takes a member off a traffic source that is no balancer.
    let needs_standby = !fleet.other_sources.is_empty();
    let is_at_risk =
        group.replaces_unhealthy_members() && (is_checked_by_ec2 || is_checked_by_elb(group));
    let entering = batch.iter().filter(|it| it.lifecycle().is_active());
    let has_room = group.desired - entering.map(|it| it.details.weight).sum::<i32>() >= group.min;
    if needs_standby || (is_at_risk && has_room) {
        let stays = |member: &&FleetMember| {
            member.lifecycle().is_active() && batch.iter().all(|it| it.id() != member.id())
        };
        let staying = Vec::from_iter(fleet.members.iter().filter(stays).map(|it| &it.details));
        let suspend = would_rebalance(group, &staying).then(|| "AZRebalance".into());
        return Protection { standby: true, suspend: suspend.into_iter().collect() };
    }
    let running =
        Group::REPLACING.into_iter().filter(|it| is_at_risk && !group.suspended.contains(*it));
    Protection { standby: false, suspend: running.map(Into::into).collect() }
}

/// The members of the fullest zone, if Auto Scaling may terminate one to balance the zones once `own`
/// are resumed.
pub(crate) fn lost_to_rebalancing<'a>(
    fleet: &'a Fleet,
    own: &BTreeSet<String>,
    returning: &[&str],
) -> Option<Vec<&'a str>> {
    let group = &Group { suspended: &fleet.group.suspended - own, ..fleet.group.clone() };
    let counts = |it: &&FleetMember| it.lifecycle().is_active() || returning.contains(&it.id());
    let members = Vec::from_iter(fleet.members.iter().filter(counts).map(|it| &it.details));
    let zones = members.chunk_by(|a, b| a.zone == b.zone);
    let fullest = zones.max_by_key(|zone| zone.iter().map(|it| it.weight).sum::<i32>())?;
    would_rebalance(group, &members)
        .then(|| fullest.iter().map(|it| &*it.member.instance).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::text::joined;
    use crate::model::{BalancerId, HealthChecks};
    use crate::rollout::fixtures::member;

    #[test]
    fn only_the_processes_that_would_terminate_a_member_are_suspended() {
        let both = "HealthCheck, ReplaceUnhealthy";
        for (checks, by_ec2, min, size, suspended, own, standby, suspend) in [
            ("EC2", false, 4, 1, "", false, false, ""),
            ("EC2", true, 4, 1, "", false, false, both),
            ("ELB", false, 3, 1, "", false, true, ""),
            ("ELB", false, 2, 2, "", false, true, "AZRebalance"),
            ("ELB", false, 2, 2, "AZRebalance", false, true, ""),
            ("ELB", false, 3, 2, "", false, false, both),
            ("ELB", false, 4, 1, "HealthCheck", false, false, "ReplaceUnhealthy"),
            ("ELB", false, 4, 1, both, false, false, ""),
            ("ELB", false, 4, 1, both, true, false, both),
        ] {
            let group = Group {
                min,
                desired: 4,
                zones: vec!["a".into(), "b".into()],
                attached: vec![BalancerId::Classic("web".into())],
                health_checks: HealthChecks::reported(checks),
                suspended: crate::model::text::items(suspended).map(Into::into).collect(),
                ..Group::default()
            };
            let own = if own { group.suspended.clone() } else { BTreeSet::new() };
            let members = [(1, "a"), (2, "a"), (3, "b"), (4, "b")]
                .map(|(n, zone)| member(n, zone, "InService"));
            let fleet = Fleet { group, members: members.into(), ..Fleet::default() };
            let found = protection(&fleet, &Vec::from_iter(&fleet.members[..size]), &own, by_ec2);
            assert_eq!(
                (found.standby, &*joined(&found.suspend)),
                (standby, suspend),
                "{:?}",
                fleet.group
            );
        }
    }
}
