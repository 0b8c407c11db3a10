//! No report is false.

use usher_shared::model::{Change, Outcome, Report, WarningCode, Workflow};
use usher_sim::{Call, TargetState};

use super::calls::{balancer_of, is_continue, is_sent_to};
use super::history::{Target, bare_name};
use super::observed::{Execution, Observed};

pub(super) fn changes_match_the_writes(observed: &Observed) -> Vec<String> {
    let mut broken = Vec::new();
    for execution in &observed.executions {
        let report = execution.report;
        let writes = || execution.writes.iter().filter(|call| !is_continue(call));
        let says_unconfirmed = execution.details.stopped
            || report.subject.is_empty()
            || report
                .warnings
                .iter()
                .any(|it| matches!(it.code, WarningCode::Unconfirmed | WarningCode::NotRecorded));
        let unreported = writes().find(|call| call.changed && !is_reported(call, report));
        if let Some(write) = unreported.filter(|_| !says_unconfirmed) {
            broken.push(format!("{execution} does not report that it made {}", write.summary()));
        }
        if let Some(write) = writes().find(|call| call.changed && report.dry_run) {
            broken.push(format!("{execution} reports a dry run, and made {}", write.summary()));
        }
        if report.changed
            == (report.changes.is_empty()
                && !report.warnings.iter().any(|it| it.code.is_a_change()))
        {
            broken.push(format!(
                "{execution} reports changed as {}, and lists {} changes",
                report.changed,
                report.changes.len()
            ));
        }
        // A stopped execution wrote no report, and had not finished verifying its writes.
        if report.dry_run || execution.details.stopped {
            continue;
        }
        let worked = |call: &Call| call.applied || seemed_to_work(observed, execution, call);
        if report.changed && !writes().any(|call| worked(call)) {
            broken.push(format!("{execution} reports a change, and wrote nothing"));
            continue;
        }
        let false_changes = report.changes.iter().filter(|change| {
            let made =
                |call: &&Call| is_match(change, call) && (worked(call) || call.error.is_some());
            matches!(change, Change::Registered(_) | Change::Deregistered(_)) && !writes().any(made)
        });
        broken.extend(
            false_changes.map(|it| {
                format!("{execution} reports that it {}, and did not", it.describe(false))
            }),
        );
    }
    broken
}

/// Whether AWS accepted the call and ignored it, and something else then made the same change.
/// Usher cannot tell that from success.
fn seemed_to_work(observed: &Observed, execution: &Execution, call: &Call) -> bool {
    let registers = call.action.starts_with("Register");
    let mut targets =
        observed.account.targets_of(execution.subject).filter(|it| is_sent_to(call, &it.balancer));
    call.error.is_none()
        && targets.any(|it| {
            it.states
                .during(call.at, execution.ended)
                .any(|state| state.is_registered() == registers)
        })
}

fn is_match(change: &Change, call: &Call) -> bool {
    match change {
        Change::Registered(it) => {
            call.action.starts_with("Register") && is_sent_to(call, &it.balancer)
        }
        Change::Deregistered(it) => {
            call.action.starts_with("Deregister") && is_sent_to(call, &it.balancer)
        }
        _ => false,
    }
}

/// A registration or a removal must be listed with its balancer. Any other write must show as a
/// change.
fn is_reported(call: &Call, report: &Report) -> bool {
    // The released list of changes has no kind for these, so they are warnings.
    let codes: &[WarningCode] = match call.action.as_str() {
        "CancelInstanceRefresh" => &[WarningCode::RefreshCancelled],
        "SendCommand" => &[WarningCode::CommandSent],
        "CancelCommand" => &[WarningCode::CommandCancelled, WarningCode::CommandInterrupted],
        _ => &[],
    };
    if !codes.is_empty() {
        return report.warnings.iter().any(|it| codes.contains(&it.code));
    }
    let is_target_write = balancer_of(call).is_some() && report.operation != Workflow::Ensure;
    report.changes.iter().any(|change| !is_target_write || is_match(change, call))
}

pub(super) fn drained_and_healthy_are_true(observed: &Observed) -> Vec<String> {
    let waited = |it: &&Execution| {
        !it.report.dry_run && it.details.request.as_ref().is_some_and(|it| it.wait)
    };
    let check = |execution: &Execution| match execution.report.operation {
        Workflow::Launch | Workflow::Register => not_healthy(observed, execution),
        _ => not_drained(observed, execution),
    };
    observed.executions.iter().filter(waited).flat_map(check).collect()
}

fn is_on(target: &Target, balancer: &str, port: Option<u16>) -> bool {
    bare_name(&target.balancer) == balancer && port.is_none_or(|port| Some(port) == target.port())
}

fn not_healthy(observed: &Observed, execution: &Execution) -> Vec<String> {
    let from = execution.started.saturating_sub(observed.script.lag);
    let claimed = execution.report.balancers.iter().filter(|it| it.outcome == Outcome::Succeeded);
    let untrue = claimed.filter(|claim| {
        let mut targets = observed.account.targets_of(execution.subject);
        !targets.any(|it| {
            is_on(it, &claim.name, claim.port)
                && it.was(TargetState::Healthy, from, execution.ended)
        })
    });
    untrue
        .map(|it| format!("{execution} reports it healthy on {}, and it never was", it.label()))
        .collect()
}

/// Whether a warning names the balancer as one that the removal left alone.
fn is_said_to_stay(report: &Report, target: &Target) -> bool {
    report.warnings.iter().any(|it| {
        matches!(it.code, WarningCode::AddressInOtherVpc | WarningCode::UnsupportedTrafficSource)
            && it.message.contains(bare_name(&target.balancer))
    })
}

fn not_drained(observed: &Observed, execution: &Execution) -> Vec<String> {
    let (id, report) = (execution.subject, execution.report);
    let (from, until) = (execution.started.saturating_sub(observed.script.lag), execution.ended);
    // A request that names no balancer applies to all of them.
    let everywhere = report.outcome == Outcome::Succeeded
        && execution.manual().is_some_and(|it| it.balancers.is_empty());
    let claimed = |target: &Target| {
        let claims = report.balancers.iter().filter(|it| is_on(target, &it.name, it.port));
        // A balancer has an item for each address, and is drained only if none of them failed.
        let outcomes: Vec<Outcome> = claims.map(|claim| claim.outcome).collect();
        (everywhere && !is_said_to_stay(report, target))
            || (outcomes.contains(&Outcome::Succeeded) && !outcomes.contains(&Outcome::Failed))
    };
    // An instance that is down has no requests to finish.
    let down = observed.account.was_down(id, execution.time());
    let drained = |target: &Target| {
        target.was(TargetState::Absent, from, until)
            || (down && target.was(TargetState::Draining, from, until))
    };
    // An address is no longer its own once the instance is dead, or the report names a new owner.
    let is_its = |target: &Target| {
        let address = target.name.rsplit_once(':').map_or(&*target.name, |it| it.0);
        let reused = report
            .warnings
            .iter()
            .any(|it| it.code == WarningCode::AddressReused && it.message.contains(address));
        target.name.starts_with("i-") || !(reused || observed.account.is_dead(id, until))
    };
    let untrue =
        observed.account.targets_of(id).filter(|it| claimed(it) && is_its(it) && !drained(it));
    untrue
        .map(|it| format!("{execution} reports it drained, and it never left {}", it.balancer))
        .collect()
}
