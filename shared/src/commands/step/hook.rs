//! Keeps an execution that has stopped early from completing its hook while a command runs.

use super::watch::Watched;
use super::{CommandWork, stage};
use crate::commands::Progress;
use crate::commands::plan::ending::TIME_TO_CANCEL;
use crate::execution::{Context, Execution, Wait};
use crate::model::{Code, CommandResult, Parameter, Span, Time};

/// `None` once no command can be running. It never fails, so that the hook is always completed.
pub(crate) async fn wait_before_hook(
    cx: &Context,
    execution: &mut Execution,
    progress: &mut Progress,
) -> Option<Wait> {
    let allowed = cx.stack.as_ref().is_some_and(|it| it.allows(Parameter::AllowCommands));
    let has_stopped = execution.ending().is_some() && execution.open_hook().is_some();
    if !allowed || !has_stopped || execution.policy().allow_wait(()).is_none() {
        return None;
    }
    let mut work = CommandWork::new(cx, execution, progress).ok()?;
    if work.progress.watched.is_none()
        && let Some(wait) = work.look_for_command().await
    {
        return Some(wait);
    }
    let (command, (paused, _)) = (work.progress.watched.clone()?, work.read_pause().await);
    match work.watch(command, paused.is_some()).await {
        Ok(Watched::Running(wait)) => return Some(wait),
        // The pause is the cause, and the report gives that already.
        Ok(Watched::Ended(_, CommandResult::Failed { failure, .. }))
            if paused.is_some() && failure.code == Code::TimedOut =>
        {
            work.execution.saw(failure.message)
        }
        Ok(Watched::Ended(_, CommandResult::Failed { failure, .. })) => {
            work.execution.fail(failure)
        }
        Ok(Watched::Ended(command, CommandResult::Succeeded)) => {
            work.execution.saw(format!("{command} succeeded"))
        }
        _ => {}
    }
    work.progress.watched = None;
    None
}

/// Until when `ReleaseHook` may have to wait.
pub(crate) fn hook_must_wait_until(execution: &Execution, progress: &Progress) -> Option<Time> {
    let is_waiting = progress.watched.is_some() || progress.crashed;
    is_waiting.then(|| stage::ends(execution, progress) + TIME_TO_CANCEL)
}

impl CommandWork<'_> {
    /// It may be one that a crashed invocation sent, or another execution for the same hook.
    async fn look_for_command(&mut self) -> Option<Wait> {
        let (now, ends) = (self.execution.now(), stage::ends(self.execution, self.progress));
        match self.read_record().await {
            Ok(record) => {
                let over = self.progress.over.as_ref();
                let last = record
                    .commands
                    .last
                    .filter(|it| it.kind == self.kind && Some(&it.comment) != over);
                self.progress.watched = last.filter(|it| it.result.is_none());
            }
            Err(_) if self.progress.crashed && now < ends => {
                let goal = format!("the table to say whether {} is running", self.kind.tag());
                return Some(Wait::new((now + Span(10)).min(ends), goal));
            }
            Err(_) if self.progress.crashed => {
                self.execution.warn(stage::may_be_running(self.kind))
            }
            Err(_) => {}
        }
        self.progress.crashed = false;
        None
    }
}
