//! Every instance that is, or should be, behind what a name means.

use std::collections::{BTreeMap, BTreeSet};

use futures::StreamExt;

use super::instance::{are_all_failing, instance};
use super::{Inventory, Unread, configured};
use crate::aws::AwsError;
use crate::diagnose::facts::{
    BalancerReference, BalancerTargets, InstanceFacts, OverviewFacts, Owner, Subjects,
};
use crate::diagnose::{AT_ONCE, Subject, SubjectKind};
use crate::model::{
    BalancerChoice, BalancerName, BalancerPort, BalancerRef, Code, DescribedBalancer, Failure,
    InstanceId, InstanceState, ListedTarget,
};
use crate::resolve::{Source, no_such_balancer};

/// Where to look at each instance. `None` for everywhere.
type Places = BTreeMap<String, Option<Vec<BalancerReference>>>;

/// With any `only`, it looks at no other balancer.
pub(in crate::diagnose) async fn overview(
    cx: &Inventory<'_>,
    mut subjects: Subjects,
    only: &[BalancerChoice],
) -> Result<OverviewFacts, Failure> {
    for choice in only {
        must_exist(cx, &choice.balancer.name).await?;
    }
    let is_wanted = |name: &BalancerName| {
        let is_meant = |it: &BalancerChoice| match name {
            BalancerName::Exact(id) => it.balancer.name.may_mean(id),
            name => it.balancer.name.name() == name.name(),
        };
        only.is_empty() || only.iter().any(is_meant)
    };
    subjects.balancers.retain(|it| is_wanted(&BalancerName::Exact(it.balancer.clone())));
    if let Some(first) = only.first()
        && subjects.balancers.is_empty()
        && subjects.groups.is_empty()
        && subjects.instances.is_empty()
    {
        let message = format!("--balancer: {} is not behind that name", first.balancer.name.name());
        return Err(Code::InvalidInput.because(message, "Leave out --balancer, to see what is."));
    }
    let (mut unread, mut places) =
        (Unread(std::mem::take(&mut subjects.unread), Vec::new()), Places::new());
    let is_asked_about = |it: &BalancerReference| {
        let covers = |on: &BalancerPort| {
            it.balancer.name.may_mean(&on.balancer)
                && (on.port.is_none() || on.port == it.balancer.port)
        };
        subjects.balancers.iter().any(covers)
    };
    let named =
        Vec::from_iter(only.iter().map(|it| BalancerReference::new(it.clone(), Source::Named)));
    for found in &subjects.all_groups {
        let (group, is_subject) =
            (&found.details.group, subjects.groups.contains(&found.details.group.name));
        let mut references =
            configured(Some(group), &Owner::new(String::new(), &group.tags, &cx.stack));
        references.retain(|it| (is_subject && only.is_empty()) || is_asked_about(it));
        references.extend(named.iter().filter(|_| is_subject).cloned());
        if is_subject || !references.is_empty() {
            places.extend(
                found
                    .members
                    .iter()
                    .map(|it| (it.member.instance.clone(), Some(references.clone()))),
            );
        }
    }
    if !subjects.balancers.is_empty() {
        let standalone =
            unread.keep("the standalone instances that opted in", standalone(cx).await);
        for (id, mut references) in standalone.into_iter().flatten() {
            references.retain(is_asked_about);
            places.extend((!references.is_empty()).then_some((id, Some(references))));
        }
    }
    let mut balancers = Vec::new();
    for on in BTreeSet::from_iter(&subjects.balancers) {
        let found = cx.balancers_named(&BalancerName::Exact(on.balancer.clone())).await;
        if let Some((balancer, _)) =
            unread.keep(on.balancer.name(), found).and_then(|mut it| it.pop())
        {
            balancers.push(targets(cx, balancer, on, &mut places, &mut unread).await);
        }
    }
    let named = Some(named).filter(|it| !it.is_empty());
    places.extend(subjects.instances.iter().map(|id| (id.clone(), named.clone())));

    let ids = Vec::from_iter(places.keys().cloned());
    let found = unread.keep("the instances", cx.instances(&ids).await);
    let (unread_instances, found) =
        (if found.is_none() { ids.len() } else { 0 }, found.unwrap_or_default());
    let running = found.iter().filter(|it| it.state == InstanceState::Running);
    cx.read_impairments(&Vec::from_iter(running.map(|it| it.id.to_string()))).await;
    let each = Vec::from_iter(found.into_iter().map(|it| {
        let references = places.remove(it.id.as_str()).flatten();
        Box::pin(instance(cx, it, references))
    }));
    let mut instances: Vec<_> = futures::stream::iter(each).buffered(AT_ONCE).collect().await;
    instances.retain_mut(|it| {
        let was_dropped = drop_unused(it, &subjects.described);
        let is_subject = it.group_name.as_ref().is_some_and(|name| subjects.groups.contains(name));
        is_subject || !was_dropped || !it.balancers.is_empty()
    });
    let groups = subjects.all_groups.into_iter().map(|it| it.details.group);
    let groups = groups.filter(|it| subjects.groups.contains(&it.name)).collect();
    Ok(OverviewFacts {
        subjects: subjects.described,
        balancers,
        instances,
        unread_instances,
        groups,
        unread: unread.0,
    })
}

