//! Moves a member into Standby or out of it, for a manual request.

use super::TargetWork;
use crate::aws::AwsError;
use crate::execution::{StepError, Wait, wait_for};
use crate::model::{Member, Span};
use crate::record;
use crate::targets::plan::standby::{self, StandbyCall, Way};

impl TargetWork<'_> {
    /// `None` once the member is in Standby, or if it need not be.
    pub(super) async fn enter_standby(&mut self) -> Result<Option<Wait>, StepError> {
        if !self.targets.standby_is_pending() {
            return Ok(None);
        }
        let (cx, id, member) = (self.cx, self.request.instance.clone(), self.member().await?);
        if member.lifecycle.is_standby() {
            self.targets.lifecycle_reached = Some(self.execution.now());
        }
        self.move_member(Way::Enter, &member, cx.aws.enter_standby(&id, &member.group)).await
    }

    /// `None` once the member has left Standby, or if it need not.
    pub(super) async fn leave_standby(&mut self) -> Result<Option<Wait>, StepError> {
        if !self.targets.standby_is_pending() {
            return Ok(None);
        }
        let (cx, id, member) = (self.cx, self.request.instance.clone(), self.member().await?);
        let entering = !member.lifecycle.is_active() && !member.lifecycle.has_entered_standby();
        if entering && let Some(wait) = self.execution.policy().allow_wait(self.wait_to_enter()) {
            return Ok(Some(wait));
        }
        // Before the call, so that a crash just after it leaves no hold on a member in service.
        record::end_standby(cx, self.execution, self.targets).await?;
        self.move_member(Way::Leave, &member, cx.aws.exit_standby(&id, &member.group)).await
    }

    /// `None` unless the member is still on its way into Standby.
    pub(super) async fn wait_until_in_standby(&self) -> Result<Option<Wait>, StepError> {
        wait_for(self.execution.policy(), async {
            let lifecycle = self.member().await?.lifecycle;
            let entering = lifecycle.is_standby() && !lifecycle.has_entered_standby();
            Ok(entering.then(|| self.wait_to_enter()))
        })
        .await
    }

    fn wait_to_enter(&self) -> Wait {
        standby::wait_to_enter(&self.request.instance, self.all(), self.execution.clock())
    }

    async fn member(&self) -> Result<Member, StepError> {
        let id = &self.request.instance;
        Ok(standby::still_a_member(id, self.cx.aws.member(id).await?)?)
    }

    async fn move_member(
        &mut self,
        way: Way,
        member: &Member,
        call: impl Future<Output = Result<(), AwsError>>,
    ) -> Result<Option<Wait>, StepError> {
        let since = standby::last_progress(self.all(), self.execution.clock());
        let write = StandbyCall { way, member, since };
        let is_own = |change: &_| *change == write.change();
        let mut progress = self.targets.standby.clone().unwrap_or_default();
        let what = format!("the call to {} Standby", way.verb());
        let read_at = if way.is_shown_by(&member.lifecycle) {
            None
        } else if let Some(at) = self.execution.wait_for_earlier(progress.writes, &what, is_own)? {
            Some(at)
        } else {
            let sent = &mut progress.writes;
            let applied = self.execution.apply(self.cx, self.targets, &write, sent, call).await?;
            applied.map(|_| self.execution.now() + Span(2))
        };
        if read_at.is_none() {
            self.execution.confirm(is_own);
            progress.done = true;
        }
        self.targets.standby = Some(progress);
        Ok(read_at.map(|at| {
            Wait::new(at, format!("{} to {} Standby", self.request.instance, way.verb()))
        }))
    }
}
