//! Work finishes, and after the closing sweeps everything is where it belongs.

use usher_shared::metrics::Metric;
use usher_shared::model::{Code, Trigger, Workflow};
use usher_sim::TargetState;

use super::history::Target;
use super::observed::{Execution, Observed};
use super::script::ports_asked_for;
use crate::TimelineEvent;
use crate::playback::StartedBy;

/// A sweep gives up on an instance after this many repairs, and raises an alarm.
const MAX_REPAIRS: usize = 3;

/// Rate limits and slow calls do not count as faults.
pub(super) fn work_finishes_without_faults(observed: &Observed) -> Vec<String> {
    let Some(faults) = observed.faults() else { return Vec::new() };
    let unfinished = observed.executions.iter().filter_map(|execution| {
        let error = execution.report.error.as_ref()?;
        let reclaimed =
            execution.details.request.as_ref().is_some_and(|it| it.trigger == Trigger::Spot);
        let is_the_commands = error.code == Code::TimedOut && observed.met_a_bad_command(execution);
        (is_ushers_failure(error.code)
            && !is_the_commands
            && !reclaimed
            && !faults.overlaps(execution.started, execution.ended))
        .then(|| format!("{execution} met no fault, and failed with {error}"))
    });
    unfinished.collect()
}

fn is_ushers_failure(code: Code) -> bool {
    matches!(code, Code::AwsUnavailable | Code::Internal | Code::NotApplied | Code::TimedOut)
}

pub(super) fn sweeps_reach_the_end(observed: &Observed) -> Vec<String> {
    let Some(faults) = observed.faults() else { return Vec::new() };
    let mut after_faults =
        observed.playback.timeline.iter().filter(|it| !faults.overlaps(it.at, observed.end()));
    let passed =
        after_faults.any(|it| matches!(&it.what, TimelineEvent::Swept(report) if report.complete));
    Vec::from_iter((!passed).then(|| "no sweep after the faults ended a full pass".into()))
}

pub(super) fn instances_end_where_they_belong(observed: &Observed) -> Vec<String> {
    let (end, mut broken) = (observed.end(), Vec::new());
    let running = observed.playback.account.instances.iter().filter(|(id, instance)| {
        instance.state == "running"
            && observed.was_enforcing(id, (end, end))
            && !was_given_up(observed, id)
    });
    for (id, instance) in running {
        let retained = instance.lifecycle.as_ref().is_some_and(|it| it.ends_with(":Retained"));
        if retained || observed.was_in_standby_by_another_tool(id, (end, end)) {
            broken.extend(left_serving_out_of_service(observed, id));
            continue;
        }
        // If the requests do not settle whether it is held, the account must agree with `usher
        // status`.
        let listed = observed.is_listed_as_held(id);
        if let Some(state) = instance.lifecycle.as_ref().filter(|it| *it != "InService" && !listed)
        {
            broken.push(format!("{id} is not held, and is left in {state}"));
            continue;
        }
        let for_a_volume = observed.may_be_held_for_a_volume(id);
        let is_unprepared = for_a_volume || observed.may_be_held_for_a_command(id);
        for (balancer, port, interface) in expected_targets(observed, id) {
            let is_match = |it: &&Target| it.balancer == *balancer && it.port() == port;
            let on_port = || observed.account.targets_of(id).filter(is_match);
            let target = on_port().find(|it| it.interface == interface);
            let state = target.map_or(TargetState::Absent, |target| target.state_at(end));
            let may_be_out = (listed
                && (is_unprepared || observed.may_be_held_by_request(id, target, end)))
                || (for_a_volume && still_lacks_its_volumes(observed, id));
            if !may_be_out && !matches!(state, TargetState::Healthy | TargetState::Unhealthy) {
                let how = if state == TargetState::Absent {
                    "is missing from it"
                } else {
                    "gets no checks there"
                };
                broken.push(format!("{id} belongs on {balancer}, and after the last sweep {how}"));
            }
            let attached = observed.script.is_attached(instance.group.as_deref(), balancer);
            let by_request = observed
                .executions_for(id)
                .any(|it| it.manual().is_some() && it.report.operation == Workflow::Register);
            let held = target.is_some_and(|it| observed.holding_request(id, Some(it), end).is_some())
                // A hold for a failed volume or command takes out nothing that Auto Scaling or a request put in.
                || (is_listed_as_held_everywhere(observed, id) && !(is_unprepared && (attached || by_request)));
            let is_there = on_port().any(|it| it.state_at(end) != TargetState::Absent);
            if held && is_there && !removal_was_refused(observed, id) {
                broken
                    .push(format!("{id} is held, and after the last sweep is still on {balancer}"));
            }
        }
    }
    broken
}

