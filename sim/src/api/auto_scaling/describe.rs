//! Describing groups, their members and their launch configurations.

use std::collections::BTreeSet;

use super::named_group;
use crate::account::{Account, Group, Instance, Source, View};
use crate::api::{ApiError, Params, Result, Xml, paging};
use crate::spec::Lifecycle;

pub(crate) fn groups(account: &Account, params: &Params, view: View) -> Result<Xml> {
    let names = params.list("AutoScalingGroupNames.member");
    let filters = params.structs("Filters.member");
    let mut groups = Vec::new();
    for (name, group) in paging::from(&account.groups, params.get("NextToken")) {
        if (names.is_empty() || names.contains(&name.as_str())) && matches(group, &filters)? {
            groups.push((name, group));
        }
    }
    let (groups, next) = paging::page(groups.into_iter(), page_size(params, 100)?);
    let with_members = params.value("IncludeInstances")?.unwrap_or(true);
    let groups = groups.into_iter().map(|it| {
        let members = members(account, it, view).take_while(|_| with_members);
        let members = members.filter(|(_, state)| !state.is_warm());
        let members = members.map(|(instance, state)| member(account, instance, state));
        let reply = group(account, it, view).members("Instances", members);
        // The simulator has no pool settings: a group has a warm pool while one holds instances.
        match self::members(account, it, view).any(|(_, state)| state.is_warm()) {
            true => reply.node("WarmPoolConfiguration", Xml::new().text("MinSize", 0)),
            false => reply,
        }
    });
    let reply = Xml::new().members("AutoScalingGroups", groups);
    Ok(reply.optional("NextToken", next))
}

fn matches(group: &Group, filters: &[Params]) -> Result<bool> {
    filters.iter().try_fold(true, |all, filter| {
        let values = filter.list("Values.member");
        let wanted = |text: &String| values.contains(&text.as_str());
        let passes = match filter.required("Name")? {
            "tag-key" => group.tags.keys().any(wanted),
            "tag-value" => group.tags.values().any(wanted),
            name => {
                let unknown = || ApiError::validation(format!("Filter {name} is not valid"));
                let key = name.strip_prefix("tag:").ok_or_else(unknown)?;
                group.tags.get(key).is_some_and(wanted)
            }
        };
        Ok(all && passes)
    })
}

fn group(account: &Account, group: &Group, view: View) -> Xml {
    let checks = group.checks.seen(view);
    let mirrored = |kind: &'static str| {
        let shown = group.attached.iter();
        let shown = shown.filter(move |it| it.kind == kind);
        let shown = shown.filter(|_| account.facts.attachments_mirrored);
        shown.map(|it| &it.identifier)
    };
    let sources = group.attached.iter().map(|it| {
        let source = Xml::new().text("Identifier", &it.identifier);
        source.text("Type", &it.kind)
    });
    let suspended = group.suspended.seen(view).iter().map(|name| {
        let process = Xml::new().text("ProcessName", name);
        process.text("SuspensionReason", "User suspended")
    });
    let tags = group.tags_seen(view).into_iter().map(|(key, value)| {
        Xml::pair(&key, value)
            .text("ResourceId", &group.name)
            .text("ResourceType", "auto-scaling-group")
            .text("PropagateAtLaunch", group.propagates(&key))
    });
    let operator = group.operator.as_ref().map(|it| Xml::new().text("Principal", it));
    let policy = Xml::new().text("MinHealthyPercentage", 100).text("MaxHealthyPercentage", 110);
    let on_abandon = if group.retains { "retain" } else { "terminate" };
    let triggers = Xml::new().text("TerminateHookAbandon", on_abandon);
    launch_settings(account, group)
        .text("AutoScalingGroupName", &group.name)
        .text("AutoScalingGroupARN", &group.arn)
        .text("MinSize", group.min)
        .text("MaxSize", group.max)
        .text("DesiredCapacity", group.desired)
        .text("DefaultCooldown", 300)
        .texts("AvailabilityZones", &group.zones)
        .text("VPCZoneIdentifier", group.subnets.join(","))
        .texts("LoadBalancerNames", mirrored("elb"))
        .texts("TargetGroupARNs", mirrored("elbv2"))
        .members("TrafficSources", sources)
        .text("HealthCheckType", &checks.kind)
        .text("HealthCheckGracePeriod", checks.grace.as_secs())
        .text("CreatedTime", account.creation_date(None))
        .members("SuspendedProcesses", suspended)
        .members("Tags", tags)
        .node("InstanceLifecyclePolicy", Xml::new().node("RetentionTriggers", triggers))
        .optional_node("Operator", operator)
        .optional_node("InstanceMaintenancePolicy", group.policy_launches_first.then_some(policy))
        .optional("CapacityRebalance", group.capacity_rebalance.then_some(true))
        .optional("Status", group.deleting.then_some("Delete in progress"))
}

fn launch_settings(account: &Account, group: &Group) -> Xml {
    match &group.source {
        Some(Source::Template { name, version }) if !group.instance_types.is_empty() => {
            let types = group.instance_types.iter();
            let overrides = types.map(|it| {
                let entry = Xml::new().text("InstanceType", it);
                entry.optional("WeightedCapacity", group.weights.get(it))
            });
            let used = template(account, name, version);
            let used = Xml::new().node("LaunchTemplateSpecification", used);
            let policy = Xml::new().node("LaunchTemplate", used.members("Overrides", overrides));
            Xml::new().node("MixedInstancesPolicy", policy)
        }
        other => source(account, other.as_ref()),
    }
}

