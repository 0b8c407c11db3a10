//! One thing that a diagnosis found. The codes are a public contract.

use std::fmt;

use serde::Serialize;

use crate::model::Failure;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Error,
    Warning,
    Note,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum FindingCode {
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
    AddressInOtherVpc,
    NoAddress,
    ShortDeregistrationDelay,
    UnsupportedTrafficSource,
    ZonalShift,
    RollRunning,
    RollUnfinished,
    ReplacementUnfinished,
    DeletedOnTermination,
    DocumentNotOptedIn,
    FeatureDisabled,
    InvalidDocument,
    LaunchesFirst,
    PoolTooSmall,
    UnattachedVolumes,
    VolumeNotOptedIn,
    VolumePool,
    WarmPoolKeepsVolumes,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    pub severity: Severity,
    pub code: FindingCode,
    pub message: String,
    pub fix: String,
    /// A shell command that carries out the fix, or shows more.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// Every member concerned, of which the message may name only a few.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub instances: Vec<String>,
}

impl FindingCode {
    pub(super) fn at(
        self,
        severity: Severity,
        message: impl Into<String>,
        fix: impl Into<String>,
    ) -> Finding {
        let (message, fix) = (message.into(), fix.into());
        Finding { severity, code: self, message, fix, command: None, instances: Vec::new() }
    }

    pub(super) fn error(self, message: impl Into<String>, fix: impl Into<String>) -> Finding {
        self.at(Severity::Error, message, fix)
    }

    pub(super) fn warning(self, message: impl Into<String>, fix: impl Into<String>) -> Finding {
        self.at(Severity::Warning, message, fix)
    }

    pub(super) fn note(self, message: impl Into<String>, fix: impl Into<String>) -> Finding {
        self.at(Severity::Note, message, fix)
    }

    /// A finding with the same text as the failure that a workflow would report.
    pub(super) fn of(self, severity: Severity, failure: Failure) -> Finding {
        self.at(severity, failure.message, failure.next)
    }
}

impl Finding {
    pub(crate) fn is_fault(&self) -> bool {
        self.severity != Severity::Note
    }

    pub(super) fn run(self, command: String) -> Self {
        Self { command: Some(command), ..self }
    }

    pub(super) fn about(self, instances: Vec<String>) -> Self {
        Self { instances, ..self }
    }
}

/// The most severe first, and each only once.
pub(super) fn ranked(findings: impl IntoIterator<Item = Finding>) -> Vec<Finding> {
    let mut ranked = Vec::new();
    for finding in findings {
        if !ranked.contains(&finding) {
            ranked.push(finding);
        }
    }
    ranked.sort_by_key(|finding| finding.severity);
    ranked
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Note => "note",
        })
    }
}

impl fmt::Display for FindingCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}
