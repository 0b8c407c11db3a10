//! What can happen to an account.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    AccountFile, AttachInterface, Failure, InstanceSpec, SetDocument, SetLaunches, Span,
    StandbyChange, StartRefresh, Text,
};
use crate::Service;

/// Something that AWS, a person or another tool does. A balancer is written `NAME`, `elb/NAME` or
/// `tg/NAME`.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Action {
    /// A group launches instances.
    ScaleOut(ScaleOut),
    /// A group gives instances up.
    ScaleIn(ScaleIn),
    /// An instance refresh replaces a member's root volume in place.
    ReplaceRootVolume { instance: String },
    /// A standalone instance launches.
    Launch(Box<InstanceSpec>),
    /// EC2 stops an instance.
    Stop { instance: String },
    /// EC2 starts a stopped instance.
    Start { instance: String },
    /// EC2 terminates an instance, and no hook holds it back.
    Terminate { instance: String },
    /// A Spot warning, then termination two minutes later.
    SpotInterruption { instance: String },
    /// An instance begins to fail its checks or, without `fails`, to pass them.
    SetHealth { instance: String, fails: Option<Failure> },
    /// Adds or changes the tags of one resource.
    SetTags(SetTags),
    /// Someone takes a zone off a load balancer.
    RemoveZone { load_balancer: String, zone: String },
    /// Someone deletes a Classic load balancer, a target group or a load balancer (`lb/NAME`).
    DeleteBalancer { name: String },
    /// Someone deletes a hook, which ends its open actions.
    DeleteHook { group: String, name: String },
    /// Another tool deregisters an instance: from every port, unless one is named.
    RemoveTarget(TargetChange),
    /// Another tool registers an instance.
    AddTarget(TargetChange),
    /// Calls go wrong.
    Fault(Fault),
    /// Calls get an error of the script's choosing.
    FailCalls(FailCalls),
    /// Describe calls answer with what was true `lag` ago.
    StaleReads {
        #[serde(rename = "for")]
        lasts: Span,
        lag: Span,
    },
    /// Events to come are repeated, lost or late.
    Events(EventFault),
    /// Earlier events arrive again, unchanged.
    Redeliver { matching: Option<EventKind> },
    /// Calls and events go wrong at random.
    Chaos(Chaos),
    /// States how many requests clients send, and how long each takes.
    SetTraffic(SetTraffic),
    /// Someone turns cross-zone load balancing on or off.
    SetCrossZone(SetCrossZone),
    /// Someone attaches a network interface to an instance.
    AttachInterface(AttachInterface),
    /// Someone detaches a network interface, and deletes it.
    DetachInterface { instance: String, device_index: usize },
    /// Someone gives an instance's first interface a primary IPv6 address.
    AssignIpv6 { instance: String },
    /// Turns zonal shift on for an ALB or NLB, and moves its traffic away from a zone. Without
    /// `away_from`, no zone is shifted.
    ZonalShift { load_balancer: String, away_from: Option<String> },
    /// Another tool puts members into Standby.
    EnterStandby(StandbyChange),
    /// Another tool takes members out of Standby.
    ExitStandby(StandbyChange),
    /// A Capacity Reservation's interruption warning, then termination two minutes later.
    ReservationInterruption { instance: String },
    /// Classic ELBs answer `Unknown`, with a transient error, for every instance.
    UnknownClassicHealth {
        #[serde(rename = "for")]
        lasts: Span,
    },
    /// Does nothing. The released scenario type keeps here the fields that its account lacks.
    #[doc(hidden)]
    #[serde(skip)]
    LaterFields(Box<AccountFile>),
    /// Someone gives a group a new build, which the members that it launches from now on have.
    SetLaunches(SetLaunches),
    /// Someone starts a rolling instance refresh.
    StartRefresh(StartRefresh),
    /// Someone suspends some of a group's processes.
    SuspendProcesses { group: String, processes: Vec<String> },
    /// Someone resumes some of a group's processes.
    ResumeProcesses { group: String, processes: Vec<String> },
    /// A document's commands begin to fail, or to take another time.
    SetDocument(SetDocument),
    /// An instance's SSM agent dies, or comes back. A command that it had begun still runs.
    SetAgent { instance: String, up: bool },
}

/// A group launches instances.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ScaleOut {
    pub group: String,
    /// The new instance's id, or a warm pool instance to bring into service.
    pub instance: Option<String>,
    /// How many to launch, with generated ids. Default: 1.
    pub count: Option<u16>,
    /// Default: each of the group's zones in turn.
    pub zone: Option<String>,
    pub address: Option<String>,
    pub boot: Option<Span>,
    pub fails: Option<Failure>,
    /// EC2 and ELB do not know the instance for this long.
    #[serde(default)]
    pub visible_after: Span,
    #[serde(default)]
    pub into_warm_pool: bool,
}

