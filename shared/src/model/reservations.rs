//! Keeps concurrent removals from together leaving fewer than `min_healthy` instances.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Time;

/// Removals from one balancer that have passed the `min_healthy` check and are not yet recorded
/// as holds.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reservations {
    /// By execution.
    pub removals: BTreeMap<String, Reservation>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reservation {
    pub instance: String,
    pub until: Time,
}
