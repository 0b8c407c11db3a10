//! Every stack parameter that allows a kind of write. The released [`Feature`] has only the first three.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Feature;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[non_exhaustive]
pub enum Parameter {
    AllowHealthCheckFix,
    AllowVolumes,
    AllowBalancers,
    AllowRefreshCancel,
    AllowCommands,
}

impl Parameter {
    /// Those that are no [`Feature`], each with the variable through which the template tells a
    /// function.
    pub(crate) const LATER: [(Self, &str); 2] = [
        (Self::AllowRefreshCancel, "USHER_ALLOW_REFRESH_CANCEL"),
        (Self::AllowCommands, "USHER_ALLOW_COMMANDS"),
    ];

    pub fn feature(self) -> Option<Feature> {
        match self {
            Self::AllowHealthCheckFix => Some(Feature::AllowHealthCheckFix),
            Self::AllowVolumes => Some(Feature::AllowVolumes),
            Self::AllowBalancers => Some(Feature::AllowBalancers),
            Self::AllowRefreshCancel | Self::AllowCommands => None,
        }
    }
}
