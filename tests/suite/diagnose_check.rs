//! `usher check`: a case for each finding.

use elb_usher::show;
use usher_shared::diagnose::Finding;
use usher_shared::model::{Code, LoadBalancerId, ZoneRecord};

use crate::diagnose::{EPOCH, World, codes, plain};

const BALANCERS: &str = "
load_balancers: [{name: public}]
target_groups:
  - {name: web, load_balancer: public, tags: {usher:managed-by: usher}}
  - {name: slow, load_balancer: public, draining: 1h, tags: {usher:managed-by: usher, usher:members: web}}
  - {name: closed, load_balancer: public, tags: {usher:member: web}}
  - {name: idle, tags: {usher:managed-by: usher, usher:members: any}}
  - {name: twin, load_balancer: public}
classic_load_balancers:
  - {name: twin}
  - {name: narrow, zones: [eu-west-1a, eu-west-1b], tags: {usher:managed-by: usher}}
  - {name: locked, zones: [eu-west-1a, eu-west-1b]}
  - {name: picky, zones: [eu-west-1a, eu-west-1b], tags: {usher:managed-by: usher, usher:subnets: subnet-public-a}}";

/// A managed group named web, with these fields and further tags.
fn group(fields: &str, tags: &str) -> World {
    World::new(&format!(
        "{BALANCERS}\ngroups: [{{name: web, {fields}, tags: {{usher:managed-by: usher, {tags}}}}}]"
    ))
}

async fn finds(name: &str, world: &World, expected: &str, fault: bool) {
    let report = world.check(Some("web")).await.expect("a report");
    let text = plain(&show::check_report(&report));
    assert_eq!(
        (codes(report.findings()).as_str(), report.has_fault()),
        (expected, fault),
        "{text}"
    );
    insta::assert_snapshot!(name, text);
}

#[tokio::test]
async fn a_sound_group_has_no_findings() {
    finds("sound", &group("target_groups: [web]", "usher:balancers: 'slow web:8080'"), "", false)
        .await;
}

#[tokio::test]
async fn health_check_settings() {
    let world = group("target_groups: [web], health_check_type: EBS", "");
    finds("check_type", &world, "HealthCheckTypeMismatch", true).await;
    insta::assert_json_snapshot!("check_type_json", world.check(None).await.expect("a report"));
    finds(
        "grace_period",
        &group("target_groups: [web], grace_period: 0", ""),
        "GracePeriodTooShort",
        true,
    )
    .await;
    let meant =
        group("target_groups: [web], health_check_type: EC2", "usher:health-check-type: EC2");
    let gated = group("target_groups: [web], grace_period: 0", "usher:health-gate: 'true'");
    for world in [meant, gated] {
        assert_eq!(codes(world.check(None).await.expect("a report").findings()), "");
    }
}

#[tokio::test]
async fn a_missing_zone_says_whether_usher_could_enable_it() {
    let mut world = group("classic_load_balancers: [narrow, locked, picky]", "");
    world.store = None;
    finds("zones", &world, "ZoneNotEnabled ZoneNotEnabled ZoneNotEnabled BalancerNotOptedIn", true)
        .await;
    let world = group("classic_load_balancers: [narrow]", "usher:enable-zone: 'false'");
    finds("zones_off", &world, "ZoneNotEnabled", true).await;
}

#[tokio::test]
async fn an_evacuated_zone_is_not_promised() {
    let world = group("classic_load_balancers: [narrow]", "");
    assert!(!world.check(None).await.expect("a report").has_fault());
    let cx = world.diagnosis();
    let load_balancer = cx
        .aws
        .load_balancer(&LoadBalancerId::Classic("narrow".into()))
        .await
        .expect("a read")
        .expect("narrow");
    let record = ZoneRecord { seen: [("eu-west-1c".into(), EPOCH)].into(), ..Default::default() };
    assert_eq!(cx.store.create(&load_balancer, record, EPOCH).await, Ok(true));
    finds("evacuated", &world, "ZoneNotEnabled", true).await;
}

#[tokio::test]
async fn balancers_that_cannot_be_used() {
    let world = group("classic_load_balancers: [narrow]", "usher:balancers: gone twin idle closed")
        .after("delete_balancer: {name: narrow}", 0);
    let expected = "BalancerNotFound BalancerNotFound AmbiguousBalancer NoListener BalancerNotOptedIn NotAMember MisspeltTag";
    finds("balancers", &world, expected, true).await;
}

