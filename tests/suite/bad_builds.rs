//! `usher:abandon-limit` and `usher:on-bad-build`, during a refresh that Usher did not start.

use serde_json::{Value, json};
use usher_scenario::Playback;

use crate::support::{MEMBERS, four_members, play};

/// The refresh has a warm-up of ten minutes, and ends as `status`.
#[track_caller]
fn refresh(mut tags: Value, parameters: &[&str], fails: Option<&str>, status: &str) -> Playback {
    (tags["usher:grace"], tags["usher:health-check-type"]) = ("1m".into(), "EC2".into());
    play(json!({
        "parameters": parameters,
        "account": four_members(true, json!({"health_check_type": "EC2", "tags": tags})),
        "script": [
            {"set_launches": {"group": "web", "fails": fails}},
            {"start_refresh": {"group": "web", "min_healthy": 100, "max_healthy": 110, "warmup": "10m"}},
        ],
        "expect": {"refreshes": {"web": [status]}, "repeat_events": false},
    }))
}

fn reports(playback: &Playback) -> String {
    json!(Vec::from_iter(playback.executions.iter().map(|it| &it.report))).to_string()
}

const ALLOWED: &[&str] = &["AllowRefreshCancel"];

fn asks() -> Value {
    json!({"usher:on-bad-build": "cancel-refresh"})
}

#[test]
fn the_first_launch_that_fails_cancels_the_refresh_and_the_old_members_stay() {
    let playback = refresh(asks(), ALLOWED, Some("status"), "Cancelled");
    assert!(reports(&playback).contains("RefreshCancelled"));
    assert_eq!(playback.traffic.failed, 0);
    assert_eq!(playback.account.members_in_service("web"), MEMBERS);
}

#[test]
fn a_good_build_or_a_group_that_does_not_ask_is_left_alone() {
    refresh(asks(), ALLOWED, None, "Successful");
    refresh(json!({}), ALLOWED, Some("status"), "Successful");
}

#[test]
fn without_the_parameter_the_report_names_it() {
    let playback = refresh(asks(), &[], Some("status"), "Successful");
    assert!(reports(&playback).contains("its parameter AllowRefreshCancel is false"));
}

#[test]
fn in_observe_mode_nothing_is_cancelled() {
    let mut tags = asks();
    tags["usher:mode"] = "observe".into();
    refresh(tags, ALLOWED, Some("status"), "Successful");
}

#[test]
fn the_limit_sets_how_many_launches_are_abandoned_before_the_one_that_cancels() {
    for (limit, abandoned) in [(json!(0), 0), (json!(" 5 "), 6), (Value::Null, 4)] {
        let mut tags = asks();
        tags["usher:on-unhealthy"] = "abandon".into();
        if !limit.is_null() {
            tags["usher:abandon-limit"] = limit;
        }
        let writes = refresh(tags, ALLOWED, Some("status"), "Cancelled").writes();
        assert_eq!(
            writes.iter().filter(|it| it.contains("ABANDON")).count(),
            abandoned,
            "{writes:#?}"
        );
    }
}
