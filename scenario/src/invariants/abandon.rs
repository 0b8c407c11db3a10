//! ABANDON is opt-in, and a group gets three until a launch serves.

use std::time::Duration;

use usher_shared::model::Workflow;
use usher_sim::{HookStep, TargetState};

use super::evidence::{Evidence, Execution};
use super::script::{Tags, value};
use crate::time_of;

const LIMIT: usize = 3;

pub(super) fn is_asked_for_and_limited(evidence: &Evidence) -> Vec<String> {
    let abandoned = evidence.account.waits.iter().filter_map(|wait| {
        let (at, _, by) = wait.end.as_ref().filter(|(_, step, _)| *step == HookStep::Abandoned)?;
        Some((*at, evidence.behind(by)?.0))
    });
    let abandoned: Vec<(Duration, &Execution)> = abandoned.collect();
    let group_of = |execution: &Execution| evidence.account.group_of(execution.subject);
    let mut broken = Vec::new();
    for (at, execution) in &abandoned {
        let what = format!("at {}, {execution} sent ABANDON", time_of(*at));
        let asks = |tags: &Tags| {
            ["usher:on-unhealthy", "usher:on-volume-failure"]
                .iter()
                .any(|key| value(tags, key).as_deref() == Some("abandon"))
        };
        let tags =
            evidence.script.tags(evidence.owner(execution.subject), evidence.until(execution, *at));
        if !tags.into_iter().any(asks) {
            broken.push(format!("{what}, which no tag asks for"));
        }
        let launches = evidence
            .executions
            .iter()
            .filter(|it| it.started <= *at && group_of(it) == group_of(execution));
        let reset =
            launches.filter(|it| served(evidence, it)).map(|it| it.ended).max().unwrap_or_default();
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
fn served(evidence: &Evidence, launch: &Execution) -> bool {
    let (id, (from, until)) = (launch.subject, launch.time());
    let mut targets = evidence.account.targets_of(id).peekable();
    launch.report.operation == Workflow::Launch
        && match targets.peek() {
            Some(_) => targets.any(|target| target.was(TargetState::Healthy, from, until)),
            None => {
                evidence.account.lifecycle_was(id, (from, evidence.end()), |it| it == "InService")
            }
        }
}
