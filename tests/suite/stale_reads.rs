//! AWS answers a read with what was true some seconds ago.

use serde_json::{Value, json};
use usher_shared::model::Code;

use crate::support::{B, C, built_in, member_and_standalone, play, read};

fn random_stale_reads(seed: u64) -> Value {
    json!({"chaos": {"seed": seed, "stale_read": 0.4, "max_lag": 20, "for": 600}})
}

#[test]
fn a_start_is_believed_over_a_stale_read() {
    play(json!({
        "account": member_and_standalone("web"),
        "script": [
            {"stop": {"instance": B}},
            {"at": 300, "stale_reads": {"for": 120, "lag": 40}},
            {"start": {"instance": B}},
        ],
        "expect": {
            "alarms": [],
            "balancers": {"tg/web": {"i-0a1a1a1a:80": "healthy", "i-0b2b2b2b:80": "healthy"}},
        },
    }));
}

#[test]
fn an_instance_that_ec2_shows_only_later_is_still_registered() {
    play(json!({
        "account": member_and_standalone("web"),
        "script": [{"scale_out": {"group": "web", "instance": C, "visible_after": 25}}],
        "expect": {
            "alarms": [],
            "writes": [
                "RegisterTargets web i-0c3c3c3c:80",
                "CompleteLifecycleAction usher-launch i-0c3c3c3c CONTINUE",
            ],
        },
    }));
}

#[test]
fn a_member_that_its_group_does_not_list_yet_is_not_taken_for_a_standalone_instance() {
    let mut account = member_and_standalone("web");
    account["groups"][0]["target_groups"] = json!(["web"]);
    account["groups"][0]["health_check_type"] = "EC2".into();
    account["groups"][0]["propagate_tags"] = true.into();
    account["groups"][0]["hooks"] = json!([{"name": "deploy", "on": "launch"}]);
    let mut waited = 0;
    for seed in 0..12 {
        let script = json!([
            random_stale_reads(seed),
            {"at": 60, "scale_out": {"group": "web", "instance": C}},
            {"at": 61, "deregister": {"instance_id": C, "dry_run": true}},
        ]);
        let played = play(json!({"account": account, "script": script, "expect": {}}));
        let removal = played.executions.iter().find(|it| it.report.dry_run).expect("the removal");
        match removal.report.error.as_ref().map(|error| error.code) {
            Some(Code::StandbyRefused) => waited += u32::from(removal.ended > removal.started),
            // Only a member that waits on a launch hook has its attached balancers left alone.
            None => {
                let warnings = &removal.report.warnings;
                let left_to_launch = warnings.iter().any(|warning| {
                    warning.message.contains("cannot keep Auto Scaling from registering it")
                });
                assert!(left_to_launch, "seed {seed}: {warnings:?}");
                waited += u32::from(removal.ended > removal.started);
            }
            // EC2's answer was stale too.
            Some(Code::InstanceNotFound) => {}
            other => panic!("seed {seed}: {other:?}"),
        }
    }
    assert!(waited > 0, "no seed made the removal wait for the group to list the instance");
}

#[test]
fn a_stale_read_under_the_lease_does_not_drop_a_zone() {
    let (before, after) = built_in("two-new-zones")
        .split_once("stale_reads: {for: 10m, lag: 5s}")
        .expect("the script entry that this test replaces");
    for seed in 0..20 {
        let mut scenario = read(format!("{before}{}{after}", random_stale_reads(seed)));
        scenario.expect.reports = None;
        let played = scenario.play().expect("playable");
        assert_eq!(scenario.unmet(&played), [""; 0], "{seed}");
        // The end state alone would hide a zone that was dropped and then added again.
        let sent = played.writes().into_iter().filter(|write| write.starts_with("SetSubnets"));
        let sizes: Vec<usize> = sent.map(|write| write.matches("subnet-").count()).collect();
        assert_eq!(sizes, [3, 4], "{seed}");
    }
}
