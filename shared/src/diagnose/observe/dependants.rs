//! Everything in the account that names the stack. A failed read is an error here, since an
//! incomplete list would suggest that the stack is safe to delete.

use std::collections::BTreeMap;

use crate::aws::AwsError;
use crate::diagnose::Diagnosis;
use crate::diagnose::facts::{Dependants, Tagged};
use crate::model::{GroupDetails, InstanceRecord, Options, Pauses, Settings, VolumeRecord};

pub(in crate::diagnose) async fn dependants(cx: &Diagnosis) -> Result<Dependants, AwsError> {
    let (aws, stack) = (&cx.aws, &cx.stack);
    let mut found = Dependants { now: aws.now(), ..Dependants::default() };
    // Every group, because one that has lost its tag still waits on a hook that it has kept.
    for GroupDetails { group, .. } in aws.all_groups().await? {
        let hooks = aws.hooks(&group.name).await?;
        let ours = hooks.into_iter().filter(|hook| stack.owns_hook(&hook.name));
        found.hooks.extend(ours.map(|hook| (group.name.clone(), hook)));
        let (settings, _) = Settings::read(&group.tags, &group.name);
        let options = Options::of_tags(&group.tags);
        found.tagged.push(Tagged {
            name: group.name.clone(),
            group: Some(group),
            settings,
            options,
        });
    }
    let mut token = None;
    loop {
        let page = aws
            .managed_instances(stack, token, &["running", "pending", "stopping", "stopped"])
            .await?;
        for instance in page.items.iter().filter(|instance| instance.group_name().is_none()) {
            let (settings, _) = Settings::read(&instance.tags, instance.id.as_str());
            let options = Options::of_tags(&instance.tags);
            found.tagged.push(Tagged {
                name: instance.id.to_string(),
                group: None,
                settings,
                options,
            });
        }
        token = page.next;
        if token.is_none() {
            break;
        }
    }
    found.tagged.retain(|it| it.settings.managed_by.as_deref() == Some(stack.as_str()));

    for reference in found.tagged.iter().flat_map(|it| &it.settings.balancers) {
        if !found.balancers.contains_key(&reference.name) {
            let named = aws.balancers_named(&reference.name).await?;
            found.balancers.insert(
                reference.name.clone(),
                named.into_iter().map(|it| it.0.balancer).collect(),
            );
        }
    }
    found.volumes = aws.volumes_of(stack).await?;
    match cx.store.all(InstanceRecord::PARTITION).await {
        // The table has been deleted already. Any hooks that remain must still be reported.
        Err(error) if error.is(&["ResourceNotFoundException"]) => return Ok(found),
        records => found.records = Some(records?),
    }
    found.pauses = cx.store.load::<Pauses>(&()).await?.item;
    found.volume_records = BTreeMap::from_iter(cx.store.all(VolumeRecord::PARTITION).await?);
    Ok(found)
}
