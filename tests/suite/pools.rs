//! Volumes that exist already, and the user's own tags on new ones.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use usher_scenario::Playback;
use usher_shared::model::{Code, Failure};

use crate::support::{A, B, C, MEMBERS, play, workers};

const NEW: &str = "i-0e5e5e5e";
const SPARE: &str = "vol-0e5e5e5e";

fn volume(id: &str, mut fields: Value) -> Value {
    fields["id"] = id.into();
    if fields["tags"].is_null() {
        fields["tags"] = json!({"usher:managed-by": "usher", "usher:pool": "data"});
    }
    fields
}

/// Each member has the volume whose id is like its own.
fn account(spares: &[Value]) -> Value {
    let mut account =
        workers(json!({"balances_launches": true, "tags": {"usher:volume:sdf": "pool=data"}}));
    let own = MEMBERS.iter().map(|id| volume(&id.replace("i-", "vol-"), json!({"instance": id})));
    account["volumes"] = own.chain(spares.iter().cloned()).collect();
    account
}

fn run(account: Value, script: Value, expect: Value) -> Playback {
    play(
        json!({"parameters": ["AllowCommands", "AllowVolumes"], "account": account, "script": script, "expect": expect}),
    )
}

fn rollout_errors(playback: &Playback) -> Vec<Option<&Failure>> {
    playback.rollouts.iter().map(|it| it.report.as_ref()?.error.as_ref()).collect()
}

fn terminations(playback: &Playback) -> usize {
    playback.writes().iter().filter(|it| it.starts_with("TerminateInstance")).count()
}

#[test]
fn launches_at_one_moment_never_share_a_volume() {
    for multi_attach in [false, true] {
        let spares =
            Vec::from_iter((0..8).map(|n| {
                volume(&format!("vol-0000000{n}"), json!({"multi_attach": multi_attach}))
            }));
        let mut document = json!({"parameters": ["AllowCommands", "AllowVolumes"], "platform": {"call_ms": 50, "table_ms": 5}, "account": account(&spares)});
        document["script"] = json!([{"stale_reads": {"for": "1h", "lag": 50}}, {"scale_out": {"group": "web", "count": 9, "zone": "eu-west-1a"}}]);
        let playback = play(document);
        let holders = BTreeSet::from_iter(
            playback.account.volumes.values().map(|it| it.instance.as_ref().expect("attached")),
        );
        let errors = Vec::from_iter(
            playback.executions.iter().filter_map(|it| Some(it.report.error.as_ref()?.code)),
        );
        assert_eq!((holders.len(), errors), (12, vec![Code::NoFreeVolume]));
    }
}

#[test]
fn a_replacement_waits_hours_for_its_predecessors_volume_though_there_is_a_spare() {
    let mut account = account(&[volume(SPARE, json!({}))]);
    account["groups"][0]["tags"]["usher:command-timeout"] = "3h".into();
    (account["documents"][1]["takes"], account["documents"][1]["parameters"]) =
        ("2h".into(), json!(["TimeoutSeconds"]));
    let expect = json!({"failed_requests": 0, "alarms": [], "attached": {"vol-0a1a1a1a": "i-0f000000000000001", SPARE: "nothing"}});
    assert_eq!(
        rollout_errors(&run(account, json!([{"replace": {"with": {"name": A}}}]), expect)),
        [None]
    );
}

#[test]
fn a_whole_group_is_replaced_one_member_at_a_time_even_if_the_command_is_killed() {
    let replace = json!({"with": {"name": "web"}});
    for first in [
        json!({"with": {"name": "web", "dry_run": true}}),
        json!({"with": {"name": "web"}, "killed_after": 40}),
    ] {
        let script = json!([{"replace": first}, {"at": "1m", "replace": replace}]);
        let playback = run(
            account(&[]),
            script,
            json!({"failed_requests": 0, "alarms": [], "healthy": {"tg/web": 4, "tg/api": 4}}),
        );
        assert_eq!((terminations(&playback), rollout_errors(&playback)[1]), (4, None));
        assert!(playback.removals.iter().all(|it| it.healthy_left >= 3));
        assert!(
            playback
                .account
                .volumes
                .values()
                .all(|it| it.instance.as_ref().is_some_and(|id| id.starts_with("i-0f")))
        );
    }
}

