//! The names of the states that run a function.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Stage {
    Resolve,
    AttachVolumes,
    EnableZone,
    Register,
    /// Deregisters an instance whose launch is about to be abandoned.
    Withdraw,
    Deregister,
    ReleaseHook,
    VerifyHealthCheck,
    /// Registers, or checks Auto Scaling's registration, once the instance is `InService`.
    RegisterInService,
    EnsureBalancer,
    Report,
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}
