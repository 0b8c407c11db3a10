//! What `usher explain` found, for a person.

use console::style;
use usher_shared::diagnose::{BalancerPortReport, Explanation, Status};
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
        format!("{}: {}", style(escape_control(instance)).bold(), serving_count(balancers)),
        format!("  {}", escape_control(&format!("{state} in {zone}{membership}"))),
    ];
    lines.extend(findings.iter().map(finding));
    for balancer in balancers {
        let status = match balancer.status {
            Status::Serving => style("serving").green(),
            Status::NotServing => style("not serving").red(),
            Status::Unknown => style("unknown").yellow(),
        };
        let name = style(escape_control(&with_port(&balancer.name, balancer.port))).bold();
        lines.push(format!("\n{name} ({}): {status}", source(balancer.source)));
        lines.extend(
            balancer
                .evidence
                .iter()
                .map(|reason| format!("  {} {}", style("health  ").dim(), wrapped(reason, 11))),
        );
        lines.extend(balancer.findings.iter().map(finding));
    }
    lines.join("\n")
}

fn serving_count(balancers: &[BalancerPortReport]) -> String {
    let count = |status| balancers.iter().filter(|balancer| balancer.status == status).count();
    let serving = format!("serving on {} of {}", count(Status::Serving), balancers.len());
    match count(Status::Unknown) {
        _ if balancers.is_empty() => "no balancer found".into(),
        0 => serving,
        unknown => format!("{serving}, unknown on {unknown}"),
    }
}
