//! How an execution changes its instance's record, and what the record means for the execution.

pub(super) mod claim;
mod close;
pub(super) mod precedence;
pub(super) mod standby;
pub(super) mod write_log;

pub(crate) use close::{Closing, close};

use crate::execution::{Direction, Resolved, TargetState, Targets};
use crate::model::{BalancerPort, Code, InstanceRecord, Request, RunningExecution, Time, Workflow};

/// What one execution is doing with the instance.
#[derive(Clone, Copy)]
pub(crate) struct Work<'a> {
    pub execution: &'a str,
    pub workflow: Workflow,
    pub direction: Direction,
    pub request: &'a Request,
    pub started: Time,
    pub group: Option<&'a str>,
    /// Auto Scaling is waiting for it before it takes the instance away.
    pub delays_termination: bool,
    pub resolved: &'a Resolved,
    pub targets: &'a Targets,
}

impl Work<'_> {
    fn open_targets(&self) -> impl Iterator<Item = (usize, &TargetState)> {
        self.targets.of(self.direction).iter().enumerate().filter(|(_, target)| target.is_open())
    }

    /// Its entry among the executions that are running, marked as alive at `now`.
    pub(super) fn entry<'r>(
        &self,
        record: &'r mut InstanceRecord,
        now: Time,
    ) -> &'r mut RunningExecution {
        let entry = record.runs.entry(self.execution.into()).or_insert(RunningExecution {
            workflow: self.workflow,
            generation: self.resolved.generation.unwrap_or(record.generation),
            since: self.started,
            seen: now,
            waiting_for: None,
            deadline: None,
            attempts: Vec::new(),
        });
        entry.seen = now;
        entry
    }
}

/// What a manual request names and has not lost to a later one. `None` if it is about every
/// balancer.
pub(crate) fn named_ports(request: &Request, targets: &Targets) -> Option<Vec<BalancerPort>> {
    let lost = |it: &TargetState| it.failure().is_some_and(|it| it.code == Code::Superseded);
    let ports = targets.planned.iter().filter(|it| !lost(it)).map(|target| target.on.clone());
    (!request.balancers.is_empty()).then(|| ports.collect())
}

#[cfg(test)]
mod tests;
