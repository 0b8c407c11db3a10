//! Reads the account. A read that fails becomes a finding, and the others go on.

mod balancers;
mod dependants;
mod health;
mod instance;
mod inventory;
mod launches;
mod names;
mod overview;
mod path;
mod statuses;

use std::collections::BTreeSet;

pub(super) use dependants::{dependants, tagged_balancers};
pub(super) use instance::instance;
pub(super) use inventory::Inventory;
pub(super) use names::subjects;
pub(super) use overview::overview;
pub(super) use statuses::group_health;

use super::facts::{BalancerReference, GroupFacts, Launches, Owner};
use super::{Diagnosis, Finding, FindingCode};
use crate::aws::{Aws, AwsError};
use crate::model::{
    BalancerName, BalancerRef, Code, Failure, Group, GroupDetails, GroupInFull, HealthState, Hook,
    Options, RollRecord, Stack,
};
use crate::resolve::Source;
use crate::store::Store;

pub(super) async fn group(
    cx: &Inventory<'_>,
    GroupDetails { group, other_sources, launch_order, .. }: GroupDetails,
    hooks: Result<Vec<Hook>, AwsError>,
) -> GroupFacts {
    let mut unread = Unread::default();
    let hooks = unread.keep("the group's hooks", hooks);
    let owner = Owner::new(format!("group {}", group.name), &group.tags, &cx.stack);
    let references = configured(Some(&group), &owner);
    let (balancers, unresolved) =
        balancers::look_up(cx, references, &group.zones, &mut unread).await;
    let launches = launches::launches(cx, &group.name, &mut unread).await;
    let members = launches.iter().flat_map(|it| &it.settings.members);
    let in_service = Vec::from_iter(
        members.filter(|it| it.lifecycle.is_in_service()).map(|it| it.instance.clone()),
    );
    let places = Vec::from_iter(
        balancers.iter().flat_map(|info| info.references.iter().map(|it| (&info.balancer, it))),
    );
    let health = health::of_members(cx, places, &in_service, &mut unread).await;
    let mut impaired = Some(Vec::new());
    if group.suspended.iter().any(|it| it == "Terminate" || Group::REPLACING.contains(&it.as_str()))
    {
        let failed = cx.aws.failed_status_checks(&in_service).await;
        impaired = unread
            .keep_quietly("EC2's status checks", failed)
            .map(|all| all.into_iter().map(|(id, _)| id).collect());
    }
    let mut held = Vec::new();
    let out = |state| matches!(state, HealthState::Absent | HealthState::Draining);
    for id in BTreeSet::from_iter(health.iter().flat_map(|it| it.members(out))) {
        if let Ok(instance) = id.parse()
            && owner.is_managed()
            && cx.record(&instance).await.is_ok_and(|it| it.hold.is_some())
        {
            held.push(id);
        }
    }
    let snapshots = launches::snapshots(cx, &owner, &mut unread).await;
    let documents = launches::documents(cx, &owner, &mut unread).await;
    let Options { commands, volumes, .. } = &owner.options;
    let (mut pool_volumes, mut allowed) = (None, None);
    if volumes.has_pool() {
        pool_volumes = unread.keep("the pools' volumes", cx.aws.pool_volumes().await);
    }
    if owner.is_managed()
        && (commands.has_document() || volumes.has_pool() || !owner.settings.volumes.is_empty())
    {
        allowed = crate::sweep::allowed(&cx.store).await.ok().flatten();
    }
    let mut rolls = Vec::from_iter(RollRecord::of_tags(&group.tags).map(|roll| (roll, true)));
    // With no stack there is no table, which is no fault. A suspended process is then reported alone.
    if owner.is_managed()
        && let Ok(Some(roll)) = cx.store.find::<RollRecord>(&group.name).await
    {
        rolls.push((roll, false));
    }
    rolls.retain(|(roll, _)| !roll.has_ended());
    GroupFacts {
        now: cx.aws.now(),
        rolls,
        group,
        other_sources,
        owner,
        hooks,
        balancers,
        unresolved,
        launches,
        snapshots,
        documents,
        pool_volumes,
        launch_order,
        allowed,
        health,
        held,
        impaired,
        unread: unread.0,
    }
}

/// Fails if anything could not be read.
pub(super) async fn all_launches(aws: &Aws, group: &str) -> Result<Launches, Failure> {
    let mut unread = Unread::default();
    let diagnosis = Diagnosis {
        aws: aws.clone(),
        store: Store::in_memory(),
        stack: Stack::default(),
        flags: String::new(),
    };
    let launches = launches::launches(&Inventory::new(&diagnosis), group, &mut unread).await;
    match (launches, unread.1.pop()) {
        (_, Some(error)) => Err(error.into()),
        (Some(launches), None) => Ok(launches),
        (None, None) => Err(Code::GroupNotFound
            .because(format!("group {group} is no longer listed"), "Run it again.")),
    }
}

/// Reads in batches what [`group`] would read for each of `groups` alone.
pub(super) async fn read_ahead(cx: &Inventory<'_>, groups: &[GroupInFull]) {
    let members = groups.iter().flat_map(|it| &it.members).map(|it| it.member.instance.clone());
    let members = Vec::from_iter(members);
    // A read that fails here is made again for each group, and reported there.
    let (all, _) = tokio::join!(cx.list_balancers(), cx.instances(&members));
    let of_group = |it: &GroupInFull| {
        let group = &it.details.group;
        configured(Some(group), &Owner::new(String::new(), &group.tags, &cx.stack))
    };
    let references = Vec::from_iter(groups.iter().flat_map(of_group));
    let used = all.balancers.iter().map(|it| it.id.clone());
    cx.read_tags(&Vec::from_iter(
        used.filter(|id| references.iter().any(|it| it.balancer.name.may_mean(id))),
    ))
    .await;
}

/// The attached balancers and the tagged ones.
fn configured(group: Option<&Group>, owner: &Owner) -> Vec<BalancerReference> {
    let attached = group.iter().flat_map(|group| &group.attached);
    let attached =
        attached.map(|id| BalancerRef { name: BalancerName::Exact(id.clone()), port: None });
    let tagged = match owner.options.balancers.is_empty() {
        true => owner.settings.balancers.iter().cloned().map(Into::into).collect(),
        false => owner.options.balancers.clone(),
    };
    (attached.map(|it| BalancerReference::new(it, Source::Attached)))
        .chain(tagged.into_iter().map(|it| BalancerReference::new(it, Source::Tagged)))
        .collect()
}

/// A finding for each read that failed, and AWS's errors.
#[derive(Default)]
struct Unread(Vec<Finding>, Vec<AwsError>);

impl Unread {
    /// The answer, or `None` after noting that `what` could not be read.
    fn keep<T>(&mut self, what: &str, read: Result<T, AwsError>) -> Option<T> {
        self.1.extend(read.as_ref().err().cloned());
        read.map_err(|error| self.0.push(unreadable(what, error))).ok()
    }

    /// The same for a read that could only add a cause, and whose failure is therefore no fault.
    fn keep_quietly<T>(&mut self, what: &str, read: Result<T, AwsError>) -> Option<T> {
        read.map_err(|error| {
            self.0.push(Finding { severity: super::Severity::Note, ..unreadable(what, error) })
        })
        .ok()
    }
}

pub(super) fn unreadable(what: &str, error: AwsError) -> Finding {
    let failure = Failure::from(error);
    FindingCode::Unreadable
        .warning(format!("could not read {what}: {}", failure.message), failure.next)
}
