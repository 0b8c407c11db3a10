//! What `resolve` found out and decided, for the steps that follow.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Patience, Seat, VolumePlan, Writes};
use crate::model::{
    BalancerId, BalancerPort, BalancerRef, DesiredState, Difference, Failure, Hold, Instance,
    LoadBalancerId, Settings, Span, Time,
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Plan {
    pub settings: Settings,
    pub group: Option<GroupPlan>,
    pub instance: InstancePlan,
    /// Set once the request has been admitted.
    pub aim: Option<DesiredState>,
    /// The record as admission saw it. If it has changed by the claim, admission starts again.
    pub seen_generation: u64,
    pub seen_hold: Option<Hold>,
    pub seen_aim: Option<DesiredState>,
    /// Until when readings may still be from before the last write that was recorded for it.
    pub unsettled_until: Time,
    /// Until then, a reading that shows the work done may be from before an opposite write.
    pub trust_from: Time,
    /// Set once the intent has been recorded.
    pub generation: Option<u64>,
    /// Balancers that are still to be looked up.
    pub wanted: Vec<Wanted>,
    pub search: Option<Search>,
    pub seats: Vec<Seat>,
    /// Balancers that could not be looked up.
    pub missing: Vec<Missing>,
    /// Recorded places whose balancer has been deleted.
    pub gone: Vec<BalancerPort>,
    /// Where a removal by hand found the instance.
    pub found_on: Vec<BalancerPort>,
    pub volumes: VolumePlan,
    pub zones: Vec<ZoneJob>,
    /// A removal whose input asks for Standby has this from its start.
    pub standby: Option<StandbyJob>,
    /// When Auto Scaling was first seen to have the instance where the plan needs it.
    pub settled: Option<Time>,
    /// Where a launch that is abandoned, or a member that stays in Standby, is removed again.
    pub withdrawals: Vec<Seat>,
    pub abandoning: bool,
    /// Since when a terminating instance has been kept in until its replacement serves.
    pub kept_since: Option<Time>,
    /// Why the instance is not to be registered, though the launch goes on.
    pub idle: Option<String>,
    /// Updates of the group's health checks.
    pub group_updates: Writes,
    /// What `ensure` found that it cannot change in place.
    pub differences: Vec<Difference>,
    /// When AWS accepted the creation of a Classic ELB, or called it a duplicate.
    pub balancer_created: Option<Time>,
    /// Writes to that balancer, by the part that they supply.
    pub balancer_writes: BTreeMap<String, Writes>,
    /// Faults that fail the report and do not stop the work.
    pub faults: Vec<Failure>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct GroupPlan {
    pub name: String,
    pub attached: Vec<BalancerId>,
    pub grace_period: Span,
    /// The longest that other systems' launch hooks may hold the instance. `None` with no such hook.
    pub other_hooks: Option<Span>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct InstancePlan {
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

impl InstancePlan {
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

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wanted {
    pub balancer: BalancerRef,
    pub source: Source,
    /// The address that was recorded for it, in an `ip` target group.
    pub address: Option<String>,
}

/// What brought a balancer into the plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    Named,
    Attached,
    Tagged,
    Recorded,
    Found,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Missing {
    pub balancer: BalancerRef,
    pub failure: Failure,
}

/// How far the search of the account has come.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Search {
    Classic {
        marker: Option<String>,
    },
    TargetGroups {
        marker: Option<String>,
    },
    /// Target groups to ask, each with the id to look for, and then the next page.
    Asking {
        candidates: Vec<(BalancerId, String)>,
        next: Option<String>,
    },
}

/// A load balancer that lacks the instance's zone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ZoneJob {
    pub front: LoadBalancerId,
    pub done: bool,
    pub due: Time,
    pub writes: Writes,
    /// The zones that it had before the write, which it must still have after.
    pub before: Vec<String>,
    pub patience: Patience,
}

/// The instance is to enter Standby, or to leave it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct StandbyJob {
    pub writes: Writes,
    pub done: bool,
}
