//! `usher_shared::model`: records.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use usher_shared::model::{
    Abandons, Activity, Aim, Attempt, Author, BalancerId, Change, Front, HealthPart, HistoryEntry,
    Hold, InstanceId, InstanceRecord, Intent, Journal, Lease, Membership, Note, NoteKind, Pauses,
    Place, Queue, Reading, Report, Reservation, Reservations, SharedVerdict, Sightings, Span,
    Standing, SweepCursor, Time, Trigger, Workflow, ZoneRecord,
};
use usher_shared::store::Item;

use crate::checks::{fields, implements, variants};

fields! { Pauses { all: Option<Time>, groups: BTreeMap<String, Time> } }
implements! {
    Pauses: Clone + Debug + Default + DeserializeOwned + Eq + Item<Id = ()> + PartialEq + Send
        + Serialize + Sync
}
const _: fn(&Pauses, Option<&str>) -> Option<Time> = Pauses::since;
const _: fn(&mut Pauses, Option<&str>, Time) = Pauses::pause;
const _: fn(&mut Pauses, Option<&str>) = Pauses::resume;

fields! { Abandons { executions: BTreeSet<String> } }
implements! {
    Abandons: Clone + Debug + Default + DeserializeOwned + Eq + Item<Id = str> + PartialEq + Send
        + Serialize + Sync
}
const _: usize = Abandons::MOST;

variants! {
    SweepCursor {
        Groups(Option<String>),
        Standalone(Option<String>),
        Records(Option<String>),
        Volumes(Option<String>),
    }
}
implements! {
    SweepCursor: Clone + Debug + Default + DeserializeOwned + Eq + Item<Id = ()> + PartialEq + Send
        + Serialize + Sync
}

fields! { Reading { reader: String, began: Time, promised: bool, at: Time, answer: Value } }
implements! {
    Reading: Clone + Debug + Default + DeserializeOwned + Item<Id = str> + PartialEq + Send
        + Serialize + Sync
}

fields! { HealthPart { at: Time, of: u64, verdicts: Vec<SharedVerdict> } }
implements! {
    HealthPart: Clone + Debug + Default + DeserializeOwned + Eq + Item<Id = (BalancerId, u64)>
        + PartialEq + Send + Serialize + Sync
}

fields! {
    SharedVerdict {
        standing: Standing,
        evidence: String,
        targets: Vec<(String, Option<u16>)>,
    }
}
implements! {
    SharedVerdict: Clone + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync
}

fields! { Sightings { last_seen: BTreeMap<String, Time> } }
implements! {
    Sightings: Clone + Debug + Default + DeserializeOwned + Eq + Item<Id = BalancerId> + PartialEq
        + Send + Serialize + Sync
}

variants! { Queue { ClassicWrites, TargetGroupWrites, Retries(&'static str) } }
implements! { Queue: Clone + Copy + Debug + Eq + PartialEq + Send + Sync }
const _: [Queue; 3] = Queue::RETRIES;
const _: fn(Queue) -> &'static str = Queue::name;

fields! {
    InstanceRecord {
        group: Option<String>,
        generation: u64,
        intent: Option<Intent>,
        earlier_intents: Vec<Intent>,
        memberships: Vec<Membership>,
        hold: Option<Hold>,
        taken_from: Vec<Place>,
        last_write: Option<Time>,
        authors: Vec<Author>,
        repairs: BTreeSet<Time>,
        runs: BTreeMap<String, Activity>,
    }
}
implements! {
    InstanceRecord: Clone + Debug + Default + DeserializeOwned + Eq + Item<Id = InstanceId>
        + PartialEq + Send + Serialize + Sync
}
const _: &str = InstanceRecord::PARTITION;

variants! { Aim { In, Out, Leaving } }
implements! {
    Aim: Clone + Copy + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync
}

fields! { Intent { aim: Aim, at: Time, workflow: Workflow, trigger: Trigger, places: Vec<Place> } }
implements! { Intent: Clone + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync }

fields! {
    Membership {
        place: Place,
        address: Option<String>,
        by_hand: bool,
        restored: bool,
        registered: bool,
    }
}
implements! {
    Membership: Clone + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync
}

fields! { Hold { since: Time, execution: String, places: Option<Vec<Place>> } }
implements! { Hold: Clone + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync }

fields! {
    Activity {
        workflow: Workflow,
        generation: u64,
        since: Time,
        seen: Time,
        waiting_for: Option<String>,
        deadline: Option<Time>,
        attempts: Vec<Attempt>,
    }
}
implements! {
    Activity: Clone + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync
}
const _: Span = Activity::SILENCE;
const _: fn(&Activity, Time) -> bool = Activity::is_alive;

fields! { Attempt { serial: u32, change: Change } }
implements! { Attempt: Clone + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync }

fields! { Author { execution: String, changes: Vec<Change>, at: Time } }
implements! { Author: Clone + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync }

fields! { Note { at: Time, kind: NoteKind, text: String } }
implements! { Note: Clone + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync }

variants! { NoteKind { Saw, Did, Warning } }
implements! {
    NoteKind: Clone + Copy + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync
}

fields! {
    HistoryEntry {
        started: Time,
        ended: Time,
        trigger: Trigger,
        notes: Vec<Note>,
        report: Report,
    }
}
implements! {
    HistoryEntry: Clone + Debug + DeserializeOwned + Eq + Item<Id = (InstanceId, Time, String)>
        + PartialEq + Send + Serialize + Sync
}
const _: fn(&InstanceId) -> String = HistoryEntry::partition;

fields! { ZoneRecord { seen: BTreeMap<String, Time>, lease: Option<Lease> } }
implements! {
    ZoneRecord: Clone + Debug + Default + DeserializeOwned + Eq + Item<Id = Front> + PartialEq
        + Send + Serialize + Sync
}

fields! { Lease { holder: String, until: Time } }
implements! { Lease: Clone + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync }

fields! { Reservations { removals: BTreeMap<String, Reservation> } }
implements! {
    Reservations: Clone + Debug + Default + DeserializeOwned + Eq + Item<Id = BalancerId>
        + PartialEq + Send + Serialize + Sync
}

fields! { Reservation { instance: String, until: Time } }
implements! {
    Reservation: Clone + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync
}

fields! { Journal { attempts: Vec<Attempt> } }
implements! {
    Journal: Clone + Debug + Default + DeserializeOwned + Eq + Item<Id = str> + PartialEq + Send
        + Serialize + Sync
}
