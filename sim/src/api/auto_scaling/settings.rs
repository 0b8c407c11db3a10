//! A group's suspended processes and its tags.

use super::{group_mut, named_group_mut};
use crate::account::{Account, PROCESSES};
use crate::api::{ApiError, Params, Result, Written, Xml};

const MAX_TAGS: usize = 50;

pub(crate) fn suspend(account: &mut Account, params: &Params) -> Result<Written> {
    set_suspended(account, params, true)
}

pub(crate) fn resume(account: &mut Account, params: &Params) -> Result<Written> {
    set_suspended(account, params, false)
}

/// A call that names no process is about all of them.
fn set_suspended(account: &mut Account, params: &Params, suspend: bool) -> Result<Written> {
    let name = named_group_mut(account, params)?.name.clone();
    let named = Some(params.list("ScalingProcesses.member")).filter(|it| !it.is_empty());
    let changed = account.set_suspended(&name, named.as_deref().unwrap_or(&PROCESSES), suspend);
    Ok((changed.map_err(|error| ApiError::validation(error.cause))?, Xml::new()))
}

pub(crate) fn create_tags(account: &mut Account, params: &Params) -> Result<Written> {
    let (tags, now) = (params.required_structs("Tags.member")?, account.now);
    for tag in &tags {
        let (key, value) = (tag.required("Key")?, tag.get("Value").unwrap_or_default());
        tag.required_value::<bool>("PropagateAtLaunch")?;
        if key.chars().count() > 128 || value.chars().count() > 256 || key.starts_with("aws:") {
            return Err(ApiError::validation(format!(
                "The tag {key} failed to satisfy constraint"
            )));
        }
        let group = group_mut(account, tag.required("ResourceId")?)?;
        let keys = tags.iter().filter_map(|it| it.get("Key"));
        if group.tags.len() + keys.filter(|key| !group.tags.contains_key(*key)).count() > MAX_TAGS {
            return Err(ApiError::new(
                "LimitExceeded",
                format!("A group may have {MAX_TAGS} tags"),
            ));
        }
    }
    let mut changed = false;
    for tag in &tags {
        let (group, key) = (group_mut(account, tag.required("ResourceId")?)?, tag.required("Key")?);
        group.propagation.insert(key.into(), tag.required_value("PropagateAtLaunch")?);
        changed |= group.write_tag(now, key, Some(tag.get("Value").unwrap_or_default()));
    }
    Ok((changed, Xml::new()))
}

pub(crate) fn delete_tags(account: &mut Account, params: &Params) -> Result<Written> {
    let (mut changed, now) = (false, account.now);
    for tag in params.required_structs("Tags.member")? {
        changed |= group_mut(account, tag.required("ResourceId")?)?.write_tag(
            now,
            tag.required("Key")?,
            None,
        );
    }
    Ok((changed, Xml::new()))
}
