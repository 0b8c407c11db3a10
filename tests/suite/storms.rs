//! Many executions at once, which share their calls. The benchmark plays these with 1,000.

use std::time::Duration;

use serde_json::{Value, json};
use usher_scenario::{Playback, TimelineEntry, TimelineEvent, Usage};
use usher_shared::model::Code;
use usher_sim::Call;

use crate::budgets::account;
use crate::support::{C, play};

fn latencies() -> Value {
    json!({"call_ms": 50, "table_ms": 5})
}

fn targets_in(call: &Call) -> usize {
    call.params
        .iter()
        .filter(|(key, _)| key.starts_with("Targets.") && key.ends_with(".Id"))
        .count()
}

fn registrations(played: &Playback) -> impl Iterator<Item = &Call> {
    played.calls.iter().filter(|call| call.action == "RegisterTargets")
}

/// Thirty launches, of which [`C`] is the last, and `more` of a script.
fn burst(more: Value) -> Playback {
    let mut script = vec![
        json!({"scale_out": {"group": "web", "count": 29, "boot": 10}}),
        json!({"scale_out": {"group": "web", "instance": C, "boot": 10}}),
    ];
    script.extend(more.as_array().expect("actions").clone());
    play(json!({"account": account("tg/web", json!({})), "platform": latencies(), "script": script,
 "expect": {"repeat_events": false}}))
}

fn failed(played: &Playback) -> Vec<&str> {
    let reports = played.executions.iter().map(|execution| &execution.report);
    reports.filter(|report| report.exit_code() != 0).map(|report| &*report.subject).collect()
}

#[test]
fn a_launch_that_is_alone_waits_for_no_batch() {
    let script = json!([{"scale_out": {"group": "web", "boot": 0}}]);
    let played =
        play(json!({"account": account("tg/web", json!({})), "script": script, "expect": {}}));
    assert_eq!(
        Vec::from_iter(registrations(&played).map(|call| call.at)),
        [played.executions[0].started]
    );
}

#[test]
fn a_target_that_elb_refuses_by_name_fails_no_other_in_its_call() {
    let first_shared =
        |played: &Playback| registrations(played).find(|it| targets_in(it) > 1).cloned();
    let sent = first_shared(&burst(json!([]))).expect("a shared call").at;
    let played = burst(json!([{"at": sent.as_secs(), "terminate": {"instance": C}}]));
    let refused = first_shared(&played).expect("a shared call");
    assert_eq!(refused.error.as_deref(), Some("InvalidTarget"));
    let sizes = Vec::from_iter(registrations(&played).map(targets_in));
    assert!(sizes.ends_with(&[targets_in(&refused), targets_in(&refused) - 1]), "{sizes:?}");
    assert_eq!(failed(&played), [C]);
}

#[test]
fn a_refusal_that_names_no_target_is_narrowed_down_by_halves() {
    let alone =
        |played: &Playback| registrations(played).take_while(|it| targets_in(it) == 1).count();
    let alone = alone(&burst(json!([])));
    let refusal = json!({"action": "RegisterTargets", "code": "TooManyTargets", "message": "Too many", "times": alone + 1});
    let played = burst(json!([{"fail_calls": refusal}]));
    let sizes = Vec::from_iter(registrations(&played).skip(alone).map(targets_in));
    assert_eq!(sizes, [30 - alone, (30 - alone) / 2, (30 - alone).div_ceil(2)]);
    assert_eq!(failed(&played).len(), alone);
}

/// 33 instances that serve beside the usual two, each with the fields of `more`.
fn fleet(draining: u32, more: Value) -> (Value, Vec<String>) {
    let mut account = account("tg/web", json!({"draining": draining}));
    let ids = Vec::from_iter((0..33).map(|number| format!("i-0a{number:06x}")));
    for id in &ids {
        let mut instance = more.clone();
        instance["id"] = json!(id);
        account["instances"].as_array_mut().expect("a list").push(instance);
        account["target_groups"][0]["targets"].as_array_mut().expect("a list").push(json!(id));
    }
    (account, ids)
}

fn for_each(ids: &[String], at: u32, verb: &str) -> Vec<Value> {
    Vec::from_iter(ids.iter().map(|id| json!({"at": at, verb: {"instance": id}})))
}

fn ignored(action: &str) -> Value {
    json!({"fault": {"kind": "ignored", "action": action, "for": 20}})
}

#[test]
fn an_ignored_removal_of_many_spot_instances_is_repeated_in_time() {
    let (account, ids) = fleet(75, json!({"group": "web"}));
    let traffic = json!({"set_traffic": {"per_second": 50, "request_time": 70}});
    let script =
        [vec![traffic, ignored("DeregisterTargets")], for_each(&ids, 10, "spot_interruption")];
    play(json!({"account": account, "platform": latencies(), "script": script.concat(),
        "expect": {"failed_requests": 0}}));
}

