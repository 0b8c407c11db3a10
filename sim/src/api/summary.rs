//! A call in one line that stays the same from run to run.

use super::{Params, elbv2};
use crate::account::Account;

/// Parameters that name something, in the order that a summary gives them.
const NAMES: [&str; 11] = [
    "LoadBalancerName",
    "TargetGroupArn",
    "LoadBalancerArn",
    "AutoScalingGroupName",
    "LaunchTemplateName",
    "InstanceId",
    "Device",
    "BlockDeviceMapping.1.DeviceName",
    "AvailabilityZone",
    "HealthCheckType",
    "DesiredCapacity",
];

const LISTS: [&str; 13] = [
    "ScalingProcesses.member",
    "LoadBalancerNames.member",
    "AutoScalingGroupNames.member",
    "Names.member",
    "TargetGroupArns.member",
    "LoadBalancerArns.member",
    "ResourceArns.member",
    "InstanceIds.member",
    "InstanceId",
    "AvailabilityZones.member",
    "Subnets.member",
    "SubnetId",
    "SecurityGroups.member",
];

/// Lists of structures, each with the field that names an entry.
const STRUCTURES: [(&str, &str); 3] = [
    ("Instances.member", "InstanceId"),
    ("SubnetMappings.member", "SubnetId"),
    ("Listeners.member", "LoadBalancerPort"),
];

pub(crate) fn of(account: &Account, action: &str, params: &Params) -> String {
    let mut words = vec![action.to_owned()];
    if let Some(hook) = params.get("LifecycleHookName") {
        let token = params.get("LifecycleActionToken");
        let of_token = token.and_then(|token| account.tokens.get(token));
        let instance = params.get("InstanceId").or(of_token.map(String::as_str));
        let named = [Some(hook), instance, params.get("LifecycleActionResult")];
        words.extend(named.into_iter().flatten().map(String::from));
        return words.join(" ");
    }
    let command = params.get("CommandId").and_then(|id| account.commands.sent.get(id));
    if let Some(command) = command {
        return format!("{action} {} {}", command.document.name, command.instance);
    }
    let of_command = ["DocumentName", "InstanceIds.1", "Parameters.Reason.1"];
    words.extend(of_command.iter().filter_map(|it| params.get(it)).map(String::from));
    words.extend(NAMES.iter().filter_map(|it| params.get(it)).map(name_without_arn));
    words.extend(params.get("Size").map(|size| format!("{size}GiB")));

    let listed = LISTS.iter().flat_map(|list| params.list(list));
    let mut listed: Vec<_> = listed.map(name_without_arn).collect();
    for (list, field) in STRUCTURES {
        let entries = params.structs(list);
        listed.extend(entries.iter().filter_map(|it| it.get(field)).map(name_without_arn));
    }
    listed.extend(targets(account, params));
    listed.sort();
    words.extend(listed);
    words.join(" ")
}

fn targets(account: &Account, params: &Params) -> Vec<String> {
    let arn = params.get("TargetGroupArn");
    let balancer = arn.and_then(|arn| elbv2::target_group(account, arn).ok());
    let default_port = balancer.and_then(|(_, balancer)| balancer.port).map(|it| it.to_string());
    let targets = params.structs("Targets.member").into_iter().map(|target| {
        let parts = [target.get("Id"), target.get("Port").or(default_port.as_deref())];
        parts.into_iter().flatten().collect::<Vec<_>>().join(":")
    });
    targets.collect()
}

fn name_without_arn(name: &str) -> String {
    match name.starts_with("arn:") {
        true => elbv2::name_in(name).into(),
        false => name.into(),
    }
}
