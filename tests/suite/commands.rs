//! `usher:before-register`, `usher:after-drain` and `usher:linger`. Every play also checks the
//! invariants about commands, and that a repeat writes nothing.

use serde_json::{Value, json};
use usher_scenario::Playback;
use usher_shared::model::{Code, Report, WarningCode};

use crate::support::{A, B, MEMBERS, play, workers};

const NEW: &str = "i-0e5e5e5e";

fn run(account: Value, script: Value, expect: Value) -> Playback {
    play(
        json!({"parameters": ["AllowCommands"], "account": account, "script": script, "expect": expect}),
    )
}

fn tagged(tags: Value) -> Value {
    workers(json!({"tags": tags}))
}

/// With no balancer at all.
fn alone(tags: Value) -> Value {
    let mut account = tagged(tags);
    account["groups"][0]["target_groups"] = json!([]);
    account["groups"][0]["tags"].as_object_mut().expect("tags").remove("usher:balancers");
    account["target_groups"] = json!([]);
    account
}

fn launch() -> Value {
    json!({"scale_out": {"group": "web", "instance": NEW}})
}

fn termination() -> Value {
    json!({"scale_in": {"group": "web", "instance": A}})
}

fn at(time: &str, mut entry: Value) -> Value {
    entry["at"] = time.into();
    entry
}

/// Each as `DOCUMENT INSTANCE REASON`.
fn sent(playback: &Playback) -> Vec<String> {
    playback
        .writes()
        .iter()
        .filter_map(|it| Some(it.strip_prefix("SendCommand ")?.to_owned()))
        .collect()
}

/// In seconds, of the first such call that was applied.
fn time_of(playback: &Playback, action: &str) -> u64 {
    playback.calls.iter().find(|it| it.action == action && it.applied).expect(action).at.as_secs()
}

fn warnings(report: &Report) -> Vec<WarningCode> {
    report.warnings.iter().map(|it| it.code).collect()
}

#[test]
fn a_worker_with_no_balancer_runs_both_commands_for_hooks_and_for_requests() {
    let request = json!({"instance_id": B});
    let script = json!([
        launch(),
        at("5m", termination()),
        at("10m", json!({"deregister": request})),
        at("20m", json!({"register": request}))
    ]);
    let playback = run(alone(json!({})), script, json!({"alarms": []}));
    let expected = [
        format!("mount {NEW} launch"),
        format!("finish {A} terminate"),
        format!("finish {B} deregister"),
        format!("mount {B} register"),
    ];
    assert_eq!(sent(&playback), expected);
    assert!(playback.executions.iter().all(|it| it.report.changed && it.report.error.is_none()));
    let call = playback
        .calls
        .iter()
        .find(|it| it.action == "SendCommand" && it.applied)
        .expect("a command");
    assert_eq!(
        (&*call.params["Parameters.InstanceId.1"], &*call.params["Parameters.GroupName.1"]),
        (NEW, "web")
    );
}

#[test]
fn a_request_for_a_member_that_goes_on_serving_runs_nothing() {
    let one = json!({"instance_id": A, "balancers": ["api"]});
    let script = json!([{"register": {"instance_id": B}}, {"deregister": one}, at("5m", json!({"register": one}))]);
    let playback = run(tagged(json!({})), script, json!({"failed_requests": 0}));
    assert_eq!(sent(&playback), [""; 0]);
    assert_eq!(warnings(&playback.executions[1].report), [WarningCode::CommandNotSent]);
}

#[test]
fn a_roll_runs_both_around_its_own_command_and_one_with_direct_says_that_it_does_not() {
    for direct in [false, true] {
        let mut account = tagged(json!({}));
        if direct {
            account["groups"][0]["tags"]["usher:mode"] = "observe".into();
        }
        let roll = json!({"roll": {"with": {"group": "web", "id": "v2"}, "direct": direct}});
        let playback = run(account, json!([roll]), json!({"failed_requests": 0}));
        let report = playback.rollouts[0].report.as_ref().expect("a report");
        let both =
            MEMBERS.iter().flat_map(|id| [format!("finish {id} roll"), format!("mount {id} roll")]);
        assert_eq!((sent(&playback), &report.error), (both.filter(|_| !direct).collect(), &None));
        assert_eq!(report.warnings.iter().any(|it| it.code == WarningCode::CommandNotSent), direct);
    }
}

