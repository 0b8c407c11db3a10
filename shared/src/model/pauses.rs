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
