//! Target groups.

use std::collections::BTreeMap;

use aws_sdk_elasticloadbalancingv2::operation::describe_target_groups::builders::DescribeTargetGroupsFluentBuilder;
use aws_sdk_elasticloadbalancingv2::types;

use super::answer::required;
use super::{Aws, AwsError, Calling, Page, owned, port, text, unsigned};
use crate::model::tags::Tags;
use crate::model::{
    Balancer, BalancerId, DescribedBalancer, HealthCheck, IpVersion, LoadBalancerId,
    LoadBalancerKind, Minimums, Span, TargetType,
};

const DESCRIBE: &str = "elasticloadbalancing:DescribeTargetGroups";
const CROSS_ZONE: &str = "load_balancing.cross_zone.enabled";

/// The NLB guide says that the deregistration delay does not apply to QUIC.
const QUIC_DRAIN: Span = Span(300);

type Attributes = BTreeMap<String, String>;

impl Aws {
    pub(super) async fn target_group_named(
        &self,
        name: &str,
    ) -> Result<Option<DescribedBalancer>, AwsError> {
        only(self.v2().describe_target_groups().names(name)).await
    }

    pub(super) async fn target_group(
        &self,
        arn: &str,
    ) -> Result<Option<DescribedBalancer>, AwsError> {
        only(self.v2().describe_target_groups().target_group_arns(arn)).await
    }

    /// One page of the account's target groups.
    pub async fn target_groups(&self, marker: Option<String>) -> Result<Page<Balancer>, AwsError> {
        let Page { items, next } = self.described_target_groups(marker).await?;
        Ok(Page { items: items.into_iter().map(|it| it.balancer).collect(), next })
    }

    pub(crate) async fn described_target_groups(
        &self,
        marker: Option<String>,
    ) -> Result<Page<DescribedBalancer>, AwsError> {
        // Small, because an execution keeps the page in its state while it asks each target group.
        let answer =
            self.v2().describe_target_groups().page_size(100).set_marker(marker).send().await;
        let answer = answer.calling(DESCRIBE)?;
        Ok(Page {
            items: answer.target_groups().iter().map(described).collect::<Result<_, _>>()?,
            next: owned(answer.next_marker()),
        })
    }

    pub(super) async fn v2_tags(&self, arn: &str) -> Result<Tags, AwsError> {
        let answer = self.v2().describe_tags().resource_arns(arn).send().await;
        let answer = answer.calling("elasticloadbalancing:DescribeTags")?;
        let tags = answer.tag_descriptions().iter().flat_map(|found| found.tags());
        Ok(tags.map(|tag| (text(tag.key()), text(tag.value()))).collect())
    }

    pub(super) async fn deregistration_delay(&self, arn: &str) -> Result<Span, AwsError> {
        self.attributes(arn).await.map(|attributes| delay(&attributes))
    }

    /// How long a removal from the balancer takes, and what it must leave.
    pub(crate) async fn removal_settings(
        &self,
        balancer: &DescribedBalancer,
    ) -> Result<(Span, Minimums), AwsError> {
        let BalancerId::TargetGroup(arn) = &balancer.id else {
            return Ok((self.draining_time(&balancer.id).await?, Minimums::default()));
        };
        let attributes = self.attributes(arn).await?;
        let mut minimums = minimums(&attributes);
        let front = balancer.front.as_ref();
        let nlb = front.filter(|it| it.kind() == LoadBalancerKind::Network && minimums.has_own());
        minimums.by_zone = match (attributes.get(CROSS_ZONE).map(String::as_str), nlb) {
            (Some("false"), _) => true,
            (Some("true"), _) | (_, None) => false,
            (_, Some(nlb)) => !self.is_cross_zone(nlb.key()).await?,
        };
        Ok((if balancer.quic { QUIC_DRAIN } else { delay(&attributes) }, minimums))
    }

    async fn attributes(&self, arn: &str) -> Result<Attributes, AwsError> {
        let answer =
            self.v2().describe_target_group_attributes().target_group_arn(arn).send().await;
        let answer = answer.calling("elasticloadbalancing:DescribeTargetGroupAttributes")?;
        Ok(answer.attributes().iter().map(|it| (text(it.key()), text(it.value()))).collect())
    }

    async fn is_cross_zone(&self, load_balancer: &str) -> Result<bool, AwsError> {
        let call = self.v2().describe_load_balancer_attributes().load_balancer_arn(load_balancer);
        let answer =
            call.send().await.calling("elasticloadbalancing:DescribeLoadBalancerAttributes")?;
        Ok(answer
            .attributes()
            .iter()
            .any(|it| (it.key(), it.value()) == (Some(CROSS_ZONE), Some("true"))))
    }
}

async fn only(
    call: DescribeTargetGroupsFluentBuilder,
) -> Result<Option<DescribedBalancer>, AwsError> {
    let answer = call.send().await.finding(DESCRIBE, &["TargetGroupNotFound"])?;
    answer.and_then(|answer| answer.target_groups().first().map(described)).transpose()
}

/// 300 s is AWS's default.
fn delay(attributes: &Attributes) -> Span {
    let seconds = attributes.get("deregistration_delay.timeout_seconds");
    Span(seconds.and_then(|seconds| seconds.parse().ok()).unwrap_or(300))
}

fn minimums(attributes: &Attributes) -> Minimums {
    // A minimum that is not in use reads `off`.
    let highest = |unit: &str| {
        let key = |action| format!("target_group_health.{action}.minimum_healthy_targets.{unit}");
        let keys = ["dns_failover", "unhealthy_state_routing"].map(key);
        keys.iter().filter_map(|key| attributes.get(key)?.parse::<u32>().ok()).max()
    };
    let count = highest("count").filter(|count| *count > 1);
    Minimums { by_zone: false, count, percent: highest("percentage") }
}

pub(super) fn described(found: &types::TargetGroup) -> Result<DescribedBalancer, AwsError> {
    let ipv6 = found.ip_address_type().is_some_and(|kind| kind.as_str() == "ipv6");
    Ok(DescribedBalancer {
        balancer: balancer(found)?,
        ip_version: if ipv6 { IpVersion::V6 } else { IpVersion::V4 },
        quic: found.protocol().is_some_and(|it| matches!(it.as_str(), "QUIC" | "TCP_QUIC")),
    })
}

fn balancer(found: &types::TargetGroup) -> Result<Balancer, AwsError> {
    let arn = required(DESCRIBE, "TargetGroupArn", owned(found.target_group_arn()))?;
    Ok(Balancer {
        id: BalancerId::TargetGroup(arn),
        vpc: owned(found.vpc_id()),
        port: port(found.port()),
        target_type: match found.target_type().map_or("instance", |kind| kind.as_str()) {
            "instance" => TargetType::Instance,
            "ip" => TargetType::Ip,
            other => TargetType::Other(other.into()),
        },
        check: HealthCheck {
            interval: Span(unsigned(found.health_check_interval_seconds())),
            healthy_threshold: unsigned(found.healthy_threshold_count()),
            port: found.health_check_port().and_then(|port| port.parse().ok()),
        },
        front: found.load_balancer_arns().first().cloned().map(LoadBalancerId::V2),
    })
}
