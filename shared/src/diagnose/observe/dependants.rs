//! Everything in the account that names the stack. A failed read is an error here, since an
//! incomplete list would suggest that the stack is safe to delete.

use std::collections::BTreeMap;

use super::{Inventory, Unread, health};
use crate::aws::AwsError;
use crate::diagnose::Diagnosis;
use crate::diagnose::facts::{BalancerReference, Dependants, MemberHealth, Tagged};
use crate::model::BalancerId;
use crate::model::tags::{self, Tags};
use crate::model::{Group, InstanceRecord, Options, Settings, VolumeRecord};
use crate::resolve::Source;

/// With `only`, it leaves out every other group, and the standalone instances.
pub(in crate::diagnose) async fn dependants(
    cx: &Diagnosis,
    only: Option<&Group>,
) -> Result<Dependants, AwsError> {
    let (aws, stack) = (&cx.aws, &cx.stack);
    let mut found = Dependants { now: aws.now(), ..Dependants::default() };
    // Every group, because one that has lost its tag still waits on a hook that it has kept.
    let groups = match only {
        Some(group) => vec![group.clone()],
        None => aws.all_groups().await?.into_iter().map(|it| it.group).collect(),
    };
    for group in groups {
        let hooks = aws.hooks(&group.name).await?;
        let ours = hooks.into_iter().filter(|hook| stack.owns_hook(&hook.name));
        found.hooks.extend(ours.map(|hook| (group.name.clone(), hook)));
        let (settings, _) = Settings::read(&group.tags, &group.name);
        let options = Options::of_tags(&group.tags);
        found.tagged.push(Tagged {
            name: group.name.clone(),
            tags: group.tags.clone(),
            group: Some(group),
            settings,
            options,
        });
    }
    if only.is_none() {
        let states = ["running", "pending", "stopping", "stopped"];
        for instance in aws.standalone_instances(stack, &states).await? {
            let (settings, _) = Settings::read(&instance.tags, instance.id.as_str());
            let options = Options::of_tags(&instance.tags);
            found.tagged.push(Tagged {
                name: instance.id.to_string(),
                tags: instance.tags.clone(),
                group: None,
                settings,
                options,
            });
        }
    }
    found.tagged.retain(|it| it.settings.managed_by.as_deref() == Some(stack.as_str()));

    for reference in found.tagged.iter().flat_map(|it| &it.settings.balancers) {
        if !found.balancers.contains_key(&reference.name) {
            let named = aws.balancers_named(&reference.name).await?;
            found
                .balancers
                .insert(reference.name.clone(), named.into_iter().map(|it| it.0).collect());
        }
    }
    found.health = health_on_tagged_balancers(&Inventory::new(cx), &found).await;
    if only.is_none() {
        found.volumes = aws.volumes_of(stack).await?;
    }
    match cx.store.all(InstanceRecord::PARTITION).await {
        // The table has been deleted already. Any hooks that remain must still be reported.
        Err(error) if error.is(&["ResourceNotFoundException"]) => return Ok(found),
        records => found.records = Some(records?),
    }
    let is_wanted = |record: &InstanceRecord| {
        only.is_none_or(|group| record.group.as_ref() == Some(&group.name))
    };
    found.records.iter_mut().for_each(|records| records.retain(|(_, record)| is_wanted(record)));
    found.pauses = cx.store.pauses(found.now).await?.pauses().clone();
    found.volume_records = BTreeMap::from_iter(cx.store.all(VolumeRecord::PARTITION).await?);
    Ok(found)
}

/// A read that fails leaves that health unknown, since it only decides whether a command is offered.
async fn health_on_tagged_balancers(
    cx: &Inventory<'_>,
    found: &Dependants,
) -> BTreeMap<String, Vec<MemberHealth>> {
    let mut all = BTreeMap::new();
    for Tagged { name, group, settings, .. } in &found.tagged {
        let has_elb_checks = group.as_ref().is_some_and(|it| it.health_checks.includes_elb());
        if !has_elb_checks || settings.balancers.is_empty() {
            continue;
        }
        let Ok(Some(launches)) = cx.launch_settings(name).await else { continue };
        let in_service = launches.members.iter().filter(|it| it.lifecycle.is_in_service());
        let in_service = Vec::from_iter(in_service.map(|it| it.instance.clone()));
        let references = Vec::from_iter(
            settings.balancers.iter().map(|it| BalancerReference::new(it.clone(), Source::Tagged)),
        );
        let places = references.iter().flat_map(|reference| {
            let named = found.balancers.get(&reference.balancer.name).into_iter().flatten();
            named.map(move |balancer| (balancer, reference))
        });
        let places = Vec::from_iter(places);
        let health = health::of_members(cx, places, &in_service, &mut Unread::default()).await;
        all.insert(name.clone(), health);
    }
    all
}

/// A list that cannot be read is left out, since these tags do not keep the stack from being deleted.
pub(in crate::diagnose) async fn tagged_balancers(
    cx: &Inventory<'_>,
) -> BTreeMap<BalancerId, Tags> {
    let ids = Vec::from_iter(cx.list_balancers().await.balancers.iter().map(|it| it.id.clone()));
    let mut all = cx.aws.tags_of_balancers(&ids).await.unwrap_or_default();
    all.retain(|_, it| tags::manager(it) == Some(cx.stack.as_str()));
    all
}
