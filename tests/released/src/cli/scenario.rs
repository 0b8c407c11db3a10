//! `elb_usher::scenario`.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;
use std::sync::Arc;

use chrono::{DateTime, Utc};
use elb_usher::scenario;
use elb_usher::scenario::{
    Cue, Deed, Execution, Expect, Happening, Meters, Moment, PlatformSpec, Played, Scenario, Usage,
};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use usher_shared::input::{Count, Duration, Flag};
use usher_shared::metrics::Metric;
use usher_shared::model::{Failure, Feature, InstanceRecord, NoteKind, Report, Time, Trigger};
use usher_shared::run::Run;
use usher_shared::store::Store;
use usher_shared::sweep::SweepReport;
use usher_sim::spec::{AccountSpec, Action, Rate};
use usher_sim::{Call, Clock, Removal, Sim, Snapshot};

use crate::checks::{fields, implements, variants};

fn all_built_in() -> impl Iterator<Item = (&'static str, &'static [u8])> {
    scenario::all_built_in()
}

const _: fn(&str) -> Option<&'static [u8]> = scenario::built_in;
const _: fn(&str) -> Failure = scenario::unknown;
const _: fn(&Scenario) -> Result<Played, Failure> = scenario::play;
const _: fn(&Scenario, &dyn Fn(usize, usize)) -> Result<Played, Failure> = scenario::play_watched;
const _: fn(u64) -> Value = scenario::from_seed;

fields! {
    Expect {
        reports: Option<Vec<_>>,
        writes: Option<Vec<String>>,
        balancers: BTreeMap<String, BTreeMap<String, String>>,
        healthy: BTreeMap<String, Count>,
        zones: BTreeMap<String, Vec<String>>,
        instances: BTreeMap<String, String>,
        sizes: BTreeMap<String, [u32; 3]>,
        health_check_types: BTreeMap<String, String>,
        volumes: Option<Vec<String>>,
        alarms: Option<Vec<String>>,
        held: Vec<String>,
        rejected: Vec<String>,
        timed_out_hooks: Option<Count>,
        elb_calls: Option<Count>,
        done_within: Option<Duration>,
    }
}
implements! { Expect: Default + DeserializeOwned + JsonSchema + Send + Sync }
const _: fn(&Expect, &Played) -> Vec<String> = Expect::unmet;

fields! {
    Scenario {
        title: String,
        about: Option<String>,
        account: AccountSpec,
        parameters: Vec<Feature>,
        platform: PlatformSpec,
        script: Vec<Cue>,
        expect: Expect,
        seed: Option<u64>,
    }
}
implements! { Scenario: Send + Sync }
const _: fn(&[u8]) -> Result<Scenario, Failure> = Scenario::read;
const _: fn(u64) -> Result<Scenario, Failure> = Scenario::seeded;
const _: fn(&Scenario, &Played) -> Vec<String> = Scenario::unmet;
const _: fn(&Scenario, DateTime<Utc>, Arc<dyn Clock>) -> Result<Sim, Failure> =
    Scenario::open_account;

fn scenario_cues_for_usher(it: &Scenario) -> impl Iterator<Item = &Cue> {
    Scenario::cues_for_usher(it)
}

fields! {
    Cue {
        at: std::time::Duration,
        say: Option<String>,
        account: Option<Action>,
        usher: Option<Deed>,
    }
}
implements! { Cue: Clone + Send + Sync }
const _: fn(&Cue) -> Value = Cue::to_json;

variants! {
    Deed {
        Register(Value),
        Deregister(Value),
        Ensure(Value),
        Event(Value),
        Sweep { dry_run: Option<Flag>, time_limit: Option<Duration> },
        Pause { group: Option<String> },
        Resume { group: Option<String> },
        Abort { instance: String },
        DenyExecutions {},
        TableDown { lasts: Duration },
        Turmoil { seed: u64, lasts: Duration, crash: f64, table: f64 },
        Crash { function: String, times: Option<Count>, after_working: Option<Flag> },
        ..
    }
}
implements! { Deed: Clone + Debug + DeserializeOwned + JsonSchema + Send + Serialize + Sync }

fields! {
    PlatformSpec {
        call_ms: Option<Count>,
        table_ms: Option<Count>,
        lambda_concurrency: Option<Count>,
        starts: Option<Rate>,
        transitions: Option<Rate>,
        table_reads: Option<Rate>,
        table_writes: Option<Rate>,
    }
}
implements! { PlatformSpec: Clone + Debug + Default + DeserializeOwned + JsonSchema + Send + Sync }

fields! {
    Played {
        executions: Vec<Execution>,
        timeline: Vec<Moment>,
        calls: Vec<Call>,
        callers: Vec<Option<usize>>,
        other_calls: BTreeSet<(String, String)>,
        stored: BTreeMap<String, String>,
        states: BTreeMap<String, Run>,
        meters: Meters,
        removals: Vec<Removal>,
        metrics: BTreeMap<Metric, u64>,
        account: Snapshot,
        store: Store,
        records: Vec<(String, InstanceRecord)>,
        now: Time,
        faults: Vec<String>,
    }
}
implements! { Played: Send + Sync }
const _: fn(&Played) -> Vec<String> = Played::writes;
const _: fn(&Played) -> std::time::Duration = Played::done_after;
const _: fn(&Played) -> usize = Played::elb_calls;

fn played_calls_of(it: &Played, execution: usize) -> impl Iterator<Item = &Call> {
    Played::calls_of(it, execution)
}

fn played_rejections(it: &Played) -> impl Iterator<Item = &Failure> {
    Played::rejections(it)
}

fields! {
    Execution {
        started: std::time::Duration,
        ended: std::time::Duration,
        trigger: Trigger,
        report: Report,
        history_events: usize,
        largest_state: usize,
    }
}
implements! { Execution: Clone + Send + Sync }

fields! { Moment { at: std::time::Duration, what: Happening } }
implements! { Moment: Clone + Send + Sync }

variants! {
    Happening {
        Narration(String),
        Account { source: String, text: String },
        Ignored(String),
        Rejected(Failure),
        Started(String),
        Note(NoteKind, String),
        Swept(SweepReport),
        Ended(usize),
    }
}
implements! { Happening: Clone + Send + Sync }

fields! {
    Meters {
        invocations: u64,
        refused_invocations: u64,
        invocation_ms: u64,
        transitions: u64,
        table_read_units: u64,
        table_write_units: u64,
        throttled_table_calls: u64,
        ..
    }
}
implements! { Meters: Clone + Debug + Default + Send + Serialize + Sync }

fields! {
    Usage {
        done_after_seconds: f64,
        executions: usize,
        elb_calls: usize,
        auto_scaling_calls: usize,
        ec2_calls: usize,
        throttled_calls: usize,
        heartbeats: usize,
        timed_out_hooks: usize,
        history_events: usize,
        largest_state_bytes: usize,
        meters: Meters,
        own_seconds: f64,
    }
}
implements! { Usage: Debug + Send + Serialize + Sync }
const _: fn(&Played) -> Usage = Usage::of;
