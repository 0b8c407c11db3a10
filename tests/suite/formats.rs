//! What earlier versions stored must still open whole. The samples in `formats/` are never
//! rewritten: a change of format adds a folder beside them.

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use aws_smithy_async::time::StaticTimeSource;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use usher_scenario::{Scenario, all_built_in, built_in, play};
use usher_shared::aws::{Aws, offline_config};
use usher_shared::model::{
    Abandons, CachedRead, HealthPart, HistoryEntry, InstanceItem, InstanceRecord, Pauses,
    RecentlyListed, Reservations, Stack, SweepCursor, VolumeRecord, Workflow, WriteLog, ZoneRecord,
};
use usher_shared::run::Run;
use usher_shared::steps::Context;
use usher_shared::store::Store;
use usher_shared::workflow::{Function, Host, StepInput, StepOutput, invoke, rows, run_locally};
use usher_sim::TokioClock;

type Samples = BTreeMap<String, Value>;

/// The samples of one kind from every format.
fn samples(kind: &str) -> Vec<(String, Value)> {
    let folders =
        std::fs::read_dir(crate::in_repository("tests/suite/formats")).expect("the samples");
    let read = |folder: std::io::Result<std::fs::DirEntry>| {
        let text =
            std::fs::read_to_string(folder.expect("a folder").path().join(format!("{kind}.json")))
                .expect("a file");
        serde_json::from_str::<Samples>(&text).expect("JSON")
    };
    folders.flat_map(read).collect()
}

/// Whether `now` has everything that `then` had. It may have more.
fn keeps(now: &Value, then: &Value) -> bool {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => {
            then.iter().all(|(key, then)| now.get(key).is_some_and(|now| keeps(now, then)))
        }
        (Value::Array(now), Value::Array(then)) => {
            now.len() == then.len() && now.iter().zip(then).all(|(now, then)| keeps(now, then))
        }
        _ => now == then,
    }
}

fn assert_opens<T: Serialize + DeserializeOwned>(name: &str, sample: &Value) {
    let opened: T =
        serde_json::from_value(sample.clone()).unwrap_or_else(|cause| panic!("{name}: {cause}"));
    assert!(keeps(&json!(opened), sample), "{name} lost something");
}

#[test]
fn every_stored_item_opens_whole() {
    let items = samples("items");
    assert!(items.len() >= 9);
    for (name, sample) in &items {
        let open = match name.split(' ').next().expect("a kind") {
            "abandons" => assert_opens::<Abandons>,
            "health" => assert_opens::<HealthPart>,
            "history" => assert_opens::<HistoryEntry>,
            "instance" => assert_opens::<InstanceItem>,
            "journal" => assert_opens::<WriteLog>,
            "pause" => assert_opens::<Pauses>,
            "reading" => assert_opens::<CachedRead>,
            "sightings" => assert_opens::<RecentlyListed>,
            "reservations" => assert_opens::<Reservations>,
            "sweep" => assert_opens::<SweepCursor>,
            "volume" => assert_opens::<VolumeRecord>,
            "zones" => assert_opens::<ZoneRecord>,
            other => panic!("nothing reads {other} any more"),
        };
        open(name, sample);
        if name.starts_with("instance") && sample.get("holds").or(sample.get("lifts")).is_none() {
            assert_opens::<InstanceRecord>(name, sample);
        }
    }
}

#[test]
fn the_state_of_every_stage_has_a_sample_and_opens_whole() {
    let states = samples("states");
    for (workflow, row) in Workflow::ALL
        .into_iter()
        .flat_map(|workflow| rows(workflow).iter().map(move |row| (workflow, row)))
    {
        let name = format!("{workflow} {}", row.stage);
        assert!(states.iter().any(|(sampled, _)| *sampled == name), "{name} has no sample");
    }
    states.iter().for_each(|(name, sample)| assert_opens::<Run>(name, sample));
}

/// Hands the first stage's successor a stored state, as an upgrade in mid-wait does.
struct Upgraded(Context, Value);

