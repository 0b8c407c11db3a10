//! Plain values. Nothing here calls AWS or reads a clock.
//!
//! A "balancer" is what instances are registered with: a Classic ELB or a target group. A "load
//! balancer" is what has zones and takes traffic: a Classic ELB, an ALB, an NLB or a GWLB.

mod abandons;
mod addresses;
mod balancer;
mod balancer_details;
mod balancer_ref;
mod batch;
mod cached_read;
mod classic_health;
mod classic_spec;
mod device;
mod ensure;
mod failure;
mod feature;
#[cfg(test)]
pub(crate) mod fixtures;
mod group;
mod health;
mod health_checks;
mod history;
mod holds;
mod ids;
mod ingress;
mod instance;
mod instance_record;
mod launch_settings;
mod listed_target;
mod network;
mod options;
mod parameter;
mod pauses;
mod queue;
mod refresh;
mod refusals;
mod removed_targets;
mod replacement_record;
mod report;
mod request;
mod reservations;
mod roll_record;
mod roll_tags;
mod settings;
pub mod tags;
pub mod text;
mod time;
mod volume;
mod volume_spec;
mod write_log;
mod zone_record;

pub use abandons::*;
pub(crate) use addresses::*;
pub use balancer::*;
pub(crate) use balancer_details::*;
pub use balancer_ref::*;
pub(crate) use batch::*;
pub use cached_read::*;
pub use classic_spec::*;
pub use device::*;
pub use ensure::*;
pub use failure::*;
pub use feature::*;
pub use group::*;
pub use health::*;
pub use health_checks::*;
pub use history::*;
pub use holds::*;
pub use ids::*;
pub use ingress::*;
pub use instance::*;
pub use instance_record::*;
pub use launch_settings::*;
pub(crate) use listed_target::*;
pub(crate) use network::*;
pub use options::*;
pub use parameter::*;
pub use pauses::*;
pub use queue::*;
pub(crate) use refresh::*;
pub(crate) use refusals::*;
pub(crate) use removed_targets::*;
pub(crate) use replacement_record::*;
pub use report::*;
pub use request::*;
pub use reservations::*;
pub use roll_record::*;
pub use settings::*;
pub use time::*;
pub use volume::*;
pub use volume_spec::*;
pub use write_log::*;
pub use zone_record::*;

#[doc(hidden)]
pub use crate::compat::model::*;
