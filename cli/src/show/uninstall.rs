//! What `usher uninstall-check` found, for a person.

use console::style;
use usher_shared::diagnose::{Uninstall, UninstallReport};
use usher_shared::model::text::{escape_control, joined};

use super::wrapped;

const INDENT: usize = 5;

pub fn uninstall_report(report: &UninstallReport) -> String {
    let (stack, mut lines) = (&report.stack, steps(report));
    lines.push(match report.ready {
        true => format!("{} Nothing depends on the stack {stack}.", style("✓").green()),
        false => format!("{} Then run this again, before you delete {stack}.", style("✗").red()),
    });
    lines.push("Deleting it leaves:".into());
    lines.extend(report.stays.iter().map(|text| item(text)));
    lines.join("\n")
}

pub(crate) fn uninstall(Uninstall { report, stack_exists, tags, .. }: &Uninstall) -> String {
    let mut lines = match (stack_exists, report.ready) {
        (true, _) => vec![uninstall_report(report)],
        (false, true) => vec![format!(
            "There is no stack named {} here, and nothing waits for one.",
            report.stack
        )],
        (false, false) => [
            vec![format!(
                "There is no stack named {} here, but these still depend on it.\n",
                report.stack
            )],
            steps(report),
        ]
        .concat(),
    };
    if !tags.is_empty() {
        lines.push(
            style("Last, remove these tags, or a new stack of this name would obey them:")
                .bold()
                .to_string(),
        );
    }
    for it in tags {
        lines.extend([item(&format!("{}: {}", it.on, joined(&it.keys))), command(&it.command)]);
    }
    lines.join("\n").trim_end().into()
}

fn steps(report: &UninstallReport) -> Vec<String> {
    let mut lines = Vec::new();
    for (number, step) in (1..).zip(report.dependants.chunk_by(|a, b| a.kind == b.kind)) {
        lines.push(style(format!("{number}. {}", step[0].kind.remedy())).bold().to_string());
        for dependant in step {
            lines.push(item(&dependant.message));
            lines.extend(dependant.command.iter().map(|it| command(it)));
        }
        lines.push(String::new());
    }
    lines
}

fn item(text: &str) -> String {
    format!("   - {}", wrapped(text, INDENT))
}

fn command(text: &str) -> String {
    format!("{:INDENT$}{}", "", style(escape_control(text)).cyan())
}
