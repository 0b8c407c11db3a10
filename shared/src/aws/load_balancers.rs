//! ALBs, NLBs and GWLBs.

use aws_sdk_elasticloadbalancingv2::types::{self, EnablePrefixForIpv6SourceNatEnum as SourceNat};

use super::answer::required;
use super::{Aws, AwsError, Calling, owned, text, time};
use crate::model::{
    BalancerId, LoadBalancer, LoadBalancerId, LoadBalancerSettings, LoadBalancerState,
    SubnetMapping, health_reason,
};

impl Aws {
    pub(super) async fn v2_load_balancer(
        &self,
        arn: &str,
    ) -> Result<Option<(LoadBalancer, LoadBalancerSettings)>, AwsError> {
        let answer = self.v2().describe_load_balancers().load_balancer_arns(arn).send().await;
        let answer = answer
            .finding("elasticloadbalancing:DescribeLoadBalancers", &["LoadBalancerNotFound"])?;
        let found = answer.as_ref().and_then(|answer| answer.load_balancers().first());
        Ok(found.map(|found| (load_balancer(found), settings(found))))
    }

    /// The target groups that its listeners forward to.
    pub(crate) async fn target_groups_of(&self, arn: &str) -> Result<Vec<BalancerId>, AwsError> {
        const ACTION: &str = "elasticloadbalancing:DescribeTargetGroups";
        let pages = self.v2().describe_target_groups().load_balancer_arn(arn).into_paginator();
        let groups = pages.items().send().try_collect().await.calling(ACTION)?;
        let arns = groups
            .iter()
            .map(|it| required(ACTION, "TargetGroupArn", owned(it.target_group_arn())));
        arns.map(|arn| arn.map(BalancerId::TargetGroup)).collect()
    }

    /// Whether a target group turns it off for itself, which is the only way on an ALB.
    pub(crate) async fn turns_cross_zone_off(&self, arn: &str) -> Result<bool, AwsError> {
        let answer =
            self.v2().describe_target_group_attributes().target_group_arn(arn).send().await;
        let answer = answer.calling("elasticloadbalancing:DescribeTargetGroupAttributes")?;
        let off = (Some("load_balancing.cross_zone.enabled"), Some("false"));
        Ok(answer.attributes().iter().any(|it| (it.key(), it.value()) == off))
    }

    /// The call turns source NAT off unless it is named, and may reset whatever else is left out.
    pub(super) async fn set_subnets(
        &self,
        arn: &str,
        subnets: &[SubnetMapping],
        settings: &LoadBalancerSettings,
    ) -> Result<(), AwsError> {
        let mappings = subnets.iter().map(|mapping| {
            let prefix = settings.source_nat_prefixes.get(&mapping.subnet);
            let prefix = prefix.map_or("auto_assigned", String::as_str);
            (types::SubnetMapping::builder().subnet_id(&mapping.subnet))
                .set_allocation_id(mapping.allocation.clone())
                .set_private_ipv4_address(mapping.private_address.clone())
                .set_ipv6_address(mapping.ipv6_address.clone())
                .set_source_nat_ipv6_prefix(settings.source_nat.then(|| prefix.into()))
                .build()
        });
        let call = (self.v2().set_subnets().load_balancer_arn(arn))
            .set_subnet_mappings(Some(mappings.collect()))
            .set_ip_address_type(settings.dual_stack.as_deref().map(Into::into))
            .set_enable_prefix_for_ipv6_source_nat(settings.source_nat.then_some(SourceNat::On));
        call.send().await.calling("elasticloadbalancing:SetSubnets").map(drop)
    }
}

fn settings(found: &types::LoadBalancer) -> LoadBalancerSettings {
    let code = found.state().and_then(|state| state.code()).map(|code| code.as_str());
    let reason = found.state().and_then(|state| state.reason()).unwrap_or_default();
    let zones = || found.availability_zones().iter();
    let prefixes = zones().filter_map(|zone| {
        Some((text(zone.subnet_id()), zone.source_nat_ipv6_prefixes().first()?.clone()))
    });
    LoadBalancerSettings {
        state: match code {
            None | Some("active" | "active_impaired") => LoadBalancerState::Active,
            Some("provisioning") => LoadBalancerState::Provisioning,
            Some(other) => LoadBalancerState::Other(health_reason(other, "", reason)),
        },
        dual_stack: owned(found.ip_address_type().map(|it| it.as_str())).filter(|it| it != "ipv4"),
        source_nat: found.enable_prefix_for_ipv6_source_nat() == Some(&SourceNat::On),
        source_nat_prefixes: prefixes.collect(),
        on_outpost: zones().any(|zone| owned(zone.outpost_id()).is_some()),
    }
}

pub(super) fn load_balancer(found: &types::LoadBalancer) -> LoadBalancer {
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
