//! What a group's launches depend on, and what came of earlier ones.

use std::collections::{BTreeMap, BTreeSet};

use super::{Inventory, Unread};
use crate::diagnose::facts::{Launches, Owner};
use crate::diagnose::{Diagnosis, FindingCode};
use crate::model::{CommandKind, Document, LaunchSource, Snapshot, document_name};

pub(super) async fn launches(
    cx: &Inventory<'_>,
    group: &str,
    unread: &mut Unread,
) -> Option<Launches> {
    let what = "the group's members and launch settings";
    let Some(mut settings) = unread.keep(what, cx.launch_settings(group).await)? else {
        let message = format!("could not read {what}: the group is no longer listed");
        unread.0.push(FindingCode::Unreadable.warning(message, "Run the check again."));
        return None;
    };
    settings.members.retain(|member| !member.lifecycle.is_terminating());
    settings.members.sort_by(|a, b| a.instance.cmp(&b.instance));

    let used = settings.choices.iter().filter_map(|choice| match &choice.source {
        LaunchSource::Template(template) => Some(template.clone()),
        LaunchSource::Configuration(_) => None,
    });
    let mut templates = BTreeMap::new();
    for template in BTreeSet::from_iter(used) {
        let read = unread.keep(&template.to_string(), cx.template(&template).await);
        templates.extend(read.map(|version| (template, version)));
    }

    let ids: Vec<String> = settings.members.iter().map(|member| member.instance.clone()).collect();
    let found = unread.keep("the members' subnets, images and tags", cx.instances(&ids).await);
    let alive = found.into_iter().flatten().filter(|instance| !instance.state.is_dead());
    let instances = alive.map(|instance| (instance.id.to_string(), instance.instance)).collect();
    Some(Launches { settings, templates, instances })
}

pub(super) async fn snapshots(
    cx: &Diagnosis,
    owner: &Owner,
    unread: &mut Unread,
) -> BTreeMap<String, Option<Snapshot>> {
    let named = owner.settings.volumes.iter().filter_map(|volume| volume.snapshot.clone());
    let mut snapshots = BTreeMap::new();
    for id in BTreeSet::from_iter(named.filter(|_| owner.is_managed())) {
        let read = unread.keep(&id, cx.aws.snapshot(&id).await);
        snapshots.extend(read.map(|snapshot| (id, snapshot)));
    }
    snapshots
}

pub(super) async fn documents(
    cx: &Diagnosis,
    owner: &Owner,
    unread: &mut Unread,
) -> BTreeMap<String, Option<Document>> {
    let named =
        CommandKind::ALL.into_iter().filter_map(|kind| owner.options.commands.document(kind));
    let mut documents = BTreeMap::new();
    for name in
        BTreeSet::from_iter(named.filter(|name| owner.is_managed() && document_name(name).is_ok()))
    {
        let read = unread.keep(&format!("the SSM document {name}"), cx.aws.document(name).await);
        documents.extend(read.map(|document| (name.to_owned(), document)));
    }
    documents
}
