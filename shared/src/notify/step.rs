//! Sends each notification, unless one with its group and cause has just been sent.

use std::time::Duration;

use super::plan::causes::{Due, Sender};
use super::{Format, Notifier, NotifySettings};
use crate::aws::AwsError;
use crate::aws::notifications::Publisher;
use crate::execution::{Context, StepOutput};
use crate::metrics::{self, Metric};
use crate::model::LastNotification;
use crate::sweep::SweepReport;

/// What is left of a function's time when its own work has taken the longest that it may.
const TIME_AFTER_A_STEP: Duration = Duration::from_secs(8);
const TIME_AFTER_A_SWEEP: Duration = Duration::from_secs(4);

impl<'a> Notifier<'a> {
    pub fn new(publisher: &'a dyn Publisher, settings: NotifySettings) -> Self {
        Self { publisher, settings }
    }

    pub async fn after_step(&self, cx: &Context, output: &StepOutput) {
        let (Some(report), Some(sender)) = (&output.report, sender(cx)) else { return };
        let needs_attention =
            metrics::of_invocation(output).contains(&(Metric::FailedWorkflows, 1));
        let execution = &output.state.execution;
        let group = execution.group().or(report.hook.as_ref().map(|it| it.group.as_str()));
        let due = sender.of_report(report, group, needs_attention);
        self.send_all(cx, due, &execution.id, TIME_AFTER_A_STEP).await;
    }

    pub async fn after_sweep(&self, cx: &Context, report: &SweepReport) {
        if let Some(sender) = sender(cx).filter(|_| !report.dry_run) {
            let id = format!("the sweep of {}", sender.now);
            self.send_all(cx, sender.of_sweep(report, &self.settings), &id, TIME_AFTER_A_SWEEP)
                .await;
        }
    }

    async fn send_all(&self, cx: &Context, all: Vec<Due>, sender: &str, limit: Duration) {
        let each = async {
            for due in &all {
                if let Err(error) = self.send(cx, due, sender).await {
                    log_failure(due, &error.to_string());
                }
            }
        };
        if tokio::time::timeout(limit, each).await.is_err() {
            all.iter().for_each(|due| log_failure(due, "the function ran out of time"));
        }
    }

    async fn send(
        &self,
        cx: &Context,
        (notification, quiet_until): &Due,
        sender: &str,
    ) -> Result<(), AwsError> {
        let (key, now) = (
            (notification.group.clone().unwrap_or_default(), notification.cause.clone()),
            cx.aws.now(),
        );
        // Without the table a storm could not be held to one message, so none is sent.
        if !cx
            .store
            .update(&key, now, |last: &mut LastNotification| last.claim(sender, now))
            .await?
        {
            return Ok(());
        }
        let event = self.publisher.put_event(&serde_json::json!(notification).to_string()).await;
        let message = match self.settings.format {
            Format::Text => Some(notification.text()),
            Format::Chat => Some(notification.chat().to_string()),
            Format::None => None,
        };
        let published = match message {
            Some(message) => self.publisher.publish(&notification.subject(), &message).await,
            None => event.clone(),
        };
        // If nobody was told, the claim lapses soon, and a later sender tries again.
        if published.is_ok() {
            cx.store
                .update(&key, now, |last: &mut LastNotification| last.sent(*quiet_until))
                .await?;
        }
        event.and(published)
    }
}

fn sender(cx: &Context) -> Option<Sender<'_>> {
    Some(Sender { stack: cx.stack.as_ref()?, region: cx.aws.region(), now: cx.aws.now() })
}

fn log_failure((notification, _): &Due, cause: &str) {
    tracing::warn!(
        instance = notification.instance.as_deref().unwrap_or_default(),
        group = notification.group.as_deref().unwrap_or_default(),
        execution = notification.execution.as_deref().unwrap_or_default(),
        "the notification about {} may not have been sent: {cause}",
        notification.cause
    );
}
