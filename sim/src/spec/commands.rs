//! Systems Manager's documents, and what they do on an instance.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Span, TagsSpec};

/// One of the account's own SSM documents. It has one step, `run`.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct DocumentEntry {
    pub name: String,
    #[serde(default)]
    pub tags: TagsSpec,
    /// The parameters that it declares, none with a default. Default: `InstanceId`, `GroupName` and
    /// `Reason`. With `TimeoutSeconds`, that limits its run in place of an hour.
    pub parameters: Option<Vec<String>>,
    /// Default: 10s.
    pub takes: Option<Span>,
    #[serde(default)]
    pub exit_code: u8,
    #[serde(default)]
    pub stderr: String,
    /// Its process goes on after CancelCommand.
    #[serde(default)]
    pub ignores_cancel: bool,
    pub application: Option<ApplicationEffect>,
}

/// What a command does to the application on its instance.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ApplicationEffect {
    /// Once the command has succeeded, the instance passes its checks.
    Starts,
    /// Once the command has begun, the instance answers no request.
    Stops,
}

/// How a document's commands go from now on.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct SetDocument {
    pub name: String,
    /// Default: as it was.
    pub takes: Option<Span>,
    #[serde(default)]
    pub exit_code: u8,
    #[serde(default)]
    pub stderr: String,
}
