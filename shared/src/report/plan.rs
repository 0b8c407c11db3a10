//! What the report says, and how it is shortened to fit.

use crate::execution::{ChangeLog, Ending, HookState, LifecycleHook, TargetState, Targets};
use crate::model::text::{clipped, joined};
use crate::model::{
    BalancerReport, Change, Class, Code, Failure, HookReport, Outcome, Report, WarningCode,
    Workflow, Writer,
};

/// A failed execution's cause holds up to 32,768 characters.
const MAX_REPORT_LENGTH: usize = 32_000;

/// How the execution's work went.
pub(super) struct Results<'a> {
    pub ending: Option<&'a Ending>,
    pub log: &'a ChangeLog,
    pub targets: &'a Targets,
    pub faults: &'a [Failure],
    pub hook: Option<&'a LifecycleHook>,
    /// Why a launch did not register the instance.
    pub not_registered: Option<&'a str>,
}

impl Results<'_> {
    pub(super) fn report(&self, workflow: Workflow, subject: &str) -> Report {
        let (log, error) = (self.log, self.failure());
        let changed = log.has_changed_anything();
        // An execution that was stopped half way has not succeeded, whatever it changed before.
        let stopped = matches!(self.ending, Some(Ending::Skipped(_)));
        let reason = self.reason_to_skip().filter(|_| error.is_none() && (stopped || !changed));
        let mut warnings = log.warnings.clone();
        if !log.uncertain.is_empty() {
            let writes = joined(log.uncertain.iter().map(|change| change.describe(false)));
            let message =
                format!("no read confirmed a write, so Usher may or may not have {writes}");
            warnings.push(WarningCode::Unconfirmed.because(message));
        }
        let missing = self.targets.missing.iter().map(|missing| BalancerReport {
            name: missing.balancer.name.name().into(),
            port: missing.balancer.port,
            outcome: Outcome::Failed,
            changed: false,
            by: None,
            error: Some(missing.failure.code),
            message: Some(missing.failure.message.clone()),
        });
        Report {
            outcome: match (&error, &reason) {
                (Some(_), _) => Outcome::Failed,
                (None, Some(_)) => Outcome::Skipped,
                (None, None) => Outcome::Succeeded,
            },
            reason,
            changed,
            changes: log.changes.clone(),
            balancers: self
                .targets
                .planned
                .iter()
                .map(|it| self.of_target(it))
                .chain(missing)
                .collect(),
            warnings,
            hook: self.hook.map(of_hook),
            error,
            ..Report::empty(workflow, subject)
        }
    }

    /// What stopped the execution, or else the most serious of what went wrong along the way.
    fn failure(&self) -> Option<Failure> {
        if let Some(failure) = self.ending.and_then(Ending::failure) {
            return Some(failure.clone());
        }
        let Targets { planned, withdrawals, missing, .. } = self.targets;
        let of_targets = withdrawals.iter().chain(planned).filter_map(TargetState::failure);
        let all: Vec<&Failure> =
            of_targets.chain(missing.iter().map(|it| &it.failure)).chain(self.faults).collect();
        let Some(first) = all.iter().copied().min_by_key(|failure| rank(failure.code)) else {
            let open = self.hook.filter(|hook| hook.state == HookState::Open);
            return open
                .map(|hook| Failure::internal(format!("{} was not released", hook.action.name)));
        };
        let others = all.iter().filter(|other| ***other != *first).map(|other| &other.message);
        let messages = std::iter::once(&first.message).chain(others).cloned().collect::<Vec<_>>();
        Some(first.code.because(messages.join("; also, "), &first.next))
    }

    fn reason_to_skip(&self) -> Option<String> {
        let reason = |ending: Option<&Ending>| match ending {
            Some(Ending::Skipped(reason)) => Some(reason.clone()),
            _ => None,
        };
        let of_targets = self.targets.planned.iter().map(|target| reason(target.ending.as_ref()));
        let if_all_skipped = || of_targets.collect::<Option<Vec<_>>>()?.into_iter().next();
        reason(self.ending).or(self.not_registered.map(Into::into)).or_else(if_all_skipped)
    }

    fn of_target(&self, target: &TargetState) -> BalancerReport {
        let last_read = Some(target.progress.health_reason.clone()).filter(|it| !it.is_empty());
        let (outcome, error, message) = match (&target.ending, self.ending) {
            (Some(Ending::Succeeded), _) => (Outcome::Succeeded, None, last_read),
            (Some(Ending::Failed(failure)), _) => {
                (Outcome::Failed, Some(failure.code), Some(failure.message.clone()))
            }
            (Some(Ending::Skipped(reason)), _) => (Outcome::Skipped, None, Some(reason.clone())),
            (None, _) if target.progress.health.is_none() => {
                (Outcome::Skipped, None, Some("not attempted".into()))
            }
            (None, Some(Ending::Failed(failure))) => {
                (Outcome::Failed, Some(failure.code), last_read)
            }
            (None, _) => (Outcome::Skipped, None, last_read),
        };
        // A report has no field for the address, so the message tells such targets apart.
        let shares_port =
            self.targets.planned.iter().any(|it| it.on == target.on && !it.is_same_as(target));
        let message = match (message, target.address.as_ref().filter(|_| shares_port)) {
            (Some(message), Some(address)) => Some(format!("{address}: {message}")),
            (message, _) => message,
        };
        BalancerReport {
            name: target.on.balancer.name().into(),
            port: target.on.port,
            outcome,
            changed: self.log.changes.iter().any(|change| affects(change, target)),
            by: Some(target.writer),
            error,
            message,
        }
    }
}

