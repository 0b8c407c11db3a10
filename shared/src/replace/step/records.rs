//! What only the stack's table can say of a member: whether it got its volumes, and how its commands
//! ended. A balancer may pass a member that lacks them, and a worker has no balancer.

use super::Replacer;
use crate::model::{
    Code, CommandKind, CommandResult, Failure, HoldCause, InstanceId, InstanceItem, WarningCode,
};
use crate::rollout::{FleetMember, persist};

impl Replacer<'_> {
    /// Whether the stack does more for a member than move it on balancers.
    pub(super) fn prepares_members(&self) -> bool {
        let options = &self.options;
        !self.settings.volumes.is_empty()
            || options.volumes.has_pool()
            || options.commands.has_document()
    }

    /// Why a member is in service without what its launch was to give it.
    pub(super) async fn unprepared(&self, member: &FleetMember) -> Option<Failure> {
        let id = member.id();
        let record = self.read_record(id).await.filter(|_| member.lifecycle().is_in_service())?;
        let next = format!("`usher history {id}` has the cause.");
        if record.holds().iter().any(|hold| hold.cause == HoldCause::FailedVolume) {
            return Some(
                Code::VolumeFailed.because(format!("{id} is in service without its volumes"), next),
            );
        }
        // A member that someone has taken out owes the command too.
        record
            .commands
            .owed
            .filter(|_| !record.holds().iter().any(|hold| hold.cause.takes_out()))?;
        let message =
            format!("{id} is in service, and its usher:before-register has not succeeded");
        Some(Code::CommandFailed.because(message, next))
    }

    /// The next member's command would probably fail too, and its work be lost.
    pub(super) async fn check_after_drain(&self, old: &InstanceId) -> Result<(), Failure> {
        let last = self.read_record(old.as_str()).await.and_then(|record| record.commands.last);
        match last.filter(|it| it.kind == CommandKind::AfterDrain).and_then(|it| it.result) {
            Some((_, CommandResult::Failed { failure, .. })) => Err(Code::CommandFailed
                .because(format!("{old} is replaced, but {}", failure.message), failure.next)),
            _ => Ok(()),
        }
    }

    async fn read_record(&self, id: &str) -> Option<InstanceItem> {
        let ((stack, table), id) =
            (self.stack.as_ref().filter(|_| self.prepares_members())?, id.parse().ok()?);
        let read = persist(|| table.find::<InstanceItem>(&id)).await;
        read.unwrap_or_else(|error| {
            self.log.warn(WarningCode::Unconfirmed.because(format!(
                "the table of the stack {stack} could not be read ({}), so a failed volume or command may go unnoticed",
                error.code
            )));
            None
        })
    }
}
