//! What people are told, and how often.

use std::sync::Mutex;

use async_trait::async_trait;
use serde_json::{Value, json};
use usher_shared::aws::notifications::Publisher;
use usher_shared::aws::{AwsError, ErrorKind};
use usher_shared::diagnose::Diagnosis;
use usher_shared::execution::Context;
use usher_shared::notify::Notifier;
use usher_shared::sweep::SweepReport;

use crate::diagnose::World;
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

/// Refuses its first message, and keeps the others' subjects.
#[derive(Default)]
struct UnreliableTopic(Mutex<Option<Vec<String>>>);

#[async_trait]
impl Publisher for UnreliableTopic {
    async fn put_event(&self, _: &str) -> Result<(), AwsError> {
        Ok(())
    }

    async fn publish(&self, subject: &str, _: &str) -> Result<(), AwsError> {
        let mut kept = self.0.lock().expect("a lock");
        let Some(subjects) = kept.as_mut() else {
            *kept = Some(Vec::new());
            let (code, message) = ("Throttled".into(), String::new());
            return Err(AwsError {
                action: "sns:Publish",
                kind: ErrorKind::Throttled,
                code,
                message,
            });
        };
        subjects.push(subject.into());
        Ok(())
    }
}

#[tokio::test]
async fn a_message_that_sns_refused_is_sent_by_the_next_sweep_and_then_no_more() {
    let (mut world, topic) = (World::new("{}"), UnreliableTopic::default());
    let mut report = SweepReport::default();
    report.left_suspended.push("web".into());
    let mut counts = Vec::new();
    for _ in 0..3 {
        let Diagnosis { aws, store, stack, .. } = world.diagnosis();
        let cx = Context { aws, store, stack: Some(stack), features: Vec::new() };
        Notifier::new(&topic, Default::default()).after_sweep(&cx, &report).await;
        counts.extend(topic.0.lock().expect("a lock").as_ref().map(Vec::len));
        world = world.after("set_traffic: {}", 300);
    }
    assert_eq!(counts, [0, 1, 1]);
}
