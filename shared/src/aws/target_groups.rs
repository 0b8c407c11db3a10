//! Target groups, and the ALBs, NLBs and GWLBs in front of them.

use aws_sdk_elasticloadbalancingv2::operation::describe_target_groups::builders::DescribeTargetGroupsFluentBuilder;
use aws_sdk_elasticloadbalancingv2::types::{self, TargetDescription};

use super::answer::required;
use super::{Aws, AwsError, Calling, Page, owned, port, text, time, unsigned};
use crate::model::tags::Tags;
use crate::model::{
    Balancer, BalancerId, HealthCheck, HealthState, LoadBalancer, LoadBalancerId, Span,
    SubnetMapping, TargetHealth, TargetType, health_reason,
};

const DESCRIBE: &str = "elasticloadbalancing:DescribeTargetGroups";
const DESCRIBE_HEALTH: &str = "elasticloadbalancing:DescribeTargetHealth";

impl Aws {
    pub(super) async fn target_group_named(
        &self,
        name: &str,
    ) -> Result<Option<Balancer>, AwsError> {
        only(self.v2().describe_target_groups().names(name)).await
    }

    pub(super) async fn target_group(&self, arn: &str) -> Result<Option<Balancer>, AwsError> {
        only(self.v2().describe_target_groups().target_group_arns(arn)).await
    }

    /// One page of the account's target groups.
    pub async fn target_groups(&self, marker: Option<String>) -> Result<Page<Balancer>, AwsError> {
        // Small, because an execution keeps the page in its state while it asks each target group.
        let answer =
            self.v2().describe_target_groups().page_size(100).set_marker(marker).send().await;
        let answer = answer.calling(DESCRIBE)?;
        Ok(Page {
            items: answer.target_groups().iter().map(balancer).collect::<Result<_, _>>()?,
            next: owned(answer.next_marker()),
        })
    }

    pub(super) async fn v2_load_balancer(
        &self,
        arn: &str,
    ) -> Result<Option<LoadBalancer>, AwsError> {
        let answer = self.v2().describe_load_balancers().load_balancer_arns(arn).send().await;
        let answer = answer
            .finding("elasticloadbalancing:DescribeLoadBalancers", &["LoadBalancerNotFound"])?;
        Ok(answer.and_then(|answer| answer.load_balancers().first().map(load_balancer)))
    }

    pub(super) async fn v2_tags(&self, arn: &str) -> Result<Tags, AwsError> {
        let answer = self.v2().describe_tags().resource_arns(arn).send().await;
        let answer = answer.calling("elasticloadbalancing:DescribeTags")?;
        let tags = answer.tag_descriptions().iter().flat_map(|found| found.tags());
        Ok(tags.map(|tag| (text(tag.key()), text(tag.value()))).collect())
    }

    pub(super) async fn deregistration_delay(&self, arn: &str) -> Result<Span, AwsError> {
        let answer =
            self.v2().describe_target_group_attributes().target_group_arn(arn).send().await;
        let answer = answer.calling("elasticloadbalancing:DescribeTargetGroupAttributes")?;
        let delay = answer
            .attributes()
            .iter()
            .find(|a| a.key() == Some("deregistration_delay.timeout_seconds"));
        // 300 s is AWS's default.
        Ok(Span(delay.and_then(|delay| delay.value()?.parse().ok()).unwrap_or(300)))
    }

    /// Every target, if `asked` is empty.
    pub(super) async fn target_health(
        &self,
        arn: &str,
        asked: &[(String, Option<u16>)],
    ) -> Result<Vec<TargetHealth>, AwsError> {
        let asked = asked.iter().flat_map(|(id, port)| targets(id, &[*port]));
        let call = self.v2().describe_target_health().target_group_arn(arn);
        let answer = asked.fold(call, |call, target| call.targets(target)).send().await;
        let answer = answer.calling(DESCRIBE_HEALTH)?;
        answer.target_health_descriptions().iter().map(health).collect()
    }

    pub(super) async fn register_targets(
        &self,
        arn: &str,
        id: &str,
        ports: &[Option<u16>],
    ) -> Result<(), AwsError> {
        let call = self
            .v2()
            .register_targets()
            .target_group_arn(arn)
            .set_targets(Some(targets(id, ports)));
        call.send().await.calling("elasticloadbalancing:RegisterTargets").map(drop)
    }

    pub(super) async fn deregister_targets(
        &self,
        arn: &str,
        id: &str,
        ports: &[Option<u16>],
    ) -> Result<(), AwsError> {
        let call = self
            .v2()
            .deregister_targets()
            .target_group_arn(arn)
            .set_targets(Some(targets(id, ports)));
        call.send().await.calling("elasticloadbalancing:DeregisterTargets").map(drop)
    }

