use elb_usher::scenario::{Cue, Deed, Scenario, Usage, built_in, play};
use serde_json::json;
use usher_shared::model::{Outcome, Workflow};

#[test]
fn a_built_in_scenario_plays_and_is_judged() {
    let mut scenario = Scenario::read(built_in("long-drain").expect("built in")).expect("valid");
    let played = play(&scenario).expect("playable");
    assert_eq!(scenario.unmet(&played), [""; 0]);
    assert_eq!(played.writes()[0], "DeregisterTargets web i-0a1a1a1a:80");
    assert_eq!(Usage::of(&played).executions, 1);

    scenario.expect.writes = Some(Vec::new());
    assert_eq!(scenario.unmet(&played).len(), 1);
}

#[test]
fn a_script_that_was_built_in_code_plays() {
    let mut scenario = Scenario::read(built_in("long-drain").expect("built in")).expect("valid");
    let request = json!({"instance_id": "i-0b2b2b2b", "balancers": ["web"]});
    scenario.script = vec![Cue {
        at: std::time::Duration::from_secs(5),
        say: None,
        account: None,
        usher: Some(Deed::Register(request)),
    }];
    let played = play(&scenario).expect("playable");
    let [execution] = &played.executions[..] else { panic!("not one execution") };
    let report = &execution.report;
    assert_eq!(
        (report.operation, report.outcome, report.changed),
        (Workflow::Register, Outcome::Succeeded, false)
    );
}

#[test]
fn a_seed_plays() {
    let scenario = Scenario::seeded(3).expect("valid");
    let played = play(&scenario).expect("playable");
    assert!(!played.executions.is_empty());
    assert_eq!(scenario.unmet(&played), [""; 0]);
}
