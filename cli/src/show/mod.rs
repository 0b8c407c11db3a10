//! Everything that a person or a program reads. Text from outside passes through `escape_control`.

pub(crate) mod adoption;
pub mod controls;
mod explanation;
mod findings;
mod fleet;
mod group_history;
mod layout;
mod live;
mod output;
mod overview;
mod progress;
pub mod records;
mod report;
mod rollout_progress;
mod rollout_report;
mod summary;
mod timeline;
mod uninstall;

use console::style;
pub use explanation::explanation;
pub use findings::check_report;
pub(crate) use fleet::fleet;
pub(crate) use group_history::group_history;
pub(crate) use layout::columns;
use layout::wrapped;
pub(crate) use live::{GroupProgress, Screen};
use output::{err, if_output_is_lost};
pub(crate) use output::{
    exit_code, nobody_reads, out, out_with, output_is_lost, report_lost_output, take_over_output,
    verbatim,
};
pub(crate) use overview::overview;
pub(crate) use progress::Progress;
pub(crate) use rollout_progress::RolloutProgress;
use serde::Serialize;
use serde_json::json;
pub(crate) use timeline::{MAX_TIMELINE_EXECUTIONS, timeline, timeline_without_usher};
pub(crate) use uninstall::uninstall;
pub use uninstall::uninstall_report;
use usher_shared::model::text::escape_control;
use usher_shared::model::{Failure, Report};
use usher_shared::rollout::RolloutReport;

#[doc(hidden)]
pub use crate::compat::show::*;

pub(crate) fn json(document: &impl Serialize) {
    verbatim(format!("{:#}", json!(document)));
}

/// Prints the result of a command that only reads.
pub(crate) fn either<T: Serialize>(as_json: bool, document: &T, render: impl FnOnce(&T) -> String) {
    if as_json { json(document) } else { out(render(document)) }
}

/// Prints on standard error what is no part of the result.
pub(crate) fn aside(text: &str) {
    err(text);
}

/// Prints the result of a command that may have changed something.
pub(crate) fn result(text: &str, document: &impl Serialize, as_json: bool) {
    if_output_is_lost(text);
    if as_json { json(document) } else { out(text) }
}

pub(crate) fn warning(text: &str) {
    err(format!("{}: {}", style("warning").yellow().for_stderr(), escape_control(text)));
}

/// Prints a workflow's report and returns its exit code.
pub(crate) fn report(report: &Report, as_json: bool) -> u8 {
    let began =
        !report.balancers.is_empty() || !report.warnings.is_empty() || report.execution.is_some();
    match &report.error {
        Some(error) if !as_json && !began && !report.changed => drop(failure(error, false)),
        _ => result(&report::render(report), report, as_json),
    }
    report.exit_code()
}

/// Prints the report of `roll` or `replace` and returns its exit code.
pub(crate) fn rollout(report: &RolloutReport, as_json: bool) -> u8 {
    let began = report.changed || report.members.iter().any(|it| it.message.is_some());
    match &report.error {
        Some(error) if !as_json && !began => drop(failure(error, false)),
        _ => result(&rollout_report::render(report), report, as_json),
    }
    report.exit_code()
}

pub(crate) fn prompt(question: &str) {
    let _ = console::Term::stderr().write_str(question);
}

/// Prints a failure that has no report and returns its exit code.
pub(crate) fn failure(failure: &Failure, as_json: bool) -> u8 {
    let said = format!(
        "{}. {}",
        escape_control(failure.message.trim_end_matches('.')),
        escape_control(&failure.next)
    );
    if as_json {
        let document = json!({"version": Report::VERSION, "outcome": "failed", "error": failure});
        result(&format!("{}: {said}", failure.code), &document, true);
    } else {
        err(format!("{}: {said}", style(failure.code).red().bold().for_stderr()));
    }
    failure.code.class() as u8
}
