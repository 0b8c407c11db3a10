//! ABANDON is opt-in, and is sent at most three times in a group until a launch there succeeds.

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
    let abandoned: Vec<(Duration, &Execution)> = abandoned.collect();
    let group_of = |execution: &Execution| observed.account.group_of(execution.subject);
    let mut broken = Vec::new();
    for (at, execution) in &abandoned {
        let what = format!("at {}, {execution} sent ABANDON", format_elapsed(*at));
        let asks = |tags: &Tags| {
            ["usher:on-unhealthy", "usher:on-volume-failure"]
                .iter()
                .any(|key| value(tags, key).as_deref() == Some("abandon"))
        };
        let tags = observed
            .script
            .tags(observed.tag_owner(execution.subject), observed.tag_read_period(execution, *at));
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
        if since.count() > LIMIT {
            broken.push(format!(
                "{what}, after {LIMIT} others in its group with no launch that served between them"
            ));
        }
    }
    broken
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
