//! How a running instance differs from what its balancers and its record should say, and the repair.

use super::repairs::{Reason, Repair};
use crate::model::{
    BalancerPort, DesiredState, Failure, Group, HealthState, HookAction, Instance, InstanceId,
    InstanceItem, InstanceRecord, InstanceState, LoadBalancer, LoadBalancerId, Membership, Mode,
    Options, Pauses, Settings, Stack, Time, Transition, ZoneRecord,
};
use crate::resolve::leaving_by_record;
use crate::volumes::{is_new, missed_its_launch};

/// Whether a sweep may register the members of `group`, or with no group a standalone instance.
pub(crate) fn may_repair(settings: &Settings, group: Option<&Group>, pauses: &Pauses) -> bool {
    settings.mode == Mode::Enforce
        && pauses.since(group.map(|group| group.name.as_str())).is_none()
        && group.is_none_or(|it| !it.deleting && !it.suspended.contains("AddToLoadBalancer"))
}

/// Whether the instance is running, is not about to go away, and has no execution working on it.
pub(crate) fn should_compare(instance: &Instance, record: &InstanceRecord, now: Time) -> bool {
    instance.state == InstanceState::Running
        && !record.has_running_execution(now)
        && leaving_by_record(record, Some(instance), now).is_none()
}

/// What is wrong with one target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Gap {
    Unregistered,
    /// It is registered, and the instance's record does not say so.
    Unrecorded,
    /// A new member is registered and gets no traffic, so its launch may not have enabled its zone.
    Unused,
}

/// A target that the `register` workflow would plan for an instance.
pub(crate) struct ExpectedTarget {
    pub port: BalancerPort,
    /// What is registered, in an `ip` target group.
    pub address: Option<String>,
    /// The balancer's VPC.
    pub vpc: Option<String>,
    /// It is registered with an `AvailabilityZone`, so the instance's zone makes no difference.
    pub has_own_zone: bool,
    /// Whether Auto Scaling registers the group's members here.
    pub attached: bool,
    /// Whether `register` would go ahead, and neither skip the target nor fail on it. This and the
    /// two fields below are right only once the balancer's tags and zones have been read.
    pub is_registrable: bool,
    pub failure: Option<Failure>,
    /// Why the balancer's tags do not let Usher write to it.
    pub write_denied: Option<Failure>,
}

impl ExpectedTarget {
    /// The id that the balancer knows the instance by.
    pub(crate) fn id<'a>(&'a self, instance: &'a InstanceId) -> &'a str {
        self.address.as_deref().unwrap_or(instance.as_str())
    }

    /// False if the record alone rules out a gap, so that the balancer need not be read.
    ///
    /// A target that is held out is never registered. But if someone has put it back and the record
    /// does not know this port, recording it lets the sweep deregister it again.
    pub(crate) fn may_have_gap(&self, record: &InstanceItem) -> bool {
        let is_known = || record.held_ports().iter().any(|it| it.overlaps(&self.port));
        !record.is_held_from(&self.port) || (!is_known() && record.is_taken_out_of(&self.port))
    }

    /// `health` is `None` if the balancer does not list the target.
    pub(crate) fn gap(
        &self,
        instance: &Instance,
        record: &InstanceItem,
        health: Option<HealthState>,
        now: Time,
    ) -> Option<Gap> {
        // Whoever is removing it may stop the application as soon as the drain ends.
        if health == Some(HealthState::Draining) {
            return None;
        }
        if record.is_held_from(&self.port) {
            return (self.may_have_gap(record) && health.is_some()).then_some(Gap::Unrecorded);
        }
        match health {
            None => Some(Gap::Unregistered),
            // Auto Scaling removes the targets of its own attachments, so they need no record.
            Some(_) if !self.attached && !self.is_recorded_in(record) => Some(Gap::Unrecorded),
            // An old member's zone may have been removed on purpose, before Usher could see it.
            Some(HealthState::Unused) if is_new(instance, now) => Some(Gap::Unused),
            Some(_) => None,
        }
    }

