//! `ensure` for a Classic ELB, with each of its writes going wrong in turn.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::{Value, json};
use usher_scenario::{Played, Scenario, ScriptAction, ScriptEntry, TimelineEvent, built_in, play};
use usher_shared::model::{Code, Report};
use usher_sim::{Call, Facts};

/// Between them they make every write but the enabling of a zone.
const SCENARIOS: [&str; 2] = ["ensure-slow-balancer", "ensure-half-made-balancer"];

/// Leaves room for a cue before the first write.
const START: Duration = Duration::from_secs(10);

/// The scenario's first request alone.
fn first_request(name: &str, seed: u64) -> Scenario {
    let mut scenario = Scenario::read(built_in(name).expect("built in")).expect("valid");
    scenario.script.truncate(1);
    scenario.script[0].at = START;
    scenario.account.facts = Facts::from_seed(seed);
    scenario.account.facts.classic_hidden_while_starting = seed.is_multiple_of(2);
    scenario
}

fn with(mut scenario: Scenario, at: Duration, mut entry: Value) -> Played {
    entry["at"] = at.as_secs().into();
    let alone = json!({"title": "One entry", "account": {}, "script": [entry]}).to_string();
    scenario.script.extend(Scenario::read(alone.as_bytes()).expect("a valid entry").script);
    scenario.script.sort_by_key(|cue: &ScriptEntry| cue.at);
    play(&scenario).expect("playable")
}

fn fault(kind: &str, call: &Call, times: u32) -> Value {
    json!({"fault": {"kind": kind, "action": call.action, "times": times}})
}

fn crash() -> Value {
    json!({"crash": {"function": "ensure-balancer", "times": 1, "after_working": true}})
}

fn effective(played: &Played) -> impl Iterator<Item = &Call> {
    played.calls.iter().filter(|call| call.changed)
}

/// Everything that shaped the balancer.
fn made(played: &Played) -> Vec<(&String, &BTreeMap<String, String>)> {
    effective(played).map(|call| (&call.action, &call.params)).collect()
}

fn report(played: &Played) -> &Report {
    &played.executions[0].report
}

fn crashed(played: &Played) -> bool {
    let crash = |what: &TimelineEvent| matches!(what, TimelineEvent::Account { source, .. } if source == "Lambda");
    played.timeline.iter().any(|moment| crash(&moment.what))
}

#[test]
fn a_lost_reply_or_a_crash_after_any_write_ends_with_the_same_balancer_and_report() {
    for (name, seed) in SCENARIOS.into_iter().flat_map(|name| (0..4).map(move |seed| (name, seed)))
    {
        let calm = play(&first_request(name, seed)).expect("playable");
        assert!(made(&calm).len() >= 4 && report(&calm).error.is_none(), "{:?}", report(&calm));
        for call in effective(&calm) {
            let just_before = call.at - Duration::from_secs(1);
            for mishap in [fault("lost_reply", call, 1), fault("unavailable", call, 1), crash()] {
                let case = format!("{name}, facts {seed}, {}: {mishap}", call.action);
                let played = with(first_request(name, seed), just_before, mishap);
                let failed = |it: &Call| it.action == call.action && it.error.is_some();
                assert!(crashed(&played) || played.calls.iter().any(failed), "{case}");
                assert_eq!(made(&played), made(&calm), "{case}");
                assert_eq!(report(&played), report(&calm), "{case}");
                assert_eq!(played.faults, [""; 0], "{case}");
            }
        }
    }
}

#[test]
fn a_write_that_is_accepted_and_never_applied_is_not_reported_as_a_change() {
    let name = "ensure-half-made-balancer";
    let calm = play(&first_request(name, 0)).expect("playable");
    // The sixth write sets two attributes.
    let changes_before = [0, 1, 2, 3, 4, 5, 7];
    for (index, call) in effective(&calm).enumerate() {
        let played = with(first_request(name, 0), Duration::ZERO, fault("ignored", call, 3));
        let Report { error, changes, .. } = report(&played);
        assert_eq!(error.as_ref().map(|it| it.code), Some(Code::NotApplied), "{}", call.action);
        assert_eq!(made(&played), made(&calm)[..index], "{}", call.action);
        assert_eq!(changes[..], report(&calm).changes[..changes_before[index]], "{}", call.action);
    }
}

#[test]
fn a_dry_run_writes_nothing_and_reports_what_the_real_one_does() {
    for name in SCENARIOS {
        let real = play(&first_request(name, 0)).expect("playable");
        let mut scenario = first_request(name, 0);
        if let Some(ScriptAction::Ensure(input)) = &mut scenario.script[0].usher {
            input["dry_run"] = true.into();
        }
        let dry = play(&scenario).expect("playable");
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
        let source = built_in("ensure-balancer-timeout").expect("built in");
        let mut scenario = Scenario::read(source).expect("valid");
        scenario.account.facts.classic_hidden_while_starting = hidden;
        let expect = std::mem::take(&mut scenario.expect);
        let played = with(scenario, Duration::from_secs(119), crash());
        assert!(crashed(&played));
        assert_eq!(expect.unmet(&played), [""; 0], "hidden: {hidden}");
    }
}
