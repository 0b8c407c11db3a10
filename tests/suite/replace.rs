//! `usher replace`, for a group and for one member.

use serde_json::{Value, json};
use usher_scenario::Playback;

use crate::support::{A, B, C, MEMBERS, four_members, play};

const D: &str = MEMBERS[3];

fn replace(at: &str, name: &str) -> Value {
    json!({"at": at, "replace": {"with": {"name": name, "grace": 90}}})
}

fn bad_build() -> Value {
    json!({"set_launches": {"group": "web", "fails": "status"}})
}

/// No request may fail.
#[track_caller]
fn check(account: Value, script: &[Value], mut expect: Value) -> Playback {
    expect["failed_requests"] = 0.into();
    play(
        json!({"account": account, "parameters": ["AllowVolumes"], "script": script, "expect": expect}),
    )
}

fn managed(settings: Value) -> Value {
    four_members(true, settings)
}

#[test]
fn one_member_is_replaced_and_the_sizes_end_as_they_began() {
    for has_stack in [true, false] {
        check(
            four_members(has_stack, json!({"min": 4, "max": 5, "tags": {"usher:min-healthy": 4}})),
            &[replace("0s", A)],
            json!({"rollouts": [{"members": {A: "replaced"}}], "instances": {A: "terminated", B: "InService"},
                "sizes": {"web": [4, 4, 5]}, "healthy": {"tg/web": 4}}),
        );
    }
}

#[test]
fn a_bad_replacement_is_terminated_and_the_old_member_stays() {
    for has_stack in [true, false] {
        check(
            four_members(has_stack, json!({"max": 5})),
            &[bad_build(), replace("1s", A)],
            json!({"rollouts": [{"error": "InstanceUnhealthy", "members": {A: "not_attempted"}}],
                "instances": {A: "InService", B: "InService", C: "InService", D: "InService"},
                "sizes": {"web": [0, 4, 5]}, "healthy": {"tg/web": 4}}),
        );
    }
}

#[test]
fn a_new_member_that_fails_only_on_an_unattached_balancer_cancels_the_refresh() {
    let mut account = managed(json!({}));
    account["target_groups"][1]["tags"]["usher:members"] = "another-group".into();
    check(
        account,
        &[replace("0s", "web")],
        json!({"rollouts": [{"error": "TimedOut", "says": "not healthy on api"}], "refreshes": {"web": ["Cancelled"]},
            "instances": {A: "InService", B: "InService", C: "InService", D: "InService"}}),
    );
}

#[test]
fn what_cannot_be_replaced_is_refused_before_any_write() {
    let mut with_standalone = managed(json!({}));
    with_standalone["instances"].as_array_mut().expect("a list").push(json!({"id": "i-0e5e5e5e"}));
    let mut unmanaged = four_members(false, json!({}));
    unmanaged["classic_load_balancers"] = json!([{"name": "old", "instances": MEMBERS}]);
    for (account, name, error, says) in [
        (managed(json!({"max": 4})), A, "GroupAtMaximum", "Raise the maximum to 5"),
        (with_standalone, "i-0e5e5e5e", "CannotReplace", "usher register"),
        (managed(json!({"suspended": ["Launch"]})), "web", "CannotReplace", "Launch suspended"),
        (unmanaged, "web", "NotManaged", "nothing would register the new ones"),
        (managed(json!({})), "wbe", "GroupNotFound", "wbe"),
    ] {
        let rollouts = json!([{"error": error, "says": says, "changed": false}]);
        check(account, &[replace("0s", name)], json!({"rollouts": rollouts, "writes": []}));
    }
}

#[test]
fn a_dry_run_writes_nothing() {
    for (name, says) in [("web", "refresh_started"), (A, "desired_capacity_set")] {
        let playback = check(
            managed(json!({})),
            &[json!({"replace": {"with": {"name": name, "dry_run": true}}})],
            json!({"rollouts": [{"changed": true, "says": says}]}),
        );
        assert!(playback.calls.iter().all(|call| !call.write));
    }
}

