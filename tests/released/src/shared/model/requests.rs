//! `usher_shared::model`: requests.

use std::fmt::{Debug, Display};

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use usher_shared::model;
use usher_shared::model::tags::Tags;
use usher_shared::model::{
    BalancerRef, ClassicSpec, Difference, EnsureRequest, Failure, Feature, GroupSpec, HealthChecks,
    HookAction, HookResult, InstanceId, InstanceSpec, Mode, Request, Settings, Span, Subject,
    TagProblems, Transition, Trigger, VolumeSpec, Warning, Workflow,
};

use crate::checks::{fields, implements, variants};

const _: fn(&str) -> Result<Span, String> = model::timeout;

fields! { EnsureRequest { subject: Subject, timeout: Option<Span>, force: bool, dry_run: bool } }
implements! {
    EnsureRequest: Clone + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync
}

variants! {
    Subject {
        Group(GroupSpec),
        Instance(InstanceSpec),
        ClassicLoadBalancer(Box<ClassicSpec>),
    }
}
implements! { Subject: Clone + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync }
const _: fn(&Subject) -> &str = Subject::name;

fields! {
    GroupSpec {
        name: String,
        health_checks: Option<HealthChecks>,
        grace_period: Option<Span>,
    }
}
implements! {
    GroupSpec: Clone + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync
}

fields! {
    InstanceSpec {
        id: InstanceId,
        subnet: Option<String>,
        zone: Option<String>,
        image: Option<String>,
        key: Option<String>,
        instance_type: Option<String>,
        volumes: Vec<VolumeSpec>,
    }
}
implements! {
    InstanceSpec: Clone + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync
}

fields! { Difference { field: String, actual: Option<String>, wanted: String } }
implements! {
    Difference: Clone + Debug + DeserializeOwned + Display + Eq + JsonSchema + PartialEq + Send
        + Serialize + Sync
}
const _: fn(&str, Option<&str>, Option<&str>) -> Option<Difference> = Difference::between;

variants! { Feature { AllowHealthCheckFix, AllowVolumes, AllowBalancers } }
implements! {
    Feature: Clone + Copy + Debug + DeserializeOwned + Eq + JsonSchema + Ord + PartialEq
        + PartialOrd + Send + Serialize + Sync
}
const _: [Feature; 3] = Feature::ALL;

variants! { Workflow { Launch, Terminate, Register, Deregister, Ensure } }
implements! {
    Workflow: Clone + Copy + Debug + DeserializeOwned + Display + Eq + From<Transition> + JsonSchema
        + Ord + PartialEq + PartialOrd + Send + Serialize + Sync
}
const _: [Workflow; 5] = Workflow::ALL;
const _: fn(Workflow) -> &'static str = Workflow::name;
const _: fn(Workflow) -> Option<Transition> = Workflow::transition;

variants! { Trigger { Manual, Hook, StateChange, Spot, Sweep } }
implements! {
    Trigger: Clone + Copy + Debug + DeserializeOwned + Display + Eq + JsonSchema + PartialEq + Send
        + Serialize + Sync
}

fields! {
    Request {
        instance: InstanceId,
        trigger: Trigger,
        hook: Option<HookAction>,
        balancers: Vec<BalancerRef>,
        enable_zone: Option<bool>,
        wait: bool,
        grace: Option<Span>,
        timeout: Option<Span>,
        min_healthy: Option<u32>,
        force: bool,
        dry_run: bool,
    }
}
implements! { Request: Clone + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync }
const _: usize = Request::MOST_BALANCERS;
const _: fn(InstanceId, Trigger) -> Request = Request::new;
const _: fn(&Request) -> bool = Request::is_manual;

variants! { Mode { Enforce, Observe, Off } }
implements! {
    Mode: Clone + Copy + Debug + Default + DeserializeOwned + Eq + PartialEq + Send + Serialize
        + Sync
}

fields! {
    Settings {
        managed_by: Option<String>,
        mode: Mode,
        balancers: Vec<BalancerRef>,
        enable_zone: bool,
        register_timeout: Option<Span>,
        drain_timeout: Option<Span>,
        grace: Option<Span>,
        health_gate: bool,
        on_unhealthy: HookResult,
        min_healthy: u32,
        health_checks: Option<HealthChecks>,
        fix_health_checks: bool,
        volumes: Vec<VolumeSpec>,
        unreadable_volume: Option<Failure>,
        on_volume_failure: HookResult,
    }
}
implements! {
    Settings: Clone + Debug + Default + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync
}
const _: fn(&Tags, &str) -> (Settings, TagProblems) = Settings::read;

fields! { TagProblems { invalid: Vec<Failure>, warnings: Vec<Warning> } }
implements! { TagProblems: Clone + Debug + Default + Eq + PartialEq + Send + Sync }
