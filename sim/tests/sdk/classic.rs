//! Classic load balancers.

use aws_sdk_elasticloadbalancing::types::{
    ConnectionDraining, HealthCheck, Instance, Listener, LoadBalancerAttributes, Tag,
};

use crate::world::{World, code};

const WEB: &str = "
classic_load_balancers: [{name: web, zones: [eu-west-1a], requests_finish_after: 40s, instances: [i-0a]}]
instances: [{id: i-0a}, {id: i-0c, zone: eu-west-1c}]
";

fn instance(id: &str) -> Instance {
    Instance::builder().instance_id(id).build()
}

fn listener(port: i32, instance_port: i32) -> Listener {
    let listener = Listener::builder().protocol("http").load_balancer_port(port);
    listener.instance_port(instance_port).build().expect("a listener")
}

async fn health(world: &World, id: &str) -> String {
    let request = world.elb.describe_instance_health().load_balancer_name("web");
    match request.instances(instance(id)).send().await {
        Ok(reply) => {
            let states = reply.instance_states().iter();
            let words = states.flat_map(|it| [it.state(), it.reason_code(), it.description()]);
            words.flatten().collect::<Vec<_>>().join(" | ")
        }
        failure => code(failure),
    }
}

async fn register(world: &World, id: &str) -> String {
    let request = world.elb.register_instances_with_load_balancer();
    let request = request.load_balancer_name("web").instances(instance(id));
    code(request.send().await)
}

async fn attach(world: &World, subnet: &str) -> String {
    let request = world.elb.attach_load_balancer_to_subnets();
    code(request.load_balancer_name("web").subnets(subnet).send().await)
}

async fn enable(world: &World, zone: &str) -> String {
    let request = world.elb.enable_availability_zones_for_load_balancer();
    let request = request.load_balancer_name("web").availability_zones(zone);
    code(request.send().await)
}

#[tokio::test]
async fn an_instance_is_checked_only_once_its_zone_is_enabled() {
    let world = World::new(WEB);
    assert_eq!(health(&world, "i-0c").await, "InvalidInstance");
    assert_eq!(register(&world, "i-0c").await, "ok");
    world.settle();
    assert!(health(&world, "i-0c").await.contains("not configured to route"));

    assert_eq!(enable(&world, "eu-west-1c").await, "InvalidConfigurationRequest");
    assert_eq!(attach(&world, "subnet-private-a").await, "InvalidConfigurationRequest");
    assert_eq!(attach(&world, "subnet-public-c").await, "ok");
    assert_eq!(world.last_call().summary(), "AttachLoadBalancerToSubnets web subnet-public-c");
    assert!(health(&world, "i-0c").await.starts_with("OutOfService | ELB"));
    world.wait(10);
    assert!(health(&world, "i-0c").await.contains("has not passed"));
    world.wait(10);
    assert_eq!(health(&world, "i-0c").await, "InService | N/A | N/A");

    assert_eq!(register(&world, "i-0c").await, "ok");
    assert!(!world.last_call().changed);
}

#[tokio::test]
async fn a_draining_instance_is_in_service_until_its_requests_finish() {
    let world = World::new(WEB);
    let request = world.elb.deregister_instances_from_load_balancer();
    let request = request.load_balancer_name("web").instances(instance("i-0a"));
    let with_stranger = request.clone().instances(instance("i-0c"));
    assert_eq!(code(with_stranger.send().await), "InvalidInstance");
    assert_eq!(world.target("elb/web", "i-0a"), "healthy");

    assert_eq!(code(request.send().await), "ok");
    world.wait(39);
    assert!(health(&world, "i-0a").await.starts_with("InService | N/A | Instance dereg"));
    world.wait(1);
    assert!(health(&world, "i-0a").await.contains("not currently registered"));
}

#[tokio::test]
async fn a_terminated_instance_is_left_out_of_the_health_list() {
    let world = World::new(WEB);
    world.act("terminate: {instance: i-0a}");
    world.settle();
    assert_eq!(health(&world, "i-0a").await, "");
}

#[tokio::test]
async fn listing_is_paged() {
    let world = World::new("unrelated_balancers: 900");
    let pages = world.elb.describe_load_balancers().into_paginator();
    let all = pages.items().send().try_collect().await;
    assert_eq!(all.expect("pages").len(), 450);
    let pages = world.v2.describe_target_groups().into_paginator();
    let all = pages.items().send().try_collect().await;
    assert_eq!(all.expect("pages").len(), 450);
    assert_eq!(world.sim.calls().len(), 4);
}

