//! Calls and lateness on the virtual clock, which are the same on every machine. Real time and
//! memory are the benchmark's business.

use std::time::Duration;

use serde_json::{Value, json};
use usher_scenario::{Playback, TimelineEvent, Usage};

use crate::support::{A, B, member_and_standalone, play};

const FAMILIES: [&str; 2] = ["tg/web", "elb/web"];

/// A group whose tag names one balancer by its bare name, which takes the most calls to look up.
/// Two members serve there.
fn account(family: &str, mut balancer: Value) -> Value {
    let members = json!([A, B]);
    balancer["name"] = "web".into();
    balancer["tags"] = json!({"usher:managed-by": "usher", "usher:members": "any"});
    let mut account = json!({
        "load_balancers": [{"name": "public"}],
        "groups": [{"name": "web", "tags": {"usher:managed-by": "usher", "usher:balancers": "web"}}],
        "instances": [{"id": A, "group": "web", "zone": "eu-west-1a"}, {"id": B, "group": "web", "zone": "eu-west-1a"}],
    });
    if family == "tg/web" {
        (balancer["load_balancer"], balancer["targets"]) = ("public".into(), members);
        account["target_groups"] = json!([balancer]);
    } else {
        balancer["instances"] = members;
        account["classic_load_balancers"] = json!([balancer]);
    }
    account
}

/// How long after the balancer's state changed, as `change` words it, the first execution ended.
fn lateness(played: &Playback, change: &str) -> Duration {
    let entry = played.timeline.iter().find(|entry| {
        matches!(&entry.what, TimelineEvent::Account { source, text } if source == "web" && text.ends_with(change))
    });
    played.executions[0].ended - entry.expect("the change").at
}

fn mean(times: impl ExactSizeIterator<Item = Duration>) -> Duration {
    let count = times.len() as u32;
    times.sum::<Duration>() / count
}

fn removals() -> [Value; 2] {
    [
        json!({"scale_in": {"group": "web", "instance": A}}),
        json!({"deregister": {"instance_id": A, "balancers": "web"}}),
    ]
}

#[test]
fn a_300_second_target_group_drain_takes_10_calls_and_is_noticed_within_2_seconds() {
    for removal in removals() {
        let held = Vec::from_iter(removal.get("deregister").map(|_| A));
        let played = play(json!({"account": account("tg/web", json!({})), "script": [removal],
            "expect": {"elb_calls": 10, "held": held}}));
        assert!(lateness(&played, "is out") <= Duration::from_secs(2));
    }
}

#[test]
fn a_classic_drain_takes_40_calls_and_is_noticed_within_5_seconds_on_average() {
    for removal in removals() {
        let held = Vec::from_iter(removal.get("deregister").map(|_| A));
        // In steps that visit every second of the 19 over which polls repeat, and then the longest.
        let ends: Vec<u32> = (0..19).map(|step| 30 + step * 15).collect();
        let late = ends.iter().map(|end| {
            let account = account("elb/web", json!({"requests_finish_after": end}));
            let expect = json!({"elb_calls": 40, "held": held});
            lateness(
                &play(json!({"account": account, "script": [removal], "expect": expect})),
                "is out",
            )
        });
        assert!(mean(late) <= Duration::from_secs(5));
    }
}

#[test]
fn a_registration_takes_20_calls_and_is_noticed_within_5_seconds_on_average() {
    for family in FAMILIES {
        let late = (0..19).map(|step| {
            let account = account(family, json!({"registration_delay": 30 + step * 5}));
            let script = json!([{"scale_out": {"group": "web", "boot": 0}}]);
            lateness(
                &play(json!({"account": account, "script": script, "expect": {"elb_calls": 20}})),
                "is healthy",
            )
        });
        assert!(mean(late) <= Duration::from_secs(5), "{family}");
    }
}

#[test]
fn a_repeat_neither_writes_nor_waits_even_straight_after_a_short_drain_through_standby() {
    for (family, attached) in [("tg/web", false), ("elb/web", false), ("tg/web", true)] {
        let mut account = account(family, json!({"draining": 10, "registration_delay": 5}));
        if attached {
            account["groups"][0] = json!({"name": "web", "target_groups": ["web"], "min": 1, "tags": {"usher:managed-by": "usher"}});
        }
        let request = |at: u32, operation: &str| json!({"at": at, operation: {"instance_id": A}});
        let script = [
            request(0, "deregister"),
            request(30, "deregister"),
            request(100, "register"),
            request(140, "register"),
        ];
        let first = |operation| json!({"operation": operation, "changed": true});
        let repeat = |operation| json!({"operation": operation, "changed": false, "takes": [0, 0]});
        let reports =
            [first("deregister"), repeat("deregister"), first("register"), repeat("register")];
        let played =
            play(json!({"account": account, "script": script, "expect": {"reports": reports}}));
        assert!([1, 3].iter().flat_map(|repeat| played.calls_of(*repeat)).all(|call| !call.write));
    }
}

