//! Work finishes, and after the closing sweeps everything is where it belongs.

use usher_shared::metrics::Metric;
use usher_shared::model::{Code, Trigger, Workflow};
use usher_sim::TargetState;

use super::evidence::{Evidence, Execution};
use super::history::Target;
use super::script::ports_asked_for;
use crate::Happening;
use crate::playback::StartedBy;

/// A sweep gives up on an instance after this many repairs, and raises an alarm.
const MOST_REPAIRS: usize = 3;

/// Rate limits and slow calls are no faults.
pub(super) fn work_finishes_without_faults(evidence: &Evidence) -> Vec<String> {
    let Some(faults) = evidence.faults() else { return Vec::new() };
    let unfinished = evidence.executions.iter().filter_map(|execution| {
        let error = execution.report.error.as_ref()?;
        let reclaimed =
            execution.details.request.as_ref().is_some_and(|it| it.trigger == Trigger::Spot);
        (is_ushers_failure(error.code)
            && !reclaimed
            && !faults.overlaps(execution.started, execution.ended))
        .then(|| format!("{execution} met no fault, and failed with {error}"))
    });
    unfinished.collect()
}

fn is_ushers_failure(code: Code) -> bool {
    matches!(code, Code::AwsUnavailable | Code::Internal | Code::NotApplied | Code::TimedOut)
}

pub(super) fn sweeps_reach_the_end(evidence: &Evidence) -> Vec<String> {
    let Some(faults) = evidence.faults() else { return Vec::new() };
    let mut calm =
        evidence.playback.timeline.iter().filter(|it| !faults.overlaps(it.at, evidence.end()));
    let passed = calm.any(|it| matches!(&it.what, Happening::Swept(report) if report.complete));
    Vec::from_iter((!passed).then(|| "no sweep after the faults ended a full pass".into()))
}

pub(super) fn instances_end_where_they_belong(evidence: &Evidence) -> Vec<String> {
    let (end, mut broken) = (evidence.end(), Vec::new());
    let running = evidence.playback.account.instances.iter().filter(|(id, instance)| {
        instance.state == "running"
            && evidence.was_in_charge(id, (end, end))
            && !was_given_up(evidence, id)
    });
    for (id, instance) in running {
        // Where the requests leave it open, the account must agree with `usher status`.
        let listed = evidence.is_listed_as_held(id);
        if let Some(state) = instance.lifecycle.as_ref().filter(|it| *it != "InService" && !listed)
        {
            broken.push(format!("{id} is not held, and is left in {state}"));
            continue;
        }
        let for_a_volume = evidence.may_be_held_for_a_volume(id);
        for (balancer, port) in places(evidence, id) {
            let is_it = |it: &&Target| it.balancer == *balancer && it.port() == port;
            let target = evidence.account.targets_of(id).find(is_it);
            let state = target.map_or(TargetState::Absent, |target| target.state_at(end));
            let may_be_out = (listed
                && (for_a_volume || evidence.may_be_asked_out(id, target, end)))
                || (for_a_volume && still_lacks_its_volumes(evidence, id));
            if !may_be_out && !matches!(state, TargetState::Healthy | TargetState::Unhealthy) {
                let how = if state == TargetState::Absent {
                    "is missing from it"
                } else {
                    "gets no checks there"
                };
                broken.push(format!("{id} belongs on {balancer}, and after the last sweep {how}"));
            }
            let attached = evidence.script.is_attached(instance.group.as_deref(), balancer);
            let held = target.is_some_and(|it| evidence.holder(id, Some(it), end).is_some())
                // Auto Scaling registers a member whose volume failed, and no hold can stop it.
                || (is_listed_as_held_everywhere(evidence, id) && !(attached && for_a_volume));
            if held && state != TargetState::Absent && !removal_was_refused(evidence, id) {
                broken
                    .push(format!("{id} is held, and after the last sweep is still on {balancer}"));
            }
        }
    }
    broken
}

/// The balancers and ports that its group and its tags give it at the end.
fn places<'a>(evidence: &'a Evidence, id: &str) -> Vec<(&'a String, Option<u16>)> {
    let (end, mut places) = (evidence.end(), Vec::new());
    let tags = evidence.script.tags(evidence.owner(id), (end, end));
    for balancer in evidence.playback.account.balancers.keys() {
        let mut ports: Vec<_> =
            tags.iter().flat_map(|tags| ports_asked_for(tags, balancer)).collect();
        ports.extend(
            evidence.script.is_attached(evidence.account.group_of(id), balancer).then_some(None),
        );
        if evidence.manages(id, balancer, (end, end)) {
            places.extend(
                ports.iter().map(|port| (balancer, port.or(evidence.script.usual_port(balancer)))),
            );
        }
    }
    places
}

fn is_listed_as_held_everywhere(evidence: &Evidence, instance: &str) -> bool {
    let mut holds = evidence.playback.records.iter().filter(|(id, _)| id == instance);
    holds.any(|(_, record)| record.hold.as_ref().is_some_and(|hold| hold.places.is_none()))
}

/// A repair leaves no hold, so it tries the volumes again at each sweep, with an alarm each time.
fn still_lacks_its_volumes(evidence: &Evidence, id: &str) -> bool {
    evidence.about(id).next_back().is_some_and(|last| {
        let code = last.report.error.as_ref().map(|error| error.code);
        last.details.started_by == StartedBy::Sweep
            && last.report.operation == Workflow::Launch
            && matches!(code, Some(Code::VolumeFailed | Code::FeatureDisabled | Code::NotManaged))
            && evidence.alarmed(last)
    })
}

/// A removal that died half way is not finished at the cost of `min_healthy`.
fn removal_was_refused(evidence: &Evidence, id: &str) -> bool {
    let last = evidence.about(id).next_back().and_then(|it| it.report.error.as_ref());
    last.is_some_and(|error| error.code == Code::BelowMinHealthy)
}

/// Whether faults or another tool used up its repairs, and the alarm said so.
fn was_given_up(evidence: &Evidence, id: &str) -> bool {
    let repairs = evidence.about(id).filter(|it| it.details.started_by == StartedBy::Sweep);
    let had_cause = |it: &&Execution| {
        it.report.error.as_ref().is_none_or(|error| !is_ushers_failure(error.code))
            || evidence.faults().is_none_or(|faults| faults.overlaps(it.started, it.ended))
    };
    repairs.filter(had_cause).count() >= MOST_REPAIRS
        && evidence.playback.alarms.iter().any(|alarm| alarm.metric == Some(Metric::RepairsGivenUp))
}

pub(super) fn no_dead_target_is_left(evidence: &Evidence) -> Vec<String> {
    let (end, balancers) = (evidence.end(), &evidence.playback.account.balancers);
    let left = evidence.account.targets.iter().filter(|target| {
        let id = &target.instance;
        balancers.contains_key(&target.balancer)
            && target.state_at(end) != TargetState::Absent
            && evidence.account.was_down(id, (end, end))
            && evidence.was_in_charge(id, (end, end))
            && evidence.manages(id, &target.balancer, (end, end))
            && !was_given_up(evidence, id)
            && !evidence.was_added_too_late(target)
    });
    let say = |it: &Target| {
        format!(
            "{} is not running, and after the last sweep is still on {}",
            it.instance, it.balancer
        )
    };
    left.map(say).collect()
}
