//! Every instance that is, or should be, behind what a name means.

use std::collections::{BTreeMap, BTreeSet};

use futures::StreamExt;

use super::instance::{are_all_failing, instance};
use super::{Inventory, Unread, configured};
use crate::aws::AwsError;
use crate::diagnose::AT_ONCE;
use crate::diagnose::facts::{BalancerReference, BalancerTargets, OverviewFacts, Owner, Subjects};
use crate::model::{
    BalancerChoice, BalancerName, BalancerPort, BalancerRef, DescribedBalancer, InstanceId,
    InstanceState, ListedTarget, Mode,
};
use crate::resolve::Source;

/// Where to look at each instance. `None` for everywhere.
type Places = BTreeMap<String, Option<Vec<BalancerReference>>>;

/// With any `only`, it looks at no other balancer.
pub(in crate::diagnose) async fn overview(
    cx: &Inventory<'_>,
    mut subjects: Subjects,
    only: &[BalancerChoice],
) -> OverviewFacts {
    let is_wanted = |name: &BalancerName| {
        let is_meant = |it: &BalancerChoice| match name {
            BalancerName::Exact(id) => it.balancer.name.may_mean(id),
            name => it.balancer.name.name() == name.name(),
        };
        only.is_empty() || only.iter().any(is_meant)
    };
    subjects.balancers.retain(|it| is_wanted(&BalancerName::Exact(it.balancer.clone())));
    let (mut unread, mut places) =
        (Unread(std::mem::take(&mut subjects.unread), Vec::new()), Places::new());
    let is_asked_about = |it: &BalancerReference| {
        let covers = |on: &BalancerPort| {
            it.balancer.name.may_mean(&on.balancer)
                && (on.port.is_none() || on.port == it.balancer.port)
        };
        subjects.balancers.iter().any(covers)
    };
    for found in &subjects.all_groups {
        let (group, is_subject) =
            (&found.details.group, subjects.groups.contains(&found.details.group.name));
        let owner = Owner::new(String::new(), &group.tags, &cx.stack);
        // Usher registers nothing while it observes, so absence from a tagged balancer is no fault.
        let is_in_use = |it: &BalancerReference| {
            it.source == Source::Attached || owner.settings.mode != Mode::Observe
        };
        let mut references = configured(Some(group), &owner);
        references.retain(|it| {
            (is_subject && is_in_use(it) && is_wanted(&it.balancer.name)) || is_asked_about(it)
        });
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
    let named = Some(Vec::from_iter(
        only.iter().map(|it| BalancerReference::new(it.clone(), Source::Named)),
    ));
    places.extend(
        subjects.instances.iter().map(|id| (id.clone(), named.clone().filter(|it| !it.is_empty()))),
    );

    let ids = Vec::from_iter(places.keys().cloned());
    let found = unread.keep("the instances", cx.instances(&ids).await).unwrap_or_default();
    let running = found.iter().filter(|it| it.state == InstanceState::Running);
    cx.read_impairments(&Vec::from_iter(running.map(|it| it.id.to_string()))).await;
    let each = Vec::from_iter(found.into_iter().map(|it| {
        let references = places.remove(it.id.as_str()).flatten();
        Box::pin(instance(cx, it, references))
    }));
    let instances = futures::stream::iter(each).buffered(AT_ONCE).collect().await;
    let groups = subjects.all_groups.into_iter().map(|it| it.details.group);
    let groups = groups.filter(|it| subjects.groups.contains(&it.name)).collect();
    OverviewFacts { subjects: subjects.described, balancers, instances, groups, unread: unread.0 }
}

/// The running ones, each with the balancers that its tag names.
async fn standalone(cx: &Inventory<'_>) -> Result<Vec<(String, Vec<BalancerReference>)>, AwsError> {
    let (mut found, mut token) = (Vec::new(), None);
    loop {
        let page = cx.aws.managed_instances(&cx.stack, token, &["running"]).await?;
        let standalone = page.items.iter().filter(|it| it.group_name().is_none());
        found.extend(standalone.map(|it| {
            (it.id.to_string(), configured(None, &Owner::new(String::new(), &it.tags, &cx.stack)))
        }));
        token = page.next;
        if token.is_none() {
            return Ok(found);
        }
    }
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
