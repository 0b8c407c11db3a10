//! A scenario's `platform`: the limits and delays of Lambda, Step Functions and DynamoDB.

use schemars::JsonSchema;
use serde::Deserialize;
use usher_shared::input::Count;
use usher_sim::spec::Rate;

/// What is left out is instant, or has no limit.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PlatformSpec {
    /// How many milliseconds a call to ELB, Auto Scaling or EC2 takes.
    pub call_ms: Option<Count>,
    /// How many milliseconds a call to the table takes.
    pub table_ms: Option<Count>,
    /// How many invocations may run at once.
    pub lambda_concurrency: Option<Count>,
    /// Calls to StartExecution.
    pub starts: Option<Rate>,
    /// State transitions, which Step Functions delays and never refuses.
    pub transitions: Option<Rate>,
    /// Read units of 4 KB, for the whole table.
    pub table_reads: Option<Rate>,
    /// Write units of 1 KB, for the whole table.
    pub table_writes: Option<Rate>,
}
