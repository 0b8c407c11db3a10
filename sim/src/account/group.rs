//! An Auto Scaling group.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::group_settings::TagWrite;
use super::rebalancing::Rebalancing;
use super::{Account, History, Refresh, Source, Tags};
use crate::spec::{ApplicationCheck, Failure, HookSpec, Span, SpecError};

pub(crate) struct Group {
    pub name: String,
    pub arn: String,
    pub min: u32,
    pub max: u32,
    pub desired: u32,
    pub zones: Vec<String>,
    pub subnets: Vec<String>,
    /// An attachment outlives its balancer, as it does in AWS.
    pub attached: Vec<Attached>,
    pub checks: History<Checks>,
    pub suspended: History<Vec<String>>,
    pub tags: Tags,
    pub tag_writes: Vec<TagWrite>,
    pub propagate_tags: bool,
    /// For the tags that a call has written, in place of `propagate_tags`.
    pub propagation: BTreeMap<String, bool>,
    /// How the members that it launches fail their checks.
    pub launches_fail: Option<Failure>,
    /// Oldest first.
    pub refreshes: Vec<Refresh>,
    pub security_groups: Vec<String>,
    pub boot: Option<Span>,
    pub hooks: Vec<HookSpec>,
    pub replaces: bool,
    pub deleting: bool,
    pub source: Option<Source>,
    /// The overrides of a mixed instances policy.
    pub instance_types: Vec<String>,
    /// By instance type. Empty if the group's sizes count instances.
    pub weights: BTreeMap<String, u32>,
    /// `None` if the group leaves its zones as they are.
    pub rebalancing: Option<Rebalancing>,
    pub balances_launches: bool,
    pub policy_launches_first: bool,
    pub capacity_rebalance: bool,
    pub retains: bool,
    pub application_check: Option<ApplicationCheck>,
    /// Since when each member's application has been failing.
    pub failing_since: BTreeMap<String, Duration>,
    pub operator: Option<String>,
    /// Former members stay, with no lifecycle state.
    pub members: BTreeSet<String>,
    /// The units of the members that count toward the desired capacity.
    pub capacity: u32,
    /// Members that are on their way out for failing a check.
    pub being_replaced: BTreeSet<String>,
    pub launches: usize,
}

pub(crate) struct Attached {
    pub balancer: String,
    /// A Classic load balancer's name, or a target group's ARN.
    pub identifier: String,
    /// Its type as a traffic source: `elb`, `elbv2`, `vpc-lattice` or another.
    pub kind: String,
}

impl Attached {
    /// The entry in `HealthCheckType` that makes Auto Scaling act on its health checks.
    pub(crate) fn check(&self) -> Option<&'static str> {
        match self.kind.as_str() {
            "elb" | "elbv2" => Some("ELB"),
            "vpc-lattice" => Some("VPC_LATTICE"),
            _ => None,
        }
    }
}

#[derive(Clone, PartialEq)]
pub(crate) struct Checks {
    pub kind: String,
    pub grace: Duration,
}

impl Group {
    pub(crate) fn is_suspended(&self, process: &str) -> bool {
        self.suspended.now().iter().any(|other| other == process)
    }

    /// The units of capacity that a new member brings.
    pub(crate) fn launch_weight(&self) -> u32 {
        self.instance_types.first().and_then(|it| self.weights.get(it)).copied().unwrap_or(1)
    }

    pub(crate) fn hook(&self, name: &str) -> Option<&HookSpec> {
        self.hooks.iter().find(|hook| hook.name == name)
    }
}

/// The checks that a `HealthCheckType` names, or `None` if it names an unknown one.
pub(crate) fn check_list(text: &str) -> Option<Vec<&str>> {
    let checks: Vec<_> = text.split(',').collect();
    let known = |check| ["EC2", "EBS", "ELB", "VPC_LATTICE"].contains(check);
    checks.iter().all(known).then_some(checks)
}

impl Account {
    pub(crate) fn group(&self, name: &str) -> Result<&Group, SpecError> {
        let group = self.groups.get(name);
        group.ok_or_else(|| SpecError::missing("group", "group", name))
    }

    pub(crate) fn group_mut(&mut self, name: &str) -> Result<&mut Group, SpecError> {
        let group = self.groups.get_mut(name);
        group.ok_or_else(|| SpecError::missing("group", "group", name))
    }

    pub(crate) fn group_of(&self, instance: &str) -> Option<&Group> {
        self.groups.get(self.instances.get(instance)?.group.as_ref()?)
    }

    pub(crate) fn group_of_mut(&mut self, instance: &str) -> Option<&mut Group> {
        let name = self.instances.get(instance)?.group.as_ref()?;
        self.groups.get_mut(name)
    }

    /// A member's units of capacity, if its group has weights.
    pub(crate) fn stated_weight(&self, instance: &str) -> Option<u32> {
        let weights = &self.group_of(instance)?.weights;
        weights.get(&self.instances[instance].machine.instance_type).copied()
    }

    pub(crate) fn weight(&self, instance: &str) -> u32 {
        self.stated_weight(instance).unwrap_or(1)
    }

    /// The keys of the balancers that are attached to an instance's group and still exist.
    pub(crate) fn attached_balancers(&self, instance: &str) -> Vec<String> {
        let attached = self.group_of(instance).into_iter();
        let keys = attached.flat_map(|group| &group.attached).map(|it| &it.balancer);
        let keys = keys.filter(|key| self.balancers.contains_key(*key));
        keys.cloned().collect()
    }
}
