//! What happened when a scenario was played.

pub(crate) mod usage;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Deref;
use std::time::Duration;

use usher_shared::metrics::Metric;
use usher_shared::model::{Failure, InstanceRecord, NoteKind, Report, Request, Time, Trigger};
use usher_shared::run::{Run, Stage};
use usher_shared::store::Store;
use usher_shared::sweep::SweepReport;
use usher_sim::{Call, Change, Removal, Service, Snapshot, Traffic};

use crate::Meters;

/// A [`Played`], with what its requests came to and what the invariants are judged from.
pub struct Playback {
    pub played: Played,
    pub traffic: Traffic,
    /// How long it took to come to rest.
    pub(crate) lasted: Duration,
    pub(crate) first_account: Snapshot,
    pub(crate) changes: Vec<Change>,
    /// One for each execution.
    pub(crate) details: Vec<Details>,
    pub(crate) alarms: Vec<Alarm>,
}

impl Deref for Playback {
    type Target = Played;

    fn deref(&self) -> &Played {
        &self.played
    }
}

/// What Step Functions knows of an execution, whatever its report says.
#[derive(Clone)]
pub(crate) struct Details {
    pub started_by: StartedBy,
    pub request: Option<Request>,
    /// The execution that this one redrives, or else itself.
    pub first: usize,
    /// It ended with no report of its own.
    pub stopped: bool,
    pub crashed: bool,
    pub out_of_retries: Option<Stage>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum StartedBy {
    Person,
    Event,
    Sweep,
}

/// One of the stack's alarms went off.
#[derive(Clone)]
pub(crate) struct Alarm {
    /// `None` for one that reads a metric of AWS's own.
    pub metric: Option<Metric>,
    pub execution: Option<usize>,
}

pub struct Played {
    /// In the order that they started.
    pub executions: Vec<Execution>,
    pub timeline: Vec<Moment>,
    pub calls: Vec<Call>,
    /// The execution behind each call.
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
    /// The table as it stood.
    pub store: Store,
    pub records: Vec<(String, InstanceRecord)>,
    /// The clock as it stood.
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

#[derive(Clone)]
pub struct Moment {
    pub at: Duration,
    pub what: Happening,
}

#[derive(Clone)]
pub enum Happening {
    Narration(String),
    Account {
        source: String,
        text: String,
    },
    Ignored(String),
    Rejected(Failure),
    Started(String),
    Note(NoteKind, String),
    Swept(SweepReport),
    /// An index into the executions.
    Ended(usize),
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
        self.timeline.iter().filter_map(|moment| match &moment.what {
            Happening::Rejected(failure) => Some(failure),
            _ => None,
        })
    }
}

/// A time since the start, as `1:02:03`.
pub fn time_of(at: Duration) -> String {
    let seconds = at.as_secs();
    format!("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}

pub(crate) fn is_heartbeat(call: &Call) -> bool {
    call.action == "RecordLifecycleActionHeartbeat"
}

/// The writes that the account accepted, in order, without heartbeats.
pub(crate) fn writes(calls: &[Call]) -> Vec<String> {
    let writes = calls.iter().filter(|call| call.write && call.applied && !is_heartbeat(call));
    writes.map(Call::summary).collect()
}