    /// Why starting `register` would not repair [`Gap::Unregistered`].
    pub(crate) fn blocker(&self) -> Option<&Failure> {
        self.failure.as_ref().or(self.write_denied.as_ref())
    }

    /// Whether [`Gap::Unused`] comes from a missing zone that `register` would try to enable.
    pub(crate) fn lacks_zone(&self, instance: &Instance, load_balancer: &LoadBalancer) -> bool {
        self.is_registrable && !self.has_own_zone && !load_balancer.serves(&instance.zone)
    }

    /// Only a target that Usher itself could have registered is recorded. Only an address can be a
    /// target in another VPC.
    pub(crate) fn may_be_recorded(&self, instance: &Instance) -> bool {
        self.write_denied.is_none() && (self.vpc == instance.vpc || self.address.is_some())
    }

    pub(crate) fn is_recorded_in(&self, record: &InstanceRecord) -> bool {
        (record.memberships.iter())
            .any(|it| it.place == self.port && it.address == self.address && it.registered)
    }

    /// Repairs [`Gap::Unrecorded`], unless an execution has touched the record since the sweep read
    /// it. That execution may have deregistered the target, and updates the record itself.
    pub(crate) fn add_to(
        &self,
        record: &mut InstanceItem,
        as_read: &InstanceItem,
        group: Option<&str>,
        now: Time,
    ) {
        if record != as_read || record.has_running_execution(now) {
            return;
        }
        record.group = group.map(str::to_owned);
        let address = self.address.clone();
        match record
            .memberships
            .iter_mut()
            .find(|it| it.place == self.port && it.address == address)
        {
            Some(known) => known.registered = true,
            None => record.memberships.push(Membership {
                place: self.port.clone(),
                address,
                by_hand: false,
                restored: false,
                registered: true,
            }),
        }
    }
}

/// `None` if the load balancer once had the zone, because someone then removed it on purpose.
pub(crate) fn reason_to_enable_zone(
    instance: &Instance,
    load_balancer: &LoadBalancerId,
    zones: &ZoneRecord,
) -> Option<Reason> {
    let (zone, load_balancer) = (instance.zone.clone(), load_balancer.clone());
    (!zones.seen.contains_key(&zone)).then_some(Reason::ZoneNotEnabled { zone, load_balancer })
}

/// Whether it runs without its pool's volume or its `usher:before-register`, and nothing has said so.
/// No balancer shows that: it may be on all of them, or have none.
pub(crate) fn is_unprepared(
    instance: &Instance,
    (settings, options): (&Settings, &Options),
    record: &InstanceItem,
    now: Time,
) -> bool {
    // Tags reach a member only at its launch, so its own show what the group asked for then.
    let was_launched_with_a_command = instance.group_name().is_some()
        && Options::of_tags(&instance.tags).commands.before_register.is_some();
    let lacks_command = match record.desired_state() {
        Some(state) => state == DesiredState::In && record.commands.owed.is_some(),
        None => was_launched_with_a_command && is_new(instance, now),
    };
    let lacks_volume =
        instance.group_name().is_some() && missed_its_launch(record, instance, settings, now);
    record.hold.is_none()
        && ((options.commands.before_register.is_some() && lacks_command)
            || (options.volumes.has_pool() && lacks_volume))
}

/// The execution that repairs [`Gap::Unregistered`]. A member that missed its launch hook also
/// lacks its volumes and must not serve without them, so it gets the whole `launch` workflow.
pub(crate) fn registration(
    instance: &Instance,
    group: Option<&str>,
    settings: &Settings,
    record: &InstanceRecord,
    stack: &Stack,
    now: Time,
) -> Repair {
    let Some(group) = group.filter(|_| missed_its_launch(record, instance, settings, now)) else {
        return Repair::Register;
    };
    let (group, name) = (group.to_owned(), stack.launch_hook());
    let action = HookAction { group, name, token: None, origin: None, destination: None };
    Repair::Hook(Transition::Launch, action)
}