#[test]
fn a_refresh_that_is_running_is_picked_up() {
    let start = json!({"start_refresh": {"group": "web", "min_healthy": 100, "max_healthy": 110, "warmup": "10m"}});
    check(
        managed(json!({})),
        &[start.clone(), replace("1m", "web")],
        json!({"rollouts": [{"members": {A: "replaced", D: "replaced"}}], "refreshes": {"web": ["Successful"]}}),
    );
    check(
        managed(json!({})),
        &[bad_build(), start, replace("1m", "web")],
        json!({"rollouts": [{"error": "InstanceUnhealthy"}], "refreshes": {"web": ["Cancelled"]},
            "instances": {A: "InService", B: "InService", C: "InService", D: "InService"}}),
    );
}

#[test]
fn a_lost_reply_starts_one_refresh_and_lowers_the_capacity_once() {
    let lose = |action| json!({"fault": {"kind": "lost_reply", "action": action, "times": 1}});
    check(
        managed(json!({})),
        &[lose("StartInstanceRefresh"), replace("1s", "web")],
        json!({"rollouts": [{}], "refreshes": {"web": ["Successful"]}}),
    );
    check(
        managed(json!({"max": 5})),
        &[lose("TerminateInstanceInAutoScalingGroup"), replace("1s", A)],
        json!({"rollouts": [{}], "sizes": {"web": [0, 4, 5]}, "healthy": {"tg/web": 4, "tg/api": 4}}),
    );
}

#[test]
fn a_pause_refuses_it_where_the_stack_must_drain() {
    check(
        managed(json!({})),
        &[json!({"pause": {}}), replace("1s", "web"), replace("2s", A)],
        json!({"rollouts": [{"error": "Paused"}, {"error": "Paused"}], "writes": []}),
    );
}

#[test]
fn the_member_that_a_roll_left_broken_can_be_replaced() {
    let roll = |at, build: Value| json!({"at": at, "roll": {"with": {"group": "web", "id": "v2"}, "build": build}});
    check(
        managed(json!({"max": 4})),
        &[roll("0s", "command_fails".into()), replace("20m", A), roll("1h", Value::Null)],
        json!({"rollouts": [{"error": "CommandFailed"}, {"members": {A: "replaced"}}, {"members": {B: "released"}}],
            "instances": {A: "terminated"}, "sizes": {"web": [0, 4, 4]}, "healthy": {"tg/web": 4, "tg/api": 4}}),
    );
}

#[test]
fn a_refresh_leaves_a_held_member_in_standby_and_says_so() {
    check(
        managed(json!({})),
        &[
            json!({"deregister": {"instance_id": A}}),
            replace("5m", "web"),
            json!({"at": "10m", "sweep": {}}),
        ],
        json!({"rollouts": [{"warnings": ["MemberSkipped"], "members": {A: "skipped", B: "replaced"}}], "held": [A]}),
    );
}

#[test]
fn a_warm_instance_is_not_taken_for_the_replacement_which_gets_its_volume() {
    let mut warm = managed(json!({}));
    let entry = json!({"id": "i-0e5e5e5e", "group": "web", "zone": "eu-west-1b", "lifecycle": "Warmed:Running"});
    warm["instances"].as_array_mut().expect("a list").push(entry);
    let replaced = |id: &str| json!({"rollouts": [{"members": {id: "replaced"}}], "healthy": {"tg/web": 4, "tg/api": 4}});
    check(warm, &[replace("0s", C)], replaced(C));

    let with_volumes =
        managed(json!({"propagate_tags": true, "tags": {"usher:volume:sdf": "size=10"}}));
    let playback = check(with_volumes, &[replace("0s", A)], replaced(A));
    assert_eq!(playback.writes().iter().filter(|it| it.contains("AttachVolume")).count(), 1);
}

/// No stack, and every member on the target group `api` too, where nothing but Usher would move one.
fn with_unmanaged_balancer(settings: Value, draining: u32) -> Value {
    let mut account = four_members(false, settings);
    let api =
        json!({"name": "api", "load_balancer": "public", "draining": draining, "targets": MEMBERS});
    account["target_groups"].as_array_mut().expect("a list").push(api);
    account
}

