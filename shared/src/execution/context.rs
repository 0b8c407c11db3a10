//! The clients and the stack that a step works with.

use aws_config::SdkConfig;

use crate::aws::Aws;
use crate::model::{Failure, Feature, Stack};
use crate::store::{DynamoTable, Store};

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
