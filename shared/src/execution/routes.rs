//! Where each stage of a workflow leads, as the stage table implies it.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::{Function, Stage, State, StepOutput};
use crate::model::Workflow;

/// Which way a state machine goes after an invocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Branch {
    Done,
    Wait,
    Stop,
    Abandon,
}

#[derive(Clone, Copy, Debug)]
pub struct Route {
    pub stage: Stage,
    pub function: Function,
    pub on_done: Stage,
    /// After a failure, a crash, or finding that there is nothing to do.
    pub on_stop: Stage,
    pub on_abandon: Option<Stage>,
}

impl Route {
    /// As [`Route::after`], but a step that has found its plan too old goes back to `Resolve`.
    pub fn next_stage(&self, output: &StepOutput) -> Stage {
        match (output.next, output.state.execution.stage) {
            (Branch::Wait, Stage::Resolve) => Stage::Resolve,
            (branch, _) => output.skip_to.unwrap_or(self.after(branch)),
        }
    }

    pub fn after(&self, branch: Branch) -> Stage {
        match branch {
            Branch::Wait => self.stage,
            Branch::Done => self.on_done,
            Branch::Stop => self.on_stop,
            Branch::Abandon => self.on_abandon.unwrap_or(self.on_stop),
        }
    }
}

pub(super) fn next_stage(output: &StepOutput) -> Option<Stage> {
    let execution = &output.state.execution;
    Some(route_of(execution.workflow, execution.stage())?.next_stage(output))
}

fn route_of(workflow: Workflow, stage: Stage) -> Option<&'static Route> {
    routes(workflow).iter().find(|route| route.stage == stage)
}

/// The first stage with work to do, if that is not the one to which `branch` leads.
pub(super) fn skip_to(state: &State, branch: Branch) -> Option<Stage> {
    let route = |stage| route_of(state.execution.workflow, stage);
    let following = route(state.execution.stage())?.after(branch);
    let mut stages = std::iter::successors(Some(following), |stage| Some(route(*stage)?.on_done));
    stages.find(|stage| (stage.rules().has_work)(state)).filter(|stage| *stage != following)
}

/// The stages of `workflow`, from `Resolve` to `Report`.
pub fn routes(workflow: Workflow) -> &'static [Route] {
    static ROUTES: LazyLock<BTreeMap<Workflow, Vec<Route>>> =
        LazyLock::new(|| Workflow::ALL.map(|workflow| (workflow, derive(workflow))).into());
    &ROUTES[&workflow]
}

fn derive(workflow: Workflow) -> Vec<Route> {
    let has = |stage: &Stage| stage.rules().workflows.contains(&workflow);
    let stages = || Stage::ALL.iter().copied().filter(has);
    let route = |stage: Stage| {
        let following = stages().find(|next| *next > stage && !next.rules().only_on_abandon);
        let on_done = following.unwrap_or(Stage::Report);
        let on_stop = match has(&Stage::ReleaseHook) {
            // Every path completes the hook, and the stages after that run whatever came before.
            true if stage < Stage::ReleaseHook => Stage::ReleaseHook,
            true => on_done,
            false => Stage::Report,
        };
        let on_stop = stage.rules().on_stop.filter(has).unwrap_or(on_stop);
        let on_abandon = stage.rules().on_abandon.filter(has);
        Route { stage, function: stage.function(), on_done, on_stop, on_abandon }
    };
    stages().map(route).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether some path from `stage` reaches the end without passing `ReleaseHook`.
    fn skips_the_hook(routes: &[Route], stage: Stage) -> bool {
        let route = routes.iter().find(|it| it.stage == stage).expect("every stage has a route");
        let onward = [Branch::Done, Branch::Stop, Branch::Abandon].map(|it| route.after(it));
        stage == Stage::Report
            || (stage != Stage::ReleaseHook && onward.iter().any(|it| skips_the_hook(routes, *it)))
    }

    #[test]
    fn every_path_through_a_hook_workflow_completes_the_hook() {
        for workflow in Workflow::ALL {
            let skips = skips_the_hook(routes(workflow), Stage::Resolve);
            assert_eq!(skips, workflow.transition().is_none(), "{workflow}");
        }
    }

    #[test]
    fn every_stage_before_the_hook_is_completed_keeps_it_alive() {
        for route in [Workflow::Launch, Workflow::Terminate].into_iter().flat_map(routes) {
            let stage = route.stage;
            assert_eq!(stage.rules().heartbeats, stage < Stage::ReleaseHook, "{stage}");
        }
    }
}
