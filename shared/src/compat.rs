//! Names that have been released and have since changed. They keep older programs compiling, and
//! nothing in Usher uses them. Each file is re-exported, hidden, by the module that it is named for,
//! or is that module.

pub(crate) mod aws;
pub(crate) mod diagnose;
pub(crate) mod lambda;
pub(crate) mod metrics;
pub(crate) mod model;
pub mod run;
pub mod steps;
pub(crate) mod store;
pub(crate) mod text;
pub mod workflow;
