//! Instance refreshes.

use std::time::Duration;

use super::{named_group, named_group_mut};
use crate::account::{Account, Preferences, View, check_preferences};
use crate::api::{ApiError, Params, Result, Written, Xml};

pub(crate) fn start(account: &mut Account, params: &Params) -> Result<Written> {
    params.allow_only(&[
        "AutoScalingGroupName",
        "Strategy",
        "Preferences.MinHealthyPercentage",
        "Preferences.MaxHealthyPercentage",
        "Preferences.InstanceWarmup",
        "Preferences.StandbyInstances",
        "Preferences.ScaleInProtectedInstances",
    ])?;
    let (strategy, standby) = (params.get("Strategy"), params.get("Preferences.StandbyInstances"));
    if strategy.is_some_and(|it| it != "Rolling")
        || standby.is_some_and(|it| it != "Wait" && it != "Ignore")
    {
        return Err(ApiError::validation(
            "only a Rolling refresh that waits for or ignores Standby is simulated",
        ));
    }
    let min_healthy = params.value("Preferences.MinHealthyPercentage")?;
    let preferences = Preferences {
        min_healthy: min_healthy.unwrap_or(90),
        max_healthy: params.value("Preferences.MaxHealthyPercentage")?,
        warmup: params.value("Preferences.InstanceWarmup")?.map(Duration::from_secs),
        ignores_standby: standby == Some("Ignore"),
    };
    if min_healthy.is_none() && preferences.max_healthy.is_some() {
        return Err(ApiError::validation("MaxHealthyPercentage needs MinHealthyPercentage"));
    }
    check_preferences(preferences).map_err(ApiError::validation)?;
    let group = named_group_mut(account, params)?;
    if group.active_refresh().is_some() {
        let message = "An Instance Refresh is already in progress and blocks the execution of this Instance Refresh.";
        return Err(ApiError::new("InstanceRefreshInProgress", message));
    }
    let name = group.name.clone();
    Ok((true, Xml::new().text("InstanceRefreshId", account.start_refresh(&name, preferences))))
}

pub(crate) fn cancel(account: &mut Account, params: &Params) -> Result<Written> {
    params.allow_only(&["AutoScalingGroupName"])?;
    let group = named_group_mut(account, params)?;
    let changed = group.active_refresh().is_some_and(|it| *it.status.now() != Some("Cancelling"));
    let name = group.name.clone();
    let id = account.cancel_refresh(&name).ok_or_else(|| {
        let message = format!(
            "No in progress or pending Instance Refresh found for Auto Scaling group {name}"
        );
        ApiError::new("ActiveInstanceRefreshNotFound", message)
    })?;
    Ok((changed, Xml::new().text("InstanceRefreshId", id)))
}

pub(crate) fn describe(account: &Account, params: &Params, view: View) -> Result<Xml> {
    params.allow_only(&["AutoScalingGroupName", "InstanceRefreshIds", "MaxRecords"])?;
    let (group, ids) = (named_group(account, params)?, params.list("InstanceRefreshIds.member"));
    let asked = group.refreshes.iter().rev().filter(|it| ids.is_empty() || ids.contains(&&*it.id));
    let seen = asked.filter_map(|refresh| {
        let status = (*refresh.status.seen(view))?;
        let is_left = |id: &&String| account.instances[*id].lifecycle.seen(view).is_some();
        let (all, left) = (refresh.old.len(), refresh.old.iter().filter(is_left).count());
        let preferences = Xml::new()
            .text("MinHealthyPercentage", refresh.preferences.min_healthy)
            .optional("MaxHealthyPercentage", refresh.preferences.max_healthy)
            .optional("InstanceWarmup", refresh.preferences.warmup.map(|it| it.as_secs()));
        let reply = Xml::new()
            .text("InstanceRefreshId", &refresh.id)
            .text("AutoScalingGroupName", &group.name)
            .text("Status", status)
            .optional(
                "StatusReason",
                refresh.reason.as_ref().filter(|_| *refresh.status.now() == Some(status)),
            )
            .text("StartTime", account.date(refresh.started))
            .optional(
                "EndTime",
                refresh
                    .ended()
                    .filter(|_| *refresh.status.now() == Some(status))
                    .map(|at| account.date(at)),
            )
            .text("PercentageComplete", (100 * (all - left)).checked_div(all).unwrap_or(100))
            .text("InstancesToUpdate", left);
        Some(reply.node("Preferences", preferences))
    });
    let most = params.within("MaxRecords", 1..=100)?.unwrap_or(50);
    Ok(Xml::new().members("InstanceRefreshes", seen.take(most)))
}
