//! What one scheduled sweep leaves in the table for the next.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::balancers::CachedBalancer;
use crate::model::{Span, Time};
use crate::store::{Item, Key};

/// How long sweeps are postponed for queued executions. A thousand launches have finished by then.
const MAX_POSTPONEMENT: Span = Span::minutes(15);

/// Throttling or an outage that has lasted this long, over two passes or more, needs a person.
const MAX_TRANSIENT_FAILURE: Span = Span::minutes(10);

/// Keeps the item small. Any one of them is enough to raise the alarm.
const MAX_FAILING_SUBJECTS: usize = 100;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Progress {
    pub position: Position,
    /// A list could not be read in this pass, so the pass may have missed anything.
    pub lacks_a_list: bool,
    /// What has been read of the balancer at `position`, if AWS was too slow for one sweep to
    /// read it all.
    #[serde(rename = "reading")]
    pub balancer: Option<CachedBalancer>,
    /// When each subject began to fail, for those that failed in this pass.
    failing: BTreeMap<String, Time>,
    /// The same for the pass before.
    failed_before: BTreeMap<String, Time>,
    /// Since when executions have been queued.
    busy_since: Option<Time>,
    /// The stack's parameters, so that `usher check` needs no access to CloudFormation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub allowed: Option<Allowed>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Allowed {
    pub volumes: bool,
    pub commands: bool,
}

impl Item for Progress {
    type Id = ();

    fn key((): &()) -> Key {
        Key::new("sweep", "progress")
    }

    fn lifetime(&self) -> Option<Span> {
        Some(Span::days(1))
    }
}

impl Progress {
    /// Whether to do nothing now, given whether executions are queued.
    pub(super) fn should_postpone(&mut self, busy: bool, now: Time) -> bool {
        self.busy_since = busy.then(|| self.busy_since.unwrap_or(now));
        self.busy_since.is_some_and(|since| now - since < MAX_POSTPONEMENT)
    }

    /// Notes a transient failure, and says whether it has now lasted too long to count as one.
    pub(super) fn keeps_failing(&mut self, subject: &str, now: Time) -> bool {
        let since = self.failed_before.get(subject).copied().unwrap_or(now);
        if self.failing.len() < MAX_FAILING_SUBJECTS {
            self.failing.entry(subject.into()).or_insert(since);
        }
        now - since >= MAX_TRANSIENT_FAILURE
    }

    /// Begins the next pass, and says whether this one reached everything.
    pub(super) fn end_pass(&mut self) -> bool {
        let ended = std::mem::take(self);
        (self.failed_before, self.busy_since) = (ended.failing, ended.busy_since);
        !ended.lacks_a_list
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Phase {
    #[default]
    Groups,
    Standalone,
    Records,
    Volumes,
}

impl Phase {
    /// What has failed, if the phase as a whole has.
    pub(super) fn subject(self) -> &'static str {
        match self {
            Self::Groups => "the list of groups",
            Self::Standalone => "the list of standalone instances",
            Self::Records => "the list of recorded instances",
            Self::Volumes => "the list of recorded volumes",
        }
    }
}

/// The first piece of work that is not done, from the outermost loop to the innermost.
///
/// Each loop goes in the order of its keys, so the position stays valid while groups and instances come and
/// go. An `enter` method says whether the piece with that key is still to do in this pass.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Position {
    phase: Phase,
    group: Option<String>,
    past_hooks: bool,
    /// AWS's token, or the last key of the page before.
    page: Option<String>,
    balancer: Option<String>,
    /// An instance, or a volume's record.
    item: Option<String>,
    #[serde(skip)]
    moved: bool,
}

impl Position {
    /// Whether this sweep has finished any piece of work.
    pub(super) fn has_moved(&self) -> bool {
        self.moved
    }

    pub(super) fn phase(&self) -> Phase {
        self.phase
    }