#[tokio::test]
async fn missing_and_foreign_hooks() {
    let world = group(
        "hooks: [{name: deploy, on: launch, heartbeat: 10m, default_result: ABANDON}]",
        "usher:balancers: slow, usher:health-gate: 'true', usher:on-unhealthy: abandon",
    );
    finds("missing_hooks", &world, "HookMissing HookMissing NoEffect NoEffect ForeignHook", true)
        .await;
}

#[tokio::test]
async fn a_late_cancellation_and_an_unfinished_replacement() {
    let tags = "usher:on-bad-build: cancel-refresh, \
        usher:replace: old=i-0a1a1a1a from=1 to=2 standby=false newest=0 terminating=false by=1 seen=0";
    finds(
        "replacements",
        &group("target_groups: [web]", tags),
        "NoEffect ReplacementUnfinished",
        true,
    )
    .await;
    let gated = group(
        "target_groups: [web]",
        "usher:on-bad-build: cancel-refresh, usher:health-gate: 'true'",
    );
    assert_eq!(codes(gated.check(Some("web")).await.expect("a report").findings()), "");
}

#[tokio::test]
async fn dangerous_hooks() {
    let world = group(
        "hooks: [{name: usher-launch, on: terminate, heartbeat: 1h, default_result: ABANDON}, {name: usher-terminate, on: terminate}]",
        "usher:balancers: slow",
    );
    finds("dangerous_hooks", &world, "HookWrongTransition HookAbandons HookHeartbeatLong", true)
        .await;
    let world = group(
        "hooks: [{name: usher-launch, on: launch, heartbeat: 30s}, {name: usher-terminate, on: terminate, heartbeat: 30s}]",
        "usher:balancers: slow, usher:grace: 2h",
    );
    finds("short_hooks", &world, "HookTimeoutShort HookTimeoutShort", true).await;
}

#[tokio::test]
async fn processes_and_tags() {
    let world = group(
        "target_groups: [web], suspended: [AddToLoadBalancer, AZRebalance]",
        "usher:grace: soon, usher:enable_zone: 'no', usher:drain-timeout: 1m, usher:mode: observe",
    );
    finds(
        "tags",
        &world,
        "InvalidTag ProcessSuspended MisspeltTag ShortTimeout NotEnforcing ProcessSuspended",
        true,
    )
    .await;
}

#[tokio::test]
async fn a_group_that_never_asked_for_usher_gets_only_notes() {
    finds(
        "stranger",
        &World::new("groups: [{name: web, hooks: []}]"),
        "NotOptedIn NoBalancer",
        false,
    )
    .await;
}

