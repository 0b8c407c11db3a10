//! Changing the tags of a target group.

use super::target_group;
use crate::account::{Account, Tags};
use crate::api::classic::requested_tags;
use crate::api::{ApiError, Params, Result, Written, Xml};

pub(crate) fn add(account: &mut Account, params: &Params) -> Result<Written> {
    params.required_structs("Tags.member")?;
    let added = requested_tags(params)?;
    change(account, params, |tags| tags.extend(added))
}

pub(crate) fn remove(account: &mut Account, params: &Params) -> Result<Written> {
    let keys = params.required_list("TagKeys.member", 128)?;
    change(account, params, |tags| tags.retain(|key, _| !keys.contains(&key.as_str())))
}

fn change(
    account: &mut Account,
    params: &Params,
    change: impl FnOnce(&mut Tags),
) -> Result<Written> {
    let (key, balancer) =
        target_group(account, params.required_list("ResourceArns.member", 1)?[0])?;
    let (key, mut tags) = (key.clone(), balancer.tags.clone());
    change(&mut tags);
    if tags.len() > 50 {
        return Err(ApiError::new("TooManyTags", "The limit is 50 tags"));
    }
    let changed = tags != balancer.tags;
    account.balancers.entry(key).and_modify(|it| it.tags = tags);
    Ok((changed, Xml::new()))
}
