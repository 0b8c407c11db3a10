//! Attaching volumes, and choosing whether they outlive their instance.

use super::{INSTANCE, volumes};
use crate::account::{Account, Attachment, Instance, View};
use crate::api::{ApiError, Params, Result, Written, Xml};
use crate::spec::InstanceState;

/// Most Nitro instances have 28 attachments, of which the network interface takes one.
const VOLUME_LIMIT: usize = 27;

pub(crate) fn attach(account: &mut Account, params: &Params) -> Result<Written> {
    let (id, device) = (params.required("VolumeId")?, params.required("Device")?);
    let instance = named_instance(account, params)?;
    let (volume, state) = volumes::find(account, id)?;
    if let InstanceState::Running | InstanceState::Stopped = instance.state() {
        let held = volume.attachments.now();
        let takes_another = volume.multi_attach
            && (1..16).contains(&held.len())
            && held.iter().all(|it| it.instance != instance.id);
        if !takes_another {
            volumes::require_available(id, state)?;
        }
    } else {
        let message = format!("Instance '{}' is not 'running'.", instance.id);
        return Err(ApiError::new("IncorrectState", message));
    }
    if volume.zone != instance.zone {
        let message = format!("The volume '{id}' is not in the same zone as the instance");
        return Err(ApiError::new("InvalidVolume.ZoneMismatch", message));
    }
    if volume.outpost != instance.outpost {
        let message = format!("The volume '{id}' is not on the same Outpost as the instance");
        return Err(ApiError::new("InvalidVolume.ZoneMismatch", message));
    }
    check_device(account, instance, device)?;
    let attachment = Attachment {
        instance: instance.id.clone(),
        device: device.into(),
        complete: false,
        delete_on_termination: false,
    };
    let reply = describe(id, &attachment);
    account.attach_volume(id, attachment);
    Ok((true, reply))
}

fn check_device(account: &Account, instance: &Instance, device: &str) -> Result<()> {
    let held = attached(account, instance, View(Some(account.now)));
    let held: Vec<_> = held.map(|(_, attachment)| &attachment.device).collect();
    if held.len() >= VOLUME_LIMIT {
        let message = format!("{} has reached its limit of volumes", instance.id);
        return Err(ApiError::new("AttachmentLimitExceeded", message));
    }
    let clashes = |other: &String| {
        other == device || (account.facts.device_aliases_clash && slot(other) == slot(device))
    };
    let problem = if held.into_iter().chain(&instance.instance_stores).any(clashes) {
        format!("Attachment point {device} is already in use")
    } else if !is_device_name(device) {
        format!("{device} is not a valid EBS device name.")
    } else {
        return Ok(());
    };
    let message = format!("Invalid value '{device}' for unixDevice. {problem}");
    Err(ApiError::invalid_value(message))
}

/// `sda`, `sda1` and `xvda` are one slot.
fn slot(device: &str) -> &str {
    let name = device.trim_start_matches("/dev/");
    let letters = name.strip_prefix("xvd").or(name.strip_prefix("sd"));
    let letters = letters.unwrap_or(name);
    letters.trim_end_matches(|c: char| c.is_ascii_digit())
}

/// The names that the EC2 guide allows an HVM instance.
fn is_device_name(device: &str) -> bool {
    matches!(
        device.trim_start_matches("/dev/").as_bytes(),
        [b's', b'd', b'a'..=b'z']
            | [b'x', b'v', b'd', b'a'..=b'z']
            | [b'x', b'v', b'd', b'a'..=b'c', b'a'..=b'z']
            | [b'x', b'v', b'd', b'd', b'a'..=b'x']
    )
}

pub(crate) fn modify(account: &mut Account, params: &Params) -> Result<Written> {
    params.allow_only(&["InstanceId", "BlockDeviceMapping.", "Attribute"])?;
    let instance = named_instance(account, params)?;
    let mut updates = Vec::new();
    for mapping in params.required_structs("BlockDeviceMapping")? {
        let (device, volume) = (mapping.required("DeviceName")?, mapping.get("Ebs.VolumeId"));
        let mut held = attached(account, instance, View(Some(account.now)));
        let found = held.find(|(id, it)| {
            it.complete && it.device == device && volume.is_none_or(|volume| volume == *id)
        });
        let (id, attachment) = found.ok_or_else(|| {
            let message = format!("No device is currently mapped at {device}");
            ApiError::new("InvalidInstanceAttributeValue", message)
        })?;
        let attachment = Attachment {
            delete_on_termination: mapping.required_value("Ebs.DeleteOnTermination")?,
            ..attachment.clone()
        };
        updates.push((id.clone(), attachment));
    }
    let mut changed = false;
    for (id, attachment) in updates {
        if let Some(volume) = account.volumes.get_mut(&id) {
            changed |= volume.set_attachment(account.now, attachment);
        }
    }
    Ok((changed, Xml::new().text("return", true)))
}

fn named_instance<'a>(account: &'a Account, params: &Params) -> Result<&'a Instance> {
    let id = params.required("InstanceId")?;
    let instance = account.instances.get(id);
    let instance = instance.filter(|it| it.state_seen(View(Some(account.now))).is_some());
    instance.ok_or_else(|| INSTANCE.missing(id))
}

fn attached<'a>(
    account: &'a Account,
    instance: &'a Instance,
    view: View,
) -> impl Iterator<Item = (&'a String, &'a Attachment)> {
    instance.volumes.iter().filter_map(move |id| {
        Some((
            id,
            account.volumes[id]
                .attachments
                .seen(view)
                .iter()
                .find(|it| it.instance == instance.id)?,
        ))
    })
}

pub(crate) fn block_devices(account: &Account, instance: &Instance, view: View) -> Vec<Xml> {
    let devices = attached(account, instance, view).map(|(id, attachment)| {
        let device = Xml::new().text("deviceName", &attachment.device);
        device.node("ebs", status(id, attachment))
    });
    devices.collect()
}

pub(crate) fn describe(volume: &str, attachment: &Attachment) -> Xml {
    status(volume, attachment)
        .text("instanceId", &attachment.instance)
        .text("device", &attachment.device)
}

fn status(volume: &str, attachment: &Attachment) -> Xml {
    let state = match attachment.complete {
        true => "attached",
        false => "attaching",
    };
    Xml::new()
        .text("volumeId", volume)
        .text("status", state)
        .text("deleteOnTermination", attachment.delete_on_termination)
}
