//! Auto Scaling groups, members and lifecycle actions.

use aws_sdk_autoscaling::operation::describe_auto_scaling_groups::builders::DescribeAutoScalingGroupsFluentBuilder;
use aws_sdk_autoscaling::types;

use super::answer::required;
use super::{Aws, AwsError, Calling, Page, owned, text, unsigned};
use crate::model::{
    BalancerId, Group, GroupDetails, HealthChecks, Hook, HookAction, HookResult, InstanceId,
    LaunchOrder, Lifecycle, Member, MemberDetails, Span, Stack, TrafficSource, TrafficSources,
    Transition, tags,
};

/// Auto Scaling has no code of its own for a group, hook or action that is gone.
const GONE: [&str; 1] = ["ValidationError"];

const DESCRIBE_GROUPS: &str = "autoscaling:DescribeAutoScalingGroups";

impl Aws {
    pub async fn group(&self, name: &str) -> Result<Option<Group>, AwsError> {
        Ok(self.group_details(name).await?.map(|details| details.group))
    }

    pub(crate) async fn group_details(&self, name: &str) -> Result<Option<GroupDetails>, AwsError> {
        let call = self.scaling().describe_auto_scaling_groups().auto_scaling_group_names(name);
        described(call.include_instances(false)).await?.first().map(group).transpose()
    }

    /// Both from one call, so that they describe the same moment.
    pub(crate) async fn group_with_members(
        &self,
        name: &str,
    ) -> Result<Option<(GroupDetails, Vec<MemberDetails>)>, AwsError> {
        let call = self.scaling().describe_auto_scaling_groups().auto_scaling_group_names(name);
        let Some(found) = described(call).await?.pop() else { return Ok(None) };
        let instances = required(DESCRIBE_GROUPS, "Instances", found.instances.as_ref())?;
        Ok(Some((group(&found)?, members_of(DESCRIBE_GROUPS, name, instances)?)))
    }

    /// Every member of the group, apart from its warm pool.
    pub(crate) async fn group_members(&self, name: &str) -> Result<Vec<Member>, AwsError> {
        Ok(plain(self.group_member_details(name).await?))
    }

    pub(crate) async fn group_member_details(
        &self,
        name: &str,
    ) -> Result<Vec<MemberDetails>, AwsError> {
        Ok(self.group_with_members(name).await?.map(|(_, members)| members).unwrap_or_default())
    }

    pub async fn warm_pool(&self, name: &str) -> Result<Vec<Member>, AwsError> {
        const ACTION: &str = "autoscaling:DescribeWarmPool";
        let call = self.scaling().describe_warm_pool().auto_scaling_group_name(name);
        let found = call.into_paginator().items().send().try_collect().await;
        members_of(ACTION, name, &found.calling(ACTION)?).map(plain)
    }

    /// One page of the groups that have opted into `stack`.
    pub(crate) async fn managed_groups(
        &self,
        stack: &Stack,
        token: Option<String>,
    ) -> Result<Page<Group>, AwsError> {
        // By key, since a filter on the value would miss one with a stray space.
        let tagged = types::Filter::builder().name("tag-key").values(tags::MANAGED_BY).build();
        let call = (self.scaling().describe_auto_scaling_groups().filters(tagged))
            .include_instances(false)
            .max_records(100);
        let answer = call.set_next_token(token).send().await.calling(DESCRIBE_GROUPS)?;
        answer.auto_scaling_groups().iter().try_for_each(check_name)?;
        let groups = groups(answer.auto_scaling_groups())?.into_iter().map(|it| it.group);
        Ok(Page {
            items: groups.filter(|it| tags::manager(&it.tags) == Some(stack.as_str())).collect(),
            next: owned(answer.next_token()),
        })
    }

