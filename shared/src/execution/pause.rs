//! Stops an execution while Usher is paused. Its hook is still completed.

use super::{Context, Ending, Execution, StageNeeds, StepError};
use crate::model::Code;
use crate::model::text::shell_word;

impl Execution {
    /// As [`Self::read_pause`], but work that writes nothing goes on while the table is down.
    pub(super) async fn check_pause(
        &self,
        cx: &Context,
        needs: &StageNeeds,
    ) -> Result<Option<Ending>, StepError> {
        let before_drain = !self.stage.rules().writes && self.delays_termination();
        match self.read_pause(cx).await {
            Err(StepError::Aws(error))
                if error.is_transient() && (needs.only_draining || before_drain) =>
            {
                Ok(None)
            }
            answer => answer,
        }
    }

    pub(crate) async fn read_pause(&self, cx: &Context) -> Result<Option<Ending>, StepError> {
        match self.stage.rules().pausable && self.ending.is_none() {
            true => self.ending_if_paused(cx).await,
            false => Ok(None),
        }
    }

    /// Automation is skipped, and a manual request fails. A step calls this itself if it has
    /// something to stop first.
    pub(crate) async fn ending_if_paused(&self, cx: &Context) -> Result<Option<Ending>, StepError> {
        let policy = self.policy();
        if !policy.is_tracked() || cx.stack.is_none() {
            return Ok(None);
        }
        let pauses = cx.store.pauses(cx.aws.now()).await?;
        let Some((group, since, terms)) = pauses.of(self.group()) else { return Ok(None) };
        let for_group = group.map(|name| format!(" for group {name}")).unwrap_or_default();
        let reason = format!("Usher has been paused{for_group} since {since}{terms}");
        if !policy.is_manual() {
            return Ok(Some(Ending::Skipped(reason)));
        }
        let argument = group.map(|name| format!(" -- {}", shell_word(name))).unwrap_or_default();
        let next = format!("Run `usher resume{argument}` when it is safe, or use --direct.");
        Err(Code::Paused.because(reason, next).into())
    }
}
