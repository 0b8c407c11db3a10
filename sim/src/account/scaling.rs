//! Changes of a group's size.

use super::lifecycle::{AUTO_SCALING, LifecycleChange};
use super::{Account, Group};
use crate::spec::{InstanceEntry, Lifecycle, ScaleIn, ScaleOut, SpecError};

impl Account {
    pub(crate) fn scale_out(&mut self, action: &ScaleOut) -> Result<(), SpecError> {
        let group = self.group(&action.group)?;
        let count = how_many(action.instance.as_ref(), action.count)?;
        let named = action.instance.as_ref().and_then(|id| self.stated_weight(id));
        let growth = if action.into_warm_pool { 0 } else { named.unwrap_or(group.launch_weight()) };
        if group.desired + growth * count > group.max {
            let cause = format!("{} would exceed its maximum of {}", group.name, group.max);
            return Err(SpecError::new("group", cause));
        }
        for _ in 0..count {
            self.add_member(action)?;
            self.group_mut(&action.group)?.desired += growth;
        }
        Ok(())
    }

    fn add_member(&mut self, action: &ScaleOut) -> Result<(), SpecError> {
        if let Some(id) = &action.instance
            && self.instances.contains_key(id)
        {
            return self.leave_warm_pool(id, action);
        }
        let spec = InstanceEntry {
            id: action.instance.clone(),
            group: Some(action.group.clone()),
            zone: action.zone.clone(),
            address: action.address.clone(),
            boot: action.boot,
            fails: action.fails,
            visible_after: action.visible_after,
            ..InstanceEntry::default()
        };
        let id = self.launch(&spec, AUTO_SCALING)?;
        match action.into_warm_pool {
            true => self.begin(&id, LifecycleChange::IntoWarmPool),
            false => self.begin(&id, LifecycleChange::Launch),
        }
        Ok(())
    }

    fn leave_warm_pool(&mut self, id: &str, action: &ScaleOut) -> Result<(), SpecError> {
        let state = self.member_state(&action.group, id)?;
        if !state.is_steady_in_warm_pool() || action.into_warm_pool {
            return Err(wrong_state(id, state));
        }
        let instance = self.instance_mut(id);
        instance.boot = action.boot.map_or(instance.boot, |boot| boot.0);
        instance.fails = action.fails.or(instance.fails);
        self.note(AUTO_SCALING, format!("{id} leaves the warm pool"));
        if !self.instances[id].state().is_up() {
            self.start(id);
        }
        self.begin(id, LifecycleChange::OutOfWarmPool);
        Ok(())
    }

    pub(crate) fn scale_in(&mut self, action: &ScaleIn) -> Result<(), SpecError> {
        let group = self.group(&action.group)?;
        let count = how_many(action.instance.as_ref(), action.count)?;
        let leaving = match &action.instance {
            Some(id) => match self.member_state(&group.name, id)? {
                state if state.is_capacity() => vec![id.clone()],
                state if action.to_warm_pool || is_terminating(state) => {
                    return Err(wrong_state(id, state));
                }
                // Standby, the warm pool and retained instances are outside the desired capacity.
                _ => {
                    self.discard(id, true);
                    return Ok(());
                }
            },
            None => self.members_in_capacity(group).take(count as usize).cloned().collect(),
        };
        if leaving.len() < count as usize {
            let cause = format!("{} has only {} to give up", group.name, leaving.len());
            return Err(SpecError::new("count", cause));
        }
        let units: u32 = leaving.iter().map(|id| self.weight(id)).sum();
        if group.desired < group.min + units {
            let cause = format!("{} would fall below its minimum of {}", group.name, group.min);
            return Err(SpecError::new("group", cause));
        }
        self.group_mut(&action.group)?.desired -= units;
        for id in leaving {
            match action.to_warm_pool {
                true => self.begin(&id, LifecycleChange::BackToWarmPool),
                false => self.begin(&id, LifecycleChange::Terminate),
            }
        }
        Ok(())
    }

