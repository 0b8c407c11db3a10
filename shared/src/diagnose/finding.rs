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
    /// Error: the name means both a Classic ELB and a target group.
    AmbiguousBalancer,
    /// Error: the name means no balancer.
    BalancerNotFound,
    /// Error if Usher must register there, otherwise a note (a warning in `explain`): the
    /// balancer's `usher:managed-by` does not name the stack.
    BalancerNotOptedIn,
    /// Warning: the instance was deregistered, and is draining.
    Draining,
    /// Note: one of Usher's executions is working on the instance. The message says what it waits
    /// for.
    ExecutionRunning,
    /// Error: the target fails its health checks, and no other finding accounts for it. For a wrong
    /// HTTP code, the message has the path and the accepted codes.
    FailingChecks,
    /// Note: the group has another system's lifecycle hook.
    ForeignHook,
    /// Warning: with `ELB` checks, the grace period is under 30 s plus the interval times the
    /// healthy threshold. Usher does not know your boot time, so add that.
    GracePeriodTooShort,
    /// Warning: the health check type lacks `ELB` though a balancer is attached, or is not what
    /// `usher:health-check-type` says.
    HealthCheckTypeMismatch,
    /// Error: no rule of the instance's security groups could admit the health check.
    HealthPortClosed,
    /// Warning in `explain`, note in `check`: the instance was taken out on purpose.
    Held,
    /// Note: the stack's table could not be read, so holds and pauses are unknown.
    HoldsUnknown,
    /// Error for a launch hook, warning for a terminate hook: its default result is `ABANDON`.
    HookAbandons,
    /// Warning: the heartbeat timeout is over 15 minutes, and more than the commands need. Each
    /// instance waits that long when Usher is down.
    HookHeartbeatLong,
    /// Error with tagged balancers, commands or a pool: one of the stack's hooks is missing.
    /// Otherwise a warning for the launch hook, and a note for the terminate hook.
    HookMissing,
    /// Warning: the hook's global timeout is less than the grace, the drain or the commands need.
    HookTimeoutShort,
    /// Error: the hook's name and its transition disagree.
    HookWrongTransition,
    /// Warning: the member is in Standby.
    InStandby,
    /// Error, or a warning for `usher:health-check-type`: a tag's value cannot be read. This
    /// includes a snapshot that is missing, unfinished or too large.
    InvalidTag,
    /// Error: the group's launch template, or that version of it, has been deleted.
    LaunchTemplateNotFound,
    /// Warning: members differ from what the group would launch now.
    MembersDrifted,
    /// Warning: the group has volumes or commands, and some members lack `usher:managed-by`
    /// themselves. The command tags up to 20.
    MembersNotOptedIn,
    /// Warning: a tag key on the group or a balancer looks like one of Usher's, but is not.
    MisspeltTag,
    /// Error in `explain`, note in `check`: no balancer is attached, and no tag names one.
    NoBalancer,
    /// Warning: `usher:health-gate`, `usher:on-unhealthy` or `usher:on-command-failure` cannot act,
    /// or `usher:on-bad-build` may act too late. A note where `usher:on-command-failure` is needed.
    NoEffect,
    /// Error: no load balancer uses the target group.
    NoListener,
    /// Error if Usher must register there, otherwise a note (a warning in `explain`): the
    /// balancer's `usher:members` does not admit the group or instance.
    NotAMember,
    /// Warning: the balancer is not checking the target, so its health is unknown.
    NotChecked,
    /// Note: `usher:mode` is not `enforce`.
    NotEnforcing,
    /// Warning: the member is in the warm pool, or on its way in or out.
    NotInService,
    /// Warning: `usher:managed-by` is missing. A note if the group has none of Usher's tags or
    /// hooks.
    NotOptedIn,
    /// Error: an instance is missing from a balancer where it belongs. In `check`, a note if Usher
    /// will register it once it enforces the group.
    NotRegistered,
    /// Error if the instance is stopped or terminated, otherwise a warning: EC2 does not show it as
    /// running.
    NotRunning,
    /// Note: another stack manages the group or instance.
    OtherStack,
    /// Error for `AddToLoadBalancer`: an Auto Scaling process is suspended. A warning for `Launch`,
    /// `Terminate`, `HealthCheck` and `ReplaceUnhealthy`, and otherwise a note.
    ProcessSuspended,
    /// Warning: the balancer has not yet decided on the target's health.
    Registering,
    /// Warning: a timeout or `usher:grace` is less than a balancer's settings can take.
    ShortTimeout,
    /// Error: a snapshot in a volume tag lacks `usher:managed-by`.
    SnapshotNotOptedIn,
    /// Warning: the group's `usher:managed-by` has spaces around its value. Usher trims them and
    /// IAM does not, so Standby and the health check fix are denied.
    StraySpaces,
    /// Error: the group has volumes or commands, but neither it nor its launch templates give new
    /// members `usher:managed-by`.
    TagNotPropagated,
    /// Warning: a read failed. Nothing is concluded from what it would have shown.
    Unreadable,
    /// Warning: the member waits on a lifecycle hook. The message says whose it is, when it ends
    /// and its default result.
    WaitingOnHook,
    /// Error: the target group takes neither instances nor IP addresses.
    WrongTargetType,
    /// Error: the balancer takes instances, and is in another VPC.
    WrongVpc,
    /// Error, or a note if Usher would enable it: the load balancer lacks a zone. The message gives
    /// the subnet that Usher would choose, or what prevents that.
    ZoneNotEnabled,
    /// Note: a target group in another VPC has one of the instance's addresses.
    AddressInOtherVpc,
    /// Error: the network interface is missing, or has no address of the target group's IP version.
    NoAddress,
    /// Warning: an NLB's target group drains for less than the 120 s in which the NLB may still
    /// open connections.
    ShortDeregistrationDelay,
    /// Warning: the group has a VPC Lattice target group, or a traffic source of an unknown type.
    UnsupportedTrafficSource,
    /// Warning: a zonal shift keeps traffic out of the instance's zone. A note if the balancer does
    /// not show its shifts.
    ZonalShift,
    /// Note: a roll of the group is running.
    RollRunning,
    /// Warning: a roll has stopped. The message names the members that are out and the processes
    /// that stay suspended.
    RollUnfinished,
    /// Warning: the replacement of a member is running, or was interrupted.
    ReplacementUnfinished,
    /// Error: a pool's volume would be deleted with its instance.
    DeletedOnTermination,
    /// Error: an SSM document lacks `usher:managed-by`.
    DocumentNotOptedIn,
    /// Error: the tags need `AllowVolumes` or `AllowCommands`, which was false at the stack's last
    /// sweep.
    FeatureDisabled,
    /// Error: an SSM document cannot be run.
    InvalidDocument,
    /// Error for a maintenance policy, otherwise a warning: a group with a pool of volumes launches
    /// before it terminates.
    LaunchesFirst,
    /// Error if the pool is empty, otherwise a warning: a zone has fewer volumes than it may have
    /// members.
    PoolTooSmall,
    /// Note: the stack made volumes that nothing uses. It is listed once, under the stack's first
    /// group.
    UnattachedVolumes,
    /// Error: a pool's volume lacks `usher:managed-by`.
    VolumeNotOptedIn,
    /// Note: the volumes of one pool in one zone, and which instance has each.
    VolumePool,
    /// Note: the group has both a pool of volumes and a warm pool.
    WarmPoolKeepsVolumes,
    /// Warning: every target is unhealthy, so the load balancer sends requests to all of them.
    AllTargetsUnhealthy,
    /// Error: a network ACL blocks the health check or its reply. A warning if it blocks only some
    /// of the load balancer's subnets.
    NetworkAclBlocks,
    /// Warning: the balancer has no target and no instance belongs there, or the load balancer
    /// forwards to no target group.
    NoTargets,
    /// Error: no outbound rule of the load balancer's security groups lets the health check out.
    OutboundRuleBlocks,
    /// Error: the group should have members that serve, but none serves on one of its balancers, or
    /// it has none.
    Outage,
    /// Note: Usher is paused, so it registers and drains nothing.
    Paused,
    /// Warning: EC2 has warned that it is reclaiming the Spot instance.
    SpotInterruption,
    /// Error: the instance fails one of EC2's status checks.
    StatusCheckFailed,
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
