//! Manual requests where reads are stale, requests cross, or the account changes in between.

use serde_json::{Value, json};

use crate::support::{A, B, C, play};

/// [`A`] and [`B`] serve on the target groups `web` and `api`. Each has the fields in `owner`.
fn account(owner: Value) -> Value {
    let tags = json!({"usher:managed-by": "usher", "usher:members": "any"});
    let instance = |id: &str, zone: &str| {
        let mut instance = owner.clone();
        (instance["id"], instance["zone"]) = (id.into(), zone.into());
        instance
    };
    json!({
        "facts": {"register_cancels_drain": false},
        "load_balancers": [{"name": "public"}],
        "target_groups": [
            {"name": "web", "load_balancer": "public", "draining": "30s", "tags": tags,
                "targets": [A, B]},
            {"name": "api", "load_balancer": "public", "draining": "30m", "tags": tags,
                "targets": ["i-0a1a1a1a:81", "i-0b2b2b2b:81"]},
        ],
        "instances": [instance(A, "eu-west-1a"), instance(B, "eu-west-1b")],
    })
}

fn standalone() -> Value {
    account(json!({"tags": {"usher:managed-by": "usher", "usher:balancers": "web"}}))
}

/// Both are members of a managed group, `web`, which has these further fields.
fn members_of(mut group: Value) -> Value {
    group["name"] = "web".into();
    group["tags"]["usher:managed-by"] = "usher".into();
    let mut account = account(json!({"group": "web"}));
    account["groups"] = json!([group]);
    account
}

fn both_healthy(port: u16) -> Value {
    json!({format!("{A}:{port}"): "healthy", format!("{B}:{port}"): "healthy"})
}

#[test]
fn a_stale_healthy_does_not_pass_for_a_registration_or_count_towards_min_healthy() {
    play(json!({
        "account": standalone(),
        "script": [
            {"stale_reads": {"for": "5m", "lag": "25s"}},
            {"at": "30s", "deregister": {"instance_id": A, "balancers": "web"}},
            {"at": "31s", "register": {"instance_id": A}},
            {"at": "48s", "deregister": {"instance_id": B, "balancers": "web"}},
            {"at": "20m", "register": {"instance_id": B}},
        ],
        "expect": {
            "balancers": {"tg/web": both_healthy(80)},
            "reports": [
                {"operation": "deregister", "error": "Superseded"},
                {"operation": "register"},
                {"operation": "deregister", "error": "BelowMinHealthy"},
                {"operation": "register", "changed": false},
            ],
        },
    }));
}

#[test]
fn a_stale_in_service_does_not_leave_a_member_in_standby() {
    play(json!({
        "account": members_of(json!({"target_groups": ["web"], "min": 1, "max": 3})),
        "script": [
            {"stale_reads": {"for": "3m", "lag": "2s"}},
            {"at": "20s", "deregister": {"instance_id": A, "balancers": "web"}},
            {"at": "21s", "register": {"instance_id": A}},
        ],
        "expect": {
            "instances": {A: "InService"},
            "sizes": {"web": [1, 2, 3]},
            "balancers": {"tg/web": both_healthy(80)},
        },
    }));
}

#[test]
fn a_deleted_attachment_does_not_leave_a_member_in_standby() {
    play(json!({
        "account": members_of(json!({"target_groups": ["web", "api"]})),
        "script": [
            {"deregister": {"instance_id": A}},
            {"at": "40m", "delete_balancer": {"name": "api"}},
            {"at": "45m", "register": {"instance_id": A}},
        ],
        "expect": {"instances": {A: "InService"}, "balancers": {"tg/web": both_healthy(80)}},
    }));
}

#[test]
fn a_mistyped_port_is_refused() {
    play(json!({
        "account": standalone(),
        "script": [{"deregister": {"instance_id": A, "balancers": "web:8008"}}],
        "expect": {
            "writes": [],
            "reports": [
                {"operation": "deregister", "error": "BalancerNotFound", "says": "on port 80"},
            ],
        },
    }));
}

#[test]
fn the_same_name_on_both_requests_restores_the_same_port_even_during_a_long_drain() {
    play(json!({
        "account": standalone(),
        "script": [
            {"deregister": {"instance_id": A, "balancers": "api"}},
            {"at": "10s", "register": {"instance_id": A, "balancers": "api"}},
        ],
        "expect": {
            "balancers": {"tg/api": both_healthy(81)},
            "reports": [
                {"operation": "deregister", "error": "Superseded"},
                {"operation": "register", "takes": ["29m", "32m"]},
            ],
        },
    }));
}

