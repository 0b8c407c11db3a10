//! Plain values. Nothing here calls AWS or reads a clock.

mod balancer;
mod balancer_ref;
mod ensure;
mod failure;
mod feature;
mod firewall;
mod group;
mod health;
mod health_checks;
mod ids;
mod instance;
mod record;
mod report;
mod request;
mod settings;
pub mod tags;
pub mod text;
mod time;

pub use balancer::*;
pub use balancer_ref::*;
pub use ensure::*;
pub use failure::*;
pub use feature::*;
pub use firewall::*;
pub use group::*;
pub use health::*;
pub use health_checks::*;
pub use ids::*;
pub use instance::*;
pub use record::*;
pub use report::*;
pub use request::*;
pub use settings::*;
pub use time::*;
