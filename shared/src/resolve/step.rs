//! The `Resolve` stage.

mod admit;
mod ensure;
mod group;
pub(super) mod look_up;
mod manual;
mod removal;
pub(super) mod search;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use super::{Planner, Recorded, Search, Wanted};
use crate::execution::{
    Context, Execution, Next, Resolved, State, Step, StepError, StepResult, TargetState, Targets,
};
use crate::model::tags::BALANCERS;
use crate::model::{Code, InstanceItem, Interfaces, Request};
use crate::record::{self, Claimed};
use crate::{min_healthy, zones};

/// Each result is stored as it comes, so that slow or throttled calls never make it start again.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Progress {
    /// Balancers that are still to be looked up.
    wanted: Vec<Wanted>,
    #[serde(rename = "recorded_targets")]
    recorded: Recorded,
    search: Option<Search>,
    /// How many of the planned targets a manual removal has read.
    targets_read: usize,
    /// What a manual removal would leave on each balancer that has too few healthy instances.
    shortfalls: Vec<String>,
    /// Auto Scaling would replace the member if it failed a health check.
    is_health_checked: bool,
    in_standby: bool,
}

pub struct Resolve;

#[async_trait]
impl Step for Resolve {
    async fn run(&self, cx: &Context, state: &mut State) -> StepResult {
        let State { execution, targets, zones, private, .. } = state;
        if let Some(request) = execution.ensure().cloned() {
            return ensure::resolve(cx, execution, &request).await.map(|()| Next::DONE);
        }
        if execution.resolved.generation.is_some() {
            return Ok(Next::DONE);
        }
        let request = execution.required_request()?.clone();
        let id = request.instance.clone();
        let next = {
            let progress = &mut private.open::<Progress>()?;
            Resolver { cx, execution, targets, zones, progress, request }.resolve().await?
        };
        Ok(next.and_then(|StartAgain| {
            state.forget_plan();
            let goal = format!("a second read, since another execution has just started on {id}");
            Next::wait(state.execution.now(), goal)
        }))
    }
}

struct Resolver<'a> {
    cx: &'a Context,
    execution: &'a mut Execution,
    targets: &'a mut Targets,
    zones: &'a mut zones::Progress,
    progress: &'a mut Progress,
    request: Request,
}

/// The instance's record has changed since admission read it.
struct StartAgain;

type Resolution = Result<Next<StartAgain>, StepError>;

impl Resolver<'_> {
    async fn resolve(&mut self) -> Resolution {
        if self.execution.resolved.desired_state.is_none()
            && let Some(not_now) = self.admit().await?
        {
            return Ok(not_now);
        }
        // An execution that an earlier release began knows only the private address.
        let Resolved { instance, interfaces, .. } = &mut self.execution.resolved;
        if interfaces.is_empty() {
            *interfaces = Interfaces::with_one(instance.vpc.as_ref(), instance.address.as_ref());
        }
        self.search_account().await?;
        self.look_up_balancers().await?;
        self.progress.recorded = Recorded::default();
        let mut planned = std::mem::take(&mut self.targets.planned);
        planned.retain(|target| !self.planner().leaves_to_auto_scaling(target));
        self.targets.planned = planned;
        // A roll also releases to members that are on no balancer, and commands run on them.
        let needs_a_balancer = self.registers()
            && self.execution.options.roll.is_none()
            && !self.execution.resolved.tag_options.commands.has_document();
        if self.has_no_balancer() && needs_a_balancer && !self.may_end_standby().await? {
            return self.nowhere_to_register().await;
        }
        // When the sweep finishes a manual removal, it makes the same checks as that removal did.
        let manual = self.request.is_manual() || self.planner().finishes_hold();
        let checked = if manual { self.check_manual_request().await } else { Ok(None) };
        let claimed = match checked {
            Ok(Some(wait)) => return Ok(Next::Wait(wait)),
            Ok(None) => self.claim().await,
            Err(error) => Err(error),
        };
        // A reservation is needed only while this removal may still record its hold.
        let decided = manual && !claimed.as_ref().is_err_and(StepError::is_transient);
        if decided || matches!(claimed, Ok(Next::Do(StartAgain))) {
            min_healthy::release_reservations(self.cx, self.execution, self.targets).await;
        }
        claimed
    }

    async fn claim(&mut self) -> Resolution {
        // With no balancer at all, a registration still has Standby to end.
        // A manual one that skips a target still has its hold to lift.
        let manual = self.request.is_manual();
        let counts =
            |target: &TargetState| target.is_open() || (manual && target.failure().is_none());
        let has_work =
            self.targets.planned.iter().any(counts) || self.has_no_balancer() || !self.registers();
        let Some(desired) = self.execution.resolved.desired_state.filter(|_| has_work) else {
            self.targets.standby = None;
            return Ok(Next::DONE);
        };
        let claimed = record::claim(self.cx, self.execution, self.targets, desired).await?;
        self.targets.found.0.clear();
        match claimed {
            Claimed::Yes => Ok(Next::DONE),
            Claimed::Outdated => Ok(Next::Do(StartAgain)),
        }
    }

    async fn nowhere_to_register(&mut self) -> Resolution {
        let id = &self.request.instance;
        let reason = format!("{id} has no balancer: none is attached, tagged or recorded");
        if !self.request.is_manual() {
            self.execution.resolved.not_registered = Some(reason);
            return Ok(Next::DONE);
        }
        if self.execution.resolved.seen_hold.is_some() {
            record::lift_holds(self.cx, self.execution, self.targets).await?;
        }
        let next = format!("Name a balancer, or set the {BALANCERS} tag.");
        Err(Code::BalancerNotFound.because(reason, next).into())
    }

    async fn may_end_standby(&self) -> Result<bool, StepError> {
        // With `--direct` nothing records who put it there.
        Ok((self.cx.stack.is_none() && self.progress.in_standby) || self.ends_standby().await?)
    }

    /// Whether a manual registration lifts a hold for which Usher put the member in Standby.
    async fn ends_standby(&self) -> Result<bool, StepError> {
        if !self.request.is_manual() || self.execution.resolved.seen_hold.is_none() {
            return Ok(false);
        }
        let record = self.cx.store.load::<InstanceItem>(&self.request.instance).await?.item;
        let ports = record::named_ports(&self.request, self.targets);
        Ok(record.ends_standby(self.execution.clock().started, ports))
    }

    fn has_no_balancer(&self) -> bool {
        self.targets.planned.is_empty() && self.targets.missing.is_empty()
    }

    fn registers(&self) -> bool {
        self.execution.workflow.registers()
    }

    fn planner(&self) -> Planner<'_> {
        Planner {
            workflow: self.execution.workflow,
            request: &self.request,
            stack: self.cx.stack.as_ref(),
            resolved: &self.execution.resolved,
        }
    }
}