#[test]
fn replace_stops_at_a_failed_command_and_terminates_no_other_member_meanwhile() {
    for (document, says) in [
        ("mount", "usher:before-register has not succeeded"),
        ("finish", "is replaced, but the command finish"),
    ] {
        let script = json!([{"set_document": {"name": document, "exit_code": 1}}, {"replace": {"with": {"name": "web"}}}]);
        let held = Vec::from_iter((document == "mount").then_some("i-0f000000000000001"));
        let playback = run(account(&[]), script, json!({"held": held}));
        assert!(
            rollout_errors(&playback)[0].is_some_and(|it| it.message.contains(says)),
            "{:?}",
            rollout_errors(&playback)
        );
        assert_eq!(terminations(&playback), 1);
    }
    let script = json!([{"set_document": {"name": "mount", "exit_code": 1}}, {"replace": {"with": {"name": A}}}, {"at": "1h", "replace": {"with": {"name": B}}}]);
    let playback = run(account(&[]), script, json!({"held": ["i-0f000000000000001"]}));
    assert_eq!(
        (terminations(&playback), rollout_errors(&playback)[1].map(|it| it.code)),
        (1, Some(Code::CannotReplace))
    );
}

#[test]
fn replace_refuses_before_any_write_what_would_cost_the_volume_or_the_minimum() {
    for (path, value, code) in [
        ("/groups/0/tags/usher:volume:sdf", json!("pool=data"), None),
        ("/groups/0/hooks", json!([]), Some(Code::CannotReplace)),
        ("/groups/0/policy_launches_first", json!(true), Some(Code::CannotReplace)),
        ("/groups/0/tags/usher:min-healthy", json!(4), Some(Code::BelowMinHealthy)),
    ] {
        let (mut account, (parent, key)) = (account(&[]), path.rsplit_once('/').expect("a path"));
        account.pointer_mut(parent).expect(parent)[key] = value;
        let playback = run(account, json!([{"replace": {"with": {"name": C}}}]), json!({}));
        assert_eq!(
            (rollout_errors(&playback)[0].map(|it| it.code), playback.writes().is_empty()),
            (code, code.is_some()),
            "{path}"
        );
    }
}

#[test]
fn an_instance_gets_its_volume_as_it_leaves_the_warm_pool_and_not_before() {
    let warm = json!({"scale_out": {"group": "web", "instance": NEW, "zone": "eu-west-1a", "into_warm_pool": true}});
    let leave = json!({"at": "13h", "scale_out": {"group": "web", "instance": NEW}});
    for (script, holder) in [(json!([warm]), "nothing"), (json!([warm, leave]), NEW)] {
        run(
            account(&[volume(SPARE, json!({}))]),
            script,
            json!({"alarms": [], "attached": {SPARE: holder}}),
        );
    }
}

#[test]
fn a_launch_with_no_volume_is_held_and_makes_no_new_one_until_someone_puts_it_right() {
    let mut account = account(&[volume(SPARE, json!({"zone": "eu-west-1b"}))]);
    account["groups"][0]["tags"]["usher:volume:sdg"] = "size=10".into();
    let launch = json!({"scale_out": {"group": "web", "instance": NEW, "zone": "eu-west-1a"}});
    let report = json!({"operation": "launch", "error": "NoFreeVolume", "says": "free in other zones: 1 in eu-west-1b"});
    let writes = [format!("CompleteLifecycleAction usher-launch {NEW} CONTINUE")];
    let script = json!([launch, {"at": "10m", "sweep": {}}]);
    run(
        account.clone(),
        script,
        json!({"reports": [report], "writes": writes, "held": [NEW], "done_within": "90s"}),
    );

    let ensure = json!({"instance": {"id": NEW, "volumes": [{"device": "sdf", "pool": "data"}]}});
    let script = json!([launch, {"at": "10m", "scale_in": {"group": "web", "instance": A}}, {"ensure": ensure}, {"at": "30m", "register": {"instance_id": NEW}}]);
    run(account, script, json!({"attached": {"vol-0a1a1a1a": NEW}, "healthy": {"tg/api": 4}}));
}

