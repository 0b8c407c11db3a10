//! Which writes opt a group in or out, and in which order.

pub(super) mod join;
pub(super) mod leave;
pub(super) mod observed;
pub(super) mod templates;

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::fmt;

use crate::model::tags::Tags;
use crate::model::text::joined;
use crate::model::{BalancerChoice, BalancerId, Group, Hook, Span, Transition};

/// If Usher is down, each launch and termination is this late.
pub(super) const HEARTBEAT: Span = Span::minutes(5);

/// A group as it is.
#[derive(Clone, Debug, Default)]
pub(super) struct Facts {
    pub group: Group,
    pub hooks: Vec<Hook>,
    /// Those that are attached, tagged or asked for, and that exist.
    pub balancers: Vec<BalancerId>,
    /// What was asked for with `--balancer`, each with what it turned out to mean.
    pub added: Vec<(BalancerChoice, BalancerId)>,
}

/// The tags of balancers. Groups may share one, so each plan leaves its own writes here for the next.
pub(super) type BalancerTags = BTreeMap<BalancerId, Tags>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Write {
    TagBalancer(BalancerId, Tags),
    UntagBalancer(BalancerId, &'static str),
    TagGroup(Tags),
    /// With the values that they had.
    UntagGroup(Tags),
    PutHook(String, Transition, Span),
    DeleteHook(String),
}

impl fmt::Display for Write {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pairs = |tags: &Tags| joined(tags.iter().map(|(key, value)| format!("{key}={value}")));
        let name = |id: &BalancerId| match id {
            BalancerId::Classic(name) => format!("the Classic ELB {name}"),
            BalancerId::TargetGroup(_) => format!("the target group {}", id.name()),
        };
        match self {
            Self::TagBalancer(id, tags) => write!(f, "tag {} with {}", name(id), pairs(tags)),
            Self::UntagBalancer(id, key) => write!(f, "remove the tag {key} from {}", name(id)),
            Self::TagGroup(tags) => write!(f, "tag the group with {}", pairs(tags)),
            Self::UntagGroup(tags) => write!(f, "remove the group's tags {}", pairs(tags)),
            Self::PutHook(name, _, heartbeat) => write!(
                f,
                "set the lifecycle hook {name}, with the default result CONTINUE after {heartbeat} if Usher is down"
            ),
            Self::DeleteHook(name) => write!(f, "delete the lifecycle hook {name}"),
        }
    }
}

impl Facts {
    /// As it is after `write`.
    pub(super) fn apply(&mut self, write: &Write, balancers: &mut BalancerTags) {
        match write {
            Write::TagBalancer(id, tags) => {
                balancers.entry(id.clone()).or_default().extend(tags.clone())
            }
            Write::UntagBalancer(id, key) => {
                drop(balancers.entry(id.clone()).or_default().remove(*key))
            }
            Write::TagGroup(tags) => self.group.tags.extend(tags.clone()),
            Write::UntagGroup(tags) => self.group.tags.retain(|key, _| !tags.contains_key(key)),
            Write::DeleteHook(name) => self.hooks.retain(|it| it.name != *name),
            Write::PutHook(name, on, heartbeat) => {
                self.hooks.retain(|it| it.name != *name);
                self.hooks.push(Hook {
                    name: name.clone(),
                    transition: Some(*on),
                    heartbeat_timeout: *heartbeat,
                    global_timeout: Span(heartbeat.0 * 100).min(Span::hours(48)),
                    default_result: crate::model::HookResult::Continue,
                });
            }
        }
    }
}
