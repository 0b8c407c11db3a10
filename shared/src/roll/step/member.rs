//! One member: out of its balancers, through the command, and back.

use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};
use tokio::time::{Instant, timeout};

use super::Roller;
use crate::execution::{READ_LAG, StepOutput};
use crate::input::MAX_REASON;
use crate::model::text::clipped;
use crate::model::{
    Code, Failure, InstanceItem, Phase, Report, Span, Trigger, WarningCode, Workflow,
};
use crate::resolve::leaving_by_record;
use crate::roll::plan::batches::{Departure, departure};
use crate::roll::{Program, ProgramError, RolledMember};
use crate::rollout::{
    Fleet, FleetMember, MemberOutcome, RolloutChange, persist, run_directly, sleep,
};

/// These may mean only that the instance is on its way out.
const MAY_BE_LEAVING: [Code; 4] =
    [Code::Superseded, Code::InstanceNotRunning, Code::InstanceNotFound, Code::StandbyRefused];

/// How the work on a member ended, if it is not the roll that has failed.
pub(super) enum Attempt {
    /// With the report of its registration.
    Back(Box<Report>),
    Broken(Failure),
    /// It has left the group, is someone else's, or was put back as it was.
    Over,
}

impl Roller<'_> {
    /// Once `has_failed` is set, no further command begins.
    pub(super) async fn update_member(
        &self,
        member: &FleetMember,
        standby: bool,
        has_failed: &AtomicBool,
    ) -> Result<Attempt, Failure> {
        let (id, phase) = (member.id(), self.phase(member.id()));
        if phase.needs_command() {
            let removal = self.take_out(id, standby, None).await;
            if let Some(failure) = removal.error {
                return self.after_failed_removal(id, failure, removal.changed).await;
            }
            if has_failed.load(Ordering::Relaxed) {
                return self.put_back_untouched(id).await.map(|()| Attempt::Over);
            }
            self.set_phase(id, Phase::Updating).await?;
            match self.run_program(Program::Command, member).await {
                Ok(()) => self.set_phase(id, Phase::Updated).await?,
                Err(ProgramError::NotStarted(cause)) => {
                    self.set_phase(id, phase).await?;
                    self.put_back_untouched(id).await?;
                    return Err(Code::CommandFailed.because(
                        format!("the command {cause}"),
                        "Check its name and its permissions.",
                    ));
                }
                Err(ProgramError::Failed(cause)) => {
                    let failure = Code::CommandFailed
                        .because(format!("the command for {id} {cause}"), "Its output says more.");
                    return self.unless_gone(id, failure).await;
                }
            }
        }
        let report = self.put_back(id).await;
        match report.error.clone() {
            None => self.set_phase(id, Phase::Back).await.map(|()| Attempt::Back(report.into())),
            // The next look at the group finds it held, and skips it.
            Some(failure) if failure.code == Code::InstanceHeld => Ok(Attempt::Over),
            Some(failure) => match self.unless_gone(id, failure).await? {
                // Only the member's own fault calls for the command again.
                Attempt::Broken(failure)
                    if ![Code::InstanceUnhealthy, Code::CommandFailed].contains(&failure.code) =>
                {
                    if self.is_held_by_another(id).await? {
                        Ok(Attempt::Over)
                    } else {
                        Err(failure)
                    }
                }
                // An earlier run gave it the command, and the cause may have been corrected since.
                Attempt::Broken(_) if !phase.needs_command() => {
                    self.set_phase(id, Phase::Broken).await.map(|()| Attempt::Over)
                }
                attempt => Ok(attempt),
            },
        }
    }

    async fn after_failed_removal(
        &self,
        id: &str,
        failure: Failure,
        changed: bool,
    ) -> Result<Attempt, Failure> {
        if failure.code == Code::InstanceHeld || self.is_held_by_another(id).await? {
            let is_untouched = self.phase(id) == Phase::Removing && !changed;
            return self.forget_if(is_untouched, id).await.map(|()| Attempt::Over);
        }
        let Attempt::Broken(failure) = self.unless_gone(id, failure).await? else {
            return Ok(Attempt::Over);
        };
        if let Err(error) = self.put_back_untouched(id).await {
            let message = format!("{id} may be out of its balancers: {}", error.message);
            self.log.warn(WarningCode::MemberLeftOut.because(message));
        }
        Err(failure)
    }

    /// Leaves out a member whose command has ever begun.
    pub(super) async fn put_back_untouched(&self, id: &str) -> Result<(), Failure> {
        if self.phase(id) != Phase::Removing {
            return Ok(());
        }
        self.put_back(id).await.error.map_or(Ok(()), Err)?;
        self.log.set(id, MemberOutcome::NotAttempted, "it was put back as it was".to_owned());
        self.forget_if(true, id).await
    }

    /// `failure` is the member's own, unless it is leaving the group for some other reason.
    pub(super) async fn unless_gone(&self, id: &str, failure: Failure) -> Result<Attempt, Failure> {
        let (began, was_touched) = (Instant::now(), self.phase(id) != Phase::Removing);
        let departure = loop {
            match self.departure(id).await? {
                None if MAY_BE_LEAVING.contains(&failure.code)
                    && began.elapsed().as_secs() < READ_LAG.0 =>
                {
                    sleep(Span(5)).await
                }
                None => return Ok(Attempt::Broken(failure)),
                Some(departure) => break departure,
            }
        };
        self.forget_if(true, id).await?;
        let cause = match departure {
            Departure::Unhealthy if was_touched => {
                "Auto Scaling replaced it for failing its health checks"
            }
            // One may be chance. A build that kills each instance must not go through the whole group.
            Departure::Unexplained
                if was_touched && self.unexplained_losses.fetch_add(1, Ordering::Relaxed) > 0 =>
            {
                "it was terminated, and it is the second member to be"
            }
            _ => {
                self.log.set(
                    id,
                    MemberOutcome::Terminated,
                    "it left the group during its turn".to_owned(),
                );
                return Ok(Attempt::Over);
            }
        };
        let message = format!("after the command began for {id}, {cause}");
        self.log.set(id, MemberOutcome::Failed, message.clone());
        Err(Code::InstanceUnhealthy.because(message, "Read the group's activity history."))
    }

    pub(super) async fn departure(&self, id: &str) -> Result<Option<Departure>, Failure> {
        let (fleet, item) = (Fleet::read(&self.cx.aws, self.group()).await?, self.item(id).await?);
        let member = fleet.member(id);
        let was_warned = item.intent.as_ref().is_some_and(|it| it.trigger == Trigger::Spot)
            && leaving_by_record(
                &item,
                member.and_then(|it| it.instance.as_deref()),
                self.cx.aws.now(),
            )
            .is_some();
        Ok(departure(member, was_warned))
    }

    async fn is_held_by_another(&self, id: &str) -> Result<bool, Failure> {
        Ok(self.item(id).await?.hold_of_another(&self.journal.record().id).is_some())
    }

    async fn item(&self, id: &str) -> Result<InstanceItem, Failure> {
        let id = id.parse().map_err(Failure::internal)?;
        Ok(persist(|| self.cx.store.load(&id)).await?.item)
    }

    pub(super) async fn run_program(
        &self,
        program: Program,
        member: &FleetMember,
    ) -> Result<(), ProgramError> {
        let (id, limit) = (member.id(), self.request.command_timeout);
        let private_ip =
            member.instance.as_ref().and_then(|it| it.address.clone()).unwrap_or_default();
        let member = RolledMember { id: id.into(), zone: member.details.zone.clone(), private_ip };
        let name = if program == Program::Command { "the command" } else { "the verification" };
        self.log.waiting(Some(id), name);
        let too_long =
            || Err(ProgramError::Failed(format!("was ended after {limit}, its --command-timeout")));
        let ran = timeout(limit.into(), self.host.run(program, &member))
            .await
            .unwrap_or_else(|_| too_long());
        if program == Program::Command && !matches!(ran, Err(ProgramError::NotStarted(_))) {
            self.log.changed(RolloutChange::CommandRun { instance: id.into() });
        }
        ran.inspect(|()| self.log.note(Some(id), format!("{name} succeeded")))
    }

    pub(super) fn removal(&self, id: &str, standby: bool, reason: Option<&str>) -> Value {
        json!({
            "instance_id": id,
            "roll": self.journal.record().id,
            "min_healthy": self.request.min_healthy,
            "standby": standby,
            "reason": reason.map(|reason| clipped(reason, MAX_REASON)),
        })
    }

    pub(super) async fn take_out(&self, id: &str, standby: bool, reason: Option<&str>) -> Report {
        let (began, input) = (Instant::now(), self.removal(id, standby, reason));
        loop {
            let report = self.execute(Workflow::Deregister, id, &input).await;
            // Its own read may not yet show the processes as suspended, or the last batch as healthy.
            let may_be_stale = report
                .error
                .as_ref()
                .is_some_and(|it| [Code::StandbyRefused, Code::BelowMinHealthy].contains(&it.code));
            if !may_be_stale || report.changed || began.elapsed().as_secs() > READ_LAG.0 {
                return report;
            }
            sleep(Span(15)).await;
        }
    }

    async fn put_back(&self, id: &str) -> Report {
        let record = self.journal.record();
        let balancers =
            record.unfinished.get(id).map(|it| &it.balancers).filter(|it| !it.is_empty());
        let input = json!({"instance_id": id, "roll": record.id, "grace": self.request.grace, "balancers": balancers});
        self.execute(Workflow::Register, id, &input).await
    }

    async fn execute(&self, workflow: Workflow, id: &str, input: &Value) -> Report {
        let (is_listed, watcher) = (AtomicBool::new(false), self.log.watcher(id));
        // As soon as it is known, so that an interrupted roll reports it too.
        let list_change = |report: &Report| {
            if report.changed && !is_listed.swap(true, Ordering::Relaxed) {
                self.log.changed(match workflow.registers() {
                    true => RolloutChange::Registered { instance: id.into() },
                    false => RolloutChange::Deregistered { instance: id.into() },
                });
            }
        };
        let watcher = |output: &StepOutput| {
            watcher(output);
            list_change(&output.state.report());
        };
        let report = match self.is_direct() {
            true => run_directly(self.cx, workflow, input, &watcher).await,
            false => self.host.execute(workflow, input, &watcher).await,
        };
        list_change(&report);
        // A command that was sent is among the member's changes, and needs no attention.
        let warnings = report.warnings.iter().filter(|it| it.code != WarningCode::CommandSent);
        warnings.for_each(|warning| self.log.warn(warning.clone()));
        report
    }

    fn phase(&self, id: &str) -> Phase {
        self.journal.record().unfinished.get(id).map_or(Phase::Removing, |it| it.phase)
    }

    pub(super) async fn set_phase(&self, id: &str, phase: Phase) -> Result<(), Failure> {
        self.journal
            .update(|record| {
                record.unfinished.get_mut(id).into_iter().for_each(|it| it.phase = phase)
            })
            .await
    }

    async fn forget_if(&self, condition: bool, id: &str) -> Result<(), Failure> {
        match condition {
            true => self.journal.update(|record| drop(record.unfinished.remove(id))).await,
            false => Ok(()),
        }
    }
}
