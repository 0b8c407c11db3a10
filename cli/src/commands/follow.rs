//! Follows an execution of the stack to its report.

use std::time::{Duration, Instant};

use serde_json::json;
use usher_shared::aws::executions::{ExecutionState, StateMachines};
use usher_shared::model::text::shell_word;
use usher_shared::model::{Code, Failure, Report, Workflow};
use usher_shared::workflow::StepOutput;

use super::INTERRUPTED;
use crate::args::{Account, Follow};
use crate::show::{self, Progress};

/// How long Step Functions may stay unreachable, or deny knowing a new execution.
const PATIENCE: Duration = Duration::from_secs(60);

pub(super) struct Execution {
    pub arn: String,
    pub workflow: Workflow,
    pub subject: String,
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
    Ok(Execution { arn: arn.into(), workflow, subject: String::new() }
        .follow(&machines, &account, json)
        .await)
}

/// Never ends where the signal cannot be heard, since the default action then applies.
pub(super) async fn ctrl_c() {
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending().await
    }
}

impl Execution {
    pub(super) async fn follow(
        &self,
        machines: &StateMachines,
        account: &Account,
        json: bool,
    ) -> u8 {
        let progress = Progress::new();
        let ended = tokio::select! {
            report = self.watch(machines, &progress) => Some(report),
            () = ctrl_c() => None,
        };
        progress.finish();
        match ended {
            Some(Ok(report)) => show::report(&report, json),
            Some(Err(mut failure)) => {
                failure.next = format!(
                    "The execution may still be running. Follow it with: {}",
                    self.command(account)
                );
                show::report(&self.failed(failure), json)
            }
            None => {
                self.leave_running(account, json);
                INTERRUPTED
            }
        }
    }

    pub(super) fn leave_running(&self, account: &Account, json: bool) {
        let command = self.command(account);
        if json {
            let (operation, subject) = (self.workflow, &self.subject);
            return show::json(
                &json!({"version": Report::VERSION, "operation": operation, "subject": subject,
                "outcome": "running", "execution": self.arn, "follow": command}),
            );
        }
        show::out(format!("The work goes on in the stack. Follow it with:\n  {command}"));
    }

    fn command(&self, account: &Account) -> String {
        format!("usher follow {}{}", shell_word(&self.arn), account.flags())
    }

    /// Ends, because the state machine has a timeout of its own.
    async fn watch(
        &self,
        machines: &StateMachines,
        progress: &Progress,
    ) -> Result<Report, Failure> {
        let (began, mut heard) = (Instant::now(), Instant::now());
        let mut latest = None;
        loop {
            let state = machines.state(&self.arn).await;
            // Progress is a courtesy: the caller may not be allowed to read the history.
            let outputs = machines.latest_outputs(&self.arn).await.unwrap_or_default();
            if let Some(output) =
                outputs.iter().find_map(|output| serde_json::from_str::<StepOutput>(output).ok())
            {
                progress.update(&output);
                latest = Some(output.run);
            }
            match state {
                Ok(Some(ExecutionState::Running)) => heard = Instant::now(),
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
                    return Ok(latest.map_or(self.failed(failure.clone()), |mut run| {
                        run.fail(failure);
                        run.report()
                    }));
                }
                Ok(None) if heard.elapsed() > PATIENCE => {
                    return Err(Failure::internal("the execution has vanished"));
                }
                Err(error) if !error.is_transient() || heard.elapsed() > PATIENCE => {
                    return Err(error.into());
                }
                Ok(None) | Err(_) => {}
            }
            // Quick for a request that has nothing to wait for, and sparing of the API after that.
            tokio::time::sleep(
                (began.elapsed() / 4).clamp(Duration::from_millis(250), Duration::from_secs(2)),
            )
            .await;
        }
    }

    fn failed(&self, failure: Failure) -> Report {
        Report {
            execution: Some(self.arn.clone()),
            ..Report::of_failure(self.workflow, &self.subject, failure)
        }
    }
}
