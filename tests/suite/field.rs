//! Ways in which other tools have failed their users, where no built-in scenario already shows the
//! right behaviour.

use serde_json::{Value, json};
use usher_scenario::{Played, Scenario, built_in, play};
use usher_shared::model::text::{escape_control, shell_word};
use usher_shared::model::{Outcome, WarningCode};

const A: &str = "i-0a1a1a1a";

/// A member and a standalone instance, both meant for one unattached target group.
fn account(group: &str) -> Value {
    let tags =
        json!({"usher:managed-by": "usher", "usher:balancers": "tg/web", "usher:min-healthy": 0});
    json!({
        "load_balancers": [{"name": "public"}],
        "target_groups": [{"name": "web", "load_balancer": "public", "draining": 30, "targets": [A, "i-0b2b2b2b"],
            "tags": {"usher:managed-by": "usher", "usher:members": "any"}}],
        "groups": [{"name": group, "tags": tags}],
        "instances": [{"id": A, "group": group, "zone": "eu-west-1a"}, {"id": "i-0b2b2b2b", "zone": "eu-west-1a", "tags": tags}],
    })
}

fn played(account: Value, script: Value, expect: Value) -> Played {
    let source = json!({"title": "test", "account": account, "script": script, "expect": expect});
    let scenario = Scenario::read(source.to_string().as_bytes()).expect("a valid scenario");
    let played = play(&scenario).expect("playable");
    assert_eq!(scenario.unmet(&played), [""; 0], "{script}");
    played
}

fn state_change(instance: &str, state: &str) -> Value {
    json!({"source": "aws.ec2", "detail-type": "EC2 Instance State-change Notification", "detail": {"instance-id": instance, "state": state}})
}

#[test]
fn an_event_costs_the_same_calls_among_5_balancers_or_500() {
    let calls = |unrelated: u32| {
        let mut account = account("web");
        account["unrelated_balancers"] = unrelated.into();
        let script = json!([{"scale_out": {"group": "web"}}, {"at": 300, "scale_in": {"group": "web", "instance": A}}]);
        played(account, script, json!({"alarms": []})).calls.len()
    };
    assert_eq!(calls(5), calls(500));
}

#[test]
fn a_termination_ends_the_same_whatever_order_its_events_come_in() {
    let orders = [[0, 20, 40], [0, 40, 20], [20, 0, 40], [20, 40, 0], [40, 0, 20], [40, 20, 0]];
    for [hook, shutting_down, terminated] in orders {
        let delay = |matching: &str, by: u32| json!({"events": {"kind": "delay", "matching": matching, "by": by, "times": 1}});
        let script = json!([
            {"sweep": {}}, {"register": {"instance_id": A}},
            {"at": 100}, delay("terminate", hook), delay("state_change", shutting_down), delay("state_change", terminated),
            {"terminate": {"instance": A}}, {"at": 130, "redeliver": {"matching": "terminate"}},
        ]);
        let played = played(
            account("web"),
            script,
            json!({"alarms": [], "balancers": {"tg/web": {"i-0b2b2b2b:80": "healthy"}}}),
        );
        assert!(played.executions.iter().all(|it| it.report.outcome != Outcome::Failed));
    }
}

#[test]
fn a_start_is_believed_over_a_stale_read() {
    let script = json!([
        {"stop": {"instance": "i-0b2b2b2b"}},
        {"at": 300, "stale_reads": {"for": 120, "lag": 40}}, {"start": {"instance": "i-0b2b2b2b"}},
    ]);
    played(
        account("web"),
        script,
        json!({"alarms": [], "balancers": {"tg/web": {"i-0a1a1a1a:80": "healthy", "i-0b2b2b2b:80": "healthy"}}}),
    );
}

#[test]
fn a_late_stop_event_leaves_a_restarted_instance_registered() {
    let script = json!([{"event": state_change("i-0b2b2b2b", "stopped")}]);
    played(
        account("web"),
        script,
        json!({"writes": [], "reports": [{"operation": "deregister", "outcome": "skipped", "says": "is running"}]}),
    );
}

