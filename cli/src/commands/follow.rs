//! Follows an execution of the stack to its report.

use std::time::{Duration, Instant};

use serde_json::json;
use usher_shared::aws::executions::{ExecutionState, StateMachines};
use usher_shared::execution::StepOutput;
use usher_shared::model::text::shell_word;
use usher_shared::model::{Code, Failure, Report, Workflow};
use usher_shared::rollout::StepWatcher;

use super::interrupt;
use crate::args::{Account, Follow};
use crate::show::{self, Progress};

/// How long to retry while Step Functions is unreachable, or does not know a new execution yet.
const MAX_RETRY_TIME: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub(super) struct Execution {
    arn: String,
    workflow: Workflow,
    subject: String,
    /// The command that follows it.
    command: String,
}

pub(super) async fn run(args: &Follow, json: bool) -> Result<u8, Failure> {
    let arn = args.execution.trim();
    let fields: Vec<&str> = arn.split(':').collect();
    let parsed = match fields[..] {
        ["arn", _, "states", region, _, "execution", machine, _] => Workflow::ALL
            .into_iter()
            .find(|workflow| machine.ends_with(&format!("-{workflow}")))
            .map(|workflow| (region, workflow)),
        _ => None,
    };
    let (region, workflow) = parsed
        .ok_or_else(|| Failure::invalid(format!("{arn:?} is not the ARN of an Usher execution")))?;
    let account = Account { region: Some(region.into()), ..args.account.clone() };
    let config = account.config().await?;
    let machines = StateMachines::new(&config, &account.stack, arn);
    if machines.state(arn).await?.is_none() {
        return Err(Failure::invalid(format!("there is no execution {arn}")));
    }
    let execution = Execution::new(arn.into(), workflow, "", &account);
    execution.leave_running_on_signal(json);
    Ok(execution.follow(&machines, json).await)
}

impl Execution {
    pub(super) fn new(arn: String, workflow: Workflow, subject: &str, account: &Account) -> Self {
        let command = format!("usher follow {}{}", shell_word(&arn), account.flags());
        Self { arn, workflow, subject: subject.into(), command }
    }

    pub(super) async fn follow(&self, machines: &StateMachines, json: bool) -> u8 {
        let asked = interrupt::asked_to_stop();
        let progress = Progress::new();
        let update = |output: &StepOutput| progress.update(output);
        let ended = tokio::select! {
            report = self.watch(machines, &update) => Ok(report),
            signal = asked => Err(signal),
        };
        progress.finish();
        match ended {
            Ok(Ok(report)) => show::report(&report, json),
            Ok(Err(mut failure)) => {
                failure.next =
                    format!("The execution may still be running. Follow it with: {}", self.command);
                show::report(&self.failed(failure), json)
            }
            Err(signal) => {
                self.leave_running(json);
                signal.exit_code()
            }
        }
    }

    pub(super) fn leave_running_on_signal(&self, json: bool) {
        let execution = self.clone();
        interrupt::on_signal(move |_| execution.leave_running(json));
    }

    pub(super) fn leave_running(&self, json: bool) {
        let Self { arn, workflow, subject, command } = self;
        let text = format!("The work goes on in the stack. Follow it with:\n  {command}");
        let document = json!({"version": Report::VERSION, "operation": workflow, "subject": subject,
            "outcome": "running", "execution": arn, "follow": command});
        show::result(&text, &document, json);
    }

    /// Reports a StartExecution call that got no answer. Returns the exit code.
    pub(super) fn report_uncertain_start(&self, failure: &Failure, json: bool) -> u8 {
        let failure = failure.code.because(
            format!("{}, so the execution may have started", failure.message),
            format!("Run the same command again, or find out with: {}", self.command),
        );
        // The text of a report would begin "nothing changed", which nobody knows.
        match json {
            true => show::report(&self.failed(failure), true),
            false => show::failure(&failure, false),
        }
    }

    /// Polls until the execution ends. It needs no timeout, because the state machine has one.
    pub(super) async fn watch(
        &self,
        machines: &StateMachines,
        watcher: StepWatcher<'_>,
    ) -> Result<Report, Failure> {
        let (began, mut last_answer) = (Instant::now(), Instant::now());
        let mut latest = None;
        loop {
            let state = machines.state(&self.arn).await;
            // Progress is optional, because the caller may not be allowed to read the history.
            let outputs = machines.latest_outputs(&self.arn).await.unwrap_or_default();
            if let Some(output) =
                outputs.iter().find_map(|output| serde_json::from_str::<StepOutput>(output).ok())
            {
                watcher(&output);
                latest = Some(output.state);
            }
            match state {
                Ok(Some(ExecutionState::Running)) => last_answer = Instant::now(),
                Ok(Some(ExecutionState::Ended { status, result })) => {
                    if let Some(report) =
                        result.and_then(|text| serde_json::from_str::<Report>(&text).ok())
                    {
                        return Ok(Report { execution: Some(self.arn.clone()), ..report });
                    }
                    let failure = Code::Interrupted.because(
                        format!("the execution ended as {status} before it could report"),
                        "Run the same command again to finish; what it had done is not undone.",
                    );
                    return Ok(latest.map_or(self.failed(failure.clone()), |mut latest| {
                        latest.execution.fail(failure);
                        latest.report()
                    }));
                }
                Ok(None) if last_answer.elapsed() > MAX_RETRY_TIME => {
                    return Err(Failure::internal("the execution has vanished"));
                }
                Err(error) if !error.is_transient() || last_answer.elapsed() > MAX_RETRY_TIME => {
                    return Err(error.into());
                }
                Ok(None) | Err(_) => {}
            }
            // Poll often at first, since many requests end at once, and then less often to save
            // calls.
            tokio::time::sleep(
                (began.elapsed() / 4).clamp(Duration::from_millis(250), Duration::from_secs(2)),
            )
            .await;
        }
    }

    pub(super) fn failed(&self, failure: Failure) -> Report {
        Report {
            execution: Some(self.arn.clone()),
            ..Report::of_failure(self.workflow, &self.subject, failure)
        }
    }
}
