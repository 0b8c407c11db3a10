//! The account's state, and how it changes with time.

mod actions;
mod balancer;
mod build;
mod build_addresses;
mod build_balancers;
mod build_groups;
mod build_target_groups;
mod commands;
mod events;
mod faults;
mod firewalls;
mod group;
mod group_settings;
mod health;
mod history;
mod hooks;
mod instance;
mod interface;
mod launch;
mod lifecycle;
mod load_balancer;
mod network;
mod outbox;
mod rebalancing;
mod refresh;
mod replacement;
mod scaling;
mod standby;
mod target_address;
mod throttle;
mod timers;
mod traffic;
mod traffic_source;
mod volume;
mod zonal_shift;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use chrono::{DateTime, SecondsFormat, Utc};

use crate::spec::{CloudSpec, DeviceMappingEntry, SnapshotSpec};
use crate::{Actor, Call, Change, Changed, FactSwitches, HookSnapshot, Note, Removal, SpecError};
pub(crate) use balancer::{Balancer, HealthCheck, TargetFields, TargetKey};
pub(crate) use build_addresses::source_nat_prefix;
pub(crate) use commands::{Command, CommandStatus};
pub(crate) use faults::Injected;
pub(crate) use group::{Checks, Group, check_list};
pub(crate) use group_settings::PROCESSES;
pub(crate) use health::Health;
pub(crate) use history::{History, View};
pub(crate) use instance::Instance;
pub(crate) use interface::Interface;
pub(crate) use launch::{Machine, Source, Template};
pub(crate) use load_balancer::{Listener, LoadBalancer, Placement, load_balancer_key};
pub(crate) use network::{Subnet, Vpc};
pub(crate) use refresh::{Preferences, Refresh, check_preferences};
pub(crate) use standby::StandbyMove;
pub(crate) use target_address::ALL_ZONES;
pub(crate) use timers::Timer;
pub(crate) use volume::{Attachment, Volume, VolumeState};

pub(crate) type Tags = BTreeMap<String, String>;

pub(crate) struct Account {
    pub id: String,
    pub region: String,
    pub facts: FactSwitches,
    pub cloud: CloudSpec,
    epoch: DateTime<Utc>,
    pub now: Duration,
    pub timers: timers::Timers,
    /// Makes ids and tokens. Faults have their own generator, so that they do not shift these.
    random: fastrand::Rng,

    pub network: network::Network,
    /// Load balancers, by `elb/NAME` or `lb/NAME`.
    pub load_balancers: BTreeMap<String, LoadBalancer>,
    /// Classic ELBs and target groups, by `elb/NAME` or `tg/NAME`.
    pub balancers: BTreeMap<String, Balancer>,
    pub groups: BTreeMap<String, Group>,
    pub instances: BTreeMap<String, Instance>,
    pub templates: BTreeMap<String, Template>,
    pub configurations: BTreeMap<String, Machine>,
    pub volumes: BTreeMap<String, Volume>,
    pub snapshots: BTreeMap<String, SnapshotSpec>,
    pub commands: commands::Commands,
    pub device_mappings: BTreeMap<String, DeviceMappingEntry>,
    pub kms_keys: BTreeSet<String>,
    /// The allocation ids of every Elastic IP, in use or not.
    pub elastic_ips: BTreeSet<String>,
    /// The volume that each CreateVolume token made, and the parameters that it came with.
    pub client_tokens: BTreeMap<String, (String, BTreeMap<String, String>)>,

    pub addresses: interface::Addresses,
    /// The zone that traffic is shifted away from, for each load balancer that has zonal shift on.
    zonal_shifts: BTreeMap<String, History<Option<String>>>,
    /// The balancers that each instance id or address has been registered with.
    registrations: BTreeMap<String, BTreeSet<(String, TargetKey)>>,
    /// The instance of each lifecycle action token.
    pub tokens: BTreeMap<String, String>,
    generated_instances: u64,

    pub faults: faults::Faults,
    pub throttle: throttle::Throttle,
    pub outbox: outbox::Outbox,

