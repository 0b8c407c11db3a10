//! What was read. Unless a field says otherwise, `None` means that its read failed, which is then
//! among the `unread` findings. A rule says nothing about what it cannot see.

use std::collections::BTreeMap;

use super::{Finding, Subject};
use crate::model::tags::Tags;
use crate::model::{
    BalancerChoice, BalancerId, BalancerName, BalancerPort, BalancerRef, CheckRequest, Cidr,
    DescribedBalancer, DescribedVolume, Document, Failure, Group, GroupInFull, HealthState, Hook,
    IngressRule, Instance, InstanceRecord, Interfaces, LaunchOrder, LaunchSettings, Lifecycle,
    ListedTarget, LoadBalancer, LoadBalancerSettings, Mode, NetworkAcl, Options, PauseItem, Pauses,
    RollRecord, Settings, Snapshot, Span, Stack, SubnetDetails, TagProblems, TemplateRef,
    TemplateVersion, Time, TrafficSources, Volume, VolumeRecord,
};
use crate::resolve::Source;
use crate::sweep::Allowed;

/// The group or standalone instance whose tags count.
pub(super) struct Owner {
    /// `group NAME`, or the instance's id.
    pub label: String,
    pub settings: Settings,
    pub options: Options,
    pub problems: TagProblems,
    pub stack: Stack,
}

impl Owner {
    pub(super) fn new(label: String, tags: &Tags, stack: &Stack) -> Self {
        let (settings, problems) = Settings::read(tags, &label);
        Self { label, settings, options: Options::of_tags(tags), problems, stack: stack.clone() }
    }

    pub(super) fn is_managed(&self) -> bool {
        self.settings.managed_by.as_deref() == Some(self.stack.as_str())
    }

    pub(super) fn is_enforced(&self) -> bool {
        self.is_managed() && self.settings.mode == Mode::Enforce
    }
}

/// A balancer to look at, and what named it.
#[derive(Clone)]
pub(super) struct BalancerReference {
    pub balancer: BalancerRef,
    /// The device index that it names.
    pub interface: Option<u16>,
    pub source: Source,
}

impl BalancerReference {
    pub(super) fn new(choice: impl Into<BalancerChoice>, source: Source) -> Self {
        let BalancerChoice { balancer, interface } = choice.into();
        Self { balancer, interface, source }
    }
}

/// A balancer that exists.
pub(super) struct BalancerInfo {
    pub balancer: DescribedBalancer,
    pub references: Vec<BalancerReference>,
    /// Also `None` when no load balancer uses the target group.
    pub load_balancer: Option<LoadBalancer>,
    pub tags: Option<Tags>,
    pub draining: Option<Span>,
    pub missing_zones: Vec<MissingZone>,
}

impl BalancerInfo {
    pub(super) fn name(&self) -> &str {
        self.balancer.id.name()
    }
}

/// A zone that a load balancer lacks, and what decides whether Usher could add it.
#[derive(Clone)]
pub(super) struct MissingZone {
    pub zone: String,
    pub load_balancer_tags: Option<Tags>,
    /// Whether the zone can be enabled with no subnet.
    pub by_name: Option<bool>,
    pub settings: Option<LoadBalancerSettings>,
    pub subnets: Option<Vec<SubnetDetails>>,
    /// The target groups that would answer 503 there, even with an instance registered in its own.
    pub empty_target_groups: Option<Vec<String>>,
    /// Whether the load balancer once had the zone, so that someone removed it on purpose.
    pub was_removed: Option<bool>,
}

/// A reference that did not lead to exactly one balancer.
pub(super) struct UnresolvedReference {
    pub reference: BalancerReference,
    pub cause: Cause,
}

pub(super) enum Cause {
    Missing,
    /// The name is a load balancer's.
    Mistaken(Failure),
    Ambiguous(Failure),
    Unread(Finding),
}

pub(super) struct GroupFacts {
    pub now: Time,
    /// Those that have not ended, each with whether it runs with `--direct`.
    pub rolls: Vec<(RollRecord, bool)>,
    pub group: Group,
    pub other_sources: TrafficSources,
    pub owner: Owner,
    pub hooks: Option<Vec<Hook>>,
    pub balancers: Vec<BalancerInfo>,
    pub unresolved: Vec<UnresolvedReference>,
    pub launches: Option<Launches>,
    /// Those that volume tags name and that could be read. `None` for one that does not exist.
    pub snapshots: BTreeMap<String, Option<Snapshot>>,
    /// The same for the documents that its commands name.
    pub documents: BTreeMap<String, Option<Document>>,
    /// The volumes of every pool, if the group has one.
    pub pool_volumes: Option<Vec<DescribedVolume>>,
    pub launch_order: LaunchOrder,
    /// Also `None` if the group needs no parameter, or no sweep has recorded them.
    pub allowed: Option<Allowed>,
    /// For each balancer and port that is attached or tagged, and that exists.
    pub health: Vec<MemberHealth>,
    /// Those of the members that some balancer lacks, and that are held.
    pub held: Vec<String>,
    /// The members that fail a status check of EC2's. Read only while a process is suspended.
    pub impaired: Option<Vec<String>>,
    pub unread: Vec<Finding>,
}

