//! Usher's common crate. `docs/architecture.md` says how its parts work together.
//!
//! Values and adapters:
//!
//! - [`model`]: plain values, such as instances, balancers, tags and reports.
//! - [`input`]: files, events and requests, read into the model.
//! - [`aws`] and [`store`]: thin adapters. SDK types stop here.
//!
//! [`execution`] has what every workflow shares: the state, the stage table and the wrapper around
//! each step. Each feature has a folder, with a pure `plan.rs` and a thin `step.rs`:
//!
//! - [`resolve`]: whether to act, and on which balancers.
//! - [`volumes`], [`commands`], [`zones`], [`targets`], [`hook`], [`health_check`], [`classic_elb`]
//!   and [`report`]: the stages that follow.
//! - `record`, `min_healthy`, `bad_build` and `throttling`: what several stages use.
//!
//! Around the workflows:
//!
//! - [`intake`] turns events into executions, and [`sweep`] starts those that events missed.
//! - [`roll`] and [`replace`] release to a whole group. [`rollout`] has what they share.
//! - [`adopt`] opts a group in, and out again.
//! - [`notify`] tells people what needs attention.
//! - [`diagnose`] reads an account and says what is wrong in it.
//! - [`metrics`] is what alarms read, and [`lambda`] has the functions' entry points.

pub mod adopt;
pub mod aws;
mod bad_build;
pub mod classic_elb;
pub mod commands;
mod compat;
pub mod diagnose;
pub mod execution;
pub mod health_check;
pub mod hook;
pub mod input;
pub mod intake;
pub mod lambda;
pub mod metrics;
mod min_healthy;
pub mod model;
pub mod notify;
mod record;
pub mod replace;
pub mod report;
pub mod resolve;
pub mod roll;
pub mod rollout;
pub mod store;
pub mod sweep;
pub mod targets;
mod throttling;
pub mod volumes;
pub mod zones;

#[doc(hidden)]
pub use compat::{run, steps, workflow};
