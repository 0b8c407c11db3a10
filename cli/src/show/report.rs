//! A report, for a person.

use console::{StyledObject, style};
use usher_shared::model::text::escape_control;
use usher_shared::model::{Outcome, Report, WarningCode, Writer};

use super::columns;

pub(super) fn render(report: &Report) -> String {
    let mut lines = vec![format!(
        "{} {}: {}",
        report.operation,
        escape_control(&report.subject),
        outcome_text(report)
    )];
    let mut field = |label: &str, text: &str| lines.push(labelled(label, text));
    report.reason.iter().for_each(|reason| field("reason", reason));
    report.changes.iter().for_each(|change| field("change", &change.describe(report.dry_run)));
    let (sent, warnings): (Vec<_>, Vec<_>) =
        report.warnings.iter().partition(|it| it.code == WarningCode::CommandSent);
    sent.iter().for_each(|change| field("change", &change.message));
    warnings.iter().for_each(|warning| field("warning", &warning.to_string()));
    if let Some(error) = &report.error {
        field("error", &error.to_string());
        field("next", &error.next);
    }
    report.execution.iter().for_each(|execution| field("run", execution));

    let rows = report.balancers.iter().map(|balancer| {
        // Do not repeat a message that is also the report's own error.
        let repeated = report
            .error
            .as_ref()
            .is_some_and(|error| Some(&error.message) == balancer.message.as_ref());
        let detail = match (balancer.error, &balancer.message) {
            (Some(code), Some(message)) if !repeated => format!("{code}: {message}"),
            (Some(code), _) => code.to_string(),
            (None, Some(message)) if report.dry_run && balancer.outcome == Outcome::Succeeded => {
                format!("now {message}")
            }
            (None, message) => message.clone().unwrap_or_default(),
        };
        let through =
            if balancer.by == Some(Writer::AutoScaling) && balancer.outcome != Outcome::Skipped {
                " (through Auto Scaling)"
            } else {
                ""
            };
        vec![
            format!("  {}", escape_control(&balancer.label())),
            colored(balancer.outcome).to_string(),
            escape_control(format!("{detail}{through}").trim_start()),
        ]
    });
    lines.insert(1, columns(rows));
    lines.retain(|line| !line.is_empty());
    lines.join("\n")
}

pub(super) fn labelled(label: &str, text: &str) -> String {
    format!("  {} {}", style(format!("{label:<8}")).dim(), escape_control(text))
}

/// The outcome, and whether anything changed.
pub(super) fn outcome_text(report: &Report) -> String {
    outcome_and_change(report.outcome, report.dry_run, report.changed)
}

pub(super) fn outcome_and_change(outcome: Outcome, dry_run: bool, changed: bool) -> String {
    let changed = match (dry_run, changed) {
        (true, true) => "would change (dry run)",
        (true, false) => "would change nothing (dry run)",
        (false, true) => "changed",
        (false, false) => "nothing changed",
    };
    format!("{}, {changed}", colored(outcome).bold())
}

fn colored(outcome: Outcome) -> StyledObject<Outcome> {
    match outcome {
        Outcome::Succeeded => style(outcome).green(),
        Outcome::Skipped => style(outcome).yellow(),
        Outcome::Failed => style(outcome).red(),
    }
}
