//! `usher roll` and `usher replace` in a script.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use usher_shared::input::{Count, Duration, Flag, ReplaceInput, RollInput};

/// `usher roll`, with a simulated command. The application is down while that runs.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ScriptedRoll {
    /// Its flags.
    pub(crate) with: RollInput,
    pub(crate) direct: Option<Flag>,
    /// How long the command takes. Default: 30s.
    pub(crate) takes: Option<Duration>,
    /// What is wrong with the build. Default: nothing.
    pub(crate) build: Option<BadBuild>,
    /// The members that the bad build affects. Default: all.
    pub(crate) on: Option<Vec<String>>,
    /// The process is killed after this many calls.
    pub(crate) killed_after: Option<Count>,
}

impl ScriptedRoll {
    pub(crate) fn takes(&self) -> std::time::Duration {
        self.takes.map_or(std::time::Duration::from_secs(30), |takes| takes.0.into())
    }

    pub(crate) fn build_on(&self, id: &str) -> Option<BadBuild> {
        self.build.filter(|_| self.on.as_ref().is_none_or(|on| on.iter().any(|it| it == id)))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum BadBuild {
    /// The command exits with 1, and leaves the application down.
    CommandFails,
    /// The command succeeds, and the application stays down.
    Unhealthy,
    /// The application passes its health checks, and fails `--verify`.
    FailsVerification,
}

/// `usher replace --yes`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ScriptedReplace {
    /// Its flags.
    pub(crate) with: ReplaceInput,
    /// The process is killed after this many calls.
    pub(crate) killed_after: Option<Count>,
}
