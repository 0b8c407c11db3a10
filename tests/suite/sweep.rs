//! Scheduled sweeps reach everything in turn, whatever is slow, throttled or broken.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use usher_scenario::{Playback, TimelineEvent};
use usher_shared::metrics::Metric;
use usher_shared::model::{InstanceRecord, Workflow};
use usher_shared::sweep::{ProblemKind, SweepReport};

use crate::support::{play, read};

const INTERVAL: u64 = 300;

fn open() -> Value {
    json!({"usher:managed-by": "usher", "usher:members": "any"})
}

fn group(name: &str, balancers: &str) -> Value {
    json!({"name": name, "tags": {"usher:managed-by": "usher", "usher:balancers": balancers}})
}

fn target_group(name: &str, targets: &[String]) -> Value {
    json!({"name": name, "load_balancer": "public", "targets": targets, "tags": open()})
}

fn ids(from: usize, count: usize) -> Vec<String> {
    (from..from + count).map(|index| format!("i-0{index:07x}")).collect()
}

fn members(group: &str, ids: &[String]) -> Vec<Value> {
    ids.iter().map(|id| json!({"id": id, "group": group})).collect()
}

/// Group `a` is on a Classic ELB and has a warm pool. Group `b` comes after it, and lacks its one
/// member on its target group. So does a standalone instance, which comes later still.
fn small_account() -> Value {
    json!({
        "classic_load_balancers": [{"name": "old", "instances": ["i-0a1a1a1a"], "tags": open()}],
        "target_groups": [target_group("web", &[])],
        "groups": [group("a", "elb/old"), group("b", "tg/web")],
        "instances": [
            {"id": "i-0a1a1a1a", "group": "a"},
            {"id": "i-0a2a2a2a", "group": "a", "lifecycle": "Warmed:Stopped"},
            {"id": "i-0b1b1b1b", "group": "b"},
            {"id": "i-0c1c1c1c", "tags": group("", "tg/web")["tags"]},
        ],
    })
}

/// Plays `first`, and then `count` sweeps on their schedule.
fn swept(account: Value, call_ms: u64, first: Value, count: u64) -> Playback {
    swept_as(json!({}), account, call_ms, first, count)
}

fn swept_as(sweep: Value, mut account: Value, call_ms: u64, first: Value, count: u64) -> Playback {
    account["load_balancers"] = json!([{"name": "public", "tags": open()}]);
    account["limits"] = json!({"elb": true});
    let mut script = first.as_array().cloned().unwrap_or_default();
    script.extend((1..=count).map(|index| json!({"at": index * INTERVAL, "sweep": sweep})));
    let played = play(json!({"account": account, "script": script,
        "platform": {"call_ms": call_ms, "table_ms": 5}}));
    let ends = played.timeline.iter().filter(|entry| matches!(entry.what, TimelineEvent::Swept(_)));
    let lengths: Vec<u64> = ends.map(|entry| entry.at.as_secs() % INTERVAL).collect();
    assert!(lengths.iter().all(|seconds| *seconds < 30), "over the function's time: {lengths:?}");
    assert_eq!(lengths.len() as u64, count);
    played
}

fn sweeps(played: &Playback) -> Vec<&SweepReport> {
    let reports = played.timeline.iter().filter_map(|entry| match &entry.what {
        TimelineEvent::Swept(report) => Some(report),
        _ => None,
    });
    reports.collect()
}

fn repaired(report: &SweepReport) -> Vec<&str> {
    report.actions.iter().map(|action| action.subject.as_str()).collect()
}

fn problems(report: &SweepReport) -> Vec<(ProblemKind, &str)> {
    report.problems.iter().map(|problem| (problem.kind, problem.subject.as_str())).collect()
}

