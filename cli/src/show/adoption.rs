//! The plan and the result of `usher adopt`, for a person.

use console::style;
use usher_shared::adopt::{AdoptReport, GroupAdoption, Observed};
use usher_shared::model::Mode;
use usher_shared::model::text::{escape_control, group_command};

use super::findings::{counted, finding};
use super::report::{labelled, outcome_and_change};

pub(crate) fn plan(report: &AdoptReport) -> String {
    let warnings = report.warnings.iter().map(|it| labelled("warning", &format!("{it}.")));
    let warnings = Some(Vec::from_iter(warnings).join("\n")).filter(|it| !it.is_empty());
    Vec::from_iter(report.groups.iter().map(group_plan).chain(warnings)).join("\n\n")
}

fn group_plan(group: &GroupAdoption) -> String {
    let mut lines =
        vec![style(format!("group {}", escape_control(&group.name))).bold().to_string()];
    lines.extend(group.observed.iter().flat_map(observed));
    lines.extend(group.plan.iter().map(|it| labelled("plan", it)));
    lines.extend(group.plan.is_empty().then(|| labelled("plan", "no change is needed")));
    lines.extend(group.observed.iter().flat_map(|it| &it.next).map(|it| labelled("then", it)));
    lines.extend(group.stays.iter().map(|it| labelled("stays", it)));
    for (message, command) in &group.in_the_way {
        lines.push(labelled("first", message));
        lines.extend(
            command
                .iter()
                .map(|it| format!("{:11}{} {}", "", style("run:").dim(), escape_control(it))),
        );
    }
    lines.extend(group.findings.iter().map(finding));
    lines.join("\n")
}

fn observed(observed: &Observed) -> Vec<String> {
    let total = (observed.executions > 0)
        .then(|| format!("{} in the last 30 days", counted(observed.executions, "execution")));
    let results = observed.results.iter().map(|(text, count)| format!("{count} {text}"));
    total.into_iter().chain(results).map(|it| labelled("observed", &it)).collect()
}

/// `flags` lead a further command to the same account.
pub(crate) fn result(report: &AdoptReport, flags: &str) -> String {
    let mut lines = vec![format!(
        "adopt: {}",
        outcome_and_change(report.outcome, report.dry_run, report.changed)
    )];
    for group in report.groups.iter().filter(|_| !report.dry_run) {
        let name = &group.name;
        let state = match group.mode {
            _ if group.done == 0 && !group.plan.is_empty() => continue,
            _ if group.done < group.plan.len() => {
                let done = group.plan[..group.done].join("; ");
                format!(
                    "has had {} of its {}: {done}",
                    group.done,
                    counted(group.plan.len(), "change")
                )
            }
            None => "is not managed".into(),
            Some(Mode::Enforce) => "is enforced".into(),
            Some(Mode::Observe) => format!(
                "is observed. After a launch and a termination, run `{}`",
                group_command("adopt", name, &format!(" --enforce{flags}"))
            ),
            Some(Mode::Off) => "has usher:mode=off".into(),
        };
        lines.push(labelled("now", &format!("group {name} {state}")));
    }
    lines.extend(
        report
            .error
            .iter()
            .flat_map(|it| [labelled("error", &it.to_string()), labelled("next", &it.next)]),
    );
    lines.join("\n")
}
