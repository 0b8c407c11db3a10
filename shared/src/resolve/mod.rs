//! Turns a request into a plan, and writes nothing to AWS. In order, it:
//!
//! 1. reads the instance, its group and its record, and decides whether to go ahead (admission);
//! 2. works out which balancers the request is about, and looks each one up;
//! 3. for a manual request, checks Standby and `min_healthy`;
//! 4. records the desired state.

mod plan;
mod step;

pub(crate) use plan::addresses::Recorded;
pub(crate) use plan::admission::leaving_by_record;
pub(crate) use plan::replacement::replace_standalone;
pub(crate) use plan::side_effects::{is_checked_by_ec2, would_rebalance};
pub(crate) use plan::targets::{LaunchRules, Planner, is_other_launch_hook, not_listed};
pub use plan::wanted::{Source, Wanted};
pub use step::Resolve;
pub(crate) use step::look_up::{Found, find_balancer, mistaken_for_a_balancer, no_such_balancer};
pub use step::search::Search;
pub(crate) use step::search::{Sightings, Sought};
