//! Starts executions, and counts the repairs of each instance.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::calls::Halt;
use super::pace::Service;
use super::{Action, Pass, ProblemKind};
use crate::aws::AwsError;
use crate::decide::repair::{self, MOST_REPAIRS};
use crate::intake::execution_name;
use crate::model::text::joined;
use crate::model::{BalancerPort, InstanceId, InstanceItem, Trigger, Workflow};

#[derive(Default)]
pub(super) struct Started {
    /// Where each instance was missing, and its action in the report if a repair was started.
    missing: BTreeMap<InstanceId, (Vec<BalancerPort>, Option<usize>)>,
    /// The subject of a write that is under way, and what to say if its answer never comes.
    pub unanswered: Option<(String, String)>,
}

pub(super) fn request(id: &InstanceId) -> Value {
    json!({"instance_id": id, "trigger": Trigger::Sweep})
}

impl Pass<'_> {
    /// One execution registers an instance with all of its balancers.
    pub(super) async fn bring_in(
        &mut self,
        workflow: Workflow,
        id: &InstanceId,
        input: &Value,
        place: BalancerPort,
    ) -> Result<(), Halt> {
        let reason = |places: &[BalancerPort]| format!("{id} is missing from {}", joined(places));
        if let Some((places, action)) = self.repairs.missing.get_mut(id) {
            if let Some(action) = action.filter(|_| !places.contains(&place)) {
                places.push(place);
                self.report.actions[action].reason = reason(places);
            }
            return Ok(());
        }
        let (places, index) = (vec![place], self.report.actions.len());
        let repaired = self.repair(workflow, id, input, reason(&places)).await;
        let action = (index < self.report.actions.len()).then_some(index);
        self.repairs.missing.insert(id.clone(), (places, action));
        repaired
    }

    /// Starts `register`, unless this sweep has already done so for the instance.
    pub(super) async fn repair_once(
        &mut self,
        id: &InstanceId,
        reason: String,
    ) -> Result<(), Halt> {
        if self.repairs.missing.contains_key(id) {
            return Ok(());
        }
        self.repairs.missing.insert(id.clone(), (Vec::new(), None));
        self.repair(Workflow::Register, id, &request(id), reason).await
    }

    /// Starts a repair, unless the same instance has needed too many.
    pub(super) async fn repair(
        &mut self,
        workflow: Workflow,
        id: &InstanceId,
        input: &Value,
        reason: String,
    ) -> Result<(), Halt> {
        let now = self.began;
        if !self.is_untouched(id).await? {
            return Ok(());
        }
        if repair::recent(&self.record(id.as_str()).repairs, now).len() >= MOST_REPAIRS {
            let message = format!(
                "{reason}, after {MOST_REPAIRS} repairs; something undoes them, or they keep failing"
            );
            self.report.note(ProblemKind::GaveUp, id.as_str(), message);
            return Ok(());
        }
        if self.start(workflow, id, &now.to_string(), input, reason).await? {
            let count = |record: &mut InstanceItem| {
                record.repairs = repair::recent(&record.repairs, now);
                record.repairs.insert(now);
            };
            self.amend(id, count).await?;
        }
        Ok(())
    }

    /// Starts at most one execution for each `key`. Says whether it did, or in a dry run would.
    pub(super) async fn start(
        &mut self,
        workflow: Workflow,
        id: &InstanceId,
        key: &str,
        input: &Value,
        reason: String,
    ) -> Result<bool, Halt> {
        self.check_time()?;
        let mut execution = None;
        if !self.sweep.dry_run {
            let (launcher, name) =
                (self.sweep.launcher, execution_name(id, &format!("sweep {key}")));
            let doubt = format!("{workflow} may have been started");
            let start = || launcher.start(workflow, &name, input);
            execution = self.write(Service::StepFunctions, id.as_str(), doubt, start).await?;
            if execution.is_none() {
                return Ok(false);
            }
        }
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

    /// Makes a write that is safe to repeat. If no answer comes, the report says `doubt`.
    pub(super) async fn write<T, F: Future<Output = Result<T, AwsError>>>(
        &mut self,
        service: Service,
        subject: &str,
        doubt: String,
        call: impl Fn() -> F,
    ) -> Result<T, Halt> {
        self.repairs.unanswered = Some((subject.into(), doubt));
        let answer = self.ask_in_overtime(service, call).await;
        if matches!(answer, Ok(_) | Err(Halt::Lasting(_))) {
            self.repairs.unanswered = None;
        }
        answer
    }

    pub(super) fn report_unanswered_write(&mut self) {
        if let Some((subject, doubt)) = self.repairs.unanswered.take() {
            let message =
                format!("{doubt}; AWS had not confirmed it when the sweep gave up waiting");
            self.report.note(ProblemKind::Postponed, &subject, message);
        }
    }
}
