//! What Auto Scaling records of its own work.

use super::{InstanceId, Time};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ScalingActivity {
    pub started: Time,
    pub ended: Option<Time>,
    pub description: String,
    pub cause: String,
    /// In AWS's words, such as `Successful` or `Cancelled`.
    pub status: String,
    pub status_message: Option<String>,
}

impl ScalingActivity {
    /// AWS has no field for them, and names them in the description.
    pub(crate) fn instances(&self) -> impl Iterator<Item = InstanceId> {
        self.description
            .split(|c: char| !c.is_ascii_alphanumeric() && c != '-')
            .filter_map(|word| word.parse().ok())
    }
}