    /// Moves to the next phase. Returns false after the last.
    pub(super) fn next_phase(&mut self) -> bool {
        let phase = match self.phase {
            Phase::Groups => Phase::Standalone,
            Phase::Standalone => Phase::Records,
            Phase::Records => Phase::Volumes,
            Phase::Volumes => return false,
        };
        *self = Self { phase, moved: true, ..Self::default() };
        true
    }

    pub(super) fn enter_group(&mut self, name: &str) -> bool {
        let order = advance(&mut self.group, name, &mut self.moved);
        if order.is_gt() {
            (self.past_hooks, self.page, self.balancer, self.item) = (false, None, None, None);
        }
        order.is_ge()
    }

    pub(super) fn is_past_hooks(&self) -> bool {
        self.past_hooks
    }

    /// Finishing a group's hooks counts as progress only if it `made_calls`.
    pub(super) fn finish_hooks(&mut self, made_calls: bool) {
        (self.past_hooks, self.item) = (true, None);
        self.moved |= made_calls;
    }

    pub(super) fn page(&self) -> Option<String> {
        self.page.clone()
    }

    pub(super) fn set_page(&mut self, page: Option<String>) {
        (self.page, self.balancer, self.item, self.moved) = (page, None, None, true);
    }

    pub(super) fn balancer(&self) -> Option<&str> {
        self.balancer.as_deref()
    }

    pub(super) fn enter_balancer(&mut self, name: &str) -> bool {
        let order = advance(&mut self.balancer, name, &mut self.moved);
        if order.is_gt() {
            self.item = None;
        }
        order.is_ge()
    }

    pub(super) fn enter_item(&mut self, key: &str) -> bool {
        advance(&mut self.item, key, &mut self.moved).is_ge()
    }
}

/// Moves `current` forward to `key`, and says how `key` compares with where it was.
fn advance(current: &mut Option<String>, key: &str, moved: &mut bool) -> Ordering {
    let order = Some(key).cmp(&current.as_deref());
    if order.is_gt() {
        *moved |= current.replace(key.into()).is_some();
    }
    order
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_stored_position_is_resumed_inside_its_group() {
        let stored = json!({"position": {"phase": "groups", "group": "b", "past_hooks": true,
            "page": "i-2", "balancer": "tg/web", "item": "i-5"}});
        let Progress { mut position, .. } = serde_json::from_value(stored).expect("readable");
        assert_eq!(["a", "b"].map(|name| position.enter_group(name)), [false, true]);
        assert_eq!((position.is_past_hooks(), position.page().as_deref()), (true, Some("i-2")));
        assert_eq!(["api", "tg/web"].map(|name| position.enter_balancer(name)), [false, true]);
        assert_eq!(["i-4", "i-5"].map(|id| position.enter_item(id)), [false, true]);
        assert!(!position.has_moved());
        assert!(position.enter_group("c") && position.has_moved());
        assert!(position.enter_balancer("api") && position.enter_item("i-1"));
        assert_eq!((position.is_past_hooks(), position.page()), (false, None));
    }

    #[test]
    fn sweeps_are_postponed_for_a_quarter_of_an_hour_in_each_busy_spell() {
        let mut progress = Progress::default();
        let sweeps = [(0, true), (10, true), (15, true), (20, true), (25, false), (30, true)];
        let postponed = sweeps.map(|(minute, busy)| {
            let postponed = progress.should_postpone(busy, Time(minute * 60));
            if !postponed {
                progress.end_pass();
            }
            postponed
        });
        assert_eq!(postponed, [true, true, false, false, false, true]);
    }

    #[test]
    fn a_failure_lasts_only_if_no_pass_in_between_was_free_of_it() {
        let mut progress = Progress::default();
        let passes = [(0, true), (5, true), (10, true), (15, false), (20, true)];
        let lasted = passes.map(|(minute, fails)| {
            let lasted = fails && progress.keeps_failing("web", Time(minute * 60));
            progress.end_pass();
            lasted
        });
        assert_eq!(lasted, [false, false, true, false, false]);
    }
}
