//! Target groups and their load balancers.

use aws_sdk_elasticloadbalancingv2::types::{LoadBalancer, SubnetMapping};

use crate::world::{World, code, target};

const ACCOUNT: &str = "
load_balancers:
  - {name: public, zones: [eu-west-1a, eu-west-1b], tags: {port: 80}}
  - {name: edge, type: network, zones: [eu-west-1a], elastic_ips: true}
target_groups:
  - {name: web, load_balancer: public, targets: ['i-0a:8080', 'i-0c']}
  - {name: by-address, load_balancer: public, target_type: ip, targets: [i-0a]}
  - {name: idle, targets: [i-0a]}
instances: [{id: i-0a, address: 10.0.11.5}, {id: i-0c, zone: eu-west-1c}]
";

async fn register(world: &World, group: &str, id: &str) -> String {
    let request = world.v2.register_targets().targets(target(id));
    code(request.target_group_arn(world.arn(group).await).send().await)
}

async fn deregister(world: &World, group: &str, id: &str) -> String {
    let request = world.v2.deregister_targets().targets(target(id));
    code(request.target_group_arn(world.arn(group).await).send().await)
}

async fn load_balancer(world: &World, name: &str) -> LoadBalancer {
    let reply = world.v2.describe_load_balancers().names(name).send().await;
    reply.expect("the load balancer").load_balancers()[0].clone()
}

#[tokio::test]
async fn a_slow_boot_looks_like_a_broken_instance_until_it_ends() {
    let world = World::new(ACCOUNT);
    world.act("launch: {id: i-0d, boot: 2m}");
    assert_eq!(register(&world, "web", "i-0d").await, "InvalidTarget");
    world.wait(5);
    assert_eq!(register(&world, "web", "i-0d").await, "ok");
    assert_eq!(world.last_call().summary(), "RegisterTargets web i-0d:80");
    let stages = [
        (0, "initial Elb.RegistrationInProgress"),
        (10, "initial Elb.InitialHealthChecking"),
        (10, "unhealthy Target.Timeout"),
        (109, "unhealthy Target.Timeout"),
        (1, "healthy -"),
    ];
    for (seconds, health) in stages {
        world.wait(seconds);
        assert_eq!(world.health("web", "i-0d").await, health);
    }
    world.act("stop: {instance: i-0d}");
    assert_eq!(world.health("web", "i-0d").await, "unused Target.InvalidState");
}

#[tokio::test]
async fn not_in_use_has_two_causes() {
    let world = World::new(ACCOUNT);
    assert_eq!(world.health("web", "i-0c").await, "unused Target.NotInUse");
    assert_eq!(world.health("idle", "i-0a").await, "unused Target.NotInUse");
}

#[tokio::test]
async fn deregistering_the_wrong_port_succeeds_and_does_nothing() {
    let world = World::new(ACCOUNT);
    assert_eq!(deregister(&world, "web", "i-0a").await, "ok");
    assert!(!world.last_call().changed);
    assert_eq!(world.target("tg/web", "i-0a:8080"), "healthy");
}

#[tokio::test]
async fn an_address_cannot_return_during_its_drain() {
    let world = World::new(ACCOUNT);
    assert_eq!(deregister(&world, "by-address", "10.0.11.5").await, "ok");
    assert_eq!(register(&world, "by-address", "10.0.11.5").await, "InvalidTarget");
    world.wait(300);
    assert_eq!(register(&world, "by-address", "10.0.11.5").await, "ok");
}

#[tokio::test]
async fn an_address_serves_whoever_holds_it() {
    let world = World::new(ACCOUNT);
    world.act("terminate: {instance: i-0a}");
    world.settle();
    assert_eq!(world.target("tg/by-address", "10.0.11.5:80"), "unhealthy");
    world.act("launch: {id: i-0d, address: 10.0.11.5}");
    world.settle();
    assert_eq!(world.target("tg/by-address", "10.0.11.5:80"), "healthy");
}

#[tokio::test]
async fn set_subnets_replaces_the_whole_set() {
    let world = World::new(ACCOUNT);
    let arn = load_balancer(&world, "public").await.load_balancer_arn;
    let request = world.v2.set_subnets().set_load_balancer_arn(arn);
    let request = request.subnets("subnet-public-c");
    assert_eq!(code(request.clone().send().await), "ValidationError");
    assert_eq!(code(request.subnets("subnet-public-b").send().await), "ok");
    assert_eq!(world.last_call().summary(), "SetSubnets public subnet-public-b subnet-public-c");
    world.settle();
    assert_eq!(world.target("tg/web", "i-0c:80"), "healthy");
    assert_eq!(world.target("tg/web", "i-0a:8080"), "unused");
}

#[tokio::test]
async fn only_mappings_keep_elastic_ips() {
    let world = World::new(ACCOUNT);
    let allocation = async || {
        let edge = load_balancer(&world, "edge").await;
        let addresses = edge.availability_zones()[0].load_balancer_addresses();
        addresses.first().and_then(|it| it.allocation_id.clone())
    };
    let arn = load_balancer(&world, "edge").await.load_balancer_arn;
    let request = world.v2.set_subnets().set_load_balancer_arn(arn);
    let mapping = |subnet| SubnetMapping::builder().subnet_id(subnet);
    let kept = mapping("subnet-public-a").set_allocation_id(allocation().await);
    let mapped = request.clone().subnet_mappings(kept.build());
    let mapped = mapped.subnet_mappings(mapping("subnet-public-b").build());
    assert_eq!(code(mapped.send().await), "ok");
    assert!(allocation().await.is_some());
    assert_eq!(code(request.subnets("subnet-public-a").send().await), "ok");
    assert!(allocation().await.is_none());
}

#[tokio::test]
async fn settings_can_be_read() {
    let world = World::new(ACCOUNT);
    let arn = load_balancer(&world, "public").await.load_balancer_arn;
    let arn = arn.expect("an ARN");
    let tags = world.v2.describe_tags().resource_arns(&arn).send().await;
    assert_eq!(tags.expect("tags").tag_descriptions()[0].tags()[0].value(), Some("80"));
    let listeners = world.v2.describe_listeners().load_balancer_arn(&arn).send().await;
    assert_eq!(listeners.expect("listeners").listeners().len(), 2);

    let attributes = world.v2.describe_target_group_attributes();
    let attributes = attributes.target_group_arn(world.arn("web").await);
    let reply = attributes.clone().send().await.expect("attributes");
    assert!(reply.attributes().iter().any(|it| it.value() == Some("300")));
    world.act("delete_balancer: {name: web}");
    assert_eq!(code(attributes.send().await), "TargetGroupNotFound");
}
