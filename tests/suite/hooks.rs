//! Lifecycle actions that cannot be completed, and the limit on ABANDON.

use serde_json::json;

use crate::support::{A, four_members, member_and_standalone, play};

#[test]
fn a_deleted_hook_ends_the_wait_and_is_not_reported_as_completed() {
    let mut account = member_and_standalone("web");
    account["target_groups"][0]["draining"] = "30m".into();
    let played = play(json!({
        "account": account,
        "script": [
            {"scale_in": {"group": "web", "instance": A}},
            {"at": 60, "delete_hook": {"group": "web", "name": "usher-terminate"}},
        ],
        "expect": {"alarms": [], "writes": ["DeregisterTargets web i-0a1a1a1a:80"]},
    }));
    let terminate = &played.executions[0];
    assert_eq!(terminate.report.hook.as_ref().map(|hook| hook.released), Some(false));
    assert!(terminate.ended.as_secs() < 300, "it went on polling");
}

#[test]
fn an_action_that_auto_scaling_does_not_know_is_tried_five_times() {
    let with_unknown_token = json!({
        "LifecycleActionToken": "00000000-0000-4000-8000-000000000000",
        "AutoScalingGroupName": "web",
        "LifecycleHookName": "usher-terminate",
        "EC2InstanceId": A,
        "LifecycleTransition": "autoscaling:EC2_INSTANCE_TERMINATING",
    });
    let played = play(json!({
        "account": member_and_standalone("web"),
        "script": [
            {"events": {"kind": "drop"}},
            {"scale_in": {"group": "web", "instance": A}},
            {"at": 5, "event": with_unknown_token},
        ],
        "expect": {
            "timed_out_hooks": 1,
            "reports": [{"operation": "terminate", "warnings": ["HookEnded"]}],
        },
    }));
    let tries = played.calls.iter().filter(|call| call.action == "CompleteLifecycleAction");
    assert_eq!(tries.count(), 5);
}

#[test]
fn of_150_launches_that_fail_at_once_only_three_are_abandoned() {
    let played = play(json!({
        "account": {
            "classic_load_balancers": [{"name": "web", "draining": 0, "registration_delay": 1,
                "health_check": {"interval": 5},
                "tags": {"usher:managed-by": "usher", "usher:members": "any"}}],
            "groups": [{"name": "web", "tags": {"usher:managed-by": "usher",
                "usher:balancers": "elb/web", "usher:on-unhealthy": "abandon", "usher:grace": 0}}],
        },
        "script": [
            {"turmoil": {"seed": 1, "for": 3600}},
            {"scale_out": {"group": "web", "count": 150, "fails": "status"}},
        ],
        "expect": {"alarms": ["FailedWorkflows", "AbandonBrake"]},
    }));
    assert_eq!(played.writes().iter().filter(|write| write.ends_with("ABANDON")).count(), 3);
}

#[test]
fn a_step_that_fails_after_it_may_have_sent_abandon_says_so() {
    let crash = json!({"crash": {"function": "release-hook", "times": 4, "after_working": true}});
    let lost = json!({"fault": {"kind": "lost_reply", "action": "CompleteLifecycleAction", "times": 1000}});
    let tags = json!({"usher:on-unhealthy": "abandon", "usher:grace": 0});
    for trouble in [crash, lost] {
        let played = play(json!({
            "account": four_members(true, json!({"tags": tags, "replaces": false})),
            "script": [trouble, {"scale_out": {"group": "web", "fails": "status"}}],
        }));
        let report = &played.executions[0].report;
        assert!(played.writes().iter().any(|write| write.ends_with("ABANDON")));
        assert!(
            report.warnings.iter().any(|it| it.message.starts_with("ABANDON may have been sent")),
            "{report:?}"
        );
    }
}
