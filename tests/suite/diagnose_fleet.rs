//! `usher check` of several groups and of outages, `usher status --all` and `usher history GROUP`.

use serde_json::json;
use usher_shared::diagnose::{Finding, FindingCode, Groups, Severity, Work};
use usher_shared::model::{Code, PauseItem, Span, Time, WarningCode};

use crate::diagnose::{World, codes};
use crate::diagnose_names::fleet;
use crate::support::{A, MEMBERS, four_members, play};

async fn findings(world: &World, group: &str) -> Vec<Finding> {
    world.check(Some(group)).await.expect("a report").groups.remove(0).findings
}

fn command_of(findings: &[Finding], code: FindingCode) -> Option<&str> {
    findings.iter().find(|it| it.code == code).expect("the finding").command.as_deref()
}

fn group(fields: &str, members: &str) -> World {
    World::new(&format!(
        "load_balancers: [{{name: public}}]
target_groups: [{{name: web, load_balancer: public}}]
groups: [{{name: web, target_groups: [web], {fields}}}]
instances: [{{id: i-0a1a1a1a, group: web, {members}}}, {{id: i-0b2b2b2b, group: web}}]"
    ))
}

#[tokio::test]
async fn an_outage_comes_first_and_a_missing_member_is_named() {
    assert_eq!(
        findings(&fleet(), "shop-asg").await[0].message,
        "0 of 3 members serve on shop-app:80"
    );
    let world = group("health_check_type: EC2", "")
        .after("remove_target: {balancer: web, instance: i-0a1a1a1a}", 400);
    let found = findings(&world, "web").await;
    assert_eq!(
        (found[0].code, &found[0].instances[..]),
        (FindingCode::NotRegistered, &[A.to_owned()][..])
    );
    let empty = World::new("groups: [{name: web, min: 2}]");
    assert_eq!(findings(&empty, "web").await[0].code, FindingCode::Outage);
}

#[tokio::test]
async fn no_command_is_offered_that_would_get_a_member_replaced() {
    use FindingCode::{HealthCheckTypeMismatch, ProcessSuspended};
    let unreadable = group("health_check_type: EC2", "")
        .after("fault: {kind: denied, action: DescribeTargetHealth}", 0);
    for (world, code, is_offered) in [
        (group("health_check_type: EC2", ""), HealthCheckTypeMismatch, true),
        (group("health_check_type: EC2", "fails: status"), HealthCheckTypeMismatch, false),
        (group("health_check_type: EC2, grace_period: 0", ""), HealthCheckTypeMismatch, false),
        (unreadable, HealthCheckTypeMismatch, false),
        (group("suspended: [ReplaceUnhealthy]", ""), ProcessSuspended, true),
        (group("suspended: [ReplaceUnhealthy]", "fails: timeout"), ProcessSuspended, false),
        (
            group("health_check_type: EC2, suspended: [HealthCheck]", "impaired: instance"),
            ProcessSuspended,
            false,
        ),
    ] {
        let found = findings(&world, "web").await;
        assert_eq!(command_of(&found, code).is_some(), is_offered, "{found:?}");
    }
}

#[tokio::test]
async fn many_groups_are_checked_as_each_is_alone_with_few_calls() {
    let world = fleet();
    let mut all = world.diagnosis().check_groups(Groups::All, &|_, _| ()).await.expect("a report");
    // For each group: its hooks, and its target group's health and attributes.
    assert!(
        world.sim.calls().len() <= 6 * 3 + 8,
        "{:?}",
        Vec::from_iter(world.sim.calls().iter().map(|it| it.summary()))
    );
    for group in &all.groups {
        assert_eq!(group.findings, findings(&world, &group.name).await);
    }
    all.keep_from(Severity::Error);
    assert_eq!(codes(all.findings()), ["Outage"; 5].join(" "));
    let names = ["web".to_owned(), "wbe".to_owned()];
    assert_eq!(
        world
            .diagnosis()
            .check_groups(Groups::Named(&names), &|_, _| ())
            .await
            .map_err(|it| it.code),
        Err(Code::GroupNotFound)
    );
}

