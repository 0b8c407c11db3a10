//! `usher roll`, through the stack and with `--direct`, and what it may meet on the way.

use serde_json::{Value, json};
use usher_scenario::Playback;

use crate::support::{A, B, C, MEMBERS, four_members, play};

const D: &str = MEMBERS[3];
const NEW: &str = "i-0e5e5e5e";

/// One way to roll. `flags` and `settings` are added to those of a plain roll with the id `v2`.
#[derive(Clone, Copy)]
struct Way {
    direct: bool,
}

const STACK: Way = Way { direct: false };
const DIRECT: Way = Way { direct: true };

impl Way {
    fn roll(self, at: &str, mut flags: Value, mut settings: Value) -> Value {
        flags["group"] = "web".into();
        if flags.get("id").is_none() && flags.get("abort").is_none() {
            flags["id"] = "v2".into();
        }
        (settings["with"], settings["direct"]) = (flags, self.direct.into());
        json!({"at": at, "roll": settings})
    }

    fn plain(self, at: &str) -> Value {
        self.roll(at, json!({}), json!({}))
    }

    /// No request may fail, unless `expect` says so.
    #[track_caller]
    fn play(self, group: Value, script: &[Value], mut expect: Value) -> Playback {
        if expect.get("failed_requests").is_none() {
            expect["failed_requests"] = 0.into();
        }
        play(
            json!({"account": four_members(!self.direct, group), "script": script, "expect": expect}),
        )
    }

    /// With `--direct` there are no holds.
    fn held(self, id: &str) -> Vec<&str> {
        Vec::from_iter((!self.direct).then_some(id))
    }
}

fn fixed_size() -> Value {
    json!({"min": 4, "max": 4})
}

fn all_released() -> Value {
    json!({A: "released", B: "released", C: "released", D: "released"})
}

fn writes_with(playback: &Playback, word: &str) -> Vec<String> {
    playback.writes().into_iter().filter(|write| write.contains(word)).collect()
}

#[test]
fn a_group_with_room_goes_through_standby_one_member_at_a_time() {
    for way in [STACK, DIRECT] {
        let playback = way.play(
            json!({"min": 1}),
            &[way.plain("0s")],
            json!({"rollouts": [{"batches": [[A], [B], [C], [D]], "members": all_released()}],
                "sizes": {"web": [1, 4, 10000]}, "healthy": {"tg/web": 4}}),
        );
        assert_eq!(writes_with(&playback, "EnterStandby").len(), 4);
        assert_eq!(writes_with(&playback, "SuspendProcesses"), [""; 0]);
    }
}

#[test]
fn two_members_are_really_out_at_once() {
    for (way, group) in [(STACK, fixed_size()), (STACK, json!({})), (DIRECT, fixed_size())] {
        let flags = json!({"batch": 2, "min_healthy": "50%"});
        let playback = way.play(
            group,
            &[way.roll("0s", flags, json!({"takes": "20m"}))],
            json!({"rollouts": [{"batches": [[A, B], [C, D]], "members": all_released()}], "suspended": {"web": []}}),
        );
        let minutes = playback.rollouts[0].ended.as_secs() / 60;
        assert!((40..50).contains(&minutes), "four commands of 20 minutes took {minutes}");
    }
}

#[test]
fn only_rebalancing_is_suspended_when_standby_would_unbalance_the_zones() {
    let playback = STACK.play(
        json!({"rebalances": true}),
        &[STACK.roll("0s", json!({"batch": "50%"}), json!({"takes": "5m"}))],
        json!({"rollouts": [{"members": all_released()}], "suspended": {"web": []},
            "instances": {A: "InService", B: "InService", C: "InService", D: "InService"}}),
    );
    let suspensions = writes_with(&playback, "SuspendProcesses");
    assert_eq!(suspensions.len(), 2);
    assert!(
        suspensions.iter().all(|it| it.contains("AZRebalance") && !it.contains("HealthCheck")),
        "{suspensions:?}"
    );
}

