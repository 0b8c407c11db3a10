//! `usher replace`: replaces members, new ones first, and judges each by every balancer.
//!
//! A whole group goes through Auto Scaling's own instance refresh. A refresh cannot be aimed at chosen
//! members, so those are replaced one at a time, by raising the desired capacity. A
//! member that has a volume from a pool is terminated first, since its replacement needs that volume.

mod plan;
mod step;

use async_trait::async_trait;

use crate::execution::Context;
use crate::input::ReplaceRequest;
use crate::model::{Failure, Stack};
use crate::rollout::Observer;
use crate::store::Store;

/// `cx` has no stack, since every write is made with the caller's credentials.
pub struct Replace<'a> {
    cx: &'a Context,
    request: &'a ReplaceRequest,
    host: &'a dyn ReplaceHost,
}

/// What the caller does for a replacement.
#[async_trait]
pub trait ReplaceHost: Observer {
    /// Asks whether to carry out the plan that has just been shown.
    async fn confirm(&self) -> Result<(), Failure>;

    /// The table of the stack that manages the group. It is only read.
    fn table(&self, stack: &Stack) -> Store;
}
