//! Reads the account. A read that fails becomes a finding, and the others go on.

mod balancers;
mod dependants;
mod instance;
mod launches;

pub(super) use dependants::dependants;
pub(super) use instance::instance;

use super::facts::{BalancerReference, GroupFacts, Launches, Owner};
use super::{Diagnosis, Finding, FindingCode};
use crate::aws::{Aws, AwsError};
use crate::model::{
    BalancerName, BalancerRef, Code, Failure, Group, GroupDetails, Hook, Options, RollRecord,
};
use crate::resolve::Source;

pub(super) async fn group(
    cx: &Diagnosis,
    GroupDetails { group, other_sources, launch_order, .. }: GroupDetails,
    hooks: Result<Vec<Hook>, AwsError>,
) -> GroupFacts {
    let mut unread = Unread::default();
    let hooks = unread.keep("the group's hooks", hooks);
    let owner = Owner::new(format!("group {}", group.name), &group.tags, &cx.stack);
    let references = configured(Some(&group), &owner);
    let (balancers, unresolved) =
        balancers::look_up(cx, references, &group.zones, &mut unread).await;
    let launches = launches::launches(&cx.aws, &group.name, &mut unread).await;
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
        unread: unread.0,
    }
}

/// Fails if anything could not be read.
pub(super) async fn all_launches(aws: &Aws, group: &str) -> Result<Launches, Failure> {
    let mut unread = Unread::default();
    let launches = launches::launches(aws, group, &mut unread).await;
    match (launches, unread.1.pop()) {
        (_, Some(error)) => Err(error.into()),
        (Some(launches), None) => Ok(launches),
        (None, None) => Err(Code::GroupNotFound
            .because(format!("group {group} is no longer listed"), "Run it again.")),
    }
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
}

pub(super) fn unreadable(what: &str, error: AwsError) -> Finding {
    let failure = Failure::from(error);
    FindingCode::Unreadable
        .warning(format!("could not read {what}: {}", failure.message), failure.next)
}
