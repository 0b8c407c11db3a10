//! Classic load balancers.

use aws_sdk_elasticloadbalancing::types::{Instance, InstanceState, LoadBalancerDescription};

use super::answer::required;
use super::{Aws, AwsError, Calling, Page, owned, text, time, unsigned};
use crate::model::tags::Tags;
use crate::model::{
    Balancer, BalancerId, HealthCheck, HealthState, LoadBalancer, LoadBalancerId, Span,
    SubnetMapping, TargetHealth, TargetRequest, TargetType, health_reason,
};

const DESCRIBE: &str = "elasticloadbalancing:DescribeLoadBalancers";
pub(super) const REGISTER_INSTANCES: &str =
    "elasticloadbalancing:RegisterInstancesWithLoadBalancer";
pub(super) const DEREGISTER_INSTANCES: &str =
    "elasticloadbalancing:DeregisterInstancesFromLoadBalancer";
const DESCRIBE_HEALTH: &str = "elasticloadbalancing:DescribeInstanceHealth";

impl Aws {
    pub(super) async fn classic_elb(
        &self,
        name: &str,
    ) -> Result<Option<(Balancer, LoadBalancer)>, AwsError> {
        Ok(self
            .classic_description(name)
            .await?
            .as_ref()
            .map(|found| (balancer(found), load_balancer(found))))
    }

    pub(super) async fn classic_description(
        &self,
        name: &str,
    ) -> Result<Option<LoadBalancerDescription>, AwsError> {
        let answer =
            self.classic().describe_load_balancers().load_balancer_names(name).send().await;
        let answer = answer.finding(DESCRIBE, &["LoadBalancerNotFound"])?;
        let found = answer.and_then(|answer| answer.load_balancer_descriptions?.pop());
        found.iter().try_for_each(check_names)?;
        Ok(found)
    }

    /// One page of the account's Classic ELBs, with only those that list `instance`.
    pub(crate) async fn classic_elbs_holding(
        &self,
        instances: &[&str],
        marker: Option<String>,
    ) -> Result<Page<BalancerId>, AwsError> {
        let answer = self.classic().describe_load_balancers().set_marker(marker).send().await;
        let answer = answer.calling(DESCRIBE)?;
        answer.load_balancer_descriptions().iter().try_for_each(check_names)?;
        let holding = answer
            .load_balancer_descriptions()
            .iter()
            .filter(|found| instances.iter().any(|id| lists(found, id)));
        Ok(Page {
            items: holding.map(|found| balancer(found).id).collect(),
            next: owned(answer.next_marker()),
        })
    }

    pub(super) async fn classic_tags(&self, name: &str) -> Result<Tags, AwsError> {
        let answer = self.classic().describe_tags().load_balancer_names(name).send().await;
        let answer = answer.calling("elasticloadbalancing:DescribeTags")?;
        let tags = answer.tag_descriptions().iter().flat_map(|found| found.tags());
        Ok(tags.map(|tag| (tag.key().to_owned(), text(tag.value()))).collect())
    }

    pub(super) async fn classic_draining(&self, name: &str) -> Result<Span, AwsError> {
        let answer = self
            .classic()
            .describe_load_balancer_attributes()
            .load_balancer_name(name)
            .send()
            .await;
        let answer = answer.calling("elasticloadbalancing:DescribeLoadBalancerAttributes")?;
        let draining = answer.load_balancer_attributes().and_then(|all| all.connection_draining());
        // The timeout keeps its value while draining is off. It is optional, and 300 s by default.
        Ok(Span(unsigned(draining.filter(|d| d.enabled()).map(|d| d.timeout().unwrap_or(300)))))
    }

    /// With no `targets`, every registered instance. With some, also those that are not registered.
    pub(super) async fn classic_health(
        &self,
        name: &str,
        targets: &[(String, Option<u16>)],
    ) -> Result<Vec<TargetHealth>, AwsError> {
        let mut call = self.classic().describe_instance_health().load_balancer_name(name);
        for (id, _) in targets {
            call = call.instances(instance(id));
        }
        let answer = call.send().await.calling(DESCRIBE_HEALTH)?;
        answer.instance_states().iter().map(health).collect()
    }

    /// Asked by id, because the full list may leave out an instance that is still draining.
    pub(super) async fn classic_health_of(
        &self,
        name: &str,
        id: &str,
    ) -> Result<TargetHealth, AwsError> {
        let answer = match self.classic_health(name, &[(id.into(), None)]).await {
            Err(error) if error.is_bad_target() => return Ok(TargetHealth::absent(id, None)),
            answer => answer?,
        };
        let health = answer.into_iter().find(|found| found.target == id);
        if let Some(health) = health.clone().filter(TargetHealth::is_conclusive_on_classic) {
            return Ok(health);
        }
        // A terminated instance is left out of the answer. Only the balancer's list can tell.
        if !self.classic_lists(name, id).await? {
            return Ok(health.map_or(TargetHealth::absent(id, None), TargetHealth::unlisted));
        }
        Ok(health.unwrap_or_else(|| TargetHealth {
            standing: HealthState::Down,
            evidence: "registered, though terminated".into(),
            ..TargetHealth::absent(id, None)
        }))
    }

