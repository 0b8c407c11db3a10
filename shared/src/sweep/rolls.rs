//! Finds rolls that have stopped with processes suspended. Only a person may end one, since resuming
//! them can get a member replaced.

use super::Sweeper;
use super::calls::SweepError;
use crate::aws::rate_limit::Service;
use crate::model::RollRecord;

impl Sweeper<'_> {
    pub(super) async fn find_stopped_rolls(&mut self) -> Result<(), SweepError> {
        let store = &self.cx.store;
        let mut rolls =
            self.call(Service::Table, || store.all::<RollRecord>(RollRecord::PARTITION)).await?;
        rolls.retain(|(_, roll)| !roll.suspended.is_empty() && !roll.is_running(self.began));
        for (name, roll) in rolls {
            let group = self.managed_groups().await?.into_iter().find(|it| it.name == name);
            // Someone may have resumed them.
            if group.is_some_and(|it| !it.suspended.is_disjoint(&roll.suspended)) {
                tracing::warn!(
                    instance = "",
                    group = name,
                    execution = "",
                    "sweep: roll {} {}",
                    roll.id,
                    roll.describe(self.began)
                );
                self.report.left_suspended.push(name);
            }
        }
        Ok(())
    }
}
