//! What happened when a scenario was played.

use std::time::Duration;

use usher_shared::model::{Failure, InstanceRecord, NoteKind, Report, Time};
use usher_shared::store::Store;
use usher_sim::{Call, Service, Snapshot};

pub struct Played {
    /// In the order that they started.
    pub executions: Vec<Execution>,
    pub timeline: Vec<Moment>,
    pub calls: Vec<Call>,
    pub account: Snapshot,
    /// The table as it stood.
    pub store: Store,
    pub records: Vec<(String, InstanceRecord)>,
    /// The clock as it stood.
    pub now: Time,
    /// What went wrong with the playing itself, or with running it all again.
    pub faults: Vec<String>,
}

#[derive(Clone)]
pub struct Execution {
    pub started: Duration,
    pub ended: Duration,
    pub report: Report,
    /// How many times a function was invoked.
    pub invocations: usize,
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
    /// An index into the executions.
    Ended(usize),
}

impl Played {
    pub fn writes(&self) -> Vec<String> {
        writes(&self.calls)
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

/// The writes that the account accepted, in order, without heartbeats.
pub(super) fn writes(calls: &[Call]) -> Vec<String> {
    let writes = calls.iter().filter(|call| {
        call.write && call.applied && call.action != "RecordLifecycleActionHeartbeat"
    });
    writes.map(Call::summary).collect()
}