#[test]
fn a_batch_that_cannot_fit_is_refused_before_any_write() {
    for way in [STACK, DIRECT] {
        way.play(
            fixed_size(),
            &[way.roll("0s", json!({"batch": 2, "min_healthy": "75%"}), json!({}))],
            json!({"rollouts": [{"error": "BelowMinHealthy", "changed": false, "says": "a batch of 2"}], "writes": []}),
        );
    }
}

#[test]
fn a_dry_run_gives_the_batches_and_writes_nothing() {
    for way in [STACK, DIRECT] {
        let playback = way.play(
            fixed_size(),
            &[way.roll("0s", json!({"batch": 2, "dry_run": true}), json!({}))],
            json!({"rollouts": [{"batches": [[A, B], [C, D]], "changed": true, "says": "processes_suspended"}]}),
        );
        assert!(playback.calls.iter().all(|call| !call.write));
    }
}

#[test]
fn each_kind_of_failure_stops_the_roll_and_keeps_the_broken_member_out_and_alive() {
    let builds = [
        ("command_fails", "CommandFailed"),
        ("unhealthy", "InstanceUnhealthy"),
        ("fails_verification", "VerificationFailed"),
    ];
    for way in [STACK, DIRECT] {
        for (build, error) in builds {
            for (group, state, suspended) in [
                (json!({}), "Standby", vec![]),
                (fixed_size(), "InService", vec!["HealthCheck", "ReplaceUnhealthy"]),
            ] {
                let warnings = Vec::from_iter(suspended.first().map(|_| "ProcessesSuspended"));
                let playback = way.play(
                    group,
                    &[way.roll("0s", json!({"grace": 60}), json!({"build": build, "on": [B]}))],
                    json!({
                        "rollouts": [{"error": error, "warnings": warnings,
                            "members": {A: "released", B: "failed", C: "not_attempted", D: "not_attempted"}}],
                        "instances": {B: state}, "healthy": {"tg/web": 3}, "held": way.held(B),
                        "suspended": {"web": suspended},
                    }),
                );
                assert_eq!(playback.rollouts[0].report.as_ref().map(|it| it.exit_code()), Some(1));
            }
        }
    }
}

#[test]
fn a_member_that_fails_during_the_bake_is_taken_out_again() {
    for way in [STACK, DIRECT] {
        let script = [
            way.roll("0s", json!({"bake": "20m"}), json!({})),
            json!({"at": "10m", "set_health": {"instance": A, "fails": "status"}}),
        ];
        let account = four_members(!way.direct, json!({}));
        play(json!({"account": account, "script": script, "expect": {
            "rollouts": [{"error": "InstanceUnhealthy", "says": "into --bake", "members": {A: "failed", B: "not_attempted"}}],
            "instances": {A: "Standby"}, "held": way.held(A),
        }}));
    }
}

#[test]
fn a_command_that_hangs_is_ended_and_counts_as_failed() {
    STACK.play(
        json!({}),
        &[STACK.roll("0s", json!({"command_timeout": "5m"}), json!({"takes": "1h"}))],
        json!({"rollouts": [{"error": "CommandFailed", "says": "--command-timeout"}], "held": [A]}),
    );
}

#[test]
fn a_killed_roll_goes_on_and_repeats_no_finished_member() {
    for way in [STACK, DIRECT] {
        for gently in [false, true] {
            let slow = |at| way.roll(at, json!({}), json!({"takes": "10m"}));
            let first = match gently {
                true => {
                    json!({"error": "Interrupted", "warnings": ["ProcessesSuspended"], "members": {B: "unfinished"}})
                }
                false => json!({"killed": true}),
            };
            way.play(
                fixed_size(),
                &[slow("0s"), json!({"at": "17m", "kill": {"gently": gently}}), slow("1030s")],
                json!({"rollouts": [first, {"batches": [[B], [C], [D]], "members": {A: "already_released"}}],
                    "suspended": {"web": []}, "healthy": {"tg/web": 4}}),
            );
        }
    }
}

