//! Auto Scaling's order of events.

use serde_json::Value;

use crate::world::{World, code};

const WEB: &str = "
load_balancers: [{name: public}]
target_groups: [{name: web, load_balancer: public}]
instances: [{id: i-0a, group: web}, {id: i-0b, group: web}]
";

fn web(group: &str) -> World {
    let group = format!("groups: [{{name: web, target_groups: [web], {group}}}]");
    World::new(&format!("{WEB}{group}"))
}

fn text(event: &Value, field: &str) -> String {
    event[field].as_str().expect("text").into()
}

async fn complete(world: &World, event: &Value, result: &str) -> String {
    let request = world.scaling.complete_lifecycle_action();
    let request = request
        .auto_scaling_group_name("web")
        .lifecycle_hook_name(text(event, "LifecycleHookName"))
        .lifecycle_action_token(text(event, "LifecycleActionToken"))
        .lifecycle_action_result(result);
    code(request.send().await)
}

fn launch(world: &World) -> Value {
    world.act("scale_out: {group: web, instance: i-0c}");
    world.wait(5);
    world.hook_events().remove(0)
}

#[tokio::test]
async fn an_attached_balancer_is_joined_after_the_launch_hook() {
    let world = web("");
    let event = launch(&world);
    assert_eq!(world.lifecycle("i-0c"), "Pending:Wait");
    let health = world.health("web", "i-0c").await;
    assert_eq!(health, "unused Target.NotRegistered");

    assert_eq!(complete(&world, &event, "CONTINUE").await, "ok");
    let summary = world.last_call().summary();
    assert_eq!(summary, "CompleteLifecycleAction usher-launch i-0c CONTINUE");
    assert_eq!(complete(&world, &event, "CONTINUE").await, "ValidationError");
    world.settle();
    assert_eq!(world.lifecycle("i-0c"), "InService");
    assert_eq!(world.health("web", "i-0c").await, "healthy -");

    let reply = world.scaling.describe_auto_scaling_groups().send().await;
    let reply = reply.expect("groups");
    let group = &reply.auto_scaling_groups()[0];
    assert_eq!((group.desired_capacity(), group.instances().len()), (Some(3), 3));
    assert_eq!(group.target_group_arns(), [world.arn("web").await]);
}

#[tokio::test]
async fn an_attached_balancer_drains_before_the_terminate_hook() {
    let world = web("");
    world.act("scale_in: {group: web, instance: i-0a}");
    world.wait(299);
    assert_eq!(world.target("tg/web", "i-0a:80"), "draining");
    assert!(world.hook_events().is_empty());
    world.wait(1);
    assert_eq!(complete(&world, &world.hook_events()[0], "ABANDON").await, "ok");
    world.settle();
    let reply = world.ec2.describe_instances().instance_ids("i-0a").send().await;
    let reply = reply.expect("the instance");
    let instance = &reply.reservations()[0].instances()[0];
    assert_eq!(instance.private_ip_address(), None);
    assert!(instance.tags().is_empty() && instance.placement().is_some());
}

#[tokio::test]
async fn heartbeats_hold_a_hook_only_until_the_global_timeout() {
    let world = web("hooks: [{name: slow, on: launch, heartbeat: 30}]");
    launch(&world);
    let request = world.scaling.record_lifecycle_action_heartbeat();
    let request = request.auto_scaling_group_name("web").instance_id("i-0c");
    let request = request.lifecycle_hook_name("slow");
    for _ in 0..119 {
        world.wait(25);
        assert_eq!(code(request.clone().send().await), "ok");
    }
    world.wait(25);
    assert_eq!(code(request.send().await), "ValidationError");
    assert_eq!(world.sim.snapshot().timed_out_hooks[0].hook, "slow");
}

#[tokio::test]
async fn an_abandoned_launch_is_terminated_and_replaced() {
    let world = web("replaces: true");
    assert_eq!(complete(&world, &launch(&world), "ABANDON").await, "ok");
    world.settle();
    let snapshot = world.sim.snapshot();
    assert_eq!(snapshot.instances["i-0c"].state, "terminated");
    assert_eq!(snapshot.balancers["tg/web"].targets.len(), 3);
}

#[tokio::test]
async fn a_launch_waits_for_every_hook() {
    let hooks = "{name: ours, on: launch}, {name: theirs, on: launch, completes_after: 10m}";
    let world = web(&format!("hooks: [{hooks}]"));
    assert_eq!(complete(&world, &launch(&world), "CONTINUE").await, "ok");
    world.wait(599);
    assert_eq!(world.sim.snapshot().instances["i-0c"].hooks, ["theirs"]);
    world.wait(3);
    assert_eq!(world.lifecycle("i-0c"), "InService");
}

