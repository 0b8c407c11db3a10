//! The `VerifyHealthCheck` stage.

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use super::plan::{self, Correction, OnMismatch};
use crate::diagnose::too_short;
use crate::execution::{
    Answer, Context, Execution, Next, StageNeeds, State, Step, StepError, StepResult, Targets,
    TimeLimit, Writes,
};
use crate::model::{
    BalancerName, Code, Failure, Feature, Group, GroupSpec, Settings, Span, Subject, WarningCode,
    Workflow, group_deleting, group_not_found,
};
use crate::{record, throttling};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Progress {
    group_updates: Writes,
}

pub struct VerifyHealthCheck;

#[async_trait]
impl Step for VerifyHealthCheck {
    async fn run(&self, cx: &Context, state: &mut State) -> StepResult {
        let State { execution, targets, private, .. } = state;
        let mut progress = private.open::<Progress>()?;
        let ensure = execution.ensure().cloned();
        let mut work = GroupWork { cx, execution, targets, sent: &mut progress.group_updates };
        let Some(ensure) = ensure else { return work.at_launch().await };
        let Subject::Group(wanted) = &ensure.subject else { return Ok(Next::DONE) };
        let group =
            cx.aws.group(&wanted.name).await?.ok_or_else(|| group_not_found(&wanted.name))?;
        let next = work.correct(&group, wanted, ensure.force).await?;
        if next == Next::DONE {
            work.warn_as_check_would(&group, wanted).await;
        }
        Ok(next)
    }
}

/// A long launch looks again, since the group may have been changed meanwhile.
pub(crate) fn has_work(State { execution, .. }: &State) -> bool {
    match execution.ensure() {
        Some(ensure) => matches!(ensure.subject, Subject::Group(_)),
        None => {
            !execution.resolved.health_checks_are_right
                || execution.clock().elapsed() > Span::minutes(5)
        }
    }
}

pub(crate) fn needs(State { execution, .. }: &State) -> StageNeeds {
    // A correction needs long enough to find out that it was never applied.
    let time =
        if execution.resolved.settings.fix_health_checks { Span::minutes(3) } else { Span(30) };
    TimeLimit::At(execution.clock().stage_began + time).into()
}

/// This check never fails the launch that it follows.
pub(crate) fn on_failure(State { execution, .. }: &mut State, failure: Failure) {
    match execution.workflow {
        Workflow::Launch => {
            execution.crashed |= failure.code == Code::Internal;
            execution.warn(WarningCode::HealthCheckTypeUnverified.because(failure.message))
        }
        _ => execution.fail(failure),
    }
}

struct GroupWork<'a> {
    cx: &'a Context,
    execution: &'a mut Execution,
    targets: &'a Targets,
    sent: &'a mut Writes,
}

