//! `usher_shared::metrics`.

use std::fmt::Debug;

use serde_json::Value;
use usher_shared::metrics;
use usher_shared::metrics::{Measurements, Metric};
use usher_shared::model::{Stack, Time};
use usher_shared::run::Run;
use usher_shared::sweep::SweepReport;
use usher_shared::workflow::StepOutput;

use crate::checks::{implements, variants};

const _: fn(Measurements) -> Vec<(Metric, u64)> = std::convert::identity;
const _: fn(&StepOutput) -> Measurements = metrics::of_step;
const _: fn(&SweepReport) -> Measurements = metrics::of_sweep;
const _: fn(&Stack, Time, Option<&Run>, &Measurements) -> Value = metrics::line;

variants! {
    Metric {
        Workflows,
        FailedWorkflows,
        WaitSeconds,
        HoldSeconds,
        AbandonBrake,
        KeptForReplacementSeconds,
        HealthCheckMismatches,
        Repairs,
        RepairsGivenUp,
        SweepProblems,
        ..
    }
}
implements! { Metric: Clone + Copy + Debug + Eq + Ord + PartialEq + PartialOrd + Send + Sync }
const _: fn(Metric) -> bool = Metric::pages;
