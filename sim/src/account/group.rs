//! An Auto Scaling group.

use std::collections::BTreeSet;
use std::time::Duration;

use super::{Account, History, Source, Tags};
use crate::spec::{HookSpec, Span, SpecError};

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
    pub suspended: Vec<String>,
    pub tags: Tags,
    pub propagate_tags: bool,
    pub security_groups: Vec<String>,
    pub boot: Option<Span>,
    pub hooks: Vec<HookSpec>,
    pub replaces: bool,
    pub deleting: bool,
    pub source: Option<Source>,
    /// The overrides of a mixed instances policy.
    pub instance_types: Vec<String>,
    /// Former members stay, with no lifecycle state.
    pub members: BTreeSet<String>,
    /// How many members count toward the desired capacity.
    pub capacity: u32,
    /// Members that are on their way out for failing a check.
    pub being_replaced: BTreeSet<String>,
    pub launches: usize,
}

pub(crate) struct Attached {
    pub balancer: String,
    /// A Classic load balancer's name, or a target group's ARN.
    pub identifier: String,
    pub classic: bool,
}

#[derive(Clone, PartialEq)]
pub(crate) struct Checks {
    pub kind: String,
    pub grace: Duration,
}

impl Group {
    pub(crate) fn is_suspended(&self, process: &str) -> bool {
        self.suspended.iter().any(|other| other == process)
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

    /// The keys of the balancers that are attached to an instance's group and still exist.
    pub(crate) fn attached_balancers(&self, instance: &str) -> Vec<String> {
        let attached = self.group_of(instance).into_iter();
        let keys = attached.flat_map(|group| &group.attached).map(|it| &it.balancer);
        let keys = keys.filter(|key| self.balancers.contains_key(*key));
        keys.cloned().collect()
    }
}
