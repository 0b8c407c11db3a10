//! Opting out. Usher stops working on the group first, so that nothing waits on a hook when that is deleted.

use super::{BalancerTags, Facts, Write};
use crate::model::tags::{self, MANAGED_BY, MEMBERS, MODE, Tags};
use crate::model::text::joined;
use crate::model::{Code, Failure, Mode, Settings, Stack};

pub(in crate::adopt) fn writes(
    facts: &Facts,
    balancers: &BalancerTags,
    stack: &Stack,
) -> Result<Vec<Write>, Failure> {
    let group = &facts.group;
    let hooks = facts
        .hooks
        .iter()
        .filter(|it| stack.owns_hook(&it.name))
        .map(|it| Write::DeleteHook(it.name.clone()));
    let hooks = Vec::from_iter(hooks);
    // The tags are another stack's. Only this one's hooks are left to remove.
    if tags::manager(&group.tags).is_some_and(|it| it != stack.as_str()) {
        if hooks.is_empty() {
            super::join::refuse_another_stack(
                &format!("group {}", group.name),
                &group.tags,
                stack,
            )?;
        }
        return Ok(hooks);
    }
    if let Some(key) =
        group.tags.keys().find(|key| tags::is_progress(key) && is_unfinished(&group.tags, key))
    {
        let message =
            format!("group {} has an unfinished roll or replacement, in its tag {key}", group.name);
        return Err(Code::StillNeeded.because(message, "Finish it first. `usher check` says how."));
    }
    let mut writes = Vec::new();
    let mut own = group.tags.clone();
    own.retain(|key, _| key.starts_with(tags::PREFIX));
    let is_working =
        tags::manager(&own).is_some() && Settings::read(&own, "").0.mode == Mode::Enforce;
    if is_working && !hooks.is_empty() {
        own.insert(MODE.into(), "off".into());
        writes.push(Write::TagGroup(Tags::from([(MODE.into(), "off".into())])));
    }
    writes.extend(hooks);
    // Before the group's tags, which are what a second run finds these balancers by.
    for id in
        facts.balancers.iter().filter(|id| tags::manager(&balancers[*id]) == Some(stack.as_str()))
    {
        let Some(members) = balancers[id].get(MEMBERS) else { continue };
        let others =
            Vec::from_iter(tags::list(&balancers[id], MEMBERS).filter(|it| *it != group.name))
                .join(" ");
        if members.trim() == group.name {
            writes.push(Write::UntagBalancer(id.clone(), MEMBERS));
        } else if tags::list(&balancers[id], MEMBERS).any(|it| it == group.name) {
            writes.push(Write::TagBalancer(id.clone(), Tags::from([(MEMBERS.into(), others)])));
        }
    }
    writes.extend((!own.is_empty()).then_some(Write::UntagGroup(own)));
    Ok(writes)
}

fn is_unfinished(all: &Tags, key: &str) -> bool {
    key == tags::REPLACE || crate::model::RollRecord::of_tags(all).is_ok_and(|it| !it.has_ended())
}

pub(in crate::adopt) fn what_stays(
    facts: &Facts,
    balancers: &BalancerTags,
    stack: &Stack,
) -> Vec<String> {
    let opted_in =
        facts.balancers.iter().filter(|id| tags::manager(&balancers[*id]) == Some(stack.as_str()));
    let opted_in = joined(opted_in.map(|id| id.name()));
    let unattached = joined(
        facts.balancers.iter().filter(|id| !facts.group.attached.contains(id)).map(|id| id.name()),
    );
    let stays = [
        Some("every registration, every zone that Usher enabled, and every volume".into()),
        (!unattached.is_empty()).then(|| format!("any member that is a target of {unattached}; Usher will not drain it from there")),
        (!opted_in.is_empty()).then(|| format!("the tag {MANAGED_BY} on {opted_in}, which other groups may need")),
        Some("any of Usher's tags that running members inherited; they have no effect without the group's".into()),
    ];
    stays.into_iter().flatten().collect()
}