#[test]
fn a_roll_stops_at_a_failed_command_and_goes_on_once_that_is_mended() {
    let roll = json!({"roll": {"with": {"group": "web", "id": "v2"}}});
    let script = json!([{"set_document": {"name": "mount", "exit_code": 1}}, roll, at("30m", json!({"set_document": {"name": "mount"}})), roll]);
    let playback = run(
        tagged(json!({})),
        script,
        json!({"failed_requests": 0, "healthy": {"tg/web": 4, "tg/api": 4}}),
    );
    let codes =
        playback.rollouts.iter().map(|it| it.report.as_ref()?.error.as_ref().map(|it| it.code));
    assert_eq!(Vec::from_iter(codes), [Some(Code::CommandFailed), None]);
}

#[test]
fn the_warm_pool_runs_commands_only_as_a_member_leaves_service_and_as_it_returns() {
    let script = json!([
        {"scale_out": {"group": "web", "instance": NEW, "into_warm_pool": true}},
        at("5m", launch()),
        at("15m", json!({"scale_in": {"group": "web", "instance": NEW, "to_warm_pool": true}})),
        at("25m", launch()),
    ]);
    let playback =
        run(tagged(json!({})), script, json!({"failed_requests": 0, "healthy": {"tg/api": 5}}));
    let (leave, enter) =
        (format!("mount {NEW} leave-warm-pool"), format!("finish {NEW} enter-warm-pool"));
    assert_eq!(sent(&playback), [leave.clone(), enter, leave]);
}

#[test]
fn a_standalone_instance_runs_its_command_at_each_start() {
    let mut account = tagged(json!({}));
    account["target_groups"][1]["tags"]["usher:members"] = "any".into();
    let tags = json!({"usher:managed-by": "usher", "usher:balancers": "api", "usher:before-register": "mount", "usher:after-drain": "finish"});
    let script = json!([{"launch": {"id": NEW, "tags": tags}}, at("5m", json!({"stop": {"instance": NEW}})), at("10m", json!({"start": {"instance": NEW}}))]);
    let playback = run(account, script, json!({"healthy": {"tg/api": 5}, "alarms": []}));
    assert_eq!(sent(&playback), [format!("mount {NEW} start"), format!("mount {NEW} start")]);
}

#[test]
fn an_interruption_starts_the_command_when_the_drain_ends_or_after_a_minute() {
    for (draining, starts) in [(20, 20..=30), (300, 60..=61)] {
        let mut account = tagged(json!({"usher:linger": "5m"}));
        (account["target_groups"][0]["draining"], account["target_groups"][1]["draining"]) =
            (draining.into(), draining.into());
        let playback =
            run(account, json!([{"spot_interruption": {"instance": A}}]), json!({"alarms": []}));
        assert!(
            starts.contains(&time_of(&playback, "SendCommand")),
            "{}",
            time_of(&playback, "SendCommand")
        );
        assert_eq!(sent(&playback)[0], format!("finish {A} interruption"));
        assert!(
            warnings(&playback.executions[0].report).contains(&WarningCode::CommandInterrupted)
        );
    }
}

#[test]
fn linger_comes_between_the_drain_and_the_command_and_needs_no_parameter() {
    let playback = run(tagged(json!({"usher:linger": "20m"})), json!([termination()]), json!({}));
    let waited = time_of(&playback, "SendCommand") - time_of(&playback, "DeregisterTargets");
    assert!((1230..1250).contains(&waited), "{waited}");

    let account = crate::support::four_members(true, json!({"tags": {"usher:linger": "20m"}}));
    let playback =
        play(json!({"account": account, "script": [termination()], "expect": {"alarms": []}}));
    assert!(time_of(&playback, "CompleteLifecycleAction") >= 1260);
}

#[test]
fn a_command_may_run_for_hours_and_is_cancelled_before_its_hook_would_expire() {
    for (takes, error) in [("7h", None), ("9h", Some(Code::TimedOut))] {
        let mut account = alone(json!({"usher:command-timeout": "20h"}));
        account["documents"][1] = json!({"name": "finish", "takes": takes, "parameters": ["TimeoutSeconds"], "tags": {"usher:managed-by": "usher"}});
        let playback = run(account, json!([termination()]), json!({}));
        let failure = playback.executions[0].report.error.as_ref();
        assert_eq!(failure.map(|it| it.code), error);
        assert!(
            failure.is_none_or(|it| it.message.contains("hook was about to expire")),
            "{failure:?}"
        );
    }
}