#[test]
fn the_sweep_leaves_a_dead_rolls_member_out_and_raises_an_alarm_only_once_it_is_dead() {
    let roll = STACK.roll("0s", json!({}), json!({"takes": "30m"}));
    let sweep = |at| json!({"at": at, "sweep": {}});
    STACK.play(
        fixed_size(),
        &[roll.clone(), sweep("10m")],
        json!({"rollouts": [{}], "alarms": []}),
    );
    STACK.play(
        fixed_size(),
        &[roll, json!({"at": "10m", "kill": {}}), sweep("15m")],
        json!({"rollouts": [{"killed": true}], "alarms": ["RollsLeftSuspended"], "held": [A],
            "instances": {A: "InService"}, "healthy": {"tg/web": 3, "tg/api": 3},
            "suspended": {"web": ["HealthCheck", "ReplaceUnhealthy"]}}),
    );
}

#[test]
fn another_command_under_the_same_id_goes_to_every_member() {
    for way in [STACK, DIRECT] {
        let script = [
            way.roll(
                "0s",
                json!({"command": ["deploy", "v2"]}),
                json!({"build": "command_fails", "on": [C]}),
            ),
            way.roll("1h", json!({"command": ["deploy", "v1"]}), json!({})),
        ];
        let rollouts = json!([{"error": "CommandFailed"}, {"batches": [[C], [A], [B], [D]], "members": all_released()}]);
        way.play(json!({}), &script, json!({"rollouts": rollouts, "healthy": {"tg/web": 4}}));
    }
}

#[test]
fn two_rolls_exclude_each_other() {
    for way in [STACK, DIRECT] {
        for (at, id) in [("0s", "other"), ("1m", "other"), ("1m", "v2")] {
            let script = [way.plain("0s"), way.roll(at, json!({"id": id}), json!({}))];
            let playback = way.play(fixed_size(), &script, json!({"suspended": {"web": []}}));
            let reports = playback.rollouts.iter().filter_map(|it| it.report.as_ref());
            let mut ends = Vec::from_iter(reports.map(|it| (it.exit_code(), it.batches.len())));
            ends.sort_unstable();
            assert_eq!(ends, [(0, 4), (3, 0)], "{at} {id}");
        }
    }
}

#[test]
fn a_stopped_roll_keeps_another_id_out_until_it_is_aborted() {
    for way in [STACK, DIRECT] {
        let other = |at| way.roll(at, json!({"id": "v3"}), json!({}));
        let script = [
            way.roll("0s", json!({}), json!({"build": "command_fails"})),
            other("20m"),
            way.roll("30m", json!({"abort": true, "dry_run": true}), json!({})),
            way.roll("35m", json!({"abort": true}), json!({})),
            other("40m"),
        ];
        let rollouts = json!([
            {"error": "CommandFailed"},
            {"error": "RollInProgress", "changed": false, "says": "--abort"},
            {"warnings": ["MemberLeftOut"]},
            {"warnings": ["MemberLeftOut"]},
            {"warnings": ["MemberSkipped"], "members": {A: "skipped", B: "released"}},
        ]);
        way.play(
            json!({}),
            &script,
            json!({"rollouts": rollouts, "held": way.held(A), "instances": {A: "Standby"}}),
        );
    }
}

#[test]
fn a_member_that_someone_else_holds_is_skipped_and_named() {
    let hold = json!({"deregister": {"instance_id": B, "reason": "disk check"}});
    STACK.play(
        json!({}),
        &[hold, STACK.plain("5m")],
        json!({"rollouts": [{"warnings": ["MemberSkipped"], "says": "disk check", "batches": [[A], [C], [D]],
            "members": {B: "skipped"}}], "held": [B]}),
    );
}

