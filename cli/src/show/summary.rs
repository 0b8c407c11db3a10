//! A summary of a scenario that has too many executions for a timeline.

use std::collections::BTreeMap;

use usher_scenario::{Played, Usage};
use usher_shared::model::Span;
use usher_shared::model::text::{escape_control, joined};

use super::columns;

pub(super) fn summary(played: &Played, usage: &Usage) -> String {
    let row = |name: &str, text: String| vec![format!("  {name}"), text];
    let mut rows = Vec::new();
    for (operation, outcomes) in outcomes(played) {
        rows.push(row(operation, counted(&outcomes)));
    }
    for (name, balancer) in &played.account.balancers {
        let states = counted(balancer.targets.values());
        rows.extend((!states.is_empty()).then(|| row(&escape_control(name), states)));
    }
    let hooks = played.executions.iter().filter(|it| it.report.hook.is_some()).count();
    let each = match hooks {
        0 => String::new(),
        hooks => format!(", or {:.2} for each hook", usage.elb_calls as f64 / hooks as f64),
    };
    let meters = &usage.meters;
    rows.extend([
        row("Last one done", format!("after {}", Span(played.done_after().as_secs()))),
        row("Hooks timed out", usage.timed_out_hooks.to_string()),
        row("Calls to ELB", format!("{}{each}", usage.elb_calls)),
        row("Calls throttled", usage.throttled_calls.to_string()),
        row("Lambda", format!("{} invocations", meters.invocations)),
        row("Step Functions", format!("{} transitions", meters.transitions)),
        row(
            "DynamoDB",
            format!(
                "{} read and {} write units",
                meters.table_read_units, meters.table_write_units
            ),
        ),
    ]);
    columns(rows)
}

fn outcomes(played: &Played) -> BTreeMap<&'static str, Vec<String>> {
    let mut outcomes: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for report in played.executions.iter().map(|execution| &execution.report) {
        let outcome = match &report.error {
            Some(error) => format!("failed with {}", error.code),
            None => report.outcome.to_string(),
        };
        outcomes.entry(report.operation.name()).or_default().push(outcome);
    }
    outcomes
}

/// How often each word occurs, as in `2 healthy, 1 unused`.
fn counted<'a>(words: impl IntoIterator<Item = &'a String>) -> String {
    let mut counts: BTreeMap<_, usize> = BTreeMap::new();
    words.into_iter().for_each(|word| *counts.entry(word).or_default() += 1);
    joined(counts.iter().map(|(word, count)| format!("{count} {word}")))
}
