//! A rolling instance refresh. It judges new members only by the group's own checks and the warm-up.

use std::collections::BTreeSet;
use std::time::Duration;

use super::lifecycle::{AUTO_SCALING, LifecycleChange};
use super::{Account, Group, Health, History, Timer};
use crate::spec::{InstanceEntry, Lifecycle, SpecError, StartRefresh};

/// How often a refresh looks at its group, and how long a cancellation takes. AWS states no figure.
const STEP: Duration = Duration::from_secs(15);
const CANCELLING: Duration = Duration::from_secs(30);

const MAX_STALL: Duration = Duration::from_secs(3600);

pub(crate) struct Refresh {
    pub id: String,
    pub started: Duration,
    /// `None` before it began.
    pub status: History<Option<&'static str>>,
    pub reason: Option<String>,
    pub preferences: Preferences,
    /// The members that it began with, and is to replace.
    pub old: BTreeSet<String>,
    /// The members that it began with, and leaves alone.
    kept: BTreeSet<String>,
    last_progress: Duration,
}

#[derive(Clone, Copy)]
pub(crate) struct Preferences {
    pub min_healthy: u32,
    pub max_healthy: Option<u32>,
    pub warmup: Option<Duration>,
    pub ignores_standby: bool,
}

impl Preferences {
    /// The fewest units that must be ready, and the most that may run.
    fn bounds(self, desired: u32) -> (u32, u32) {
        let share = |percent: u32| (desired * percent).div_ceil(100);
        match self.max_healthy {
            Some(max) if max > 100 || self.min_healthy == 100 => {
                (share(self.min_healthy), share(max).max(desired + 1))
            }
            _ => (share(self.min_healthy).min(desired.saturating_sub(1)), desired),
        }
    }
}

impl Refresh {
    pub(crate) fn is_active(&self) -> bool {
        matches!(self.status.now(), Some("Pending" | "InProgress" | "Cancelling"))
    }

    pub(crate) fn ended(&self) -> Option<Duration> {
        (!self.is_active()).then_some(self.last_progress)
    }
}

impl Group {
    pub(crate) fn active_refresh(&self) -> Option<&Refresh> {
        self.refreshes.last().filter(|refresh| refresh.is_active())
    }

    /// The units by which a refresh lets the group exceed its desired capacity.
    pub(super) fn surplus_for_refresh(&self) -> u32 {
        let most = |it: &Refresh| it.preferences.bounds(self.desired).1 + self.launch_weight() - 1;
        self.active_refresh().map_or(0, |refresh| most(refresh) - self.desired)
    }
}

impl Account {
    pub(super) fn start_refresh_for_script(&mut self, it: &StartRefresh) -> Result<(), SpecError> {
        if self.group(&it.group)?.active_refresh().is_some() {
            return Err(SpecError::new("group", "a refresh is already in progress"));
        }
        let preferences = Preferences {
            min_healthy: it.min_healthy.unwrap_or(90).into(),
            max_healthy: it.max_healthy.map(Into::into),
            warmup: it.warmup.map(|warmup| warmup.0),
            ignores_standby: false,
        };
        check_preferences(preferences).map_err(|cause| SpecError::new("", cause))?;
        self.start_refresh(&it.group, preferences);
        Ok(())
    }

    /// Returns its id.
    pub(crate) fn start_refresh(&mut self, name: &str, preferences: Preferences) -> String {
        let (id, now) = (self.uuid(), self.now);
        let state = |id: &String| *self.instances[id].lifecycle.now();
        let members = self.groups[name].members.iter().filter(|id| {
            state(id).is_some_and(|state| state.is_capacity() || state == Lifecycle::Standby)
        });
        let (kept, old) = members
            .cloned()
            .partition(|id| preferences.ignores_standby && state(id) == Some(Lifecycle::Standby));
        let (status, reason) = (History::new(None), None);
        let refresh = Refresh {
            id: id.clone(),
            started: now,
            status,
            reason,
            preferences,
            old,
            kept,
            last_progress: now,
        };
        if let Some(group) = self.groups.get_mut(name) {
            group.refreshes.push(refresh);
        }
        self.set_refresh_status(name, "Pending", None);
        self.after(STEP, Timer::Refresh(name.into()));
        id
    }

    /// It undoes nothing. Returns the refresh's id, or `None` if none is in progress.
    pub(crate) fn cancel_refresh(&mut self, name: &str) -> Option<String> {
        let refresh = self.groups[name].active_refresh()?;
        let id = refresh.id.clone();
        if *refresh.status.now() != Some("Cancelling") {
            self.set_refresh_status(name, "Cancelling", None);
        }
        Some(id)
    }

