//! `usher explain`: a case for each cause.

use elb_usher::show;
use usher_shared::diagnose::Status;
use usher_shared::model::{
    BalancerId, BalancerPort, Code, Hold, InstanceRecord, RunningExecution, Span, Workflow,
};

use crate::diagnose::{EPOCH, World, codes, plain};

const ID: &str = "i-0a1a1a1a";

/// A member on an attached target group.
const MEMBER: &str = "
load_balancers: [{name: public}]
target_groups: [{name: web, load_balancer: public, tags: {usher:managed-by: usher}}]
groups: [{name: web, target_groups: [web], tags: {usher:managed-by: usher}}]
instances: [{id: i-0a1a1a1a, group: web}]";

/// A standalone instance on a Classic ELB.
const STANDALONE: &str = "
classic_load_balancers: [{name: old, instances: [i-0a1a1a1a], tags: {usher:managed-by: usher, usher:members: any}}]
instances: [{id: i-0a1a1a1a, tags: {usher:managed-by: usher, usher:balancers: old}}]";

async fn found(world: &World, named: &[&str]) -> (String, bool, String) {
    let explanation = world.explain(ID, named).await.expect("an explanation");
    let of_places = explanation.balancers.iter().flat_map(|place| &place.findings);
    let codes = codes(explanation.findings.iter().chain(of_places));
    (codes, explanation.has_fault(), plain(&show::explanation(&explanation)))
}

async fn faulty(name: &str, world: &World, expected: &str) {
    let (codes, fault, text) = found(world, &[]).await;
    assert_eq!((codes.as_str(), fault), (expected, true), "{text}");
    insta::assert_snapshot!(name, text);
}

async fn remember(world: &World, record: InstanceRecord) {
    let store = world.store.as_ref().expect("a table");
    assert_eq!(store.create(&ID.parse().expect(ID), record, EPOCH).await, Ok(true));
}

#[tokio::test]
async fn the_search_finds_every_port_and_address_with_no_stack() {
    let mut world = World::new(
        "
unrelated_balancers: 220
load_balancers: [{name: public}]
target_groups:
  - {name: web, load_balancer: public, targets: ['i-0a1a1a1a:8080']}
  - {name: zz-by-ip, load_balancer: public, target_type: ip, targets: [i-0a1a1a1a]}
classic_load_balancers: [{name: old, instances: [i-0a1a1a1a]}]
groups: [{name: web, target_groups: [web]}]
instances: [{id: i-0a1a1a1a, group: web}]",
    );
    world.store = None;
    let (codes, fault, text) = found(&world, &[]).await;
    assert_eq!((codes.as_str(), fault), ("HoldsUnknown", false));
    insta::assert_snapshot!("serving", text);
}

#[tokio::test]
async fn not_running() {
    faulty(
        "stopped",
        &World::new(STANDALONE).after("stop: {instance: i-0a1a1a1a}", 20),
        "NotRunning",
    )
    .await;
    let world = World::new(STANDALONE).after("terminate: {instance: i-0a1a1a1a}", 20);
    faulty("terminated", &world, "NotRunning").await;
}

#[tokio::test]
async fn draining_then_absent_then_registering() {
    let remove = "remove_target: {balancer: old, instance: i-0a1a1a1a}";
    faulty("draining", &World::new(STANDALONE).after(remove, 5), "Draining").await;
    let world = World::new(STANDALONE).after(remove, 400);
    faulty("not_registered", &world, "NotRegistered").await;
    let world = world.after("add_target: {balancer: old, instance: i-0a1a1a1a}", 1);
    faulty("registering", &world, "Registering").await;
}

