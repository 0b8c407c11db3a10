//! Everything that a person or a program reads. Text from outside passes through `escape_control`.

pub mod controls;
mod departure;
mod explanation;
mod findings;
mod output;
mod progress;
pub mod records;
mod report;
mod summary;
mod timeline;

use console::style;
pub use departure::departure;
pub use explanation::explanation;
pub use findings::checkup;
use output::{err, if_output_is_lost};
pub(crate) use output::{exit_code, out, out_with, output_is_lost, take_over_output, tell_of_loss};
pub(crate) use progress::Progress;
use serde::Serialize;
use serde_json::json;
pub(crate) use timeline::{LONGEST_STORY, timeline, timeline_without_usher};
use usher_shared::model::text::escape_control;
use usher_shared::model::{Failure, Report};

pub(crate) fn json(document: &impl Serialize) {
    out(format!("{:#}", json!(document)));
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

/// Rows of cells, aligned. Cells may be styled, and must already be escaped.
pub(crate) fn columns(rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let rows: Vec<Vec<String>> = rows.into_iter().collect();
    let width = |column| {
        rows.iter()
            .filter_map(|row| row.get(column))
            .map(|cell: &String| console::measure_text_width(cell))
            .max()
    };
    let widths: Vec<usize> = (0..).map_while(width).collect();
    let line = |row: &Vec<String>| {
        let cells = row
            .iter()
            .zip(&widths)
            .map(|(cell, width)| console::pad_str(cell, *width, console::Alignment::Left, None));
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// `text` broken at spaces, with every line after the first indented by `indent`.
fn wrapped(text: &str, indent: usize) -> String {
    let room = console::Term::stdout()
        .size_checked()
        .map_or(100, |(_, width)| usize::from(width).clamp(60, 120))
        - indent;
    let mut lines: Vec<String> = Vec::new();
    for word in escape_control(text).split(' ') {
        match lines.last_mut() {
            Some(line) if line.chars().count() + word.chars().count() < room => {
                *line += &format!(" {word}")
            }
            _ => lines.push(word.into()),
        }
    }
    lines.join(&format!("\n{:indent$}", ""))
}
