//! Ends every workflow: settles the last writes, updates the instance's record and its history, and
//! builds the report.

mod plan;
mod step;

pub(crate) use plan::shortened;
pub use step::WriteReport;
pub(crate) use step::{close_record, needs, of, on_failure};