/// A name that cannot be looked up is reported later, with the instances.
async fn must_exist(cx: &Inventory<'_>, name: &BalancerName) -> Result<(), Failure> {
    if !cx.balancers_named(name).await.is_ok_and(|found| found.is_empty()) {
        return Ok(());
    }
    Err(no_such_balancer(&cx.aws, name).await)
}

/// Until a stack enforces it, nothing is meant to register an instance with a tagged balancer. So its
/// absence is no fault, unless that balancer is what was asked about. Returns whether any was dropped.
fn drop_unused(facts: &mut InstanceFacts, subjects: &[Subject]) -> bool {
    let (settings, before) = (&facts.owner.settings, facts.balancers.len());
    let is_enforced = settings.is_enforced();
    facts.balancers.retain(|on| {
        let is_subject = |it: &Subject| {
            matches!(it.kind, SubjectKind::TargetGroup | SubjectKind::ClassicElb)
                && it.name == on.info.name()
        };
        is_enforced
            || subjects.iter().any(is_subject)
            || on.info.references.iter().any(|it| it.source != Source::Tagged)
            || on.health.as_ref().is_none_or(|it| !it.is_empty())
    });
    facts.balancers.len() < before
}

/// The running ones, each with the balancers that its tag names.
async fn standalone(cx: &Inventory<'_>) -> Result<Vec<(String, Vec<BalancerReference>)>, AwsError> {
    let found = cx.aws.standalone_instances(&cx.stack, &["running"]).await?;
    let with_balancers = found.iter().map(|it| {
        (it.id.to_string(), configured(None, &Owner::new(String::new(), &it.tags, &cx.stack)))
    });
    Ok(with_balancers.collect())
}

/// Adds the instances among the balancer's targets to `places`.
async fn targets(
    cx: &Inventory<'_>,
    balancer: DescribedBalancer,
    on: &BalancerPort,
    places: &mut Places,
    unread: &mut Unread,
) -> BalancerTargets {
    let read = async {
        let mut listed = cx.targets(&balancer.id).await?;
        let are_all_unhealthy = balancer.port.is_some() && are_all_failing(&listed);
        listed.retain(|it| it.is_present() && (on.port.is_none() || on.port == it.port));
        Ok((are_all_unhealthy, owners(cx, &balancer, &listed).await?, listed))
    };
    let what = format!("the targets of {}", balancer.id.name());
    let Some((are_all_unhealthy, owners, mut listed)) = unread.keep(&what, read.await) else {
        return BalancerTargets { balancer, are_all_unhealthy: false, others: None };
    };
    for id in BTreeSet::from_iter(owners.values()) {
        let found = BalancerReference::new(BalancerRef::from(on.clone()), Source::Found);
        places.entry(id.clone()).or_default().get_or_insert_default().push(found);
    }
    listed.retain(|it| !owners.contains_key(&it.target));
    BalancerTargets { balancer, are_all_unhealthy, others: Some(listed) }
}

/// The instance behind each target that has one.
async fn owners(
    cx: &Inventory<'_>,
    balancer: &DescribedBalancer,
    listed: &[ListedTarget],
) -> Result<BTreeMap<String, String>, AwsError> {
    let (targets, mut owners) =
        (Vec::from_iter(listed.iter().map(|it| it.target.clone())), BTreeMap::new());
    if !balancer.takes_addresses() {
        let ids = Vec::from_iter(targets.into_iter().filter(|it| it.parse::<InstanceId>().is_ok()));
        return Ok(cx
            .instances(&ids)
            .await?
            .iter()
            .map(|it| (it.id.to_string(), it.id.to_string()))
            .collect());
    }
    for addresses in targets.chunks(200) {
        let found =
            cx.aws.address_owners(&Vec::from_iter(balancer.vpc.as_deref()), addresses).await?;
        owners.extend(found.into_iter().filter_map(|it| Some((it.address, it.instance?))));
    }
    Ok(owners)
}
