//! Terminates one member.

use super::Replacer;
use crate::aws::ErrorKind;
use crate::execution::READ_LAG;
use crate::model::{Code, Failure, Span};
use crate::rollout::{POLL, RolloutChange, poll_until, sleep};

const MAX_CALLS: u32 = 12;

impl Replacer<'_> {
    /// A second call may lower the desired capacity again. So it is made only once the first would
    /// have shown.
    pub(super) async fn terminate(&self, id: &str, decrement: bool) -> Result<(), Failure> {
        let mut unanswered = 0;
        for _ in 0..MAX_CALLS {
            match self.cx.aws.terminate_member(id, decrement).await {
                Err(error) if error.kind == ErrorKind::Throttled => {
                    sleep(POLL).await;
                    continue;
                }
                Err(error) if error.kind == ErrorKind::Unavailable => {}
                Err(error) if self.is_leaving_within(id, Span::ZERO).await? => {
                    self.log.note(Some(id), format!("is leaving already ({})", error.message));
                    return Ok(());
                }
                answer => answer?,
            }
            if self.is_leaving_within(id, READ_LAG + POLL).await? {
                self.log.changed(RolloutChange::Terminated { instance: id.into() });
                return Ok(());
            }
            unanswered += 1;
            if unanswered == 3 {
                break;
            }
        }
        Err(Code::NotApplied.because(
            format!("the termination of {id} was sent several times and never read back"),
            "Read the group's activity history, then run it again.",
        ))
    }

    pub(super) async fn is_leaving_within(&self, id: &str, limit: Span) -> Result<bool, Failure> {
        let ids = [id.to_owned()];
        let is_leaving = || async {
            let member = self.cx.aws.members(&ids).await?.pop();
            Ok(member.is_none_or(|it| it.lifecycle.is_terminating()).then_some(()))
        };
        Ok(poll_until(limit, is_leaving).await?.is_some())
    }
}
