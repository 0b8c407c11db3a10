//! Creating a Classic ELB, and reading and changing its settings.

use aws_sdk_elasticloadbalancing::error::BuildError;
use aws_sdk_elasticloadbalancing::types::{self, LoadBalancerAttributes, LoadBalancerDescription};

use super::ec2::filter;
use super::{Aws, AwsError, Calling, ErrorKind, owned, port, text, unsigned};
use crate::model::tags::Tags;
use crate::model::{
    Attributes, ClassicCheck, ClassicElb, ClassicWrite, Listener, Scheme, Span, SubnetLocation,
};

impl Aws {
    /// Without its attributes and tags.
    pub(crate) async fn classic_setup(&self, name: &str) -> Result<Option<ClassicElb>, AwsError> {
        Ok(self.classic_description(name).await?.as_ref().map(setup))
    }

    pub(crate) async fn classic_attributes(&self, name: &str) -> Result<Attributes, AwsError> {
        let call = self.classic().describe_load_balancer_attributes().load_balancer_name(name);
        let answer = call.send().await;
        let answer = answer.calling("elasticloadbalancing:DescribeLoadBalancerAttributes")?;
        let Some(all) = answer.load_balancer_attributes() else { return Ok(Attributes::default()) };
        // The timeout keeps its value while draining is off.
        let draining = all.connection_draining().filter(|it| it.enabled());
        Ok(Attributes {
            cross_zone: Some(all.cross_zone_load_balancing().is_some_and(|it| it.enabled())),
            idle_timeout: all.connection_settings().map(|it| seconds(it.idle_timeout())),
            draining_timeout: Some(Span(unsigned(draining.and_then(|it| it.timeout())))),
        })
    }

    /// Those of `ids` that exist.
    pub(crate) async fn subnet_locations(
        &self,
        ids: &[String],
    ) -> Result<Vec<SubnetLocation>, AwsError> {
        let call = self.ec2().describe_subnets().filters(filter("subnet-id", ids));
        let found = call.into_paginator().items().send().try_collect().await;
        let locations =
            found.calling("ec2:DescribeSubnets")?.into_iter().map(|subnet| SubnetLocation {
                id: text(subnet.subnet_id()),
                vpc: text(subnet.vpc_id()),
                zone: text(subnet.availability_zone()),
            });
        Ok(locations.collect())
    }

    pub(crate) async fn write_classic(
        &self,
        name: &str,
        write: &ClassicWrite,
    ) -> Result<(), AwsError> {
        let elb = self.classic();
        match write {
            ClassicWrite::Create(wanted) => {
                const ACTION: &str = "elasticloadbalancing:CreateLoadBalancer";
                // Internet-facing is the default, and a cloud with no VPC may know no scheme.
                let scheme = wanted.scheme.filter(|scheme| *scheme == Scheme::Internal);
                let call = elb
                    .create_load_balancer()
                    .load_balancer_name(name)
                    .set_scheme(scheme.map(|scheme| scheme.name().into()))
                    .set_availability_zones(unless_empty(wanted.zones.clone()))
                    .set_subnets(unless_empty(wanted.subnets.clone()))
                    .set_security_groups(unless_empty(wanted.security_groups.clone()))
                    .set_listeners(Some(built(ACTION, sdk_listeners(&wanted.listeners))?))
                    .set_tags(unless_empty(built(ACTION, sdk_tags(&wanted.tags))?));
                call.send().await.calling(ACTION).map(drop)
            }
            ClassicWrite::AddTags(tags) => {
                const ACTION: &str = "elasticloadbalancing:AddTags";
                let call = elb.add_tags().load_balancer_names(name);
                let call = call.set_tags(Some(built(ACTION, sdk_tags(tags))?));
                call.send().await.calling(ACTION).map(drop)
            }
            ClassicWrite::EnableZones(zones) => {
                let call =
                    elb.enable_availability_zones_for_load_balancer().load_balancer_name(name);
                let answer = call.set_availability_zones(Some(zones.clone())).send().await;
                answer
                    .calling("elasticloadbalancing:EnableAvailabilityZonesForLoadBalancer")
                    .map(drop)
            }
            ClassicWrite::AttachSubnets(subnets) => {
                let call = elb.attach_load_balancer_to_subnets().load_balancer_name(name);
                let answer = call.set_subnets(Some(subnets.clone())).send().await;
                answer.calling("elasticloadbalancing:AttachLoadBalancerToSubnets").map(drop)
            }
            ClassicWrite::AddSecurityGroups { kept, added } => {
                let call = elb.apply_security_groups_to_load_balancer().load_balancer_name(name);
                let all = kept.iter().chain(added).cloned().collect();
                let answer = call.set_security_groups(Some(all)).send().await;
                answer.calling("elasticloadbalancing:ApplySecurityGroupsToLoadBalancer").map(drop)
            }
            ClassicWrite::AddListeners(listeners) => {
                const ACTION: &str = "elasticloadbalancing:CreateLoadBalancerListeners";
                let call = elb.create_load_balancer_listeners().load_balancer_name(name);
                let call = call.set_listeners(Some(built(ACTION, sdk_listeners(listeners))?));
                call.send().await.calling(ACTION).map(drop)
            }
            ClassicWrite::SetHealthCheck(check) => {
                const ACTION: &str = "elasticloadbalancing:ConfigureHealthCheck";
                let call = elb.configure_health_check().load_balancer_name(name);
                let call = call.health_check(built(ACTION, sdk_check(check))?);
                call.send().await.calling(ACTION).map(drop)
            }
            ClassicWrite::SetAttributes(attributes) => {
                const ACTION: &str = "elasticloadbalancing:ModifyLoadBalancerAttributes";
                let call = elb.modify_load_balancer_attributes().load_balancer_name(name);
                let call =
                    call.load_balancer_attributes(built(ACTION, sdk_attributes(attributes))?);
                call.send().await.calling(ACTION).map(drop)
            }
            ClassicWrite::Register(ids) => {
                let call = elb.register_instances_with_load_balancer().load_balancer_name(name);
                let all = ids.iter().map(|id| super::classic::instance(id.as_str())).collect();
                let answer = call.set_instances(Some(all)).send().await;
                answer.calling("elasticloadbalancing:RegisterInstancesWithLoadBalancer").map(drop)
            }
        }
    }
}

