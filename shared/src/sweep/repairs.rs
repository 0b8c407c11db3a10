//! Starts the executions that repair instances, and counts them in each instance's record.

use std::collections::BTreeMap;

use super::calls::SweepError;
use super::plan::repairs::{self, MAX_REPAIRS, Reason, Repair};
use super::writes::Write;
use super::{Action, ProblemKind, Sweeper};
use crate::intake::execution_name;
use crate::model::{BalancerPort, InstanceId};

/// The instances that this sweep has tried to register. One execution registers an instance with
/// all of its balancers, so each needs at most one.
pub(super) type Registrations = BTreeMap<InstanceId, Registration>;

#[derive(Default)]
pub(super) struct Registration {
    missing_from: Vec<BalancerPort>,
    /// The index of the report's action that lists `missing_from`, if there is one.
    action: Option<usize>,
}

impl Sweeper<'_> {
    /// Repairs an instance that is missing from `port`. If this sweep already has, it only adds
    /// `port` to the reason in the report.
    pub(super) async fn register_missing(
        &mut self,
        id: &InstanceId,
        repair: &Repair,
        port: BalancerPort,
    ) -> Result<(), SweepError> {
        if let Some(Registration { missing_from, action }) = self.registrations.get_mut(id) {
            if let Some(action) = action.filter(|_| !missing_from.contains(&port)) {
                missing_from.push(port);
                self.report.actions[action].reason =
                    Reason::MissingFrom(missing_from.clone()).about(id);
            }
            return Ok(());
        }
        let (missing_from, index) = (vec![port], self.report.actions.len());
        let repaired = self.repair(id, repair, Reason::MissingFrom(missing_from.clone())).await;
        let action = (index < self.report.actions.len()).then_some(index);
        self.registrations.insert(id.clone(), Registration { missing_from, action });
        repaired
    }

    /// Starts `repair`, unless this sweep has already started one that registers the instance.
    pub(super) async fn register_once(
        &mut self,
        id: &InstanceId,
        repair: &Repair,
        reason: Reason,
    ) -> Result<(), SweepError> {
        if self.registrations.contains_key(id) {
            return Ok(());
        }
        self.registrations.insert(id.clone(), Registration::default());
        self.repair(id, repair, reason).await
    }

    /// Starts a repair, unless the same instance has needed too many.
    pub(super) async fn repair(
        &mut self,
        id: &InstanceId,
        repair: &Repair,
        reason: Reason,
    ) -> Result<(), SweepError> {
        let now = self.began;
        if !self.is_untouched(id).await? {
            return Ok(());
        }
        let counts = repairs::counts(&reason, &self.record(id.as_str()));
        if counts && repairs::has_had_too_many(&self.record(id.as_str()), now) {
            let reason = reason.about(id);
            let message = format!(
                "{reason}, after {MAX_REPAIRS} repairs; something undoes them, or they keep failing"
            );
            self.report.note(ProblemKind::GaveUp, id.as_str(), message);
            return Ok(());
        }
        if self.start(id, repair, &now.to_string(), reason).await? && counts {
            self.update_record(id, |record| repairs::count(record, now)).await?;
        }
        Ok(())
    }

    /// Starts at most one execution for each `key`. Says whether it did, or in a dry run would.
    pub(super) async fn start(
        &mut self,
        id: &InstanceId,
        repair: &Repair,
        key: &str,
        reason: Reason,
    ) -> Result<bool, SweepError> {
        self.check_time()?;
        let (launcher, workflow, input) =
            (self.sweep.launcher, repair.workflow(), repair.input(id));
        let name = execution_name(id, &format!("sweep {key}"));
        let start = || launcher.start(workflow, &name, &input);
        let execution = match self.write(Write::StartExecution(workflow, id), start).await? {
            // An execution already has this name.
            Some(None) => return Ok(false),
            answer => answer.flatten(),
        };
        let reason = reason.about(id);
        tracing::info!(
            instance = id.as_str(),
            group = self.record(id.as_str()).group.as_deref().unwrap_or_default(),
            execution,
            "sweep: {reason}"
        );
        self.report.actions.push(Action {
            operation: workflow.name().into(),
            subject: id.to_string(),
            reason,
            execution,
        });
        Ok(true)
    }
}
