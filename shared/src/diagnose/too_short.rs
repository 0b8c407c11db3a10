//! A group's time limits that a balancer needs longer than. `check` and `ensure` both warn of them.

use crate::model::tags::{DRAIN_TIMEOUT, GRACE, REGISTER_TIMEOUT};
use crate::model::{Group, Settings, Span};

/// A balancer may take this long after a registration to begin its checks.
const FIRST_CHECK: Span = Span(30);

/// How long a balancer can take, and its name.
pub(crate) type Needed<'a> = (Span, &'a str);

/// A message, and what to do.
type Problem = (String, String);

/// Under `ELB` checks, where an attached balancer takes `passing` to pass enough checks.
pub(crate) fn grace_period(grace: Span, (passing, name): Needed<'_>) -> Option<Problem> {
    let needed = FIRST_CHECK + passing;
    let message = format!(
        "the grace period is {grace}, but {name} can take {needed} to pass a ready instance \
         ({FIRST_CHECK} + interval x healthy threshold), so new members may be replaced as they start"
    );
    let fix = format!(
        "Set the health check grace period to at least {needed} plus the application's boot time."
    );
    (grace < needed).then_some((message, fix))
}

pub(crate) fn timeouts(
    settings: &Settings,
    passing: Option<Needed<'_>>,
    draining: Option<Needed<'_>>,
) -> Vec<Problem> {
    let limits = [
        (REGISTER_TIMEOUT, settings.register_timeout, passing, "pass an instance"),
        // Zero is the documented way to fail on the first failed health check.
        (GRACE, settings.grace.filter(|grace| *grace != Span::ZERO), passing, "pass an instance"),
        (DRAIN_TIMEOUT, settings.drain_timeout, draining, "drain"),
    ];
    let short = limits.into_iter().filter_map(|(tag, limit, needed, work)| {
        let (limit, (needed, name)) = (limit?, needed?);
        (limit < needed).then(|| {
            (
                format!("{tag} is {limit}, but {name} can take {needed} to {work}"),
                format!("Raise {tag}, or remove it for the default."),
            )
        })
    });
    short.collect()
}

/// Whether Auto Scaling's grace period has to cover the checks of the balancers attached to `group`.
/// With `usher:health-gate`, an instance is healthy before that period starts.
pub(crate) fn grace_period_matters(group: &Group, settings: &Settings) -> bool {
    let is_gated = settings.health_gate && settings.is_enforced();
    group.health_checks.includes_elb() && !is_gated
}