fn setup(found: &LoadBalancerDescription) -> ClassicElb {
    let listeners = found.listener_descriptions().iter().filter_map(|it| listener(it.listener()?));
    let listeners: Vec<Listener> = listeners.collect();
    ClassicElb {
        ready: owned(found.dns_name()).is_some(),
        scheme: if found.scheme() == Some("internal") {
            Scheme::Internal
        } else {
            Scheme::InternetFacing
        },
        vpc: owned(found.vpc_id()),
        zones: found.availability_zones().to_vec(),
        subnets: found.subnets().to_vec(),
        security_groups: found.security_groups().to_vec(),
        check: found.health_check().map_or_else(|| ClassicCheck::initial(&listeners), check),
        listeners,
        instances: found.instances().iter().filter_map(|it| owned(it.instance_id())).collect(),
        attributes: Attributes::default(),
        tags: Tags::new(),
    }
}

fn listener(found: &types::Listener) -> Option<Listener> {
    let protocol = found.protocol().to_uppercase();
    let behind = owned(found.instance_protocol());
    Some(Listener {
        port: port(Some(found.load_balancer_port()))?,
        instance_protocol: behind.as_deref().unwrap_or(Listener::plain(&protocol)).to_uppercase(),
        instance_port: port(Some(found.instance_port()))?,
        certificate: owned(found.ssl_certificate_id()),
        protocol,
    })
}

fn check(found: &types::HealthCheck) -> ClassicCheck {
    let target = found.target();
    let (protocol, rest) = target.split_at(target.find(':').unwrap_or(0));
    ClassicCheck {
        target: protocol.to_uppercase() + rest,
        interval: seconds(found.interval()),
        timeout: seconds(found.timeout()),
        healthy_threshold: unsigned(Some(found.healthy_threshold())),
        unhealthy_threshold: unsigned(Some(found.unhealthy_threshold())),
    }
}

fn sdk_listeners(listeners: &[Listener]) -> Result<Vec<types::Listener>, BuildError> {
    let build = |listener: &Listener| {
        types::Listener::builder()
            .protocol(&listener.protocol)
            .load_balancer_port(listener.port.into())
            .instance_protocol(&listener.instance_protocol)
            .instance_port(listener.instance_port.into())
            .set_ssl_certificate_id(listener.certificate.clone())
            .build()
    };
    listeners.iter().map(build).collect()
}

fn sdk_tags(tags: &Tags) -> Result<Vec<types::Tag>, BuildError> {
    tags.iter().map(|(key, value)| types::Tag::builder().key(key).value(value).build()).collect()
}

fn sdk_check(check: &ClassicCheck) -> Result<types::HealthCheck, BuildError> {
    types::HealthCheck::builder()
        .target(&check.target)
        .interval(signed(check.interval.0))
        .timeout(signed(check.timeout.0))
        .healthy_threshold(signed(check.healthy_threshold))
        .unhealthy_threshold(signed(check.unhealthy_threshold))
        .build()
}

fn sdk_attributes(attributes: &Attributes) -> Result<LoadBalancerAttributes, BuildError> {
    let cross_zone = |on| types::CrossZoneLoadBalancing::builder().enabled(on).build();
    let idle =
        |time: Span| types::ConnectionSettings::builder().idle_timeout(signed(time.0)).build();
    let draining = |time: Span| {
        let timeout = (time > Span::ZERO).then(|| signed(time.0));
        types::ConnectionDraining::builder().enabled(timeout.is_some()).set_timeout(timeout).build()
    };
    Ok(LoadBalancerAttributes::builder()
        .set_cross_zone_load_balancing(attributes.cross_zone.map(cross_zone))
        .set_connection_settings(attributes.idle_timeout.map(idle).transpose()?)
        .set_connection_draining(attributes.draining_timeout.map(draining))
        .build())
}

fn built<T>(action: &'static str, result: Result<T, BuildError>) -> Result<T, AwsError> {
    result.map_err(|cause| AwsError {
        action,
        kind: ErrorKind::Rejected,
        code: "not sent".into(),
        message: cause.to_string(),
    })
}

/// The SDK sends an empty list as an empty parameter, which is not the same as leaving it out.
fn unless_empty<T>(list: Vec<T>) -> Option<Vec<T>> {
    (!list.is_empty()).then_some(list)
}

fn seconds(number: i32) -> Span {
    Span(unsigned(Some(number)))
}

fn signed(number: u64) -> i32 {
    number.try_into().unwrap_or(i32::MAX)
}
