//! Instance refreshes, suspended processes, a group's tags, and terminating one member.

use aws_sdk_autoscaling::types::{RefreshPreferences, Tag};

use crate::world::{World, code};

fn web(checks: &str) -> World {
    World::new(&format!(
        "
load_balancers: [{{name: public}}]
target_groups: [{{name: web, load_balancer: public, draining: 10s}}]
groups: [{{name: web, target_groups: [web], replaces: true, hooks: [], min: 1, max: 2, health_check_type: {checks}}}]
instances: [{{id: i-0a, group: web}}, {{id: i-0b, group: web}}]"
    ))
}

async fn start(world: &World) -> String {
    let preferences = RefreshPreferences::builder()
        .min_healthy_percentage(100)
        .max_healthy_percentage(110)
        .instance_warmup(300);
    let request = world.scaling.start_instance_refresh().auto_scaling_group_name("web");
    code(request.preferences(preferences.build()).send().await)
}

async fn cancel(world: &World) -> String {
    code(world.scaling.cancel_instance_refresh().auto_scaling_group_name("web").send().await)
}

async fn status(world: &World) -> String {
    let reply =
        world.scaling.describe_instance_refreshes().auto_scaling_group_name("web").send().await;
    reply.expect("the refreshes").instance_refreshes()[0].status().expect("a status").to_string()
}

fn old_members(world: &World) -> [String; 2] {
    ["i-0a", "i-0b"].map(|id| world.lifecycle(id))
}

#[tokio::test]
async fn a_refresh_launches_above_the_maximum_and_terminates_after_the_warm_up() {
    let world = web("ELB");
    assert_eq!([start(&world).await, start(&world).await], ["ok", "InstanceRefreshInProgress"]);
    world.wait(290);
    assert_eq!(old_members(&world), ["InService"; 2]);
    assert_eq!(
        (status(&world).await, world.sim.snapshot().members_in_service("web").len()),
        ("InProgress".into(), 3)
    );
    world.settle();
    assert_eq!(old_members(&world), ["gone"; 2]);
    assert_eq!(
        (status(&world).await, world.sim.snapshot().members_in_service("web").len()),
        ("Successful".into(), 2)
    );
    assert_eq!(world.sim.traffic().failed, 0);
}

#[tokio::test]
async fn with_only_ec2_checks_a_refresh_replaces_every_member_with_a_broken_one() {
    let world = web("EC2");
    world.act("set_launches: {group: web, fails: status}");
    start(&world).await;
    world.settle();
    assert_eq!(
        (status(&world).await.as_str(), old_members(&world)),
        ("Successful", ["gone"; 2].map(Into::into))
    );
    assert!(world.sim.traffic().failed > 0);
}

#[tokio::test]
async fn a_cancellation_undoes_nothing() {
    let world = web("ELB");
    assert_eq!(cancel(&world).await, "ActiveInstanceRefreshNotFound");
    start(&world).await;
    world.wait(450);
    assert_eq!([cancel(&world).await, status(&world).await], ["ok", "Cancelling"]);
    world.settle();
    assert_eq!([status(&world).await, world.lifecycle("i-0a")], ["Cancelled", "gone"]);
}

#[tokio::test]
async fn a_refresh_that_waits_for_a_member_in_standby_fails_after_an_hour() {
    let world = web("ELB");
    world.act("enter_standby: {instance: i-0a}");
    world.settle();
    start(&world).await;
    world.wait(3000);
    assert_eq!(status(&world).await, "InProgress");
    world.settle();
    assert_eq!(status(&world).await, "Failed");
}

#[tokio::test]
async fn a_failing_member_is_replaced_only_once_the_processes_are_resumed() {
    let world = web("ELB");
    let suspend = |name: &str| {
        world.scaling.suspend_processes().auto_scaling_group_name("web").scaling_processes(name)
    };
    assert_eq!(code(suspend("HealthChecks").send().await), "ValidationError");
    assert_eq!(code(suspend("HealthCheck").send().await), "ok");
    world.act("set_health: {instance: i-0a, fails: status}");
    world.wait(3600);
    assert_eq!(world.lifecycle("i-0a"), "InService");
    assert_eq!(
        code(world.scaling.resume_processes().auto_scaling_group_name("web").send().await),
        "ok"
    );
    world.settle();
    assert_eq!(world.lifecycle("i-0a"), "gone");
}

#[tokio::test]
async fn terminating_a_member_may_lower_the_desired_capacity_but_not_below_the_minimum() {
    let world = web("ELB");
    for (id, decrement, answer, left) in
        [("i-0a", true, "ok", 1), ("i-0b", true, "ValidationError", 1), ("i-0b", false, "ok", 1)]
    {
        let request = world.scaling.terminate_instance_in_auto_scaling_group().instance_id(id);
        assert_eq!(code(request.should_decrement_desired_capacity(decrement).send().await), answer);
        world.settle();
        assert_eq!(world.sim.snapshot().members_in_service("web").len(), left);
    }
    assert_eq!(old_members(&world), ["gone"; 2]);
}

#[tokio::test]
async fn a_group_takes_fifty_tags_of_up_to_256_characters() {
    let world = web("ELB");
    let write = async |key: String, length: usize| {
        let tag = Tag::builder().resource_id("web").resource_type("auto-scaling-group").key(key);
        let tag = tag.value("x".repeat(length)).propagate_at_launch(false).build();
        code(world.scaling.create_or_update_tags().tags(tag).send().await)
    };
    assert_eq!(write("long".into(), 257).await, "ValidationError");
    for number in 0..50 {
        assert_eq!(write(number.to_string(), 256).await, "ok");
    }
    assert_eq!([write("0".into(), 1).await, write("50".into(), 1).await], ["ok", "LimitExceeded"]);
}
