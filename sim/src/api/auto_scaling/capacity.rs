//! Standby, a group's size and its settings.

use std::collections::BTreeSet;
use std::time::Duration;

use super::{named_group, named_group_mut};
use crate::account::{Account, Checks, check_list};
use crate::api::{ApiError, Params, Result, Written, Xml};
use crate::spec::Lifecycle;

pub(crate) fn enter_standby(account: &mut Account, params: &Params) -> Result<Written> {
    let decrement: bool = params.required_value("ShouldDecrementDesiredCapacity")?;
    let ids = members_in(account, params, Lifecycle::InService)?;
    let shrink = if decrement { ids.len() as i64 } else { 0 };
    resize(account, params, -shrink)?;
    ids.iter().for_each(|id| account.enter_standby(id));
    let name = params.required("AutoScalingGroupName")?;
    account.keep_capacity(name);
    let what = "Moving EC2 instance to Standby";
    Ok((true, activities(account, name, &ids, what)))
}

pub(crate) fn exit_standby(account: &mut Account, params: &Params) -> Result<Written> {
    let ids = members_in(account, params, Lifecycle::Standby)?;
    resize(account, params, ids.len() as i64)?;
    ids.iter().for_each(|id| account.exit_standby(id));
    let name = params.required("AutoScalingGroupName")?;
    let what = "Moving EC2 instance out of Standby";
    Ok((true, activities(account, name, &ids, what)))
}

fn members_in<'a>(
    account: &Account,
    params: &'a Params,
    wanted: Lifecycle,
) -> Result<BTreeSet<&'a str>> {
    let group = &named_group(account, params)?.name;
    let ids = params.required_list("InstanceIds.member", 20)?;
    for id in &ids {
        let problem = match account.member_state(group, id) {
            Ok(state) if state == wanted => continue,
            Ok(_) => format!("is not in {}", wanted.name()),
            Err(_) => format!("is not part of Auto Scaling group {group}"),
        };
        let message = format!("The instance {id} {problem}.");
        return Err(ApiError::validation(message));
    }
    Ok(ids.into_iter().collect())
}

fn resize(account: &mut Account, params: &Params, change: i64) -> Result<()> {
    let group = named_group_mut(account, params)?;
    let (min, max, desired) = (group.min, group.max, group.desired);
    let wanted = u32::try_from(i64::from(desired) + change).ok();
    let wanted = wanted.filter(|size| (min..=max).contains(size));
    group.desired = wanted.ok_or_else(|| {
        let advice = if change < 0 { "min-size" } else { "max-size" };
        ApiError::validation(format!(
            "AutoScalingGroup {} has min-size={min}, max-size={max}, and desired-size={desired}. \
             To move {} instance(s), please update the AutoScalingGroup's {advice}.",
            group.name,
            change.abs(),
        ))
    })?;
    Ok(())
}

fn activities(account: &mut Account, group: &str, ids: &BTreeSet<&str>, what: &str) -> Xml {
    let activities = ids.iter().map(|id| {
        Xml::new()
            .text("ActivityId", account.uuid())
            .text("AutoScalingGroupName", group)
            .text("Description", format!("{what}: {id}"))
            .text("Cause", "A user request.")
            .text("StartTime", account.date(account.now))
            .text("StatusCode", "InProgress")
            .text("Progress", 50)
    });
    Xml::new().members("Activities", activities)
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
