//! The log lines of one invocation.

use super::StepOutput;
use crate::model::{NoteKind, Report};

/// Logs the notes after the first `logged`, and then how the invocation ended.
pub(super) fn write(output: &StepOutput, logged: usize) {
    let this = &output.state.execution;
    let (instance, group) = (this.subject(), this.group().unwrap_or_default());
    let (execution, workflow, stage) =
        (this.id.as_str(), this.workflow.name(), this.stage.to_string());
    macro_rules! line {
        ($level:ident, $($rest:tt)*) => {
            tracing::$level!(instance, group, execution, workflow, stage, $($rest)*)
        };
    }
    for note in this.notes_after(logged) {
        match note.kind {
            NoteKind::Warning => line!(warn, "{}", note.text),
            NoteKind::Saw | NoteKind::Did => line!(info, "{}", note.text),
        }
    }
    match (&output.why, &output.report) {
        (Some(why), _) => line!(info, seconds = output.seconds, "waiting for {why}"),
        (_, Some(Report { error: Some(error), changed, .. })) => {
            line!(error, error = %error.code, changed, next = error.next, "{}", error.message);
        }
        (_, Some(report)) => {
            line!(info, changed = report.changed, reason = report.reason, "{}", report.outcome)
        }
        (None, None) => line!(info, next = ?output.next, "step ended"),
    }
}