#[test]
fn warm_pool_moves_and_root_volume_replacement_reuse_the_hook_events() {
    let world = web("");
    let routes = |action: &str| {
        world.act(action);
        let events = world.settle().into_iter().map(|it| it["detail"].clone());
        let events = events.filter(|it| it["Origin"].is_string());
        let routes = events.map(|it| text(&it, "Origin") + ">" + &text(&it, "Destination"));
        (routes.collect::<Vec<_>>().join(" "), world.lifecycle("i-0c"))
    };
    let steps = [
        (
            "scale_out: {group: web, instance: i-0c, into_warm_pool: true}",
            "EC2>WarmPool",
            "Warmed:Stopped",
        ),
        ("scale_out: {group: web, instance: i-0c}", "WarmPool>AutoScalingGroup", "InService"),
        (
            "replace_root_volume: {instance: i-0c}",
            "AutoScalingGroup>AutoScalingGroup AutoScalingGroup>AutoScalingGroup",
            "InService",
        ),
        (
            "scale_in: {group: web, instance: i-0c, to_warm_pool: true}",
            "AutoScalingGroup>WarmPool",
            "Warmed:Stopped",
        ),
        ("scale_in: {group: web, instance: i-0c}", "WarmPool>EC2", "gone"),
    ];
    for (action, route, state) in steps {
        assert_eq!(routes(action), (route.into(), state.into()), "{action}");
    }
}

#[tokio::test]
async fn standby_keeps_to_the_groups_sizes() {
    let world = web("min: 1");
    let enter = |id| {
        let request = world.scaling.enter_standby().auto_scaling_group_name("web");
        request.instance_ids(id).should_decrement_desired_capacity(true).send()
    };
    assert_eq!(code(enter("i-0a").await), "ok");
    assert_eq!(code(enter("i-0b").await), "ValidationError");
    let removals = world.sim.removals();
    let left: Vec<_> = removals.iter().map(|it| (it.balancer.as_str(), it.healthy_left)).collect();
    assert_eq!(left, [("tg/web", 1)]);
    world.settle();
    assert_eq!(world.lifecycle("i-0a"), "Standby");

    let exit = world.scaling.exit_standby().auto_scaling_group_name("web");
    assert_eq!(code(exit.instance_ids("i-0a").send().await), "ok");
    world.settle();
    assert_eq!(world.target("tg/web", "i-0a:80"), "healthy");
    assert_eq!(world.sim.snapshot().groups["web"].desired, 2);
}

#[tokio::test]
async fn an_unhealthy_member_is_replaced_only_under_elb_checks() {
    let world = web("health_check_type: EC2");
    world.act("set_health: {instance: i-0a, fails: status}");
    world.settle();
    assert_eq!(world.lifecycle("i-0a"), "InService");

    let update = world.scaling.update_auto_scaling_group();
    let update = update.auto_scaling_group_name("web");
    assert_eq!(code(update.health_check_type("EBS,ELB").send().await), "ok");
    world.settle();
    assert_eq!(world.lifecycle("i-0a"), "gone");
    assert_eq!(world.lifecycle("i-0b"), "InService");
}

#[test]
fn a_suspended_add_to_load_balancer_leaves_a_launch_unregistered() {
    let world = web("suspended: [AddToLoadBalancer]");
    launch(&world);
    world.settle();
    assert_eq!(world.lifecycle("i-0c"), "InService");
    assert_eq!(world.target("tg/web", "i-0c:80"), "absent");
}

#[test]
fn a_queue_gets_a_test_notification_first() {
    let world = web("hooks: [{name: queued, on: launch, delivery: sqs}]");
    world.act("scale_out: {group: web}");
    let events = world.settle();
    let bodies = events.iter().filter_map(|it| it["Records"][0]["body"].as_str());
    let bodies: Vec<_> = bodies.collect();
    assert!(bodies[0].contains("autoscaling:TEST_NOTIFICATION"));
    assert!(bodies[1].contains("LifecycleActionToken"));
}

#[test]
fn two_thousand_instances_come_and_go() {
    let world = web("");
    world.act("scale_out: {group: web, count: 1998}");
    world.settle();
    let targets = || world.sim.snapshot().balancers["tg/web"].targets.clone();
    assert_eq!(targets().values().filter(|it| *it == "healthy").count(), 2000);
    world.act("scale_in: {group: web, count: 2000}");
    world.settle();
    assert!(targets().is_empty());
}