#[test]
fn ensure_attaches_a_volume_by_its_id_and_says_why_it_cannot() {
    let ours = json!({"usher:managed-by": "usher"});
    let spares = [
        volume(SPARE, json!({"tags": ours})),
        volume("vol-00000001", json!({"tags": {}})),
        volume("vol-00000002", json!({"zone": "eu-west-1b"})),
    ];
    for (id, device, dry_run, error, says) in [
        (SPARE, "sdg", false, None, None),
        (SPARE, "sdg", true, None, None),
        ("vol-0a1a1a1a", "sdf", false, None, None),
        (SPARE, "sdf", false, Some("DeviceInUse"), Some("is taken by vol-0a1a1a1a")),
        ("vol-0a1a1a1a", "sdg", false, Some("DeviceInUse"), Some("as /dev/sdf, not as /dev/sdg")),
        ("vol-0b2b2b2b", "sdg", false, Some("NoFreeVolume"), Some("is attached to i-0b2b2b2b")),
        (
            "vol-00000001",
            "sdg",
            false,
            Some("NoFreeVolume"),
            Some("is not tagged usher:managed-by=usher"),
        ),
        ("vol-00000002", "sdg", false, Some("NoFreeVolume"), Some("is in eu-west-1b")),
        ("vol-00000003", "sdg", false, Some("InvalidInput"), Some("does not exist")),
    ] {
        let ensure = json!({"instance": {"id": A, "volumes": [{"device": device, "volume_id": id}]}, "dry_run": dry_run});
        let changed = id == SPARE && error.is_none();
        let writes =
            Vec::from_iter((changed && !dry_run).then(|| format!("AttachVolume {A} /dev/sdg")));
        let expect = json!({"reports": [{"operation": "ensure", "changed": changed, "error": error, "says": says}], "writes": writes});
        run(
            account(&spares),
            json!([{"fault": {"action": "AttachVolume", "kind": "lost_reply"}}, {"ensure": ensure}]),
            expect,
        );
    }
}

#[test]
fn a_new_volume_takes_the_users_own_tags() {
    let mut account = workers(json!({"tags": {"usher:volume:sdf": "size=10 tag.CostCenter=R&D"}}));
    account["documents"][0]["parameters"] = json!(["Volumes"]);
    let ensure = json!({"instance": {"id": A, "volumes": [{"device": "sdg", "size": 1, "tags": {"Backup plan": "daily, 7 days"}}]}});
    let playback = run(
        account,
        json!([{"scale_out": {"group": "web", "instance": NEW}}, {"ensure": ensure}]),
        json!({}),
    );
    let made_for = |id: &str| {
        playback
            .account
            .volumes
            .iter()
            .find(|(_, it)| it.instance.as_deref() == Some(id))
            .expect(id)
    };
    assert_eq!(
        (&*made_for(NEW).1.tags["CostCenter"], &*made_for(A).1.tags["Backup plan"]),
        ("R&D", "daily, 7 days")
    );
    let command = playback.calls.iter().find(|it| it.action == "SendCommand").expect("a command");
    assert_eq!(command.params["Parameters.Volumes.1"], format!("/dev/sdf={}", made_for(NEW).0));
}

fn holder<'a>(playback: &'a Playback, volume: &str) -> Option<&'a str> {
    playback.account.volumes[volume].instance.as_deref()
}

fn replacement(name: &str) -> Value {
    json!({"replace": {"with": {"name": name}}})
}