/// A group gives instances up.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ScaleIn {
    pub group: String,
    /// Default: the members with the lowest ids.
    pub instance: Option<String>,
    /// Default: 1.
    pub count: Option<u16>,
    #[serde(default)]
    pub to_warm_pool: bool,
}

/// New tags for exactly one of a group, an instance and a balancer.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SetTags {
    pub group: Option<String>,
    pub instance: Option<String>,
    /// Also a load balancer, as `NAME` or `lb/NAME`.
    pub balancer: Option<String>,
    /// A null value removes the tag.
    pub tags: BTreeMap<String, Option<Text>>,
}

/// The requests that clients send from now on. What is left out stays as it is.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct SetTraffic {
    /// Default: every balancer that has no figure of its own. A balancer that is named gets
    /// requests even if it has never had a healthy target.
    pub balancer: Option<String>,
    /// At first: 10.
    pub per_second: Option<f64>,
    /// At first: 5s, or the balancer's drain if it has a shorter one.
    pub request_time: Option<Span>,
}

/// Cross-zone load balancing is at first on for an Application Load Balancer, and off for the rest.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct SetCrossZone {
    /// Also a load balancer, as `NAME` or `lb/NAME`.
    pub balancer: String,
    /// Left out, a target group follows its load balancer again.
    pub enabled: Option<bool>,
}

/// An instance on a balancer.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TargetChange {
    pub balancer: String,
    /// An instance id or, in an `ip` group, also an address or `ID@N` for an interface's address.
    pub instance: String,
    pub port: Option<u16>,
}

/// Makes matching calls go wrong until `times` or `for` runs out, or for good with neither.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Fault {
    /// An API name, such as `RegisterTargets`.
    pub action: Option<String>,
    pub service: Option<Service>,
    /// An access key id.
    pub caller: Option<String>,
    pub kind: FaultKind,
    pub times: Option<u32>,
    #[serde(rename = "for")]
    pub lasts: Option<Span>,
}

/// Answers matching calls with an error, and does not carry them out. It lasts as a [`Fault`] does.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct FailCalls {
    /// An API name, such as `RegisterTargets`.
    pub action: Option<String>,
    pub service: Option<Service>,
    /// An access key id.
    pub caller: Option<String>,
    /// AWS's error code, such as `TooManyTargets`.
    pub code: String,
    /// The HTTP status, from 400 (the default) to 599.
    pub status: Option<u16>,
    pub message: String,
    pub times: Option<u32>,
    #[serde(rename = "for")]
    pub lasts: Option<Span>,
}

/// How a call goes wrong.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FaultKind {
    /// The service's throttling error.
    Throttle,
    /// HTTP 503.
    Unavailable,
    /// IAM refuses.
    Denied,
    /// Applied, and then the connection fails. Without `action`, it affects only writes.
    LostReply,
    /// A write gets HTTP 200 and is not applied.
    Ignored,
    /// HTTP 404 with no body.
    NotFound,
    /// HTTP 404 with a web page, as a proxy might answer.
    NotFoundHtml,
    /// Applied, and then HTTP 200 with the first half of the body.
    CutOff,
    /// Applied, and then HTTP 200 with no body.
    EmptyBody,
}

/// Disturbs the next `times` matching events, or all of them.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EventFault {
    pub kind: EventFaultKind,
    pub matching: Option<EventKind>,
    /// How late a delayed event is (default: 60s), or a duplicate (default: not at all).
    pub by: Option<Span>,
    pub times: Option<u32>,
}

/// What goes wrong with an event.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum EventFaultKind {
    Duplicate,
    Drop,
    Delay,
}

/// The kinds of event that the account emits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum EventKind {
    Launch,
    Terminate,
    StateChange,
    Spot,
}

/// Seeded random faults. Each rate is a probability from 0 (the default) to 1.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Chaos {
    pub seed: u64,
    /// Default: for good.
    #[serde(rename = "for")]
    pub lasts: Option<Span>,
    pub throttle: f64,
    pub unavailable: f64,
    /// Affects only writes.
    pub lost_reply: f64,
    pub stale_read: f64,
    /// The oldest that a stale read can be. Default: 10s.
    pub max_lag: Option<Span>,
    pub duplicate_event: f64,
    pub drop_event: f64,
    pub delay_event: f64,
    /// The latest that a delayed or duplicate event can be. Default: 60s.
    pub max_delay: Option<Span>,
}
