//! What the stage table and the other stages ask of this feature.

use super::own_limit;
use crate::commands::Progress;
use crate::commands::plan::ending::TIME_TO_CANCEL;
use crate::execution::{Direction, Ending, Execution, Origin, Stage, StageNeeds, State, TimeLimit};
use crate::model::{
    Code, CommandKind, Failure, HoldCause, InstanceItem, Span, Time, WarningCode, Workflow,
};

/// The step ends each wait itself. The wrapper's deadline comes this much later.
pub(super) const MARGIN: Span = Span(20);

/// Half of an interruption's two minutes.
const DRAIN_BEFORE_INTERRUPTION: Span = Span(60);

pub(super) fn kind(execution: &Execution) -> CommandKind {
    match execution.workflow.registers() {
        true => CommandKind::BeforeRegister,
        false => CommandKind::AfterDrain,
    }
}

pub(crate) fn has_work_before_register(State { execution, .. }: &State) -> bool {
    let settings = &execution.resolved.tag_options.commands;
    let enters_warm_pool = execution.hook.as_ref().is_some_and(|it| it.action.enters_warm_pool());
    let may_follow_a_removal =
        execution.workflow == Workflow::Register && settings.after_drain.is_some();
    (settings.before_register.is_some() || may_follow_a_removal) && !enters_warm_pool
}

pub(crate) fn has_work_after_drain(State { execution, commands, .. }: &State) -> bool {
    let (resolved, origin) = (&execution.resolved, execution.policy().origin);
    // An instance that is going anyway still gets to finish its work.
    let goes_on = match execution.ending() {
        None => true,
        Some(Ending::Failed(failure)) => {
            origin != Origin::Manual && failure.code != Code::Superseded
        }
        Some(_) => false,
    };
    let is_asked_for = resolved.tag_options.commands.time_after_drain() > Span::ZERO
        && matches!(origin, Origin::Hook | Origin::Manual | Origin::Spot);
    let must_wait = resolved.seen_command && origin == Origin::Hook;
    commands.watched.is_some() || ((is_asked_for || must_wait) && goes_on)
}

/// It has had `usher:after-drain` on its way into the warm pool, and that may still be running.
pub(super) fn is_terminated_in_warm_pool(execution: &Execution) -> bool {
    execution.workflow == Workflow::Terminate
        && execution.hook.as_ref().is_some_and(|it| it.action.origin.as_deref() == Some("WarmPool"))
}

/// When the `Deregister` stage must let `usher:after-drain` start, though the drain goes on.
pub(crate) fn early_start(execution: &Execution) -> Option<Time> {
    let applies = execution.stage() == Stage::Deregister && has_command_for_interruption(execution);
    applies.then(|| execution.clock().started + DRAIN_BEFORE_INTERRUPTION)
}

pub(crate) fn interrupts_the_drain(State { execution, targets, .. }: &State) -> bool {
    has_command_for_interruption(execution)
        && execution.ending().is_none()
        && targets.open(Direction::Deregister).next().is_some()
}

fn has_command_for_interruption(execution: &Execution) -> bool {
    execution.policy().is_spot() && execution.resolved.tag_options.commands.after_drain.is_some()
}

pub(crate) fn needs(State { execution, commands, .. }: &State) -> StageNeeds {
    time_limit(execution, commands).into()
}

pub(super) fn time_limit(execution: &Execution, progress: &Progress) -> TimeLimit {
    TimeLimit::At(ends(execution, progress).max(execution.now()) + TIME_TO_CANCEL + MARGIN)
}

/// Until a step has said otherwise, the longest that the stage could need.
pub(super) fn ends(execution: &Execution, progress: &Progress) -> Time {
    let settings = &execution.resolved.tag_options.commands;
    let longest = execution.clock().stage_began + settings.linger + settings.timeout();
    progress.ends.unwrap_or(longest).min(own_limit(execution).at)
}

pub(crate) fn on_failure(State { execution, commands, .. }: &mut State, failure: Failure) {
    let (kind, settings) = (kind(execution), &execution.resolved.tag_options.commands);
    let timeout = settings.timeout();
    commands.crashed = failure.code == Code::Internal && settings.document(kind).is_some();
    commands.unprepared = kind == CommandKind::BeforeRegister && failure.code != Code::Superseded;
    if commands.crashed && commands.watched.is_none() {
        commands.ends = Some(execution.now() + timeout);
    }
    // With a hook, `ReleaseHook` finds out.
    if (commands.crashed || commands.watched.is_some()) && execution.open_hook().is_none() {
        execution.warn(may_be_running(kind));
    }
    execution.fail(failure);
}

pub(super) fn may_be_running(kind: CommandKind) -> crate::model::Warning {
    WarningCode::Unconfirmed
        .because(format!("{} may have been sent, and may still be running", kind.tag()))
}

/// Keeps automation from registering an instance whose `usher:before-register` has not succeeded.
pub(crate) fn record_hold(
    record: &mut InstanceItem,
    execution: &Execution,
    progress: &Progress,
    now: Time,
) {
    if !progress.unprepared {
        return;
    }
    // The holds that a manual registration had lifted apply again.
    if execution.policy().is_manual() {
        record.retract(&execution.id);
    }
    if record.commands.owed.is_none() {
        return;
    }
    if record.hold.as_ref().is_none_or(|hold| hold.places.is_some()) {
        record.add_hold(HoldCause::FailedCommand, &execution.id, now, None);
        record.label_hold(&execution.id, &execution.options);
        record.group = execution.group().map(str::to_owned);
    }
}
