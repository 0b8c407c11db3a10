//! `usher_shared::run`.

use std::collections::BTreeMap;
use std::fmt::{Debug, Display};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use usher_shared::model::{
    Aim, BalancerId, BalancerRef, Change, Difference, EnsureRequest, Failure, FrontId, Hold,
    HookAction, HookResult, Instance, Note, NoteKind, Place, Report, Request, Settings, Span,
    Standing, Target, Time, Warning, Workflow, Writer,
};
use usher_shared::run::{
    Ending, GroupPlan, HoldState, HookProgress, HookState, InstancePlan, Ledger, Missing, Patience,
    Plan, Progress, Run, Search, Seat, Source, Stage, StandbyJob, Verdict, VolumeJob, VolumePlan,
    Wanted, Writes, ZoneJob,
};

use crate::checks::{fields, implements, variants};

fields! {
    Ledger {
        changes: Vec<Change>,
        unanswered: Vec<Change>,
        inferred: Vec<Change>,
        serial: u32,
        warnings: Vec<Warning>,
        notes: Vec<Note>,
        noted: usize,
    }
}
implements! {
    Ledger: Clone + Debug + Default + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync
}
const _: fn(&mut Ledger, Time, NoteKind, &str) = Ledger::note;
const _: fn(&Ledger, usize) -> &[Note] = Ledger::notes_after;
const _: fn(&mut Ledger, Time, Change, bool) = Ledger::record;
const _: fn(&mut Ledger, Change) = Ledger::expect;

fields! {
    Run {
        version: u32,
        workflow: Workflow,
        execution: String,
        request: Option<Request>,
        ensure: Option<EnsureRequest>,
        started: Time,
        now: Time,
        stage: Stage,
        stage_began: Time,
        deadline: Time,
        overdue: bool,
        patience: Patience,
        queued: Span,
        awaiting: BTreeMap<String, Time>,
        announced: Option<Time>,
        hook: Option<HookProgress>,
        plan: Plan,
        ledger: Ledger,
        ending: Option<Ending>,
    }
}
implements! { Run: Clone + Debug + DeserializeOwned + PartialEq + Send + Serialize + Sync }
const _: fn(&Run) -> Report = Run::report;
const _: u32 = Run::VERSION;
const _: fn(Workflow, &str, &Value, Time) -> Run = Run::new;
const _: fn(&Run) -> Result<Request, Failure> = Run::request;
const _: fn(&Run) -> &str = Run::subject;
const _: fn(&Run) -> bool = Run::is_manual;
const _: fn(&Run) -> Option<&str> = Run::group;
const _: fn(&mut Run, Failure) = Run::fail;

fn run_saw(it: &mut Run, text: impl AsRef<str>) {
    Run::saw(it, text)
}

variants! { Ending { Skipped(String), Failed(Failure) } }
implements! { Ending: Clone + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync }

fields! { Patience { failures: u32, unavailable_since: Option<Time>, turn: Option<Time> } }
implements! {
    Patience: Clone + Copy + Debug + Default + DeserializeOwned + Eq + PartialEq + Send + Serialize
        + Sync
}

fields! {
    HookProgress {
        action: HookAction,
        state: HookState,
        heartbeat_timeout: Span,
        global_timeout: Option<Span>,
        last_heartbeat: Option<Time>,
        retry_heartbeat: Option<Time>,
        denials: u32,
        unanswered: bool,
    }
}
implements! {
    HookProgress: Clone + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync
}

variants! { HookState { Open, Released(HookResult), Ended } }
implements! {
    HookState: Clone + Copy + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync
}

fields! {
    Plan {
        settings: Settings,
        group: Option<GroupPlan>,
        instance: InstancePlan,
        aim: Option<Aim>,
        seen_generation: u64,
        seen_hold: Option<Hold>,
        seen_aim: Option<Aim>,
        unsettled_until: Time,
        trust_from: Time,
        generation: Option<u64>,
        wanted: Vec<Wanted>,
        search: Option<Search>,
        seats: Vec<Seat>,
        missing: Vec<Missing>,
        gone: Vec<Place>,
        found_on: Vec<Place>,
        volumes: VolumePlan,
        zones: Vec<ZoneJob>,
        standby: Option<StandbyJob>,
        settled: Option<Time>,
        withdrawals: Vec<Seat>,
        abandoning: bool,
        kept_since: Option<Time>,
        idle: Option<String>,
        group_updates: Writes,
        differences: Vec<Difference>,
        balancer_created: Option<Time>,
        balancer_writes: BTreeMap<String, Writes>,
        faults: Vec<Failure>,
    }
}
implements! {
    Plan: Clone + Debug + Default + DeserializeOwned + PartialEq + Send + Serialize + Sync
}

