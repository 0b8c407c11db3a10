//! Standby, a group's size and its settings.

use std::collections::BTreeSet;
use std::time::Duration;

use super::{group_mut, named_group_mut};
use crate::account::{Account, Checks, StandbyMove, check_list};
use crate::api::{ApiError, Params, Result, Written, Xml};

pub(crate) fn enter_standby(account: &mut Account, params: &Params) -> Result<Written> {
    let decrement = params.required_value("ShouldDecrementDesiredCapacity")?;
    move_members(account, params, StandbyMove::Enter { decrement }, "to")
}

pub(crate) fn exit_standby(account: &mut Account, params: &Params) -> Result<Written> {
    move_members(account, params, StandbyMove::Exit, "out of")
}

fn move_members(
    account: &mut Account,
    params: &Params,
    way: StandbyMove,
    direction: &str,
) -> Result<Written> {
    let group = named_group_mut(account, params)?.name.clone();
    let ids = Vec::from_iter(BTreeSet::from_iter(params.required_list("InstanceIds.member", 20)?));
    account.move_members(&group, &ids, way).map_err(ApiError::validation)?;
    let activities = ids.iter().map(|id| {
        Xml::new()
            .text("ActivityId", account.uuid())
            .text("AutoScalingGroupName", &group)
            .text("Description", format!("Moving EC2 instance {direction} Standby: {id}"))
            .text("Cause", "A user request.")
            .text("StartTime", account.date(account.now))
            .text("StatusCode", "InProgress")
            .text("Progress", 50)
    });
    Ok((true, Xml::new().members("Activities", activities)))
}

pub(crate) fn terminate(account: &mut Account, params: &Params) -> Result<Written> {
    params.allow_only(&["InstanceId", "ShouldDecrementDesiredCapacity"])?;
    let id = params.required("InstanceId")?;
    let decrement = params.required_value("ShouldDecrementDesiredCapacity")?;
    let group = account.group_of(id).map(|group| group.name.clone());
    group.as_ref().map(|name| group_mut(account, name)).transpose()?;
    let changed = account.terminate_member(id, decrement).map_err(ApiError::validation)?;
    let activity = Xml::new()
        .text("ActivityId", account.uuid())
        .optional("AutoScalingGroupName", group)
        .text("Description", format!("Terminating EC2 instance: {id}"))
        .text("Cause", "A user request.")
        .text("StartTime", account.date(account.now))
        .text("StatusCode", "InProgress");
    Ok((changed, Xml::new().node("Activity", activity)))
}

pub(crate) fn set_desired(account: &mut Account, params: &Params) -> Result<Written> {
    let wanted: u32 = params.required_value("DesiredCapacity")?;
    let group = named_group_mut(account, params)?;
    if !(group.min..=group.max).contains(&wanted) {
        let limit = match wanted < group.min {
            true => format!("below min value {}", group.min),
            false => format!("above max value {}", group.max),
        };
        return Err(ApiError::validation(format!(
            "New SetDesiredCapacity value {wanted} is {limit} for the AutoScalingGroup."
        )));
    }
    let changed = std::mem::replace(&mut group.desired, wanted) != wanted;
    account.keep_capacity(params.required("AutoScalingGroupName")?);
    Ok((changed, Xml::new()))
}

pub(crate) fn update(account: &mut Account, params: &Params) -> Result<Written> {
    params.allow_only(&[
        "AutoScalingGroupName",
        "HealthCheckType",
        "HealthCheckGracePeriod",
        "MinSize",
        "MaxSize",
        "DesiredCapacity",
    ])?;
    let kind = params.get("HealthCheckType");
    let kind = kind.map(|kind| stored_kind(account, kind)).transpose()?;
    let grace = params.value::<u32>("HealthCheckGracePeriod")?;
    let now = account.now;
    let group = named_group_mut(account, params)?;

    let min = params.value("MinSize")?.unwrap_or(group.min);
    let max = params.value("MaxSize")?.unwrap_or(group.max);
    let desired = params.value("DesiredCapacity")?;
    let desired = desired.unwrap_or(group.desired.max(min).min(max));
    if !(min..=max).contains(&desired) {
        return Err(ApiError::validation(format!(
            "Desired capacity:{desired} must be between the specified \
             min size:{min} and max size:{max}"
        )));
    }
    let resized = (group.min, group.max, group.desired) != (min, max, desired);
    (group.min, group.max, group.desired) = (min, max, desired);

    let before = group.checks.now().clone();
    let checks = Checks {
        kind: kind.unwrap_or(before.kind),
        grace: grace.map_or(before.grace, |it| Duration::from_secs(it.into())),
    };
    let rechecked = group.checks.set(now, checks);
    if rechecked {
        for id in group.members.clone() {
            account.plan_group_check(&id);
        }
    }
    if resized {
        account.keep_capacity(params.required("AutoScalingGroupName")?);
    }
    Ok((resized || rechecked, Xml::new()))
}

fn stored_kind(account: &Account, kind: &str) -> Result<String> {
    let allows_ec2 = account.facts.ec2_allowed_in_check_list;
    let checks = check_list(kind).filter(|it| allows_ec2 || it.len() == 1 || !it.contains(&"EC2"));
    let message = || format!("'{kind}' is not a valid health check type");
    let mut checks = checks.ok_or_else(|| ApiError::validation(message()))?;
    if !account.facts.check_list_keeps_order {
        checks.reverse();
    }
    Ok(checks.join(","))
}
