//! The report of `roll` or `replace`, for a person.

use console::style;
use usher_shared::model::text::escape_control;
use usher_shared::rollout::{MemberOutcome, MemberReport, RolloutReport};

use super::columns;
use super::report::{labelled, outcome_and_change};

pub(super) fn render(report: &RolloutReport) -> String {
    let outcome = outcome_and_change(report.outcome, report.dry_run, report.changed);
    let head = format!("{} {}: {outcome}", report.operation, escape_control(&report.subject));
    let mut lines = vec![head, columns(report.members.iter().map(row))];
    lines.extend(report.id.iter().map(|id| labelled("id", id)));
    lines.extend(report.reason.iter().map(|reason| labelled("reason", reason)));
    // Each batch of a roll may suspend and resume the same processes.
    for change in report.changes.iter().filter(|change| !change.is_routine()) {
        let line = labelled("change", &change.describe(report.dry_run));
        lines.retain(|earlier| *earlier != line);
        lines.push(line);
    }
    lines.extend(report.warnings.iter().map(|warning| labelled("warning", &warning.to_string())));
    if let Some(error) = &report.error {
        lines.extend([labelled("error", &error.to_string()), labelled("next", &error.next)]);
    }
    lines.retain(|line| !line.is_empty());
    lines.join("\n")
}

fn row(member: &MemberReport) -> Vec<String> {
    let outcome = match member.outcome {
        MemberOutcome::Released | MemberOutcome::Replaced | MemberOutcome::Serving => {
            style(member.outcome).green()
        }
        MemberOutcome::Failed => style(member.outcome).red(),
        MemberOutcome::Skipped | MemberOutcome::Unfinished => style(member.outcome).yellow(),
        _ => style(member.outcome),
    };
    vec![
        format!("  {}{}", escape_control(&member.instance), if member.new { " (new)" } else { "" }),
        escape_control(&member.zone),
        outcome.to_string(),
        escape_control(member.message.as_deref().unwrap_or_default()),
    ]
}
