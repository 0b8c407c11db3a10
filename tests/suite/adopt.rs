//! `usher adopt`, judged by the simulated account.

use async_trait::async_trait;
use serde_json::json;
use usher_shared::adopt::{Adopt, AdoptHost, AdoptReport, Goal, Language};
use usher_shared::model::{Code, Failure, WarningCode};

use crate::diagnose::{World, codes};
use crate::diagnose_names::fleet;
use crate::support::{A, four_members, play};

struct Answer(bool);

#[async_trait]
impl AdoptHost for Answer {
    async fn confirm(&self, _: &AdoptReport) -> Result<(), Failure> {
        self.0.then_some(()).ok_or(Code::NotConfirmed.because("no", "yes"))
    }
}

/// Also the writes that it made. With no answer, it is a dry run.
async fn adopt(
    world: &World,
    groups: &str,
    goal: Goal,
    answer: Option<bool>,
) -> (AdoptReport, Vec<String>) {
    let (groups, before) =
        (Vec::from_iter(groups.split(' ').map(String::from)), world.sim.calls().len());
    let balancers = Vec::from_iter((goal == Goal::Observe).then(|| "api".parse().expect("a name")));
    let (diagnosis, answer) = (world.diagnosis(), answer.map(Answer));
    let host = answer.as_ref().map(|it| it as _);
    let report = Adopt::new(&diagnosis, &groups, &balancers, goal)
        .run_until(host, std::future::pending())
        .await;
    let writes = world.sim.calls().into_iter().skip(before).filter(|it| it.write && it.applied);
    (report, writes.map(|it| it.action).collect())
}

fn error(report: &AdoptReport) -> Option<Code> {
    report.error.as_ref().map(|it| it.code)
}

#[tokio::test]
async fn it_leaves_nothing_for_check_to_find_and_a_repeat_writes_nothing() {
    let world = fleet();
    for answer in [None, Some(false)] {
        let (report, writes) = adopt(&world, "web", Goal::Observe, answer).await;
        assert_eq!((report.changed, writes.len()), (answer.is_none(), 0));
    }
    let (_, writes) = adopt(&world, "web", Goal::Observe, Some(true)).await;
    assert_eq!(
        writes,
        ["AddTags", "AddTags", "CreateOrUpdateTags", "PutLifecycleHook", "PutLifecycleHook"]
    );
    assert_eq!(
        codes(world.diagnosis().check(Some("web")).await.expect("checked").findings()),
        "NotRegistered NotEnforcing"
    );
    assert_eq!(adopt(&world, "web", Goal::Observe, Some(true)).await.1, [""; 0]);

    let (report, writes) = adopt(&world, "web", Goal::Enforce, Some(true)).await;
    assert_eq!((writes.len(), codes(&report.groups[0].findings)), (1, String::new()));
    assert!(
        report.groups[0].observed.as_ref().expect("shown").next[0]
            .contains("3 of the running members with api:80")
    );
    for goal in [Goal::Enforce, Goal::Observe] {
        assert_eq!(adopt(&world, "web", goal, Some(true)).await.1, [""; 0]);
    }
}

#[tokio::test]
async fn groups_that_share_a_balancer_are_all_admitted_and_leave_one_by_one() {
    let world = fleet();
    adopt(&world, "web shop-asg", Goal::Observe, Some(true)).await;
    let (report, _) = adopt(&world, "web", Goal::Undo, Some(true)).await;
    assert_eq!(error(&report), None);
    let check = world.diagnosis().check(None).await.expect("checked");
    assert_eq!(Vec::from_iter(check.groups.iter().map(|it| &it.name)), ["shop-asg"]);
    assert!(!codes(check.findings()).contains("NotAMember"));
}

#[tokio::test(start_paused = true)]
async fn a_failure_midway_says_what_was_done_and_a_second_run_does_the_rest() {
    let world = fleet()
        .after("fault: {kind: denied, action: PutLifecycleHook, times: 1}", 0)
        .after("fault: {kind: lost_reply, action: AddTags, times: 1}", 0);
    let (report, _) = adopt(&world, "web", Goal::Observe, Some(true)).await;
    assert_eq!(
        (error(&report), report.changed, report.groups[0].done),
        (Some(Code::AccessDenied), true, 3)
    );
    assert_eq!(adopt(&world, "web", Goal::Observe, Some(true)).await.1, ["PutLifecycleHook"; 2]);
}

#[tokio::test(start_paused = true)]
async fn undo_cuts_nothing_short() {
    let world = World::new(&four_members(true, json!({})).to_string());
    let (report, writes) = adopt(&world, "web", Goal::Undo, Some(true)).await;
    assert_eq!((error(&report), writes.len()), (Some(Code::StillNeeded), 0));
    assert!(report.groups[0].in_the_way[0].0.contains("reaches api only through Usher"));

    let world = World::new("groups: [{name: web, tags: {usher:managed-by: usher}}]")
        .after("scale_out: {group: web}", 30);
    let (report, writes) = adopt(&world, "web", Goal::Undo, Some(true)).await;
    assert_eq!(
        (error(&report), report.exit_code(), &writes[..]),
        (Some(Code::StillNeeded), 1, &["CreateOrUpdateTags".to_owned()][..])
    );
    let world = world.after("set_traffic: {}", 600);
    assert_eq!(
        adopt(&world, "web", Goal::Undo, Some(true)).await.1,
        ["DeleteLifecycleHook", "DeleteLifecycleHook", "DeleteTags"]
    );
}

