//! Carrying out a scenario's actions.

use std::time::Duration;

use super::{Account, Tags, TargetKey, Timer, load_balancer_key};
use crate::Actor;
use crate::spec::{Action, InstanceState, SetTags, SpecError, TargetChange};

const SPOT_NOTICE: Duration = Duration::from_secs(120);

impl Account {
    pub(crate) fn apply(&mut self, action: &Action) -> Result<(), SpecError> {
        self.actor = Actor::Script { action: name(action) };
        self.carry_out(action).map_err(|error| error.within(name(action)))
    }

    fn carry_out(&mut self, action: &Action) -> Result<(), SpecError> {
        let alive = |state: InstanceState| !state.is_gone();
        match action {
            Action::ScaleOut(action) => self.scale_out(action)?,
            Action::ScaleIn(action) => self.scale_in(action)?,
            Action::ReplaceRootVolume { instance } => {
                self.require(instance, InstanceState::is_up)?;
                self.replace_root_volume(instance)?;
            }
            Action::Launch(spec) => {
                if spec.group.is_some() || spec.lifecycle.is_some() {
                    return Err(SpecError::new("group", "members launch with scale_out"));
                }
                if spec.state.is_some() {
                    return Err(SpecError::new("state", "a launch always starts pending"));
                }
                self.launch(&spec.as_ref().into(), "EC2")?;
            }
            Action::Stop { instance } => {
                self.require(instance, InstanceState::is_up)?;
                self.stop(instance);
            }
            Action::Start { instance } => {
                self.require(instance, |state| state == InstanceState::Stopped)?;
                self.start(instance);
            }
            Action::Terminate { instance } => {
                self.require(instance, alive)?;
                self.terminate(instance);
            }
            Action::SpotInterruption { instance } => {
                self.require(instance, InstanceState::is_up)?;
                self.note("EC2", format!("{instance} gets a Spot warning"));
                self.emit_spot_warning(instance);
                self.instance_mut(instance).has_spot_warning = true;
                self.after(SPOT_NOTICE, Timer::SpotReclaim(instance.clone()));
            }
            Action::ReservationInterruption { instance } => {
                self.require(instance, InstanceState::is_up)?;
                self.note("EC2", format!("{instance} gets a Capacity Reservation's warning"));
                self.emit_reservation_warning(instance, SPOT_NOTICE);
                self.after(SPOT_NOTICE, Timer::SpotReclaim(instance.clone()));
            }
            Action::EnterStandby(action) => self.enter_standby(action)?,
            Action::ExitStandby(action) => self.exit_standby(action)?,
            Action::UnknownClassicHealth { lasts } => {
                self.faults.hide_classic_health(self.now + lasts.0)
            }
            Action::SetHealth { instance, fails } => {
                self.require(instance, alive)?;
                self.instance_mut(instance).fails = *fails;
                self.reassess_instance(instance);
                self.plan_group_check(instance);
            }
            Action::SetTags(action) => {
                let (tags, mut changed) = (self.tags_of(action)?, Vec::new());
                for (key, value) in &action.tags {
                    let before = match value {
                        Some(value) => tags.insert(key.clone(), value.0.clone()),
                        None => tags.remove(key),
                    };
                    changed.extend((before.as_ref() != tags.get(key)).then(|| key.clone()));
                }
                if let Some(id) = &action.instance {
                    self.emit_tag_change(id, changed);
                }
            }
            Action::RemoveZone { load_balancer, zone } => self.remove_zone(load_balancer, zone)?,
            Action::DeleteBalancer { name } => {
                match self.find_balancer_or_load_balancer("name", name)? {
                    key if self.balancers.contains_key(&key) => self.delete_balancer(&key),
                    key => self.delete_load_balancer(&key),
                }
            }
            Action::AttachInterface(action) => {
                self.require(&action.instance, alive)?;
                let attached = self.attach_interface(&action.instance, &action.interface);
                attached.map_err(|error| error.within("interface"))?;
            }
            Action::DetachInterface { instance, device_index } => {
                self.require(instance, alive)?;
                self.detach_interface(instance, *device_index)?;
            }
            Action::AssignIpv6 { instance } => {
                self.require(instance, alive)?;
                self.assign_primary_ipv6(instance)?;
            }
            Action::ZonalShift { load_balancer, away_from } => {
                self.shift_zone(load_balancer, away_from.as_ref())?
            }
            Action::SetLaunches(action) => self.set_launches(action)?,
            Action::StartRefresh(action) => self.start_refresh_for_script(action)?,
            Action::SuspendProcesses { group, processes }
            | Action::ResumeProcesses { group, processes } => {
                let processes = Vec::from_iter(processes.iter().map(String::as_str));
                self.set_suspended(
                    group,
                    &processes,
                    matches!(action, Action::SuspendProcesses { .. }),
                )?;
            }
            Action::SetDocument(action) => self.commands.set_document(action)?,
            Action::SetAgent { instance, up } => {
                self.require(instance, alive)?;
                self.instance_mut(instance).agent_up_at = up.then_some(self.now);
            }
            Action::LaterFields(_) => {}
            Action::DeleteHook { group, name } => self.delete_hook(group, name)?,
            Action::RemoveTarget(change) => self.remove_target(change)?,
            Action::AddTarget(change) => {
                let (balancer, key) = self.changed_target(change)?;
                self.register(&balancer, &key);
            }
            Action::Fault(fault) => self.faults.add_call_fault(self.now, fault)?,
            Action::FailCalls(error) => self.faults.add_call_error(self.now, error)?,
            Action::StaleReads { lasts, lag } => self.faults.make_stale(self.now + lasts.0, lag.0),
            Action::Events(fault) => self.faults.add_event_fault(fault),
            Action::Redeliver { matching } => self.outbox.redeliver(self.now, *matching),
            Action::Chaos(chaos) => self.faults.start_chaos(self.now, chaos)?,
            Action::SetTraffic(action) => self.set_traffic(action)?,
            Action::SetCrossZone(action) => self.set_cross_zone(action)?,
        }
        Ok(())
    }

