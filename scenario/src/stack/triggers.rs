//! The functions that run outside the state machines: the event handlers and the sweep.

use std::time::Duration;

use serde_json::Value;
use usher_shared::intake::{Handled, Intake};
use usher_shared::metrics;
use usher_shared::model::{Code, Failure, NoteKind, Span, Stack};
use usher_shared::sweep::{SWEEP_TIME, Sweep};

use super::LocalStack;
use super::launcher::LocalLauncher;
use crate::TimelineEvent;

/// Lambda tries a failed asynchronous invocation again after one minute, and after two more.
const EVENT_RETRIES: [Duration; 2] = [Duration::from_secs(60), Duration::from_secs(120)];

/// Whether one of the stack's EventBridge rules matches an event from the account.
pub(crate) fn matches_a_rule(event: &Value) -> bool {
    let detail = &event["detail"];
    let Some(changed) = detail["changed-tag-keys"].as_array() else {
        return detail["state"] != "pending";
    };
    changed.iter().any(|key| key == "usher:managed-by" || key == "usher:balancers")
        && detail["tags"]["usher:managed-by"] == Stack::default().as_str()
        && detail["tags"]["aws:autoscaling:groupName"].is_null()
}

impl LocalStack {
    pub(crate) fn deliver(&self, payload: Value) {
        let stack = self.clone();
        self.spawn(async move {
            let function = if payload["source"] == "aws.ec2" || payload["source"] == "aws.tag" {
                "on-state-change"
            } else {
                "on-lifecycle"
            };
            let cx = stack.context(function);
            let intake = Intake {
                stack: &Stack::default(),
                aws: &cx.aws,
                store: &cx.store,
                launcher: &LocalLauncher { stack: &stack, function },
            };
            let invoke = async || {
                let permit = stack.interceptor().platform().wait_for_event_permit().await;
                let _room = permit.ok_or_else(|| Failure::internal("Lambda never had room"))?;
                let answer = stack.run_function(function, Box::pin(intake.receive(&payload))).await;
                answer.unwrap_or_else(|| Err(Failure::internal("the function timed out")))
            };
            let mut answer = invoke().await;
            for delay in EVENT_RETRIES {
                if answer.as_ref().is_err_and(|failure| failure.code != Code::InvalidInput) {
                    tokio::time::sleep(delay).await;
                    answer = invoke().await;
                }
            }
            // The event goes to the dead-letter queue.
            if answer.is_err() {
                stack.raise_alarm(None, None);
            }
            for handled in answer
                .map_or_else(|failure| vec![Handled::Failed(failure)], |receipt| receipt.events)
            {
                match handled {
                    Handled::Failed(failure) => {
                        stack.add_to_timeline(TimelineEvent::Rejected(failure))
                    }
                    Handled::Ignored { reason, routine: false } => {
                        stack.add_to_timeline(TimelineEvent::Ignored(reason))
                    }
                    Handled::Ignored { .. } | Handled::Started { .. } => {}
                }
            }
        });
    }

    pub(crate) fn sweep(&self, dry_run: bool, time_limit: Span) {
        let stack = self.clone();
        self.spawn(async move {
            let (cx, launcher) =
                (&stack.context("sweep"), &LocalLauncher { stack: &stack, function: "sweep" });
            let sweep = Sweep {
                cx,
                stack: &Stack::default(),
                launcher,
                dry_run,
                time_limit: Some(time_limit),
            };
            // Only the command line can give a sweep longer, and no timeout applies there.
            let swept = match time_limit > SWEEP_TIME {
                true => Some(stack.interceptor().metered(sweep.run()).await),
                false => stack.run_function("sweep", Box::pin(sweep.run())).await,
            };
            match swept.unwrap_or_else(|| Err(Failure::internal("the function timed out"))) {
                Ok(report) => {
                    if !dry_run {
                        stack.measure(&metrics::of_sweep(&report), None);
                    }
                    stack.add_to_timeline(TimelineEvent::Swept(report.clone()));
                    let publisher =
                        super::notifications::LocalPublisher { stack: &stack, function: "sweep" };
                    usher_shared::notify::Notifier::new(&publisher, Default::default())
                        .after_sweep(cx, &report)
                        .await;
                }
                Err(failure) => stack.add_to_timeline(TimelineEvent::Note(
                    NoteKind::Warning,
                    format!("the sweep failed: {failure}"),
                )),
            }
        });
    }
}
