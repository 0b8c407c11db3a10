//! Released names of `diagnose`.

pub use crate::diagnose::{
    BalancerPortReport as PlaceReport, CheckReport as Checkup, UninstallReport as Departure,
};
