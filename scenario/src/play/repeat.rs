//! The repeat check: after the script, events and requests are sent again and must change nothing.

use std::collections::BTreeMap;

use usher_shared::execution::State;
use usher_shared::model::Time;
use usher_shared::rollout::{MemberOutcome, RolloutReport};
use usher_shared::sweep::SWEEP_TIME;

use super::Player;
use crate::playback::{StartedBy, writes};
use crate::{ScenarioFile, ScriptAction};

impl Player<'_> {
    /// Delivers every event again under a new execution name, sweeps if the script does, and then
    /// repeats the last request about each subject.
    pub(crate) async fn repeat(&mut self, scenario: &ScenarioFile) {
        let calls = self.stack.interceptor().recorder().callers.len();
        let executions = self.stack.state().executions.len();
        let failed = self.requests_that_failed();
        self.stack.state().replaying = true;
        if repeats_events(scenario) {
            std::mem::take(&mut self.events)
                .into_iter()
                .for_each(|event| self.stack.deliver(event));
            self.run_until(None).await;
        }
        if scenario
            .script
            .iter()
            .any(|entry| matches!(entry.usher, Some(ScriptAction::Sweep { .. })))
        {
            self.stack.sweep(false, SWEEP_TIME);
            self.run_until(None).await;
        }
        // A seed keeps changing the account after its requests, so repeating one may rightly write.
        let entries = scenario.script.iter().filter(|_| scenario.seed.is_none());
        let requests = entries.filter_map(|entry| entry.usher.as_ref()?.request()).zip(failed);
        let last: BTreeMap<String, _> = requests
            .map(|((workflow, input), failed)| {
                let subject =
                    State::new(workflow, "", input, Time(0)).execution.subject().to_owned();
                // Repeating a request that failed may rightly write.
                (subject, (!failed).then_some((workflow, input)))
            })
            .collect();
        for (workflow, input) in last.into_values().flatten() {
            self.stack.start_manually(workflow, input);
            self.run_until(None).await;
        }

        // Only an id can say that a roll is the same as an earlier one.
        let last_roll = scenario.script.iter().rev().find_map(|entry| match &entry.usher {
            Some(ScriptAction::Roll(roll)) => Some(roll),
            _ => None,
        });
        let last = self
            .stack
            .state()
            .rollouts
            .last()
            .cloned()
            .filter(|it| !it.flags["id"].is_null() && it.flags["abort"] != true);
        let covered_all = |report: &RolloutReport| {
            report.error.is_none()
                && report.members.iter().all(|it| it.outcome != MemberOutcome::Skipped)
        };
        let has_finished = last.and_then(|it| it.report).is_some_and(|it| covered_all(&it));
        if let Some(roll) = last_roll.filter(|_| has_finished && scenario.seed.is_none()) {
            self.faults.extend(self.stack.roll(roll).err().map(|failure| failure.to_string()));
            self.run_until(None).await;
        }

        let written = writes(&self.sim.calls_since(calls));
        self.faults
            .extend(written.iter().map(|write| format!("running it all again wrote {write}")));
        for execution in &self.stack.state().executions[executions..] {
            match execution.as_ref().map(|execution| &execution.report) {
                None => {
                    self.faults.push("running it all again left an execution unfinished".into())
                }
                Some(report) if report.changed && !report.dry_run => self.faults.push(format!(
                    "running {} {} again reported a change",
                    report.operation, report.subject
                )),
                Some(_) => {}
            }
        }
    }

    /// Whether each of the script's requests failed, in their order.
    fn requests_that_failed(&self) -> Vec<bool> {
        let state = self.stack.state();
        let executions = state.details.iter().zip(&state.executions).enumerate();
        executions
            .filter(|(index, (it, _))| it.started_by == StartedBy::Manual && it.first == *index)
            .map(|(_, (_, it))| it.as_ref().is_none_or(|it| it.report.error.is_some()))
            .collect()
    }
}

fn repeats_events(scenario: &ScenarioFile) -> bool {
    // A sweep attaches no volumes to a member that already serves, but a repeated launch event
    // would. So a seed that allows volumes does not repeat its events.
    let by_default = scenario.seed.is_none() || scenario.parameters.is_empty();
    scenario.expect.repeat_events.map_or(by_default, |flag| flag.0)
}