#[test]
fn a_slow_agent_is_waited_for_and_a_host_that_is_gone_is_not() {
    let mut account = alone(json!({}));
    account["agent_start"] = "12m".into();
    let playback = run(account.clone(), json!([launch()]), json!({"alarms": []}));
    assert!((725..750).contains(&time_of(&playback, "SendCommand")));

    account["agent_start"] = "1h".into();
    let report = json!([{"operation": "launch", "error": "TimedOut", "says": "the SSM agent on i-0e5e5e5e had not come up within 15m"}]);
    run(account, json!([launch()]), json!({"reports": report, "held": [NEW]}));

    let mut account = alone(json!({}));
    account["groups"][0]["replaces"] = false.into();
    let die = json!({"terminate": {"instance": A}});
    for (script, warning) in [
        (json!([die]), WarningCode::CommandNotSent),
        (json!([termination(), at("30s", die)]), WarningCode::CommandInterrupted),
    ] {
        let playback = run(account.clone(), script, json!({"alarms": [], "done_within": "90s"}));
        assert!(playback.executions.iter().any(|it| warnings(&it.report).contains(&warning)));
    }
}

#[test]
fn neither_a_lost_answer_nor_a_crash_nor_a_stopped_execution_sends_a_command_twice() {
    for trouble in [
        json!([{"fault": {"action": "SendCommand", "kind": "lost_reply"}}, {"stale_reads": {"for": "1h", "lag": 55}}, termination()]),
        json!([{"fault": {"action": "SendCommand", "kind": "unavailable", "times": 2}}, termination()]),
        json!([{"fault": {"action": "SendCommand", "kind": "throttle", "times": 5}}, termination()]),
        json!([{"crash": {"function": "run-command", "times": 2, "after_working": true}}, termination()]),
        json!([
            termination(),
            at("1m", json!({"abort": {"instance": A}})),
            at("4m30s", json!({"sweep": {}}))
        ]),
        json!([termination(), at("1m", json!({"table_down": {"for": "8m"}}))]),
    ] {
        let mut account = alone(json!({}));
        account["documents"][1]["takes"] = "10m".into();
        let playback = run(account, trouble.clone(), json!({}));
        assert_eq!(sent(&playback), [format!("finish {A} terminate")], "{trouble}");
        assert_eq!(playback.executions.last().expect("one").report.error, None, "{trouble}");
    }
}

#[test]
fn a_failed_before_register_holds_the_member_until_a_request_runs_it_again() {
    let script = json!([
        {"set_document": {"name": "mount", "exit_code": 32, "stderr": "wrong fs type"}}, launch(),
        at("10m", json!({"sweep": {}})), at("11m", json!({"register": {"instance_id": NEW}})), at("15m", json!({"sweep": {}})),
        at("20m", json!({"set_document": {"name": "mount"}})), {"register": {"instance_id": NEW}},
    ]);
    let failed = |operation| json!({"operation": operation, "error": "CommandFailed", "warnings": ["CommandSent"], "says": "exit code 32; stderr: wrong fs type"});
    let reports = json!([failed("launch"), failed("register"), {"operation": "register", "warnings": ["CommandSent"]}]);
    let playback = run(
        tagged(json!({})),
        script,
        json!({"reports": reports, "alarms": ["FailedWorkflows"], "healthy": {"tg/api": 5}}),
    );
    assert!(time_of(&playback, "RegisterTargets") > 20 * 60);
}

#[test]
fn abandon_counts_toward_the_limit_and_never_follows_ushers_own_failure() {
    let abandons =
        |playback: &Playback| playback.writes().iter().filter(|it| it.ends_with("ABANDON")).count();
    let account = alone(json!({"usher:on-command-failure": "abandon", "usher:abandon-limit": 2}));
    let script = json!([{"set_document": {"name": "mount", "exit_code": 1}}, launch()]);
    let playback = run(
        account.clone(),
        script,
        json!({"alarms": ["FailedWorkflows", "AbandonBrake"], "held": ["i-0f000000000000002"]}),
    );
    assert_eq!(abandons(&playback), 2);

    let script = json!([{"fault": {"action": "SendCommand", "kind": "denied"}}, launch()]);
    assert_eq!(
        abandons(&run(
            account,
            script,
            json!({"reports": [{"operation": "launch", "error": "AccessDenied"}], "held": [NEW]})
        )),
        0
    );
}

