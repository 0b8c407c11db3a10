//! Turning an account file into an account.

use std::time::Duration;

use chrono::{DateTime, Utc};

use super::commands::Commands;
use super::network::Network;
use super::throttle::Throttle;
use super::{Account, TargetFields};
use crate::spec::{AccountFile, InstanceEntry, InstanceState, Lifecycle, SpecError, each};
use crate::{Actor, Changed};

impl Account {
    pub(crate) fn build(spec: &AccountFile, epoch: DateTime<Utc>) -> Result<Self, SpecError> {
        let mut account = Self::empty(spec, epoch)?;
        account.add_balancers(spec)?;
        account.add_groups(spec)?;
        each("instances", &spec.instances, |it| account.add_instance(it))?;
        account.add_first_targets(spec)?;
        each("volumes", &spec.volumes, |it| account.add_volume(it))?;
        // Notes and events from building the initial state are not part of the scenario.
        account.notes.clear();
        Ok(account)
    }

    fn empty(spec: &AccountFile, epoch: DateTime<Utc>) -> Result<Self, SpecError> {
        let region = spec.region.as_deref().unwrap_or("eu-west-1");
        let snapshots = spec.snapshots.iter();
        Ok(Account {
            id: "123456789012".into(),
            region: region.into(),
            facts: spec.facts,
            cloud: spec.cloud.clone(),
            epoch,
            now: Duration::ZERO,
            timers: Default::default(),
            random: fastrand::Rng::with_seed(0),
            network: Network::build(spec, region)?,
            load_balancers: Default::default(),
            balancers: Default::default(),
            groups: Default::default(),
            instances: Default::default(),
            templates: Default::default(),
            configurations: Default::default(),
            volumes: Default::default(),
            snapshots: snapshots.map(|it| (it.id.clone(), it.clone())).collect(),
            device_mappings: (spec.device_mappings.iter())
                .map(|it| (it.of.clone(), it.clone()))
                .collect(),
            commands: Commands::build(spec)?,
            elastic_ips: spec.elastic_ips.iter().cloned().collect(),
            kms_keys: spec.kms_keys.iter().cloned().collect(),
            client_tokens: Default::default(),
            addresses: Default::default(),
            zonal_shifts: Default::default(),
            registrations: Default::default(),
            tokens: Default::default(),
            generated_instances: 0,
            faults: Default::default(),
            throttle: Throttle::new(spec.limits.clone()),
            outbox: Default::default(),
            traffic: Default::default(),
            actor: Actor::Start,
            changes: Vec::new(),
            caller: None,
            calls: Vec::new(),
            notes: Vec::new(),
            removals: Vec::new(),
            timed_out_hooks: Vec::new(),
            script_errors: Vec::new(),
        })
    }

    /// Adds an instance that was there before the scenario began.
    fn add_instance(&mut self, spec: &InstanceEntry) -> Result<(), SpecError> {
        if spec.group.is_none() && spec.lifecycle.is_some() {
            return Err(SpecError::new("lifecycle", "needs a group"));
        }
        let lifecycle = spec.lifecycle.unwrap_or(Lifecycle::InService);
        let lifecycle = spec.group.as_ref().map(|_| lifecycle);
        let state = spec.state.unwrap_or(match lifecycle {
            Some(Lifecycle::WarmedStopped) => InstanceState::Stopped,
            _ => InstanceState::Running,
        });
        let id = self.create_instance(spec)?;
        self.log(Changed::Instance { instance: id.clone(), state: state.name() });
        self.set_lifecycle(&id, lifecycle);
        let instance = self.instance_mut(&id);
        instance.launched = None;
        instance.state.set(Duration::ZERO, Some(state));
        instance.state.forget_past();
        instance.lifecycle.forget_past();
        if state.is_gone() {
            self.release_volumes(&id);
        }
        for volume in &self.instances[&id].volumes {
            if let Some(volume) = self.volumes.get_mut(volume) {
                volume.created = None;
                volume.state.forget_past();
                volume.attachments.forget_past();
            }
        }
        if lifecycle == Some(Lifecycle::InService) {
            if let Some(group) = self.group_of_mut(&id) {
                group.desired = group.capacity.max(group.min);
                if group.desired > group.max {
                    let cause = format!("{} has more members than its maximum", group.name);
                    return Err(SpecError::new("group", cause));
                }
            }
            for balancer in self.attached_balancers(&id) {
                let key = self.balancers[&balancer].key_for(&id, None);
                self.register_settled(&balancer, &key);
            }
            self.plan_group_check(&id);
        }
        Ok(())
    }

    fn add_first_targets(&mut self, spec: &AccountFile) -> Result<(), SpecError> {
        let classic = &spec.classic_load_balancers;
        each("classic_load_balancers", classic, |it| {
            let balancer = format!("elb/{}", it.name);
            each("instances", &it.instances, |id| self.add_target(&balancer, id, None))
        })?;
        each("target_groups", &spec.target_groups, |it| {
            let balancer = format!("tg/{}", it.name);
            each("targets", &it.targets, |id| {
                self.add_target(&balancer, id, it.target_zone.clone())
            })
        })?;
        Ok(())
    }

    fn add_target(
        &mut self,
        balancer: &str,
        target: &str,
        zone: Option<String>,
    ) -> Result<(), SpecError> {
        let key = self.written_target(balancer, target)?;
        self.insert_target(balancer, &key, TargetFields { zone, quic_server_id: None });
        self.register_settled(balancer, &key);
        Ok(())
    }
}