    /// TerminateInstanceInAutoScalingGroup. Returns whether it changed anything, or else Auto
    /// Scaling's message.
    pub(crate) fn terminate_member(&mut self, id: &str, decrement: bool) -> Result<bool, String> {
        let state = self.instances.get(id).and_then(|instance| *instance.lifecycle.now());
        let Some(state) = state.filter(|state| !state.is_warm()) else {
            return Err(format!(
                "Instance Id not found - No managed instance found for instance ID: {id}"
            ));
        };
        let is_repeat = is_terminating(state);
        let lowers = decrement && (!is_repeat || self.facts.repeated_termination_decrements);
        let units = if lowers { self.weight(id) } else { 0 };
        let Some(group) = self.group_of_mut(id) else { return Ok(false) };
        if group.desired < group.min + units {
            return Err(format!(
                "Currently, desiredSize equals minSize ({}). Terminating instance without \
                 replacement will violate group's min size constraint.",
                group.min
            ));
        }
        group.desired -= units;
        let name = group.name.clone();
        match is_repeat {
            true => self.keep_capacity(&name),
            false => self.discard(id, true),
        }
        Ok(lowers || !is_repeat)
    }

    pub(crate) fn replace_root_volume(&mut self, id: &str) -> Result<(), SpecError> {
        match *self.instances[id].lifecycle.now() {
            Some(Lifecycle::InService) => self.begin(id, LifecycleChange::ReplaceRootVolume),
            Some(state) => return Err(wrong_state(id, state)),
            None => return Err(SpecError::new("instance", format!("{id} is in no group"))),
        }
        Ok(())
    }

    /// Launches or terminates up to the desired capacity, in a group that replaces.
    pub(crate) fn keep_capacity(&mut self, name: &str) {
        let Some(group) = self.groups.get(name).filter(|group| group.replaces) else {
            return;
        };
        let (desired, capacity) = (group.desired, group.capacity);
        if capacity > desired && !group.is_suspended("Terminate") {
            // With weights, a group stays above its desired capacity sooner than fall below it.
            let allowed = self.surplus_for_rebalancing(group) + group.surplus_for_refresh();
            let mut surplus = (capacity - desired).saturating_sub(allowed);
            for id in self.members_in_capacity(group).cloned().collect::<Vec<_>>() {
                if let Some(rest) = surplus.checked_sub(self.weight(&id)) {
                    surplus = rest;
                    self.begin(&id, LifecycleChange::Terminate);
                }
            }
        } else if !group.is_suspended("Launch") && !group.deleting {
            let action = ScaleOut { group: name.into(), ..ScaleOut::default() };
            for _ in (capacity..desired).step_by(group.launch_weight() as usize) {
                let failure = self.add_member(&action).err();
                self.script_errors.extend(failure);
            }
        }
    }

    /// The members that count toward the desired capacity, lowest id first.
    pub(super) fn members_in_capacity<'a>(
        &'a self,
        group: &'a Group,
    ) -> impl Iterator<Item = &'a String> {
        let state = |id: &str| *self.instances[id].lifecycle.now();
        group.members.iter().filter(move |id| state(id).is_some_and(Lifecycle::is_capacity))
    }

    pub(crate) fn member_state(&self, group: &str, id: &str) -> Result<Lifecycle, SpecError> {
        let instance = self.instances.get(id);
        let instance = instance.filter(|it| it.group.as_deref() == Some(group));
        let cause = || format!("{id} is not a member of {group}");
        let state = instance.and_then(|instance| *instance.lifecycle.now());
        state.ok_or_else(|| SpecError::new("instance", cause()))
    }
}

fn how_many(instance: Option<&String>, count: Option<u16>) -> Result<u32, SpecError> {
    match (instance, count.unwrap_or(1)) {
        (Some(_), 0 | 2..) => Err(SpecError::new("count", "cannot go with `instance`")),
        (_, count) => Ok(count.into()),
    }
}

fn is_terminating(state: Lifecycle) -> bool {
    state.name().contains("Terminating") && !state.is_retained()
}

fn wrong_state(id: &str, state: Lifecycle) -> SpecError {
    SpecError::new("instance", format!("{id} is {}", state.name()))
}