#[tokio::test]
async fn with_no_name_every_page_is_searched_for_tags_and_hooks() {
    let others: String =
        (0..110).map(|n| format!("\n  - {{name: other-{n}, hooks: []}}")).collect();
    let world = World::new(&format!(
        "groups:{others}
  - {{name: x-hooked}}
  - {{name: y-misspelt, hooks: [], tags: {{Usher-Managed-By: usher}}}}
  - {{name: z-theirs, hooks: [], tags: {{usher:managed-by: \"blue\\u202e\"}}}}"
    ));
    let report = world.check(None).await.expect("a report");
    let names: Vec<&str> = report.groups.iter().map(|group| group.name.as_str()).collect();
    assert_eq!((names, report.passed_over), (vec!["x-hooked", "y-misspelt", "z-theirs"], 110));
    insta::assert_snapshot!("every_group", plain(&show::check_report(&report)));
}

#[tokio::test]
async fn a_failed_read_is_neither_fine_nor_missing() {
    let world = group("target_groups: [web]", "")
        .after("fault: {kind: denied, action: DescribeLifecycleHooks}", 0)
        .after("fault: {kind: denied, action: DescribeTargetGroups}", 0);
    finds("unreadable", &world, "Unreadable Unreadable", true).await;
    assert_eq!(world.check(Some("wbe")).await.expect_err("none").code, Code::GroupNotFound);
    let world = world.after("fault: {kind: denied, action: DescribeAutoScalingGroups}", 0);
    assert_eq!(world.check(None).await.expect_err("denied").code, Code::AccessDenied);
}

const LAUNCH_SOURCES: &str = "
launch_templates:
  - name: web
    default_version: 2
    versions: [{image_id: ami-01010101}, {image_id: ami-02020202}, {image_id: ami-03030303, key_name: ops}]
launch_configurations: [{name: old}, {name: new}]
snapshots:
  - {id: snap-0a0a0a0a, size: 8, tags: {usher:managed-by: usher}}
  - {id: snap-0b0b0b0b, size: 8}";

/// A group named web with a member, numbered from 1, for each set of fields.
fn group_with_members(fields: &str, tags: &str, members: &[&str]) -> World {
    let members =
        members.iter().zip(1..).map(|(it, n)| format!("{{id: i-{n:08}, group: web, {it}}}"));
    World::new(&format!(
        "{BALANCERS}{LAUNCH_SOURCES}
groups: [{{name: web, target_groups: [web], {fields}, tags: {{{tags}}}}}]
instances: [{}]",
        Vec::from_iter(members).join(", ")
    ))
}

const MANAGED: &str = "usher:managed-by: usher";
const WITH_VOLUME: &str = "usher:managed-by: usher, usher:volume:sdf: size=10";
const EACH_VERSION: [&str; 3] =
    ["launch_template_version: 1", "launch_template_version: 2", "launch_template_version: 3"];

async fn findings(world: &World) -> Vec<Finding> {
    world.check(Some("web")).await.expect("a report").findings().cloned().collect()
}

#[tokio::test]
async fn a_version_is_resolved_as_a_launch_would() {
    for (version, drifted) in [
        ("'1'", ["i-00000002", "i-00000003"]),
        ("$Default", ["i-00000001", "i-00000003"]),
        ("$Latest", ["i-00000001", "i-00000002"]),
    ] {
        let fields = format!("launch_template: {{name: web, version: {version}}}");
        let found = findings(&group_with_members(&fields, MANAGED, &EACH_VERSION)).await;
        assert_eq!(codes(&found), "MembersDrifted", "{version}");
        assert_eq!(found[0].instances, drifted, "{version}");
        assert_eq!(
            findings(&group_with_members(&fields, MANAGED, &["", ""])).await,
            [],
            "{version}"
        );
    }
}

#[tokio::test]
async fn drift_says_what_a_member_has_and_what_a_new_one_would() {
    let world = group_with_members(
        "subnets: [subnet-private-a, subnet-private-b], launch_template: {name: web, version: $Latest}",
        MANAGED,
        &["", "subnet: subnet-public-a", "launch_template_version: 1", "launch_configuration: old"],
    );
    finds("drift", &world, "MembersDrifted", true).await;
    let world = group_with_members(
        "launch_template: {name: web, instance_types: [m5.large, m6i.large]}",
        MANAGED,
        &["instance_type: m6i.large", "instance_type: m4.large", "launch_template_version: 1"],
    );
    finds("drift_mixed", &world, "MembersDrifted", true).await;
    let world = group_with_members(
        "launch_configuration: new",
        MANAGED,
        &["", "launch_configuration: old"],
    );
    finds("drift_configuration", &world, "MembersDrifted", true).await;
}

#[tokio::test]
async fn a_large_group_is_summed_up_and_json_has_every_member() {
    let odd: Vec<String> = (1..=6).map(|n| format!("instance_type: c{n}.large")).collect();
    let mut members = vec!["launch_template_version: 1"; 300];
    members.extend(odd.iter().map(String::as_str));
    let world = group_with_members("launch_template: {name: web}", WITH_VOLUME, &members);
    finds("large_group", &world, "TagNotPropagated MembersDrifted MembersNotOptedIn", true).await;
    let json = serde_json::to_value(findings(&world).await).expect("JSON");
    let listed = |n: usize| json[n]["instances"].as_array().map(Vec::len);
    assert_eq!([listed(0), listed(1), listed(2)], [None, Some(306), Some(306)]);
}

#[tokio::test]
async fn drift_that_cannot_be_read_is_not_called_fine() {
    let fields = "subnets: [subnet-private-a], launch_template: {name: web}";
    for (action, still_seen) in
        [("DescribeLaunchTemplateVersions", "i-00000002"), ("DescribeInstances", "i-00000001")]
    {
        let deny = format!("fault: {{kind: denied, action: {action}}}");
        let found = findings(&group_with_members(fields, MANAGED, &[""]).after(&deny, 0)).await;
        assert_eq!(codes(&found), "Unreadable");
        assert!(found[0].message.contains(action), "{found:?}");

        let members = ["launch_template_version: 1", "subnet: subnet-public-a"];
        let found = findings(&group_with_members(fields, MANAGED, &members).after(&deny, 0)).await;
        assert_eq!(codes(&found), "MembersDrifted Unreadable");
        assert_eq!(found[0].instances, [still_seen]);
    }
}

#[tokio::test]
async fn volumes_need_the_tag_on_each_member() {
    let members = ["", "tags: {usher:managed-by: usher}"];
    let world = group_with_members("propagate_tags: false", WITH_VOLUME, &members);
    finds("not_propagated", &world, "TagNotPropagated MembersNotOptedIn", true).await;
    for world in [
        group_with_members("propagate_tags: true", WITH_VOLUME, &members),
        group_with_members("propagate_tags: false", MANAGED, &members),
    ] {
        assert_eq!(findings(&world).await, []);
    }
    let theirs = "usher:managed-by: blue, usher:volume:sdf: snapshot_id=snap-0b0b0b0b";
    let world = group_with_members("propagate_tags: false", theirs, &members);
    assert_eq!(codes(&findings(&world).await), "OtherStack");
}

#[tokio::test]
async fn a_snapshot_must_exist_and_opt_in() {
    let tags = "usher:managed-by: usher, usher:volume:sdf: snapshot_id=snap-0a0a0a0a, \
                usher:volume:sdg: snapshot_id=snap-0b0b0b0b, usher:volume:sdh: snapshot_id=snap-0c0c0c0c";
    let world = group_with_members("propagate_tags: true", tags, &[]);
    finds("snapshots", &world, "SnapshotNotOptedIn InvalidTag", true).await;
    let world = world.after("fault: {kind: denied, action: DescribeSnapshots}", 0);
    assert_eq!(codes(&findings(&world).await), "Unreadable Unreadable Unreadable");
}

#[tokio::test]
async fn iam_does_not_trim_the_opt_in() {
    let padded = "usher:managed-by: 'usher '";
    finds(
        "stray_spaces",
        &group_with_members("propagate_tags: false", padded, &[]),
        "StraySpaces",
        true,
    )
    .await;
    let found = findings(&group_with_members("propagate_tags: true", padded, &[])).await;
    let command = found[0].command.as_deref().expect("a command");
    assert!(command.contains(r#""PropagateAtLaunch":true"#), "{command}");
}

#[tokio::test]
async fn commands_and_their_documents() {
    let world = |fields: &str, tags: &str| {
        World::new(&format!(
            "documents: [{{name: mount, tags: {{usher:managed-by: usher}}}}, {{name: closed}}]
groups: [{{name: web, {fields}, tags: {{usher:managed-by: usher, {tags}}}}}]"
        ))
    };
    let sound = world("propagate_tags: true", "usher:before-register: mount, usher:linger: 30s");
    finds("commands", &sound, "NoBalancer", false).await;
    let tags = "usher:before-register: closed, usher:after-drain: gone, usher:command-timeout: 10h";
    let expected = "TagNotPropagated DocumentNotOptedIn InvalidDocument HookTimeoutShort HookTimeoutShort NoBalancer";
    finds("commands_wrong", &world("min: 0", tags), expected, true).await;
}

#[tokio::test]
async fn pools_by_zone_and_unattached_volumes() {
    let world = World::new(
        "groups:
  - name: web
    zones: [eu-west-1a, eu-west-1b]
    propagate_tags: true
    policy_launches_first: true
    capacity_rebalance: true
    tags: {usher:managed-by: usher, usher:volume:sdf: pool=data}
instances: [{id: i-0a1a1a1a, group: web}]
volumes:
  - {id: vol-00000001, instance: i-0a1a1a1a, delete_on_termination: true, tags: {usher:pool: data, usher:managed-by: usher}}
  - {id: vol-00000002, tags: {usher:pool: data}}
  - {id: vol-00000003, size: 50, tags: {usher:managed-by: usher, usher:client-token: one, usher:instance: i-0b2b2b2b}}",
    );
    let expected = "VolumeNotOptedIn DeletedOnTermination LaunchesFirst PoolTooSmall LaunchesFirst LaunchesFirst NoBalancer \
        VolumePool VolumePool UnattachedVolumes";
    finds("pools", &world, expected, true).await;
}

#[tokio::test]
async fn a_parameter_that_the_last_sweep_found_false() {
    let account = crate::support::workers(serde_json::json!({}));
    for (parameters, is_found) in [(&["AllowCommands"][..], false), (&[], true)] {
        let scenario = serde_json::json!({"parameters": parameters, "account": account, "script": [{"sweep": {}}]});
        let store = std::thread::spawn(|| crate::support::play(scenario).played.store)
            .join()
            .expect("played");
        let mut world = World::new(&account.to_string());
        world.store = Some(store);
        let report = world.check(Some("web")).await.expect("a report");
        assert_eq!(codes(report.findings()).contains("FeatureDisabled"), is_found);
    }
}
