//! Metrics, as log lines in CloudWatch's embedded format. Each alarm of the stack reads one.

use serde_json::{Value, json};

#[doc(hidden)]
pub use crate::compat::metrics::*;
use crate::execution::{Execution, StepOutput};
use crate::model::{Code, Report, Stack, Time, WarningCode, Workflow};
use crate::sweep::{ProblemKind, SweepReport};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Metric {
    Workflows,
    FailedWorkflows,
    WaitSeconds,
    HoldSeconds,
    AbandonBrake,
    KeptForReplacementSeconds,
    HealthCheckMismatches,
    Repairs,
    RepairsGivenUp,
    SweepProblems,
    /// 1 from a sweep that ended a full pass, and 0 from any other.
    SweepPasses,
    /// The groups in which a stopped roll keeps processes suspended.
    RollsLeftSuspended,
    PauseSeconds,
}

impl Metric {
    /// Whether any value above 0 raises an alarm. The others have thresholds, or no alarm.
    pub fn pages(self) -> bool {
        matches!(
            self,
            Self::FailedWorkflows
                | Self::AbandonBrake
                | Self::HealthCheckMismatches
                | Self::RepairsGivenUp
                | Self::SweepProblems
                | Self::RollsLeftSuspended
        )
    }
}

pub type Measurements = Vec<(Metric, u64)>;

pub fn of_invocation(output: &StepOutput) -> Measurements {
    let execution = &output.state.execution;
    let Some(report) = &output.report else {
        let (clock, kept_since) = (execution.clock(), output.state.min_healthy.kept_since());
        let kept =
            kept_since.map(|since| (Metric::KeptForReplacementSeconds, (clock.now - since).0));
        let waiting = std::iter::once((Metric::WaitSeconds, clock.elapsed().0)).chain(kept);
        return waiting.filter(|_| output.why.is_some()).collect();
    };
    let warned = |code| report.warnings.iter().any(|warning| warning.code == code);
    let counts = [
        (Metric::Workflows, true),
        (Metric::FailedWorkflows, needs_attention(execution, report)),
        (Metric::AbandonBrake, warned(WarningCode::AbandonBrake)),
        (Metric::HealthCheckMismatches, warned(WarningCode::HealthCheckTypeMismatch)),
    ];
    counts.into_iter().filter(|(_, happened)| *happened).map(|(metric, _)| (metric, 1)).collect()
}

/// A person who asked has the report already, a dry run changes nothing, and a Spot instance may be
/// reclaimed before its drain ends. A crash always needs attention.
fn needs_attention(execution: &Execution, report: &Report) -> bool {
    if execution.crashed {
        return true;
    }
    let Some(error) = &report.error else {
        return report.warnings.iter().any(|warning| match warning.code {
            WarningCode::ZoneLeftEmpty | WarningCode::CommandCancelled => {
                !execution.policy().is_manual()
            }
            code => code == WarningCode::ReplacementNotServing,
        });
    };
    let policy = execution.policy();
    match error.code {
        Code::Internal => true,
        // If the hook was still waiting, the termination went ahead with no finished drain.
        Code::Superseded => {
            execution.workflow == Workflow::Terminate
                && report.hook.as_ref().is_some_and(|it| it.released)
        }
        Code::TimedOut if policy.is_spot() => false,
        _ => !policy.is_manual() && !report.dry_run,
    }
}

pub fn of_sweep(report: &SweepReport) -> Measurements {
    let problems = report.count(ProblemKind::Failed) + report.count(ProblemKind::CannotRepair);
    vec![
        (Metric::WaitSeconds, report.oldest_wait.0),
        (Metric::HoldSeconds, report.oldest_hold.0),
        (Metric::PauseSeconds, report.oldest_pause.0),
        (Metric::Repairs, report.actions.len() as u64),
        (Metric::RepairsGivenUp, report.count(ProblemKind::GaveUp) as u64),
        (Metric::SweepProblems, problems as u64),
        (Metric::SweepPasses, report.complete.into()),
        (Metric::RollsLeftSuspended, report.left_suspended.len() as u64),
    ]
}

/// The line that publishes `measurements`. It has the fields of every other log line too, so that
/// an alarm leads to the instance.
pub fn log_line(
    stack: &Stack,
    now: Time,
    execution: Option<&Execution>,
    measurements: &Measurements,
) -> Value {
    let declare = |(metric, _): &(Metric, u64)| {
        let name = format!("{metric:?}");
        json!({"Unit": if name.ends_with("Seconds") { "Seconds" } else { "Count" }, "Name": name})
    };
    let declared: Vec<Value> = measurements.iter().map(declare).collect();
    let mut line = json!({
        "_aws": {
            "Timestamp": now.0 * 1000,
            "CloudWatchMetrics": [{"Namespace": "Usher", "Dimensions": [["Stack"]], "Metrics": declared}],
        },
        "level": "INFO",
        "message": "metrics",
        "instance": execution.map_or("", Execution::subject),
        "group": execution.and_then(Execution::group).unwrap_or_default(),
        "execution": execution.map_or("", |execution| &execution.id),
        "Stack": stack.as_str(),
    });
    for (metric, value) in measurements {
        line[format!("{metric:?}")] = (*value).into();
    }
    line
}
