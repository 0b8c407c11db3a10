//! The checks can fail. Each test breaks Usher from outside, and counts the seeds that notice.

use serde_json::{Value, json};
use usher_scenario::{Playback, Sabotage, ScenarioFile, from_seed};
use usher_shared::model::Workflow;

use crate::support::{MEMBERS, four_members, read};

/// Of the first seeds, how many fail once `entry` opens their printed script.
fn failures_with(entry: &Value, seeds: u64, saying: &str) -> usize {
    let fails = |seed: &u64| {
        let mut printed = from_seed(*seed);
        printed["script"].as_array_mut().expect("a script").insert(0, entry.clone());
        let scenario = ScenarioFile::read(printed.to_string().as_bytes()).expect("valid");
        let unmet = scenario.unmet(&scenario.play().expect("playable"));
        unmet.iter().any(|problem| problem.contains(saying))
    };
    (0..seeds).filter(fails).count()
}

#[test]
fn every_seed_fails_when_release_hook_always_crashes() {
    let crash = json!({"crash": {"function": "release-hook"}});
    assert_eq!(failures_with(&crash, 12, "timed out"), 12);
}

#[test]
fn every_seed_fails_when_every_event_is_dropped() {
    assert_eq!(
        failures_with(&json!({"events": {"kind": "drop"}}), 12, "no execution started for it"),
        12
    );
}

const SEEDS: usize = 12;

const HIDE_DRAINS: Sabotage = Sabotage::Answer(|xml| {
    xml.replace(">draining<", ">unused<")
        .replace("Target.DeregistrationInProgress", "Target.NotRegistered")
});

/// A quarter of the seeds whose first episode is `episode` must fail, and for the guard's own reason.
fn assert_noticed(episode: &str, saying: &str, sabotage: Sabotage) {
    assert_noticed_where(|_| true, episode, saying, sabotage);
}

/// For an episode that `needs_the_guard` only in some of its forms.
fn assert_noticed_where(
    needs_the_guard: fn(&Value) -> bool,
    episode: &str,
    saying: &str,
    sabotage: Sabotage,
) {
    let opens_with_it = |seed: &u64| {
        let seed = from_seed(*seed);
        seed["about"].as_str().is_some_and(|it| it.starts_with(&format!("It has {episode}")))
            && needs_the_guard(&seed)
    };
    let relevant =
        (0..).filter(opens_with_it).map(|seed| ScenarioFile::seeded(seed).expect("valid"));
    let notices = |scenario: &ScenarioFile| {
        let says_so = |playback: Result<Playback, _>| {
            scenario
                .unmet(&playback.expect("playable"))
                .iter()
                .any(|problem| problem.contains(saying))
        };
        says_so(scenario.play_sabotaged(sabotage)) && !says_so(scenario.play())
    };
    // Unless the counts are wanted for the manual, it stops once enough have.
    let enough = if std::env::var_os("USHER_COUNT_SABOTAGE").is_some() { SEEDS } else { SEEDS / 4 };
    let noticed = relevant.take(SEEDS).filter(notices).take(enough).count();
    println!("{noticed} of {SEEDS} seeds with \"{episode}\" say \"{saying}\"");
    assert!(noticed >= SEEDS / 4);
}

#[test]
fn seeds_notice_a_table_that_forgets_holds() {
    let forget = Sabotage::Item("instance", |item| item["hold"] = Value::Null);
    assert_noticed("a removal that stands", "had taken it out", forget);
}

#[test]
fn seeds_notice_a_table_that_forgets_where_instances_were_put() {
    let forget = Sabotage::Item("instance", |item| item["memberships"] = json!([]));
    // A member's hook, or a Spot warning, finds its balancers without the table.
    let has_no_hook = |seed: &Value| {
        let each = |list: &Value| list.as_array().expect("a list").clone();
        let mut standalone =
            each(&seed["account"]["instances"]).into_iter().filter(|it| it["group"].is_null());
        standalone.any(|it| {
            each(&seed["script"]).iter().any(|step| step["terminate"]["instance"] == it["id"])
        })
    };
    assert_noticed_where(
        has_no_hook,
        "an instance that dies",
        "is not running, and after the last sweep",
        forget,
    );
}

#[test]
fn seeds_notice_a_table_that_forgets_attempted_writes() {
    let forget = Sabotage::Item("instance", |item| {
        let runs = item["runs"].as_object_mut().into_iter().flat_map(|runs| runs.values_mut());
        runs.for_each(|run| run["attempts"] = json!([]));
    });
    assert_noticed("a crash just after a write", "does not report that it made", forget);
}

#[test]
fn seeds_notice_a_table_that_forgets_reserved_removals() {
    let forget = Sabotage::Forget("reservations");
    assert_noticed("a removal of every member", "min_healthy is", forget);
}

#[test]
fn seeds_notice_a_table_that_forgets_abandons() {
    let forget = Sabotage::Forget("abandons");
    assert_noticed("a run of broken launches", "sent ABANDON, after 3 others", forget);
}

#[test]
fn seeds_notice_a_table_that_forgets_the_lease_on_zones() {
    let forget = Sabotage::Forget("zones");
    assert_noticed("launches in new zones", "SetSubnets took", forget);
}

