//! How many requests a scenario expects to fail.

use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use usher_shared::input::{Count, from_value};
use usher_sim::{FailureCause, Traffic};

/// How many failures an unmet expectation lists.
const EXAMPLES: usize = 3;

#[derive(Clone, JsonSchema)]
#[serde(untagged)]
#[non_exhaustive]
pub enum ExpectedFailures {
    Total(Count),
    ByCause(ByCause),
}

/// No request may fail of a cause that is left out.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ByCause {
    /// The balancer had nowhere to send them.
    no_target: Option<Count>,
    /// They went to a stopped or terminated instance.
    dead_target: Option<Count>,
    /// They went to an instance that runs and does not answer.
    broken_target: Option<Count>,
    /// They were under way when their target went.
    cut_off: Option<Count>,
}

// An untagged enum's own error would name neither the field nor the cause.
impl<'de> Deserialize<'de> for ExpectedFailures {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let read = match Value::deserialize(from)? {
            causes @ Value::Object(_) => {
                from_value(&causes).map(Self::ByCause).map_err(|it| it.message)
            }
            total => Count::deserialize(total).map(Self::Total).map_err(|it| it.to_string()),
        };
        read.map_err(D::Error::custom)
    }
}

impl ExpectedFailures {
    pub(crate) fn unmet(&self, traffic: &Traffic) -> Vec<String> {
        let counts = match *self {
            Self::Total(total) => vec![(None, "", Some(total))],
            Self::ByCause(ByCause { no_target, dead_target, broken_target, cut_off }) => vec![
                (Some(FailureCause::NoTarget), " with no target", no_target),
                (Some(FailureCause::DeadTarget), " at a dead target", dead_target),
                (Some(FailureCause::BrokenTarget), " at a broken target", broken_target),
                (Some(FailureCause::CutOff), " by being cut off", cut_off),
            ],
        };
        let unmet = counts.into_iter().filter_map(|(cause, how, expected)| {
            let failures = traffic.failures.iter().filter(|it| cause.is_none_or(|c| c == it.cause));
            let found: u64 = failures.clone().map(|it| it.count).sum();
            let expected = expected.map_or(0, |count| u64::from(count.0));
            let examples: String = failures.take(EXAMPLES).map(|it| format!("; {it}")).collect();
            let noun = if expected == 1 { "request" } else { "requests" };
            (found != expected)
                .then(|| format!("{expected} {noun} should fail{how}, but {found} did{examples}"))
        });
        unmet.collect()
    }
}