fn source(account: &Account, source: Option<&Source>) -> Xml {
    match source {
        Some(Source::Template { name, version }) => {
            Xml::new().node("LaunchTemplate", template(account, name, version))
        }
        Some(Source::Configuration(name)) => Xml::new().text("LaunchConfigurationName", name),
        None => Xml::new(),
    }
}

fn template(account: &Account, name: &str, version: &str) -> Xml {
    Xml::new()
        .text("LaunchTemplateId", &account.templates[name].id)
        .text("LaunchTemplateName", name)
        .text("Version", version)
}

fn members<'a>(
    account: &'a Account,
    group: &'a Group,
    view: View,
) -> impl Iterator<Item = (&'a Instance, Lifecycle)> {
    let instances = group.members.iter().map(|id| &account.instances[id]);
    instances.filter_map(move |it| Some((it, (*it.lifecycle.seen(view))?)))
}

fn member(account: &Account, instance: &Instance, state: Lifecycle) -> Xml {
    member_with_health(account, instance, state, ["Healthy", "Unhealthy"])
}

/// DescribeAutoScalingInstances spells health in capitals, and the other calls do not.
fn member_with_health(
    account: &Account,
    instance: &Instance,
    state: Lifecycle,
    spellings: [&str; 2],
) -> Xml {
    let group = account.group_of(&instance.id);
    let unhealthy = group.is_some_and(|group| group.being_replaced.contains(&instance.id));
    source(account, instance.source.as_ref())
        .text("InstanceId", &instance.id)
        .text("InstanceType", &instance.machine.instance_type)
        .text("AvailabilityZone", &instance.zone)
        .text("LifecycleState", state.name())
        .text("HealthStatus", spellings[usize::from(unhealthy)])
        .text("ProtectedFromScaleIn", false)
        .optional("WeightedCapacity", account.stated_weight(&instance.id))
}

pub(crate) fn instances(account: &Account, params: &Params, view: View) -> Result<Xml> {
    let token = params.get("NextToken");
    let found: Box<dyn Iterator<Item = (&String, &Instance)>> =
        if params.list("InstanceIds.member").is_empty() {
            Box::new(paging::from(&account.instances, token))
        } else {
            let ids = BTreeSet::from_iter(params.required_list("InstanceIds.member", 50)?);
            let ids = ids.into_iter().filter(move |id| Some(*id) >= token);
            Box::new(ids.filter_map(|id| account.instances.get_key_value(id)))
        };
    let found = found.filter_map(|(id, it)| Some((id, (it, (*it.lifecycle.seen(view))?))));
    let (found, next) = paging::page(found, page_size(params, 50)?);
    let found = found.into_iter().map(|(instance, state)| {
        member_with_health(account, instance, state, ["HEALTHY", "UNHEALTHY"])
            .optional("AutoScalingGroupName", instance.group.as_ref())
    });
    let reply = Xml::new().members("AutoScalingInstances", found);
    Ok(reply.optional("NextToken", next))
}

pub(crate) fn warm_pool(account: &Account, params: &Params, view: View) -> Result<Xml> {
    let token = params.get("NextToken");
    let warm = members(account, named_group(account, params)?, view);
    let warm = warm.filter(|(it, state)| state.is_warm() && Some(it.id.as_str()) >= token);
    let (warm, next) = paging::page(warm.map(|it| (&it.0.id, it)), page_size(params, 50)?);
    let warm = warm.iter().map(|(it, state)| member(account, it, *state));
    let reply = Xml::new().members("Instances", warm);
    Ok(reply.optional("NextToken", next))
}

pub(crate) fn launch_configurations(account: &Account, params: &Params, _: View) -> Result<Xml> {
    let names = params.list("LaunchConfigurationNames.member");
    let found = paging::from(&account.configurations, params.get("NextToken"));
    let found = found.filter(|(name, _)| names.is_empty() || names.contains(&name.as_str()));
    let (found, next) = paging::page(found.map(|it| (it.0, it)), page_size(params, 100)?);
    let found = found.into_iter().map(|(name, machine)| {
        let mappings = account.mapped_devices(name).into_iter().map(|(device, store)| {
            let entry = Xml::new().text("DeviceName", device);
            entry
                .optional("NoDevice", store.is_none().then_some(true))
                .optional("VirtualName", store)
        });
        Xml::new()
            .text("LaunchConfigurationName", name)
            .members("BlockDeviceMappings", mappings)
            .text("ImageId", &machine.image_id)
            .text("KeyName", machine.key_name.as_deref().unwrap_or_default())
            .text("InstanceType", &machine.instance_type)
            .text("CreatedTime", account.creation_date(None))
    });
    let reply = Xml::new().members("LaunchConfigurations", found);
    Ok(reply.optional("NextToken", next))
}

fn page_size(params: &Params, limit: usize) -> Result<usize> {
    Ok(params.within("MaxRecords", 1..=limit)?.unwrap_or(50))
}