fn affects(change: &Change, target: &TargetState) -> bool {
    match change {
        Change::ZoneEnabled { balancer, .. } => {
            target.load_balancer.as_ref().is_some_and(|it| it.name() == balancer)
        }
        Change::EnteredStandby { .. } | Change::LeftStandby { .. } => {
            target.writer == Writer::AutoScaling
        }
        _ => target.is_subject_of(change),
    }
}

fn of_hook(hook: &LifecycleHook) -> HookReport {
    let result = match hook.state {
        HookState::Released(result) => Some(result),
        HookState::Open | HookState::Ended => None,
    };
    let (name, group) = (hook.action.name.clone(), hook.action.group.clone());
    HookReport { name, group, released: result.is_some(), result }
}

/// Of several failures, the one with the lowest rank gives the report its code.
fn rank(code: Code) -> u8 {
    match (code, code.class()) {
        (Code::Superseded, _) => 4,
        (_, Class::Aws) => 0,
        (_, Class::Failed | Class::Deadline) => 1,
        (_, Class::Refused) => 2,
        (_, Class::BadInput) => 3,
    }
}

/// Shortens the wording until the report fits, and then a failed report's lists.
pub(crate) fn shortened(mut report: Report) -> Report {
    for length in [200, 60, 0] {
        if fits(&report) {
            break;
        }
        for balancer in &mut report.balancers {
            balancer.message =
                balancer.message.take().filter(|_| length > 0).map(|m| clipped(&m, length));
        }
        for warning in &mut report.warnings {
            warning.message = clipped(&warning.message, length.max(60));
        }
    }
    if report.error.is_some() && !fits(&report) {
        shorten_lists(&mut report);
    }
    report
}

fn fits(report: &Report) -> bool {
    serde_json::to_string(report).is_ok_and(|json| json.len() <= MAX_REPORT_LENGTH)
}

fn shorten_lists(report: &mut Report) {
    report.warnings.push(WarningCode::ReportShortened.because(format!(
        "a failed execution's cause cannot hold all {} balancers and {} changes; `usher history` has them",
        report.balancers.len(),
        report.changes.len()
    )));
    report.balancers.sort_by_key(|balancer| balancer.error.is_none());
    while !fits(report) {
        let dropped = report.balancers.pop().is_some()
            || report.differences.pop().is_some()
            || report.changes.pop().is_some();
        if !dropped {
            break;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::execution::fixtures::{failure, target, targets};
    use crate::model::Target;

    #[test]
    fn the_outcome_comes_from_how_the_execution_and_each_target_ended() {
        use Code::{AccessDenied, NotManaged, Paused, Superseded, TimedOut};
        use Ending::Succeeded;
        let (failed, skipped) =
            (|code| Ending::Failed(failure(code)), || Ending::Skipped("why".into()));
        for (ending, of_targets, changed, outcome, code) in [
            (None, vec![Succeeded, skipped()], false, Outcome::Succeeded, None),
            (None, vec![skipped(), skipped()], false, Outcome::Skipped, None),
            (None, vec![skipped()], true, Outcome::Succeeded, None),
            (Some(skipped()), vec![Succeeded], true, Outcome::Skipped, None),
            (
                None,
                vec![failed(Superseded), failed(NotManaged)],
                false,
                Outcome::Failed,
                Some(NotManaged),
            ),
            (
                None,
                vec![failed(TimedOut), failed(AccessDenied)],
                true,
                Outcome::Failed,
                Some(AccessDenied),
            ),
            (Some(failed(Paused)), vec![failed(AccessDenied)], true, Outcome::Failed, Some(Paused)),
        ] {
            let ended = |ending| TargetState { ending: Some(ending), ..target("web") };
            let targets = &targets(Vec::from_iter(of_targets.into_iter().map(ended)));
            let changes =
                Vec::from_iter(changed.then(|| Change::Abandoned { group: "web".into() }));
            let (log, ending) = (&ChangeLog { changes, ..ChangeLog::default() }, ending.as_ref());
            let results =
                Results { ending, log, targets, faults: &[], hook: None, not_registered: None };
            let report = results.report(Workflow::Register, "");
            assert_eq!(
                (report.outcome, report.changed, report.error.map(|it| it.code)),
                (outcome, changed, code)
            );
        }
    }

    #[test]
    fn a_failed_report_with_too_many_changes_is_shortened_and_says_so() {
        let target = |port| Target {
            balancer: "n".repeat(32),
            port: Some(port),
            address: Some("10.100.100.100".into()),
        };
        let both = |port| [Change::Registered(target(port)), Change::Deregistered(target(port))];
        let failed = Report::of_failure(Workflow::Launch, "i-0abc1234", Failure::internal("x"));
        let changes: Vec<Change> = (1..=200).flat_map(both).collect();
        let report = shortened(Report { changed: true, changes: changes.clone(), ..failed });
        assert!(fits(&report) && report.changed && changes.starts_with(&report.changes));
        assert!(report.changes.len() > 200);
        assert_eq!(report.warnings[0].code, WarningCode::ReportShortened);
    }
}
