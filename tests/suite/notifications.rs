//! What people are told, and how often.

use serde_json::{Value, json};

use crate::support::{A, four_members, play};

/// The group and the cause of each.
fn told(account: Value, script: Value) -> Vec<String> {
    let playback = play(
        json!({"platform": {"call_ms": 50, "table_ms": 5}, "account": account, "script": script}),
    );
    playback
        .notifications
        .iter()
        .map(|it| {
            format!(
                "{} {}",
                it["group"].as_str().unwrap_or("-"),
                it["cause"].as_str().expect("a cause")
            )
        })
        .collect()
}

fn impatient() -> Value {
    four_members(
        true,
        json!({"health_check_type": "EC2", "tags": {"usher:grace": 0, "usher:health-check-type": "EC2"}}),
    )
}

#[test]
fn a_storm_gives_one_message_for_each_group_and_cause_and_a_later_failure_another() {
    let mut account = impatient();
    let mut second = account["groups"][0].clone();
    second["name"] = "shop".into();
    account["groups"].as_array_mut().expect("groups").push(second);
    let storm = |group, at| json!({"at": at, "scale_out": {"group": group, "count": 15, "fails": "status"}});
    let mut told = told(account, json!([storm("web", 0), storm("shop", 0), storm("web", 3600)]));
    told.sort();
    assert_eq!(told.iter().filter(|it| it.starts_with("shop")).count(), 1, "{told:?}");
    assert_eq!(told[1..], ["web InstanceUnhealthy"; 2]);
}

#[test]
fn it_names_the_instance_and_a_command_and_only_comes_with_an_alarm() {
    let launch =
        json!({"scale_out": {"group": "web", "instance": "i-0e5e5e5e", "fails": "status"}});
    let sent = &play(json!({"account": impatient(), "script": [launch]})).notifications[0];
    assert_eq!(
        (&sent["instance"], &sent["command"]),
        (&json!("i-0e5e5e5e"), &json!("usher --region eu-west-1 history web"))
    );
    let refused = json!({"deregister": {"instance_id": A, "min_healthy": 9}});
    assert_eq!(
        told(
            four_members(true, json!({})),
            json!([{"scale_out": {"group": "web"}}, refused, {"at": "20m", "sweep": {}}])
        ),
        [""; 0]
    );
}

#[test]
fn an_old_hold_and_an_old_pause_are_each_told_once_in_four_hours() {
    let sweep = |at| json!({"at": at, "sweep": {}});
    let script = json!([
        {"deregister": {"instance_id": A}}, {"at": "10m", "pause": {}},
        sweep("3h"), {"at": "4h20m", "sweep": {"dry_run": true}}, sweep("4h30m"), sweep("4h35m"),
    ]);
    assert_eq!(told(impatient(), script), ["- OldPause", "web ForgottenHold"]);
}
