//! What `usher explain` found behind a name, for a person.

use console::style;
use usher_shared::diagnose::{Cause, Count, Finding, Overview, Subject, SubjectKind};
use usher_shared::model::text::{escape_control, joined};
use usher_shared::model::with_port;

use super::findings::{INDENT, counted, finding};
use super::{columns, wrapped};

/// `--json` has them all.
const MAX_IDS: usize = 24;

pub(crate) fn overview(overview: &Overview) -> String {
    let subjects = Vec::from_iter(overview.subjects.iter().map(subject)).join(" and ");
    let answer = style(serving(overview.count)).bold();
    let answer = if overview.has_fault() { answer.red() } else { answer.green() };
    let mut lines = vec![format!("{answer}: {}", escape_control(&subjects))];
    let rows = overview.balancers.iter().map(|it| {
        vec![format!("  {}", escape_control(&with_port(&it.name, it.port))), serving(it.count)]
    });
    lines.extend(Some(columns(rows)).filter(|it| !it.is_empty()));
    if !overview.leaving.is_empty() {
        lines.push(format!(
            "  Not counted: {} being terminated.",
            counted(overview.leaving.len(), "instance")
        ));
    }
    lines.extend(overview.causes.iter().map(cause));
    lines.join("\n")
}

fn subject(Subject { kind, name, .. }: &Subject) -> String {
    let kind = match kind {
        SubjectKind::Group => "group",
        SubjectKind::TargetGroup => "target group",
        SubjectKind::ClassicElb => "Classic ELB",
        SubjectKind::LoadBalancer => "load balancer",
        _ => "instance",
    };
    format!("{kind} {name}")
}

fn serving(Count { serving, unknown, total, .. }: Count) -> String {
    let unknown =
        if unknown > 0 { format!(", and {unknown} could not be read") } else { String::new() };
    format!("{serving} of {total} serve{unknown}")
}

fn cause(Cause { finding: found, balancer, evidence, .. }: &Cause) -> String {
    let (ids, on) =
        (&found.instances, balancer.as_ref().map(|it| format!(" on {it}")).unwrap_or_default());
    let mut lines = vec![String::new()];
    if !ids.is_empty() {
        let more = if ids.len() > MAX_IDS {
            format!(" and {} more", ids.len() - MAX_IDS)
        } else {
            String::new()
        };
        let heading = style(format!(
            "{}{}:",
            counted(ids.len(), if ids[0].starts_with("i-") { "instance" } else { "target" }),
            escape_control(&on)
        ))
        .bold();
        lines
            .push(format!("{heading} {}{more}", escape_control(&joined(ids.iter().take(MAX_IDS)))));
    }
    let is_about_the_first =
        ids.len() > 1 && found.command.as_ref().is_some_and(|it| it.contains(&ids[0]));
    let fix = format!(
        "{}{}",
        found.fix,
        if is_about_the_first { " The command is for the first of them." } else { "" }
    );
    let opening = found.message.split(". ").next().unwrap_or_default();
    let message = match &ids[..] {
        [first, _, ..] if opening.contains(first) || opening.contains(" ago") => {
            format!("for example, {}", found.message)
        }
        _ => found.message.clone(),
    };
    lines.push(finding(&Finding { message, fix, ..found.clone() }));
    lines.extend(
        evidence
            .iter()
            .map(|it| format!("{:INDENT$}{} {}", "", style("AWS:").dim(), wrapped(it, INDENT + 5))),
    );
    lines.join("\n")
}