#[tokio::test]
async fn a_compatible_cloud_takes_minutes_to_bring_a_balancer_up() {
    let world = World::new(
        "
vpcs: []
zones: [dev_1, dev_2]
cloud: {classic_startup: 6m, no_target_group_api: true}
instances: [{id: i-0a}]",
    );
    assert_eq!(code(world.v2.describe_target_groups().send().await), "InvalidAction");
    let create = world.elb.create_load_balancer().load_balancer_name("web");
    let create = create.availability_zones("dev_1").listeners(listener(80, 8080));
    assert_eq!(code(create.clone().send().await), "ok");
    world.wait(359);
    assert_eq!(code(create.clone().send().await), "DuplicateListener");
    assert_eq!(register(&world, "i-0a").await, "LoadBalancerNotFound");

    world.wait(1);
    assert_eq!(code(create.clone().send().await), "ok");
    let different = create.listeners(listener(81, 81));
    assert_eq!(code(different.send().await), "DuplicateLoadBalancerName");
    assert_eq!(enable(&world, "dev_2").await, "ok");
    assert_eq!(register(&world, "i-0a").await, "ok");
    world.settle();
    assert_eq!(world.target("elb/web", "i-0a"), "healthy");
    assert_eq!(world.sim.snapshot().zones["web"], ["dev_1", "dev_2"]);
}

#[tokio::test]
async fn listeners_and_the_health_check_read_back() {
    let world = World::new(WEB);
    let add = |listener| {
        let request = world.elb.create_load_balancer_listeners();
        request.load_balancer_name("web").listeners(listener).send()
    };
    assert_eq!(code(add(listener(80, 80)).await), "ok");
    assert_eq!(code(add(listener(80, 81)).await), "DuplicateListener");
    assert_eq!(code(add(listener(81, 81)).await), "ok");
    let configure = |target: &str| {
        let check = HealthCheck::builder().target(target).interval(15).timeout(3);
        let check = check.healthy_threshold(3).unhealthy_threshold(2).build();
        let request = world.elb.configure_health_check().load_balancer_name("web");
        request.health_check(check.expect("a check")).send()
    };
    assert_eq!(code(configure("HTTP:80").await), "ValidationError");
    assert_eq!(code(configure("HTTP:80/up?a&b").await), "ok");

    let reply = world.elb.describe_load_balancers().send().await;
    let reply = reply.expect("load balancers");
    let web = &reply.load_balancer_descriptions()[0];
    assert_eq!(web.listener_descriptions().len(), 2);
    assert_eq!(web.health_check().map(|it| it.target()), Some("HTTP:80/up?a&b"));
    assert_eq!(web.vpc_id(), Some("vpc-main"));
    assert!(web.created_time().is_some());
}

#[tokio::test]
async fn attributes_and_tags_read_back() {
    let world = World::new(WEB);
    let off = ConnectionDraining::builder().enabled(false).build();
    let attributes = LoadBalancerAttributes::builder().connection_draining(off);
    let modify = world.elb.modify_load_balancer_attributes().load_balancer_name("web");
    let modify = modify.load_balancer_attributes(attributes.build());
    assert_eq!(code(modify.send().await), "ok");
    let read = world.elb.describe_load_balancer_attributes().load_balancer_name("web");
    let attributes = read.send().await.expect("attributes").load_balancer_attributes;
    let draining = attributes.and_then(|it| it.connection_draining).expect("draining");
    assert_eq!((draining.enabled(), draining.timeout()), (false, Some(300)));

    let add = |value: &str| {
        let tag = Tag::builder().key("team").value(value).build().expect("a tag");
        world.elb.add_tags().load_balancer_names("web").tags(tag).send()
    };
    assert_eq!(code(add("a,b").await), "ValidationError");
    assert_eq!(code(add("a b").await), "ok");
    let reply = world.elb.describe_tags().load_balancer_names("web").send().await;
    let reply = reply.expect("tags");
    assert_eq!(reply.tag_descriptions()[0].tags()[0].value(), Some("a b"));
}

#[tokio::test]
async fn a_closed_health_port_fails_checks_until_a_group_opens_it() {
    let world = World::new(
        "
security_groups: [{id: sg-lb}, {id: sg-web, ingress: [{port: 80, from: sg-lb}]}]
classic_load_balancers: [{name: web, security_groups: [sg-other], instances: [i-0a]}]
instances: [{id: i-0a, security_groups: [sg-web]}]",
    );
    assert_eq!(world.target("elb/web", "i-0a"), "unhealthy");
    let apply = world.elb.apply_security_groups_to_load_balancer();
    let apply = apply.load_balancer_name("web").security_groups("sg-lb");
    assert_eq!(code(apply.send().await), "ok");
    world.settle();
    assert_eq!(world.target("elb/web", "i-0a"), "healthy");
}
