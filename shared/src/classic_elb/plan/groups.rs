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