#[test]
fn a_pause_cancels_the_command_and_says_so() {
    for (ignores_cancel, says) in
        [(false, "cancelled the command finish"), (true, "it may still be running")]
    {
        let mut account = alone(json!({}));
        (account["documents"][1]["takes"], account["documents"][1]["ignores_cancel"]) =
            ("10m".into(), ignores_cancel.into());
        let playback = run(
            account,
            json!([termination(), at("1m", json!({"pause": {}}))]),
            json!({"alarms": ["FailedWorkflows"], "done_within": "2m"}),
        );
        let report = &playback.executions[0].report;
        assert!(report.warnings[1].message.contains(says), "{report:?}");
    }
}

#[test]
fn a_repair_runs_no_command_and_registers_no_member_that_missed_its_own() {
    let sweep = json!({"sweep": {}});
    let script = json!([
        sweep, at("1m", json!({"remove_target": {"balancer": "api", "instance": A}})), {"pause": {}}, launch(),
        at("5m", json!({"resume": {}})), sweep, at("10m", sweep.clone()),
    ]);
    let playback = run(
        tagged(json!({})),
        script,
        json!({"held": [NEW], "healthy": {"tg/api": 4}, "alarms": ["FailedWorkflows"]}),
    );
    assert_eq!(sent(&playback), [""; 0]);
    let errors =
        Vec::from_iter(playback.executions.iter().filter_map(|it| it.report.error.as_ref()));
    assert!(
        matches!(errors[..], [it] if it.code == Code::CommandMissed && it.next.contains("usher register i-0e5e5e5e")),
        "{errors:?}"
    );
}

#[test]
fn a_registration_waits_for_the_command_of_the_removal_that_it_overtakes() {
    let request = json!({"instance_id": A});
    let playback = run(
        tagged(json!({})),
        json!([{"deregister": request}, at("1m", json!({"register": request}))]),
        json!({"failed_requests": 0}),
    );
    assert_eq!(sent(&playback), [format!("finish {A} deregister"), format!("mount {A} register")]);
    assert!(time_of(&playback, "RegisterTargets") > 170);
}

#[test]
fn a_dry_run_and_observe_mode_say_what_they_would_send() {
    for (mode, entry) in [
        ("observe", launch()),
        ("observe", termination()),
        ("enforce", json!({"deregister": {"instance_id": A, "dry_run": true}})),
    ] {
        let playback = run(
            alone(json!({"usher:mode": mode, "usher:linger": "1h"})),
            json!([entry]),
            json!({"done_within": "1m"}),
        );
        let report = &playback.executions[0].report;
        assert!(
            report.changed && report.warnings[0].message.starts_with("would send the command"),
            "{report:?}"
        );
        assert_eq!(sent(&playback), [""; 0]);
    }
}

#[test]
fn a_command_that_may_not_run_fails_with_the_cause_and_the_drain_still_happens() {
    let mut untagged = tagged(json!({}));
    untagged["documents"][1]["tags"] = json!({});
    let mut unpropagated = tagged(json!({}));
    unpropagated["groups"][0]["propagate_tags"] = false.into();
    for (account, parameters, code, says) in [
        (tagged(json!({})), json!([]), Code::FeatureDisabled, "AllowCommands is false"),
        (
            tagged(json!({"usher:after-drain": "AWS-RunShellScript"})),
            json!(["AllowCommands"]),
            Code::InvalidInput,
            "one of AWS's",
        ),
        (
            tagged(json!({"usher:after-drain": "finnish"})),
            json!(["AllowCommands"]),
            Code::InvalidDocument,
            "does not exist",
        ),
        (
            untagged,
            json!(["AllowCommands"]),
            Code::NotManaged,
            "finish (usher:after-drain) is not tagged",
        ),
        (unpropagated, json!(["AllowCommands"]), Code::NotManaged, "is not itself tagged"),
    ] {
        let expect =
            json!({"alarms": ["FailedWorkflows"], "failed_requests": 0, "done_within": "2m"});
        let playback = play(
            json!({"parameters": parameters, "account": account, "script": [termination()], "expect": expect}),
        );
        let failure = playback.executions[0].report.error.as_ref().expect(says);
        assert!(failure.code == code && failure.message.contains(says), "{failure}");
        assert!(!playback.calls.iter().any(|it| it.action == "SendCommand"));
    }
}

