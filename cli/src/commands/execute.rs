//! Runs a workflow: through the stack, or here.

use serde_json::{Value, json};
use usher_shared::aws::ErrorKind;
use usher_shared::aws::executions::{Launcher, StateMachines};
use usher_shared::intake::execution_name;
use usher_shared::model::{Failure, Report, Workflow};

use super::{direct, follow, interrupt};
use crate::args::Execution;
use crate::show;

impl Execution {
    /// Adds the given flags to `input`. A flag replaces its field, and that field's Ansible alias.
    pub(super) fn complete<'a>(
        &self,
        mut input: Value,
        flags: impl IntoIterator<Item = (&'a str, Value)>,
    ) -> Value {
        let shared =
            [("timeout", json!(self.timeout)), ("dry_run", json!(self.dry_run.then_some(true)))];
        let Some(fields) = input.as_object_mut() else { return input };
        for (field, value) in flags.into_iter().chain(shared).filter(|(_, value)| !value.is_null())
        {
            match field {
                "balancers" => fields.remove("ec2_elbs"),
                "timeout" => fields.remove("wait_timeout"),
                _ => None,
            };
            fields.insert(field.into(), value);
        }
        input
    }
}

/// The name is made before the call, so that the SDK's retry of a lost reply starts nothing new.
pub(super) fn new_name(subject: &str) -> String {
    execution_name(&"manual", &format!("{subject} {}", fastrand::u128(..)))
}

pub(super) async fn run(
    workflow: Workflow,
    subject: &str,
    input: &Value,
    how: &Execution,
    json: bool,
) -> u8 {
    let owned_subject = subject.to_owned();
    interrupt::on_signal(move |signal| {
        show::report(
            &Report::of_failure(workflow, &owned_subject, signal.before_any_change()),
            json,
        );
    });
    let attempt = async {
        let config = how.account.config().await?;
        if how.direct {
            return Ok(direct::run(&config, workflow, subject, input, json).await);
        }
        let stack = &how.account.stack;
        let machines = StateMachines::of_caller(&config, stack).await?;
        let name = new_name(subject);
        let arn = machines.execution_arn(workflow, &name);
        let execution = follow::Execution::new(arn, workflow, subject, &how.account);
        interrupt::on_signal({
            let execution = execution.clone();
            move |signal| {
                let failure = signal.failure("Step Functions had not answered yet", "");
                execution.report_uncertain_start(&failure, json);
            }
        });
        match machines.start(workflow, &name, input).await {
            Ok(_) => execution.leave_running_on_signal(json),
            Err(error) if error.kind == ErrorKind::Unavailable => {
                return Ok(execution.report_uncertain_start(&error.into(), json));
            }
            Err(error) => return Err(how.account.failure(&config, error)),
        }
        if how.detach {
            execution.leave_running(json);
            return Ok(0);
        }
        Ok::<_, Failure>(execution.follow(&machines, json).await)
    };
    attempt.await.unwrap_or_else(|failure| {
        show::report(&Report::of_failure(workflow, subject, failure), json)
    })
}
