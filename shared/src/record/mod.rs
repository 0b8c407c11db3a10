//! The instance's record in the table: where it should be, who holds it out, and what running
//! executions are writing.
//!
//! An execution first *claims* the instance, by recording its desired state. Each change of that
//! state raises the record's generation. An execution that finds a newer generation than its own
//! gives up the balancers that the newer one is about.

mod plan;
mod step;

pub(crate) use plan::standby::standby_is_ours;
pub(crate) use plan::{Closing, Work, close, named_ports};
pub(crate) use step::{
    Claimed, catch_up, catch_up_for_report, claim, claim_withdrawal, clear_write_log, end_standby,
    lift_holds, log_write, remove_refused_write, write_status,
};