/// The sweeps of the first pass, which must have met no problem.
fn first_pass(played: &Playback) -> Vec<&SweepReport> {
    let mut reports = sweeps(played);
    reports.truncate(reports.iter().position(|report| report.complete).expect("a full pass") + 1);
    assert_eq!(reports.iter().flat_map(|it| problems(it)).collect::<Vec<_>>(), []);
    assert_eq!(played.metrics[&Metric::SweepPasses], 1);
    reports
}

#[test]
fn one_group_with_many_balancers_is_never_throttled_and_takes_several_sweeps() {
    let names: Vec<String> = (0..50).map(|index| format!("t{index:02}")).collect();
    let member = ids(1, 1);
    let mut target_groups: Vec<Value> = names.iter().map(|it| target_group(it, &member)).collect();
    target_groups[49]["targets"] = json!([]);
    let account = json!({"target_groups": target_groups, "instances": members("web", &member),
        "groups": [group("web", &names.join(" "))]});
    let played = swept(account, 0, json!([]), 2);
    let pass = first_pass(&played);
    assert_eq!(pass.iter().map(|it| repaired(it).len()).collect::<Vec<_>>(), [0, 1]);
    let mut before_the_repair = played.calls.iter().take_while(|call| call.caller == "sweep");
    assert!(before_the_repair.all(|call| call.error.as_deref() != Some("Throttling")));
    let reads = played.calls.iter().filter(|call| call.caller == "sweep");
    let health = reads.filter(|call| call.action == "DescribeTargetHealth");
    assert!(health.count() <= 51, "only the balancer in hand may be read twice");
}

#[test]
fn a_large_group_is_resumed_at_the_member_where_the_last_sweep_stopped() {
    let all = ids(1, 450);
    let targets: Vec<String> = all[..449].to_vec();
    let account = json!({"groups": [group("web", "api web")], "instances": members("web", &all),
        "target_groups": [target_group("api", &all), target_group("web", &targets)]});
    let played = swept(account, 1000, json!([]), 4);
    let pass = first_pass(&played);
    assert!(pass.len() > 1);
    assert_eq!(pass.iter().flat_map(|it| repaired(it)).collect::<Vec<_>>(), [&all[449]]);
    assert_eq!(pass.iter().map(|report| report.recorded).sum::<usize>(), 899);
    assert!(played.records.iter().all(|(_, record)| record.memberships.len() == 2));
}

#[test]
fn standalone_instances_are_resumed_on_the_page_where_the_last_sweep_stopped() {
    let all = ids(1, 450);
    let tagged = |id| json!({"id": id, "tags": group("", "tg/web")["tags"]});
    let account = json!({"instances": all.iter().map(tagged).collect::<Vec<_>>(),
        "target_groups": [target_group("web", &all[..449])]});
    let played = swept(account, 3000, json!([]), 4);
    let pass = first_pass(&played);
    assert!(pass.len() > 1);
    assert_eq!(pass.iter().flat_map(|it| repaired(it)).collect::<Vec<_>>(), [&all[449]]);
    assert_eq!(pass.iter().map(|report| report.recorded).sum::<usize>(), 449);
}

#[test]
fn calls_too_slow_for_one_repair_in_a_sweep_still_get_there() {
    let played = swept(small_account(), 4000, json!([]), 9);
    let all: BTreeSet<&str> = first_pass(&played).into_iter().flat_map(repaired).collect();
    assert_eq!(all, ["i-0b1b1b1b", "i-0c1c1c1c"].into());
}

#[test]
fn calls_too_slow_for_any_progress_are_reported_and_not_repeated_for_ever() {
    let played = swept_as(json!({"time_limit": 0}), small_account(), 6000, json!([]), 9);
    assert!(sweeps(&played).iter().all(|report| !report.complete));
    let subjects: BTreeSet<_> =
        sweeps(&played).into_iter().flat_map(problems).map(|it| it.1).collect();
    assert_eq!(subjects, ["the list of groups", "the list of standalone instances"].into());
    assert_eq!([Metric::SweepProblems, Metric::SweepPasses].map(|it| played.metrics[&it]), [1, 0]);
}

