//! What the player itself does: AWS's limits, redrives, counting requests, and saying what is wrong.

use usher_scenario::{FUNCTION_TIMEOUT, Playback, Sabotage, ScenarioFile};
use usher_shared::execution::Branch;
use usher_shared::model::{Code, Outcome};

use crate::support::{built_in, read};

const ACCOUNT: &str = "
title: test
account:
  load_balancers: [{name: public}]
  target_groups:
    - {name: web, load_balancer: public, draining: 1m, targets: [i-0a1a1a1a, i-0b2b2b2b],
       tags: {usher:managed-by: usher, usher:members: any}}
  groups: [{name: web, tags: {usher:managed-by: usher, usher:balancers: web}}]
  instances: [{id: i-0a1a1a1a, group: web}, {id: i-0b2b2b2b, group: web}]
";

const SCALE_IN: &str = "script: [{scale_in: {group: web, instance: i-0a1a1a1a}}]";

fn scenario(rest: &str) -> ScenarioFile {
    read(format!("{ACCOUNT}{rest}"))
}

fn unmet(rest: &str) -> Vec<String> {
    let scenario = scenario(rest);
    scenario.unmet(&scenario.play().expect("playable"))
}

fn assert_breach(sabotage: Sabotage, saying: &str) -> Playback {
    let scenario = scenario(SCALE_IN);
    let playback = scenario.play_sabotaged(sabotage).expect("playable");
    let first = scenario.unmet(&playback).remove(0);
    assert!(first.starts_with("terminate i-0a1a1a1a (started 0:00:00) broke a limit"), "{first}");
    assert!(first.contains(saying), "{first}");
    playback
}

#[test]
fn too_large_a_state_fails_each_step_and_the_hook_is_still_completed() {
    let inflate = Sabotage::Output(|step| step.why = Some("x".repeat(256 * 1024)));
    let playback = assert_breach(inflate, "bytes, and the limit is 262144");
    assert_eq!(playback.account.timed_out_hooks, []);
    assert_eq!(playback.executions[0].report.outcome, Outcome::Failed);
}

#[test]
fn too_long_a_cause_fails_the_scenario() {
    let inflate = Sabotage::Output(|step| {
        if let Some(report) = &mut step.report {
            report.error = Some(Code::Rejected.because("it failed", "Try again."));
            report.reason = Some("x".repeat(32_768));
        }
    });
    assert_breach(inflate, "characters, and the limit is 32768");
}

#[test]
fn too_long_a_history_ends_the_execution() {
    let scenario = scenario("script: [{register: {}}]");
    let never_end = Sabotage::Output(|step| (step.next, step.seconds) = (Branch::Wait, 1));
    let playback = scenario.play_sabotaged(never_end).expect("playable");
    assert!(playback.faults[0].ends_with("its history reached the limit of 25000 events"));
    // A Task, a Choice and a Wait add nine events.
    assert_eq!(playback.executions[0].ended.as_secs(), 25_000 / 9);
}

#[test]
fn a_function_is_ended_at_its_timeout() {
    let problems =
        unmet("platform: {table_ms: 40000}\nscript: [{terminate: {instance: i-0a1a1a1a}}]");
    assert_eq!(
        problems[0],
        "at 0:00:30, Lambda ended the on-state-change function at its timeout of 30s"
    );
}

#[test]
fn the_functions_timeout_is_the_templates() {
    let template = std::fs::read_to_string(crate::in_repository("infra/template.yaml"));
    let template = template.expect("the template");
    let timeouts: Vec<&str> =
        template.lines().filter_map(|line| line.trim().strip_prefix("Timeout: ")).collect();
    assert_eq!(timeouts, [FUNCTION_TIMEOUT.as_secs().to_string()]);
}

#[test]
fn a_redrive_goes_on_from_where_the_execution_was_stopped() {
    let scenario = scenario(
        "script:
  - deregister: {instance_id: i-0a1a1a1a}
  - {at: 20s, abort: {instance: i-0a1a1a1a}}
  - {at: 30s, redrive: {instance: i-0a1a1a1a}}
  - {at: 5m, redrive: {instance: i-0a1a1a1a}}
expect:
  reports: [{operation: deregister, error: Interrupted}, {operation: deregister, changed: true}]
  writes: ['DeregisterTargets web i-0a1a1a1a:80']
  held: [i-0a1a1a1a]",
    );
    let playback = scenario.play().expect("playable");
    assert_eq!(scenario.unmet(&playback), [""; 0]);
    let [stopped, redriven] = [0, 1].map(|index| &playback.executions[index]);
    assert_eq!(stopped.report.execution, redriven.report.execution);
    assert_eq!(redriven.report.outcome, Outcome::Succeeded);
}

