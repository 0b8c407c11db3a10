//! Failures and warnings. Their codes are a public contract.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::text::clipped;

/// Comments on variants make a `oneOf`, but readers of the released schemas expect an `enum`.
fn as_one_list(schema: &mut schemars::Schema) {
    let variants = schema.remove("oneOf").unwrap_or_default();
    let names = variants.as_array().into_iter().flatten().map(|it| it["const"].clone());
    schema.insert("type".into(), "string".into());
    schema.insert("enum".into(), names.collect());
}

/// The name of a failure, in reports and as the error of a failed execution.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(transform = as_one_list)]
pub enum Code {
    /// The instance was still failing its health checks when `grace` ran out.
    InstanceUnhealthy,
    /// AWS accepted a write, but no later read showed it.
    NotApplied,
    /// EC2 refused a volume, or the volume vanished, broke or got stuck.
    VolumeFailed,
    /// AWS refused a call. The message has its reason.
    Rejected,
    /// The execution was stopped, or was redriven and could not read again. The exit code is 130
    /// after Ctrl-C, and 143 after SIGTERM.
    Interrupted,
    /// A later request, a scale-in or another tool took over. It raises no alarm, and a failure
    /// that follows it is reported in its place.
    Superseded,
    /// A step crashed. The function's log has the cause.
    Internal,
    /// A field, tag or flag is wrong. The message names it.
    InvalidInput,
    /// The load balancer lacks the instance's zone, and Usher may not or cannot enable it.
    ZoneNotEnabled,
    /// EC2 has no such instance in this region.
    InstanceNotFound,
    /// The instance is stopped or terminated.
    InstanceNotRunning,
    /// Someone else has taken the instance out on purpose, and holds it out.
    InstanceHeld,
    /// There is no such Auto Scaling group in this region.
    GroupNotFound,
    /// No Classic ELB or target group has the name, or nothing names one for the instance.
    BalancerNotFound,
    /// The balancer can never check the instance. It has no listener, is in another VPC or takes
    /// another target type, or the instance has no usable address.
    BalancerNotInUse,
    /// The Classic ELB already has a different listener on that port.
    ListenerConflict,
    /// The instance, balancer, snapshot or document has not opted in, or the input names another
    /// system's hook.
    NotManaged,
    /// `usher pause` is in force.
    Paused,
    /// `deregister --direct` or `roll --direct` was used on something that a stack manages.
    ManagedByStack,
    /// The removal would leave too few healthy instances. The message has the counts.
    BelowMinHealthy,
    /// The member cannot enter or leave Standby, for example because of the group's minimum or
    /// maximum size.
    StandbyRefused,
    /// There is no Usher stack of that name in this region.
    StackNotFound,
    /// The group is being deleted.
    GroupDeleting,
    /// Only a new instance can match the input. The report's `differences` lists the fields.
    RequiresReplacement,
    /// The instance must be stopped to match the input, and Usher never stops one.
    RequiresStop,
    /// The device name belongs to the root device, an instance store or another volume.
    DeviceInUse,
    /// The new health check settings would make Auto Scaling replace members.
    WouldReplaceInstances,
    /// The stack's parameter for this kind of write is off. The message names it.
    FeatureDisabled,
    /// The deadline passed. The message has the last health state, and AWS's reason for any write
    /// that it still refused.
    TimedOut,
    /// AWS denied the action that the message names, or the credentials are missing or expired.
    AccessDenied,
    /// AWS kept failing or throttling a call.
    AwsUnavailable,
    /// The member would go on serving through VPC Lattice, where Usher cannot drain it.
    UnsupportedTrafficSource,
    /// A roll's command, or an SSM command on the instance, failed.
    CommandFailed,
    /// A roll's `--verify` command failed.
    VerificationFailed,
    /// The instance refresh failed, or someone else cancelled it.
    RefreshFailed,
    /// A roll of the group has not ended.
    RollInProgress,
    /// A replacement or an instance refresh of the group has not ended.
    ReplacementInProgress,
    /// The progress of `roll --direct` does not fit in the group's tags.
    NeedsStack,
    /// The group's maximum size leaves no room for a new member.
    GroupAtMaximum,
    /// The instance or its group is in a state in which Usher cannot replace it safely. The message
    /// says which.
    CannotReplace,
    /// The plan was not confirmed. Where there is no terminal, add `--yes`.
    NotConfirmed,
    /// A repair found that `usher:before-register` has not run, and holds the instance.
    CommandMissed,
    /// The SSM document is missing, is not of the type `Command`, or has a parameter with no value.
    InvalidDocument,
    /// The pool has no volume for the instance, or the named volume cannot be attached.
    NoFreeVolume,
    /// No instance, group, target group or load balancer in this region has that name or address.
    NameNotFound,
    /// Another stack manages the group or one of its balancers, or a name does not fit in a tag.
    CannotAdopt,
    /// `adopt --undo` stopped, because something in the group still depends on Usher.
    StillNeeded,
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
            | Self::NameNotFound
            | Self::CannotAdopt
            | Self::StillNeeded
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
#[schemars(transform = as_one_list)]
pub enum WarningCode {
    /// The group has reached its ABANDON limit, so the failed launch continued.
    AbandonBrake,
    /// An `ip` target's address has a new owner, so it stays registered.
    AddressReused,
    /// A balancer that the instance should leave has been deleted.
    BalancerGone,
    /// No listener uses the target group, so Usher registered without waiting for health.
    BalancerNotInUse,
    /// The hook ends sooner than the work may need.
    DeadlineShortened,
    /// `force` overrode a refusal.
    Forced,
    /// The group's health check type is not what it should be.
    HealthCheckTypeMismatch,
    /// The group's health check type could not be checked.
    HealthCheckTypeUnverified,
    /// Auto Scaling refused a heartbeat for the hook.
    HeartbeatFailed,
    /// The hook had already ended.
    HookEnded,
    /// A tag has a value that cannot be read.
    InvalidTag,
    /// A tag key looks like one of Usher's, but is not. The message gives the right spelling.
    MisspeltTag,
    /// A setting was given that cannot apply here.
    NoEffect,
    /// The table could not be updated at the end. With `--direct`: a removed target needs more than
    /// its balancer's name to be restored.
    NotRecorded,
    /// One of the last healthy instances had to leave before a replacement served.
    ReplacementNotServing,
    /// Your timeout is shorter than the work may need.
    ShortTimeout,
    /// Usher cannot tell whether it made a change, and does not list it. No read showed the write
    /// in time, or the call got no answer and something else may have made the change.
    Unconfirmed,
    /// The endpoint has no target group API, so only Classic ELBs were searched.
    NotSearched,
    /// A member left Standby before it had passed its health checks.
    LeftStandbyUnchecked,
    /// The report was too long for a failed execution's cause. `usher history` has all of it.
    ReportShortened,
    /// A target group in another VPC has one of the instance's addresses. It may be another machine
    /// there, so it stays registered.
    AddressInOtherVpc,
    /// An NLB may open connections to the target after its drain has ended.
    ShortDeregistrationDelay,
    /// The balancer does not show whether the counted instances are under a zonal shift.
    ZonalShiftUnknown,
    /// The instance is or was the last target in its zone, where an ALB with cross-zone load
    /// balancing off then answers 503. In automation this raises an alarm.
    ZoneLeftEmpty,
    /// An application status check gets the member replaced if its application stops.
    ApplicationStatusCheck,
    /// The member's application status could not be read.
    ApplicationStatusUnverified,
    /// The group has a traffic source where Usher cannot see or drain the member.
    UnsupportedTrafficSource,
    /// Standby or a replacement unbalances the zones, so Auto Scaling may replace another member.
    ZonesUnbalanced,
    /// The image or launch template could not be read. A clash with an instance store will show
    /// only when the volume is attached.
    InstanceStoresUnknown,
    /// A scale-in leaves fewer healthy targets than the target group's own minimum, and no
    /// replacement is coming.
    BelowTargetGroupMinimum,
    /// A pause stopped a launch after it had created a volume. `usher ensure` finishes it.
    VolumeUnfinished,
    /// Usher cancelled an instance refresh, as `usher:on-bad-build` asks. This sets `changed`.
    RefreshCancelled,
    /// `usher:on-bad-build` cancelled no instance refresh. The message says why.
    RefreshNotCancelled,
    /// A member was not released to, or not replaced. The message says why.
    MemberSkipped,
    /// A roll leaves a member out of its balancers.
    MemberLeftOut,
    /// The release to a member did not succeed, and it may still get requests.
    NotTakenOut,
    /// A roll has stopped, and leaves Auto Scaling processes suspended.
    ProcessesSuspended,
    /// Auto Scaling replaces this member after `roll --abort`, or may replace one of these members
    /// to balance the zones.
    WillBeReplaced,
    /// A roll's command does not reach the instances in the warm pool.
    WarmPoolNotReleased,
    /// `replace` could not read the stack's table, so it cannot tell whether Usher is paused.
    PauseUnknown,
    /// A running instance refresh may terminate an old member before Usher has checked the new one.
    ShortWarmup,
    /// Usher sent an SSM command, whose id is in the message. This sets `changed`.
    CommandSent,
    /// An SSM command was left out. The message says why.
    CommandNotSent,
    /// Usher asked SSM to cancel a command. This sets `changed`.
    CommandCancelled,
    /// The instance stopped while its SSM command ran.
    CommandInterrupted,
    /// An existing volume would be deleted with its instance. Usher does not change that setting.
    DeletedOnTermination,
    /// The group's grace period is too short for a new member to pass its `ELB` health checks.
    GracePeriodTooShort,
    /// `adopt` found no stack, or could not read its table. Without a stack, the hooks delay each
    /// launch and termination by 5 minutes.
    NoStack,
    /// The group belongs to a CloudFormation stack, whose next update may undo changes to its tags.
    OwnedByTemplate,
    /// The group is to be enforced, but Usher has observed no launch or termination in it.
    NotObserved,
    /// `adopt` opts in a balancer whose `usher:members` names others, which Usher may then register there.
    AdmitsOthers,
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
