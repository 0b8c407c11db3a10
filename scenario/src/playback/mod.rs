//! What happened when a scenario was played.

pub(crate) mod rollouts;
pub(crate) mod timeline;
pub(crate) mod usage;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Deref;
use std::time::Duration;

use usher_shared::execution::Function;
use usher_shared::execution::Stage;
use usher_shared::metrics::Metric;
use usher_shared::model::{Failure, InstanceRecord, Report, Request, Time, Trigger};
use usher_shared::run::Run;
use usher_shared::store::Store;
use usher_sim::{Call, Change, GroupSettings, Removal, Service, Snapshot, Traffic};

use crate::stack::batches::{Sharers, moved_targets};
use crate::{Meters, Rollout, TimelineEntry, TimelineEvent};

/// A [`Played`], with the client traffic and the extra records that the invariants need.
pub struct Playback {
    pub played: Played,
    pub traffic: Traffic,
    /// In the order that they started.
    pub rollouts: Vec<Rollout>,
    pub groups: BTreeMap<String, GroupSettings>,
    /// The `detail` of each notification's event, in order.
    pub notifications: Vec<serde_json::Value>,
    /// The simulated time until nothing more was due to happen.
    pub(crate) lasted: Duration,
    pub(crate) initial_account: Snapshot,
    pub(crate) changes: Vec<Change>,
    /// One for each execution.
    pub(crate) details: Vec<ExecutionDetails>,
    pub(crate) alarms: Vec<Alarm>,
    pub(crate) sharers: Sharers,
}

impl Playback {
    /// The execution that made a call, and those that it also made the call for.
    pub(crate) fn made_for(&self, call: usize) -> impl Iterator<Item = usize> {
        let sharers = self.sharers.get(&call).into_iter().flat_map(BTreeMap::values);
        self.callers[call].into_iter().chain(sharers.copied())
    }

    /// Of those, the one about `instance`, or else the caller.
    pub(crate) fn made_for_instance(&self, call: usize, instance: &str) -> Option<usize> {
        let is_about = |it: &usize| {
            self.details[*it].request.as_ref().is_some_and(|it| it.instance.as_str() == instance)
        };
        self.made_for(call).find(is_about).or(self.callers[call])
    }
}

impl Deref for Playback {
    type Target = Played;

    fn deref(&self) -> &Played {
        &self.played
    }
}

/// What the player itself saw of an execution, independently of the execution's report.
#[derive(Clone)]
pub(crate) struct ExecutionDetails {
    pub started_by: StartedBy,
    pub request: Option<Request>,
    /// The index of the original execution if this is a redrive, and otherwise its own index.
    pub first: usize,
    /// It was stopped, or hit a limit, before it could write a report.
    pub stopped: bool,
    pub crashed: bool,
    pub out_of_retries: Option<Stage>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum StartedBy {
    Manual,
    Event,
    Sweep,
    Roll,
}

/// One of the stack's alarms went off.
#[derive(Clone)]
pub(crate) struct Alarm {
    /// `None` for an alarm on one of AWS's metrics, such as the length of the dead-letter queue.
    pub metric: Option<Metric>,
    pub execution: Option<usize>,
}

pub struct Played {
    /// In the order that they started.
    pub executions: Vec<Execution>,
    pub timeline: Vec<TimelineEntry>,
    pub calls: Vec<Call>,
    /// For each of `calls`, the index of the execution that made it.
    pub callers: Vec<Option<usize>>,
    /// Each function's calls to the table and to Step Functions, as IAM names them.
    pub other_calls: BTreeSet<(String, String)>,
    /// The longest body that was written for each kind of item.
    pub stored: BTreeMap<String, String>,
    /// The first state that each workflow's stages returned.
    pub states: BTreeMap<String, Run>,
    pub meters: Meters,
    pub removals: Vec<Removal>,
    /// The highest value that each metric had.
    pub metrics: BTreeMap<Metric, u64>,
    pub account: Snapshot,
    /// The DynamoDB table when the script had ended.
    pub store: Store,
    pub records: Vec<(String, InstanceRecord)>,
    /// The time when the script had ended.
    pub now: Time,
    /// The limits of AWS and the invariants that were broken, and what the repeat check found.
    pub faults: Vec<String>,
}

#[derive(Clone)]
pub struct Execution {
    pub started: Duration,
    pub ended: Duration,
    pub trigger: Trigger,
    pub report: Report,
    /// How long its history in Step Functions would be.
    pub history_events: usize,
    /// The size in bytes of the largest state that it carried.
    pub largest_state: usize,
}

impl Played {
    pub fn writes(&self) -> Vec<String> {
        writes(&self.calls)
    }

    pub fn calls_of(&self, execution: usize) -> impl Iterator<Item = &Call> {
        self.calls
            .iter()
            .zip(&self.callers)
            .filter(move |(_, by)| **by == Some(execution))
            .map(|(call, _)| call)
    }

    /// When the last execution ended.
    pub fn done_after(&self) -> Duration {
        self.executions.iter().map(|execution| execution.ended).max().unwrap_or_default()
    }

    pub fn elb_calls(&self) -> usize {
        self.calls
            .iter()
            .filter(|call| matches!(call.service, Service::Elb | Service::ElbV2))
            .count()
    }

    pub fn rejections(&self) -> impl Iterator<Item = &Failure> {
        self.timeline.iter().filter_map(|entry| match &entry.what {
            TimelineEvent::Rejected(failure) => Some(failure),
            _ => None,
        })
    }
}

pub(crate) fn is_heartbeat(call: &Call) -> bool {
    call.action == "RecordLifecycleActionHeartbeat"
}

/// Whether it writes the tags in which `roll` or `replace` keeps its progress.
fn is_progress(call: &Call) -> bool {
    ["CreateOrUpdateTags", "DeleteTags"].contains(&&*call.action)
}

/// The writes that the account accepted, in order, without heartbeats and progress tags.
pub(crate) fn writes(calls: &[Call]) -> Vec<String> {
    let writes = calls
        .iter()
        .filter(|call| call.write && call.applied && !is_heartbeat(call) && !is_progress(call));
    writes.flat_map(summaries).collect()
}

/// One line for each target of a call, so that the lines do not depend on who shared a call.
fn summaries(call: &Call) -> Vec<String> {
    let (summary, ids) = (call.summary(), moved_targets(call));
    // `ensure` shares no call, and names all of a balancer's instances in its own.
    if ids.len() < 2 || call.caller == Function::EnsureBalancer.name() {
        return vec![summary];
    }
    let words = Vec::from_iter(summary.split(' '));
    let (action_and_balancer, targets) = words.split_at(2);
    let of = |id: &str| {
        let is_its =
            |word: &&&str| **word == id || word.rsplit_once(':').is_some_and(|(it, _)| it == id);
        Vec::from_iter(action_and_balancer.iter().chain(targets.iter().filter(is_its)).copied())
            .join(" ")
    };
    ids.into_iter().map(of).collect()
}
