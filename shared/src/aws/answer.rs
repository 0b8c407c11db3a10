//! Refuses an answer that is incomplete.
//!
//! The SDK's XML parser stops without complaint where the text does, it reads an empty JSON body
//! as `{}`, and it fills in members that are missing. Each would look like an empty result.

use aws_smithy_runtime_api::box_error::BoxError;
use aws_smithy_runtime_api::client::interceptors::Intercept;
use aws_smithy_runtime_api::client::interceptors::context::FinalizerInterceptorContextMut;
use aws_smithy_runtime_api::client::orchestrator::{Metadata, OrchestratorError};
use aws_smithy_runtime_api::client::runtime_components::RuntimeComponents;
use aws_smithy_types::config_bag::ConfigBag;

use super::{AwsError, ErrorKind};

/// A client of the given SDK crate that takes only complete answers.
macro_rules! client {
    ($sdk:ident, $config:expr $(, $interceptor:expr)?) => {
        $sdk::Client::from_conf(
            $sdk::config::Builder::from($config)
                .interceptor($crate::aws::answer::CompleteAnswers)
                $(.interceptor($interceptor))?
                .build(),
        )
    };
}
pub(crate) use client;

#[derive(Debug)]
pub(crate) struct CompleteAnswers;

impl Intercept for CompleteAnswers {
    fn name(&self) -> &'static str {
        "CompleteAnswers"
    }

    fn modify_before_attempt_completion(
        &self,
        context: &mut FinalizerInterceptorContextMut<'_>,
        _: &RuntimeComponents,
        config: &mut ConfigBag,
    ) -> Result<(), BoxError> {
        let response = context.response().filter(|response| response.status().is_success());
        let body = response.and_then(|response| response.body().bytes());
        let defect = (body.zip(config.load::<Metadata>()))
            .and_then(|(body, call)| defect(call.name(), &String::from_utf8_lossy(body)));
        // As a response error, it is retried wherever a dropped connection would be.
        if let (Some(defect), Some(result)) = (defect, context.output_or_error_mut()) {
            *result = Err(OrchestratorError::response(defect.into()));
        }
        Ok(())
    }
}

/// Fails if an answer lacks a member that identifies an item, such as its id. Skipping the item
/// would look as if it did not exist.
pub(super) fn required<T>(
    action: &'static str,
    name: &str,
    member: Option<T>,
) -> Result<T, AwsError> {
    member.ok_or_else(|| AwsError {
        action,
        kind: ErrorKind::Unavailable,
        code: "HTTP 200".into(),
        message: lacks(name),
    })
}

fn lacks(member: &str) -> String {
    format!("the answer lacks {member}")
}

fn defect(operation: &str, body: &str) -> Option<String> {
    let body = body.trim_start_matches('\u{feff}').trim();
    let is_json = body.starts_with('{');
    if body.is_empty() {
        return Some("the answer is empty".into());
    }
    if !(if is_json { body.ends_with('}') } else { is_complete_xml(body) }) {
        return Some("the answer is cut off, or is not from this API".into());
    }
    let members = main_members(operation);
    let has = |member: &&str| {
        let named = |(at, _): (usize, &str)| {
            let (before, after) = (&body[..at], &body[at + member.len()..]);
            match is_json {
                true => before.ends_with('"') && after.starts_with('"'),
                false => before.ends_with(['<', ':']) && after.starts_with(['>', '/', ' ']),
            }
        };
        body.match_indices(member).any(named)
    };
    (!members.is_empty() && !members.iter().any(has)).then(|| lacks(&members.join(" or ")))
}

/// Whether the document ends where its root does, and that root is an API's response.
fn is_complete_xml(body: &str) -> bool {
    let mut tags = body.split('<').skip(1).skip_while(|tag| tag.starts_with(['?', '!']));
    let Some(first) = tags.next() else { return false };
    let root = first.split(|c: char| c.is_whitespace() || "/>".contains(c)).next().unwrap_or(first);
    root.ends_with("Response")
        && match tags.next() {
            None => first.ends_with("/>"),
            Some(_) => body.ends_with(&format!("</{root}>")),
        }
}

