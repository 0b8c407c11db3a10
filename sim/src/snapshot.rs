//! The state of the account, in a form that is easy to compare and to print.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::account::{Account, Balancer, Group, Instance, Volume};

/// The whole account at one moment.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Snapshot {
    pub instances: BTreeMap<String, InstanceSnapshot>,
    /// By `elb/NAME` or `tg/NAME`.
    pub balancers: BTreeMap<String, BalancerSnapshot>,
    /// The sorted zones of each load balancer, by its name.
    pub zones: BTreeMap<String, Vec<String>>,
    pub groups: BTreeMap<String, GroupSnapshot>,
    pub open_hooks: Vec<HookSnapshot>,
    pub timed_out_hooks: Vec<HookSnapshot>,
    /// Every volume that exists, root volumes aside, by id.
    pub volumes: BTreeMap<String, VolumeSnapshot>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct InstanceSnapshot {
    pub state: String,
    pub zone: String,
    pub address: Option<String>,
    pub group: Option<String>,
    pub lifecycle: Option<String>,
    /// The hooks that it waits on.
    pub hooks: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct BalancerSnapshot {
    /// `initial`, `healthy`, `unhealthy`, `draining` or `unused`, by `ID` or `ID:PORT`.
    pub targets: BTreeMap<String, String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct GroupSnapshot {
    pub min: u32,
    pub max: u32,
    pub desired: u32,
    pub health_check_type: String,
    /// In seconds.
    pub grace: u64,
}

/// What [`GroupSnapshot`] has no field for.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct GroupSettings {
    /// In the order of their names.
    pub suspended: Vec<String>,
    pub tags: BTreeMap<String, String>,
    /// The status of each instance refresh, oldest first.
    pub refreshes: Vec<String>,
}

impl Snapshot {
    pub fn members_in_service(&self, group: &str) -> Vec<String> {
        let serves = |it: &InstanceSnapshot| {
            it.group.as_deref() == Some(group) && it.lifecycle.as_deref() == Some("InService")
        };
        self.instances.iter().filter(|(_, it)| serves(it)).map(|(id, _)| id.clone()).collect()
    }
}

impl GroupSettings {
    pub(crate) fn of_all(account: &Account) -> BTreeMap<String, Self> {
        each(&account.groups, |group| {
            let mut suspended = group.suspended.now().clone();
            suspended.sort();
            let refreshes = group.refreshes.iter().filter_map(|it| *it.status.now());
            Self {
                suspended,
                tags: group.tags.clone(),
                refreshes: refreshes.map(Into::into).collect(),
            }
        })
    }
}

/// One instance's wait on one hook.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct HookSnapshot {
    pub group: String,
    pub hook: String,
    pub instance: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct VolumeSnapshot {
    pub state: String,
    pub zone: String,
    /// In GiB.
    pub size: u32,
    #[serde(rename = "type")]
    pub volume_type: String,
    pub instance: Option<String>,
    pub device: Option<String>,
    pub delete_on_termination: bool,
    pub tags: BTreeMap<String, String>,
}

impl Snapshot {
    pub(crate) fn of(account: &Account) -> Self {
        let zones = account.load_balancers.values().map(|load_balancer| {
            let zones = load_balancer.zones.now().keys().cloned().collect();
            (load_balancer.name.clone(), zones)
        });
        let open_hooks = account.instances.values().flat_map(|instance| {
            instance.open_actions.keys().map(|hook| HookSnapshot {
                group: instance.group.clone().unwrap_or_default(),
                hook: hook.clone(),
                instance: instance.id.clone(),
            })
        });
        let volumes = account.volumes.iter();
        let volumes = volumes.filter(|(_, it)| it.state.now().is_some() && !it.root);
        Snapshot {
            instances: each(&account.instances, instance),
            balancers: each(&account.balancers, balancer),
            zones: zones.collect(),
            groups: each(&account.groups, group),
            open_hooks: open_hooks.collect(),
            timed_out_hooks: account.timed_out_hooks.clone(),
            volumes: each(volumes, volume),
        }
    }
}

fn each<'a, T: 'a, S>(
    items: impl IntoIterator<Item = (&'a String, &'a T)>,
    describe: fn(&T) -> S,
) -> BTreeMap<String, S> {
    let items = items.into_iter();
    items.map(|(key, it)| (key.clone(), describe(it))).collect()
}

fn instance(instance: &Instance) -> InstanceSnapshot {
    let lifecycle = *instance.lifecycle.now();
    InstanceSnapshot {
        state: instance.state().name().into(),
        zone: instance.zone.clone(),
        address: (!instance.state().is_gone()).then(|| instance.address.to_string()),
        group: lifecycle.and(instance.group.clone()),
        lifecycle: lifecycle.map(|state| state.name().into()),
        hooks: instance.open_actions.keys().cloned().collect(),
    }
}

fn balancer(balancer: &Balancer) -> BalancerSnapshot {
    let targets = balancer.targets.iter().filter_map(|(key, target)| {
        let state_name = target.health.now().state_name()?;
        Some((key.to_string(), state_name.into()))
    });
    BalancerSnapshot { targets: targets.collect() }
}

fn group(group: &Group) -> GroupSnapshot {
    GroupSnapshot {
        min: group.min,
        max: group.max,
        desired: group.desired,
        health_check_type: group.checks.now().kind.clone(),
        grace: group.checks.now().grace.as_secs(),
    }
}

fn volume(volume: &Volume) -> VolumeSnapshot {
    let attachment = volume.attachments.now().first();
    VolumeSnapshot {
        state: volume.state.now().map_or("deleted", |it| it.name()).into(),
        zone: volume.zone.clone(),
        size: volume.size,
        volume_type: volume.kind.clone(),
        instance: attachment.map(|it| it.instance.clone()),
        device: attachment.map(|it| it.device.clone()),
        delete_on_termination: attachment.is_some_and(|it| it.delete_on_termination),
        tags: volume.tags.clone(),
    }
}
