//! What `usher roll` and `usher replace` share. Both run in the caller's process, with the caller's
//! credentials, and may take hours.

mod calls;
#[cfg(test)]
pub(crate) mod fixtures;
mod fleet;
mod log;
mod report;
mod serving;
mod workflows;

pub(crate) use calls::{
    MAX_RENEWAL_TIME, POLL, RENEWAL, TIME_TO_COLLIDE, persist, persist_briefly, poll_until, sleep,
    write_until_shown,
};
pub use fleet::RolledMember;
pub(crate) use fleet::{Fleet, FleetMember, refuse_during_refresh};
pub(crate) use log::Log;
pub use log::{Event, Observer, StepWatcher};
pub use report::{MemberOutcome, MemberReport, Operation, RolloutChange, RolloutReport};
pub(crate) use serving::{Listings, Place, configured_places, look_up_place};
pub(crate) use workflows::{Preview, balancer_argument, preview_removal, run_directly};