#[test]
fn members_that_launch_or_terminate_meanwhile_are_reported() {
    for way in [STACK, DIRECT] {
        let script = [
            way.roll("0s", json!({}), json!({"takes": "5m"})),
            json!({"at": "2m", "scale_out": {"group": "web", "instance": NEW, "zone": "eu-west-1b"}}),
            json!({"at": "4m", "scale_in": {"group": "web", "instance": D}}),
        ];
        let members = json!({A: "released", D: "terminated", NEW: "released"});
        way.play(
            json!({}),
            &script,
            json!({"rollouts": [{"members": members}], "healthy": {"tg/web": 4}}),
        );
    }
}

#[test]
fn processes_that_someone_else_suspended_stay_suspended() {
    for way in [STACK, DIRECT] {
        way.play(
            json!({"min": 4, "max": 4, "suspended": ["ReplaceUnhealthy"]}),
            &[way.plain("0s")],
            json!({"rollouts": [{"members": all_released()}], "suspended": {"web": ["ReplaceUnhealthy"]}}),
        );
    }
}

#[test]
fn a_caller_who_may_not_suspend_processes_takes_no_member_out() {
    for way in [STACK, DIRECT] {
        let denial = json!({"fault": {"kind": "denied", "action": "SuspendProcesses"}});
        way.play(
            fixed_size(),
            &[denial, way.plain("1s")],
            json!({"rollouts": [{"error": "AccessDenied", "changed": false}], "healthy": {"tg/web": 4}}),
        );
    }
}

#[test]
fn a_pause_refuses_a_roll_and_stops_one_that_runs() {
    let (pause, resume) =
        (|at| json!({"at": at, "pause": {}}), |at| json!({"at": at, "resume": {}}));
    let script = [
        pause("0s"),
        STACK.plain("1s"),
        resume("1m"),
        STACK.roll("5m", json!({}), json!({"takes": "10m"})),
        pause("10m"),
        resume("30m"),
        STACK.plain("35m"),
    ];
    let rollouts = json!([
        {"error": "Paused", "changed": false},
        {"error": "Paused", "warnings": ["ProcessesSuspended"], "members": {A: "unfinished"}},
        {"members": all_released()},
    ]);
    STACK.play(fixed_size(), &script, json!({"rollouts": rollouts, "suspended": {"web": []}}));
}

#[test]
fn each_way_refuses_a_group_that_is_the_others() {
    let refused = |code| json!({"rollouts": [{"error": code, "changed": false}], "writes": []});
    STACK.play(json!({}), &[DIRECT.plain("0s")], refused("ManagedByStack"));
    DIRECT.play(json!({}), &[STACK.plain("0s")], refused("NotManaged"));
}

#[test]
fn an_observed_group_can_be_rolled_with_direct() {
    STACK.play(
        json!({"tags": {"usher:mode": "observe"}}),
        &[DIRECT.plain("0s"), json!({"at": "1m", "sweep": {}})],
        json!({"rollouts": [{"members": all_released()}], "healthy": {"tg/web": 4, "tg/api": 4}}),
    );
}

#[test]
fn a_warm_pool_is_left_alone_with_a_warning() {
    let mut account = four_members(true, json!({}));
    let warm = json!({"id": NEW, "group": "web", "lifecycle": "Warmed:Running"});
    account["instances"].as_array_mut().expect("a list").push(warm);
    play(json!({"account": account, "script": [STACK.plain("0s")], "expect": {
        "rollouts": [{"warnings": ["WarmPoolNotReleased"], "batches": [[A], [B], [C], [D]]}],
        "instances": {NEW: "Warmed:Running"},
    }}));
}

#[test]
fn a_member_keeps_its_volume_and_an_old_one_gets_none() {
    let account = four_members(
        true,
        json!({"propagate_tags": true, "tags": {"usher:volume:sdf": "size=10"}}),
    );
    let script = [json!({"scale_out": {"group": "web", "instance": NEW}}), STACK.plain("5s")];
    play(json!({"account": account, "parameters": ["AllowVolumes"], "script": script, "expect": {
        "rollouts": [{"members": {A: "released", NEW: "released"}}],
        "volumes": [format!("{NEW} /dev/sdf 10GiB gp3")], "failed_requests": 0,
    }}));
}

