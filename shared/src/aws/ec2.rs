//! EC2 instances.

use aws_sdk_ec2::types::{self, Filter};

use super::addresses::interfaces;
use super::answer::required;
use super::{Aws, AwsError, Calling, Page, owned, text, time};
use crate::model::{Build, DescribedInstance, Instance, InstanceId, InstanceState, Stack, tags};

const DESCRIBE: &str = "ec2:DescribeInstances";

const MAX_FILTER_VALUES: usize = 200;

impl Aws {
    /// `None` also for an instance so new that EC2 does not show it yet.
    pub async fn instance(&self, id: &InstanceId) -> Result<Option<Instance>, AwsError> {
        Ok(self.described_instance(id).await?.map(|described| described.instance))
    }

    pub(crate) async fn described_instance(
        &self,
        id: &InstanceId,
    ) -> Result<Option<DescribedInstance>, AwsError> {
        let answer = self.ec2().describe_instances().instance_ids(id.as_str()).send().await;
        let answer = answer
            .finding(DESCRIBE, &["InvalidInstanceID.NotFound", "InvalidInstanceID.Malformed"])?;
        let Some(answer) = answer else { return Ok(None) };
        Ok(instances(answer.reservations())?.into_iter().find(|found| found.id == *id))
    }

    /// Those of `ids` that exist.
    pub async fn instances(&self, ids: &[String]) -> Result<Vec<Instance>, AwsError> {
        Ok(self.described_instances(ids).await?.into_iter().map(|it| it.instance).collect())
    }

    pub(crate) async fn described_instances(
        &self,
        ids: &[String],
    ) -> Result<Vec<DescribedInstance>, AwsError> {
        let mut found = Vec::new();
        for ids in ids.chunks(MAX_FILTER_VALUES) {
            found.extend(self.instances_matching(filter("instance-id", ids)).await?);
        }
        Ok(found)
    }

    /// Every one of [`Self::managed_instances`] that is in no group.
    pub(crate) async fn standalone_instances(
        &self,
        stack: &Stack,
        states: &[&str],
    ) -> Result<Vec<DescribedInstance>, AwsError> {
        let (mut found, mut token) = (Vec::new(), None);
        loop {
            let page = self.managed_instances(stack, token, states).await?;
            found.extend(page.items.into_iter().filter(|it| it.group_name().is_none()));
            token = page.next;
            if token.is_none() {
                return Ok(found);
            }
        }
    }

    /// One page of the instances that are tagged for `stack` and are in one of `states`.
    pub(crate) async fn managed_instances(
        &self,
        stack: &Stack,
        token: Option<String>,
        states: &[&str],
    ) -> Result<Page<DescribedInstance>, AwsError> {
        let call =
            (self.ec2().describe_instances().filters(filter("tag-key", &[tags::MANAGED_BY])))
                .filters(filter("instance-state-name", states))
                .max_results(200);
        let answer = call.set_next_token(token).send().await.calling(DESCRIBE)?;
        let ours = (instances(answer.reservations())?.into_iter())
            .filter(|instance| tags::manager(&instance.tags) == Some(stack.as_str()));
        Ok(Page { items: ours.collect(), next: owned(answer.next_token()) })
    }

    pub(super) async fn instances_matching(
        &self,
        filter: Filter,
    ) -> Result<Vec<DescribedInstance>, AwsError> {
        let pages = self.ec2().describe_instances().filters(filter).into_paginator().items();
        let reservations = pages.send().try_collect().await.calling(DESCRIBE)?;
        instances(&reservations)
    }
}

pub(super) fn filter(name: &str, values: &[impl AsRef<str>]) -> Filter {
    let values = values.iter().map(|value| value.as_ref().to_owned()).collect();
    Filter::builder().name(name).set_values(Some(values)).build()
}

fn instances(reservations: &[types::Reservation]) -> Result<Vec<DescribedInstance>, AwsError> {
    let mut all = Vec::new();
    for reservation in reservations {
        for found in required(DESCRIBE, "instancesSet", reservation.instances.as_ref())? {
            required(DESCRIBE, "instanceId", found.instance_id())?;
            let (interfaces, outpost) = (interfaces(found), owned(found.outpost_arn()));
            all.extend(instance(found).map(|instance| DescribedInstance {
                instance,
                interfaces,
                outpost,
            }));
        }
    }
    Ok(all)
}

fn instance(found: &types::Instance) -> Option<Instance> {
    let state = found.state().and_then(|state| state.name());
    Some(Instance {
        id: found.instance_id()?.parse().ok()?,
        state: InstanceState::from(state.map_or("unknown", |name| name.as_str())),
        zone: text(found.placement().and_then(|placement| placement.availability_zone())),
        vpc: owned(found.vpc_id()),
        address: owned(found.private_ip_address()),
        security_groups: found
            .security_groups()
            .iter()
            .filter_map(|g| owned(g.group_id()))
            .collect(),
        build: Build {
            subnet: owned(found.subnet_id()),
            image: owned(found.image_id()),
            key: owned(found.key_name()),
            instance_type: owned(found.instance_type().map(|kind| kind.as_str())),
            root_device: owned(found.root_device_name()),
            instance_store_root: found.root_device_type()
                == Some(&types::DeviceType::InstanceStore),
        },
        launched: time(found.launch_time()),
        tags: found.tags().iter().map(|tag| (text(tag.key()), text(tag.value()))).collect(),
    })
}
