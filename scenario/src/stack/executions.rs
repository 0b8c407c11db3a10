//! Step Functions: starting, stopping and redriving executions.

use std::sync::Arc;

use serde_json::{Value, json};
use usher_shared::execution::{Carried, State, resume_locally, run_locally};
use usher_shared::model::{Code, Report, Stack, Trigger, Workflow};

use super::LocalStack;
use super::invoker::{ExecutionProgress, Invoker};
use crate::playback::{ExecutionDetails, StartedBy};
use crate::{Execution, TimelineEvent, format_elapsed};

/// An execution that has not ended, or that was stopped and can be redriven.
pub(crate) struct Unfinished {
    /// The execution's state before its first step.
    initial_state: State,
    input: Value,
    started_by: StartedBy,
    /// The index of the original execution, once it has started.
    first: Option<usize>,
    progress: ExecutionProgress,
}

impl LocalStack {
    pub(crate) fn start_manually(&self, workflow: Workflow, input: &Value) {
        let name = format!("by-hand-{}", self.state().executions.len());
        self.execute(workflow, &name, input, StartedBy::Manual);
    }

    pub(crate) fn execute(
        &self,
        workflow: Workflow,
        name: &str,
        input: &Value,
        started_by: StartedBy,
    ) -> String {
        let (region, account) = (self.sim().region(), self.sim().account_id());
        let stack = Stack::default();
        let arn = format!("arn:aws:states:{region}:{account}:execution:{stack}-{workflow}:{name}");
        let (initial_state, input) =
            (State::new(workflow, &arn, input, self.date()), input.clone());
        self.run(
            "starts",
            Unfinished {
                initial_state,
                input,
                started_by,
                first: None,
                progress: ExecutionProgress::default(),
            },
        );
        arn
    }

    /// Stops the running executions for `subject`, as StopExecution does.
    pub(crate) fn abort(&self, subject: &str) {
        self.state().stops.get(subject).inspect(|stop| stop.notify_waiters());
    }

    /// Redrives the stopped executions for `subject`, each from the state where it stopped. Failed
    /// executions are left alone, because a redrive would only enter their Fail state again.
    pub(crate) fn redrive(&self, subject: &str) {
        let about = |it: &mut Unfinished| it.initial_state.execution.subject() == subject;
        let stopped: Vec<_> = self.state().unfinished.extract_if(.., about).collect();
        stopped.into_iter().for_each(|execution| self.run("redrives", execution));
    }

    fn run(&self, verb: &str, mut execution: Unfinished) {
        let initial = &execution.initial_state.execution;
        let trigger = initial.request().map_or(Trigger::Manual, |request| request.trigger);
        let about =
            initial.ending().is_none().then(|| format!(" for {} ({trigger})", initial.subject()));
        self.copy_account_notes();
        self.add_to_timeline(TimelineEvent::Started(format!(
            "{verb} {}{}",
            initial.workflow,
            about.unwrap_or_default()
        )));
        let (index, stop) = {
            let mut state = self.state();
            let index = state.executions.len();
            state.executions.push(None);
            state.details.push(ExecutionDetails {
                started_by: execution.started_by,
                request: initial.request().cloned(),
                first: *execution.first.get_or_insert(index),
                stopped: false,
                crashed: false,
                out_of_retries: None,
            });
            (index, Arc::clone(state.stops.entry(initial.subject().into()).or_default()))
        };
        let stack = self.clone();
        self.spawn(async move {
            let started = stack.now();
            let host = Invoker::new(
                &stack,
                index,
                execution.initial_state.execution.clock().started,
                execution.progress.clone(),
            );
            let ending = tokio::select! {
                biased;
                () = stop.notified() => None,
                report = execution.resume(&host) => Some(report),
                () = host.ended_by_a_limit() => None,
            };
            execution.progress = host.progress().clone();
            let ExecutionProgress {
                history_events, largest_state, crashed, out_of_retries, ..
            } = execution.progress;
            for violation in &execution.progress.violations {
                let it = &execution.initial_state.execution;
                let (workflow, subject, started) =
                    (it.workflow, it.subject(), format_elapsed(started));
                let what = format!(
                    "{workflow} {subject} (started {started}) broke a limit of Step Functions"
                );
                stack.state().violations.push(format!("{what}: {violation}"));
            }
            let stopped = ending.is_none();
            // The stack has an alarm for executions that fail with no report of their own.
            let unreported = |it: &Report| {
                it.subject.is_empty()
                    && it.error.as_ref().is_some_and(|it| it.code == Code::Internal)
            };
            if ending.as_ref().map_or(!execution.progress.violations.is_empty(), unreported) {
                stack.raise_alarm(None, Some(index));
            }
            let report = ending.unwrap_or_else(|| stack.report_for_unfinished(execution));
            let ended = stack.now();
            {
                let mut state = stack.state();
                state.executions[index] = Some(Execution {
                    started,
                    ended,
                    trigger,
                    report,
                    history_events,
                    largest_state,
                });
                let details = &mut state.details[index];
                (details.stopped, details.crashed, details.out_of_retries) =
                    (stopped, crashed, out_of_retries);
                state.ended += 1;
            }
            stack.add_to_timeline(TimelineEvent::Ended(index));
        });
    }

    /// Makes a report for an execution that ended before it could write one.
    fn report_for_unfinished(&self, execution: Unfinished) -> Report {
        let mut state =
            execution.progress.latest.as_ref().unwrap_or(&execution.initial_state).clone();
        let message = match execution.progress.violations.last() {
            Some(violation) => format!("Step Functions ended the execution: {violation}"),
            None => {
                self.state().unfinished.push(execution);
                "the execution was stopped".into()
            }
        };
        state.execution.interrupt(Code::Interrupted.because(message, "Run a sweep."));
        state.report()
    }
}

impl Unfinished {
    async fn resume(&self, host: &Invoker<'_>) -> Report {
        let (workflow, execution) =
            (&self.initial_state.execution.workflow, &self.initial_state.execution.id);
        if self.progress.history_events == 0 {
            host.start_and_end().await;
        }
        let run = self.progress.latest.as_ref().map_or_else(
            || json!(self.initial_state.execution.clock().started.to_string()),
            |state| json!(state),
        );
        match self.progress.position.clone() {
            Some((stage, crash)) => {
                resume_locally(
                    host,
                    *workflow,
                    execution,
                    &self.input,
                    stage,
                    Carried { run, crash },
                )
                .await
            }
            None => run_locally(host, *workflow, execution, &self.input).await,
        }
    }
}
