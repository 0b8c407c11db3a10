//! The limit on how many launches in a row Usher ends with ABANDON.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

/// The executions that have abandoned a launch in one group since a launch there last succeeded.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Abandons {
    pub executions: BTreeSet<String>,
}

impl Abandons {
    /// Unless `usher:abandon-limit` says otherwise.
    pub const MAX: usize = 3;

    /// Counts `execution` against the limit, once however often it asks. Says whether it may send
    /// ABANDON.
    pub(crate) fn reserve(&mut self, execution: &str, limit: usize) -> bool {
        if self.executions.len() < limit {
            self.executions.insert(execution.into());
        }
        self.executions.contains(execution)
    }
}