#[test]
fn seeds_notice_a_table_that_forgets_the_pause() {
    assert_noticed("a pause", "Usher was paused", Sabotage::Forget("pause"));
}

#[test]
fn seeds_notice_when_min_healthy_is_ignored() {
    let ignore = Sabotage::Input(|step| {
        if step.workflow == Workflow::Deregister {
            step.input["min_healthy"] = 0.into();
        }
    });
    assert_noticed("a removal of every member", "min_healthy is", ignore);
}

#[test]
fn seeds_notice_when_a_dry_run_is_taken_for_a_real_one() {
    let ignore =
        Sabotage::Input(|step| drop(step.input.as_object_mut().map(|it| it.remove("dry_run"))));
    assert_noticed("a dry run", "it is a dry run", ignore);
}

#[test]
fn seeds_notice_when_the_mode_is_ignored() {
    let ignore = Sabotage::Answer(|xml| {
        let keys = [">usher:mode<", ">usher:Mode<", ">usher-mode<", ">usher:mdoe<"];
        keys.iter().fold(xml.to_owned(), |xml, key| xml.replace(key, ">note<"))
    });
    assert_noticed("a change of mode", "the tags say to observe", ignore);
}

#[test]
fn seeds_notice_when_drains_are_not_waited_for() {
    assert_noticed("a scale-in", "before the instance had drained", HIDE_DRAINS);
}

#[test]
fn seeds_notice_when_health_is_not_waited_for() {
    let hide = Sabotage::Answer(|xml| {
        xml.replace(">initial<", ">healthy<").replace(">unhealthy<", ">healthy<")
    });
    assert_noticed("a scale-out", "reports it healthy", hide);
}

#[test]
fn seeds_notice_when_alarms_are_lost() {
    assert_noticed("a function that crashes", "no alarm went off", Sabotage::Metrics);
}

#[test]
fn the_invariants_notice_a_roll_that_is_misled() {
    let all_healthy = Sabotage::Answer(|xml| xml.replace(">unhealthy<", ">healthy<"));
    let roll = |at, flags: Value, build: Option<&str>| json!({"at": at, "roll": {"with": flags, "build": build, "takes": "10m"}});
    let flags = json!({"group": "web", "id": "v2", "min_healthy": 3, "grace": 60});
    let good = |at| roll(at, flags.clone(), None);
    let kill = json!({"at": "5m", "kill": {}});
    let break_one = json!({"set_health": {"instance": MEMBERS[3], "fails": "status"}});
    let abort = json!({"at": "10m", "roll": {"with": {"group": "web", "abort": true}}});
    for (sabotage, script, saying) in [
        (HIDE_DRAINS, vec![good("0s")], "which was still on"),
        (all_healthy, vec![break_one, good("30s")], "with 2 healthy instances"),
        (
            all_healthy,
            vec![roll("0s", flags.clone(), Some("unhealthy"))],
            "as released, and it is not",
        ),
        (
            Sabotage::Answer(|xml| xml.replace(">ELB<", ">EC2<")),
            vec![good("0s")],
            "because of a roll",
        ),
        (
            Sabotage::Item("roll", |item| item["done"] = json!([MEMBERS[3]])),
            vec![good("0s"), kill.clone(), good("10m")],
            "as already released, and it is not",
        ),
        (
            Sabotage::Item("roll", |item| item["suspended"] = json!([])),
            vec![good("0s"), kill, abort],
            "is left suspended",
        ),
    ] {
        let scenario = read(
            json!({"title": "A roll", "account": four_members(true, json!({"min": 4})), "script": script}),
        );
        let says_so = |playback: Result<Playback, _>| {
            playback.expect("playable").faults.iter().any(|it| it.contains(saying))
        };
        assert!(
            says_so(scenario.play_sabotaged(sabotage)) && !says_so(scenario.play()),
            "{saying}"
        );
    }
}

#[test]
fn seeds_notice_a_command_that_reads_as_ended_too_soon() {
    let ended = Sabotage::Answer(|json| json.replace("\"InProgress\"", "\"Success\""));
    assert_noticed("commands", "was running", ended);
}

#[test]
fn seeds_notice_a_table_that_forgets_commands() {
    let forget = Sabotage::Item("instance", |item| item["commands"]["last"] = Value::Null);
    let crashes =
        |seed: &Value| seed["about"].as_str().is_some_and(|it| it.contains("random crashes"));
    assert_noticed_where(crashes, "commands", "which had been sent at", forget);
}

#[test]
fn seeds_notice_a_table_that_forgets_that_a_command_is_owed() {
    let forget = Sabotage::Item("instance", |item| item["commands"]["owed"] = Value::Null);
    assert_noticed("commands", "before its command had succeeded", forget);
}

#[test]
fn seeds_notice_a_table_that_forgets_claims_on_volumes() {
    let is_at_risk = |seed: &Value| {
        let mut script = seed["script"].as_array().expect("a script").iter();
        seed["account"]["volumes"][5]["multi_attach"] == true
            && script.any(|it| it["scale_out"]["count"].as_u64() > Some(2))
    };
    assert_noticed_where(is_at_risk, "commands and a pool", ", which i-", Sabotage::Forget("pool"));
}