/// The table and the account as a hold and a pause leave them.
async fn after_a_removal() -> World {
    let account = four_members(true, json!({"health_check_type": "EC2"}));
    let scenario = json!({"account": account, "script": [{"deregister": {"instance_id": A}}], "expect": {"held": [A]}});
    let store = std::thread::spawn(|| play(scenario).played.store).join().expect("played");
    store
        .update(&(), Time(1), |it: &mut PauseItem| it.pause(Some("web"), None, None, Time(1)))
        .await
        .expect("stored");
    // A scenario's clock starts this much later than a `World`'s.
    let ahead = Span::hours(105).0;
    let mut world = World::new(&account.to_string())
        .after("remove_target: {balancer: api, instance: i-0a1a1a1a}", ahead + 600);
    world.store = Some(store);
    world
}

#[tokio::test]
async fn status_counts_who_serves_everywhere_and_says_what_is_unknown() {
    let mut world = after_a_removal().await;
    let web =
        world.unwritten(world.diagnosis().fleet(&|_, _| ()).await).expect("read").groups.remove(0);
    assert_eq!((web.serving, web.desired, web.held, web.paused), (Some(3), 4, Some(1), Some(true)));
    let found = findings(&world, "web").await;
    assert!(
        codes(&found).contains("Held") && !codes(&found).contains("NotRegistered"),
        "{found:?}"
    );

    world.store = None;
    let status = world
        .after("fault: {kind: denied, action: DescribeTargetHealth}", 0)
        .diagnosis()
        .fleet(&|_, _| ())
        .await
        .expect("read");
    assert_eq!(
        (status.stack_exists, status.groups[0].serving, status.groups[0].held),
        (Some(false), None, None)
    );
    assert_eq!(codes(&status.findings), "Unreadable Unreadable");
}

#[tokio::test]
async fn history_has_both_sides_in_order_and_only_since_then() {
    let world = after_a_removal()
        .await
        .after("scale_out: {group: web}", 3600)
        .after("scale_in: {group: web, instance: i-0b2b2b2b}", 60);
    let kinds = async |since| {
        let timeline = world.diagnosis().timeline("web", since).await.expect("read");
        let kind = |work: &Work| match work {
            Work::Activity { description, status, .. } => {
                format!("{} {status}", description.split(' ').next().expect("a word"))
            }
            Work::Execution { report, .. } => report.operation.to_string(),
            other => panic!("{other:?}"),
        };
        Vec::from_iter(timeline.entries.iter().map(|it| kind(&it.work)))
    };
    assert_eq!(
        kinds(Span::hours(2)).await,
        ["deregister", "Launching Successful", "Terminating InProgress"]
    );
    assert_eq!(kinds(Span::minutes(10)).await, ["Terminating InProgress"]);
}

#[test]
fn ensure_warns_of_a_grace_period_that_check_would_flag() {
    for (grace, warnings) in [(10, vec![WarningCode::GracePeriodTooShort]), (120, vec![])] {
        let ensure =
            json!({"ensure": {"group": {"name": "web", "health_check_grace_period": grace}}});
        let playback = play(
            json!({"parameters": ["AllowHealthCheckFix"], "account": four_members(true, json!({})), "script": [ensure]}),
        );
        assert_eq!(
            Vec::from_iter(playback.executions[0].report.warnings.iter().map(|it| it.code)),
            warnings
        );
    }
}

#[tokio::test]
async fn status_gives_no_count_of_who_serves_where_a_balancer_is_missing() {
    let world = group("tags: {usher:managed-by: usher, usher:balancers: gone}", "");
    let web = world.diagnosis().fleet(&|_, _| ()).await.expect("read").groups.remove(0);
    assert_eq!((web.serving, web.lacks_a_balancer), (None, true));
}

#[tokio::test]
async fn explain_leaves_a_member_that_a_roll_holds_to_that_roll() {
    let roll = json!({"roll": {"with": {"group": "web", "id": "v2"}, "build": "command_fails"}});
    let mut account = four_members(true, json!({}));
    let scenario = json!({"account": account, "script": [roll]});
    let store = std::thread::spawn(|| play(scenario).played.store).join().expect("played");
    account["instances"][0]["lifecycle"] = "Standby".into();
    account["target_groups"][1]["targets"] = json!(MEMBERS[1..]);
    let mut world = World::new(&account.to_string()).after("set_traffic: {}", Span::hours(106).0);
    world.store = Some(store);

    let found = world.explain(A, &[]).await.expect("explained");
    let all = found.findings.iter().chain(found.balancers.iter().flat_map(|it| &it.findings));
    let all = Vec::from_iter(all);
    assert!(all.iter().any(|it| it.fix.starts_with("Roll v2 took it out")), "{all:?}");
    assert!(all.iter().all(|it| it.command.is_none()), "{all:?}");
}