/// The members that are in service, on one balancer and port.
pub(super) struct MemberHealth {
    pub on: BalancerPort,
    pub is_attached: bool,
    /// By instance id. One that a zonal shift keeps traffic from counts as unused.
    pub states: Option<BTreeMap<String, HealthState>>,
}

impl MemberHealth {
    pub(super) fn members(&self, is: impl Fn(HealthState) -> bool) -> Vec<String> {
        self.states
            .iter()
            .flatten()
            .filter(|(_, state)| is(**state))
            .map(|(id, _)| id.clone())
            .collect()
    }
}

pub(super) struct Launches {
    /// Without the members that are terminating.
    pub settings: LaunchSettings,
    /// Those that could be read. `None` for one that does not exist.
    pub templates: BTreeMap<TemplateRef, Option<TemplateVersion>>,
    /// The members that EC2 showed alive, by id.
    pub instances: BTreeMap<String, Instance>,
}

pub(super) struct InstanceFacts {
    pub now: Time,
    pub instance: Instance,
    pub interfaces: Interfaces,
    /// These three are also `None` for a standalone instance.
    pub group_name: Option<String>,
    pub lifecycle: Option<Lifecycle>,
    pub group: Option<Group>,
    pub other_sources: TrafficSources,
    pub owner: Owner,
    /// Read only while the instance waits on one.
    pub hooks: Vec<Hook>,
    pub record: Option<InstanceRecord>,
    /// The unfinished roll that has it out, and whether that runs with `--direct`.
    pub roll: Option<(RollRecord, bool)>,
    pub pauses: PauseItem,
    /// The status checks of EC2's that it fails.
    pub failed_checks: Vec<&'static str>,
    pub has_spot_warning: bool,
    pub balancers: Vec<TargetInfo>,
    pub unresolved: Vec<UnresolvedReference>,
    pub unread: Vec<Finding>,
}

/// One instance on one balancer.
pub(super) struct TargetInfo {
    pub info: BalancerInfo,
    /// For each address and port by which it is registered or draining.
    pub health: Option<Vec<ListedTarget>>,
    /// Whether every target of the target group is unhealthy.
    pub are_all_unhealthy: bool,
    /// Read only when it fails its checks there.
    pub check_request: Option<CheckRequest>,
    /// Read only when it is not healthy there.
    pub path: NetworkPath,
}

/// What a health check must pass on its way from the load balancer to the instance.
#[derive(Default)]
pub(super) struct NetworkPath {
    /// Of the instance's security groups.
    pub inbound: Option<Vec<IngressRule>>,
    /// Of the load balancer's. Also `None` if it has none.
    pub outbound: Option<Vec<IngressRule>>,
    /// Where the checks come from, each with its id.
    pub subnets: Vec<(String, Cidr)>,
    pub acls: Vec<NetworkAcl>,
}

/// Everything that names a stack.
#[derive(Default)]
pub(super) struct Dependants {
    pub now: Time,
    /// The stack's hooks, each with its group.
    pub hooks: Vec<(String, Hook)>,
    pub tagged: Vec<Tagged>,
    /// What each name in their tags may mean.
    pub balancers: BTreeMap<BalancerName, Vec<DescribedBalancer>>,
    /// By group, for those with ELB health checks: their members on each tagged balancer.
    pub health: BTreeMap<String, Vec<MemberHealth>>,
    /// The balancers that have opted in.
    pub tagged_balancers: BTreeMap<BalancerId, Tags>,
    pub volumes: Vec<Volume>,
    /// `None` if the table does not exist.
    pub records: Option<Vec<(String, InstanceRecord)>>,
    pub pauses: Pauses,
    pub volume_records: BTreeMap<String, VolumeRecord>,
}

/// A group or a standalone instance that has opted in.
pub(super) struct Tagged {
    pub name: String,
    pub group: Option<Group>,
    pub tags: Tags,
    pub settings: Settings,
    pub options: Options,
}

/// What a name turned out to mean.
#[derive(Default)]
pub(super) struct Subjects {
    pub described: Vec<Subject>,
    pub instances: Vec<String>,
    pub groups: Vec<String>,
    /// Each with the one port that was asked about, if any. A load balancer stands for its target groups.
    pub balancers: Vec<BalancerPort>,
    /// Every group in the account, since any may belong on those balancers.
    pub all_groups: Vec<GroupInFull>,
    pub unread: Vec<Finding>,
}

pub(super) struct OverviewFacts {
    pub subjects: Vec<Subject>,
    pub balancers: Vec<BalancerTargets>,
    pub instances: Vec<InstanceFacts>,
    /// How many more there are, which could not be read.
    pub unread_instances: usize,
    /// The groups that were asked about.
    pub groups: Vec<Group>,
    pub unread: Vec<Finding>,
}

/// One of the balancers that were asked about.
pub(super) struct BalancerTargets {
    pub balancer: DescribedBalancer,
    pub are_all_unhealthy: bool,
    /// The targets that are no instance of this account, such as containers.
    pub others: Option<Vec<ListedTarget>>,
}
