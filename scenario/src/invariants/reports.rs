//! No report is false.

use usher_shared::model::{Change, Outcome, Report, WarningCode, Workflow};
use usher_sim::{Call, TargetState};

use super::evidence::{Evidence, Execution, balancer_of, is_continue, names};
use super::history::{Target, plain};

pub(super) fn changes_match_the_writes(evidence: &Evidence) -> Vec<String> {
    let mut broken = Vec::new();
    for execution in &evidence.executions {
        let report = execution.report;
        let writes = || execution.writes.iter().filter(|call| !is_continue(call));
        let admits_doubt = execution.details.stopped
            || report.subject.is_empty()
            || report
                .warnings
                .iter()
                .any(|it| matches!(it.code, WarningCode::Unconfirmed | WarningCode::NotRecorded));
        let unreported = writes().find(|call| call.changed && !is_reported(call, report));
        if let Some(write) = unreported.filter(|_| !admits_doubt) {
            broken.push(format!("{execution} does not report that it made {}", write.summary()));
        }
        if let Some(write) = writes().find(|call| call.changed && report.dry_run) {
            broken.push(format!("{execution} reports a dry run, and made {}", write.summary()));
        }
        if report.changed == report.changes.is_empty() {
            broken.push(format!(
                "{execution} reports changed as {}, and lists {} changes",
                report.changed,
                report.changes.len()
            ));
        }
        // A stopped execution has no report of its own, and was never done reading back.
        if report.dry_run || execution.details.stopped {
            continue;
        }
        let worked = |call: &Call| call.applied || seemed_to_work(evidence, execution, call);
        if report.changed && !writes().any(|call| worked(call)) {
            broken.push(format!("{execution} reports a change, and wrote nothing"));
            continue;
        }
        let invented = report.changes.iter().filter(|change| {
            let made = |call: &&Call| is_it(change, call) && (worked(call) || call.error.is_some());
            matches!(change, Change::Registered(_) | Change::Deregistered(_)) && !writes().any(made)
        });
        broken.extend(
            invented.map(|it| {
                format!("{execution} reports that it {}, and did not", it.describe(false))
            }),
        );
    }
    broken
}

/// AWS accepted a call and ignored it, and something else then made the same change. No reading
/// can tell that from success.
fn seemed_to_work(evidence: &Evidence, execution: &Execution, call: &Call) -> bool {
    let joins = call.action.starts_with("Register");
    let mut targets =
        evidence.account.targets_of(execution.subject).filter(|it| names(call, &it.balancer));
    call.error.is_none()
        && targets.any(|it| {
            it.states.during(call.at, execution.ended).any(|state| state.is_registered() == joins)
        })
}

fn is_it(change: &Change, call: &Call) -> bool {
    match change {
        Change::Registered(it) => call.action.starts_with("Register") && names(call, &it.balancer),
        Change::Deregistered(it) => {
            call.action.starts_with("Deregister") && names(call, &it.balancer)
        }
        _ => false,
    }
}

/// A registration or a removal must be listed with its balancer. Any other write must show as a
/// change.
fn is_reported(call: &Call, report: &Report) -> bool {
    let moves = balancer_of(call).is_some() && report.operation != Workflow::Ensure;
    report.changes.iter().any(|change| !moves || is_it(change, call))
}

pub(super) fn drained_and_healthy_are_true(evidence: &Evidence) -> Vec<String> {
    let waited = |it: &&Execution| {
        !it.report.dry_run && it.details.request.as_ref().is_some_and(|it| it.wait)
    };
    let check = |execution: &Execution| match execution.report.operation {
        Workflow::Launch | Workflow::Register => not_healthy(evidence, execution),
        _ => not_drained(evidence, execution),
    };
    evidence.executions.iter().filter(waited).flat_map(check).collect()
}

fn is_on(target: &Target, balancer: &str, port: Option<u16>) -> bool {
    plain(&target.balancer) == balancer && port.is_none_or(|port| Some(port) == target.port())
}

fn not_healthy(evidence: &Evidence, execution: &Execution) -> Vec<String> {
    let from = execution.started.saturating_sub(evidence.script.lag);
    let claimed = execution.report.balancers.iter().filter(|it| it.outcome == Outcome::Succeeded);
    let untrue = claimed.filter(|claim| {
        let mut targets = evidence.account.targets_of(execution.subject);
        !targets.any(|it| {
            is_on(it, &claim.name, claim.port)
                && it.was(TargetState::Healthy, from, execution.ended)
        })
    });
    untrue
        .map(|it| format!("{execution} reports it healthy on {}, and it never was", it.label()))
        .collect()
}

fn not_drained(evidence: &Evidence, execution: &Execution) -> Vec<String> {
    let (id, report) = (execution.subject, execution.report);
    let (from, until) = (execution.started.saturating_sub(evidence.script.lag), execution.ended);
    // A request that names no balancer promises them all.
    let everywhere = report.outcome == Outcome::Succeeded
        && execution.manual().is_some_and(|it| it.balancers.is_empty());
    let claimed = |target: &Target| {
        let mut succeeded = report.balancers.iter().filter(|it| it.outcome == Outcome::Succeeded);
        everywhere || succeeded.any(|claim| is_on(target, &claim.name, claim.port))
    };
    // An instance that is down has no requests to finish.
    let down = evidence.account.was_down(id, execution.time());
    let drained = |target: &Target| {
        target.was(TargetState::Absent, from, until)
            || (down && target.was(TargetState::Draining, from, until))
    };
    // A dead instance's address is no longer its own.
    let is_its =
        |target: &Target| target.name.starts_with("i-") || !evidence.account.is_dead(id, until);
    let untrue =
        evidence.account.targets_of(id).filter(|it| claimed(it) && is_its(it) && !drained(it));
    untrue
        .map(|it| format!("{execution} reports it drained, and it never left {}", it.balancer))
        .collect()
}