    fn require(&self, id: &str, allowed: fn(InstanceState) -> bool) -> Result<(), SpecError> {
        match self.instances.get(id).map(|instance| instance.state()) {
            None => Err(SpecError::missing("instance", "instance", id)),
            Some(state) if allowed(state) => Ok(()),
            Some(state) => {
                let cause = format!("{id} is {}", state.name());
                Err(SpecError::new("instance", cause))
            }
        }
    }

    /// The key of a Classic ELB or target group or, failing that, of a load balancer.
    pub(super) fn find_balancer_or_load_balancer(
        &self,
        path: &str,
        name: &str,
    ) -> Result<String, SpecError> {
        self.find_balancer(path, name).or_else(|error| {
            let key = load_balancer_key(name.strip_prefix("lb/").unwrap_or(name));
            self.load_balancers.contains_key(&key).then_some(key).ok_or(error)
        })
    }

    fn tags_of(&mut self, action: &SetTags) -> Result<&mut Tags, SpecError> {
        match (&action.group, &action.instance, &action.balancer) {
            (Some(name), None, None) => Ok(&mut self.group_mut(name)?.tags),
            (None, Some(id), None) => {
                self.require(id, |state| !state.is_gone())?;
                Ok(&mut self.instance_mut(id).tags)
            }
            (None, None, Some(name)) => {
                let key = self.find_balancer_or_load_balancer("balancer", name)?;
                let of_balancer = self.balancers.get_mut(&key).map(|balancer| &mut balancer.tags);
                let of_load_balancer = self.load_balancers.get_mut(&key).map(|it| &mut it.tags);
                let missing = || SpecError::missing("balancer", "balancer", name);
                of_balancer.or(of_load_balancer).ok_or_else(missing)
            }
            _ => Err(SpecError::new("", "name one of group, instance and balancer")),
        }
    }

    fn remove_zone(&mut self, name: &str, zone: &str) -> Result<(), SpecError> {
        let missing = || SpecError::missing("load_balancer", "load balancer", name);
        let key = self.find_load_balancer(name).ok_or_else(missing)?;
        let mut zones = self.load_balancers[&key].zones.now().clone();
        if zones.remove(zone).is_none() {
            return Err(SpecError::new("zone", format!("{name} is not in {zone}")));
        }
        self.set_zones(&key, zones);
        Ok(())
    }

    fn remove_target(&mut self, change: &TargetChange) -> Result<(), SpecError> {
        let (balancer, named) = self.changed_target(change)?;
        let keys = self.balancers[&balancer].ports_of(&named.id).map(|(key, _)| key);
        let keys = keys.filter(|key| change.port.is_none() || **key == named);
        for key in keys.cloned().collect::<Vec<_>>() {
            self.deregister(&balancer, &key);
        }
        Ok(())
    }

    fn changed_target(&self, change: &TargetChange) -> Result<(String, TargetKey), SpecError> {
        let balancer = self.find_balancer("balancer", &change.balancer)?;
        let key = self.target_key(&balancer, &change.instance, change.port);
        Ok((balancer, key.map_err(|error| error.within("instance"))?))
    }
}

fn name(action: &Action) -> &'static str {
    match action {
        Action::ScaleOut(_) => "scale_out",
        Action::ScaleIn(_) => "scale_in",
        Action::ReplaceRootVolume { .. } => "replace_root_volume",
        Action::Launch(_) => "launch",
        Action::Stop { .. } => "stop",
        Action::Start { .. } => "start",
        Action::Terminate { .. } => "terminate",
        Action::SpotInterruption { .. } => "spot_interruption",
        Action::ReservationInterruption { .. } => "reservation_interruption",
        Action::EnterStandby(_) => "enter_standby",
        Action::ExitStandby(_) => "exit_standby",
        Action::UnknownClassicHealth { .. } => "unknown_classic_health",
        Action::SetHealth { .. } => "set_health",
        Action::SetTags(_) => "set_tags",
        Action::RemoveZone { .. } => "remove_zone",
        Action::DeleteBalancer { .. } => "delete_balancer",
        Action::DeleteHook { .. } => "delete_hook",
        Action::RemoveTarget(_) => "remove_target",
        Action::AddTarget(_) => "add_target",
        Action::Fault(_) => "fault",
        Action::FailCalls(_) => "fail_calls",
        Action::StaleReads { .. } => "stale_reads",
        Action::Events(_) => "events",
        Action::Redeliver { .. } => "redeliver",
        Action::Chaos(_) => "chaos",
        Action::SetTraffic(_) => "set_traffic",
        Action::SetCrossZone(_) => "set_cross_zone",
        Action::AttachInterface(_) => "attach_interface",
        Action::DetachInterface { .. } => "detach_interface",
        Action::AssignIpv6 { .. } => "assign_ipv6",
        Action::ZonalShift { .. } => "zonal_shift",
        Action::SetLaunches(_) => "set_launches",
        Action::StartRefresh(_) => "start_refresh",
        Action::SuspendProcesses { .. } => "suspend_processes",
        Action::ResumeProcesses { .. } => "resume_processes",
        Action::SetDocument(_) => "set_document",
        Action::SetAgent { .. } => "set_agent",
        Action::LaterFields(_) => "account",
    }
}
