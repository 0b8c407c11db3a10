//! ABANDON is opt-in, and is sent no more often in a group than its limit allows, until a launch
//! there succeeds. Only the launches of a refresh that was cancelled for a bad build go beyond that.

use std::time::Duration;

use usher_shared::model::Workflow;
use usher_sim::{HookStep, TargetState};

use super::observed::{Execution, Observed};
use super::script::{Tags, value};
use crate::format_elapsed;

const LIMIT: usize = 3;

pub(super) fn is_asked_for_and_limited(observed: &Observed) -> Vec<String> {
    let abandoned = observed.account.lifecycle_actions.iter().filter_map(|action| {
        let (at, _, by) =
            action.end.as_ref().filter(|(_, step, _)| *step == HookStep::Abandoned)?;
        Some((*at, observed.execution_and_call(by)?.0))
    });
    let abandoned: Vec<(Duration, &Execution)> =
        abandoned.filter(|(at, it)| !is_of_a_cancelled_refresh(observed, it, *at)).collect();
    let group_of = |execution: &Execution| observed.account.group_of(execution.subject);
    let mut broken = Vec::new();
    for (at, execution) in &abandoned {
        let what = format!("at {}, {execution} sent ABANDON", format_elapsed(*at));
        let asks = |tags: &Tags| {
            ["usher:on-unhealthy", "usher:on-volume-failure", "usher:on-command-failure"]
                .iter()
                .any(|key| value(tags, key).as_deref() == Some("abandon"))
        };
        let tags = observed
            .script
            .tags(observed.tag_owner(execution.subject), observed.tag_read_period(execution, *at));
        let limit_in = |tags: &&Tags| {
            value(tags, "usher:abandon-limit").map_or(LIMIT, |it| it.parse().unwrap_or(0))
        };
        let limit = tags.iter().map(limit_in).max().unwrap_or(LIMIT);
        if !tags.into_iter().any(asks) {
            broken.push(format!("{what}, which no tag asks for"));
        }
        let launches = observed
            .executions
            .iter()
            .filter(|it| it.started <= *at && group_of(it) == group_of(execution));
        let reset =
            launches.filter(|it| served(observed, it)).map(|it| it.ended).max().unwrap_or_default();
        let since = abandoned.iter().filter(|(when, it)| {
            when <= at && it.started >= reset && group_of(it) == group_of(execution)
        });
        if since.count() > limit {
            broken.push(format!(
                "{what}, after {limit} others in its group with no launch that served between them"
            ));
        }
    }
    broken
}

fn is_of_a_cancelled_refresh(observed: &Observed, launch: &Execution, at: Duration) -> bool {
    let asks = |tags: &Tags| {
        value(tags, "usher:on-bad-build").as_deref() == Some("cancel-refresh")
            && value(tags, "usher:abandon-limit").as_deref() != Some("0")
    };
    let tags = observed
        .script
        .tags(observed.tag_owner(launch.subject), observed.tag_read_period(launch, at));
    let cancellation = format!(
        "CancelInstanceRefresh {}",
        observed.account.group_of(launch.subject).unwrap_or_default()
    );
    let mut calls = observed
        .playback
        .calls
        .iter()
        .filter(|it| it.applied && (launch.started..=at).contains(&it.at));
    tags.into_iter().any(asks) && calls.any(|it| it.summary() == cancellation)
}

/// A member of a group with no balancer serves once it is in service.
fn served(observed: &Observed, launch: &Execution) -> bool {
    let (id, (from, until)) = (launch.subject, launch.time());
    let mut targets = observed.account.targets_of(id).peekable();
    launch.report.operation == Workflow::Launch
        && match targets.peek() {
            Some(_) => targets.any(|target| target.was(TargetState::Healthy, from, until)),
            None => {
                observed.account.lifecycle_was(id, (from, observed.end()), |it| it == "InService")
            }
        }
}