#[test]
fn an_ignored_call_for_many_is_repeated_before_a_short_timeout() {
    for (tag, action, change, healthy) in [
        (
            "usher:drain-timeout",
            "DeregisterTargets",
            json!({"scale_in": {"group": "web", "count": 33}}),
            2,
        ),
        (
            "usher:register-timeout",
            "RegisterTargets",
            json!({"scale_out": {"group": "web", "count": 33, "boot": 5}}),
            68,
        ),
    ] {
        let (mut account, _) = fleet(20, json!({"group": "web"}));
        account["groups"][0]["tags"][tag] = "58s".into();
        play(
            json!({"account": account, "platform": latencies(), "script": [ignored(action), change],
            "expect": {"failed_requests": 0, "alarms": [], "healthy": {"tg/web": healthy}}}),
        );
    }
}

#[test]
fn many_instances_that_stop_and_soon_start_are_moved_once_each_way() {
    let (account, ids) =
        fleet(10, json!({"tags": {"usher:managed-by": "usher", "usher:balancers": "web"}}));
    let script = [for_each(&ids, 10, "stop"), for_each(&ids, 25, "start")].concat();
    let played = play(json!({"account": account, "platform": latencies(), "script": script,
        "expect": {"healthy": {"tg/web": 35}}}));
    assert_eq!((failed(&played), played.writes().len()), (vec![], 66));
}

#[test]
fn launches_that_are_only_observed_join_no_other_groups_registration() {
    let mut account = account("tg/web", json!({}));
    let mut observed = account["groups"][0].clone();
    (observed["name"], observed["tags"]["usher:mode"]) = ("trial".into(), "observe".into());
    account["groups"].as_array_mut().expect("a list").push(observed);
    account["target_groups"][0]["tags"]["usher:members"] = "any".into();
    let script = ["trial", "web"].map(|group| json!({"scale_out": {"group": group, "count": 30}}));
    let played = play(json!({"account": account, "platform": latencies(), "script": script,
        "expect": {"healthy": {"tg/web": 32}, "alarms": []}}));
    assert!(registrations(&played).any(|call| targets_in(call) > 1));
    assert_eq!(played.executions.iter().filter(|it| it.report.dry_run).count(), 30);
}

#[test]
fn a_crash_just_after_a_shared_call_loses_none_of_its_targets() {
    let mut shared_and_crashed = 0;
    for seed in 0..4 {
        let turmoil = json!({"turmoil": {"seed": seed, "for": 8, "crash": 0.6}});
        let played = burst(json!([turmoil, {"at": 600, "sweep": {}}]));
        // Only an execution whose own retries ran out needs the sweep.
        let mut errors = played.executions.iter().filter_map(|it| it.report.error.as_ref());
        assert_eq!(errors.find(|error| error.code != Code::Internal), None, "seed {seed}");
        let healthy = played.account.balancers["tg/web"].targets.values();
        assert_eq!(healthy.filter(|state| *state == "healthy").count(), 32, "seed {seed}");
        let crashed_at = |call: &&Call| {
            let crash = |it: &TimelineEntry| matches!(&it.what, TimelineEvent::Account { text, .. } if text == "register crashes");
            let just_after = call.at..=call.at + Duration::from_millis(25);
            played.timeline.iter().any(|it| just_after.contains(&it.at) && crash(it))
        };
        let shared = registrations(&played).filter(|call| targets_in(call) > 1);
        shared_and_crashed += shared.filter(crashed_at).count();
    }
    assert!(shared_and_crashed > 0);
}

#[test]
fn instances_that_did_not_opt_in_start_and_stop_with_no_execution_and_no_dead_letter() {
    let ids = Vec::from_iter((0..500).map(|number| format!("i-0a{number:06x}")));
    let instances = Vec::from_iter(ids.iter().map(|id| json!({"id": id})));
    let script = [for_each(&ids, 0, "stop"), for_each(&ids, 600, "start")].concat();
    let account =
        json!({"instances": instances, "limits": {"ec2": {"burst": 100, "per_second": 20}}});
    play(json!({"account": account, "platform": latencies(), "script": script,
        "expect": {"reports": [], "rejected": [], "alarms": [], "repeat_events": false}}));
}

#[test]
fn launches_in_many_groups_share_one_registration_for_each_target_group() {
    let names = Vec::from_iter((0..10).map(|number| format!("web-{number}")));
    let each = |make: fn(&str) -> Value| Vec::from_iter(names.iter().map(|name| make(name)));
    let account = json!({
        "limits": {"elb": true},
        "load_balancers": [{"name": "public"}],
        "target_groups": each(|name| json!({"name": name, "load_balancer": "public",
            "tags": {"usher:managed-by": "usher", "usher:members": "any"}})),
        "groups": each(|name| json!({"name": name,
            "tags": {"usher:managed-by": "usher", "usher:balancers": name}})),
    });
    let script = each(|name| json!({"scale_out": {"group": name, "count": 20, "boot": 60}}));
    let played = play(json!({"account": account, "platform": latencies(), "script": script,
        "expect": {"elb_calls": 200, "done_within": 150, "alarms": []}}));
    assert!(registrations(&played).count() <= 20);
    assert!(Usage::of(&played).meters.transitions <= 30 * 200);
}

