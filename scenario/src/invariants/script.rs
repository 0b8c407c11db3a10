//! What the account file and the script say: tags, pauses and Spot warnings, at any time.

use std::collections::BTreeMap;
use std::time::Duration;

use usher_shared::model::Stack;
use usher_sim::Action;
use usher_sim::spec::{GroupSpec, SetTags, TagsSpec};

use super::history::{Timeline, plain};
use crate::{Deed, ScenarioFile};

pub(super) type Tags = BTreeMap<String, String>;

/// What carries tags.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Owner<'a> {
    Group(&'a str),
    Instance(&'a str),
    Classic(&'a str),
    TargetGroup(&'a str),
}

impl<'a> Owner<'a> {
    /// From `elb/NAME` or `tg/NAME`.
    pub(super) fn balancer(key: &'a str) -> Self {
        key.strip_prefix("elb/").map_or(Self::TargetGroup(plain(key)), Self::Classic)
    }
}

pub(super) struct Script<'a> {
    scenario: &'a ScenarioFile,
    tags: BTreeMap<Owner<'a>, Timeline<Tags>>,
    /// The groups that are paused, where `None` stands for everything.
    pauses: Timeline<Vec<Option<&'a str>>>,
    spot_warnings: BTreeMap<&'a str, Duration>,
    /// How old a stale read can be.
    pub lag: Duration,
}

impl<'a> Script<'a> {
    pub(super) fn of(scenario: &'a ScenarioFile) -> Self {
        let mut script = Self {
            scenario,
            tags: BTreeMap::new(),
            pauses: Timeline(vec![(Duration::ZERO, Vec::new())]),
            spot_warnings: BTreeMap::new(),
            lag: Duration::ZERO,
        };
        let account = &scenario.account;
        account.groups.iter().for_each(|it| script.declare(Owner::Group(&it.name), &it.tags));
        for it in &account.classic_load_balancers {
            script.declare(Owner::Classic(&it.name), &it.tags);
        }
        for it in &account.target_groups {
            script.declare(Owner::TargetGroup(&it.name), &it.tags);
        }
        for it in &account.instances {
            it.id.iter().for_each(|id| script.declare(Owner::Instance(id), &it.tags));
        }
        for cue in &scenario.script {
            cue.account.iter().for_each(|action| script.follow_action(cue.at, action));
            cue.usher.iter().for_each(|deed| script.follow_deed(cue.at, deed));
        }
        script
    }

    fn declare(&mut self, owner: Owner<'a>, tags: &TagsSpec) {
        let tags = tags.0.iter().map(|(key, text)| (key.clone(), text.0.clone())).collect();
        self.tags.insert(owner, Timeline(vec![(Duration::ZERO, tags)]));
    }

    fn follow_action(&mut self, at: Duration, action: &'a Action) {
        match action {
            Action::Launch(it) => {
                it.id.iter().for_each(|id| self.declare(Owner::Instance(id), &it.tags))
            }
            Action::SetTags(change) => self.set_tags(at, change),
            Action::SpotInterruption { instance } => {
                _ = self.spot_warnings.entry(instance).or_insert(at)
            }
            Action::StaleReads { lag, .. } => self.lag = self.lag.max(lag.0),
            Action::Chaos(chaos) if chaos.stale_read > 0.0 => {
                self.lag = self.lag.max(chaos.max_lag.map_or(Duration::from_secs(10), |lag| lag.0))
            }
            _ => {}
        }
    }

    fn set_tags(&mut self, at: Duration, change: &'a SetTags) {
        let group = change.group.as_deref().map(Owner::Group);
        let instance = change.instance.as_deref().map(Owner::Instance);
        let balancers = change.balancer.iter().flat_map(|name| match name.contains('/') {
            true => vec![Owner::balancer(name)],
            false => vec![Owner::Classic(name), Owner::TargetGroup(name)],
        });
        for owner in group.into_iter().chain(instance).chain(balancers) {
            let Some(timeline) = self.tags.get_mut(&owner) else { continue };
            let mut tags = timeline.at(at).cloned().unwrap_or_default();
            for (key, value) in &change.tags {
                match value {
                    Some(value) => tags.insert(key.clone(), value.0.clone()),
                    None => tags.remove(key),
                };
            }
            timeline.0.push((at, tags));
        }
    }

    fn follow_deed(&mut self, at: Duration, deed: &'a Deed) {
        let mut paused = self.pauses.at(at).cloned().unwrap_or_default();
        match deed {
            Deed::Pause { group } => paused.push(group.as_deref()),
            Deed::Resume { group: None } => paused.clear(),
            Deed::Resume { group } => paused.retain(|it| *it != group.as_deref()),
            _ => return,
        }
        self.pauses.0.push((at, paused));
    }

    /// Each set of tags that `owner` had in the time. There is none if the script does not say.
    pub(super) fn tags(&self, owner: Owner<'_>, (from, until): (Duration, Duration)) -> Vec<&Tags> {
        let timeline = self.tags.iter().find(|(known, _)| **known == owner);
        timeline.into_iter().flat_map(|(_, it)| it.during(from, until)).collect()
    }

    /// Whether the script says what its tags were, and `hold` accepts them all through the time.
    pub(super) fn always(
        &self,
        owner: Owner<'_>,
        time: (Duration, Duration),
        hold: impl Fn(&Tags) -> bool,
    ) -> bool {
        let tags = self.tags(owner, time);
        !tags.is_empty() && tags.into_iter().all(hold)
    }

    /// For each stretch of the time, whether Usher was paused for the group.
    pub(super) fn paused(
        &self,
        group: Option<&str>,
        (from, until): (Duration, Duration),
    ) -> Vec<bool> {
        let covers = |paused: &Vec<Option<&str>>| paused.contains(&None) || paused.contains(&group);
        self.pauses.during(from, until).map(covers).collect()
    }

    pub(super) fn had_spot_warning(&self, instance: &str, by: Duration) -> bool {
        self.spot_warnings.get(instance).is_some_and(|at| *at <= by)
    }

    pub(super) fn group(&self, name: &str) -> Option<&'a GroupSpec> {
        self.scenario.account.groups.iter().find(|group| group.name == name)
    }

    pub(super) fn is_attached(&self, group: Option<&str>, balancer: &str) -> bool {
        let Some(group) = group.and_then(|name| self.group(name)) else { return false };
        let classic = balancer.starts_with("elb/");
        let names = if classic { &group.classic_load_balancers } else { &group.target_groups };
        names.iter().any(|name| name == plain(balancer))
    }

    /// The port that a target group uses when none is named.
    pub(super) fn usual_port(&self, balancer: &str) -> Option<u16> {
        let name = balancer.strip_prefix("tg/")?;
        let group = self.scenario.account.target_groups.iter().find(|it| it.name == name)?;
        Some(group.port.unwrap_or(80))
    }

    pub(super) fn has_action(&self, is_it: impl Fn(&Action) -> bool) -> bool {
        self.scenario.script.iter().filter_map(|cue| cue.account.as_ref()).any(is_it)
    }
}

pub(super) fn value(tags: &Tags, key: &str) -> Option<String> {
    tags.get(key).map(|value| value.trim().to_lowercase())
}

pub(super) fn opts_in(tags: &Tags) -> bool {
    tags.get("usher:managed-by").is_some_and(|name| name.trim() == Stack::default().as_str())
}

/// Whether the tags ask Usher to act, and not only to observe.
pub(super) fn enforces(tags: &Tags) -> bool {
    let letters = |key: &str| {
        let mut letters: Vec<char> =
            key.to_lowercase().chars().filter(char::is_ascii_alphabetic).collect();
        letters.sort_unstable();
        letters
    };
    let misspelt = || tags.keys().any(|key| letters(key) == letters("usher:mode"));
    opts_in(tags) && value(tags, "usher:mode").map_or_else(|| !misspelt(), |mode| mode == "enforce")
}

/// The ports on which the tags ask for the balancer, where `None` is its own.
pub(super) fn ports_asked_for(tags: &Tags, balancer: &str) -> Vec<Option<u16>> {
    let items = tags.get("usher:balancers").into_iter().flat_map(|list| list.split([',', ' ']));
    let items = items.map(|item| {
        item.split_once(':').map_or((item, None), |(name, port)| (name, port.parse().ok()))
    });
    items
        .filter(|(name, _)| *name == balancer || *name == plain(balancer))
        .map(|(_, port)| port)
        .collect()
}

pub(super) fn asks_for_volumes(tags: &Tags) -> bool {
    tags.keys().any(|key| key.starts_with("usher:volume:"))
}
