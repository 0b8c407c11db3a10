//! Changes of a group's suspended processes, its tags and what it launches.

use std::time::Duration;

use super::lifecycle::AUTO_SCALING;
use super::{Account, Group, Source, Tags, View};
use crate::spec::{SetLaunches, SpecError};

pub(crate) const PROCESSES: [&str; 9] = [
    "Launch",
    "Terminate",
    "AddToLoadBalancer",
    "AlarmNotification",
    "AZRebalance",
    "HealthCheck",
    "InstanceRefresh",
    "ReplaceUnhealthy",
    "ScheduledActions",
];

/// A call changed a tag, which a stale read does not show.
pub(crate) struct TagWrite {
    at: Duration,
    key: String,
    before: Option<String>,
}

impl Group {
    /// Returns whether that changed the tag. `None` deletes it.
    pub(crate) fn write_tag(&mut self, at: Duration, key: &str, value: Option<&str>) -> bool {
        let before = match value {
            Some(value) => self.tags.insert(key.into(), value.into()),
            None => self.tags.remove(key),
        };
        let changed = before.as_deref() != value;
        self.tag_writes.extend(changed.then(|| TagWrite { at, key: key.into(), before }));
        changed
    }

    pub(crate) fn tags_seen(&self, view: View) -> Tags {
        let mut tags = self.tags.clone();
        for write in self.tag_writes.iter().rev().take_while(|it| !view.has_reached(it.at)) {
            match &write.before {
                Some(value) => tags.insert(write.key.clone(), value.clone()),
                None => tags.remove(&write.key),
            };
        }
        tags
    }

    pub(crate) fn propagates(&self, key: &str) -> bool {
        self.propagation.get(key).copied().unwrap_or(self.propagate_tags)
    }
}

impl Account {
    /// Returns whether any process changed.
    pub(crate) fn set_suspended(
        &mut self,
        name: &str,
        processes: &[&str],
        suspend: bool,
    ) -> Result<bool, SpecError> {
        if let Some(unknown) = processes.iter().find(|it| !PROCESSES.contains(it)) {
            return Err(SpecError::missing("processes", "process", unknown));
        }
        let (now, group) = (self.now, self.group_mut(name)?);
        let mut suspended = group.suspended.now().clone();
        for process in processes {
            match suspend {
                true if !group.is_suspended(process) => suspended.push((*process).into()),
                true => {}
                false => suspended.retain(|it| it != process),
            }
        }
        if !group.suspended.set(now, suspended) {
            return Ok(false);
        }
        let members = group.members.clone();
        let verb = if suspend { "suspends" } else { "resumes" };
        self.note(AUTO_SCALING, format!("{name} {verb} {}", processes.join(", ")));
        for id in &members {
            self.plan_group_check(id);
            self.plan_rebalancing(id);
        }
        self.keep_capacity(name);
        Ok(true)
    }

    pub(super) fn set_launches(&mut self, action: &SetLaunches) -> Result<(), SpecError> {
        let source = match (&self.group(&action.group)?.source, &action.version) {
            (source, None) => source.clone(),
            (Some(Source::Template { name, .. }), Some(version)) => {
                if self.templates[name].resolve(&version.0).is_none() {
                    return Err(SpecError::new(
                        "version",
                        format!("{name} has no version {}", version.0),
                    ));
                }
                Some(Source::Template { name: name.clone(), version: version.0.clone() })
            }
            _ => return Err(SpecError::new("version", "needs a group with a launch template")),
        };
        let group = self.group_mut(&action.group)?;
        (group.source, group.launches_fail) = (source, action.fails);
        group.boot = action.boot.or(group.boot);
        Ok(())
    }
}
