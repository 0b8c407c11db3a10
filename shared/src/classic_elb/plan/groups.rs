//! What a Classic ELB's health check and draining time mean for the groups that use it.

use crate::diagnose::too_short;
use crate::model::{
    BalancerId, CheckSpec, ClassicCheck, ClassicElb, ClassicSpec, Group, HealthCheck, Settings,
    Span, Warning, WarningCode,
};

/// The times that an input sets.
pub(in crate::classic_elb) struct Times<'a> {
    name: &'a str,
    passing: Option<Span>,
    draining: Option<Span>,
}

impl<'a> Times<'a> {
    /// `None` if it sets neither.
    pub(in crate::classic_elb) fn of(
        wanted: &'a ClassicSpec,
        found: Option<&ClassicElb>,
    ) -> Option<Self> {
        let CheckSpec { interval, healthy_threshold, .. } = wanted.health_check;
        let passing = (interval.is_some() || healthy_threshold.is_some()).then(|| {
            let initial = ClassicCheck::initial(&wanted.listeners);
            let ClassicCheck { interval, healthy_threshold, .. } =
                wanted.health_check.over(found.map_or(&initial, |it| &it.check));
            HealthCheck { interval, healthy_threshold, port: None }.time_to_pass()
        });
        let draining = wanted.attributes.draining_timeout;
        passing.or(draining).map(|_| Self { name: &wanted.name, passing, draining })
    }

    /// What `check` would flag in `group` because of them.
    pub(in crate::classic_elb) fn warnings(&self, group: &Group) -> Vec<Warning> {
        let (settings, _) = Settings::read(&group.tags, &group.name);
        let id = BalancerId::Classic(self.name.into());
        let is_attached = group.attached.contains(&id);
        if !is_attached && !settings.balancers.iter().any(|it| it.name.may_mean(&id)) {
            return Vec::new();
        }
        let [passing, draining] = [self.passing, self.draining].map(|it| Some((it?, self.name)));
        let grace_period = passing
            .filter(|_| is_attached && too_short::grace_period_matters(group, &settings))
            .and_then(|it| too_short::grace_period(group.grace_period, it))
            .map(|it| (WarningCode::GracePeriodTooShort, it));
        let timeouts = too_short::timeouts(&settings, passing, draining);
        let all = grace_period
            .into_iter()
            .chain(timeouts.into_iter().map(|it| (WarningCode::ShortTimeout, it)));
        all.map(|(code, (message, fix))| {
            code.because(format!("in group {}, {message}. {fix}", group.name))
        })
        .collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::tests::{existing, spec};
    use super::*;

    #[test]
    fn a_health_check_that_is_partly_given_is_completed_from_the_balancer() {
        let mut found = existing();
        found.check.healthy_threshold = 3;
        for (fields, found, expected) in [
            (json!({"health_check": {"target": "TCP:81"}}), Some(&found), None),
            (json!({"health_check": {"interval": 10}}), Some(&found), Some((Some(Span(30)), None))),
            (json!({"health_check": {"interval": 10}}), None, Some((Some(Span(100)), None))),
            (json!({"draining_timeout": 60}), Some(&found), Some((None, Some(Span(60))))),
        ] {
            let wanted = spec(fields);
            assert_eq!(Times::of(&wanted, found).map(|it| (it.passing, it.draining)), expected);
        }
    }
}