#[test]
fn an_event_costs_the_same_calls_among_5_balancers_or_500() {
    let calls = |unrelated: u32| {
        let mut account = member_and_standalone("web");
        account["unrelated_balancers"] = unrelated.into();
        let script = json!([
            {"scale_out": {"group": "web"}},
            {"at": 300, "scale_in": {"group": "web", "instance": A}},
        ]);
        play(json!({"account": account, "script": script, "expect": {"alarms": []}})).calls.len()
    };
    assert_eq!(calls(5), calls(500));
}

#[test]
fn a_24_hour_wait_has_16000_history_events_at_most_and_its_state_does_not_grow() {
    let usage = |timeout: &str| {
        let mut account = account("tg/web", json!({}));
        account["instances"][0]["fails"] = "status".into();
        let script = json!([{"register": {"instance_id": A, "timeout": timeout, "grace": "24h"}}]);
        Usage::of(&play(json!({"account": account, "script": script, "expect": {}})))
    };
    let (hour, day) = (usage("1h"), usage("24h"));
    assert_eq!(day.done_after_seconds, 86_400.0);
    assert!(day.history_events <= 16_000, "{}", day.history_events);
    // The two reports are worded differently.
    assert!(day.largest_state_bytes <= hour.largest_state_bytes + 200, "{day:?} {hour:?}");
}

#[test]
fn heartbeats_that_keep_failing_add_few_history_events() {
    let events = |script: Value| {
        let mut account = account("tg/web", json!({}));
        account["groups"][0]["tags"]["usher:grace"] = "2h".into();
        Usage::of(&play(json!({"account": account, "script": script}))).history_events
    };
    let launch = json!({"scale_out": {"group": "web", "fails": "status"}});
    let denial = json!({"fault": {"kind": "denied", "action": "RecordLifecycleActionHeartbeat"}});
    assert!(events(json!([denial, launch])) <= events(json!([launch])) + 500);
}

#[test]
fn a_zone_that_many_launches_waited_long_for_is_not_taken_for_evacuated() {
    let mut account = account("tg/web", json!({}));
    account["load_balancers"][0] = json!({"name": "public", "zones": ["eu-west-1a", "eu-west-1b"], "tags": {"usher:managed-by": "usher"}});
    let script = json!([
        {"fault": {"kind": "throttle", "action": "SetSubnets", "for": 200}},
        {"scale_out": {"group": "web", "count": 30, "zone": "eu-west-1c"}},
    ]);
    play(json!({"account": account, "platform": {"call_ms": 50, "table_ms": 5}, "script": script,
        "expect": {"healthy": {"tg/web": 32}, "alarms": []}}));
}

/// Enough to fill several parts of the cached health. The benchmark plays these with 1,000.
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
    let played = storm(family, json!({"elb": true}), json!({"call_ms": 50, "table_ms": 5}), facts);
    for (from, to) in [(Duration::ZERO, SCALE_IN), (SCALE_IN, Duration::MAX)] {
        let during = |at: Duration| (from..to).contains(&at);
        let calls = played
            .calls
            .iter()
            .filter(|it| during(it.at) && it.iam_action().starts_with("elastic"));
        let ends = played.executions.iter().map(|it| it.ended).filter(|ended| during(*ended));
        let (calls, took) = (calls.count(), ends.max().expect("an execution") - from);
        // Three writes a second, and the 127 s that the benchmark's 460 s leave for the rest.
        let within = calls as u32 <= 2 * STORM && took.as_secs() < u64::from(STORM / 3 + 127);
        assert!(within, "from {from:?}: {calls} calls in {took:?}");
    }
}

#[test]
fn a_storm_comes_and_goes_on_a_target_group_in_2_calls_each_at_3_writes_a_second() {
    storm_within_budget("tg/web", json!({}));
}

#[test]
fn a_storm_comes_and_goes_on_a_classic_elb_whose_list_hides_a_drain() {
    storm_within_budget("elb/web", json!({"classic_lists_draining": false}));
}

#[test]
fn a_storm_comes_and_goes_with_every_service_limited() {
    let rate = |burst: u32, per_second: u32| json!({"burst": burst, "per_second": per_second});
    let limits = json!({"elb": true, "ec2": rate(15, 20), "auto_scaling": rate(15, 20)});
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
    let played = play(
        json!({"account": account, "platform": {"call_ms": 50, "table_ms": 5}, "script": script,
            "expect": {}}),
    );
    let first = played.removals.iter().map(|removal| removal.at).min();
    assert!(first.is_some_and(|at| at.as_secs() >= 600), "{first:?}");
    assert_eq!(played.removals.len(), 100);
}