    pub(super) async fn set_subnets(
        &self,
        arn: &str,
        subnets: &[SubnetMapping],
    ) -> Result<(), AwsError> {
        let mappings = subnets.iter().map(|mapping| {
            (types::SubnetMapping::builder().subnet_id(&mapping.subnet))
                .set_allocation_id(mapping.allocation.clone())
                .set_private_ipv4_address(mapping.private_address.clone())
                .set_ipv6_address(mapping.ipv6_address.clone())
                .build()
        });
        let call = self
            .v2()
            .set_subnets()
            .load_balancer_arn(arn)
            .set_subnet_mappings(Some(mappings.collect()));
        call.send().await.calling("elasticloadbalancing:SetSubnets").map(drop)
    }
}

async fn only(call: DescribeTargetGroupsFluentBuilder) -> Result<Option<Balancer>, AwsError> {
    let answer = call.send().await.finding(DESCRIBE, &["TargetGroupNotFound"])?;
    answer.and_then(|answer| answer.target_groups().first().map(balancer)).transpose()
}

fn targets(id: &str, ports: &[Option<u16>]) -> Vec<TargetDescription> {
    let target = |port: &Option<u16>| {
        TargetDescription::builder().id(id).set_port(port.map(i32::from)).build()
    };
    ports.iter().map(target).collect()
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

fn load_balancer(found: &types::LoadBalancer) -> LoadBalancer {
    // A Gateway Load Balancer has no scheme.
    let internet_facing = found.scheme().is_some_and(|scheme| scheme.as_str() != "internal");
    let mapping = |zone: &types::AvailabilityZone| {
        // A dual-stack NLB lists its IPv4 and its IPv6 address as two entries.
        let fixed = || zone.load_balancer_addresses().iter();
        SubnetMapping {
            subnet: text(zone.subnet_id()),
            allocation: owned(fixed().find_map(|fixed| fixed.allocation_id())),
            // AWS reports a private address beside an Elastic IP, but takes one only when internal.
            private_address: owned(fixed().find_map(|fixed| fixed.private_ipv4_address()))
                .filter(|_| !internet_facing),
            ipv6_address: owned(fixed().find_map(|fixed| fixed.ipv6_address())),
        }
    };
    LoadBalancer {
        id: LoadBalancerId::V2(text(found.load_balancer_arn())),
        created: time(found.created_time()),
        vpc: owned(found.vpc_id()),
        internet_facing,
        zones: found.availability_zones().iter().map(|zone| text(zone.zone_name())).collect(),
        subnets: found.availability_zones().iter().map(mapping).collect(),
        security_groups: found.security_groups().to_vec(),
    }
}

fn health(found: &types::TargetHealthDescription) -> Result<TargetHealth, AwsError> {
    let health = found.target_health();
    let state = health.and_then(|v| v.state()).map_or("", |state| state.as_str());
    let reason = health.and_then(|v| v.reason()).map_or("", |reason| reason.as_str());
    let id = owned(found.target().and_then(|target| target.id()));
    Ok(TargetHealth {
        target: required(DESCRIBE_HEALTH, "a target's Id", id)?,
        port: port(found.target().and_then(|target| target.port())),
        standing: HealthState::of_target(state, reason),
        evidence: health_reason(
            state,
            reason,
            health.and_then(|v| v.description()).unwrap_or_default(),
        ),
    })
}

#[cfg(test)]
mod tests {
    use types::{AvailabilityZone, LoadBalancerAddress, LoadBalancerSchemeEnum};

    use super::*;

    #[test]
    fn a_dual_stack_zone_keeps_both_of_its_addresses() {
        let ipv4 = LoadBalancerAddress::builder().allocation_id("eipalloc-1").build();
        let ipv6 = LoadBalancerAddress::builder().ipv6_address("2001:db8::a").build();
        for addresses in [vec![ipv4.clone(), ipv6.clone()], vec![ipv6, ipv4]] {
            let zone = AvailabilityZone::builder().subnet_id("subnet-a");
            let zone = zone.set_load_balancer_addresses(Some(addresses)).build();
            let found = types::LoadBalancer::builder().availability_zones(zone).build();
            let expected = SubnetMapping {
                subnet: "subnet-a".into(),
                allocation: Some("eipalloc-1".into()),
                private_address: None,
                ipv6_address: Some("2001:db8::a".into()),
            };
            assert_eq!(load_balancer(&found).subnets, [expected]);
        }
    }

    #[test]
    fn a_load_balancer_with_no_scheme_does_not_face_the_internet() {
        for (scheme, expected) in [
            (Some(LoadBalancerSchemeEnum::InternetFacing), true),
            (Some(LoadBalancerSchemeEnum::Internal), false),
            (None, false),
        ] {
            let found = types::LoadBalancer::builder().set_scheme(scheme).build();
            assert_eq!(load_balancer(&found).internet_facing, expected);
        }
    }
}