#[test]
fn what_fails_for_good_is_reported_and_holds_up_nothing_else() {
    use ProblemKind::{Failed, Postponed};
    for (action, subject) in [("DescribeInstanceHealth", "old"), ("DescribeWarmPool", "a")] {
        for kind in ["denied", "throttle", "unavailable", "cut_off", "not_found"] {
            let fault = json!([{"fault": {"kind": kind, "action": action}}]);
            let played = swept(small_account(), 50, fault, 3);
            let reports = sweeps(&played);
            assert_eq!(repaired(reports[0]), ["i-0b1b1b1b", "i-0c1c1c1c"], "{action} {kind}");
            let at_first = if kind == "denied" { Failed } else { Postponed };
            assert_eq!(
                reports.iter().flat_map(|it| problems(it)).collect::<Vec<_>>(),
                [at_first, at_first, Failed].map(|kind| (kind, subject)),
                "{action} {kind}"
            );
            assert!(reports.iter().all(|report| report.complete));
        }
    }
}

#[test]
fn a_pass_that_could_not_list_the_groups_goes_on_and_does_not_count() {
    let fault =
        json!([{"fault": {"kind": "unavailable", "service": "auto_scaling", "caller": "sweep"}}]);
    let played = swept(small_account(), 50, fault, 3);
    assert_eq!(repaired(sweeps(&played)[0]), ["i-0c1c1c1c"]);
    assert_eq!([Metric::SweepProblems, Metric::SweepPasses].map(|it| played.metrics[&it]), [1, 0]);
}

#[test]
fn an_outage_of_one_service_does_not_use_up_the_time_of_the_others() {
    let names: Vec<String> = (0..30).map(|index| format!("elb/c{index:02}")).collect();
    let mut account = small_account();
    account["groups"][0] = group("a", &names.join(" "));
    let fault = json!([{"fault": {"kind": "unavailable", "service": "elb"}}]);
    let played = swept(account, 50, fault, 1);
    assert_eq!(repaired(sweeps(&played)[0]), ["i-0b1b1b1b", "i-0c1c1c1c"]);
    assert_eq!(sweeps(&played)[0].problems.len(), 30);
}

#[test]
fn with_two_calls_in_five_throttled_everything_is_repaired_and_nobody_is_paged() {
    for seed in 0..5 {
        let chaos = json!([{"chaos": {"seed": seed, "throttle": 0.4}}]);
        let played = swept(small_account(), 50, chaos, 4);
        assert_eq!(played.account.balancers["tg/web"].targets.len(), 2, "seed {seed}");
        let metrics = [Metric::SweepProblems, Metric::SweepPasses].map(|it| played.metrics[&it]);
        assert_eq!(metrics, [0, 1], "seed {seed}");
    }
}

#[test]
fn a_pause_does_not_keep_passes_from_ending() {
    let played = swept(small_account(), 50, json!([{"pause": {}}]), 2);
    assert!(sweeps(&played).iter().all(|report| report.complete && report.actions.is_empty()));
    assert!(played.records.is_empty());
}

#[test]
fn observing_and_a_dry_run_record_nothing() {
    let mut account = small_account();
    account["groups"][0]["tags"]["usher:mode"] = json!("observe");
    let played = swept(account, 0, json!([]), 1);
    assert!(played.records.iter().all(|(id, _)| id != "i-0a1a1a1a"));

    let played = play(json!({"script": [{"sweep": {"dry_run": true}}], "account": {
        "classic_load_balancers": small_account()["classic_load_balancers"],
        "groups": [group("a", "old")], "instances": [{"id": "i-0a1a1a1a", "group": "a"}]}}));
    assert_eq!(sweeps(&played)[0].recorded, 1);
    assert!(played.stored.is_empty(), "{:?}", played.stored);
}