#[test]
fn with_direct_another_process_restores_a_balancer_that_no_tag_names() {
    let mut account = four_members(false, json!({}));
    account["classic_load_balancers"] =
        json!([{"name": "old", "instances": MEMBERS, "draining": 30}]);
    let script = [
        DIRECT.roll("0s", json!({}), json!({"takes": "10m"})),
        json!({"at": "5m", "kill": {}}),
        DIRECT.plain("10m"),
    ];
    play(json!({"account": account, "script": script, "expect": {
        "rollouts": [{"killed": true}, {"members": all_released()}],
        "healthy": {"tg/web": 4, "elb/old": 4}, "failed_requests": 0,
    }}));
}

#[test]
fn a_refresh_and_a_roll_exclude_each_other() {
    let replace = |at| json!({"at": at, "replace": {"with": {"name": "web"}}});
    STACK.play(
        json!({}),
        &[STACK.plain("0s"), replace("1m"), replace("1h"), STACK.roll("61m", json!({"id": "v3"}), json!({}))],
        json!({"rollouts": [{}, {"error": "RollInProgress"}, {}, {"error": "ReplacementInProgress"}]}),
    );
}

#[test]
fn an_abort_warns_of_the_members_that_rebalancing_may_then_replace() {
    let script = [
        DIRECT.roll("0s", json!({"batch": 2}), json!({"build": "command_fails"})),
        DIRECT.roll("10m", json!({"abort": true}), json!({})),
    ];
    let rollouts = json!([
        {"error": "CommandFailed", "warnings": ["ProcessesSuspended"]},
        {"warnings": ["MemberLeftOut", "MemberLeftOut", "WillBeReplaced"], "says": format!("one of {C}, {D}")},
    ]);
    DIRECT.play(json!({"rebalances": true}), &script, json!({"rollouts": rollouts}));
}

#[test]
fn an_abort_does_not_call_a_member_out_that_is_registered() {
    let script = [
        STACK.plain("0s"),
        json!({"at": "75s", "kill": {}}),
        STACK.roll("10m", json!({"abort": true}), json!({})),
    ];
    let rollouts =
        json!([{"killed": true}, {"warnings": ["NotTakenOut"], "says": "is registered with"}]);
    STACK.play(fixed_size(), &script, json!({"rollouts": rollouts, "instances": {A: "InService"}}));
}

#[test]
fn a_member_that_a_killed_run_left_unhealthy_gets_the_command_again() {
    for way in [STACK, DIRECT] {
        let flags = json!({"grace": "3m"});
        let script = [
            way.roll("0s", flags.clone(), json!({"build": "unhealthy"})),
            json!({"at": "150s", "kill": {}}),
            way.roll("20m", flags, json!({})),
        ];
        way.play(
            json!({}),
            &script,
            json!({"rollouts": [{"killed": true}, {"members": all_released()}]}),
        );
    }
}

#[test]
fn a_member_that_someone_else_takes_out_during_a_suspension_is_not_replaced() {
    let take_out = |at, id| json!({"at": at, "deregister": {"instance_id": id}});
    let playback = STACK.play(
        fixed_size(),
        &[STACK.roll("0s", json!({}), json!({"takes": "10m"})), take_out("2m", D), take_out("5m", A)],
        json!({"rollouts": [{"error": "InstanceHeld", "warnings": ["MemberSkipped", "ProcessesSuspended"],
            "members": {A: "skipped", D: "released"}}], "held": [A], "instances": {A: "InService", D: "InService"}}),
    );
    let errors = playback.executions.iter().filter_map(|it| it.report.error.as_ref());
    assert!(
        errors
            .filter(|it| it.message.contains(D))
            .any(|it| it.message.contains("until roll v2 resumes"))
    );
}