impl GroupWork<'_> {
    async fn at_launch(&mut self) -> StepResult {
        let cx = self.cx;
        let Some(name) = self.execution.group().map(str::to_owned) else { return Ok(Next::DONE) };
        // It is read again, since the launch may have been long and `Resolve` may have failed.
        let mut group = throttling::read_group(cx, self.execution, &name).await?.map(|it| it.group);
        // A correction, and its read-back, cannot rest on another execution's read.
        if group.as_ref().is_some_and(|it| Settings::read(&it.tags, &it.name).0.fix_health_checks) {
            group = cx.aws.group(&name).await?;
        }
        let Some(group) = group else { return Ok(Next::DONE) };
        let Some((wanted, action)) =
            plan::at_launch(&group, cx.stack.as_ref(), self.execution.policy())
        else {
            return Ok(Next::DONE);
        };
        let spec = GroupSpec { name, health_checks: Some(wanted.clone()), grace_period: None };
        let why_not = match action {
            OnMismatch::Warn => String::new(),
            OnMismatch::LeaveAlone(because) => format!(" It is left alone because {because}."),
            OnMismatch::Correct => match self.correct(&group, &spec, false).await {
                Err(error) if !error.is_transient() => {
                    format!(" It was not corrected: {}.", Failure::from(error))
                }
                next => return next,
            },
        };
        self.execution.warn_all(plan::mismatch(&group, &wanted, &why_not));
        Ok(Next::DONE)
    }

    async fn correct(&mut self, group: &Group, wanted: &GroupSpec, force: bool) -> StepResult {
        let cx = self.cx;
        record::catch_up(cx, self.execution, self.targets).await?;
        self.execution.confirm(|change| plan::shows(change, group));
        let Some(correction) = Correction::of(group, wanted) else { return Ok(Next::DONE) };
        if group.deleting {
            return Err(group_deleting(&group.name).into());
        }
        cx.require(Feature::AllowHealthCheckFix)?;
        let what = format!("the update of group {}", group.name);
        let wait = |until| Ok(Next::wait(until, format!("{what} to show")));
        let unseen = |change: &_| plan::is_update(change) && !plan::shows(change, group);
        if let Some(until) = self.execution.wait_for_earlier(*self.sent, &what, unseen)? {
            return wait(until);
        }
        self.check_safety(group, &correction, force).await?;
        let call = cx.aws.set_health_checks(
            &group.name,
            correction.checks.as_ref(),
            correction.grace_period,
        );
        let applied = self.execution.apply(cx, self.targets, &correction, self.sent, call).await?;
        let Some(applied) = applied else { return Ok(Next::DONE) };
        // A newer execution will block the call every time. Counting it ends that after three tries.
        if applied.answer == Answer::NotSent {
            self.sent.add(self.execution.now());
        }
        wait(self.execution.now() + Span(2))
    }

    /// About the group as it is to be. That adds only warnings, so a balancer that cannot be read is left out.
    async fn warn_as_check_would(&mut self, group: &Group, wanted: &GroupSpec) {
        let (settings, _) = Settings::read(&group.tags, &group.name);
        let health_checks = wanted
            .health_checks
            .as_ref()
            .map_or(group.health_checks.clone(), |it| group.health_checks.with(it));
        let group = &Group {
            health_checks,
            grace_period: wanted.grace_period.unwrap_or(group.grace_period),
            ..group.clone()
        };
        self.execution
            .warn_all(settings.wanted_checks(group).and_then(|it| plan::mismatch(group, &it, "")));
        let mut attached = Vec::new();
        for id in
            group.attached.iter().filter(|_| too_short::grace_period_matters(group, &settings))
        {
            let found = self.cx.aws.balancers_named(&BalancerName::Exact(id.clone())).await;
            attached.extend(found.into_iter().flatten().map(|(it, _)| it.balancer));
        }
        let slowest = attached.iter().map(|it| (it.check.time_to_pass(), it.id.name())).max();
        let problem = slowest.and_then(|it| too_short::grace_period(group.grace_period, it));
        self.execution.warn_all(problem.map(|(message, fix)| {
            WarningCode::GracePeriodTooShort.because(format!("{message}. {fix}"))
        }));
    }

    async fn check_safety(
        &mut self,
        group: &Group,
        correction: &Correction<'_>,
        force: bool,
    ) -> Result<(), StepError> {
        if !correction.exposes_members() {
            return Ok(());
        }
        let mut members = self.cx.aws.group_members(&group.name).await?;
        // The instance that is launching has its grace period ahead of it.
        members.retain(|member| member.instance != self.execution.subject());
        let mut unhealthy = Vec::new();
        for balancer in &group.attached {
            let health = self.cx.aws.health(balancer).await?;
            unhealthy.extend(plan::unhealthy(&members, balancer, &health));
        }
        match correction.check_safety(&unhealthy) {
            Err(refusal) if force => {
                self.execution.warn(WarningCode::Forced.because(refusal.message))
            }
            checked => checked?,
        }
        Ok(())
    }
}
