//! What earlier versions stored must still open whole. The samples in `formats/` are never
//! rewritten: a change of format adds a folder beside them. `upgrades` goes further, and finishes
//! executions that those versions began.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use usher_scenario::{ScenarioFile, all_built_in};
use usher_shared::execution::{Route, State, routes};
use usher_shared::model::{
    Abandons, CachedRead, HealthPart, HistoryEntry, InstanceItem, InstanceRecord, Pauses,
    RecentlyListed, Reservations, RollRecord, SweepCursor, VolumeRecord, Workflow, WriteLog,
    ZoneRecord,
};

type Samples = BTreeMap<String, Value>;

/// One for each format, oldest first.
pub(crate) fn folders() -> Vec<PathBuf> {
    let entries = std::fs::read_dir(crate::in_repository("tests/suite/formats"));
    let mut folders: Vec<PathBuf> =
        entries.expect("the samples").map(|entry| entry.expect("a folder").path()).collect();
    folders.sort();
    assert!(folders.iter().any(|folder| folder.ends_with("1")), "the first format is missing");
    folders
}

fn read(folder: &Path, kind: &str) -> Samples {
    let text = std::fs::read_to_string(folder.join(format!("{kind}.json"))).expect(kind);
    let samples: Samples = serde_json::from_str(&text).expect("JSON");
    assert!(!samples.is_empty(), "{} has no {kind}", folder.display());
    samples
}

/// The samples of one kind from every format.
fn samples(kind: &str) -> Vec<(String, Value)> {
    folders().iter().flat_map(|folder| read(folder, kind)).collect()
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
            "roll" => assert_opens::<RollRecord>,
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
fn every_stored_state_opens_whole() {
    for (name, sample) in &samples("states") {
        assert_opens::<State>(name, sample);
    }
}

/// A stage that was added later has no stored state, so it needs no sample.
#[test]
fn each_format_has_a_state_for_every_stage_of_its_release() {
    for folder in folders() {
        let states = read(&folder, "states");
        for stage in read(&folder, "stages").keys() {
            assert!(states.contains_key(stage), "{} has no state for {stage}", folder.display());
        }
    }
}

/// A running execution keeps the state machine that it began with, and that names both.
#[test]
fn every_released_stage_is_still_run_by_the_same_function() {
    let today = stages();
    for (stage, function) in samples("stages") {
        assert_eq!(today.get(&stage), Some(&function), "{stage}");
    }
}

/// The function of each stage of each workflow.
fn stages() -> Samples {
    let of = |workflow| {
        let entry = move |route: &Route| {
            (format!("{workflow} {}", route.stage), route.function.name().into())
        };
        routes(workflow).iter().map(entry)
    };
    Workflow::ALL.into_iter().flat_map(of).collect()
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
    for (_, source) in sources.filter(|(name, _)| *name != "storm") {
        let played = ScenarioFile::read(source).expect("valid").play().expect("playable");
        for (kind, body) in &played.stored {
            let body: Value = serde_json::from_str(body).expect("JSON");
            // The sweep's progress is private, so its sample is in its own tests.
            if body.get("position").is_some() {
                continue;
            }
            let held = if body["hold"].is_object() { " held" } else { "" };
            keep(&mut items, format!("{kind}{held}"), &body);
        }
        for (stage, state) in &played.states {
            keep(&mut states, stage.clone(), &json!(State::from(state)));
        }
    }
    crate::upgrades::write_samples(&folder.join("upgrades"));
    for (kind, samples) in [("items", items), ("states", states), ("stages", stages())] {
        let lines: Vec<String> =
            samples.iter().map(|(name, sample)| format!("{}: {sample}", json!(name))).collect();
        std::fs::write(
            folder.join(format!("{kind}.json")),
            format!("{{\n{}\n}}\n", lines.join(",\n")),
        )
        .expect("a writable folder");
    }
}
