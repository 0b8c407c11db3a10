//! `usher_shared::diagnose`.

use std::fmt::{Debug, Display};

use serde::Serialize;
use usher_shared::aws::Aws;
use usher_shared::diagnose::{
    BalancerSummary, Checkup, Departure, Dependant, DependantKind, Diagnosis, Explanation, Finding,
    FindingCode, GroupReport, HookSummary, PlaceReport, Severity, Status,
};
use usher_shared::model::{
    BalancerRef, Failure, HookResult, InstanceId, Span, Stack, Transition, Writer,
};
use usher_shared::run::Source;
use usher_shared::store::Store;

use crate::checks::{fields, implements, sendable, variants};

fields! { Checkup { version: u32, groups: Vec<GroupReport>, passed_over: usize } }
implements! { Checkup: Clone + Debug + Eq + PartialEq + Send + Serialize + Sync }
const _: fn(&Checkup) -> bool = Checkup::has_fault;

fn checkup_findings(it: &Checkup) -> impl Iterator<Item = &Finding> {
    Checkup::findings(it)
}

fields! {
    GroupReport {
        name: String,
        managed_by: Option<String>,
        zones: Vec<String>,
        health_check_type: String,
        grace_period: Span,
        balancers: Vec<BalancerSummary>,
        hooks: Option<Vec<HookSummary>>,
        findings: Vec<Finding>,
    }
}
implements! { GroupReport: Clone + Debug + Eq + PartialEq + Send + Serialize + Sync }

fields! {
    BalancerSummary {
        name: String,
        port: Option<u16>,
        source: Source,
        registered_by: Option<Writer>,
        zones: Option<Vec<String>>,
    }
}
implements! { BalancerSummary: Clone + Debug + Eq + PartialEq + Send + Serialize + Sync }

fields! {
    HookSummary {
        name: String,
        ours: bool,
        transition: Option<Transition>,
        heartbeat_timeout: Span,
        global_timeout: Span,
        default_result: HookResult,
    }
}
implements! { HookSummary: Clone + Debug + Eq + PartialEq + Send + Serialize + Sync }

fields! {
    Explanation {
        version: u32,
        instance: String,
        state: String,
        zone: String,
        group: Option<String>,
        lifecycle: Option<String>,
        findings: Vec<Finding>,
        balancers: Vec<PlaceReport>,
    }
}
implements! { Explanation: Clone + Debug + Eq + PartialEq + Send + Serialize + Sync }
const _: fn(&Explanation) -> bool = Explanation::has_fault;

fields! {
    PlaceReport {
        name: String,
        port: Option<u16>,
        source: Source,
        status: Status,
        evidence: Option<String>,
        findings: Vec<Finding>,
    }
}
implements! { PlaceReport: Clone + Debug + Eq + PartialEq + Send + Serialize + Sync }

variants! { Status { Serving, NotServing, Unknown } }
implements! { Status: Clone + Copy + Debug + Eq + PartialEq + Send + Serialize + Sync }

variants! { Severity { Error, Warning, Note } }
implements! {
    Severity: Clone + Copy + Debug + Display + Eq + Ord + PartialEq + PartialOrd + Send + Serialize
        + Sync
}

variants! {
    FindingCode {
        AmbiguousBalancer,
        BalancerNotFound,
        BalancerNotOptedIn,
        Draining,
        ExecutionRunning,
        FailingChecks,
        ForeignHook,
        GracePeriodTooShort,
        HealthCheckTypeMismatch,
        HealthPortClosed,
        Held,
        HoldsUnknown,
        HookAbandons,
        HookHeartbeatLong,
        HookMissing,
        HookTimeoutShort,
        HookWrongTransition,
        InStandby,
        InvalidTag,
        LaunchTemplateNotFound,
        MembersDrifted,
        MembersNotOptedIn,
        MisspeltTag,
        NoBalancer,
        NoEffect,
        NoListener,
        NotAMember,
        NotChecked,
        NotEnforcing,
        NotInService,
        NotOptedIn,
        NotRegistered,
        NotRunning,
        OtherStack,
        ProcessSuspended,
        Registering,
        ShortTimeout,
        SnapshotNotOptedIn,
        StraySpaces,
        TagNotPropagated,
        Unreadable,
        WaitingOnHook,
        WrongTargetType,
        WrongVpc,
        ZoneNotEnabled,
        ..
    }
}
implements! {
    FindingCode: Clone + Copy + Debug + Display + Eq + PartialEq + Send + Serialize + Sync
}

fields! {
    Finding {
        severity: Severity,
        code: FindingCode,
        message: String,
        fix: String,
        command: Option<String>,
        instances: Vec<String>,
    }
}
implements! { Finding: Clone + Debug + Eq + PartialEq + Send + Serialize + Sync }

fields! { Diagnosis { aws: Aws, store: Store, stack: Stack, flags: String } }
implements! { Diagnosis: Send + Sync }

async fn diagnosis_explain(
    it: &Diagnosis,
    id: &InstanceId,
    named: &[BalancerRef],
) -> Result<Explanation, Failure> {
    sendable(Diagnosis::explain(it, id, named)).await
}

async fn diagnosis_check(it: &Diagnosis, name: Option<&str>) -> Result<Checkup, Failure> {
    sendable(Diagnosis::check(it, name)).await
}

async fn diagnosis_uninstall_check(it: &Diagnosis) -> Result<Departure, Failure> {
    sendable(Diagnosis::uninstall_check(it)).await
}

fields! {
    Departure {
        version: u32,
        stack: String,
        ready: bool,
        dependants: Vec<Dependant>,
        stays: Vec<String>,
    }
}
implements! { Departure: Debug + Send + Serialize + Sync }

fields! {
    Dependant {
        kind: DependantKind,
        subject: String,
        message: String,
        command: Option<String>,
    }
}
implements! { Dependant: Debug + Send + Serialize + Sync }

variants! { DependantKind { Hold, Route, Wait, Hook, Volume } }
implements! { DependantKind: Clone + Copy + Debug + Eq + PartialEq + Send + Serialize + Sync }
const _: fn(DependantKind) -> &'static str = DependantKind::remedy;
