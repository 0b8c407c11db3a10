//! From an event to an execution, or to a reason for starting none.

use serde::Serialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::aws::executions::Launcher;
use crate::aws::{Aws, AwsError, ErrorKind};
use crate::input::{Delivery, Event, HookInput, read_events};
use crate::model::tags;
use crate::model::{
    Code, DesiredState, Failure, HistoryEntry, HookAction, HookResult, Instance, InstanceId,
    InstanceRecord, InstanceState, Outcome, Report, Stack, Transition, Trigger, Workflow,
};
use crate::store::Store;

pub struct Intake<'a> {
    pub stack: &'a Stack,
    pub aws: &'a Aws,
    pub store: &'a Store,
    pub launcher: &'a dyn Launcher,
}

/// What became of one event.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Handled {
    Started {
        workflow: Workflow,
        execution: String,
    },
    /// `routine` marks the events that every launch and termination in the account raises.
    Ignored {
        reason: String,
        #[serde(skip)]
        routine: bool,
    },
    Failed(Failure),
}

/// The answer to one invocation.
#[derive(Debug, Default, Serialize)]
pub struct Receipt {
    pub events: Vec<Handled>,
    /// The SQS messages to deliver again, in the form that Lambda reads.
    #[serde(rename = "batchItemFailures")]
    pub retry: Vec<Value>,
}