#[tokio::test]
async fn an_absence_comes_with_why_usher_did_not_act() {
    let world = World::new("
classic_load_balancers: [{name: old}]
groups: [{name: web, suspended: [AddToLoadBalancer], tags: {usher:balancers: old, usher:managedby: usher}}]
instances: [{id: i-0a1a1a1a, group: web}]");
    let expected =
        "MisspeltTag NotRegistered ProcessSuspended NotOptedIn BalancerNotOptedIn NotAMember";
    faulty("not_opted_in", &world, expected).await;
}

#[tokio::test]
async fn a_hold_names_its_execution_and_where_the_instance_was() {
    let old = BalancerPort { balancer: BalancerId::Classic("old".into()), port: None };
    let gone = BalancerPort { balancer: BalancerId::Classic("gone".into()), port: None };
    for (name, places, expected) in [
        ("held", None, "Held BalancerNotFound"),
        ("held_from_one", Some(vec![old.clone()]), "BalancerNotFound Held"),
    ] {
        let world = World::new(&STANDALONE.replace(", usher:balancers: old", ""))
            .after("remove_target: {balancer: old, instance: i-0a1a1a1a}", 600);
        let hold = Some(Hold { since: EPOCH, execution: "manual-1".into(), places });
        let taken_from = vec![old.clone(), gone.clone()];
        remember(&world, InstanceRecord { hold, taken_from, ..Default::default() }).await;
        faulty(name, &world, expected).await;
    }
}

#[tokio::test]
async fn standby_and_the_warm_pool() {
    let world = |state| {
        World::new(&MEMBER.replace("group: web}", &format!("group: web, lifecycle: '{state}'}}")))
    };
    faulty("standby", &world("Standby"), "InStandby").await;
    faulty("warm_pool", &world("Warmed:Running"), "NotInService").await;
}

#[tokio::test]
async fn obstacles_that_waiting_will_not_cure() {
    let world = World::new("
vpcs:
  - {id: vpc-main, subnets: [{id: subnet-a, zone: eu-west-1a, public: true}, {id: subnet-b, zone: eu-west-1b, public: true}]}
  - {id: vpc-other, subnets: [{id: subnet-o, zone: eu-west-1a, public: true}]}
classic_load_balancers:
  - {name: narrow, subnets: [subnet-a], instances: [i-0a1a1a1a], tags: {usher:managed-by: usher}}
  - {name: far, vpc: vpc-other, subnets: [subnet-o], tags: {usher:managed-by: usher, usher:members: any}}
target_groups: [{name: idle, targets: [i-0a1a1a1a]}]
instances: [{id: i-0a1a1a1a, subnet: subnet-b, tags: {usher:managed-by: usher, usher:balancers: narrow far idle gone}}]");
    faulty(
        "obstacles",
        &world,
        "ZoneNotEnabled WrongVpc NotRegistered NoListener BalancerNotFound",
    )
    .await;
}

fn behind(balancer: &str, rule: &str) -> World {
    World::new(&format!(
        "
security_groups: [{{id: sg-app, ingress: [{rule}]}}]
instances: [{{id: i-0a1a1a1a, security_groups: [sg-app], fails: timeout}}]
{balancer}"
    ))
}

const CLASSIC: &str = "classic_load_balancers:
  - {name: old, security_groups: [sg-lb], instances: [i-0a1a1a1a], health_check: {port: 8081}}";
const NETWORK: &str = "load_balancers: [{name: net, type: network}]
target_groups: [{name: tcp, load_balancer: net, targets: ['i-0a1a1a1a:8081']}]";

#[tokio::test]
async fn a_port_is_called_closed_only_when_no_rule_could_admit_the_check() {
    faulty("closed_port", &behind(CLASSIC, "{port: 80, from: sg-lb}"), "HealthPortClosed").await;
    faulty(
        "closed_to_nlb",
        &behind(NETWORK, "{port: 8081, from: sg-app}"),
        "HealthPortClosed AllTargetsUnhealthy",
    )
    .await;
    for (balancer, rule, expected) in [
        (CLASSIC, "{port: 8000, to_port: 9000, from: sg-lb}", "FailingChecks"),
        (CLASSIC, "{from: sg-lb}", "FailingChecks"),
        (CLASSIC, "{port: 8081, from: 192.168.0.0/16}", "HealthPortClosed"),
        (NETWORK, "{port: 8081, from: 10.0.0.0/16}", "FailingChecks AllTargetsUnhealthy"),
        (NETWORK, "{port: 80, from: 0.0.0.0/0}", "HealthPortClosed AllTargetsUnhealthy"),
    ] {
        assert_eq!(found(&behind(balancer, rule), &[]).await.0, expected, "{rule}");
    }
}

#[tokio::test]
async fn failing_checks() {
    let world = World::new(MEMBER).after("set_health: {instance: i-0a1a1a1a, fails: status}", 40);
    faulty("failing", &world, "FailingChecks AllTargetsUnhealthy").await;
    let explanation = world.explain(ID, &[]).await.expect("an explanation");
    insta::assert_json_snapshot!("failing_json", explanation);
}

#[tokio::test]
async fn waiting_on_hooks() {
    let world = World::new("
classic_load_balancers: [{name: old}]
groups:
  - name: web
    classic_load_balancers: [old]
    hooks: [{name: usher-launch, on: launch}, {name: deploy, on: launch, heartbeat: 1h, default_result: ABANDON}]")
        .after("scale_out: {group: web, instance: i-0a1a1a1a}", 60);
    let run = RunningExecution {
        workflow: Workflow::Launch,
        generation: 1,
        since: EPOCH,
        seen: EPOCH + Span(50),
        waiting_for: Some("old to serve eu-west-1a".into()),
        deadline: Some(EPOCH + Span(600)),
        attempts: Vec::new(),
    };
    remember(
        &world,
        InstanceRecord { runs: [("launch-1".into(), run)].into(), ..Default::default() },
    )
    .await;
    faulty("launch_hooks", &world, "WaitingOnHook WaitingOnHook ExecutionRunning").await;
    faulty(
        "terminate_hook",
        &World::new(MEMBER).after("scale_in: {group: web}", 320),
        "WaitingOnHook",
    )
    .await;
}

#[tokio::test]
async fn no_balancer_is_claimed_only_after_a_whole_search() {
    let world = World::new("instances: [{id: i-0a1a1a1a}]");
    faulty("no_balancer", &world, "NoBalancer").await;
    for kind in ["denied", "not_found", "cut_off", "empty_body"] {
        let fault = format!("fault: {{kind: {kind}, action: DescribeTargetGroups}}");
        let world = World::new("instances: [{id: i-0a1a1a1a}]").after(&fault, 0);
        assert_eq!(found(&world, &[]).await.0, "Unreadable", "{kind}");
    }
}

#[tokio::test]
async fn the_search_asks_target_groups_in_the_order_that_aws_lists_them() {
    let world = World::new(
        "
load_balancers: [{name: public}]
target_groups:
  - {name: first, load_balancer: public, targets: [i-0a1a1a1a]}
  - {name: second, load_balancer: public, targets: [i-0a1a1a1a]}
instances: [{id: i-0a1a1a1a}]",
    );
    let text = found(&world, &[]).await.2;
    assert!(text.find("tg/first").expect("first") < text.find("tg/second").expect("second"));
}

#[tokio::test]
async fn a_failed_read_is_unknown_and_not_absent() {
    let world =
        World::new(STANDALONE).after("fault: {kind: denied, action: DescribeInstanceHealth}", 0);
    faulty("unreadable", &world, "Unreadable").await;
    assert_eq!(
        world.explain(ID, &[]).await.expect("an explanation").balancers[0].status,
        Status::Unknown
    );
    let world = world.after("fault: {kind: denied, action: DescribeInstances}", 0);
    assert_eq!(world.explain(ID, &[]).await.expect_err("denied").code, Code::AccessDenied);
}

#[tokio::test]
async fn naming_a_balancer_looks_only_there() {
    let world = World::new(MEMBER);
    for (named, expected) in [("web", ""), ("web:81", "NotRegistered"), ("wbe", "BalancerNotFound")]
    {
        let (codes, fault, _) = found(&world, &[named]).await;
        assert_eq!((codes.as_str(), fault), (expected, !expected.is_empty()), "{named}");
    }
    assert_eq!(
        world.explain("i-0b2b2b2b", &[]).await.expect_err("none").code,
        Code::InstanceNotFound
    );
}