#[cfg(test)]
mod tests {
    use super::HealthState::{Draining, Failing, Healthy, Unused};
    use super::InstanceState::{Running, Stopped};
    use super::*;
    use crate::model::fixtures::{classic, desired, execution, instance, membership};
    use crate::model::{HoldCause, Trigger, Workflow};

    const SOON: Time = Time(600);
    const NEXT_DAY: Time = Time(86_400);

    fn target() -> ExpectedTarget {
        ExpectedTarget {
            port: classic("a"),
            address: None,
            vpc: Some("vpc-1".into()),
            attached: false,
            is_registrable: true,
            has_own_zone: false,
            failure: None,
            write_denied: None,
        }
    }

    fn record(change: impl FnOnce(&mut InstanceItem)) -> InstanceItem {
        let mut record = InstanceItem::default();
        change(&mut record);
        record
    }

    fn busy() -> InstanceItem {
        record(|it| drop(it.runs.insert("x".into(), execution(Workflow::Register, SOON))))
    }

    #[test]
    fn members_are_repaired_only_where_usher_enforces_and_auto_scaling_would_register() {
        let web = Group { name: "web".into(), ..Group::default() };
        let deleting = Group { deleting: true, ..web.clone() };
        let suspended = Group { suspended: ["AddToLoadBalancer".into()].into(), ..web.clone() };
        let pause = |group| {
            let mut pauses = Pauses::default();
            pauses.pause(group, Time(0));
            pauses
        };
        for (case, mode, group, pauses, may) in [
            ("usual", Mode::Enforce, Some(&web), Pauses::default(), true),
            ("observing", Mode::Observe, Some(&web), Pauses::default(), false),
            ("deleting", Mode::Enforce, Some(&deleting), Pauses::default(), false),
            ("suspended", Mode::Enforce, Some(&suspended), Pauses::default(), false),
            ("group paused", Mode::Enforce, Some(&web), pause(Some("web")), false),
            ("standalone, a group paused", Mode::Enforce, None, pause(Some("web")), true),
            ("standalone, all paused", Mode::Enforce, None, pause(None), false),
        ] {
            let settings = Settings { mode, ..Settings::default() };
            assert_eq!(may_repair(&settings, group, &pauses), may, "{case}");
        }
    }

    #[test]
    fn an_instance_that_is_stopped_busy_or_terminating_is_not_compared() {
        let leaving = desired(DesiredState::Leaving, Workflow::Terminate, Trigger::Hook);
        for (case, state, record, compared) in [
            ("running", Running, InstanceItem::default(), true),
            ("stopped", Stopped, InstanceItem::default(), false),
            ("busy", Running, busy(), false),
            ("terminating", Running, record(|it| it.intent = Some(leaving)), false),
        ] {
            assert_eq!(should_compare(&instance(state, &[]), &record, SOON), compared, "{case}");
        }
    }

    #[test]
    fn a_gap_follows_from_the_health_and_the_record() {
        let empty = InstanceItem::default();
        let recorded = record(|it| it.memberships.push(membership("a", true)));
        let as_removed = record(|it| it.memberships.push(membership("a", false)));
        for (case, attached, record, health, now, gap) in [
            ("in order", false, &recorded, Some(Healthy), SOON, None),
            ("failing", false, &recorded, Some(Failing), SOON, None),
            ("missing", false, &recorded, None, SOON, Some(Gap::Unregistered)),
            ("attached and missing", true, &empty, None, SOON, Some(Gap::Unregistered)),
            ("draining", false, &recorded, Some(Draining), SOON, None),
            ("draining, with no record", false, &empty, Some(Draining), SOON, None),
            ("attached and draining", true, &empty, Some(Draining), SOON, None),
            ("attached", true, &empty, Some(Healthy), SOON, None),
            ("no record", false, &empty, Some(Healthy), SOON, Some(Gap::Unrecorded)),
            ("recorded as removed", false, &as_removed, Some(Healthy), SOON, Some(Gap::Unrecorded)),
            ("new and unused", true, &empty, Some(Unused), SOON, Some(Gap::Unused)),
            ("old and unused", true, &empty, Some(Unused), NEXT_DAY, None),
        ] {
            let target = ExpectedTarget { attached, ..target() };
            assert!(target.may_have_gap(record), "{case}");
            assert_eq!(target.gap(&instance(Running, &[]), record, health, now), gap, "{case}");
        }
    }

