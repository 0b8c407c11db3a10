//! An execution reports a change only if its own call made it.

use serde_json::{Value, json};

use crate::support::{A, member_and_standalone, play};

fn with_an_empty_target_group() -> Value {
    let mut account = member_and_standalone("web");
    account["target_groups"][0]["targets"] = json!([]);
    account
}

#[test]
fn a_refused_write_is_not_reported_after_a_crash_when_another_tool_makes_it() {
    play(json!({
        "account": with_an_empty_target_group(),
        "script": [
            {"fault": {"kind": "throttle", "action": "RegisterTargets"}},
            {"crash": {"function": "register", "times": 1, "after_working": true}},
            {"at": 1, "register": {"instance_id": A}},
            {"at": 10, "add_target": {"balancer": "tg/web", "instance": A}},
        ],
        "expect": {"reports": [{"operation": "register", "changed": false}]},
    }));
}

#[test]
fn of_two_executions_only_the_one_whose_call_was_answered_reports_the_change() {
    play(json!({
        "account": with_an_empty_target_group(),
        "script": [
            {"fault": {"kind": "unavailable", "action": "RegisterTargets", "for": 30}},
            {"at": 1, "register": {"instance_id": A}},
            {"at": 31, "register": {"instance_id": A}},
        ],
        "expect": {"reports": [
            {"operation": "register", "changed": false, "warnings": ["Unconfirmed"]},
            {"operation": "register", "changed": true},
        ]},
    }));
}