/// The answer must have one of these members. AWS sends an empty list, and never leaves it out.
fn main_members(operation: &str) -> &'static [&'static str] {
    match operation {
        "DescribeAutoScalingGroups" => &["AutoScalingGroups"],
        "DescribeAutoScalingInstances" => &["AutoScalingInstances"],
        "DescribeInstanceRefreshes" => &["InstanceRefreshes"],
        "DescribeLifecycleHooks" => &["LifecycleHooks"],
        "DescribeScalingActivities" => &["Activities"],
        "DescribeInstanceStatus" => &["instanceStatusSet"],
        "DescribeNetworkAcls" => &["networkAclSet"],
        "DescribeSpotInstanceRequests" => &["spotInstanceRequestSet"],
        "DescribeWarmPool" => &["Instances"],
        "DescribeInstanceHealth" => &["InstanceStates"],
        // Both families of load balancer have these three.
        "DescribeLoadBalancerAttributes" => &["LoadBalancerAttributes", "Attributes"],
        "DescribeLoadBalancers" => &["LoadBalancerDescriptions", "LoadBalancers"],
        "DescribeTags" => &["TagDescriptions"],
        "DescribeTargetGroupAttributes" => &["Attributes"],
        "DescribeTargetGroups" => &["TargetGroups"],
        "DescribeTargetHealth" => &["TargetHealthDescriptions"],
        "CreateVolume" => &["volumeId"],
        "DescribeInstances" => &["reservationSet"],
        "DescribeLaunchTemplateVersions" => &["launchTemplateVersionSet"],
        "DescribeNetworkInterfaces" => &["networkInterfaceSet"],
        "DescribeRouteTables" => &["routeTableSet"],
        "DescribeSecurityGroups" => &["securityGroupInfo"],
        "DescribeSnapshots" => &["snapshotSet"],
        "DescribeSubnets" => &["subnetSet"],
        "DescribeVolumes" => &["volumeSet"],
        "DescribeVpcs" => &["vpcSet"],
        "DescribeDocument" => &["Document"],
        "GetCommandInvocation" => &["Status"],
        "ListCommandInvocations" => &["CommandInvocations"],
        "ListCommands" => &["Commands"],
        "DescribeExecution" => &["status"],
        "GetExecutionHistory" => &["events"],
        "StartExecution" => &["executionArn"],
        "GetCallerIdentity" => &["Arn"],
        "Query" => &["Items"],
        _ => &[],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TARGET_GROUPS: &str = "<?xml version=\"1.0\"?>\n<DescribeTargetGroupsResponse xmlns=\"a/b\">\
        <DescribeTargetGroupsResult><TargetGroups/></DescribeTargetGroupsResult>\
        </DescribeTargetGroupsResponse>\n";

    #[test]
    fn a_complete_answer_passes_though_it_lists_nothing() {
        for (operation, body) in [
            ("DescribeTargetGroups", TARGET_GROUPS),
            ("DeleteVolume", "<DeleteVolumeResponse xmlns=\"a/b\"/>"),
            ("DescribeVpcs", "<a:DescribeVpcsResponse><a:vpcSet /></a:DescribeVpcsResponse>"),
            ("GetItem", "{}"),
            ("Query", r#"{"Count": 0, "Items": []}"#),
        ] {
            assert_eq!(defect(operation, body), None, "{body}");
        }
    }

    #[test]
    fn an_answer_is_refused_wherever_it_is_cut() {
        for end in 0..TARGET_GROUPS.trim_end().len() {
            let cut = &TARGET_GROUPS[..end];
            assert!(defect("DescribeTargetGroups", cut).is_some(), "{cut}");
        }
    }

    #[test]
    fn a_refusal_says_what_is_wrong() {
        for (operation, body, cause) in [
            ("GetItem", " ", "is empty"),
            ("CompleteLifecycleAction", "<html><p>Log in</p></html>", "not from this API"),
            ("PutItem", "OK", "not from this API"),
            ("Query", r#"{"Count": 3}"#, "lacks Items"),
            (
                "DescribeTargetGroups",
                &TARGET_GROUPS.replace("<TargetGroups/>", ""),
                "lacks TargetGroups",
            ),
        ] {
            assert!(defect(operation, body).is_some_and(|it| it.contains(cause)), "{body}");
        }
    }
}
