//! What `usher uninstall-check` found, for a person.

use console::style;
use usher_shared::diagnose::UninstallReport;
use usher_shared::model::text::escape_control;

use super::wrapped;

const INDENT: usize = 5;

pub fn uninstall_report(report: &UninstallReport) -> String {
    let (stack, mut lines) = (&report.stack, Vec::new());
    let item = |text: &str| format!("   - {}", wrapped(text, INDENT));
    let steps = report.dependants.chunk_by(|a, b| a.kind == b.kind);
    for (number, step) in (1..).zip(steps) {
        lines.push(style(format!("{number}. {}", step[0].kind.remedy())).bold().to_string());
        for dependant in step {
            lines.push(item(&dependant.message));
            let command =
                dependant.command.iter().map(|command| style(escape_control(command)).cyan());
            lines.extend(command.map(|command| format!("{:INDENT$}{command}", "")));
        }
        lines.push(String::new());
    }
    lines.push(match report.ready {
        true => format!("{} Nothing depends on the stack {stack}.", style("✓").green()),
        false => format!("{} Then run this again, before you delete {stack}.", style("✗").red()),
    });
    lines.push("Deleting it leaves:".into());
    lines.extend(report.stays.iter().map(|text| item(text)));
    lines.join("\n")
}