#[test]
fn the_replacement_of_a_member_that_died_gets_its_volume_and_not_a_spare() {
    let script = json!([{"sweep": {}}, {"at": "1m", "terminate": {"instance": A}}]);
    let playback = run(account(&[volume("vol-00000001", json!({}))]), script, json!({}));
    assert_eq!(holder(&playback, "vol-0a1a1a1a"), Some("i-0f000000000000001"));
    assert_eq!(holder(&playback, "vol-00000001"), None);
}

#[test]
fn a_members_volumes_stay_together_and_each_at_its_device() {
    for second_pool in ["data", "logs"] {
        // Their ids are in the opposite order to the members' first volumes.
        let tags = json!({"usher:managed-by": "usher", "usher:pool": second_pool});
        let seconds = Vec::from_iter(MEMBERS.iter().enumerate().map(|(index, id)| {
            volume(
                &format!("vol-0000000{}", 9 - index),
                json!({"instance": id, "device": "/dev/sdg", "tags": tags}),
            )
        }));
        let mut account = account(&seconds);
        account["groups"][0]["tags"]["usher:volume:sdg"] = format!("pool={second_pool}").into();
        let script = json!([{"sweep": {}}, {"at": "1m", "terminate": {"instance": A}}, {"terminate": {"instance": B}}]);
        let playback = run(account, script, json!({}));
        for (first, second) in [("vol-0a1a1a1a", "vol-00000009"), ("vol-0b2b2b2b", "vol-00000008")]
        {
            assert!(holder(&playback, first).is_some());
            assert_eq!(holder(&playback, first), holder(&playback, second), "{second_pool}");
            assert_eq!(playback.account.volumes[second].device.as_deref(), Some("/dev/sdg"));
        }
    }
}

#[test]
fn replace_terminates_nothing_if_the_data_or_the_work_would_be_lost() {
    type Change = fn(&mut Value);
    let changes: [(Change, &str); 5] = [
        (|it| it["volumes"][0]["delete_on_termination"] = true.into(), "would be deleted with it"),
        (|it| it["volumes"][0]["tags"] = json!({"usher:pool": "data"}), "is not tagged"),
        (|it| it["groups"][0]["tags"]["usher:after-drain"] = "gone".into(), "does not exist"),
        (
            |it| it["groups"][0]["tags"]["usher:after-drain"] = "AWS-RunShellScript".into(),
            "one of AWS's",
        ),
        (|it| it["groups"][0]["tags"]["usher:volume:sdf"] = "pool=a/b".into(), "usher:volume:sdf"),
    ];
    for (change, says) in changes {
        let mut account = account(&[]);
        change(&mut account);
        let playback = play(
            json!({"parameters": ["AllowCommands", "AllowVolumes"], "account": account, "script": [replacement(A)]}),
        );
        let error = rollout_errors(&playback)[0].expect(says);
        assert!(error.message.contains(says) && terminations(&playback) == 0, "{error:?}");
    }
    let script = json!([{"sweep": {}}, {"at": "1m", "replace": {"with": {"name": A}}}]);
    let playback =
        play(json!({"parameters": ["AllowVolumes"], "account": account(&[]), "script": script}));
    assert_eq!(rollout_errors(&playback)[0].map(|it| it.code), Some(Code::FeatureDisabled));
}

#[test]
fn a_member_that_a_pause_left_without_its_volume_fails_replace_and_gets_it_from_a_sweep() {
    let mut account = account(&[]);
    let tags = account["groups"][0]["tags"].as_object_mut().expect("tags");
    tags.retain(|key, _| !["usher:before-register", "usher:balancers"].contains(&key.as_str()));
    let script = json!([replacement(A), {"at": "1m", "pause": {}}, {"at": "3m", "resume": {}}, {"at": "15m", "sweep": {}}]);
    let playback = play(
        json!({"parameters": ["AllowCommands", "AllowVolumes"], "account": account, "script": script}),
    );
    assert_eq!(rollout_errors(&playback)[0].map(|it| it.code), Some(Code::VolumeFailed));
    assert_eq!(holder(&playback, "vol-0a1a1a1a"), Some("i-0f000000000000001"));
}
