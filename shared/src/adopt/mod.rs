//! `usher adopt`: gives groups the tags and hooks that opt them in, and takes those away again. It runs
//! in the caller's process, with the caller's credentials.

mod plan;
mod report;
mod step;

use async_trait::async_trait;
pub use report::{AdoptReport, GroupAdoption, Observed};

use crate::diagnose::Diagnosis;
use crate::model::{BalancerChoice, Failure};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Goal {
    /// A group that has opted in already keeps its mode.
    Observe,
    Enforce,
    Undo,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Language {
    Terraform,
    CloudFormation,
}

#[async_trait]
pub trait AdoptHost: Sync {
    /// Shows the plan and asks. It is not called if there is nothing to write.
    async fn confirm(&self, plan: &AdoptReport) -> Result<(), Failure>;
}

pub struct Adopt<'a> {
    diagnosis: &'a Diagnosis,
    groups: &'a [String],
    balancers: &'a [BalancerChoice],
    goal: Goal,
}