#[tokio::test]
async fn enforce_shows_what_observing_found_and_names_a_template_that_owns_the_group() {
    let account = four_members(
        true,
        json!({"tags": {"usher:mode": "observe", "aws:cloudformation:stack-name": "shop"}}),
    );
    let scenario =
        json!({"account": account, "script": [{"scale_in": {"group": "web", "instance": A}}]});
    let mut world = World::new(&account.to_string()).after("set_traffic: {}", 900);
    world.store = Some(std::thread::spawn(|| play(scenario).played.store).join().expect("played"));
    let (report, _) = adopt(&world, "web", Goal::Enforce, None).await;
    let observed = report.groups[0].observed.as_ref().expect("shown");
    assert!(
        observed.executions > 0
            && observed
                .results
                .iter()
                .any(|(text, _)| text.contains("deregister") && text.contains("api")),
        "{observed:?}"
    );
    assert_eq!(
        Vec::from_iter(report.warnings.iter().map(|it| it.code)),
        [WarningCode::OwnedByTemplate]
    );
}

fn beside(other: &str, api_tags: &str) -> World {
    World::new(&format!(
        "load_balancers: [{{name: public}}]
target_groups: [{{name: api, load_balancer: public, tags: {{{api_tags}}}}}]
groups: [{{name: web}}, {{name: {other}, tags: {{usher:managed-by: usher, usher:balancers: api}}}}]"
    ))
}

#[tokio::test]
async fn it_neither_shuts_out_nor_silently_admits_another_group() {
    let world = beside("shop eu", "usher:managed-by: usher, usher:members: shop eu");
    for (world, group) in [(world, "web"), (beside("any", ""), "any")] {
        let (report, writes) = adopt(&world, group, Goal::Observe, Some(true)).await;
        assert_eq!((error(&report), writes.len()), (Some(Code::CannotAdopt), 0), "{group}");
    }
    let (report, _) =
        adopt(&beside("shop", "usher:members: shop"), "web", Goal::Observe, None).await;
    assert!(report.warnings.iter().any(|it| it.code == WarningCode::AdmitsOthers));
}

#[tokio::test]
async fn enforce_shows_an_outage_that_registering_will_not_end() {
    let world = World::new(
        "load_balancers: [{name: public}]
target_groups: [{name: api, load_balancer: public, targets: [i-0a1a1a1a]}]
groups: [{name: web}]
instances: [{id: i-0a1a1a1a, group: web}]",
    );
    adopt(&world, "web", Goal::Observe, Some(true)).await;
    let world = world.after("set_health: {instance: i-0a1a1a1a, fails: status}", 60);
    let (report, _) = adopt(&world, "web", Goal::Enforce, None).await;
    assert!(codes(&report.groups[0].findings).contains("Outage"));
}

#[tokio::test]
async fn undo_of_another_stacks_group_does_not_claim_success() {
    let world = World::new("groups: [{name: web, hooks: [], tags: {usher:managed-by: prod}}]");
    assert_eq!(
        error(&adopt(&world, "web", Goal::Undo, Some(true)).await.0),
        Some(Code::CannotAdopt)
    );
}

#[tokio::test]
async fn similar_names_get_different_logical_ids() {
    let world = World::new("groups: [{name: app-1}, {name: app1}]");
    let (diagnosis, groups) = (world.diagnosis(), ["app-1".to_owned(), "app1".to_owned()]);
    let adopt = Adopt::new(&diagnosis, &groups, &[], Goal::Observe);
    let (text, _) = adopt.print(Language::CloudFormation).await.expect("printed");
    let ids =
        std::collections::BTreeSet::from_iter(text.lines().filter(|it| it.ends_with("Hook:")));
    assert_eq!(ids.len(), 4, "{text}");
}

#[tokio::test(start_paused = true)]
async fn undo_keeps_the_hooks_while_an_instance_waits_to_enter_the_warm_pool() {
    let world = World::new("groups: [{name: web, tags: {usher:managed-by: usher}}]")
        .after("scale_out: {group: web, into_warm_pool: true}", 30);
    let (report, writes) = adopt(&world, "web", Goal::Undo, Some(true)).await;
    assert_eq!(writes, ["CreateOrUpdateTags"]);
    assert!(report.error.is_some_and(|it| it.message.contains("is Warmed:Pending:Wait")));
    let world = world.after("set_traffic: {}", 600);
    assert_eq!(
        adopt(&world, "web", Goal::Undo, Some(true)).await.1,
        ["DeleteLifecycleHook", "DeleteLifecycleHook", "DeleteTags"]
    );
}
