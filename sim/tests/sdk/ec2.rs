//! Instances, the network and launch templates.

use aws_sdk_ec2::types::{Filter, Instance};

use crate::world::{World, code};

fn filter(name: &str, value: &str) -> Filter {
    Filter::builder().name(name).values(value).build()
}

async fn instance(world: &World, id: &str) -> Option<Instance> {
    let reply = world.ec2.describe_instances().instance_ids(id).send().await;
    Some(reply.ok()?.reservations()[0].instances()[0].clone())
}

#[tokio::test]
async fn a_new_instance_and_its_tags_can_be_late() {
    let world = World::new("{}");
    world.act("launch: {id: i-0a, tags: {role: web}, visible_after: 10s, tags_after: 20s}");
    let tags = async || instance(&world, "i-0a").await.map(|it| it.tags().len());
    assert_eq!(tags().await, None);
    assert_eq!(world.last_call().error.as_deref(), Some("InvalidInstanceID.NotFound"));
    world.wait(10);
    assert_eq!(tags().await, Some(0));
    world.wait(10);
    assert_eq!(tags().await, Some(1));
}

#[tokio::test]
async fn filters_select_and_an_unknown_one_is_refused() {
    let world = World::new("{groups: [{name: web}], instances: [{id: i-0a}]}");
    world.act("scale_out: {group: web, count: 12}");
    let request = world.ec2.describe_instances().max_results(5);
    let members = request.clone().filters(filter("tag:aws:autoscaling:groupName", "w*"));
    let members = members.into_paginator().items().send().try_collect().await;
    assert_eq!(members.expect("pages").len(), 12);
    let unknown = request.clone().filters(filter("colour", "red"));
    assert_eq!(code(unknown.send().await), "InvalidParameterValue");
    assert_eq!(code(request.instance_ids("i-0a").send().await), "InvalidParameterCombination");
}

#[tokio::test]
async fn an_address_leads_to_its_present_owner() {
    let world = World::new("instances: [{id: i-0a, address: 10.0.11.5}]");
    world.act("terminate: {instance: i-0a}");
    world.act("launch: {id: i-0b, address: 10.0.11.5}");
    let request = world.ec2.describe_network_interfaces();
    let request = request.filters(filter("addresses.private-ip-address", "10.0.11.5"));
    let reply = request.filters(filter("vpc-id", "vpc-main")).send().await;
    let reply = reply.expect("interfaces");
    let owners = reply.network_interfaces().iter();
    let owners: Vec<_> = owners.filter_map(|it| it.attachment()?.instance_id()).collect();
    assert_eq!(owners, ["i-0b"]);
}

#[tokio::test]
async fn private_subnets_use_the_main_route_table() {
    let world = World::new("security_groups: [{id: sg-web, ingress: [{port: 80, from: sg-lb}]}]");
    let subnets = world.ec2.describe_subnets().filters(filter("availability-zone", "eu-west-1c"));
    let subnets = subnets.send().await.expect("subnets");
    assert_eq!(subnets.subnets().len(), 2);
    assert_eq!(subnets.subnets()[0].available_ip_address_count(), Some(251));

    let gateways = async |name, value| {
        let request = world.ec2.describe_route_tables().filters(filter(name, value));
        let tables = request.send().await.expect("route tables");
        let routes = tables.route_tables().iter().flat_map(|it| it.routes());
        routes.filter_map(|it| it.gateway_id()).collect::<Vec<_>>().join(" ")
    };
    assert!(gateways("association.subnet-id", "subnet-public-c").await.contains("igw-"));
    assert_eq!(gateways("association.subnet-id", "subnet-private-c").await, "");
    assert_eq!(gateways("association.main", "true").await, "local");

    let vpcs = world.ec2.describe_vpcs().send().await.expect("VPCs");
    assert_eq!(vpcs.vpcs()[0].is_default(), Some(false));
    let groups = world.ec2.describe_security_groups().group_ids("sg-web").send().await;
    let groups = groups.expect("security groups");
    let rule = &groups.security_groups()[0].ip_permissions()[0];
    assert_eq!(rule.user_id_group_pairs()[0].group_id(), Some("sg-lb"));
}

#[tokio::test]
async fn members_keep_the_template_version_they_came_from() {
    let world = World::new(
        "
launch_templates: [{name: web, versions: [{image_id: ami-old}, {image_id: ami-new}]}]
groups: [{name: web, launch_template: {name: web, version: $Latest, instance_types: [m7g.large]}}]
instances: [{id: i-0a, group: web, launch_template_version: 1}]",
    );
    world.act("scale_out: {group: web, instance: i-0b}");
    for (id, image) in [("i-0a", "ami-old"), ("i-0b", "ami-new")] {
        let instance = instance(&world, id).await.expect("the instance");
        assert_eq!(instance.image_id(), Some(image));
    }
    let groups = world.scaling.describe_auto_scaling_groups().send().await;
    let groups = groups.expect("groups");
    let policy = groups.auto_scaling_groups()[0].mixed_instances_policy();
    let used = policy.and_then(|it| it.launch_template()?.launch_template_specification());
    let used = used.expect("a template").clone();
    let request = world.ec2.describe_launch_template_versions();
    let request = request.set_launch_template_id(used.launch_template_id);
    let reply = request.versions(used.version.expect("a version")).send().await;
    let reply = reply.expect("versions");
    assert_eq!(reply.launch_template_versions()[0].version_number(), Some(2));
}

#[test]
fn a_spot_instance_is_terminated_two_minutes_after_its_warning() {
    let world = World::new("instances: [{id: i-0a}]");
    world.act("spot_interruption: {instance: i-0a}");
    world.wait(200);
    let events = world.sim.take_events();
    let times: Vec<_> = events.iter().map(|it| it.at.as_secs()).collect();
    assert_eq!(times, [0, 120, 125]);
    assert_eq!(events[0].payload["detail"]["instance-action"], "terminate");
    assert_eq!(events[2].payload["detail"]["state"], "terminated");
}
