//! `usher_shared::model`: reports.

use std::error::Error;
use std::fmt::{Debug, Display};

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use usher_shared::aws::AwsError;
use usher_shared::model::{
    BalancerReport, Change, Class, Code, Difference, Failure, HookReport, HookResult, Outcome,
    Report, Target, Warning, WarningCode, Workflow, Writer,
};
use usher_shared::steps::Trouble;

use crate::checks::{fields, implements, variants};

variants! {
    Code {
        InstanceUnhealthy,
        NotApplied,
        VolumeFailed,
        Rejected,
        Interrupted,
        Superseded,
        Internal,
        InvalidInput,
        ZoneNotEnabled,
        InstanceNotFound,
        InstanceNotRunning,
        InstanceHeld,
        GroupNotFound,
        BalancerNotFound,
        BalancerNotInUse,
        ListenerConflict,
        NotManaged,
        Paused,
        ManagedByStack,
        BelowMinHealthy,
        StandbyRefused,
        StackNotFound,
        GroupDeleting,
        RequiresReplacement,
        RequiresStop,
        DeviceInUse,
        WouldReplaceInstances,
        FeatureDisabled,
        TimedOut,
        AccessDenied,
        AwsUnavailable,
        ..
    }
}
implements! {
    Code: Clone + Copy + Debug + DeserializeOwned + Display + Eq + JsonSchema + PartialEq + Send
        + Serialize + Sync
}
const _: fn(Code) -> Class = Code::class;

fn code_because(it: Code, message: impl AsRef<str>, next: impl AsRef<str>) -> Failure {
    Code::because(it, message, next)
}

variants! { Class { Failed, BadInput, Refused, Deadline, Aws } }
implements! { Class: Clone + Copy + Debug + Eq + PartialEq + Send + Sync }

fields! { Failure { code: Code, message: String, next: String } }
implements! {
    Failure: Clone + Debug + DeserializeOwned + Display + Eq + Error + From<AwsError>
        + From<Trouble> + JsonSchema + PartialEq + Send + Serialize + Sync
}
implements! { Trouble: From<Failure> }

fn failure_invalid(message: impl AsRef<str>) -> Failure {
    Failure::invalid(message)
}

fn failure_internal(message: impl AsRef<str>) -> Failure {
    Failure::internal(message)
}

variants! {
    WarningCode {
        AbandonBrake,
        AddressReused,
        BalancerGone,
        BalancerNotInUse,
        DeadlineShortened,
        Forced,
        HealthCheckTypeMismatch,
        HealthCheckTypeUnverified,
        HeartbeatFailed,
        HookEnded,
        InvalidTag,
        MisspeltTag,
        NoEffect,
        NotRecorded,
        ReplacementNotServing,
        ShortTimeout,
        Unconfirmed,
        ..
    }
}
implements! {
    WarningCode: Clone + Copy + Debug + DeserializeOwned + Eq + JsonSchema + PartialEq + Send
        + Serialize + Sync
}

fn warning_code_because(it: WarningCode, message: impl AsRef<str>) -> Warning {
    WarningCode::because(it, message)
}

fields! { Warning { code: WarningCode, message: String } }
implements! {
    Warning: Clone + Debug + DeserializeOwned + Display + Eq + JsonSchema + PartialEq + Send
        + Serialize + Sync
}

fields! {
    Report {
        version: u32,
        operation: Workflow,
        subject: String,
        outcome: Outcome,
        reason: Option<String>,
        changed: bool,
        dry_run: bool,
        changes: Vec<Change>,
        balancers: Vec<BalancerReport>,
        warnings: Vec<Warning>,
        differences: Vec<Difference>,
        hook: Option<HookReport>,
        execution: Option<String>,
        error: Option<Failure>,
    }
}
implements! {
    Report: Clone + Debug + DeserializeOwned + Eq + JsonSchema + PartialEq + Send + Serialize + Sync
}
const _: u32 = Report::VERSION;
const _: fn(Workflow, &str, Failure) -> Report = Report::of_failure;
const _: fn(&Report) -> u8 = Report::exit_code;

variants! { Outcome { Succeeded, Skipped, Failed } }
implements! {
    Outcome: Clone + Copy + Debug + DeserializeOwned + Display + Eq + JsonSchema + PartialEq + Send
        + Serialize + Sync
}

fields! {
    BalancerReport {
        name: String,
        port: Option<u16>,
        outcome: Outcome,
        changed: bool,
        by: Option<Writer>,
        error: Option<Code>,
        message: Option<String>,
    }
}
implements! {
    BalancerReport: Clone + Debug + DeserializeOwned + Eq + JsonSchema + PartialEq + Send
        + Serialize + Sync
}
const _: fn(&BalancerReport) -> String = BalancerReport::label;

variants! { Writer { Usher, AutoScaling } }
implements! {
    Writer: Clone + Copy + Debug + DeserializeOwned + Eq + JsonSchema + PartialEq + Send + Serialize
        + Sync
}

fields! { HookReport { name: String, group: String, released: bool, result: Option<HookResult> } }
implements! {
    HookReport: Clone + Debug + DeserializeOwned + Eq + JsonSchema + PartialEq + Send + Serialize
        + Sync
}

variants! {
    Change {
        ZoneEnabled { balancer: String, zone: String, subnet: Option<String> },
        HealthCheckTypeSet { group: String, from: String, to: String },
        GracePeriodSet { group: String, from: u64, to: u64 },
        Registered(Target),
        Deregistered(Target),
        Abandoned { group: String },
        EnteredStandby { group: String },
        LeftStandby { group: String },
        VolumeCreated { device: String },
        VolumeAttached { device: String, volume: Option<String> },
        DeleteOnTerminationSet { device: String, to: bool },
        BalancerCreated { balancer: String },
        BalancerExtended { balancer: String, field: String, added: Vec<String> },
        BalancerSet { balancer: String, field: String, to: String },
    }
}
implements! {
    Change: Clone + Debug + DeserializeOwned + Eq + JsonSchema + PartialEq + Send + Serialize + Sync
}
const _: fn(&Change, bool) -> String = Change::describe;

fields! { Target { balancer: String, port: Option<u16>, address: Option<String> } }
implements! {
    Target: Clone + Debug + DeserializeOwned + Display + Eq + JsonSchema + PartialEq + Send
        + Serialize + Sync
}
