//! Paths that a release made public, and that the code no longer uses.

pub use usher_scenario as scenario;

pub(crate) mod show {
    pub use crate::show::{check_report as checkup, uninstall_report as departure};
}