#[async_trait]
impl Host for Upgraded {
    async fn invoke(&self, function: Function, input: StepInput) -> Result<StepOutput, String> {
        if function == Function::Resolve {
            return Ok(serde_json::from_value(
                json!({"next": "done", "seconds": 0, "run": self.1}),
            )
            .expect("a state"));
        }
        Ok(invoke(&self.0, function.step(), input).await)
    }
}

#[tokio::test(start_paused = true)]
async fn a_drain_that_an_earlier_version_began_is_finished() {
    let drains: Vec<Value> = samples("states")
        .into_iter()
        .filter(|(name, _)| name == "long-drain")
        .map(|(_, state)| state)
        .collect();
    assert!(!drains.is_empty());
    for state in drains {
        let scenario = Scenario::read(built_in("long-drain").expect("built in")).expect("valid");
        let sim = scenario
            .open_account(chrono::DateTime::UNIX_EPOCH, Arc::new(TokioClock::start()))
            .expect("an account");
        tokio::time::sleep(std::time::Duration::from_secs(1)).await;
        let removal = json!({"remove_target": {"balancer": "web", "instance": "i-0a1a1a1a"}});
        sim.apply(&serde_json::from_value(removal).expect("an action"))
            .expect("a registered target");
        let config = offline_config(
            &sim.region(),
            "upgraded",
            sim.http_client(),
            StaticTimeSource::from_secs(0),
        );
        let cx = Context {
            aws: Aws::without_retries(&config),
            store: Store::in_memory(),
            stack: Some(Stack::default()),
            features: Vec::new(),
        };

        let report =
            run_locally(&Upgraded(cx, state), Workflow::Terminate, "upgraded", &Value::Null).await;
        assert_eq!(
            (report.exit_code(), report.changed, report.hook.map(|hook| hook.released)),
            (0, true, Some(true))
        );
        assert_eq!(sim.snapshot().timed_out_hooks, []);
    }
}

#[test]
#[ignore = "writes the samples of a new format into the folder that USHER_FORMAT names"]
fn write_samples() {
    let folder = crate::in_repository(&format!(
        "tests/suite/formats/{}",
        std::env::var("USHER_FORMAT").expect("USHER_FORMAT")
    ));
    std::fs::create_dir(&folder).expect("a folder that does not exist yet");
    let (mut items, mut states) = (Samples::new(), Samples::new());
    // The longest of a kind has the most fields filled in.
    let keep = |samples: &mut Samples, name: String, sample: &Value| {
        let kept = samples.entry(name).or_default();
        if sample.to_string().len() > kept.to_string().len() {
            kept.clone_from(sample);
        }
    };
    let broken_release = &include_bytes!("../scenarios/broken-release.yaml")[..];
    let sources = all_built_in().chain([("broken-release", broken_release)]);
    for (name, source) in sources.filter(|(name, _)| *name != "storm") {
        let played = play(&Scenario::read(source).expect("valid")).expect("playable");
        for (kind, body) in &played.stored {
            let body: Value = serde_json::from_str(body).expect("JSON");
            // The sweep's progress is private, so its sample is in its own tests.
            if body.get("position").is_some() {
                continue;
            }
            let held = if body["hold"].is_object() { " held" } else { "" };
            keep(&mut items, format!("{kind}{held}"), &body);
        }
        for (stage, run) in &played.states {
            keep(&mut states, stage.clone(), &json!(run));
        }
        if name == "long-drain" {
            states.insert(name.into(), json!(played.states["terminate Deregister"]));
        }
    }
    for (kind, samples) in [("items", items), ("states", states)] {
        let lines: Vec<String> =
            samples.iter().map(|(name, sample)| format!("{}: {sample}", json!(name))).collect();
        std::fs::write(
            folder.join(format!("{kind}.json")),
            format!("{{\n{}\n}}\n", lines.join(",\n")),
        )
        .expect("a writable folder");
    }
}
