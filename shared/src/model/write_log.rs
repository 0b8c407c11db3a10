//! Writes that are logged before they are sent, so that a step that crashes does not forget them.

use serde::{Deserialize, Serialize};

use super::Change;

/// A write that was about to be sent. AWS may or may not have applied it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attempt {
    pub serial: u32,
    pub change: Change,
}

/// The writes of an execution that has recorded no desired state, such as `ensure`. Other
/// executions log theirs in the instance's record.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct WriteLog {
    pub attempts: Vec<Attempt>,
}
