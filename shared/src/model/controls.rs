//! Stored switches and counters that span instances.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::Time;

/// The off switch, with when each part of it was set.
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

/// The executions that have abandoned a launch in one group since a launch there last succeeded.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Abandons {
    pub executions: BTreeSet<String>,
}

impl Abandons {
    pub const MAX: usize = 3;

    /// Takes one of the group's ABANDONs for `execution`, if one is left or it has one already.
    pub(crate) fn reserve(&mut self, execution: &str) -> bool {
        if self.executions.len() < Self::MAX {
            self.executions.insert(execution.into());
        }
        self.executions.contains(execution)
    }
}

/// Where a sweep of version 0.1.0 stopped. Later ones keep an item of their own, and ignore this.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SweepCursor {
    Groups(Option<String>),
    Standalone(Option<String>),
    Records(Option<String>),
    Volumes(Option<String>),
}

impl Default for SweepCursor {
    fn default() -> Self {
        Self::Groups(None)
    }
}