impl Intake<'_> {
    /// Fails when the whole payload should be tried again or end as a dead letter.
    pub async fn receive(&self, payload: &Value) -> Result<Receipt, Failure> {
        let records = match read_events(payload)? {
            Delivery::Single(event) => {
                return Ok(Receipt { events: vec![self.handle(event).await?], retry: Vec::new() });
            }
            Delivery::Batch(records) => records,
        };
        let mut receipt = Receipt::default();
        let mut unreturnable = None;
        for record in records {
            let handled = match record.event {
                Ok(event) => self.handle(event).await,
                Err(failure) => Err(failure),
            };
            receipt.events.push(handled.unwrap_or_else(|failure| {
                tracing::error!(error = %failure.code, "{}", failure.message);
                match (record.message_id, failure.code) {
                    // Reading it again would not help; the log has it.
                    (_, Code::InvalidInput) => {}
                    (Some(id), _) => receipt.retry.push(json!({"itemIdentifier": id})),
                    (None, _) => unreturnable = Some(failure.clone()),
                }
                Handled::Failed(failure)
            }));
        }
        unreturnable.map_or(Ok(receipt), Err)
    }

    async fn handle(&self, event: Event) -> Result<Handled, Failure> {
        let (instance, group) = match &event {
            Event::Hook { instance, action, .. } => (instance.to_string(), action.group.clone()),
            Event::StateChange { instance, .. } | Event::SpotWarning { instance, .. } => {
                (instance.to_string(), String::new())
            }
            Event::Ignored(_) => Default::default(),
        };
        let handled = match event {
            Event::Hook { transition, instance, action } => {
                self.hook(transition, instance, action).await?
            }
            Event::StateChange { instance, state, key } => {
                let workflow = if state == InstanceState::Running {
                    Workflow::Register
                } else {
                    Workflow::Deregister
                };
                self.instance_event(workflow, Trigger::StateChange, &instance, &key).await?
            }
            Event::SpotWarning { instance, key } => {
                self.instance_event(Workflow::Deregister, Trigger::Spot, &instance, &key).await?
            }
            Event::Ignored(reason) => Handled::Ignored { reason, routine: false },
        };
        match &handled {
            Handled::Started { workflow, execution } => {
                tracing::info!(instance, group, execution, "started {workflow}")
            }
            Handled::Ignored { reason, .. } => {
                tracing::info!(instance, group, execution = "", "ignored: {reason}")
            }
            Handled::Failed(_) => {}
        }
        Ok(handled)
    }

    async fn hook(
        &self,
        transition: Transition,
        instance: InstanceId,
        action: HookAction,
    ) -> Result<Handled, Failure> {
        if !self.stack.owns_hook(&action.name) {
            let reason =
                format!("the hook {:?} does not belong to the stack {}", action.name, self.stack);
            return Ok(Handled::Ignored { reason, routine: false });
        }
        // Only the token tells an instance's second launch from a repeat of its first.
        let name = execution_name(&instance, action.token.as_deref().unwrap_or_default());
        let input = json!(HookInput { instance_id: instance.clone(), hook: action.clone() });
        let started = self.start(transition.into(), &name, &input).await;
        // No retry will start it, so do not leave the instance waiting for the hook's timeout.
        if started.as_ref().is_err_and(|error| !error.is_transient()) {
            self.aws.complete(&instance, &action, HookResult::Continue).await?;
        }
        Ok(started?)
    }

    /// These events come for every instance in the account, so most must cost no execution.
    async fn instance_event(
        &self,
        workflow: Workflow,
        trigger: Trigger,
        id: &InstanceId,
        key: &str,
    ) -> Result<Handled, Failure> {
        let input = json!({"instance_id": id, "trigger": trigger});
        let name = execution_name(id, key);
        let record = self.store.find::<InstanceRecord>(id).await?;
        let on_record = record.as_ref().is_some_and(InstanceRecord::must_be_kept);
        let instance = match self.aws.instance(id).await {
            Err(error) if error.kind != ErrorKind::Throttled => return Err(error.into()),
            // An execution can wait for its turn to look, and an event cannot.
            Err(_) if workflow == Workflow::Register || trigger == Trigger::Spot || on_record => {
                return Ok(self.start(workflow, &name, &input).await?);
            }
            // Its terminate hook has already taken it out.
            Err(_)
                if record
                    .as_ref()
                    .is_some_and(|it| it.desired_state() == Some(DesiredState::Leaving)) =>
            {
                None
            }
            instance => instance?,
        };
        if let Some(reason) =
            self.reason_to_ignore(workflow, trigger, instance.as_ref(), record.as_ref())
        {
            let reason = format!("{id} {reason}");
            // The table holds nothing about instances that never opted in.
            let tagged =
                instance.is_some_and(|it| tags::manager(&it.tags) == Some(self.stack.as_str()));
            if tagged || record.is_some() {
                self.remember(workflow, trigger, id, key, &reason).await;
            }
            return Ok(Handled::Ignored { reason, routine: true });
        }
        Ok(self.start(workflow, &name, &input).await?)
    }

    /// Tells `usher history` why an event started nothing. The log says so too, should this fail.
    async fn remember(
        &self,
        workflow: Workflow,
        trigger: Trigger,
        id: &InstanceId,
        key: &str,
        reason: &str,
    ) {
        let now = self.aws.now();
        let report = Report {
            outcome: Outcome::Skipped,
            reason: Some(reason.into()),
            ..Report::empty(workflow, id.as_str())
        };
        let entry = HistoryEntry { started: now, ended: now, trigger, notes: Vec::new(), report };
        let _ = self.store.create(&(id.clone(), now, execution_name(id, key)), entry, now).await;
    }

    fn reason_to_ignore(
        &self,
        workflow: Workflow,
        trigger: Trigger,
        instance: Option<&Instance>,
        record: Option<&InstanceRecord>,
    ) -> Option<String> {
        let manager = instance.and_then(|instance| tags::manager(&instance.tags));
        let group = instance.and_then(Instance::group_name);
        let left_to_hooks = |group| format!("is in group {group}, whose lifecycle hooks decide");
        match (workflow, group, manager) {
            (Workflow::Deregister, ..) if record.is_some_and(InstanceRecord::must_be_kept) => None,
            // Only the group can say whether it is managed: its tags may not reach its members.
            (Workflow::Deregister, Some(_), _) if trigger == Trigger::Spot => None,
            (Workflow::Register, Some(_), _)
                if record.is_some_and(InstanceRecord::is_out_since_a_stop) =>
            {
                None
            }
            (_, Some(group), _) => Some(left_to_hooks(group)),
            (_, None, Some(stack)) if stack == self.stack.as_str() => None,
            (_, None, Some(stack)) => Some(format!("is managed by the stack {stack:?}")),
            // Its tags, or the instance itself, may not be visible yet. The workflow looks again.
            (Workflow::Register, None, None) => None,
            (_, None, None) if instance.is_none_or(|instance| instance.state.is_dead()) => {
                Some("is terminated, and this stack has it on no balancer".into())
            }
            (_, None, None) => {
                Some("is not tagged for this stack, which has put it on no balancer".into())
            }
        }
    }

    async fn start(
        &self,
        workflow: Workflow,
        name: &str,
        input: &Value,
    ) -> Result<Handled, AwsError> {
        Ok(match self.launcher.start(workflow, name, input).await? {
            Some(execution) => Handled::Started { workflow, execution },
            None => Handled::Ignored {
                reason: format!("a repeat of the event that started {workflow} {name}"),
                routine: false,
            },
        })
    }
}

/// Group and hook names may hold characters that execution names may not, so `key` is hashed.
pub fn execution_name(instance: &impl std::fmt::Display, key: &str) -> String {
    format!("{instance}-{}", &hex::encode(Sha256::digest(key))[..16])
}
