//! What `usher status --all` found, for a person.

use console::style;
use usher_shared::diagnose::{FleetStatus, GroupStatus};
use usher_shared::model::text::{escape_control, joined};

use super::columns;
use super::findings::{counted, finding};

pub(crate) fn fleet(fleet: &FleetStatus) -> String {
    if fleet.groups.is_empty() {
        return "There is no Auto Scaling group in this account and region.".into();
    }
    let heading =
        ["GROUP", "MODE", "SERVING", "NOW"].map(|it| style(it).dim().to_string()).to_vec();
    let rows = fleet.groups.iter().map(|it| row(it, &fleet.stack));
    let mut lines = vec![columns([heading].into_iter().chain(rows)), String::new()];
    let short = fleet
        .groups
        .iter()
        .filter(|it| it.serving.is_some_and(|serving| serving < it.desired))
        .count();
    let advice = if short > 0 { " `usher explain GROUP` says why." } else { "" };
    lines.push(format!(
        "{}, {short} with fewer serving than desired.{advice}",
        counted(fleet.groups.len(), "group")
    ));
    if fleet.stack_exists == Some(false) {
        lines.push(format!(
            "There is no stack named {}, so holds, pauses and running executions are not shown.",
            fleet.stack
        ));
    }
    lines.extend(fleet.findings.iter().map(finding));
    lines.join("\n")
}

fn row(group: &GroupStatus, stack: &str) -> Vec<String> {
    let mode = group.mode.map_or("-".into(), |it| format!("{it:?}").to_lowercase());
    let other_stack =
        group.managed_by.as_ref().filter(|it| *it != stack).map(|it| format!("managed by {it}"));
    let serving = match group.serving {
        None => style(format!("? of {}", group.desired)).yellow(),
        Some(0) if group.desired > 0 => style(format!("0 of {}", group.desired)).red(),
        Some(serving) if serving < group.desired => {
            style(format!("{serving} of {}", group.desired)).yellow()
        }
        Some(serving) => style(format!("{serving} of {}", group.desired)),
    };
    let count = |count: usize, what: &str| (count > 0).then(|| format!("{count} {what}"));
    let roll = group.roll.as_ref().map(|it| {
        format!(
            "roll {} {}, {} done",
            it.id,
            if it.running { "running" } else { "stopped" },
            it.done
        )
    });
    let now = [
        (group.paused == Some(true)).then(|| "paused".into()),
        roll,
        count(group.held.unwrap_or(0), "held"),
        group
            .running
            .filter(|it| *it > 0)
            .map(|it| format!("{} running", counted(it, "execution"))),
        count(group.launching, "launching"),
        count(group.terminating, "terminating"),
        count(group.standby, "in Standby"),
        group.lacks_a_balancer.then(|| "names a balancer that does not exist".into()),
        (group.balancers == 0 && !group.lacks_a_balancer && group.serving.is_some())
            .then(|| "no balancer".into()),
        other_stack,
    ];
    vec![
        escape_control(&group.name),
        mode,
        serving.to_string(),
        escape_control(&joined(now.into_iter().flatten())),
    ]
}