fields! {
    GroupPlan {
        name: String,
        attached: Vec<BalancerId>,
        grace_period: Span,
        other_hooks: Option<Span>,
    }
}
implements! {
    GroupPlan: Clone + Debug + Default + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync
}

fields! {
    InstancePlan {
        zone: String,
        vpc: Option<String>,
        address: Option<String>,
        down: bool,
        finished: bool,
        in_transit: bool,
        read_at: Time,
    }
}
implements! {
    InstancePlan: Clone + Debug + Default + DeserializeOwned + Eq + PartialEq + Send + Serialize
        + Sync
}
const _: fn(Option<&Instance>, Time) -> InstancePlan = InstancePlan::of;

fields! { Wanted { balancer: BalancerRef, source: Source, address: Option<String> } }
implements! { Wanted: Clone + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync }

variants! { Source { Named, Attached, Tagged, Recorded, Found } }
implements! {
    Source: Clone + Copy + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync
}

fields! { Missing { balancer: BalancerRef, failure: Failure } }
implements! { Missing: Clone + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync }

variants! {
    Search {
        Classic { marker: Option<String> },
        TargetGroups { marker: Option<String> },
        Asking { candidates: Vec<(BalancerId, String)>, next: Option<String> },
    }
}
implements! { Search: Clone + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync }

fields! {
    ZoneJob {
        front: FrontId,
        done: bool,
        due: Time,
        writes: Writes,
        before: Vec<String>,
        patience: Patience,
    }
}
implements! { ZoneJob: Clone + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync }

fields! { StandbyJob { writes: Writes, done: bool } }
implements! {
    StandbyJob: Clone + Debug + Default + DeserializeOwned + Eq + PartialEq + Send + Serialize
        + Sync
}

fields! {
    Seat {
        place: Place,
        address: Option<String>,
        vpc: Option<String>,
        front: Option<FrontId>,
        attached: bool,
        default_port: Option<u16>,
        by_hand: bool,
        writer: Writer,
        after_hook: bool,
        barred: Option<Failure>,
        time_to_pass: Span,
        draining: Span,
        progress: Progress,
        verdict: Option<Verdict>,
    }
}
implements! { Seat: Clone + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync }
const _: fn(&Seat) -> Option<&Failure> = Seat::failure;
const _: fn(&Seat, Option<u16>) -> Target = Seat::target;

variants! { Verdict { Succeeded, Skipped(String), Failed(Failure) } }
implements! { Verdict: Clone + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync }

fields! { Writes { count: u32, last: Option<Time> } }
implements! {
    Writes: Clone + Copy + Debug + Default + DeserializeOwned + Eq + PartialEq + Send + Serialize
        + Sync
}
const _: fn(&mut Writes, Time) = Writes::add;

fields! {
    Progress {
        due: Time,
        turn: Option<Time>,
        let_go: bool,
        looked: Time,
        writes: Writes,
        unchecked: bool,
        took_effect: bool,
        standing: Option<Standing>,
        standing_since: Time,
        evidence: String,
        patience: Patience,
    }
}
implements! {
    Progress: Clone + Debug + Default + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync
}
const _: fn(&mut Progress, Standing, &str, Time) -> bool = Progress::observe;

variants! {
    Stage {
        Resolve,
        AttachVolumes,
        EnableZone,
        Register,
        Withdraw,
        Deregister,
        ReleaseHook,
        VerifyHealthCheck,
        RegisterInService,
        EnsureBalancer,
        Report,
        ..
    }
}
implements! {
    Stage: Clone + Copy + Debug + DeserializeOwned + Display + Eq + Ord + PartialEq + PartialOrd
        + Send + Serialize + Sync
}

fields! {
    VolumePlan {
        jobs: BTreeMap<String, VolumeJob>,
        failure: Option<Failure>,
        hold: HoldState,
    }
}
implements! {
    VolumePlan: Clone + Debug + Default + DeserializeOwned + Eq + PartialEq + Send + Serialize
        + Sync
}

variants! { HoldState { Needless, Owed, Recorded } }
implements! {
    HoldState: Clone + Copy + Debug + Default + DeserializeOwned + Eq + PartialEq + Send + Serialize
        + Sync
}

fields! {
    VolumeJob {
        spent_tokens: u32,
        volume: Option<String>,
        seen: Time,
        written: Option<Time>,
        attaches: Writes,
        flags: Writes,
        over: bool,
    }
}
implements! {
    VolumeJob: Clone + Debug + Default + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync
}
