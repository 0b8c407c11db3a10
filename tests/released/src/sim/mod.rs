//! `usher_sim`.

mod spec;

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::hash::Hash;
use std::sync::Arc;
use std::time::Duration;

use aws_smithy_runtime_api::client::http::SharedHttpClient;
use chrono::{DateTime, Utc};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::net::TcpListener;
use usher_sim::spec::Rate;
use usher_sim::{
    AccountSpec, Action, BalancerSnapshot, Bucket, Call, Clock, Event, Facts, GroupSnapshot,
    HookSnapshot, InstanceSnapshot, ManualClock, Note, Removal, Service, Sim, Snapshot, Span,
    SpecError, TokioClock, VolumeSnapshot,
};

use crate::checks::{fields, implements, sendable, variants};

implements! { dyn Clock: Send + Sync }
const _: fn(Action) -> usher_sim::spec::Action = std::convert::identity;
const _: fn(Facts) -> usher_sim::spec::Facts = std::convert::identity;
const _: fn(AccountSpec) -> usher_sim::spec::AccountSpec = std::convert::identity;
const _: fn(SpecError) -> usher_sim::spec::SpecError = std::convert::identity;
const _: fn(Span) -> usher_sim::spec::Span = std::convert::identity;

async fn serve(
    sim: Sim,
    listener: TcpListener,
    manual_clock: Option<Arc<ManualClock>>,
) -> std::io::Result<()> {
    sendable(usher_sim::serve(sim, listener, manual_clock)).await
}

implements! { Bucket: Debug + Send + Sync }
const _: fn(Rate) -> Bucket = Bucket::new;
const _: fn(&mut Bucket, Duration) -> bool = Bucket::has_token;
const _: fn(&mut Bucket, u32) -> Duration = Bucket::take;

implements! { TokioClock: Clock + Clone + Copy + Debug + Send + Sync }
const _: fn() -> TokioClock = TokioClock::start;

implements! { ManualClock: Clock + Debug + Default + Send + Sync }
const _: fn(&ManualClock, Duration) = ManualClock::advance_to;

variants! { Service { Ec2, AutoScaling, Elb, ElbV2 } }
implements! {
    Service: Clone + Copy + Debug + DeserializeOwned + Eq + Hash + JsonSchema + Ord + PartialEq
        + PartialOrd + Send + Serialize + Sync
}

fields! {
    Call {
        at: Duration,
        caller: String,
        service: Service,
        action: String,
        params: BTreeMap<String, String>,
        write: bool,
        applied: bool,
        changed: bool,
        error: Option<String>,
        ..
    }
}
implements! { Call: Clone + Debug + PartialEq + Send + Serialize + Sync }
const _: fn(&Call) -> String = Call::summary;
const _: fn(&Call) -> String = Call::iam_action;

fields! { Event { at: Duration, payload: Value } }
implements! { Event: Clone + Debug + PartialEq + Send + Serialize + Sync }

fields! { Note { at: Duration, source: String, text: String } }
implements! { Note: Clone + Debug + Eq + PartialEq + Send + Serialize + Sync }

fields! {
    Removal {
        at: Duration,
        balancer: String,
        target: String,
        caller: Option<String>,
        was_healthy: bool,
        healthy_left: usize,
    }
}
implements! { Removal: Clone + Debug + Eq + PartialEq + Send + Serialize + Sync }

implements! { Sim: Clone + Debug + Send + Sync }
const _: fn(&AccountSpec, DateTime<Utc>, Arc<dyn Clock>) -> Result<Sim, SpecError> = Sim::new;
const _: fn(&Sim, &Action) -> Result<(), SpecError> = Sim::apply;
const _: fn(&Sim, Duration, Action) = Sim::schedule;
const _: fn(&Sim) -> Vec<SpecError> = Sim::script_errors;
const _: fn(&Sim) -> Option<Duration> = Sim::next_change;
const _: fn(&Sim) -> Vec<Event> = Sim::take_events;
const _: fn(&Sim) -> Vec<Call> = Sim::calls;
const _: fn(&Sim, usize) -> Vec<Call> = Sim::calls_since;
const _: fn(&Sim) -> Vec<Note> = Sim::notes;
const _: fn(&Sim, usize) -> Vec<Note> = Sim::notes_since;
const _: fn(&Sim) -> Vec<Removal> = Sim::removals;
const _: fn(&Sim) -> BTreeMap<String, usize> = Sim::fewest_healthy;
const _: fn(&Sim) -> Snapshot = Sim::snapshot;
const _: fn(&Sim) -> Duration = Sim::now;
const _: fn(&Sim) -> String = Sim::region;
const _: fn(&Sim) -> String = Sim::account_id;
const _: fn(&Sim) -> SharedHttpClient = Sim::http_client;

async fn sim_changed(it: &Sim) {
    sendable(Sim::changed(it)).await
}

fields! {
    Snapshot {
        instances: BTreeMap<String, InstanceSnapshot>,
        balancers: BTreeMap<String, BalancerSnapshot>,
        zones: BTreeMap<String, Vec<String>>,
        groups: BTreeMap<String, GroupSnapshot>,
        open_hooks: Vec<HookSnapshot>,
        timed_out_hooks: Vec<HookSnapshot>,
        volumes: BTreeMap<String, VolumeSnapshot>,
    }
}
implements! { Snapshot: Clone + Debug + Eq + PartialEq + Send + Serialize + Sync }

fields! {
    InstanceSnapshot {
        state: String,
        zone: String,
        address: Option<String>,
        group: Option<String>,
        lifecycle: Option<String>,
        hooks: Vec<String>,
    }
}
implements! { InstanceSnapshot: Clone + Debug + Eq + PartialEq + Send + Serialize + Sync }

fields! { BalancerSnapshot { targets: BTreeMap<String, String> } }
implements! { BalancerSnapshot: Clone + Debug + Eq + PartialEq + Send + Serialize + Sync }

fields! {
    GroupSnapshot {
        min: u32,
        max: u32,
        desired: u32,
        health_check_type: String,
        grace: u64,
    }
}
implements! { GroupSnapshot: Clone + Debug + Eq + PartialEq + Send + Serialize + Sync }

fields! { HookSnapshot { group: String, hook: String, instance: String } }
implements! { HookSnapshot: Clone + Debug + Eq + PartialEq + Send + Serialize + Sync }

fields! {
    VolumeSnapshot {
        state: String,
        zone: String,
        size: u32,
        volume_type: String,
        instance: Option<String>,
        device: Option<String>,
        delete_on_termination: bool,
        tags: BTreeMap<String, String>,
    }
}
implements! { VolumeSnapshot: Clone + Debug + Eq + PartialEq + Send + Serialize + Sync }