    /// Marks an instance as draining if it only reads as failing, and has been deregistered. A
    /// Classic ELB may go on calling an unhealthy instance unhealthy while its requests finish.
    pub(crate) async fn reveal_drain(
        &self,
        id: &BalancerId,
        mut health: Vec<TargetHealth>,
    ) -> Result<Vec<TargetHealth>, AwsError> {
        if let (BalancerId::Classic(name), [found]) = (id, health.as_mut_slice())
            && found.standing == HealthState::Failing
            && !self.classic_lists(name, &found.target).await?
        {
            found.standing = HealthState::Draining;
        }
        Ok(health)
    }

    pub(crate) async fn classic_instances(&self, name: &str) -> Result<Vec<String>, AwsError> {
        let listed = self.classic_description(name).await?.and_then(|found| found.instances);
        Ok(listed.into_iter().flatten().filter_map(|listed| listed.instance_id).collect())
    }

    async fn classic_lists(&self, name: &str, id: &str) -> Result<bool, AwsError> {
        Ok(self.classic_instances(name).await?.iter().any(|listed| listed == id))
    }

    pub(super) async fn classic_register(
        &self,
        name: &str,
        targets: &[&TargetRequest],
    ) -> Result<(), AwsError> {
        let call = self.classic().register_instances_with_load_balancer().load_balancer_name(name);
        let answer =
            targets.iter().fold(call, |call, it| call.instances(instance(&it.id))).send().await;
        answer.calling(REGISTER_INSTANCES).map(drop)
    }

    pub(super) async fn classic_deregister(
        &self,
        name: &str,
        targets: &[&TargetRequest],
    ) -> Result<(), AwsError> {
        let call =
            self.classic().deregister_instances_from_load_balancer().load_balancer_name(name);
        let answer =
            targets.iter().fold(call, |call, it| call.instances(instance(&it.id))).send().await;
        answer.calling(DEREGISTER_INSTANCES).map(drop)
    }

    pub(super) async fn classic_enable_zone(&self, name: &str, zone: &str) -> Result<(), AwsError> {
        let call =
            self.classic().enable_availability_zones_for_load_balancer().load_balancer_name(name);
        let answer = call.availability_zones(zone).send().await;
        answer.calling("elasticloadbalancing:EnableAvailabilityZonesForLoadBalancer").map(drop)
    }

    pub(super) async fn classic_attach_subnet(
        &self,
        name: &str,
        subnet: &str,
    ) -> Result<(), AwsError> {
        let call = self.classic().attach_load_balancer_to_subnets().load_balancer_name(name);
        let answer = call.subnets(subnet).send().await;
        answer.calling("elasticloadbalancing:AttachLoadBalancerToSubnets").map(drop)
    }
}

pub(super) fn instance(id: &str) -> Instance {
    Instance::builder().instance_id(id).build()
}

pub(super) fn check_names(found: &LoadBalancerDescription) -> Result<(), AwsError> {
    required(DESCRIBE, "LoadBalancerName", found.load_balancer_name())?;
    let mut ids = found.instances().iter().map(Instance::instance_id);
    ids.try_for_each(|id| required(DESCRIBE, "InstanceId", id).map(drop))
}

fn lists(found: &LoadBalancerDescription, id: &str) -> bool {
    found.instances().iter().any(|listed| listed.instance_id() == Some(id))
}

pub(super) fn balancer(found: &LoadBalancerDescription) -> Balancer {
    let name = text(found.load_balancer_name());
    let check = found.health_check();
    // The target reads `TCP:80` or `HTTP:80/path`.
    let port = check.and_then(|check| check.target().split([':', '/']).nth(1)?.parse().ok());
    Balancer {
        id: BalancerId::Classic(name.clone()),
        vpc: owned(found.vpc_id()),
        port: None,
        target_type: TargetType::Instance,
        check: HealthCheck {
            interval: Span(unsigned(check.map(|check| check.interval()))),
            healthy_threshold: unsigned(check.map(|check| check.healthy_threshold())),
            port,
        },
        front: Some(LoadBalancerId::Classic(name)),
    }
}

pub(super) fn load_balancer(found: &LoadBalancerDescription) -> LoadBalancer {
    let mapping = |subnet: &String| SubnetMapping { subnet: subnet.clone(), ..Default::default() };
    LoadBalancer {
        id: LoadBalancerId::Classic(text(found.load_balancer_name())),
        created: time(found.created_time()),
        vpc: owned(found.vpc_id()),
        internet_facing: found.scheme() != Some("internal"),
        zones: found.availability_zones().to_vec(),
        subnets: found.subnets().iter().map(mapping).collect(),
        security_groups: found.security_groups().to_vec(),
    }
}

fn health(found: &InstanceState) -> Result<TargetHealth, AwsError> {
    let state = found.state().unwrap_or_default();
    let description = found.description().unwrap_or_default();
    Ok(TargetHealth {
        target: required(DESCRIBE_HEALTH, "InstanceId", owned(found.instance_id()))?,
        port: None,
        standing: HealthState::of_classic(state, description),
        evidence: health_reason(state, found.reason_code().unwrap_or_default(), description),
    })
}