    #[test]
    fn a_held_target_is_never_registered_and_is_recorded_only_if_it_must_be_removed() {
        for (cause, is_known, gap_if_registered) in [
            (HoldCause::Deregister, false, Some(Gap::Unrecorded)),
            (HoldCause::Deregister, true, None),
            (HoldCause::FailedVolume, false, None),
        ] {
            let held = record(|it| {
                it.taken_from.extend(is_known.then(|| classic("a")));
                it.add_hold(cause, "x", Time(0), None);
            });
            let gap = |health| target().gap(&instance(Running, &[]), &held, health, SOON);
            assert_eq!((gap(None), gap(Some(Healthy))), (None, gap_if_registered), "{cause}");
            assert_eq!(target().may_have_gap(&held), gap_if_registered.is_some(), "{cause}");
        }
    }

    #[test]
    fn a_target_that_usher_could_not_have_registered_is_not_recorded() {
        let denied = Some(Failure::invalid("not tagged"));
        for (target, recordable, blocked) in [
            (target(), true, false),
            (ExpectedTarget { vpc: Some("vpc-2".into()), ..target() }, false, false),
            (ExpectedTarget { write_denied: denied.clone(), ..target() }, false, true),
            (ExpectedTarget { failure: denied, ..target() }, true, true),
        ] {
            assert_eq!(target.may_be_recorded(&instance(Running, &[])), recordable);
            assert_eq!(target.blocker().is_some(), blocked);
        }
    }

    #[test]
    fn recording_leaves_a_record_that_an_execution_has_touched() {
        let empty = InstanceItem::default();
        let as_removed = record(|it| it.memberships.push(membership("a", false)));
        for (case, as_read, mut stored, recorded) in [
            ("new", &empty, empty.clone(), true),
            ("known", &as_removed, as_removed.clone(), true),
            ("changed", &empty, record(|it| it.generation = 1), false),
            ("busy", &busy(), busy(), false),
        ] {
            target().add_to(&mut stored, as_read, Some("web"), SOON);
            assert_eq!(
                stored.memberships,
                Vec::from_iter(recorded.then(|| membership("a", true))),
                "{case}"
            );
            assert_eq!(stored.group.is_some(), recorded, "{case}");
        }
    }

    #[test]
    fn a_zone_is_enabled_unless_the_load_balancer_once_had_it() {
        let (instance, id) = (instance(Running, &[]), LoadBalancerId::Classic("a".into()));
        for (zone_seen, enabled) in [("eu-west-1b", true), ("eu-west-1a", false)] {
            let zones = ZoneRecord { seen: [(zone_seen.into(), Time(0))].into(), lease: None };
            assert_eq!(reason_to_enable_zone(&instance, &id, &zones).is_some(), enabled);
        }
    }

    #[test]
    fn only_a_new_member_that_lacks_its_volumes_gets_the_launch_workflow() {
        let volume = [("usher:volume:sdf", "size=10")];
        for (tags, group, now, workflow) in [
            (&volume[..], Some("web"), SOON, Workflow::Launch),
            (&volume, Some("web"), NEXT_DAY, Workflow::Register),
            (&volume, None, SOON, Workflow::Register),
            (&[], Some("web"), SOON, Workflow::Register),
        ] {
            let instance = instance(Running, tags);
            let (settings, _) = Settings::read(&instance.tags, "");
            let (record, stack) = (InstanceRecord::default(), Stack::default());
            let repair = registration(&instance, group, &settings, &record, &stack, now);
            assert_eq!(repair.workflow(), workflow, "{tags:?} {group:?} {now}");
        }
    }
}
