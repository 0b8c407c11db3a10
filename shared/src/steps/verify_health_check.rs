//! Compares a group's health check type with what it should be.

use async_trait::async_trait;

use super::{Context, Flow, Step, Trouble};
use crate::model::tags::HEALTH_CHECK_TYPE;
use crate::model::text::shell_word;
use crate::model::{Mode, Settings, WarningCode};
use crate::run::Run;

pub struct VerifyHealthCheck;

#[async_trait]
impl Step for VerifyHealthCheck {
    async fn run(&self, cx: &Context, run: &mut Run) -> Result<Flow, Trouble> {
        // Read afresh: the launch may have been long, and `resolve` may have failed.
        let Some(name) = run.group() else { return Ok(Flow::Done) };
        let Some(group) = cx.aws.group(name).await? else { return Ok(Flow::Done) };
        let (settings, _) = Settings::read(&group.tags, &group.name);
        let ours = cx
            .stack
            .as_ref()
            .is_none_or(|stack| settings.managed_by.as_deref() == Some(stack.as_str()));
        let Some(wanted) =
            settings.wanted_checks(&group).filter(|_| ours && settings.mode != Mode::Off)
        else {
            return Ok(Flow::Done);
        };
        let actual = &group.health_checks;
        if !actual.satisfies(&wanted) {
            run.warn(WarningCode::HealthCheckTypeMismatch.because(format!(
                "group {} has health check type {actual} and should have {}. If {actual} is meant, say so in \
                 {HEALTH_CHECK_TYPE}; if not: aws autoscaling update-auto-scaling-group \
                 --auto-scaling-group-name={} --health-check-type {}",
                group.name,
                actual.with(&wanted),
                shell_word(&group.name),
                actual.with(&wanted),
            )));
        }
        Ok(Flow::Done)
    }
}
