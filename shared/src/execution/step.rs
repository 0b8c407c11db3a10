//! What a function does, and what it has to do it with.

use async_trait::async_trait;
use aws_config::SdkConfig;

use super::{State, StepResult};
use crate::aws::Aws;
use crate::model::{Failure, Feature, Stack};
use crate::store::{DynamoTable, Store};

/// A step reads, asks its planner, applies the answer and returns. It never sleeps.
#[async_trait]
pub trait Step: Sync {
    /// It may be cut off at any `await` and run again, so progress goes into `state` as it is made.
    async fn run(&self, cx: &Context, state: &mut State) -> StepResult;
}

/// Where steps run.
#[derive(Clone)]
pub struct Context {
    pub aws: Aws,
    pub store: Store,
    /// `None` with `--direct`.
    pub stack: Option<Stack>,
    /// The optional kinds of write that the stack allows.
    pub features: Vec<Feature>,
}

impl Context {
    /// For a function of a deployed stack.
    pub fn deployed(config: &SdkConfig, stack: Stack, features: Vec<Feature>) -> Self {
        let store = Store::new(DynamoTable::new(config, &stack));
        Self { aws: Aws::without_retries(config), store, stack: Some(stack), features }
    }

    /// For a caller's own process, which remembers nothing.
    pub fn direct(config: &SdkConfig) -> Self {
        Self {
            aws: Aws::without_retries(config),
            store: Store::in_memory(),
            stack: None,
            features: Vec::new(),
        }
    }

    /// Refuses a write that the stack's parameters do not allow. With `--direct` all are allowed.
    pub(crate) fn require(&self, feature: Feature) -> Result<(), Failure> {
        match &self.stack {
            Some(stack) if !self.features.contains(&feature) => Err(feature.disabled(stack)),
            _ => Ok(()),
        }
    }
}
