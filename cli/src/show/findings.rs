//! Findings, and what `usher check` found, for a person.

use console::style;
use usher_shared::diagnose::{
    BalancerSummary, CheckReport, Finding, GroupReport, HookSummary, Severity,
};
use usher_shared::model::text::{escape_control, joined};
use usher_shared::model::{Transition, Writer, with_port};
use usher_shared::resolve::Source;

use super::{columns, wrapped};

/// Where the text begins, after a label.
pub(super) const INDENT: usize = 11;

pub fn check_report(report: &CheckReport) -> String {
    let count = |severity| {
        counted(
            report.findings().filter(|finding| finding.severity == severity).count(),
            &format!("{severity}"),
        )
    };
    let mut total = format!(
        "Checked {}: {}.",
        counted(report.groups.len(), "group"),
        joined([Severity::Error, Severity::Warning, Severity::Note].map(count))
    );
    if report.passed_over > 0 {
        let others = counted(report.passed_over, "group");
        total += &format!(
            "\nPassed over {others} with none of Usher's tags or hooks; name one to check it."
        );
    }
    // Among many groups, those with nothing to say would hide the others.
    let shown =
        report.groups.iter().filter(|it| report.groups.len() <= 3 || !it.findings.is_empty());
    shown.map(group).chain([total]).collect::<Vec<_>>().join("\n\n")
}

pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn group(group: &GroupReport) -> String {
    let manager = group
        .managed_by
        .as_ref()
        .map_or("not managed".into(), |stack| format!("managed by {stack}"));
    let checks =
        format!("{}, with a grace period of {}", group.health_check_type, group.grace_period);
    let hooks =
        group.hooks.as_ref().map_or("unknown".into(), |hooks| table(hooks.iter().map(hook)));
    let field =
        |label: &str, text: String| format!("  {} {text}", style(format!("{label:<8}")).dim());
    let mut lines = vec![
        format!(
            "{}: {}",
            style(format!("group {}", escape_control(&group.name))).bold(),
            escape_control(&manager)
        ),
        field("zones", wrapped(&joined(&group.zones), INDENT)),
        field("checks", escape_control(&checks)),
        field("balancer", table(group.balancers.iter().map(balancer))),
        field("hook", hooks),
    ];
    if !group.findings.is_empty() {
        lines.push(String::new());
    }
    lines.extend(group.findings.iter().map(finding));
    lines.join("\n")
}

fn table(rows: impl Iterator<Item = Vec<String>>) -> String {
    let table = columns(rows.map(|row| row.iter().map(|cell| escape_control(cell)).collect()));
    if table.is_empty() { "none".into() } else { table.replace('\n', &format!("\n{:INDENT$}", "")) }
}

fn balancer(balancer: &BalancerSummary) -> Vec<String> {
    let writer = match balancer.registered_by {
        Some(Writer::AutoScaling) => "Auto Scaling registers",
        Some(Writer::Usher) => "Usher registers",
        None => "-",
    };
    vec![
        with_port(&balancer.name, balancer.port),
        source(balancer.source).into(),
        writer.into(),
        joined(balancer.zones.iter().flatten()),
    ]
}

fn hook(hook: &HookSummary) -> Vec<String> {
    let transition = match hook.transition {
        Some(Transition::Launch) => "launch",
        Some(Transition::Terminate) => "terminate",
        None => "-",
    };
    vec![
        hook.name.clone(),
        transition.into(),
        format!("heartbeat {}", hook.heartbeat_timeout),
        format!("at most {}", hook.global_timeout),
        format!("then {}", hook.default_result),
    ]
}

pub(super) fn source(source: Source) -> &'static str {
    match source {
        Source::Named => "named",
        Source::Attached => "attached",
        Source::Tagged => "tagged",
        Source::Recorded => "recorded",
        Source::Found => "found",
    }
}

pub(super) fn finding(finding: &Finding) -> String {
    let label = style(format!("{:<8}", finding.severity));
    let label = match finding.severity {
        Severity::Error => label.red(),
        Severity::Warning => label.yellow(),
        Severity::Note => label.cyan(),
    };
    let message =
        wrapped(&format!("{}: {}.", finding.code, finding.message.trim_end_matches('.')), INDENT);
    let fix = wrapped(&finding.fix, INDENT + 5);
    // On one line however long, so that it can be pasted.
    let command = finding.command.as_ref().map(|command| {
        format!("\n{:INDENT$}{} {}", "", style("run:").dim(), escape_control(command))
    });
    format!(
        "  {label} {message}\n{:INDENT$}{} {fix}{}",
        "",
        style("fix:").dim(),
        command.unwrap_or_default()
    )
}
