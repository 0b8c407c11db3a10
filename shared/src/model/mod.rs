//! Plain values. Nothing here calls AWS or reads a clock.

mod balancer;
mod balancer_ref;
mod classic_spec;
mod controls;
mod crowd;
mod device;
mod ensure;
mod failure;
mod feature;
mod firewall;
mod group;
mod health;
mod health_checks;
mod holds;
mod ids;
mod instance;
mod launch_settings;
mod record;
mod report;
mod request;
mod settings;
pub mod tags;
pub mod text;
mod time;
mod volume;
mod volume_spec;

pub use balancer::*;
pub use balancer_ref::*;
pub use classic_spec::*;
pub use controls::*;
pub use crowd::*;
pub use device::*;
pub use ensure::*;
pub use failure::*;
pub use feature::*;
pub use firewall::*;
pub use group::*;
pub use health::*;
pub use health_checks::*;
pub use holds::*;
pub use ids::*;
pub use instance::*;
pub use launch_settings::*;
pub use record::*;
pub use report::*;
pub use request::*;
pub use settings::*;
pub use time::*;
pub use volume::*;
pub use volume_spec::*;

#[doc(hidden)]
pub use crate::compat::model::*;