    /// Sends only the fields given, so that nothing else about the group can change.
    pub(crate) async fn set_health_checks(
        &self,
        group: &str,
        checks: Option<&HealthChecks>,
        grace_period: Option<Span>,
    ) -> Result<(), AwsError> {
        let call = (self.scaling().update_auto_scaling_group().auto_scaling_group_name(group))
            .set_health_check_type(checks.map(ToString::to_string))
            .set_health_check_grace_period(
                grace_period.and_then(|period| period.0.try_into().ok()),
            );
        call.send().await.calling("autoscaling:UpdateAutoScalingGroup").map(drop)
    }

    /// Every group in the account and region.
    pub(crate) async fn all_groups(&self) -> Result<Vec<GroupDetails>, AwsError> {
        let call = self.scaling().describe_auto_scaling_groups().include_instances(false);
        groups(&described(call.max_records(100)).await?)
    }

    pub async fn member(&self, id: &InstanceId) -> Result<Option<Member>, AwsError> {
        Ok(self.members(&[id.to_string()]).await?.pop())
    }

    /// Those of `ids` that belong to a group. The call takes up to 50.
    pub async fn members(&self, ids: &[String]) -> Result<Vec<Member>, AwsError> {
        Ok(plain(self.member_details(ids).await?))
    }

    pub(crate) async fn member_details(
        &self,
        ids: &[String],
    ) -> Result<Vec<MemberDetails>, AwsError> {
        const ACTION: &str = "autoscaling:DescribeAutoScalingInstances";
        let mut members = Vec::new();
        for ids in ids.chunks(50) {
            let call = self
                .scaling()
                .describe_auto_scaling_instances()
                .set_instance_ids(Some(ids.to_vec()));
            let found = call.into_paginator().items().send().try_collect().await;
            for found in found.calling(ACTION)? {
                let group = owned(found.auto_scaling_group_name());
                let group = required(ACTION, "AutoScalingGroupName", group)?;
                let member = member(ACTION, &group, found.instance_id(), found.lifecycle_state())?;
                members.push(details(
                    member,
                    found.availability_zone(),
                    found.weighted_capacity(),
                    found.health_status(),
                ));
            }
        }
        Ok(members)
    }

    pub async fn hooks(&self, group: &str) -> Result<Vec<Hook>, AwsError> {
        let answer =
            self.scaling().describe_lifecycle_hooks().auto_scaling_group_name(group).send().await;
        let answer = answer.finding("autoscaling:DescribeLifecycleHooks", &GONE)?;
        Ok(answer.iter().flat_map(|answer| answer.lifecycle_hooks()).map(hook).collect())
    }

    /// Whether Auto Scaling still knew the action.
    pub async fn heartbeat(&self, id: &InstanceId, action: &HookAction) -> Result<bool, AwsError> {
        let call = (self.scaling().record_lifecycle_action_heartbeat())
            .auto_scaling_group_name(&action.group)
            .lifecycle_hook_name(&action.name)
            .set_lifecycle_action_token(action.token.clone())
            .instance_id(id.as_str());
        Ok(call
            .send()
            .await
            .finding("autoscaling:RecordLifecycleActionHeartbeat", &GONE)?
            .is_some())
    }

    /// Whether Auto Scaling still knew the action.
    pub async fn complete(
        &self,
        id: &InstanceId,
        action: &HookAction,
        result: HookResult,
    ) -> Result<bool, AwsError> {
        let call = (self.scaling().complete_lifecycle_action())
            .auto_scaling_group_name(&action.group)
            .lifecycle_hook_name(&action.name)
            .set_lifecycle_action_token(action.token.clone())
            .instance_id(id.as_str())
            .lifecycle_action_result(result.to_string());
        Ok(call.send().await.finding("autoscaling:CompleteLifecycleAction", &GONE)?.is_some())
    }

