//! Reads that describe many groups or balancers in one call, and those that find one by another name.

use std::collections::BTreeMap;

use super::ec2::filter;
use super::{
    Aws, AwsError, Calling, classic, launch_settings, load_balancers, owned, scaling,
    target_groups, text,
};
use crate::model::tags::Tags;
use crate::model::{
    BalancerId, CheckRequest, DescribedBalancer, GroupInFull, IpVersion, ListedLoadBalancer,
    LoadBalancer,
};

const DESCRIBE_LOAD_BALANCERS: &str = "elasticloadbalancing:DescribeLoadBalancers";
const DESCRIBE_TARGET_GROUPS: &str = "elasticloadbalancing:DescribeTargetGroups";
const DESCRIBE_TAGS: &str = "elasticloadbalancing:DescribeTags";

impl Aws {
    /// The groups with these names, or with none every group.
    pub(crate) async fn groups_in_full(
        &self,
        names: &[String],
    ) -> Result<Vec<GroupInFull>, AwsError> {
        let (mut groups, all) = (Vec::new(), names.is_empty().then_some(None));
        for names in names.chunks(50).map(|it| Some(it.to_vec())).chain(all) {
            let call =
                self.scaling().describe_auto_scaling_groups().set_auto_scaling_group_names(names);
            for found in scaling::described(call.max_records(100)).await? {
                let details = scaling::group(&found)?;
                let action = "autoscaling:DescribeAutoScalingGroups";
                let members = scaling::members_of(action, &details.group.name, found.instances())?;
                groups.push(GroupInFull {
                    details,
                    members,
                    launch: launch_settings::settings(&found),
                });
            }
        }
        Ok(groups)
    }

    pub(crate) async fn all_classic_elbs(
        &self,
    ) -> Result<Vec<(DescribedBalancer, ListedLoadBalancer)>, AwsError> {
        let found = self
            .classic()
            .describe_load_balancers()
            .into_paginator()
            .items()
            .send()
            .try_collect()
            .await;
        let found = found.calling(DESCRIBE_LOAD_BALANCERS)?;
        found.iter().try_for_each(classic::check_names)?;
        let listed = found.iter().map(|it| {
            let load_balancer = ListedLoadBalancer {
                load_balancer: classic::load_balancer(it),
                dns_name: text(it.dns_name()),
            };
            (classic::balancer(it).into(), load_balancer)
        });
        Ok(listed.collect())
    }

    /// ALBs, NLBs and GWLBs.
    pub(crate) async fn all_load_balancers(&self) -> Result<Vec<ListedLoadBalancer>, AwsError> {
        let found =
            self.v2().describe_load_balancers().into_paginator().items().send().try_collect().await;
        let listed =
            found.calling(DESCRIBE_LOAD_BALANCERS)?.into_iter().map(|it| ListedLoadBalancer {
                load_balancer: load_balancers::load_balancer(&it),
                dns_name: text(it.dns_name()),
            });
        Ok(listed.collect())
    }

    /// An ALB, NLB or GWLB.
    pub(crate) async fn load_balancer_named(
        &self,
        name: &str,
    ) -> Result<Option<LoadBalancer>, AwsError> {
        let answer = self.v2().describe_load_balancers().names(name).send().await;
        let answer = answer.finding(DESCRIBE_LOAD_BALANCERS, &["LoadBalancerNotFound"])?;
        Ok(answer.and_then(|it| it.load_balancers().first().map(load_balancers::load_balancer)))
    }

    pub(crate) async fn all_target_groups(&self) -> Result<Vec<DescribedBalancer>, AwsError> {
        let found =
            self.v2().describe_target_groups().into_paginator().items().send().try_collect().await;
        found.calling(DESCRIBE_TARGET_GROUPS)?.iter().map(target_groups::described).collect()
    }

    pub(crate) async fn tags_of_balancers(
        &self,
        ids: &[BalancerId],
    ) -> Result<BTreeMap<BalancerId, Tags>, AwsError> {
        let (classic, groups): (Vec<_>, Vec<_>) =
            ids.iter().partition(|it| matches!(it, BalancerId::Classic(_)));
        let keys = |ids: &[&BalancerId]| Some(ids.iter().map(|it| it.key().to_owned()).collect());
        let mut all = BTreeMap::new();
        for ids in classic.chunks(20) {
            let answer =
                self.classic().describe_tags().set_load_balancer_names(keys(ids)).send().await;
            all.extend(answer.calling(DESCRIBE_TAGS)?.tag_descriptions().iter().map(|found| {
                let tags = found.tags().iter().map(|tag| (tag.key().to_owned(), text(tag.value())));
                (BalancerId::Classic(text(found.load_balancer_name())), tags.collect())
            }));
        }
        for ids in groups.chunks(20) {
            let answer = self.v2().describe_tags().set_resource_arns(keys(ids)).send().await;
            all.extend(answer.calling(DESCRIBE_TAGS)?.tag_descriptions().iter().map(|found| {
                let tags = found.tags().iter().map(|tag| (text(tag.key()), text(tag.value())));
                (BalancerId::TargetGroup(text(found.resource_arn())), tags.collect())
            }));
        }
        Ok(all)
    }

    /// `None` for a check that only opens a connection.
    pub(crate) async fn check_request(
        &self,
        id: &BalancerId,
    ) -> Result<Option<CheckRequest>, AwsError> {
        let (path, accepted) = match id {
            BalancerId::Classic(name) => {
                let target = self
                    .classic_description(name)
                    .await?
                    .and_then(|it| it.health_check)
                    .map(|it| it.target);
                (target.and_then(|it| Some(it[it.find('/')?..].to_owned())), Some("200".into()))
            }
            BalancerId::TargetGroup(arn) => {
                let answer = self.v2().describe_target_groups().target_group_arns(arn).send().await;
                let answer = answer.calling(DESCRIBE_TARGET_GROUPS)?;
                let found = answer.target_groups().first();
                let codes = found
                    .and_then(|it| it.matcher())
                    .and_then(|it| it.http_code().or(it.grpc_code()));
                (owned(found.and_then(|it| it.health_check_path())), owned(codes))
            }
        };
        Ok(path.zip(accepted).map(|(path, accepted)| CheckRequest { path, accepted }))
    }

    /// For each network interface with this private or public address: its instance, and its description.
    pub(crate) async fn interfaces_at(
        &self,
        address: &str,
    ) -> Result<Vec<(Option<String>, String)>, AwsError> {
        let filters: &[&str] = match IpVersion::of(address) {
            IpVersion::V4 => &["addresses.private-ip-address", "association.public-ip"],
            IpVersion::V6 => &["ipv6-addresses.ipv6-address"],
        };
        let mut owners = Vec::new();
        for name in filters {
            let call = self.ec2().describe_network_interfaces().filters(filter(name, &[address]));
            let found = call.into_paginator().items().send().try_collect().await;
            owners.extend(found.calling("ec2:DescribeNetworkInterfaces")?.iter().map(|it| {
                (owned(it.attachment().and_then(|it| it.instance_id())), text(it.description()))
            }));
        }
        Ok(owners)
    }
}