#[test]
fn a_member_that_is_still_launching_cannot_be_taken_off_attached_balancers() {
    play(json!({
        "account": members_of(json!({
            "target_groups": ["web"],
            "health_check_type": "EC2",
            "tags": {"usher:health-check-type": "EC2", "usher:health-gate": true},
        })),
        "script": [
            {"scale_out": {"group": "web", "instance": C, "boot": "2m"}},
            {"at": "20s", "deregister": {"instance_id": C, "dry_run": true}},
        ],
        "expect": {"reports": [
            {"operation": "launch"},
            {"operation": "deregister", "error": "StandbyRefused", "says": "Pending"},
        ]},
    }));
}

#[test]
fn a_removal_of_a_stopped_instance_remembers_what_the_stop_took_it_off() {
    play(json!({
        "account": standalone(),
        "script": [
            {"stop": {"instance": A}},
            {"at": "5m", "deregister": {"instance_id": A}},
            {"at": "6m", "start": {"instance": A}},
            {"at": "50m", "register": {"instance_id": A}},
        ],
        "expect": {"balancers": {"tg/web": both_healthy(80), "tg/api": both_healthy(81)}},
    }));
}

#[test]
fn a_hold_on_one_balancer_leaves_the_rest_of_a_launch_alone() {
    play(json!({
        "account": members_of(json!({
            "tags": {"usher:balancers": "web api"},
            "hooks": [
                {"name": "usher-launch", "on": "launch"},
                {"name": "deploy", "on": "launch", "completes_after": "3m"},
            ],
        })),
        "script": [
            {"scale_out": {"group": "web", "instance": C}},
            {"at": "30s", "deregister": {"instance_id": C, "balancers": "api"}},
        ],
        "expect": {
            "held": [C],
            "writes": [
                "CompleteLifecycleAction usher-launch i-0c3c3c3c CONTINUE",
                "RegisterTargets web i-0c3c3c3c:80",
            ],
        },
    }));
}

#[test]
fn requests_about_one_balancer_do_not_end_a_drain_of_another() {
    play(json!({
        "account": standalone(),
        "script": [
            {"deregister": {"instance_id": A, "balancers": "api"}},
            {"at": "10s", "register": {"instance_id": A, "balancers": "web"}},
            {"at": "20s", "deregister": {"instance_id": A, "balancers": "web"}},
        ],
        "expect": {
            "held": [A],
            "reports": [
                {"operation": "deregister", "takes": ["30m", "31m"]},
                {"operation": "register"},
                {"operation": "deregister"},
            ],
        },
    }));
}

#[test]
fn a_refused_registration_keeps_the_hold() {
    play(json!({
        "account": standalone(),
        "script": [
            {"deregister": {"instance_id": A, "balancers": "web"}},
            {"at": "2m", "remove_zone": {"load_balancer": "public", "zone": "eu-west-1a"}},
            {"at": "5m", "register": {"instance_id": A}},
        ],
        "expect": {
            "held": [A],
            "reports": [
                {"operation": "deregister"},
                {"operation": "register", "error": "NotManaged"},
            ],
        },
    }));
}

#[test]
fn a_removal_that_could_write_nothing_leaves_no_hold() {
    play(json!({
        "account": standalone(),
        "script": [
            {"fault": {"kind": "denied", "action": "DeregisterTargets"}},
            {"deregister": {"instance_id": A}},
        ],
        "expect": {"held": [], "reports": [{"operation": "deregister", "error": "AccessDenied"}]},
    }));
}

#[test]
fn an_outage_of_classic_elbs_does_not_stop_the_drain_of_a_target_group() {
    play(json!({
        "account": members_of(json!({"tags": {"usher:balancers": "elb/old tg/web"}})),
        "script": [
            {"fault": {"kind": "unavailable", "service": "elb"}},
            {"scale_in": {"group": "web", "instance": A}},
        ],
        "expect": {
            "balancers": {"tg/web": {"i-0b2b2b2b:80": "healthy"}},
            "reports": [{"operation": "terminate", "changed": true, "error": "AwsUnavailable"}],
        },
    }));
}
