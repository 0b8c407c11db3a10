//! EC2 Auto Scaling.

mod activities;
mod capacity;
mod describe;
mod hooks;
mod refreshes;
mod settings;

use super::{ApiError, Handler, Params, Result};
use crate::account::{Account, Group};

pub(super) fn route(action: &str) -> Option<Handler> {
    use Handler::{Read, Write};
    Some(match action {
        "DescribeAutoScalingGroups" => Read(describe::groups),
        "DescribeAutoScalingInstances" => Read(describe::instances),
        "DescribeWarmPool" => Read(describe::warm_pool),
        "DescribeLaunchConfigurations" => Read(describe::launch_configurations),
        "DescribeLifecycleHooks" => Read(hooks::describe),
        "DescribeScalingActivities" => Read(activities::describe),
        "PutLifecycleHook" => Write(hooks::put),
        "DeleteLifecycleHook" => Write(hooks::delete),
        "CompleteLifecycleAction" => Write(hooks::complete),
        "RecordLifecycleActionHeartbeat" => Write(hooks::heartbeat),
        "EnterStandby" => Write(capacity::enter_standby),
        "ExitStandby" => Write(capacity::exit_standby),
        "SetDesiredCapacity" => Write(capacity::set_desired),
        "UpdateAutoScalingGroup" => Write(capacity::update),
        "TerminateInstanceInAutoScalingGroup" => Write(capacity::terminate),
        "SuspendProcesses" => Write(settings::suspend),
        "ResumeProcesses" => Write(settings::resume),
        "CreateOrUpdateTags" => Write(settings::create_tags),
        "DeleteTags" => Write(settings::delete_tags),
        "StartInstanceRefresh" => Write(refreshes::start),
        "CancelInstanceRefresh" => Write(refreshes::cancel),
        "DescribeInstanceRefreshes" => Read(refreshes::describe),
        _ => return None,
    })
}

fn named_group<'a>(account: &'a Account, params: &Params) -> Result<&'a Group> {
    let name = params.required("AutoScalingGroupName")?;
    account.groups.get(name).ok_or_else(|| not_found(name))
}

fn named_group_mut<'a>(account: &'a mut Account, params: &Params) -> Result<&'a mut Group> {
    group_mut(account, params.required("AutoScalingGroupName")?)
}

fn group_mut<'a>(account: &'a mut Account, name: &str) -> Result<&'a mut Group> {
    match account.groups.get_mut(name) {
        Some(group) if group.deleting => {
            Err(ApiError::validation(format!("AutoScalingGroup {name} is pending delete.")))
        }
        Some(Group { operator: Some(service), .. }) => {
            Err(ApiError::validation(format!("AutoScalingGroup {name} is managed by {service}.")))
        }
        group => group.ok_or_else(|| not_found(name)),
    }
}

fn not_found(name: &str) -> ApiError {
    ApiError::validation(format!(
        "AutoScalingGroup name not found - AutoScalingGroup '{name}' not found"
    ))
}