    /// Lowers the desired capacity too, so that no replacement launches. Leaving raises it again.
    pub(crate) async fn enter_standby(&self, id: &InstanceId, group: &str) -> Result<(), AwsError> {
        let call =
            self.scaling().enter_standby().auto_scaling_group_name(group).instance_ids(id.as_str());
        call.should_decrement_desired_capacity(true)
            .send()
            .await
            .calling("autoscaling:EnterStandby")
            .map(drop)
    }

    pub(crate) async fn exit_standby(&self, id: &InstanceId, group: &str) -> Result<(), AwsError> {
        let call =
            self.scaling().exit_standby().auto_scaling_group_name(group).instance_ids(id.as_str());
        call.send().await.calling("autoscaling:ExitStandby").map(drop)
    }
}

/// Follows the pages, since AWS may return a partial page even when one group is named.
pub(super) async fn described(
    call: DescribeAutoScalingGroupsFluentBuilder,
) -> Result<Vec<types::AutoScalingGroup>, AwsError> {
    let found = call.into_paginator().items().send().try_collect().await;
    let found = found.calling(DESCRIBE_GROUPS)?;
    found.iter().try_for_each(check_name)?;
    Ok(found)
}

fn check_name(found: &types::AutoScalingGroup) -> Result<(), AwsError> {
    let name = owned(found.auto_scaling_group_name());
    required(DESCRIBE_GROUPS, "AutoScalingGroupName", name).map(drop)
}

pub(super) fn members_of(
    action: &'static str,
    group: &str,
    instances: &[types::Instance],
) -> Result<Vec<MemberDetails>, AwsError> {
    let member = |found: &types::Instance| {
        let state = found.lifecycle_state().map(|state| state.as_str());
        let member = member(action, group, found.instance_id(), state)?;
        Ok(details(
            member,
            found.availability_zone(),
            found.weighted_capacity(),
            found.health_status(),
        ))
    };
    instances.iter().map(member).collect()
}

fn member(
    action: &'static str,
    group: &str,
    id: Option<&str>,
    state: Option<&str>,
) -> Result<Member, AwsError> {
    // The SDK puts these words where a state that AWS always sends is missing.
    let state = state.filter(|state| *state != "no value was set");
    Ok(Member {
        instance: required(action, "InstanceId", owned(id))?,
        group: group.into(),
        lifecycle: Lifecycle(required(action, "LifecycleState", owned(state))?),
    })
}

fn details(
    member: Member,
    zone: Option<&str>,
    weight: Option<&str>,
    health: Option<&str>,
) -> MemberDetails {
    let is_unhealthy = health.is_some_and(|it| it.eq_ignore_ascii_case("unhealthy"));
    let weight = weight.and_then(|units| units.parse().ok()).unwrap_or(1);
    MemberDetails { member, zone: text(zone), weight, is_unhealthy }
}

fn plain(members: Vec<MemberDetails>) -> Vec<Member> {
    members.into_iter().map(|details| details.member).collect()
}

