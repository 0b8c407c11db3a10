//! What a scenario says should come of it, and the comparison with what did.

mod failed_requests;
mod report;
mod rollouts;
mod unmet;

use std::collections::BTreeMap;

use failed_requests::ExpectedFailures;
pub(crate) use report::ExpectedReport;
use rollouts::ExpectedRollout;
use schemars::JsonSchema;
use serde::Deserialize;
use usher_shared::input::{Count, Duration, Flag};

/// What is left out is not checked, unless it says otherwise.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Expectations {
    /// One for each execution, in the order that they start.
    pub reports: Option<Vec<ExpectedReport>>,
    /// One for each `roll` and `replace`, in the order that they start.
    pub rollouts: Option<Vec<ExpectedRollout>>,
    /// The suspended processes that each named group ends with.
    pub suspended: BTreeMap<String, Vec<String>>,
    /// How each instance refresh of each named group ends, oldest first.
    pub refreshes: BTreeMap<String, Vec<String>>,
    /// Every write in order, without heartbeats and the tags that hold a command's progress.
    pub writes: Option<Vec<String>>,
    /// The targets that each named balancer ends with, and their states.
    pub balancers: BTreeMap<String, BTreeMap<String, String>>,
    /// How many targets each named balancer ends with, all of them healthy.
    pub healthy: BTreeMap<String, Count>,
    /// The zones that each named load balancer ends with.
    pub zones: BTreeMap<String, Vec<String>>,
    /// The lifecycle state, or else the EC2 state, that each named instance ends in.
    pub instances: BTreeMap<String, String>,
    /// The minimum, desired and maximum sizes that each named group ends with.
    pub sizes: BTreeMap<String, [u32; 3]>,
    /// The health check type that each named group ends with.
    pub health_check_types: BTreeMap<String, String>,
    /// Every volume but the roots, in any order, as `i-0a1a1a1a /dev/sdf 100GiB gp3`. One that will
    /// outlive its instance ends in `kept`, and one with no instance begins with `unattached`.
    pub volumes: Option<Vec<String>>,
    /// The instance that each named volume ends attached to, or `nothing`.
    pub attached: BTreeMap<String, String>,
    /// The counts that page someone and are above 0. Left out, they are not checked.
    pub alarms: Option<Vec<String>>,
    /// The instances that end up held out. Left out, none may.
    pub held: Vec<String>,
    /// Text from the error of each rejected event. Left out, none may be rejected.
    pub rejected: Vec<String>,
    /// How many of Usher's hooks time out. Left out, none may.
    pub timed_out_hooks: Option<Count>,
    /// The most calls to ELB that the scenario may take.
    pub elb_calls: Option<Count>,
    /// When the last execution must have ended, from the start of the scenario.
    pub done_within: Option<Duration>,
    /// How many of the requests to the balancers fail: in all, or by cause.
    pub failed_requests: Option<ExpectedFailures>,
    /// In a seed: when its faults are injected, and what they excuse.
    pub faults: Option<FaultPeriod>,
    /// With `false`, the repeat check does not deliver the events again.
    pub repeat_events: Option<Flag>,
}

/// When a seed injects faults. At other times, Usher must start on every hook at once and finish
/// all its work.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FaultPeriod {
    pub(crate) from: Duration,
    pub(crate) until: Duration,
    /// A hook that opens in this time may time out or end before its drain, with an alarm.
    pub(crate) break_hooks: Option<Flag>,
}

impl FaultPeriod {
    pub(crate) fn overlaps(&self, from: std::time::Duration, until: std::time::Duration) -> bool {
        let [first, last] = [self.from, self.until].map(|it| std::time::Duration::from(it.0));
        first < last && until >= first && from <= last
    }

    pub(crate) fn excuses_hook(&self, opened: std::time::Duration) -> bool {
        self.break_hooks.is_some_and(|flag| flag.0) && self.overlaps(opened, opened)
    }
}
