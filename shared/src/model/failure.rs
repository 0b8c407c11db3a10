//! Failures and warnings. Their codes are a public contract.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::text::clipped;

/// The name of a failure, in reports and as the error of a failed execution.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Code {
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
    UnsupportedTrafficSource,
    CommandFailed,
    VerificationFailed,
    RefreshFailed,
    RollInProgress,
    ReplacementInProgress,
    NeedsStack,
    GroupAtMaximum,
    CannotReplace,
    NotConfirmed,
    CommandMissed,
    InvalidDocument,
    NoFreeVolume,
}

/// The kind of failure that a code stands for. The number is the exit code of the command line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Failed = 1,
    BadInput = 2,
    Refused = 3,
    Deadline = 4,
    Aws = 5,
}

impl Code {
    pub fn class(self) -> Class {
        match self {
            Self::InstanceUnhealthy
            | Self::NotApplied
            | Self::VolumeFailed
            | Self::Rejected
            | Self::Interrupted
            | Self::Superseded
            | Self::CommandFailed
            | Self::CommandMissed
            | Self::VerificationFailed
            | Self::RefreshFailed
            | Self::Internal => Class::Failed,
            Self::InvalidInput => Class::BadInput,
            Self::ZoneNotEnabled
            | Self::InstanceNotFound
            | Self::InstanceNotRunning
            | Self::InstanceHeld
            | Self::GroupNotFound
            | Self::BalancerNotFound
            | Self::BalancerNotInUse
            | Self::ListenerConflict
            | Self::NotManaged
            | Self::Paused
            | Self::ManagedByStack
            | Self::BelowMinHealthy
            | Self::StandbyRefused
            | Self::StackNotFound
            | Self::GroupDeleting
            | Self::RequiresReplacement
            | Self::RequiresStop
            | Self::DeviceInUse
            | Self::WouldReplaceInstances
            | Self::UnsupportedTrafficSource
            | Self::RollInProgress
            | Self::ReplacementInProgress
            | Self::NeedsStack
            | Self::GroupAtMaximum
            | Self::CannotReplace
            | Self::NotConfirmed
            | Self::InvalidDocument
            | Self::NoFreeVolume
            | Self::FeatureDisabled => Class::Refused,
            Self::TimedOut => Class::Deadline,
            Self::AccessDenied | Self::AwsUnavailable => Class::Aws,
        }
    }

    /// A failure with this code: what happened, and what to do about it.
    pub fn because(self, message: impl AsRef<str>, next: impl AsRef<str>) -> Failure {
        Failure {
            code: self,
            message: clipped(message.as_ref(), MAX_MESSAGE_LENGTH),
            next: clipped(next.as_ref(), MAX_MESSAGE_LENGTH),
        }
    }
}

/// Keeps the state of an execution with 100 failed balancers under Step Functions' 256 KiB.
const MAX_MESSAGE_LENGTH: usize = 800;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, thiserror::Error)]
#[error("{code}: {message}")]
pub struct Failure {
    pub code: Code,
    /// What happened, with AWS's own reason.
    pub message: String,
    /// What to do about it.
    pub next: String,
}

impl Failure {
    pub fn invalid(message: impl AsRef<str>) -> Self {
        Code::InvalidInput.because(message, "Correct it and try again.")
    }

    pub fn internal(message: impl AsRef<str>) -> Self {
        Code::Internal.because(
            message,
            "Read the function's log for this execution. Running the request again is safe.",
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum WarningCode {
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
    NotSearched,
    LeftStandbyUnchecked,
    ReportShortened,
    AddressInOtherVpc,
    ShortDeregistrationDelay,
    ZonalShiftUnknown,
    ZoneLeftEmpty,
    ApplicationStatusCheck,
    ApplicationStatusUnverified,
    UnsupportedTrafficSource,
    ZonesUnbalanced,
    InstanceStoresUnknown,
    BelowTargetGroupMinimum,
    VolumeUnfinished,
    RefreshCancelled,
    RefreshNotCancelled,
    MemberSkipped,
    MemberLeftOut,
    NotTakenOut,
    ProcessesSuspended,
    WillBeReplaced,
    WarmPoolNotReleased,
    PauseUnknown,
    ShortWarmup,
    CommandSent,
    CommandNotSent,
    CommandCancelled,
    CommandInterrupted,
    DeletedOnTermination,
}

impl WarningCode {
    /// Whether it tells of a change. The released list of changes has no kind for these.
    pub fn is_a_change(self) -> bool {
        matches!(self, Self::RefreshCancelled | Self::CommandSent | Self::CommandCancelled)
    }

    pub fn because(self, message: impl AsRef<str>) -> Warning {
        Warning { code: self, message: clipped(message.as_ref(), MAX_MESSAGE_LENGTH) }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Warning {
    pub code: WarningCode,
    pub message: String,
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {}", self.code, self.message)
    }
}
