//! A read that fails, or comes back in part, is never taken for an empty answer.

use std::collections::BTreeSet;

use aws_smithy_async::time::StaticTimeSource;
use aws_smithy_runtime_api::client::http::{
    HttpConnector, HttpConnectorFuture, SharedHttpConnector, http_client_fn,
};
use aws_smithy_runtime_api::client::orchestrator::{HttpRequest, HttpResponse};
use serde_json::{Value, json};
use usher_scenario::Playback;
use usher_shared::aws::{Aws, AwsError, ErrorKind, offline_config};
use usher_shared::model::BalancerId;

use crate::support::play;

const BROKEN: [&str; 4] = ["not_found", "not_found_html", "cut_off", "empty_body"];

const MEMBER: &str = "i-0a1a1a1a";

/// The member serves on one balancer of each kind. Only a search finds the last two.
fn play_script(script: Value) -> Playback {
    let tags = json!({"usher:managed-by": "usher", "usher:members": "any"});
    let both = [MEMBER, "i-0b2b2b2b"];
    let target_group = |name: &str, kind: &str, targets: [&str; 2]| {
        json!({"name": name, "load_balancer": "public", "target_type": kind, "draining": 10,
            "targets": targets, "tags": tags})
    };
    play(json!({"script": script, "account": {
        "load_balancers": [{"name": "public", "tags": tags}],
        "classic_load_balancers": [{"name": "old", "instances": both, "draining": 10, "tags": tags}],
        "target_groups": [
            target_group("by-address", "ip", ["10.0.11.7", "10.0.11.8"]),
            target_group("unnamed", "instance", both),
        ],
        "groups": [{"name": "web", "tags": {"usher:managed-by": "usher", "usher:balancers": "by-address"}}],
        "instances": [
            {"id": both[0], "group": "web", "zone": "eu-west-1a", "address": "10.0.11.7"},
            {"id": both[1], "group": "web", "zone": "eu-west-1a", "address": "10.0.11.8"},
        ],
    }}))
}

fn removal() -> Value {
    json!({"deregister": {"instance_id": MEMBER}})
}

/// A fault for each read that a removal makes, and each way for its answer to break.
fn faults() -> Vec<Value> {
    let calls = play_script(json!([removal()])).played.calls;
    let reads: BTreeSet<_> =
        calls.iter().filter(|call| !call.write).map(|call| (call.service, &call.action)).collect();
    assert!(reads.len() >= 12, "{reads:?}");
    let fault =
        |(service, action), kind| json!({"service": service, "action": action, "kind": kind});
    reads.into_iter().flat_map(|read| BROKEN.map(|kind| fault(read, kind))).collect()
}

#[test]
fn a_removal_fails_while_any_of_its_reads_does() {
    for fault in faults() {
        let played = play_script(json!([{"fault": fault}, removal()]));
        let code = played.executions[0].report.error.as_ref().map(|error| error.code.to_string());
        assert_eq!(code.as_deref(), Some("AwsUnavailable"), "{fault}");
    }
}

#[test]
fn one_broken_answer_is_asked_for_again_and_changes_nothing() {
    let sorted = |played: &Playback| BTreeSet::from_iter(played.writes());
    let expected = sorted(&play_script(json!([removal()])));
    assert_eq!(expected.len(), 3);
    for mut fault in faults() {
        fault["times"] = json!(1);
        let played = play_script(json!([{"fault": fault}, removal()]));
        let report = &played.executions[0].report;
        assert_eq!((&report.error, &report.warnings[..]), (&None, &[][..]), "{fault}");
        assert_eq!(sorted(&played), expected, "{fault}");
    }
}

/// Answers with whole XML around this content. A call that asks for the next page gets the second.
#[derive(Clone, Debug)]
struct Canned([&'static str; 2]);

impl HttpConnector for Canned {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        let form = String::from_utf8_lossy(request.body().bytes().unwrap_or_default());
        let action = form.split(['=', '&']).nth(1).expect("an action");
        let content = match self.0[usize::from(form.contains("NextToken"))] {
            content if action == "DescribeInstances" => content.into(),
            content => format!("<{action}Result>{content}</{action}Result>"),
        };
        let body = format!("<{action}Response>{content}</{action}Response>");
        HttpConnectorFuture::ready(Ok(HttpResponse::new(200.try_into().expect("OK"), body.into())))
    }
}

fn answering(pages: [&'static str; 2]) -> Aws {
    let http = http_client_fn(move |_, _| SharedHttpConnector::new(Canned(pages)));
    Aws::without_retries(&offline_config("eu-west-1", "test", http, StaticTimeSource::from_secs(0)))
}

fn lacks<T>(read: Result<T, AwsError>, member: &str) {
    let error = read.err().unwrap_or_else(|| panic!("an answer without {member} passed"));
    assert_eq!(error.kind, ErrorKind::Unavailable);
    assert!(error.message.contains(member), "{error}");
}

#[tokio::test]
async fn whole_xml_that_lacks_a_list_or_an_id_is_refused() {
    let with = |content| answering([content; 2]);
    let (classic, v2) = (BalancerId::Classic("old".into()), BalancerId::TargetGroup("arn".into()));
    let id = MEMBER.parse().expect("an id");

    lacks(with("").target_groups(None).await, "TargetGroups");
    lacks(with("").health(&v2).await, "TargetHealthDescriptions");
    lacks(with("").health(&classic).await, "InstanceStates");
    lacks(with("").instance(&id).await, "reservationSet");
    lacks(with("").member(&id).await, "AutoScalingInstances");
    lacks(with("").group("web").await, "AutoScalingGroups");
    lacks(with("").hooks("web").await, "LifecycleHooks");
    lacks(with("").warm_pool("web").await, "Instances");

    lacks(with("<TargetGroups><member/></TargetGroups>").target_groups(None).await, "Arn");
    let target = "<TargetHealthDescriptions><member/></TargetHealthDescriptions>";
    lacks(with(target).health(&v2).await, "Id");
    lacks(with("<InstanceStates><member/></InstanceStates>").health(&classic).await, "InstanceId");
    lacks(with("<reservationSet><item/></reservationSet>").instance(&id).await, "instancesSet");
    lacks(with("<AutoScalingGroups><member/></AutoScalingGroups>").group("web").await, "Name");
    let stateless = "<Instances><member><InstanceId>i-0a1a1a1a</InstanceId></member></Instances>";
    lacks(with(stateless).warm_pool("web").await, "LifecycleState");
}

#[tokio::test]
async fn an_empty_first_page_is_not_a_missing_group() {
    let aws = answering([
        "<AutoScalingGroups/><NextToken>more</NextToken>",
        "<AutoScalingGroups><member><AutoScalingGroupName>web</AutoScalingGroupName></member></AutoScalingGroups>",
    ]);
    assert_eq!(aws.group("web").await.expect("an answer").map(|it| it.name), Some("web".into()));
}
