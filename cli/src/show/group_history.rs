//! A group's timeline, for a person.

use console::style;
use usher_shared::diagnose::{Timeline, TimelineEntry, Work};
use usher_shared::model::Span;
use usher_shared::model::text::escape_control;

use super::findings::finding;
use super::{columns, report};

pub(crate) fn group_history(timeline: &Timeline) -> String {
    let (group, since) = (escape_control(&timeline.group), &timeline.since);
    let mut lines = vec![match timeline.entries.is_empty() {
        true if !timeline.findings.is_empty() => {
            format!("The history of group {group} could not be read in full.")
        }
        true => format!("Nothing is on record for group {group} since {since}."),
        false => columns(timeline.entries.iter().flat_map(rows)),
    }];
    if timeline.stack_exists == Some(false) {
        lines.push("There is no stack, so this has only Auto Scaling's activities.".into());
    }
    lines.extend(timeline.findings.iter().map(finding));
    lines.join("\n")
}

fn rows(entry: &TimelineEntry) -> Vec<Vec<String>> {
    let took = entry.seconds.map(|it| format!(", after {}", Span(it))).unwrap_or_default();
    let (who, what, details): (_, _, Vec<String>) = match &entry.work {
        Work::Activity { description, status, status_message, cause, .. } => {
            let details = status_message.iter().chain([cause]).filter(|it| !it.is_empty()).cloned();
            (
                "Auto Scaling",
                escape_control(&format!("{description}: {status}{took}")),
                details.collect(),
            )
        }
        Work::Execution { trigger, report: it, .. } => {
            let changes = it.changes.iter().map(|change| change.describe(it.dry_run));
            let error = it
                .error
                .iter()
                .flat_map(|error| [error.to_string(), format!("next: {}", error.next)]);
            let details = it
                .reason
                .iter()
                .cloned()
                .chain(changes)
                .chain(it.warnings.iter().map(ToString::to_string))
                .chain(error);
            (
                "Usher",
                format!(
                    "{} {} ({trigger}): {}{took}",
                    it.operation,
                    escape_control(&it.subject),
                    report::outcome_text(it)
                ),
                details.collect(),
            )
        }
        Work::Running { operation, instance, waiting_for, .. } => {
            let what =
                format!("{operation} {}: {}", escape_control(instance), style("running").yellow());
            ("Usher", what, waiting_for.iter().map(|it| format!("waiting for {it}")).collect())
        }
        _ => return Vec::new(),
    };
    let details = details
        .into_iter()
        .map(|it| vec![String::new(), String::new(), style(escape_control(&it)).dim().to_string()]);
    [vec![entry.started.clone(), who.into(), what]].into_iter().chain(details).collect()
}
