//! Step Functions: starting, stopping and redriving executions.

use std::sync::Arc;

use serde_json::{Value, json};
use usher_shared::model::{Code, Report, Stack, Trigger, Workflow};
use usher_shared::run::{Ending, Run};
use usher_shared::workflow::{Carried, resume_locally, run_locally};

use super::LocalStack;
use super::invoker::{Invoker, Tally};
use crate::playback::{Details, StartedBy};
use crate::{Execution, Happening, time_of};

/// An execution with work still to do.
pub(crate) struct Unfinished {
    /// As it would be before its first step.
    fresh: Run,
    input: Value,
    started_by: StartedBy,
    /// Its place among the executions, once it has one.
    first: Option<usize>,
    tally: Tally,
}

impl LocalStack {
    pub(crate) fn start_manually(&self, workflow: Workflow, input: &Value) {
        let name = format!("by-hand-{}", self.state().executions.len());
        self.execute(workflow, &name, input, StartedBy::Person);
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
        let (fresh, input) = (Run::new(workflow, &arn, input, self.date()), input.clone());
        self.run(
            "starts",
            Unfinished { fresh, input, started_by, first: None, tally: Tally::default() },
        );
        arn
    }

    /// Stops the running executions that are about `subject`, as a person might in the console.
    pub(crate) fn abort(&self, subject: &str) {
        self.state().stops.get(subject).inspect(|stop| stop.notify_waiters());
    }

    /// Each goes on from the state where it stopped. One that reached a Fail state would only
    /// enter it again, so nothing comes of redriving that.
    pub(crate) fn redrive(&self, subject: &str) {
        let about = |it: &mut Unfinished| it.fresh.subject() == subject;
        let stopped: Vec<_> = self.state().unfinished.extract_if(.., about).collect();
        stopped.into_iter().for_each(|execution| self.run("redrives", execution));
    }

    fn run(&self, verb: &str, mut execution: Unfinished) {
        let fresh = &execution.fresh;
        let trigger = fresh.request.as_ref().map_or(Trigger::Manual, |request| request.trigger);
        let about = fresh.ending.is_none().then(|| format!(" for {} ({trigger})", fresh.subject()));
        self.catch_up();
        self.tell(Happening::Started(format!(
            "{verb} {}{}",
            fresh.workflow,
            about.unwrap_or_default()
        )));
        let (index, stop) = {
            let mut state = self.state();
            let index = state.executions.len();
            state.executions.push(None);
            state.details.push(Details {
                started_by: execution.started_by,
                request: fresh.request.clone(),
                first: *execution.first.get_or_insert(index),
                stopped: false,
                crashed: false,
                out_of_retries: None,
            });
            (index, Arc::clone(state.stops.entry(fresh.subject().into()).or_default()))
        };
        let stack = self.clone();
        self.spawn(async move {
            let started = stack.now();
            let host =
                Invoker::new(&stack, index, execution.fresh.started, execution.tally.clone());
            let ending = tokio::select! {
                biased;
                () = stop.notified() => None,
                report = execution.resume(&host) => Some(report),
                () = host.ended_by_a_limit() => None,
            };
            execution.tally = host.tally().clone();
            let Tally { history_events, largest_state, crashed, out_of_retries, .. } =
                execution.tally;
            for breach in &execution.tally.breaches {
                let Run { workflow, .. } = execution.fresh;
                let (subject, started) = (execution.fresh.subject(), time_of(started));
                let what = format!(
                    "{workflow} {subject} (started {started}) broke a limit of Step Functions"
                );
                stack.state().breaches.push(format!("{what}: {breach}"));
            }
            let stopped = ending.is_none();
            // The stack has an alarm for executions that fail with no report of their own.
            let unreported = |it: &Report| {
                it.subject.is_empty()
                    && it.error.as_ref().is_some_and(|it| it.code == Code::Internal)
            };
            if ending.as_ref().map_or(!execution.tally.breaches.is_empty(), unreported) {
                stack.raise(None, Some(index));
            }
            let report = ending.unwrap_or_else(|| stack.cut_short(execution));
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
            stack.tell(Happening::Ended(index));
        });
    }

    /// The report that stands in for the one that the execution never wrote.
    fn cut_short(&self, execution: Unfinished) -> Report {
        let mut run = execution.tally.latest.as_ref().unwrap_or(&execution.fresh).clone();
        let message = match execution.tally.breaches.last() {
            Some(breach) => format!("Step Functions ended the execution: {breach}"),
            None => {
                self.state().unfinished.push(execution);
                "the execution was stopped".into()
            }
        };
        run.ending = Some(Ending::Failed(Code::Interrupted.because(message, "Run a sweep.")));
        run.report()
    }
}

impl Unfinished {
    async fn resume(&self, host: &Invoker<'_>) -> Report {
        let Run { workflow, execution, .. } = &self.fresh;
        if self.tally.history_events == 0 {
            host.start_and_end().await;
        }
        let run = self
            .tally
            .latest
            .as_ref()
            .map_or_else(|| json!(self.fresh.started.to_string()), |run| json!(run));
        match self.tally.position.clone() {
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
