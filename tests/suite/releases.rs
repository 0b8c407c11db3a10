//! Requests by hand where reads are stale, requests cross, or the account changes in between.

use usher_scenario::{Scenario, play};

const A: &str = "i-0a1a1a1a";

/// Two instances on the target groups `web` and `api`, which `group` or their own tags manage.
fn holds(group: Option<&str>, script: &str, expect: &str) {
    let tags = "usher:managed-by: usher, usher:members: any";
    let (groups, owner) = match group {
        Some(group) => (format!("[{{name: web, {group}}}]"), "group: web".into()),
        None => ("[]".into(), "tags: {usher:managed-by: usher, usher:balancers: web}".to_owned()),
    };
    let source = format!(
        "title: test
account:
  facts: {{register_cancels_drain: false}}
  load_balancers: [{{name: public}}]
  target_groups:
    - {{name: web, load_balancer: public, draining: 30s, targets: [@A, @B], tags: {{{tags}}}}}
    - {{name: api, load_balancer: public, draining: 30m, targets: ['@A:81', '@B:81'], tags: {{{tags}}}}}
  groups: {groups}
  instances: [{{id: @A, zone: eu-west-1a, {owner}}}, {{id: @B, zone: eu-west-1b, {owner}}}]
script: [{script}]
expect: {{{expect}}}"
    );
    let source = source
        .replace("@WEB", "tg/web: {'@A:80': healthy, '@B:80': healthy}")
        .replace("@API", "tg/api: {'@A:81': healthy, '@B:81': healthy}")
        .replace("@OUT", "deregister: {instance_id: @A")
        .replace("@IN", "register: {instance_id: @A")
        .replace("@A", A)
        .replace("@B", "i-0b2b2b2b");
    let scenario = Scenario::read(source.as_bytes()).expect("a valid scenario");
    assert_eq!(scenario.expect.unmet(&play(&scenario).expect("playable")), [""; 0]);
}

const ATTACHED: Option<&str> =
    Some("target_groups: [web], min: 1, max: 3, tags: {usher:managed-by: usher}");

#[test]
fn a_stale_healthy_does_not_pass_for_a_registration_or_count_towards_the_floor() {
    holds(
        None,
        "{stale_reads: {for: 5m, lag: 25s}}, {at: 30s, @OUT, balancers: web}}, {at: 31s, @IN}},
         {at: 48s, deregister: {instance_id: @B, balancers: web}}, {at: 20m, register: {instance_id: @B}}",
        "balancers: {@WEB}, reports: [{operation: deregister, error: Superseded}, {operation: register},
         {operation: deregister, error: BelowMinHealthy}, {operation: register, changed: false}]",
    );
}

#[test]
fn a_stale_in_service_does_not_leave_a_member_in_standby() {
    holds(
        ATTACHED,
        "{stale_reads: {for: 3m, lag: 2s}}, {at: 20s, @OUT, balancers: web}}, {at: 21s, @IN}}",
        "instances: {@A: InService}, sizes: {web: [1, 2, 3]}, balancers: {@WEB}",
    );
}

#[test]
fn a_deleted_attachment_does_not_strand_a_member_in_standby() {
    holds(
        Some("target_groups: [web, api], tags: {usher:managed-by: usher}"),
        "{@OUT}}, {at: 40m, delete_balancer: {name: api}}, {at: 45m, @IN}}",
        "instances: {@A: InService}, balancers: {@WEB}",
    );
}

#[test]
fn a_mistyped_port_is_refused() {
    holds(
        None,
        "{@OUT, balancers: 'web:8008'}}",
        "writes: [], reports: [{operation: deregister, error: BalancerNotFound, says: on port 80}]",
    );
}

#[test]
fn the_same_name_on_both_requests_restores_the_same_port_even_during_a_long_drain() {
    holds(
        None,
        "{@OUT, balancers: api}}, {at: 10s, @IN, balancers: api}}",
        "balancers: {@API}, reports: [{operation: deregister, error: Superseded}, {operation: register, takes: [29m, 32m]}]",
    );
}

#[test]
fn a_member_that_is_still_launching_cannot_be_taken_off_attached_balancers() {
    holds(
        Some(
            "target_groups: [web], health_check_type: EC2, tags: {usher:managed-by: usher, usher:health-check-type: EC2, usher:health-gate: true}",
        ),
        "{scale_out: {group: web, instance: i-0c3c3c3c, boot: 2m}}, {at: 20s, deregister: {instance_id: i-0c3c3c3c, dry_run: true}}",
        "reports: [{operation: launch}, {operation: deregister, error: StandbyRefused, says: Pending}]",
    );
}

#[test]
fn a_removal_of_a_stopped_instance_remembers_what_the_stop_took_it_off() {
    holds(
        None,
        "{stop: {instance: @A}}, {at: 5m, @OUT}}, {at: 6m, start: {instance: @A}}, {at: 50m, @IN}}",
        "balancers: {@WEB, @API}",
    );
}

#[test]
fn a_hold_on_one_balancer_leaves_the_rest_of_a_launch_alone() {
    holds(
        Some(
            "tags: {usher:managed-by: usher, usher:balancers: web api}, hooks: [{name: usher-launch, on: launch}, {name: deploy, on: launch, completes_after: 3m}]",
        ),
        "{scale_out: {group: web, instance: i-0c3c3c3c}}, {at: 30s, deregister: {instance_id: i-0c3c3c3c, balancers: api}}",
        "held: [i-0c3c3c3c], writes: [CompleteLifecycleAction usher-launch i-0c3c3c3c CONTINUE, 'RegisterTargets web i-0c3c3c3c:80']",
    );
}

#[test]
fn requests_about_one_balancer_do_not_end_a_drain_of_another() {
    holds(
        None,
        "{@OUT, balancers: api}}, {at: 10s, @IN, balancers: web}}, {at: 20s, @OUT, balancers: web}}",
        "held: [@A], reports: [{operation: deregister, takes: [30m, 31m]}, {operation: register}, {operation: deregister}]",
    );
}

#[test]
fn a_refused_registration_keeps_the_hold() {
    holds(
        None,
        "{@OUT, balancers: web}}, {at: 2m, remove_zone: {load_balancer: public, zone: eu-west-1a}}, {at: 5m, @IN}}",
        "held: [@A], reports: [{operation: deregister}, {operation: register, error: NotManaged}]",
    );
}

#[test]
fn a_removal_that_could_write_nothing_leaves_no_hold() {
    holds(
        None,
        "{fault: {kind: denied, action: DeregisterTargets}}, {@OUT}}",
        "reports: [{operation: deregister, error: AccessDenied}]",
    );
}

#[test]
fn an_outage_of_one_family_does_not_stop_the_drain_on_the_other() {
    holds(
        Some("tags: {usher:managed-by: usher, usher:balancers: elb/old tg/web}"),
        "{fault: {kind: unavailable, service: elb}}, {scale_in: {group: web, instance: @A}}",
        "balancers: {tg/web: {'@B:80': healthy}}, reports: [{operation: terminate, changed: true, error: AwsUnavailable}]",
    );
}