#[test]
fn a_termination_in_the_warm_pool_waits_for_the_command_that_took_the_member_there() {
    let leave = json!({"scale_in": {"group": "web", "instance": A, "to_warm_pool": true}});
    let script = json!([leave, at("1m", termination())]);
    let playback = run(alone(json!({"usher:linger": "10s"})), script, json!({"alarms": []}));
    assert_eq!(sent(&playback), [format!("finish {A} enter-warm-pool")]);
    assert!(time_of(&playback, "CompleteLifecycleAction") >= 130);
}

#[test]
fn a_terminate_hook_waits_for_a_command_that_no_tag_asks_it_to_run() {
    let untag = json!({"set_tags": {"group": "web", "tags": {"usher:after-drain": null}}});
    let script =
        json!([{"deregister": {"instance_id": A}}, at("20s", untag), at("90s", termination())]);
    let playback = run(alone(json!({})), script, json!({"held": []}));
    assert!(time_of(&playback, "CompleteLifecycleAction") >= 120);
}

#[test]
fn a_registration_that_gives_up_on_a_running_after_drain_leaves_the_hold() {
    let mut account = tagged(json!({}));
    account["groups"][0]["tags"].as_object_mut().expect("tags").remove("usher:before-register");
    account["documents"][1]["takes"] = "10m".into();
    let register = json!({"register": {"instance_id": A, "timeout": "1m"}});
    let script = json!([{"deregister": {"instance_id": A}}, at("3m", register), at("15m", json!({"sweep": {}}))]);
    let playback = run(account, script, json!({"held": [A], "healthy": {"tg/api": 3}}));
    assert_eq!(
        playback.executions[1].report.error.as_ref().map(|it| it.code),
        Some(Code::TimedOut)
    );
}

#[test]
fn a_sweep_finds_a_missed_command_though_no_balancer_lacks_the_member() {
    for (pause, launches) in [("0s", "10s"), ("30s", "0s")] {
        let mut script = vec![at(launches, launch()), at(pause, json!({"pause": {}}))];
        script.sort_by_key(|it| it["at"].to_string());
        script.extend([at("3m", json!({"resume": {}})), at("15m", json!({"sweep": {}}))]);
        let playback = run(
            alone(json!({})),
            script.into(),
            json!({"held": [NEW], "alarms": ["FailedWorkflows"]}),
        );
        let last = playback.executions.last().and_then(|it| it.report.error.as_ref());
        assert_eq!(last.map(|it| it.code), Some(Code::CommandMissed));
    }
}

#[test]
fn a_paused_termination_that_finds_a_command_running_reports_the_pause_and_no_timeout() {
    let mut account = alone(json!({}));
    (account["documents"][1]["takes"], account["documents"][1]["ignores_cancel"]) =
        ("10m".into(), true.into());
    let script = json!([{"deregister": {"instance_id": A}}, at("2m", json!({"pause": {}})), at("121s", termination())]);
    let playback = run(account, script, json!({"alarms": ["FailedWorkflows"], "held": [A]}));
    let report = &playback.executions[1].report;
    assert_eq!(report.error, None);
    assert!(warnings(report).contains(&WarningCode::CommandCancelled), "{report:?}");
}

#[test]
fn a_command_that_fails_by_itself_as_a_pause_begins_is_still_reported_and_abandons_nothing() {
    for (document, event) in [(0, launch()), (1, termination())] {
        let mut account = alone(json!({"usher:on-command-failure": "abandon"}));
        (account["documents"][document]["takes"], account["documents"][document]["exit_code"]) =
            (100.into(), 3.into());
        let with = |script| {
            play(json!({"parameters": ["AllowCommands"], "account": account, "script": script}))
        };
        let undisturbed = with(json!([event]));
        // Just before the read that shows its end.
        let completed = time_of(&undisturbed, "CompleteLifecycleAction");
        let pause = at(&format!("{}s", completed - 1), json!({"pause": {}}));
        let playback = with(json!([event, pause]));
        let report = &playback.executions[0].report;
        assert_eq!(
            report.error.as_ref().map(|it| it.code),
            Some(Code::CommandFailed),
            "{report:?}"
        );
        assert!(
            playback.writes().iter().all(|it| !it.contains("ABANDON")),
            "{:?}",
            playback.writes()
        );
    }
}
