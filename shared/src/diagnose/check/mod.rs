//! Settings of a group that will cause trouble. A new kind of finding is a function in [`RULES`].

mod balancers;
mod commands;
pub(super) mod drift;
mod hooks;
mod permissions;
pub(super) mod pools;
mod rollouts;
mod serving;
mod settings;

use serde::Serialize;

use super::Finding;
use super::facts::{BalancerInfo, GroupFacts};
use super::finding::ranked;
use crate::model::text::{joined, shell_word};
use crate::model::{
    BalancerId, BalancerName, Group, Hook, HookResult, Span, Stack, Transition, Writer, tags,
};
use crate::resolve::{LaunchRules, Source, is_other_launch_hook};

const RULES: &[fn(&GroupFacts) -> Vec<Finding>] = &[
    serving::outage,
    serving::missing_members,
    settings::opt_in,
    settings::tags,
    settings::health_check_type,
    settings::short_grace_period,
    settings::short_timeouts,
    settings::without_effect,
    settings::suspended,
    rollouts::roll,
    rollouts::replacement,
    balancers::none,
    balancers::other_sources,
    balancers::missing,
    balancers::unusable,
    balancers::short_delay,
    balancers::zones,
    balancers::opt_in,
    balancers::misspelt_tags,
    hooks::missing,
    hooks::wrong_transition,
    hooks::abandoning,
    hooks::long_heartbeat,
    hooks::short_global_timeout,
    hooks::too_short_for_commands,
    hooks::foreign,
    drift::missing_template,
    drift::members,
    permissions::stray_spaces,
    permissions::not_propagated,
    permissions::untagged_members,
    permissions::snapshots,
    permissions::parameters,
    commands::documents,
    commands::without_effect,
    pools::by_zone,
    pools::too_small,
    pools::not_opted_in,
    pools::deleted_on_termination,
    pools::launches_first,
    pools::warm_pool,
];

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct CheckReport {
    pub version: u32,
    pub groups: Vec<GroupReport>,
    /// How many groups were left out for having none of Usher's tags or hooks.
    pub passed_over: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct GroupReport {
    pub name: String,
    pub managed_by: Option<String>,
    pub zones: Vec<String>,
    pub health_check_type: String,
    pub grace_period: Span,
    pub balancers: Vec<BalancerSummary>,
    /// `None` when they could not be read.
    pub hooks: Option<Vec<HookSummary>>,
    pub findings: Vec<Finding>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct BalancerSummary {
    pub name: String,
    pub port: Option<u16>,
    pub source: Source,
    /// Who is meant to register new members. `None` for nobody, or a balancer that was not found.
    pub registered_by: Option<Writer>,
    /// `None` when there is no load balancer, or it could not be read.
    pub zones: Option<Vec<String>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct HookSummary {
    pub name: String,
    /// Whether it is one of the stack's.
    pub ours: bool,
    pub transition: Option<Transition>,
    pub heartbeat_timeout: Span,
    pub global_timeout: Span,
    pub default_result: HookResult,
}

impl CheckReport {
    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.groups.iter().flat_map(|group| &group.findings)
    }

    pub fn has_fault(&self) -> bool {
        self.findings().any(Finding::is_fault)
    }

    /// Leaves out the findings that are less grave.
    pub fn keep_from(&mut self, least: super::Severity) {
        self.groups.iter_mut().for_each(|group| group.findings.retain(|it| it.severity <= least));
    }
}

/// Whether someone meant the group to have anything to do with Usher.
pub(super) fn mentions_usher(group: &Group, hooks: &[Hook], stack: &Stack) -> bool {
    group.tags.keys().any(|key| key.starts_with(tags::PREFIX))
        || !tags::misspelt(&group.tags, &group.name).is_empty()
        || hooks.iter().any(|hook| stack.owns_hook(&hook.name))
}

pub(super) fn check(facts: &GroupFacts) -> GroupReport {
    let group = &facts.group;
    let hook = |hook: &Hook| HookSummary {
        name: hook.name.clone(),
        ours: facts.owner.stack.owns_hook(&hook.name),
        transition: hook.transition,
        heartbeat_timeout: hook.heartbeat_timeout,
        global_timeout: hook.global_timeout,
        default_result: hook.default_result,
    };
    GroupReport {
        name: group.name.clone(),
        managed_by: facts.owner.settings.managed_by.clone(),
        zones: group.zones.clone(),
        health_check_type: group.health_checks.to_string(),
        grace_period: group.grace_period,
        balancers: summaries(facts),
        hooks: facts.hooks.as_ref().map(|hooks| hooks.iter().map(hook).collect()),
        findings: ranked(RULES.iter().flat_map(|rule| rule(facts)).chain(facts.unread.clone())),
    }
}

fn summaries(facts: &GroupFacts) -> Vec<BalancerSummary> {
    let settings = &facts.owner.settings;
    let some_stack_acts = settings.is_enforced();
    let mut all: Vec<BalancerSummary> = Vec::new();
    for info in &facts.balancers {
        let name = short_name(&BalancerName::Exact(info.balancer.id.clone()));
        for reference in &info.references {
            let port = reference.balancer.port.or(info.balancer.port);
            let attached = reference.source == Source::Attached;
            let registered_by = match some_stack_acts {
                true => Some(facts.launch_rules().writer(attached)),
                false => attached.then_some(Writer::AutoScaling),
            };
            if !all.iter().any(|known| known.name == name && known.port == port) {
                let zones =
                    info.load_balancer.as_ref().map(|load_balancer| load_balancer.zones.clone());
                all.push(BalancerSummary {
                    name: name.clone(),
                    port,
                    source: reference.source,
                    registered_by,
                    zones,
                });
            }
        }
    }
    all.extend(facts.unresolved.iter().map(|unresolved| BalancerSummary {
        name: short_name(&unresolved.reference.balancer.name),
        port: unresolved.reference.balancer.port,
        source: unresolved.reference.source,
        registered_by: None,
        zones: None,
    }));
    all
}

/// The name with its family, where that is known, and never an ARN.
pub(super) fn short_name(name: &BalancerName) -> String {
    match name {
        BalancerName::Either(name) => name.clone(),
        BalancerName::Exact(BalancerId::Classic(name)) => format!("elb/{name}"),
        _ => format!("tg/{}", name.name()),
    }
}

/// The first few, so that a large group does not flood a message.
pub(super) fn some_of(items: &[String]) -> String {
    const MAX_LISTED: usize = 4;
    match items.split_at_checked(MAX_LISTED) {
        Some((first, rest)) if !rest.is_empty() => {
            format!("{} and {} more", joined(first), rest.len())
        }
        _ => joined(items),
    }
}

impl GroupFacts {
    fn all_hooks(&self) -> &[Hook] {
        self.hooks.as_deref().unwrap_or_default()
    }

    fn launch_rules(&self) -> LaunchRules {
        let settings = &self.owner.settings;
        let ours = settings.managed_by.as_deref().and_then(|name| name.parse::<Stack>().ok());
        let ours = ours.as_ref().unwrap_or(&self.owner.stack).launch_hook();
        let other_hooks = self.all_hooks().iter().any(|hook| is_other_launch_hook(hook, &ours));
        LaunchRules { health_gate: settings.health_gate, other_hooks }
    }

    fn is_attached(&self, info: &BalancerInfo) -> bool {
        self.group.attached.contains(&info.balancer.id)
    }

    /// Whether a tag names the balancer, or a port of it, that Auto Scaling does not register members with.
    fn is_left_to_usher(&self, info: &BalancerInfo) -> bool {
        let own_port = info.balancer.port;
        !self.is_attached(info)
            || info
                .references
                .iter()
                .any(|reference| reference.balancer.port.or(own_port) != own_port)
    }

    /// The balancers on which the instance must be healthy before the launch hook is completed.
    fn awaited_in_hook(&self) -> impl Iterator<Item = &BalancerInfo> {
        let rules = self.launch_rules();
        self.balancers.iter().filter(move |info| !rules.after_hook(!self.is_left_to_usher(info)))
    }

    /// An AWS CLI command about this group.
    fn command(&self, action: &str, arguments: &str) -> String {
        let name = shell_word(&self.group.name);
        format!("aws autoscaling {action} --auto-scaling-group-name={name} {arguments}")
    }
}
