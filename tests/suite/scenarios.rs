//! Every scenario file as a test of its own name, through the real steps and the real SDK. It must
//! end as it says, and a second run must change nothing.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use usher_scenario::{ScenarioFile, built_in};
use usher_sim::FactSwitches;

/// A scenario file, which is played once however many tests ask about it.
pub(crate) struct File {
    path: &'static str,
    outcome: OnceLock<Outcome>,
}

pub(crate) struct Outcome {
    problems: Vec<String>,
    /// Each function with each action that it called, as IAM names them.
    pub calls: BTreeSet<(String, String)>,
}

impl File {
    fn read(&self) -> ScenarioFile {
        let source = std::fs::read(crate::in_repository(self.path)).expect(self.path);
        ScenarioFile::read(&source).expect(self.path)
    }

    pub(crate) fn outcome(&self) -> &Outcome {
        self.outcome.get_or_init(|| {
            let scenario = self.read();
            let playback = scenario.play().expect(self.path);
            let (problems, played) = (scenario.unmet(&playback), playback.played);
            let calls = played.calls.iter().map(|call| (call.caller.clone(), call.iam_action()));
            Outcome { problems, calls: calls.chain(played.other_calls).collect() }
        })
    }
}

macro_rules! scenarios {
    ($($name:ident: $path:literal,)*) => {
        pub(crate) static FILES: [File; [$($path),*].len()] =
            [$(File { path: $path, outcome: OnceLock::new() }),*];
        $(
            #[test]
            fn $name() {
                let file = FILES.iter().find(|file| file.path == $path).expect("listed above");
                assert_none(&file.outcome().problems);
            }
        )*
    };
}

include!(concat!(env!("OUT_DIR"), "/scenarios.rs"));

fn scenario(name: &str) -> ScenarioFile {
    ScenarioFile::read(built_in(name).expect("a built-in scenario")).expect("a valid scenario")
}

fn problems(scenario: &ScenarioFile) -> Vec<String> {
    scenario.play().map_or_else(|failure| vec![failure.to_string()], |it| scenario.unmet(&it))
}

fn assert_none(problems: &[String]) {
    assert!(problems.is_empty(), "\n{}\n", problems.join("\n"));
}

/// Whether the scenario says what must come of it. A limit on calls or on time does not, since
/// doing nothing keeps to it. A seed is held to the further invariants for seeds instead.
fn states_a_result(scenario: &ScenarioFile) -> bool {
    let expect = &scenario.expect;
    let states_account = !expect.balancers.is_empty()
        || !expect.healthy.is_empty()
        || !expect.zones.is_empty()
        || !expect.instances.is_empty()
        || !expect.sizes.is_empty()
        || !expect.health_check_types.is_empty()
        || expect.volumes.is_some()
        || expect.timed_out_hooks.is_some()
        || expect.failed_requests.is_some();
    let states_work = expect.reports.is_some()
        || expect.rollouts.is_some()
        || expect.writes.is_some()
        || expect.alarms.is_some()
        || !expect.held.is_empty()
        || !expect.rejected.is_empty();
    states_account || states_work || scenario.seed.is_some()
}

