//! `ensure` for a Classic ELB, with each of its writes going wrong in turn.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::{Value, json};
use usher_scenario::{Playback, ScenarioFile, ScriptAction, TimelineEvent};
use usher_shared::model::{Code, Report};
use usher_sim::{Call, FactSwitches};

use crate::support::{built_in, play, read};

/// Between them they make every write but the enabling of a zone.
const SCENARIOS: [&str; 2] = ["ensure-slow-balancer", "ensure-half-made-balancer"];

/// Leaves room for a script entry before the first write.
const START: Duration = Duration::from_secs(10);

/// The scenario's first request alone.
fn first_request(name: &str, seed: u64) -> ScenarioFile {
    let mut scenario = read(built_in(name));
    scenario.script.truncate(1);
    scenario.script[0].at = START;
    scenario.account.facts = FactSwitches::from_seed(seed);
    scenario.account.facts.classic_hidden_while_starting = seed.is_multiple_of(2);
    scenario
}

fn play_with(scenario: &mut ScenarioFile, at: Duration, mut entry: Value) -> Playback {
    entry["at"] = at.as_secs().into();
    let alone = json!({"title": "One entry", "account": {}, "script": [entry]});
    scenario.script.extend(read(alone).script);
    scenario.script.sort_by_key(|entry| entry.at);
    scenario.play().expect("playable")
}

fn fault(kind: &str, call: &Call, times: u32) -> Value {
    json!({"fault": {"kind": kind, "action": call.action, "times": times}})
}

fn crash() -> Value {
    json!({"crash": {"function": "ensure-balancer", "times": 1, "after_working": true}})
}

fn effective(played: &Playback) -> impl Iterator<Item = &Call> {
    played.calls.iter().filter(|call| call.changed)
}

/// Everything that shaped the balancer.
fn made(played: &Playback) -> Vec<(&String, &BTreeMap<String, String>)> {
    effective(played).map(|call| (&call.action, &call.params)).collect()
}

fn report(played: &Playback) -> &Report {
    &played.executions[0].report
}

fn crashed(played: &Playback) -> bool {
    let crash = |what: &TimelineEvent| matches!(what, TimelineEvent::Account { source, .. } if source == "Lambda");
    played.timeline.iter().any(|entry| crash(&entry.what))
}

#[test]
fn a_lost_reply_or_a_crash_after_any_write_ends_with_the_same_balancer_and_report() {
    for (name, seed) in SCENARIOS.into_iter().flat_map(|name| (0..4).map(move |seed| (name, seed)))
    {
        let undisturbed = first_request(name, seed).play().expect("playable");
        assert!(
            made(&undisturbed).len() >= 4 && report(&undisturbed).error.is_none(),
            "{:?}",
            report(&undisturbed)
        );
        for call in effective(&undisturbed) {
            let just_before = call.at - Duration::from_secs(1);
            for failure in [fault("lost_reply", call, 1), fault("unavailable", call, 1), crash()] {
                let case = format!("{name}, facts {seed}, {}: {failure}", call.action);
                let played = play_with(&mut first_request(name, seed), just_before, failure);
                let failed = |it: &Call| it.action == call.action && it.error.is_some();
                assert!(crashed(&played) || played.calls.iter().any(failed), "{case}");
                assert_eq!(made(&played), made(&undisturbed), "{case}");
                assert_eq!(report(&played), report(&undisturbed), "{case}");
                assert_eq!(played.faults, [""; 0], "{case}");
            }
        }
    }
}

#[test]
fn a_write_that_is_accepted_and_never_applied_is_not_reported_as_a_change() {
    let name = "ensure-half-made-balancer";
    let undisturbed = first_request(name, 0).play().expect("playable");
    // The sixth write sets two attributes.
    let changes_before = [0, 1, 2, 3, 4, 5, 7];
    for (index, call) in effective(&undisturbed).enumerate() {
        let played =
            play_with(&mut first_request(name, 0), Duration::ZERO, fault("ignored", call, 3));
        let Report { error, changes, .. } = report(&played);
        assert_eq!(error.as_ref().map(|it| it.code), Some(Code::NotApplied), "{}", call.action);
        assert_eq!(made(&played), made(&undisturbed)[..index], "{}", call.action);
        assert_eq!(
            changes[..],
            report(&undisturbed).changes[..changes_before[index]],
            "{}",
            call.action
        );
    }
}

#[test]
fn a_dry_run_writes_nothing_and_reports_what_the_real_one_does() {
    for name in SCENARIOS {
        let real = first_request(name, 0).play().expect("playable");
        let mut scenario = first_request(name, 0);
        if let Some(ScriptAction::Ensure(input)) = &mut scenario.script[0].usher {
            input["dry_run"] = true.into();
        }
        let dry = scenario.play().expect("playable");
        assert_eq!(
            (dry.writes(), &report(&dry).changes),
            (vec![], &report(&real).changes),
            "{name}"
        );
    }
}

#[test]
fn a_later_run_does_not_claim_the_creation_even_if_it_crashes() {
    for hidden in [true, false] {
        let mut scenario = read(built_in("ensure-balancer-timeout"));
        scenario.account.facts.classic_hidden_while_starting = hidden;
        let played = play_with(&mut scenario, Duration::from_secs(119), crash());
        assert!(crashed(&played));
        assert_eq!(scenario.unmet(&played), [""; 0], "hidden: {hidden}");
    }
}

#[test]
fn it_warns_of_each_group_whose_time_limits_its_values_make_too_short() {
    let ours = json!({"usher:managed-by": "usher", "usher:members": "any"});
    let attached = |name, grace| json!({"name": name, "classic_load_balancers": ["shop"], "grace_period": grace});
    let tags = json!({"usher:balancers": "shop", "usher:drain-timeout": "1m"});
    let account = json!({
        "classic_load_balancers": [{"name": "shop", "tags": ours}],
        "groups": [
            attached("tight", 100), attached("roomy", 300), {"name": "tagged", "grace_period": 0, "tags": tags},
            {"name": "unrelated", "grace_period": 0, "tags": {"usher:drain-timeout": "1m"}},
        ],
    });
    let check = |interval| json!({"name": "shop", "health_check": {"interval": interval, "healthy_threshold": 3}});
    for (wanted, expected) in [
        (check(20), &[][..]),
        (check(30), &["GracePeriodTooShort in group tight, the grace period is 1m40s"]),
        (json!({"name": "shop", "draining_timeout": 60}), &[]),
        (
            json!({"name": "shop", "draining_timeout": 61}),
            &["ShortTimeout in group tagged, usher:drain-timeout is 1m"],
        ),
    ] {
        for dry_run in [true, false] {
            let ensure = json!({"ensure": {"classic_load_balancer": wanted, "dry_run": dry_run}});
            let played = play(
                json!({"parameters": ["AllowBalancers"], "account": account, "script": [ensure]}),
            );
            let warnings = report(&played).warnings.iter().map(|it| {
                format!("{:?} {}", it.code, it.message.split(", but").next().expect("text"))
            });
            assert_eq!(
                (Vec::from_iter(warnings), &report(&played).error),
                (Vec::from_iter(expected.iter().map(|it| it.to_string())), &None)
            );
        }
    }
}
