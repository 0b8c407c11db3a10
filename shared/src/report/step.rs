//! The `Report` stage.

use async_trait::async_trait;

use super::plan::Results;
use crate::aws::AwsError;
use crate::execution::{
    Context, Ending, Execution, Next, StageNeeds, State, Step, StepResult, Targets, TimeLimit, Wait,
};
use crate::model::{Code, Failure, HistoryEntry, InstanceItem, Report, Span, Trigger, WarningCode};
use crate::record::{self, Closing, Work};
use crate::{commands, health_check, hook, min_healthy, targets, volumes, zones};

pub struct WriteReport;

#[async_trait]
impl Step for WriteReport {
    async fn run(&self, cx: &Context, state: &mut State) -> StepResult {
        let (policy, known_writes) = (state.execution.policy(), state.execution.log.serial);
        let stack = cx.stack.as_ref().filter(|_| policy.is_tracked());
        // A step that crashed may have sent writes, which must be known before they are read back.
        // An error is ignored here, since the same call is made again after the read-back.
        if stack.is_some() && state.execution.ending().is_some() {
            let _ = record::catch_up_for_report(cx, &mut state.execution, &state.targets).await;
        }
        if state.execution.log.has_written()
            && let Some(wait) = read_back(cx, state).await
        {
            return Ok(Next::Wait(wait));
        }
        volumes::warn_of_leftovers(&mut state.execution, &state.volumes);
        let Some(stack) = stack else { return Ok(Next::DONE) };
        record::catch_up_for_report(cx, &mut state.execution, &state.targets).await?;
        // Closing the record empties the write log, so what came from there must be in the state first.
        if state.execution.log.serial > known_writes {
            return Ok(Next::wait(state.execution.now(), "its writes to be read back".to_owned()));
        }
        let State { execution, targets, .. } = &*state;
        let resolved = &execution.resolved;
        if resolved.generation.is_none() {
            min_healthy::release_reservations(cx, execution, targets).await;
        }
        // The table holds nothing about instances that never opted in.
        let known = resolved.settings.managed_by.as_deref() == Some(stack.as_str())
            || resolved.desired_state.is_some()
            || execution.hook.is_some();
        let (true, Ok(id)) = (known, execution.subject().parse()) else { return Ok(Next::DONE) };

        let (report, clock, now) = (of(execution, targets), execution.clock(), cx.aws.now());
        close_record(cx, state, &report).await?;
        if report.error.is_none() {
            hook::reset_abandon_limit(cx, execution, targets).await?;
        }
        let entry = HistoryEntry {
            started: clock.started,
            ended: clock.now,
            trigger: execution.request().map_or(Trigger::Manual, |request| request.trigger),
            notes: execution.log.notes.clone(),
            report,
        };
        cx.store.create(&(id, clock.started, execution.id.clone()), entry, now).await?;
        record::clear_write_log(cx, execution).await?;
        Ok(Next::DONE)
    }
}

/// Ends the execution's entry in its instance's record.
pub(crate) async fn close_record(
    cx: &Context,
    state: &State,
    report: &Report,
) -> Result<(), AwsError> {
    let State { execution, targets, volumes, commands, .. } = state;
    let Ok(work) = Work::of(execution, targets) else { return Ok(()) };
    let unchanged = execution.log.sent().next().is_none() && !execution.log.has_changed_anything();
    let closing = Closing {
        failed_unchanged: report.error.as_ref().map(|it| it.code).filter(|_| unchanged),
        missed_volumes: volumes::missed_volumes(execution, volumes),
    };
    let close = |record: &mut InstanceItem, now| {
        commands::record_hold(record, execution, commands, now);
        record::close(record, &work, closing);
        volumes::record_owed_hold(record, execution, volumes, now);
    };
    execution.update_item(cx, &work.request.instance, close).await.map(drop)
}

/// Reads back the writes of an execution that stopped before it could. One that does not show is
/// reported as unconfirmed.
async fn read_back(cx: &Context, state: &mut State) -> Option<Wait> {
    let State { execution, targets, zones, volumes, .. } = state;
    if let Some(wait) = targets::read_back(cx, execution, targets).await {
        return Some(wait);
    }
    zones::read_back(cx, zones, &execution.resolved.instance.zone, &mut execution.log).await;
    // After any other failure, the step has itself dropped what its last read did not show.
    let cut_off = match execution.ending() {
        Some(Ending::Failed(failure)) => matches!(failure.code, Code::Paused | Code::Internal),
        ending => ending.is_some(),
    };
    if cut_off {
        let (unread, ensures) =
            (volumes::unread_writes(execution, volumes), execution.ensure().is_some());
        execution
            .log
            .mark_uncertain(|it| unread.contains(it) || (ensures && health_check::is_update(it)));
    }
    None
}

pub(crate) fn needs(state: &State) -> StageNeeds {
    TimeLimit::At(state.execution.clock().stage_began + Span(30)).into()
}

/// Failing to record the work does not fail the work.
pub(crate) fn on_failure(state: &mut State, failure: Failure) {
    state.execution.warn(WarningCode::NotRecorded.because(failure.message));
}

/// The whole report, as things stand.
pub(crate) fn of(execution: &Execution, targets: &Targets) -> Report {
    let results = Results {
        ending: execution.ending(),
        log: &execution.log,
        targets,
        faults: &execution.faults,
        hook: execution.hook.as_ref(),
        not_registered: execution.resolved.not_registered.as_deref(),
    };
    Report {
        dry_run: execution.reports_dry_run(),
        differences: execution.differences.clone(),
        execution: Some(execution.id.clone()).filter(|id| id.starts_with("arn:")),
        ..results.report(execution.workflow, execution.subject())
    }
}