#[test]
fn an_instance_that_ec2_shows_only_later_is_still_registered() {
    let script =
        json!([{"scale_out": {"group": "web", "instance": "i-0c3c3c3c", "visible_after": 25}}]);
    played(
        account("web"),
        script,
        json!({"alarms": [], "writes": ["RegisterTargets web i-0c3c3c3c:80", "CompleteLifecycleAction usher-launch i-0c3c3c3c CONTINUE"]}),
    );
}

#[test]
fn a_deleted_hook_ends_quietly_and_is_not_claimed() {
    let mut account = account("web");
    account["target_groups"][0]["draining"] = "30m".into();
    let script = json!([{"scale_in": {"group": "web", "instance": A}}, {"at": 60, "delete_hook": {"group": "web", "name": "usher-terminate"}}]);
    let played = played(
        account,
        script,
        json!({"alarms": [], "writes": ["DeregisterTargets web i-0a1a1a1a:80"]}),
    );
    let terminate = &played.executions[0];
    assert_eq!(terminate.report.hook.as_ref().map(|hook| hook.released), Some(false));
    assert!(terminate.ended.as_secs() < 300, "it went on polling");
}

#[test]
fn an_action_that_auto_scaling_keeps_denying_is_tried_five_times() {
    let detail = json!({"LifecycleActionToken": "00000000-0000-4000-8000-000000000000", "AutoScalingGroupName": "web", "LifecycleHookName": "usher-terminate",
        "EC2InstanceId": A, "LifecycleTransition": "autoscaling:EC2_INSTANCE_TERMINATING"});
    let script = json!([{"events": {"kind": "drop"}}, {"scale_in": {"group": "web", "instance": A}}, {"at": 5, "event": detail}]);
    let played = played(
        account("web"),
        script,
        json!({"timed_out_hooks": 1, "reports": [{"operation": "terminate", "warnings": ["HookEnded"]}]}),
    );
    assert_eq!(
        played.calls.iter().filter(|call| call.action == "CompleteLifecycleAction").count(),
        5
    );
}

#[test]
fn any_legal_group_name_works_and_stays_inert() {
    for name in ["a/b,c*\"d'$(reboot)`x`;", "--force", "grüße 組\u{202e}", &"x".repeat(255)] {
        let mut account = account(name);
        account["groups"][0]["tags"]["usher:health-check-type"] = "EBS".into();
        let played = played(account, json!([{"scale_out": {"group": name}}]), json!({}));
        let report = &played.executions[0].report;
        let execution = report
            .execution
            .as_deref()
            .and_then(|arn| arn.rsplit(':').next())
            .expect("an execution");
        assert!(
            execution.len() <= 80
                && execution.chars().all(|c| c.is_ascii_alphanumeric() || c == '-'),
            "{execution}"
        );
        assert_eq!(
            (report.outcome, report.warnings[0].code),
            (Outcome::Succeeded, WarningCode::HealthCheckTypeMismatch)
        );
        assert!(
            report.warnings[0]
                .message
                .contains(&format!("--auto-scaling-group-name={} ", shell_word(name)))
        );
        assert_eq!(shlex::split(&shell_word(name)), Some(vec![escape_control(name)]));
    }
    assert_eq!(escape_control("a\u{1b}[2J\u{202e}"), "a\\u{1b}[2J\\u{202e}");
}

#[test]
fn of_150_launches_that_fail_at_once_only_three_are_abandoned() {
    let account = json!({
        "classic_load_balancers": [{"name": "web", "draining": 0, "health_check": {"interval": 5},
            "registration_delay": 1, "tags": {"usher:managed-by": "usher", "usher:members": "any"}}],
        "groups": [{"name": "web", "tags": {"usher:managed-by": "usher", "usher:balancers": "elb/web",
            "usher:on-unhealthy": "abandon", "usher:grace": 0}}],
    });
    let script = json!([{"turmoil": {"seed": 1, "for": 3600}}, {"scale_out": {"group": "web", "count": 150, "fails": "status"}}]);
    let played = played(account, script, json!({"alarms": ["FailedWorkflows", "AbandonBrake"]}));
    assert_eq!(played.writes().iter().filter(|write| write.ends_with("ABANDON")).count(), 3);
}