/// A member that is retained, or that another tool put into Standby, must have left its unattached
/// balancers.
fn left_serving_out_of_service(observed: &Observed, id: &str) -> Vec<String> {
    let (expected, group) = (expected_targets(observed, id), observed.account.group_of(id));
    let left = observed.account.targets_of(id).filter(|it| {
        expected.iter().any(|(balancer, port, _)| (*balancer, *port) == (&it.balancer, it.port()))
            && !observed.script.is_attached(group, &it.balancer)
            && it.state_at(observed.end()) != TargetState::Absent
            && !removal_was_refused(observed, id)
    });
    left.map(|it| {
        format!("{id} is out of service, and after the last sweep is still on {}", it.balancer)
    })
    .collect()
}

/// The balancers, ports and interfaces that the instance belongs on at the end, by its group and its tags.
fn expected_targets<'a>(observed: &'a Observed, id: &str) -> Vec<(&'a String, Option<u16>, usize)> {
    let (end, mut expected_targets) = (observed.end(), Vec::new());
    let tags = observed.script.tags(observed.tag_owner(id), (end, end));
    for balancer in observed.playback.account.balancers.keys() {
        let mut ports: Vec<_> =
            tags.iter().flat_map(|tags| ports_asked_for(tags, balancer)).collect();
        ports.extend(
            observed
                .script
                .is_attached(observed.account.group_of(id), balancer)
                .then_some((None, 0)),
        );
        if observed.manages(id, balancer, (end, end)) {
            expected_targets.extend(ports.iter().map(|&(port, interface)| {
                (balancer, port.or(observed.script.default_port(balancer)), interface)
            }));
        }
    }
    expected_targets
}

fn is_listed_as_held_everywhere(observed: &Observed, instance: &str) -> bool {
    let mut holds = observed.playback.records.iter().filter(|(id, _)| id == instance);
    holds.any(|(_, record)| record.hold.as_ref().is_some_and(|hold| hold.places.is_none()))
}

/// A repair whose volumes fail sets no hold. Each sweep tries again and raises an alarm.
fn still_lacks_its_volumes(observed: &Observed, id: &str) -> bool {
    observed.executions_for(id).next_back().is_some_and(|last| {
        let code = last.report.error.as_ref().map(|error| error.code);
        last.details.started_by == StartedBy::Sweep
            && last.report.operation == Workflow::Launch
            && matches!(code, Some(Code::VolumeFailed | Code::FeatureDisabled | Code::NotManaged))
            && observed.alarmed(last)
    })
}

/// A sweep does not finish an interrupted removal if that would break `min_healthy`.
fn removal_was_refused(observed: &Observed, id: &str) -> bool {
    let last = observed.executions_for(id).next_back().and_then(|it| it.report.error.as_ref());
    last.is_some_and(|error| error.code == Code::BelowMinHealthy)
}

/// Whether the sweep gave up on the instance with an alarm, because faults or another tool used up
/// its repairs.
fn was_given_up(observed: &Observed, id: &str) -> bool {
    let repairs =
        observed.executions_for(id).filter(|it| it.details.started_by == StartedBy::Sweep);
    let had_cause = |it: &&Execution| {
        it.report.error.as_ref().is_none_or(|error| !is_ushers_failure(error.code))
            || observed.faults().is_none_or(|faults| faults.overlaps(it.started, it.ended))
    };
    repairs.filter(had_cause).count() >= MAX_REPAIRS
        && observed.playback.alarms.iter().any(|alarm| alarm.metric == Some(Metric::RepairsGivenUp))
}

pub(super) fn no_dead_target_is_left(observed: &Observed) -> Vec<String> {
    let (end, balancers) = (observed.end(), &observed.playback.account.balancers);
    let left = observed.account.targets.iter().filter(|target| {
        let id = &target.instance;
        balancers.contains_key(&target.balancer)
            && target.state_at(end) != TargetState::Absent
            && observed.account.was_down(id, (end, end))
            && observed.was_enforcing(id, (end, end))
            && observed.manages(id, &target.balancer, (end, end))
            && !was_given_up(observed, id)
            && !observed.was_added_too_late(target)
            && !observed.is_address_added_during_removal(target)
            && !was_put_back_unseen(observed, target)
    });
    let describe = |it: &Target| {
        format!(
            "{} is not running, and after the last sweep is still on {}",
            it.instance, it.balancer
        )
    };
    left.map(describe).collect()
}

/// Whether another tool put a member back on an attached balancer, and faults broke its termination.
/// Usher keeps no record of those targets, and a terminated instance has no group.
fn was_put_back_unseen(observed: &Observed, target: &Target) -> bool {
    let (id, faults) = (&target.instance, observed.faults());
    let mut actions = observed.account.lifecycle_actions.iter().filter(|it| it.instance == *id);
    let mut reports = observed.executions_for(id).map(|it| it.report);
    target.added_by_script.is_some()
        && observed.script.is_attached(observed.account.group_of(id), &target.balancer)
        && actions
            .next_back()
            .is_some_and(|last| faults.is_some_and(|it| it.excuses_hook(last.opened)))
        && !reports.any(|it| it.operation == Workflow::Terminate && it.error.is_none())
}
