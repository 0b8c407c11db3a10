//! Usher's common crate. Dependencies point one way, from the last module here to the first:
//!
//! - [`model`]: plain values, such as instances, balancers, tags and reports.
//! - [`input`]: files, events and requests, read into the model.
//! - [`run`]: what an execution carries from one step to the next.
//! - `decide`: pure functions of a request, an observation and the time.
//! - [`aws`] and [`store`]: thin adapters. SDK types stop here.
//! - [`diagnose`]: reads an account and says what is wrong in it.
//! - [`steps`]: observe, decide, act, return.
//! - [`workflow`]: the table of steps, their wrapper, and the two ways to run them.
//! - [`intake`]: turns events into executions.
//! - [`sweep`]: starts executions for what events missed.
//! - [`metrics`]: what alarms are made from.
//! - [`lambda`]: the entry points of the functions.

pub mod aws;
mod compat;
mod decide;
pub mod diagnose;
pub mod input;
pub mod intake;
pub mod lambda;
pub mod metrics;
pub mod model;
pub mod run;
pub mod steps;
pub mod store;
pub mod sweep;
pub mod workflow;