#[test]
fn every_scenario_states_a_result() {
    let silent = FILES.iter().filter(|file| !states_a_result(&file.read()));
    assert_eq!(silent.map(|file| file.path).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_limit_alone_is_not_a_result() {
    let expecting = |expect: &str| {
        let source = format!("{{title: test, account: {{}}, expect: {expect}}}");
        states_a_result(&ScenarioFile::read(source.as_bytes()).expect("valid"))
    };
    assert!(!expecting("{elb_calls: 10, done_within: 1m}"));
    assert!(expecting("{elb_calls: 10, writes: []}"));
}

#[test]
fn the_end_state_is_the_same_on_both_sides_of_each_unconfirmed_fact() {
    let mut found = Vec::new();
    for name in ["tour", "new-zone", "by-hand", "stop-and-start", "warm-pool", "spot"] {
        for seed in 0..6 {
            let mut scenario = scenario(name);
            scenario.account.facts = FactSwitches::from_seed(seed);
            // Which executions run, and for how long, does depend on the facts.
            scenario.expect.reports = None;
            found.extend(
                problems(&scenario)
                    .iter()
                    .map(|problem| format!("{name}, facts {seed}: {problem}")),
            );
        }
    }
    assert_none(&found);
}

#[test]
fn a_scenario_that_ends_otherwise_says_how() {
    let source = String::from_utf8_lossy(built_in("zone-off").expect("built in"))
        .replace("enable-zone: false", "enable-zone: true");
    let found = problems(&ScenarioFile::read(source.as_bytes()).expect("valid")).join("\n");
    assert!(found.contains("should fail with ZoneNotEnabled, but it succeeded"), "{found}");
    assert!(found.contains("the writes should be "), "{found}");
}

#[test]
fn the_second_run_notices_work_that_the_first_left_undone() {
    let source = String::from_utf8_lossy(built_in("crashed-step").expect("built in"))
        .replace("function: register", "function: register, times: 3");
    let found = problems(&ScenarioFile::read(source.as_bytes()).expect("valid"));
    assert_eq!(found[0], "running it all again wrote RegisterTargets web i-0a1a1a1a:80");
}

#[test]
fn a_hook_is_released_whichever_step_crashes() {
    for function in [
        "resolve",
        "attach-volumes",
        "enable-zone",
        "register",
        "deregister",
        "verify-health-check",
        "report",
    ] {
        let source = String::from_utf8_lossy(built_in("tour").expect("built in"));
        // A pipeline whose removal has failed does not go on to restart the instance.
        let source = source.replace(", fails: status", "");
        // A stage with nothing to do is skipped.
        let source = match function {
            "attach-volumes" => {
                source.replace("usher:grace: 3m", "usher:volume:sdf: size=10")
                    + "parameters: [AllowVolumes]\n"
            }
            "verify-health-check" => source.replace(
                "target_groups: [web]",
                "target_groups: [web]\n      health_check_type: EC2",
            ),
            _ => source,
        };
        let source =
            source.replace("script:\n", &format!("script:\n  - crash: {{function: {function}}}\n"));
        let played =
            ScenarioFile::read(source.as_bytes()).expect("valid").play().expect("playable");
        assert_eq!(
            (&played.account.open_hooks, &played.account.timed_out_hooks),
            (&vec![], &vec![]),
            "{function}"
        );
        let reports = || played.executions.iter().map(|execution| &execution.report);
        let says_so = |text: String| text.contains("step crashed");
        assert!(reports().any(|report| says_so(format!("{report:?}"))), "{function}");
        if function == "verify-health-check" {
            assert_eq!(reports().next().map(|report| report.exit_code()), Some(0));
        }
    }
}

#[test]
fn a_rate_that_cannot_limit_anything_is_refused() {
    let source = "{title: test, account: {}, platform: {transitions: {burst: 1, per_second: -1}}}";
    let refusal = ScenarioFile::read(source.as_bytes()).err().expect("a refusal");
    assert_eq!(refusal.message, "platform.transitions.per_second: must be above 0");
}

#[test]
fn a_misspelt_action_gets_a_suggestion_and_a_bad_field_its_own_error() {
    for (entry, expected) in [
        ("regster: {}", "did you mean register?"),
        ("scale_ot: {}", "did you mean scale_out?"),
        // `events` is an action of the account, and one letter from Usher's `event`.
        ("events: {kind: drop, tims: 1}", "did you mean times?"),
    ] {
        let source = format!("{{title: test, account: {{}}, script: [{{{entry}}}]}}");
        let refusal = ScenarioFile::read(source.as_bytes()).err().expect("a refusal");
        assert!(refusal.message.contains(expected), "{entry}: {}", refusal.message);
    }
}