#[test]
fn a_zone_that_many_launches_waited_long_for_is_not_taken_for_evacuated() {
    let mut account = account("tg/web", json!({}));
    account["load_balancers"][0] = json!({"name": "public", "zones": ["eu-west-1a", "eu-west-1b"], "tags": {"usher:managed-by": "usher"}});
    let script = json!([
        {"fault": {"kind": "throttle", "action": "SetSubnets", "for": 200}},
        {"scale_out": {"group": "web", "count": 30, "zone": "eu-west-1c"}},
    ]);
    play(json!({"account": account, "platform": latencies(), "script": script,
        "expect": {"healthy": {"tg/web": 32}, "alarms": []}}));
}

/// Enough for more than one batch, and for several parts of the cached health.
const STORM: u32 = 150;

/// A storm of launches into an empty balancer. Twenty minutes later, all but two of them leave.
fn storm(family: &str, limits: Value, platform: Value, facts: Value) -> Playback {
    let mut account = account(family, json!({"draining": 60}));
    (account["limits"], account["facts"], account["instances"]) = (limits, facts, json!([]));
    match family {
        "tg/web" => account["target_groups"][0]["targets"] = json!([]),
        _ => account["classic_load_balancers"][0]["instances"] = json!([]),
    }
    let script = json!([
        {"scale_out": {"group": "web", "count": STORM, "boot": 60}},
        {"at": 100, "sweep": {}},
        {"at": SCALE_IN.as_secs(), "scale_in": {"group": "web", "count": STORM - 2}},
    ]);
    let expect = json!({"healthy": {family: 2}, "alarms": []});
    let played =
        play(json!({"account": account, "platform": platform, "script": script, "expect": expect}));
    let writes = played.writes();
    let count_of = |verb| writes.iter().filter(|write| write.starts_with(verb)).count() as u32;
    assert_eq!([count_of("Register"), count_of("Deregister")], [STORM, STORM - 2]);
    played
}

const SCALE_IN: Duration = Duration::from_secs(1200);

fn storm_within_budget(family: &str, facts: Value) {
    let played = storm(family, json!({"elb": true}), latencies(), facts);
    for (from, to) in [(Duration::ZERO, SCALE_IN), (SCALE_IN, Duration::MAX)] {
        let during = |at: Duration| (from..to).contains(&at);
        let calls = played
            .calls
            .iter()
            .filter(|it| during(it.at) && it.iam_action().starts_with("elastic"));
        let ends = played.executions.iter().map(|it| it.ended).filter(|ended| during(*ended));
        let (calls, took) =
            (Vec::from_iter(calls.map(|it| &it.action)), ends.max().expect("an execution") - from);
        let within = calls.len() as u32 <= STORM / 3 && took.as_secs() <= 130;
        assert!(within, "from {from:?}: {took:?} and {calls:?}");
    }
}

#[test]
fn a_storm_comes_and_goes_on_a_target_group_in_130_seconds() {
    storm_within_budget("tg/web", json!({}));
}

#[test]
fn a_storm_comes_and_goes_on_a_classic_elb_whose_list_hides_a_drain() {
    storm_within_budget("elb/web", json!({"classic_lists_draining": false}));
}

#[test]
fn a_storm_comes_and_goes_with_every_service_limited() {
    let rate = |burst: u32, per_second: u32| json!({"burst": burst, "per_second": per_second});
    let limits = json!({"elb": true, "ec2": rate(15, 20), "auto_scaling": rate(15, 8)});
    let platform = json!({"call_ms": 50, "table_ms": 5, "lambda_concurrency": 15, "starts": rate(120, 150),
        "transitions": rate(120, 120), "table_reads": rate(450, 450), "table_writes": rate(150, 150)});
    let usage = Usage::of(&storm("tg/web", limits, platform, json!({})));
    assert!(usage.throttled_calls > 0 && usage.meters.refused_invocations > 0, "{usage:?}");
}

#[test]
fn a_storm_of_terminations_still_keeps_the_last_healthy_instances_in() {
    let mut account = account("tg/web", json!({"draining": 30}));
    account["groups"][0]["tags"]["usher:min-healthy"] = 2.into();
    let script = json!([
        {"scale_out": {"group": "web", "count": 98, "boot": 0}},
        {"at": 200, "scale_out": {"group": "web", "instance": "i-0fffffff1fffffff1", "fails": "status"}},
        {"at": 220, "scale_in": {"group": "web", "count": 100}},
        {"at": 600, "set_health": {"instance": "i-0fffffff1fffffff1"}},
    ]);
    let played = play(json!({"account": account, "platform": latencies(), "script": script,
            "expect": {}}));
    let first = played.removals.iter().map(|removal| removal.at).min();
    assert!(first.is_some_and(|at| at.as_secs() >= 600), "{first:?}");
    assert_eq!(played.removals.len(), 100);
}
