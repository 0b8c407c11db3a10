//! What `usher pause` and `usher resume` store.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Time;

/// When the whole stack was paused, and when each group was.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Pauses {
    pub all: Option<Time>,
    pub groups: BTreeMap<String, Time>,
}

impl Pauses {
    /// Since when work on a member of `group`, or on a standalone instance, has been paused.
    pub fn since(&self, group: Option<&str>) -> Option<Time> {
        self.all.or_else(|| self.groups.get(group?).copied())
    }

    pub fn pause(&mut self, group: Option<&str>, now: Time) {
        match group {
            Some(group) => drop(self.groups.entry(group.into()).or_insert(now)),
            None => drop(self.all.get_or_insert(now)),
        }
    }

    /// With no group, lifts every pause.
    pub fn resume(&mut self, group: Option<&str>) {
        match group {
            Some(group) => drop(self.groups.remove(group)),
            None => *self = Self::default(),
        }
    }
}

/// The table's item: the pauses, each with why it was set and when it ends. A release that knows only
/// [`Pauses`] sees each pause as having no end.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct PauseItem {
    #[serde(flatten)]
    pauses: Pauses,
    /// By group, and under an empty name for the whole stack.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    terms: BTreeMap<String, PauseTerms>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct PauseTerms {
    pub reason: Option<String>,
    pub until: Option<Time>,
}

impl PauseItem {
    /// Without the pauses that have ended.
    pub fn at(mut self, now: Time) -> Self {
        let ended =
            self.terms.iter().filter(|(_, terms)| terms.until.is_some_and(|until| until <= now));
        for name in Vec::from_iter(ended.map(|(name, _)| name.clone())) {
            self.terms.remove(&name);
            self.pauses.groups.remove(&name);
            self.pauses.all = self.pauses.all.filter(|_| !name.is_empty());
        }
        self
    }

    pub fn pauses(&self) -> &Pauses {
        &self.pauses
    }

    pub fn terms(&self, group: Option<&str>) -> PauseTerms {
        self.terms.get(group.unwrap_or_default()).cloned().unwrap_or_default()
    }

    /// A pause that is in force keeps its start and its reason, and ends as the latest request says.
    pub fn pause(
        &mut self,
        group: Option<&str>,
        reason: Option<&str>,
        until: Option<Time>,
        now: Time,
    ) {
        *self = std::mem::take(self).at(now);
        self.pauses.pause(group, now);
        let terms =
            PauseTerms { reason: reason.map(Into::into).or(self.terms(group).reason), until };
        self.terms.insert(group.unwrap_or_default().into(), terms);
        self.terms.retain(|_, terms| *terms != PauseTerms::default());
    }

    pub fn resume(&mut self, group: Option<&str>) {
        self.pauses.resume(group);
        self.terms.retain(|name, _| group.is_some_and(|group| name != group));
    }

    /// Each pause, with its group and its start. The whole stack's comes first.
    pub fn each(&self) -> impl Iterator<Item = (Option<&str>, Time, PauseTerms)> {
        let groups = self.pauses.groups.iter().map(|(name, since)| (Some(name.as_str()), *since));
        let all = self.pauses.all.map(|since| (None, since)).into_iter().chain(groups);
        all.map(|(group, since)| (group, since, self.terms(group)))
    }

    /// The pause that applies to a member of `group`, or to a standalone instance.
    pub(crate) fn of(&self, group: Option<&str>) -> Option<(Option<&str>, Time, PauseTerms)> {
        self.each().find(|(name, ..)| name.is_none() || *name == group)
    }
}

impl From<Pauses> for PauseItem {
    fn from(pauses: Pauses) -> Self {
        Self { pauses, terms: BTreeMap::new() }
    }
}

/// Goes after "since ...".
impl std::fmt::Display for PauseTerms {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.until.iter().try_for_each(|until| write!(f, ", until {until}"))?;
        self.reason.iter().try_for_each(|reason| write!(f, " (reason: {reason})"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pause_ends_at_its_time_and_leaves_the_others() {
        let mut item = PauseItem::default();
        item.pause(None, Some("upgrade"), Some(Time(100)), Time(0));
        item.pause(Some("web"), None, None, Time(10));
        assert_eq!(item.clone().at(Time(99)).pauses().since(Some("api")), Some(Time(0)));
        let later = item.clone().at(Time(100));
        assert_eq!(
            (later.pauses().since(Some("api")), later.pauses().since(Some("web"))),
            (None, Some(Time(10)))
        );

        item.pause(None, None, None, Time(50));
        assert_eq!(item.terms(None), PauseTerms { reason: Some("upgrade".into()), until: None });
        item.resume(None);
        assert_eq!(item, PauseItem::default());
    }

    #[test]
    fn a_pause_after_one_that_has_ended_starts_afresh() {
        let mut item = PauseItem::default();
        item.pause(Some("web"), Some("old"), Some(Time(100)), Time(0));
        item.pause(Some("web"), None, None, Time(200));
        assert_eq!(Vec::from_iter(item.each()), [(Some("web"), Time(200), PauseTerms::default())]);
    }
}
