//! Volumes, interrupted at every point.

use futures::executor::block_on;
use serde_json::{Value, json};
use usher_scenario::Playback;
use usher_shared::model::{Change, Code, VolumeRecord, Workflow};

use crate::support::play;

const ID: &str = "i-0a1a1a1a";
const WRITES: [&str; 3] = ["CreateVolume", "AttachVolume", "ModifyInstanceAttribute"];

/// One volume, asked for at 10 s by a launch or by `ensure`, with `failures` in the script.
fn play_with(launch: bool, facts: bool, failures: &[Value]) -> Playback {
    let start = match launch {
        true => json!({"at": 10, "scale_out": {"group": "web", "instance": ID}}),
        false => {
            json!({"at": 10, "ensure": {"instance": {"id": ID, "volumes": [{"device": "sdf", "size": 20}]}}})
        }
    };
    let mut script = [failures, &[start]].concat();
    script.sort_by_key(|entry| entry["at"].as_u64());
    play(json!({
        "parameters": ["AllowVolumes"],
        "account": {
            "facts": {
                "running_at_launch_hook": facts,
                "device_aliases_clash": facts,
                "client_token_outlives_volume": facts,
            },
            "groups": [{"name": "web", "propagate_tags": true, "tags": {
                "usher:managed-by": "usher",
                "usher:volume:sdf": "size=20",
                "usher:on-volume-failure": "abandon",
            }}],
            "instances": if launch { json!([]) } else { json!([{"id": ID, "group": "web"}]) },
        },
        "script": script,
    }))
}

fn records(played: &Playback) -> Vec<VolumeRecord> {
    let all = block_on(played.store.all(VolumeRecord::PARTITION)).expect("readable");
    all.into_iter().map(|(_, record)| record).collect()
}

fn assert_one_volume_that_is_deleted_on_termination(failures: &[Value]) {
    for (launch, facts) in [(true, true), (true, false), (false, true), (false, false)] {
        let played = play_with(launch, facts, failures);
        let case = format!("launch {launch}, facts {facts}, {}", json!(failures));
        let volumes = played.account.volumes.iter();
        let [(id, volume)] = volumes.collect::<Vec<_>>()[..] else {
            panic!("{case}: {:?}", played.account.volumes)
        };
        assert_eq!(
            (volume.instance.as_deref(), volume.delete_on_termination),
            (Some(ID), true),
            "{case}"
        );

        // With stale reads, the `running` event starts a registration too, which is then skipped.
        let mut reports = played.executions.iter().map(|execution| &execution.report);
        let workflow = if launch { Workflow::Launch } else { Workflow::Ensure };
        let report = reports.find(|report| report.operation == workflow).expect("it ran");
        let device = || "/dev/sdf".to_owned();
        assert_eq!((&report.error, &report.warnings), (&None, &vec![]), "{case}");
        let changes = [
            Change::VolumeCreated { device: device() },
            Change::VolumeAttached { device: device(), volume: Some(id.clone()) },
            Change::DeleteOnTerminationSet { device: device(), to: true },
        ];
        assert_eq!(report.changes, changes, "{case}");
        let records: Vec<_> =
            records(&played).into_iter().map(|it| (it.volume, it.handed_over)).collect();
        assert_eq!(records, [(Some(id.clone()), true)], "{case}");
    }
}

fn with_and_without_stale_reads(failure: &Value) {
    assert_one_volume_that_is_deleted_on_termination(std::slice::from_ref(failure));
    assert_one_volume_that_is_deleted_on_termination(&[
        json!({"at": 0, "stale_reads": {"for": 70, "lag": 8}}),
        failure.clone(),
    ]);
}

/// When each call of an undisturbed run is made, and what it is.
fn calls() -> std::collections::BTreeSet<(u64, String)> {
    let calls =
        [true, false].into_iter().flat_map(|launch| play_with(launch, launch, &[]).played.calls);
    let ours = calls.filter(|call| call.caller == "attach-volumes");
    ours.map(|call| (call.at.as_secs(), call.action)).collect()
}

#[test]
fn a_lost_reply_to_any_call_ends_with_one_volume_that_is_deleted_on_termination() {
    let calls = calls();
    assert!(WRITES.iter().all(|write| calls.iter().any(|(_, action)| action == write)));
    for (at, action) in calls {
        let fault =
            json!({"kind": "lost_reply", "caller": "attach-volumes", "action": action, "times": 1});
        with_and_without_stale_reads(&json!({"at": at, "fault": fault}));
    }
}

#[test]
fn a_crash_after_any_invocation_ends_with_one_volume_that_is_deleted_on_termination() {
    let times: std::collections::BTreeSet<u64> = calls().into_iter().map(|(at, _)| at).collect();
    for at in times {
        let crash = json!({"function": "attach-volumes", "times": 1, "after_working": true});
        with_and_without_stale_reads(&json!({"at": at, "crash": crash}));
    }
}

#[test]
fn a_failure_of_ushers_own_holds_the_instance_and_never_abandons_it() {
    let fault = |kind, action| json!({"fault": {"kind": kind, "action": action}});
    let mut cases = vec![
        (json!({"crash": {"function": "attach-volumes"}}), Code::Internal),
        (fault("unavailable", "CreateVolume"), Code::AwsUnavailable),
        (fault("ignored", "ModifyInstanceAttribute"), Code::NotApplied),
    ];
    cases.extend(WRITES.map(|write| (fault("denied", write), Code::AccessDenied)));
    for (failure, code) in cases {
        let played = play_with(true, true, std::slice::from_ref(&failure));
        let error = played.executions[0].report.error.as_ref();
        assert_eq!(error.map(|error| error.code), Some(code), "{failure}");
        assert_eq!(
            played.account.instances[ID].lifecycle.as_deref(),
            Some("InService"),
            "{failure}"
        );
        assert!(played.records[0].1.hold.is_some(), "{failure}");
    }
}

#[test]
fn a_volume_whose_instance_dies_first_is_on_record_as_not_handed_over() {
    let played = play_with(true, true, &[json!({"at": 16, "terminate": {"instance": ID}})]);
    let [record] = &records(&played)[..] else { panic!("{:?}", records(&played)) };
    assert_eq!((record.instance.as_str(), record.keep, record.handed_over), (ID, false, false));
    let tokens: Vec<_> =
        played.account.volumes.values().map(|it| &it.tags["usher:client-token"]).collect();
    assert_eq!(tokens, [&record.client_token]);
}

#[test]
fn a_failure_names_the_volume_that_it_leaves_behind() {
    let fault = |kind, action| json!({"at": 0, "fault": {"kind": kind, "action": action}});
    for launch in [true, false] {
        for failure in [
            fault("denied", "AttachVolume"),
            fault("unavailable", "AttachVolume"),
            fault("ignored", "ModifyInstanceAttribute"),
        ] {
            let played = play_with(launch, true, std::slice::from_ref(&failure));
            let id = played.account.volumes.keys().next().expect("a volume");
            let error = played.executions[0].report.error.as_ref().expect("a failure");
            let expected = format!("; {id}, for /dev/sdf, is left unfinished");
            assert!(error.message.ends_with(&expected), "{failure}: {}", error.message);
        }
    }
}
