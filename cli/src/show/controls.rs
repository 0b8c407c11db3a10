//! A sweep's report, and what is paused.

use console::style;
use serde::Serialize;
use usher_shared::model::text::escape_control;
use usher_shared::model::{PauseItem, Pauses};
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
    #[serde(skip_serializing_if = "Option::is_none")]
    until: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
}

impl Paused {
    pub fn of(pauses: &Pauses) -> Vec<Self> {
        Self::of_item(&pauses.clone().into())
    }

    pub(crate) fn of_item(item: &PauseItem) -> Vec<Self> {
        let each = item.each().map(|(group, since, terms)| Self {
            group: group.map(Into::into),
            since: since.to_string(),
            until: terms.until.map(|it| it.to_string()),
            reason: terms.reason,
        });
        each.collect()
    }

    pub(super) fn line(&self) -> String {
        let what = self
            .group
            .as_ref()
            .map_or("everything".into(), |name| format!("group {}", escape_control(name)));
        let until = self.until.as_ref().map(|it| format!(", until {it}")).unwrap_or_default();
        let reason = self
            .reason
            .as_ref()
            .map(|it| format!("\n         reason: {}", escape_control(it)))
            .unwrap_or_default();
        format!(
            "{}   {what} since {}{until}: Usher lets hooks continue, and changes nothing{reason}",
            style("paused").red(),
            self.since
        )
    }

    /// `None` when nothing is paused.
    pub(crate) fn lines(all: &[Self]) -> Option<String> {
        (!all.is_empty()).then(|| Vec::from_iter(all.iter().map(Self::line)).join("\n"))
    }
}

/// `None` when nothing is paused.
pub fn pauses(pauses: &Pauses) -> Option<String> {
    Paused::lines(&Paused::of(pauses))
}