/// A balancer, or else what Usher cannot work on.
fn traffic_source(
    source: &types::TrafficSourceIdentifier,
) -> Result<Result<BalancerId, TrafficSource>, AwsError> {
    let identifier = required(DESCRIBE_GROUPS, "Identifier", owned(source.identifier()))?;
    // The type is optional, since an ARN names its service.
    let implied = match identifier.strip_prefix("arn:").and_then(|rest| rest.split(':').nth(1)) {
        None => "elb",
        Some("elasticloadbalancing") => "elbv2",
        Some(service) => service,
    };
    let kind = owned(source.r#type()).unwrap_or_else(|| implied.into());
    Ok(match kind.as_str() {
        "elb" => Ok(BalancerId::Classic(identifier)),
        "elbv2" => Ok(BalancerId::TargetGroup(identifier)),
        _ => Err(TrafficSource { kind, identifier }),
    })
}

fn groups(found: &[types::AutoScalingGroup]) -> Result<Vec<GroupDetails>, AwsError> {
    found.iter().map(group).collect()
}

pub(super) fn group(found: &types::AutoScalingGroup) -> Result<GroupDetails, AwsError> {
    // The older fields and the traffic sources may not mirror each other, so take their union.
    let classic = found.load_balancer_names().iter().cloned().map(BalancerId::Classic);
    let target_groups = found.target_group_arns().iter().cloned().map(BalancerId::TargetGroup);
    let mut attached: Vec<BalancerId> = classic.chain(target_groups).collect();
    let mut other_sources = TrafficSources::default();
    for source in found.traffic_sources() {
        match traffic_source(source)? {
            Ok(balancer) => attached.push(balancer),
            Err(other) => other_sources.0.push(other),
        }
    }
    attached.sort();
    attached.dedup();
    let group = Group {
        name: text(found.auto_scaling_group_name()),
        min: found.min_size().unwrap_or(0),
        max: found.max_size().unwrap_or(0),
        desired: found.desired_capacity().unwrap_or(0),
        zones: found.availability_zones().to_vec(),
        attached,
        health_checks: HealthChecks::reported(found.health_check_type().unwrap_or_default()),
        grace_period: Span(unsigned(found.health_check_grace_period())),
        // AWS gives a status only while it deletes the group.
        deleting: found.status().is_some_and(|status| status.to_lowercase().contains("delet")),
        has_warm_pool: found.warm_pool_configuration().is_some(),
        suspended: found
            .suspended_processes()
            .iter()
            .filter_map(|p| owned(p.process_name()))
            .collect(),
        tags: found.tags().iter().map(|tag| (text(tag.key()), text(tag.value()))).collect(),
    };
    let operator = owned(found.operator().and_then(|operator| operator.principal()));
    let policy = found.instance_maintenance_policy();
    let launch_order = LaunchOrder {
        policy_launches_first: policy.and_then(|it| it.min_healthy_percentage()) == Some(100),
        capacity_rebalance: found.capacity_rebalance().unwrap_or(false),
    };
    Ok(GroupDetails { group, other_sources, operator, launch_order })
}

fn hook(found: &types::LifecycleHook) -> Hook {
    let heartbeat = unsigned(found.heartbeat_timeout().or(Some(3600)));
    // AWS caps a wait at 100 heartbeat timeouts or 48 hours.
    let cap = Span(heartbeat * 100).min(Span::hours(48));
    Hook {
        name: text(found.lifecycle_hook_name()),
        transition: found.lifecycle_transition().and_then(Transition::from_aws),
        heartbeat_timeout: Span(heartbeat),
        global_timeout: found.global_timeout().map_or(cap, |limit| Span(unsigned(Some(limit)))),
        default_result: match found.default_result() {
            Some("CONTINUE") => HookResult::Continue,
            _ => HookResult::Abandon,
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_traffic_source_is_never_dropped_whatever_its_type() {
        const TARGET_GROUP: &str = "arn:aws:elasticloadbalancing:r:1:targetgroup/web/1";
        const LATTICE: &str = "arn:aws:vpc-lattice:r:1:targetgroup/tg-0a1b";
        for (kind, identifier, expected) in [
            (Some("elb"), "web", Ok(BalancerId::Classic("web".into()))),
            (None, "web", Ok(BalancerId::Classic("web".into()))),
            (None, TARGET_GROUP, Ok(BalancerId::TargetGroup(TARGET_GROUP.into()))),
            (Some("vpc-lattice"), LATTICE, Err("the VPC Lattice target group tg-0a1b")),
            (None, LATTICE, Err("the VPC Lattice target group tg-0a1b")),
            (Some("mesh"), "web", Err("the mesh traffic source web")),
        ] {
            let source = types::TrafficSourceIdentifier::builder().identifier(identifier);
            let found = traffic_source(&source.set_type(kind.map(Into::into)).build());
            let found = found.expect("an identifier").map_err(|other| other.to_string());
            assert_eq!(found, expected.map_err(String::from));
        }
    }
}
