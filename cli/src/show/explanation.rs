//! What `usher explain` found, for a person.

use console::style;
use usher_shared::diagnose::{Explanation, PlaceReport, Status};
use usher_shared::model::text::escape_control;
use usher_shared::model::with_port;

use super::findings::{finding, source};
use super::wrapped;

pub fn explanation(explanation: &Explanation) -> String {
    let Explanation { instance, state, zone, group, lifecycle, findings, balancers, .. } =
        explanation;
    let membership = match (group, lifecycle) {
        (Some(group), Some(lifecycle)) => format!(", {lifecycle} in group {group}"),
        (Some(group), None) => format!(", group {group}"),
        (None, _) => String::new(),
    };
    let mut lines = vec![
        format!("{}: {}", style(escape_control(instance)).bold(), tally(balancers)),
        format!("  {}", escape_control(&format!("{state} in {zone}{membership}"))),
    ];
    lines.extend(findings.iter().map(finding));
    for place in balancers {
        let status = match place.status {
            Status::Serving => style("serving").green(),
            Status::NotServing => style("not serving").red(),
            Status::Unknown => style("unknown").yellow(),
        };
        let name = style(escape_control(&with_port(&place.name, place.port))).bold();
        lines.push(format!("\n{name} ({}): {status}", source(place.source)));
        lines.extend(
            place
                .evidence
                .iter()
                .map(|words| format!("  {} {}", style("health  ").dim(), wrapped(words, 11))),
        );
        lines.extend(place.findings.iter().map(finding));
    }
    lines.join("\n")
}

fn tally(places: &[PlaceReport]) -> String {
    let count = |status| places.iter().filter(|place| place.status == status).count();
    let serving = format!("serving on {} of {}", count(Status::Serving), places.len());
    match count(Status::Unknown) {
        _ if places.is_empty() => "no balancer found".into(),
        0 => serving,
        unknown => format!("{serving}, unknown on {unknown}"),
    }
}
