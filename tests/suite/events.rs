//! Events that come late or out of order.

use serde_json::json;
use usher_shared::model::Outcome;

use crate::support::{A, B, member_and_standalone, play};

#[test]
fn a_termination_ends_the_same_whatever_order_its_events_come_in() {
    let delay = |matching: &str, by: u32| json!({"events": {"kind": "delay", "matching": matching, "by": by, "times": 1}});
    let orders = [[0, 20, 40], [0, 40, 20], [20, 0, 40], [20, 40, 0], [40, 0, 20], [40, 20, 0]];
    for [hook, shutting_down, terminated] in orders {
        let played = play(json!({
            "account": member_and_standalone("web"),
            "script": [
                {"sweep": {}},
                {"register": {"instance_id": A}},
                {"at": 100},
                delay("terminate", hook),
                delay("state_change", shutting_down),
                delay("state_change", terminated),
                {"terminate": {"instance": A}},
                {"at": 130, "redeliver": {"matching": "terminate"}},
            ],
            "expect": {"alarms": [], "balancers": {"tg/web": {"i-0b2b2b2b:80": "healthy"}}},
        }));
        assert!(played.executions.iter().all(|it| it.report.outcome != Outcome::Failed));
    }
}

#[test]
fn a_late_stop_event_leaves_a_restarted_instance_registered() {
    play(json!({
        "account": member_and_standalone("web"),
        "script": [{"event": {
            "source": "aws.ec2",
            "detail-type": "EC2 Instance State-change Notification",
            "detail": {"instance-id": B, "state": "stopped"},
        }}],
        "expect": {
            "writes": [],
            "reports": [{"operation": "deregister", "outcome": "skipped", "says": "is running"}],
        },
    }));
}
