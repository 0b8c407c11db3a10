//! Describing and deleting volumes, and describing snapshots.

use std::collections::BTreeSet;

use super::filters::{Query, exact_values, one};
use super::{SNAPSHOT, VOLUME, attachments};
use crate::account::{Account, Attachment, View, Volume, VolumeState};
use crate::api::{ApiError, Params, Result, Written, Xml, paging};
use crate::spec::SnapshotSpec;

/// A volume as one read sees it.
struct VolumeView<'a> {
    id: &'a String,
    volume: &'a Volume,
    state: VolumeState,
    attachments: &'a [Attachment],
}

pub(crate) fn describe(account: &Account, params: &Params, view: View) -> Result<Xml> {
    let query = Query::<VolumeView> {
        params,
        kind: &VOLUME,
        fields: &[
            ("volume-id", |it| one(it.id)),
            ("status", |it| one(it.state.name())),
            ("availability-zone", |it| one(&it.volume.zone)),
            ("attachment.instance-id", |it| {
                Vec::from_iter(it.attachments.iter().map(|to| to.instance.clone()))
            }),
            ("attachment.device", |it| {
                Vec::from_iter(it.attachments.iter().map(|to| to.device.clone()))
            }),
        ],
        tags: |it| Some(&it.volume.tags),
    };
    let find = |id: &str| {
        let (id, volume) = account.volumes.get_key_value(id)?;
        Some(VolumeView {
            id,
            volume,
            state: (*volume.state.seen(view))?,
            attachments: volume.attachments.seen(view),
        })
    };
    let all = candidates(account, params).filter_map(|id| Some((id, find(id)?)));
    let (found, next) = query.run(find, all)?;
    let found = found.iter().map(|seen| {
        let attachment = seen.attachments.iter().map(|it| attachments::describe(seen.id, it));
        description(account, seen.id, seen.state.name()).items("attachmentSet", attachment)
    });
    let reply = Xml::new().items("volumeSet", found);
    Ok(reply.optional("nextToken", next))
}

/// The volumes that may match. A filter on instances is answered without a scan.
fn candidates<'a>(
    account: &'a Account,
    params: &'a Params,
) -> Box<dyn Iterator<Item = &'a String> + 'a> {
    let token = params.get("NextToken");
    let Some(instances) = exact_values(params, &["attachment.instance-id"]) else {
        return Box::new(paging::from(&account.volumes, token).map(|(id, _)| id));
    };
    let instances = instances.iter().filter_map(|id| account.instances.get(id));
    let ids: BTreeSet<_> = instances.flat_map(|it| &it.volumes).collect();
    Box::new(ids.into_iter().filter(move |id| Some(id.as_str()) >= token))
}

pub(crate) fn description(account: &Account, id: &str, state: &str) -> Xml {
    let volume = &account.volumes[id];
    Xml::new()
        .text("volumeId", id)
        .text("size", volume.size)
        .text("snapshotId", volume.snapshot.as_deref().unwrap_or_default())
        .text("availabilityZone", &volume.zone)
        .optional("outpostArn", volume.outpost.as_ref())
        .text("status", state)
        .text("createTime", account.creation_date(volume.created))
        .text("volumeType", &volume.kind)
        .optional("iops", volume.iops)
        .optional("throughput", volume.throughput)
        .text("encrypted", volume.encrypted)
        .text("multiAttachEnabled", volume.multi_attach)
        .optional("kmsKeyId", volume.kms_key.as_ref())
        .tag_set(&volume.tags)
}

/// A volume that exists now.
pub(crate) fn find<'a>(account: &'a Account, id: &str) -> Result<(&'a Volume, VolumeState)> {
    let volume = account.volumes.get(id);
    let found = volume.and_then(|volume| Some((volume, (*volume.state.now())?)));
    found.ok_or_else(|| VOLUME.missing(id))
}

pub(crate) fn require_available(id: &str, state: VolumeState) -> Result<()> {
    let (code, problem) = match state {
        VolumeState::Available => return Ok(()),
        VolumeState::InUse => ("VolumeInUse", "is already attached to an instance"),
        _ => ("IncorrectState", "is not 'available'."),
    };
    Err(ApiError::new(code, format!("{id} {problem}")))
}

pub(crate) fn delete(account: &mut Account, params: &Params) -> Result<Written> {
    let id = params.required("VolumeId")?;
    require_available(id, find(account, id)?.1)?;
    account.delete_volume(id);
    Ok((true, Xml::new().text("return", true)))
}

pub(crate) fn snapshots(account: &Account, params: &Params, _: View) -> Result<Xml> {
    let query = Query::<(&SnapshotSpec, _)> {
        params,
        kind: &SNAPSHOT,
        fields: &[("snapshot-id", |it| one(&it.0.id)), ("status", |_| one("completed"))],
        tags: |it| Some(&it.1),
    };
    let all = account.snapshots.iter();
    let all = all.map(|(id, it)| (id.clone(), (it, it.tags.to_map())));
    let (found, next) = query.among(all.collect())?;
    let found = found.into_iter().map(|(snapshot, tags)| {
        Xml::new()
            .text("snapshotId", &snapshot.id)
            .text("status", "completed")
            .text("ownerId", &account.id)
            .text("volumeSize", snapshot.size)
            .text("encrypted", snapshot.encrypted)
            .tag_set(&tags)
    });
    let reply = Xml::new().items("snapshotSet", found);
    Ok(reply.optional("nextToken", next))
}