#[test]
fn failed_requests_are_expected_in_all_or_by_cause() {
    let script = "script: [{pause: {}}, {at: 1m, scale_in: {group: web, instance: i-0a1a1a1a}}]";
    let traffic = scenario(script).play().expect("playable").traffic;
    let expecting = |count: &str| unmet(&format!("{script}\nexpect: {{failed_requests: {count}}}"));
    assert_eq!(expecting(&traffic.failed.to_string()), [""; 0]);
    assert_eq!(expecting(&serde_json::json!(traffic.failed_by_cause()).to_string()), [""; 0]);
    assert!(
        expecting("0")[0]
            .starts_with(&format!("0 requests should fail, but {} did; ", traffic.failed))
    );
    let by_cause = expecting("{no_target: 1}");
    assert_eq!(by_cause[0], "1 request should fail with no target, but 0 did");
    assert!(by_cause[1].starts_with("0 requests should fail at a dead target, but "));
}

#[test]
fn an_unknown_cause_of_failed_requests_is_refused() {
    let source = format!("{ACCOUNT}expect: {{failed_requests: {{cutoff: 1}}}}");
    let refusal = ScenarioFile::read(source.as_bytes()).err().expect("a refusal").message;
    assert!(
        refusal.starts_with("expect.failed_requests: ") && refusal.contains("cut_off"),
        "{refusal}"
    );
}

#[test]
fn the_tour_fails_requests_only_without_usher() {
    let tour = read(built_in("tour"));
    let playback = tour.play().expect("playable");
    let alone = tour.play_without_usher(&playback).expect("playable");
    assert_eq!((playback.traffic.failed, playback.traffic.sent), (0, alone.traffic.sent));
    assert!(alone.traffic.failed > 0);
}

#[test]
fn each_unmet_expectation_is_a_sentence() {
    let problems = unmet(&format!(
        "{SCALE_IN}
expect:
  reports: [{{operation: terminate, error: TimedOut, changed: false, warnings: [Forced], takes: [1, 2]}}]
  writes: []
  alarms: [FailedWorkflows]
  balancers: {{tg/web: {{}}, tg/api: {{}}}}
  healthy: {{tg/web: 2}}
  zones: {{public: [eu-west-1a]}}
  instances: {{i-0a1a1a1a: InService}}
  sizes: {{web: [0, 2, 10]}}
  health_check_types: {{web: ELB}}
  volumes: [unattached 8GiB gp3]
  held: [i-0a1a1a1a]
  rejected: [bad]
  timed_out_hooks: 1
  elb_calls: 0
  done_within: 1"
    ));
    let text = problems.join("\n");
    assert_eq!(problems.len(), 19, "{text}");
    assert!(problems.iter().all(|it| it.contains(" should ") && it.contains(", but ")), "{text}");
    assert!(!["Some(", "None", "[", "{", "\""].iter().any(|debug| text.contains(debug)), "{text}");
    assert_eq!(
        problems[0],
        "report 1 (terminate i-0a1a1a1a) should fail with TimedOut, but it succeeded"
    );
}

#[test]
fn a_failed_request_is_unexpected_unless_listed_and_is_not_repeated() {
    let script = "script:
  - fault: {kind: denied, action: DeregisterTargets, times: 1}
  - deregister: {instance_id: i-0a1a1a1a}";
    let listed =
        format!("{script}\nexpect: {{reports: [{{operation: deregister, error: AccessDenied}}]}}");
    for (source, unexpected) in [(script, 1), (&listed, 0)] {
        let scenario = scenario(source);
        let playback = scenario.play().expect("playable");
        assert_eq!(scenario.unmet(&playback), [""; 0]);
        assert_eq!(scenario.unexpected_failures(&playback).len(), unexpected);
    }
}