    traffic: traffic::Requests,

    /// The actor that the current changes are attributed to.
    pub actor: Actor,
    pub changes: Vec<Change>,
    /// Whose call is being carried out.
    pub caller: Option<String>,
    pub calls: Vec<Call>,
    pub notes: Vec<Note>,
    pub removals: Vec<Removal>,
    pub timed_out_hooks: Vec<HookSnapshot>,
    pub script_errors: Vec<SpecError>,
}

impl Account {
    /// Runs every timer that is due by `time`, each at its own moment.
    pub(crate) fn advance_to(&mut self, time: Duration) {
        while let Some((due, (timer, actor))) = self.timers.pop_due(time.max(self.now)) {
            (self.now, self.actor) = (due, actor);
            self.fire(timer);
        }
        self.now = time.max(self.now);
    }

    fn fire(&mut self, timer: Timer) {
        match timer {
            Timer::Script(action) => {
                if let Err(error) = self.apply(&action) {
                    self.script_errors.push(error);
                }
            }
            Timer::InstanceState(id, state) => self.set_state(&id, state),
            Timer::SpotReclaim(id) => self.terminate(&id),
            Timer::Lifecycle(id, step) => self.take_step(&id, step),
            Timer::HookTimeout { instance, hook } => self.time_out(&instance, &hook),
            Timer::HookOwner { instance, hook } => self.complete_for_owner(&instance, &hook),
            Timer::GroupCheck(id) => self.replace_if_unhealthy(&id),
            Timer::Rebalancing(group) => self.rebalance_zones(&group),
            Timer::Refresh(group) => self.step_refresh(&group),
            Timer::HealthCheck(balancer, key) => self.run_check(&balancer, &key),
            Timer::Drained(balancer, key) => self.set_health(&balancer, &key, Health::Absent),
            Timer::Volume(id, step) => self.settle_volume(&id, step),
            Timer::Command(id, step) => self.step_command(&id, step),
            Timer::Reroute(balancer, key) => self.reroute(&balancer, &key),
            Timer::Tagged(id) => self.emit_launch_tags(&id),
            Timer::BecomesVisible => {}
        }
    }

    pub(crate) fn at(&mut self, time: Duration, timer: Timer) -> timers::TimerId {
        self.timers.add(time.max(self.now), timer, self.actor.clone())
    }

    pub(crate) fn after(&mut self, delay: Duration, timer: Timer) -> timers::TimerId {
        self.at(self.now + delay, timer)
    }

    /// The date of a moment of the scenario, as AWS's APIs write it.
    pub(crate) fn date(&self, time: Duration) -> String {
        (self.epoch + time).to_rfc3339_opts(SecondsFormat::Millis, true)
    }

    /// The date at which a resource was made. What was there from the beginning is a day old.
    pub(crate) fn creation_date(&self, created: Option<Duration>) -> String {
        let yesterday = self.epoch - chrono::Days::new(1);
        let date = created.map_or(yesterday, |time| self.epoch + time);
        date.to_rfc3339_opts(SecondsFormat::Millis, true)
    }

    pub(crate) fn arn(&self, service: &str, resource: &str) -> String {
        format!("arn:aws:{service}:{}:{}:{resource}", self.region, self.id)
    }

    pub(crate) fn uuid(&mut self) -> String {
        let hex = format!("{:032x}", self.random.u128(..));
        let parts = [0..8, 8..12, 12..16, 16..20, 20..32];
        parts.map(|part| &hex[part]).join("-")
    }

    /// An id in EC2's long form, such as `vol-0123456789abcdef0`.
    pub(crate) fn new_id(&mut self, prefix: &str) -> String {
        format!("{prefix}-0{:016x}", self.random.u64(..))
    }

    fn log(&mut self, what: Changed) {
        self.changes.push(Change { at: self.now, by: self.actor.clone(), what });
    }

    fn note(&mut self, source: &str, text: String) {
        self.notes.push(Note { at: self.now, source: source.into(), text });
    }
}
