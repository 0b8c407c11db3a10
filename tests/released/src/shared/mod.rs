//! `usher_shared`.

mod aws;
mod diagnose;
mod input;
mod intake;
mod lambda;
mod metrics;
mod model;
mod run;
mod steps;
mod store;
mod sweep;
mod workflow;
