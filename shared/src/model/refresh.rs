//! An instance refresh, as Auto Scaling describes it.

use super::{Span, Time};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Refresh {
    pub id: String,
    /// In AWS's words. AWS keeps adding statuses, so this is not an enum.
    pub status: String,
    pub reason: Option<String>,
    pub started: Time,
    pub ended: Option<Time>,
    pub percent: u64,
    /// `None` for the group's default.
    pub warmup: Option<Span>,
}

impl Refresh {
    pub(crate) fn has_ended(&self) -> bool {
        ["Successful", "Failed", "Cancelled", "RollbackSuccessful", "RollbackFailed"]
            .contains(&&*self.status)
    }

    pub(crate) fn has_succeeded(&self) -> bool {
        self.status == "Successful"
    }

    /// Whether it is still going forward. Cancelling a rollback would keep the bad build.
    pub(crate) fn can_be_cancelled(&self) -> bool {
        ["Pending", "InProgress", "Baking"].contains(&&*self.status)
    }
}
