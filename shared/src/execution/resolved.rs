//! What `Resolve` found out about the instance, for the stages that follow.

use serde::{Deserialize, Serialize};

use crate::model::{
    BalancerId, DesiredState, Hold, Instance, Interfaces, Options, Request, Settings, Span, Time,
    TrafficSources, Trigger,
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Resolved {
    pub settings: Settings,
    pub group: Option<ResolvedGroup>,
    pub instance: ResolvedInstance,
    #[serde(skip_serializing_if = "Interfaces::is_empty")]
    pub interfaces: Interfaces,
    #[serde(default, skip_serializing_if = "TrafficSources::is_empty")]
    pub other_sources: TrafficSources,
    /// The group had the health check type that it should.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub health_checks_are_right: bool,
    #[serde(skip_serializing_if = "Options::is_empty")]
    pub tag_options: Options,
    #[serde(skip_serializing_if = "Options::is_empty")]
    pub request_options: Options,
    /// Set once the request has been admitted.
    #[serde(rename = "aim")]
    pub desired_state: Option<DesiredState>,
    /// Why the instance is not to be registered, though its launch goes on.
    #[serde(rename = "idle")]
    pub not_registered: Option<String>,
    /// It is about to serve for the first time, or again after being out of every balancer. Set only
    /// where `usher:before-register` makes that matter.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub starts_serving: bool,

    /// The instance's record as admission saw it. If it has changed by the time that the desired
    /// state is recorded, admission starts again.
    pub seen_generation: u64,
    pub seen_hold: Option<Hold>,
    #[serde(rename = "seen_aim")]
    pub seen_desired_state: Option<DesiredState>,
    /// The record showed a command that may be running, whatever the tags say now.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub seen_command: bool,
    /// Set once the desired state has been recorded. A dry run and `ensure` never have one.
    pub generation: Option<u64>,

    /// Until then, reads may not show the last write that any execution made for the instance.
    #[serde(rename = "unsettled_until")]
    pub stale_until: Time,
    /// Until then, a read that shows the work done may be from before a write that undid it.
    pub trust_from: Time,
}

impl Resolved {
    /// Whether nobody asked for a registration: it is the sweep's, or a launch for a member that is in
    /// service already.
    pub(crate) fn is_repair(&self, request: &Request) -> bool {
        match request.hook {
            Some(_) => !self.instance.in_transit,
            None => request.trigger == Trigger::Sweep,
        }
    }

    pub(crate) fn group_name(&self) -> Option<&str> {
        self.group.as_ref().map(|group| group.name.as_str())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ResolvedGroup {
    pub name: String,
    pub attached: Vec<BalancerId>,
    pub grace_period: Span,
    /// The longest that other systems' launch hooks may keep the instance waiting. `None` with no
    /// such hook.
    pub other_hooks: Option<Span>,
}

impl ResolvedGroup {
    pub(crate) fn named(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ResolvedInstance {
    pub zone: String,
    pub vpc: Option<String>,
    pub address: Option<String>,
    /// Stopped or terminated, so that it has no traffic to drain.
    pub down: bool,
    /// It will never run again.
    pub finished: bool,
    /// Auto Scaling is about to register it with the attached balancers, or to remove it.
    pub in_transit: bool,
    pub read_at: Time,
}

impl ResolvedInstance {
    pub fn of(instance: Option<&Instance>, read_at: Time) -> Self {
        Self {
            zone: instance.map(|instance| instance.zone.clone()).unwrap_or_default(),
            vpc: instance.and_then(|instance| instance.vpc.clone()),
            address: instance.and_then(|instance| instance.address.clone()),
            down: instance.is_none_or(|instance| instance.state.is_down()),
            finished: false,
            in_transit: false,
            read_at,
        }
    }
}
