//! Cancels an instance refresh whose new members fail their health checks, whoever started it.

mod plan;
mod step;

use serde::{Deserialize, Serialize};
pub(crate) use step::{cancel_refresh, is_surplus};

use crate::execution::Writes;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Progress {
    refresh_cancellations: Writes,
}