    pub(super) fn step_refresh(&mut self, name: &str) {
        let Some(refresh) = self.groups[name].active_refresh() else { return };
        let stalled = self.now - refresh.last_progress;
        match *refresh.status.now() {
            Some("Cancelling") if stalled < CANCELLING => {}
            Some("Cancelling") => {
                self.set_refresh_status(name, "Cancelled", Some("Cancelled due to user request."))
            }
            _ if stalled >= MAX_STALL => self.set_refresh_status(
                name,
                "Failed",
                Some("The instance refresh made no progress for an hour."),
            ),
            status => {
                if status == Some("Pending") {
                    self.set_refresh_status(name, "InProgress", None);
                }
                self.replace_some(name);
            }
        }
        match self.groups[name].active_refresh() {
            Some(_) => _ = self.after(STEP, Timer::Refresh(name.into())),
            None => self.keep_capacity(name),
        }
    }

    fn replace_some(&mut self, name: &str) {
        let group = &self.groups[name];
        let Some(refresh) = group.active_refresh() else { return };
        if ["InstanceRefresh", "Launch", "Terminate"].iter().any(|it| group.is_suspended(it)) {
            return;
        }
        let (least, most) = refresh.preferences.bounds(group.desired);
        let (old, new): (Vec<String>, Vec<String>) =
            self.members_in_capacity(group).cloned().partition(|id| refresh.old.contains(id));
        let is_ready = |id: &&String| self.is_ready(group, refresh, id);
        let units =
            |ids: &mut dyn Iterator<Item = &String>| ids.map(|id| self.weight(id)).sum::<u32>();
        let (mut new_units, ready_units) =
            (units(&mut new.iter()), units(&mut new.iter().filter(is_ready)));
        let lingers = refresh.old.iter().any(|id| {
            self.instances[id].lifecycle.now().is_some_and(|it| !it.is_retained() && !it.is_warm())
        });
        if !lingers && ready_units >= new_units.max(group.desired) {
            return self.set_refresh_status(name, "Successful", None);
        }

        let (desired, weight, mut ready) =
            (group.desired, group.launch_weight(), ready_units + units(&mut old.iter()));
        let (mut zones, mut moved) = (Vec::new(), false);
        let mut staying = Vec::new();
        for id in old {
            let zone = self.instances[&id].zone.clone();
            match ready.checked_sub(self.weight(&id)).filter(|rest| *rest >= least) {
                Some(rest) => {
                    (ready, moved) = (rest, true);
                    self.note(AUTO_SCALING, format!("the refresh terminates {id}"));
                    self.begin(&id, LifecycleChange::Terminate);
                    zones.extend((most == desired).then_some(zone));
                }
                None => staying.push(zone),
            }
        }
        let mut zones = zones.into_iter().chain(staying);
        while self.groups[name].capacity < most && new_units < desired {
            let zone = zones.next().filter(|zone| self.groups[name].zones.contains(zone));
            let entry = InstanceEntry { group: Some(name.into()), zone, ..Default::default() };
            match self.launch(&entry, AUTO_SCALING) {
                Ok(launched) => self.begin(&launched, LifecycleChange::Launch),
                Err(error) => return self.script_errors.push(error),
            }
            new_units += weight;
        }
        let now = self.now;
        if let Some(refresh) = self.latest_refresh(name).filter(|_| moved) {
            refresh.last_progress = now;
        }
    }

    fn is_ready(&self, group: &Group, refresh: &Refresh, id: &str) -> bool {
        let (instance, checks) = (&self.instances[id], group.checks.now());
        let warmup = refresh.preferences.warmup.unwrap_or(checks.grace);
        let is_on = |check| checks.kind.split(',').any(|it| it == check);
        let checked = group.attached.iter().filter(|it| it.check().is_some_and(is_on));
        let passes = checked
            .filter_map(|it| self.balancers.get(&it.balancer))
            .all(|balancer| balancer.health_of(&balancer.key_for(id, None)) == Health::Healthy);
        let is_warm = instance.in_service_at.is_some_and(|since| self.now >= since + warmup);
        *instance.lifecycle.now() == Some(Lifecycle::InService)
            && (refresh.kept.contains(id) || (is_warm && passes && instance.state().is_up()))
    }

    fn latest_refresh(&mut self, name: &str) -> Option<&mut Refresh> {
        self.groups.get_mut(name)?.refreshes.last_mut()
    }

    fn set_refresh_status(&mut self, name: &str, status: &'static str, reason: Option<&str>) {
        let now = self.now;
        if let Some(refresh) = self.latest_refresh(name) {
            refresh.status.set(now, Some(status));
            (refresh.reason, refresh.last_progress) = (reason.map(Into::into), now);
        }
        self.note(AUTO_SCALING, format!("the instance refresh of {name} is {status}"));
    }
}

/// The error is Auto Scaling's message.
pub(crate) fn check_preferences(preferences: Preferences) -> Result<(), String> {
    let min = preferences.min_healthy;
    match preferences.max_healthy {
        _ if min > 100 => Err("MinHealthyPercentage must be from 0 to 100".into()),
        Some(max) if !(100..=min + 100).contains(&max) => {
            Err("MaxHealthyPercentage must be at least 100, and at most 100 above the minimum"
                .into())
        }
        _ => Ok(()),
    }
}