#[test]
fn a_run_that_stops_in_a_drain_or_after_the_termination_is_finished_by_the_same_command() {
    let slow = json!({"set_traffic": {"balancer": "api", "request_time": 200}});
    let denial =
        json!({"at": "3m", "fault": {"kind": "denied", "action": "DeleteTags", "times": 1}});
    for (stop, first, again) in [
        (json!({"at": "3m", "kill": {}}), json!({"killed": true}), "181s"),
        (denial, json!({"error": "AccessDenied"}), "2h"),
    ] {
        check(
            with_unmanaged_balancer(json!({}), 300),
            &[slow.clone(), replace("0s", A), stop, replace(again, A)],
            json!({"rollouts": [first, {}], "instances": {A: "terminated"},
                "sizes": {"web": [0, 4, 10000]}, "healthy": {"tg/web": 4, "tg/api": 4}}),
        );
    }
}

#[test]
fn two_runs_exclude_each_other() {
    for (at, name) in [("0s", B), ("0s", A), ("20s", A)] {
        let playback = check(
            four_members(false, json!({})),
            &[replace("0s", A), replace(at, name)],
            json!({"sizes": {"web": [0, 4, 10000]}, "healthy": {"tg/web": 4}}),
        );
        let mut codes = Vec::from_iter(
            playback.rollouts.iter().map(|it| it.report.as_ref().map(|it| it.exit_code())),
        );
        codes.sort_unstable();
        assert_eq!(codes, [Some(0), Some(3)], "{at} {name}");
    }
}

#[test]
fn a_replacement_that_unbalances_the_zones_is_undone_if_rebalancing_would_fail_requests() {
    let group = json!({"rebalances": true});
    check(
        with_unmanaged_balancer(group.clone(), 30),
        &[replace("0s", C)],
        json!({"rollouts": [{"error": "CannotReplace", "says": "AZRebalance"}], "instances": {C: "InService"},
            "healthy": {"tg/web": 4, "tg/api": 4}}),
    );
    check(
        managed(group),
        &[replace("0s", C)],
        json!({"rollouts": [{"warnings": ["ZonesUnbalanced"]}]}),
    );
}

#[test]
fn an_old_member_that_dies_meanwhile_costs_no_other() {
    let mut script = [replace("0s", A), json!({"at": "20s", "terminate": {"instance": A}})];
    script[0]["replace"]["with"]["grace"] = "5m".into();
    play(
        json!({"account": with_unmanaged_balancer(json!({"boot": "3m"}), 30), "script": script, "expect": {
            "rollouts": [{}], "instances": {B: "InService", C: "InService", D: "InService"}, "sizes": {"web": [0, 4, 10000]},
        }}),
    );
}

#[test]
fn the_replacement_of_a_member_that_is_out_joins_the_balancers_of_the_others() {
    let roll =
        json!({"roll": {"with": {"group": "web"}, "direct": true, "build": "command_fails"}});
    for (group, warnings) in [(json!({}), vec![]), (json!({"min": 4}), vec!["ProcessesSuspended"])]
    {
        check(
            with_unmanaged_balancer(group, 30),
            &[roll.clone(), replace("10m", A)],
            json!({"rollouts": [{"error": "CommandFailed", "warnings": warnings}, {"warnings": warnings}],
                "healthy": {"tg/web": 4, "tg/api": 4}}),
        );
    }
}

#[test]
fn a_refresh_goes_on_when_the_group_scales_in_or_loses_a_new_member_that_had_served() {
    check(
        managed(json!({})),
        &[replace("0s", "web"), json!({"at": "2m", "scale_in": {"group": "web", "instance": D}})],
        json!({"rollouts": [{"members": {A: "replaced", D: "terminated"}}]}),
    );
    let new = "i-0f000000000000001";
    let script = [replace("0s", "web"), json!({"at": "2m", "terminate": {"instance": new}})];
    play(json!({"account": managed(json!({})), "script": script,
        "expect": {"rollouts": [{"members": {new: "terminated"}}], "refreshes": {"web": ["Successful"]}}}));
}