#[test]
fn a_member_from_before_its_groups_volume_tag_is_repaired_by_register() {
    let mut account = small_account();
    account["groups"][1]["tags"]["usher:volume:sdf"] = json!("size=10");
    let played = swept(account, 0, json!([]), 1);
    let started: Vec<_> = played.executions.iter().map(|it| it.report.operation).collect();
    assert_eq!(started, [Workflow::Register; 2]);
}

mod table {
    //! With a table that a test has prepared.

    use std::sync::{Arc, Mutex};

    use async_trait::async_trait;
    use aws_smithy_async::time::StaticTimeSource;
    use usher_shared::aws::executions::Launcher;
    use usher_shared::aws::{Aws, AwsError, offline_config};
    use usher_shared::execution::Context;
    use usher_shared::model::{Queue, Stack, SweepCursor, Time};
    use usher_shared::store::{Key, MemoryTable, Row, Store, Table};
    use usher_shared::sweep::{SWEEP_TIME, Sweep};
    use usher_sim::TokioClock;

    use super::*;

    const START: u64 = 1_800_000_000;

    #[derive(Default)]
    struct Names(Mutex<BTreeSet<String>>);

    #[async_trait]
    impl Launcher for Names {
        async fn start(
            &self,
            _: Workflow,
            name: &str,
            _: &Value,
        ) -> Result<Option<String>, AwsError> {
            Ok(self.0.lock().expect("a lock").insert(name.into()).then(|| name.into()))
        }
    }

    async fn sweep_at(minute: u64, table: &MemoryTable) -> SweepReport {
        let mut account = small_account();
        account["load_balancers"] = json!([{"name": "public", "tags": open()}]);
        let sim = read(json!({"title": "Sweeps", "account": account}))
            .open_account(std::time::UNIX_EPOCH.into(), Arc::new(TokioClock::start()))
            .expect("an account");
        let clock = StaticTimeSource::from_secs(START + minute * 60);
        let config = offline_config(&sim.region(), "sweep", sim.http_client(), clock);
        let (stack, launcher) = (&Stack::default(), &Names::default());
        let cx = &Context {
            aws: Aws::without_retries(&config),
            store: Store::new(table.clone()),
            stack: Some(stack.clone()),
            features: Vec::new(),
        };
        let sweep = Sweep { cx, stack, launcher, dry_run: false, time_limit: Some(SWEEP_TIME) };
        sweep.run().await.expect("a report")
    }

    async fn put(table: &MemoryTable, key: Key, body: Value) {
        let row = Row { key, format: 1, revision: 1, body: body.to_string(), expires: None };
        assert_eq!(table.put(&row, None).await, Ok(true));
    }

    #[tokio::test(start_paused = true)]
    async fn a_queue_that_never_empties_delays_sweeps_once() {
        let table = MemoryTable::default();
        let store = Store::new(table.clone());
        store.take_slot(Queue::RETRIES[0], u64::MAX / 2, Time(START)).await.expect("a slot");
        for (minute, complete) in [(0, false), (5, false), (10, false), (15, true), (20, true)] {
            assert_eq!(sweep_at(minute, &table).await.complete, complete, "at {minute}m");
        }
    }

    #[tokio::test(start_paused = true)]
    async fn an_unreadable_record_is_reported_and_only_its_instance_is_left_alone() {
        let table = MemoryTable::default();
        put(&table, Key::new(InstanceRecord::PARTITION, "i-0b1b1b1b"), json!({"hold": 7})).await;
        let report = sweep_at(0, &table).await;
        assert_eq!(problems(&report), [(ProblemKind::Failed, "i-0b1b1b1b")]);
        assert_eq!(repaired(&report), ["i-0c1c1c1c"]);
    }

    #[tokio::test(start_paused = true)]
    async fn after_an_upgrade_the_pass_begins_anew() {
        let table = MemoryTable::default();
        put(&table, Key::new("sweep", "cursor"), json!(SweepCursor::Volumes(None))).await;
        assert_eq!(repaired(&sweep_at(0, &table).await), ["i-0b1b1b1b", "i-0c1c1c1c"]);
    }
}