#[test]
fn a_refused_write_is_not_claimed_after_a_crash_when_another_tool_makes_it() {
    let mut account = account("web");
    account["target_groups"][0]["targets"] = json!([]);
    let script = json!([
        {"fault": {"kind": "throttle", "action": "RegisterTargets"}},
        {"crash": {"function": "register", "times": 1, "after_working": true}},
        {"at": 1, "register": {"instance_id": A}},
        {"at": 10, "add_target": {"balancer": "tg/web", "instance": A}},
    ]);
    played(account, script, json!({"reports": [{"operation": "register", "changed": false}]}));
}

#[test]
fn of_two_executions_only_the_one_whose_call_was_answered_claims_the_change() {
    let mut account = account("web");
    account["target_groups"][0]["targets"] = json!([]);
    let script = json!([
        {"fault": {"kind": "unavailable", "action": "RegisterTargets", "for": 30}},
        {"at": 1, "register": {"instance_id": A}}, {"at": 31, "register": {"instance_id": A}},
    ]);
    let reports = json!([
        {"operation": "register", "changed": false, "warnings": ["Unconfirmed"]},
        {"operation": "register", "changed": true},
    ]);
    played(account, script, json!({"reports": reports}));
}

fn stale_reads(seed: u64) -> Value {
    json!({"chaos": {"seed": seed, "stale_read": 0.4, "max_lag": 20, "for": 600}})
}

#[test]
fn a_member_that_its_group_does_not_list_yet_is_not_taken_for_a_standalone_instance() {
    for seed in 0..12 {
        let mut account = account("web");
        account["groups"][0]["target_groups"] = json!(["web"]);
        account["groups"][0]["health_check_type"] = "EC2".into();
        account["groups"][0]["propagate_tags"] = true.into();
        account["groups"][0]["hooks"] = json!([{"name": "deploy", "on": "launch"}]);
        let script = json!([
            stale_reads(seed), {"at": 60, "scale_out": {"group": "web", "instance": "i-0c3c3c3c"}},
            {"at": 61, "deregister": {"instance_id": "i-0c3c3c3c", "dry_run": true}},
        ]);
        let played = played(account, script, json!({}));
        let by_hand = played.executions.iter().find(|it| it.report.dry_run).expect("the removal");
        assert_eq!(by_hand.report.exit_code(), 3, "{seed}");
    }
}

#[test]
fn a_stale_reading_under_the_lease_does_not_drop_a_zone() {
    for seed in 0..20 {
        let source = String::from_utf8_lossy(built_in("two-new-zones").expect("built in"))
            .replace("stale_reads: {for: 10m, lag: 5s}", &stale_reads(seed).to_string());
        let mut scenario = Scenario::read(source.as_bytes()).expect("valid");
        scenario.expect.reports = None;
        let played = play(&scenario).expect("playable");
        assert_eq!(scenario.unmet(&played), [""; 0], "{seed}");
        // The end state alone would hide a zone that was dropped and then added again.
        let sent = played.writes().into_iter().filter(|write| write.starts_with("SetSubnets"));
        let sizes: Vec<usize> = sent.map(|write| write.matches("subnet-").count()).collect();
        assert_eq!(sizes, [3, 4], "{seed}");
    }
}

#[test]
fn a_group_whose_name_has_a_space_can_be_a_balancers_only_member() {
    let mut account = account("web tier");
    account["target_groups"][0]["tags"]["usher:members"] = "web tier".into();
    let script = json!([{"scale_out": {"group": "web tier"}}]);
    played(account, script, json!({"reports": [{"operation": "launch", "changed": true}]}));
}
