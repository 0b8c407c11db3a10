//! `usher uninstall-check`.

use elb_usher::show::uninstall_report;
use insta::assert_snapshot;
use serde_json::json;
use usher_shared::diagnose::DependantKind;
use usher_shared::model::{Code, Hold, InstanceRecord, RunningExecution, VolumeRecord, Workflow};

use crate::diagnose::{EPOCH, World, plain};
use crate::support::{built_in, four_members, read};

const ACCOUNT: &str = "
load_balancers: [{name: public}]
target_groups:
  - {name: web, load_balancer: public}
  - {name: api, load_balancer: public}
  - {name: by-address, load_balancer: public, target_type: ip}
classic_load_balancers: [{name: legacy}]
groups:
  - name: web tier
    target_groups: [web]
    tags: {usher:managed-by: usher, usher:balancers: 'web web:8080 api by-address legacy', usher:volume:sdf: size=10}
  - name: untagged
    hooks: [{name: usher-launch, on: launch, default_result: ABANDON}, {name: deploy, on: launch}]
  - name: theirs
    hooks: [{name: other-launch, on: launch}]
    tags: {usher:managed-by: other, usher:balancers: api}
instances:
  - id: i-0a1a1a1a
    zone: eu-west-1a
    state: stopped
    tags: {usher:managed-by: usher, usher:balancers: legacy}
    volumes: [{device: /dev/sdf, size: 20, tags: {usher:managed-by: usher, usher:client-token: one}}]";

#[tokio::test]
async fn everything_that_depends_on_the_stack_is_listed_in_the_order_to_leave() {
    let world = World::new(ACCOUNT);
    let store = world.store.as_ref().expect("a table");
    let running = RunningExecution {
        workflow: Workflow::Deregister,
        generation: 1,
        since: EPOCH,
        seen: EPOCH,
        waiting_for: Some("i-0b2b2b2b to drain from web:80".into()),
        deadline: None,
        attempts: Vec::new(),
    };
    let record = InstanceRecord {
        hold: Some(Hold { since: EPOCH, execution: "one".into(), places: None }),
        runs: [(
            "arn:aws:states:eu-west-1:111122223333:execution:usher-deregister:one".into(),
            running,
        )]
        .into(),
        ..InstanceRecord::default()
    };
    store.create(&"i-0b2b2b2b".parse().expect("an id"), record, EPOCH).await.expect("stored");
    store.create("one", VolumeRecord::default(), EPOCH).await.expect("stored");

    let found = world.diagnosis().uninstall_check().await.expect("readable");
    assert!(!found.ready && world.sim.calls().iter().all(|call| !call.write));
    assert_snapshot!(plain(&uninstall_report(&found)));
}

#[tokio::test]
async fn the_stack_is_ready_to_go_once_the_last_hook_has() {
    let delete = |name: &str| format!("delete_hook: {{group: web, name: {name}}}");
    let world = World::new("groups: [{name: web, tags: {usher:managed-by: usher}}]");
    let world = world.after(&delete("usher-launch"), 1);
    let found = world.diagnosis().uninstall_check().await.expect("readable");
    let kinds: Vec<_> = found.dependants.iter().map(|it| it.kind).collect();
    assert_eq!((found.ready, kinds), (false, vec![DependantKind::Hook]));

    let world = world.after(&delete("usher-terminate"), 1);
    assert!(world.diagnosis().uninstall_check().await.expect("readable").ready);
}

#[tokio::test]
async fn a_read_that_fails_never_counts_as_ready() {
    for action in ["DescribeLifecycleHooks", "DescribeInstances", "DescribeVolumes"] {
        let world =
            World::new(ACCOUNT).after(&format!("fault: {{kind: denied, action: {action}}}"), 1);
        let failure = world.diagnosis().uninstall_check().await.expect_err(action);
        assert!(failure.code == Code::AccessDenied && failure.message.contains(action));
    }
}

#[test]
fn a_hold_that_a_real_removal_left_is_found() {
    let scenario = read(built_in("last-healthy"));
    let mut world = World::new("{}");
    world.store = Some(scenario.play().expect("playable").played.store);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let found = runtime.expect("a runtime").block_on(world.diagnosis().uninstall_check());
    let subjects: Vec<String> =
        found.expect("readable").dependants.into_iter().map(|it| it.subject).collect();
    assert_eq!(subjects, scenario.expect.held);
}

#[tokio::test]
async fn attaching_is_not_offered_where_it_would_get_a_member_replaced() {
    let world = |group| World::new(&four_members(true, group).to_string());
    let (elb, ec2) = (|| world(json!({})), || world(json!({"health_check_type": "EC2"})));
    let fails = "set_health: {instance: i-0a1a1a1a, fails: status}";
    let unreadable = "fault: {kind: denied, action: DescribeTargetHealth}";
    let removed = "remove_target: {balancer: api, instance: i-0a1a1a1a}";
    let only_tagged = || world(json!({"target_groups": [], "health_check_type": "ELB"}));
    for (world, withheld_for) in [
        (elb(), None),
        (ec2().after(fails, 120), None),
        (ec2().after(unreadable, 0), None),
        (only_tagged().after(fails, 120), Some("Not healthy there: i-0a1a1a1a.")),
        (elb().after(removed, 120), Some("Not healthy there: i-0a1a1a1a.")),
        (elb().after(unreadable, 0), Some("their health could not be read")),
    ] {
        let route =
            world.diagnosis().uninstall_check().await.expect("readable").dependants.remove(0);
        assert_eq!(route.command.is_some(), withheld_for.is_none(), "{withheld_for:?}: {route:?}");
        assert!(route.message.contains(withheld_for.unwrap_or("reaches api")), "{route:?}");
    }
}
