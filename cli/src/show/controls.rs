//! A sweep's report, and what is paused.

use console::style;
use serde::Serialize;
use usher_shared::model::Pauses;
use usher_shared::model::text::escape_control;
use usher_shared::sweep::SweepReport;

use super::columns;

pub fn sweep(report: &SweepReport) -> String {
    let action = |operation: &str| match (operation, report.dry_run) {
        ("delete_volume", true) => "would delete".into(),
        ("delete_volume", false) => "deleted".into(),
        (workflow, true) => format!("would start {workflow}"),
        (workflow, false) => format!("started {workflow}"),
    };
    let actions =
        report.actions.iter().map(|it| vec![action(&it.operation), escape_control(&it.reason)]);
    let problems = report.problems.iter().map(|it| {
        let subject =
            if it.subject.is_empty() { String::new() } else { format!("{}: ", it.subject) };
        vec![
            style("problem").red().to_string(),
            escape_control(&format!("{subject}{}", it.message)),
        ]
    });
    let rolls = report.left_suspended.iter().map(|group| {
        let text = format!(
            "{group}: a roll has stopped, and keeps processes suspended. `usher status` says more"
        );
        vec![style("roll").red().to_string(), escape_control(&text)]
    });
    let rows = columns(actions.chain(problems).chain(rolls));
    let end = match (report.complete, report.actions.is_empty() || report.dry_run, rows.is_empty())
    {
        (false, ..) => "The sweep did not reach everything. Run it again.",
        (_, false, _) => "`usher status` shows the repairs while they run.",
        (.., true) => "Nothing to repair.",
        _ => "",
    };
    format!("{rows}\n{end}").trim().into()
}

#[derive(Serialize)]
pub struct Paused {
    /// `None` for everything.
    group: Option<String>,
    since: String,
}

impl Paused {
    pub fn of(pauses: &Pauses) -> Vec<Self> {
        let groups = pauses.groups.iter().map(|(name, since)| (Some(name.clone()), *since));
        let all = pauses.all.map(|since| (None, since));
        all.into_iter()
            .chain(groups)
            .map(|(group, since)| Self { group, since: since.to_string() })
            .collect()
    }

    pub(super) fn line(&self) -> String {
        let what = self
            .group
            .as_ref()
            .map_or("everything".into(), |name| format!("group {}", escape_control(name)));
        format!(
            "{}   {what} since {}: hooks are released, and nothing else is written",
            style("paused").red(),
            self.since
        )
    }
}

/// `None` when nothing is paused.
pub fn pauses(pauses: &Pauses) -> Option<String> {
    let lines: Vec<String> = Paused::of(pauses).iter().map(Paused::line).collect();
    (!lines.is_empty()).then(|| lines.join("\n"))
}
