//! The notifications that a report and a sweep call for.

use super::notification::Notification;
use crate::model::text::last_argument;
use crate::model::{InstanceId, Report, Span, Stack, Time, WarningCode};
use crate::notify::NotifySettings;
use crate::sweep::{LastingKind, ProblemKind, SweepReport};

/// A storm of failures gives one message in this time, which is also an alarm's period.
const AFTER_A_FAILURE: Span = Span::minutes(15);

/// Each sweep and each launch would find these again.
const AFTER_A_CONDITION: Span = Span::hours(4);

/// Who sends, and when.
#[derive(Clone, Copy)]
pub(in crate::notify) struct Sender<'a> {
    pub stack: &'a Stack,
    pub region: &'a str,
    pub now: Time,
}

/// A notification, and when the next with its group and cause may follow.
pub(in crate::notify) type Due = (Notification, Time);

impl Sender<'_> {
    /// `command` is one of `usher`'s.
    fn due(
        self,
        cause: &str,
        (group, instance): (Option<&str>, Option<&str>),
        (message, next): (&str, &str),
        command: &str,
        quiet: Span,
    ) -> Due {
        let stack = if *self.stack == Stack::default() {
            String::new()
        } else {
            format!(" --stack {}", self.stack)
        };
        let notification = Notification {
            version: Report::VERSION,
            stack: self.stack.to_string(),
            region: self.region.into(),
            group: group.map(Into::into),
            instance: instance.map(Into::into),
            cause: cause.into(),
            message: message.into(),
            next: next.into(),
            command: format!("usher{stack} --region {} {command}", self.region),
            execution: None,
            quiet_until: (self.now + quiet).to_string(),
        };
        (notification, self.now + quiet)
    }

    /// `needs_attention` says whether the report raises `failed-workflows`.
    pub(in crate::notify) fn of_report(
        self,
        report: &Report,
        group: Option<&str>,
        needs_attention: bool,
    ) -> Vec<Due> {
        let instance = Some(report.subject.as_str()).filter(|it| it.parse::<InstanceId>().is_ok());
        let about = |verb: &str| {
            group
                .or(instance)
                .map_or("status".into(), |name| format!("{verb} {}", last_argument(name)))
        };
        let of_warning = |code: WarningCode, verb, quiet| {
            let warning = report.warnings.iter().find(|it| it.code == code)?;
            Some(self.due(
                &format!("{code:?}"),
                (group, instance),
                (&warning.message, ""),
                &about(verb),
                quiet,
            ))
        };
        let failure = report.error.as_ref().map(|error| {
            let message = format!("{} failed: {}", report.operation, error.message);
            self.due(
                &error.code.to_string(),
                (group, instance),
                (&message, &error.next),
                &about("history"),
                AFTER_A_FAILURE,
            )
        });
        let grave = [
            WarningCode::ReplacementNotServing,
            WarningCode::ZoneLeftEmpty,
            WarningCode::CommandCancelled,
            WarningCode::HealthCheckTypeUnverified,
        ];
        let main = failure.or_else(|| {
            grave.into_iter().find_map(|code| of_warning(code, "history", AFTER_A_FAILURE))
        });
        let all = [
            main.filter(|_| needs_attention),
            of_warning(WarningCode::AbandonBrake, "explain", AFTER_A_FAILURE),
            of_warning(WarningCode::HealthCheckTypeMismatch, "check", Span::days(1)),
        ];
        all.into_iter()
            .flatten()
            .map(|(it, until)| (Notification { execution: report.execution.clone(), ..it }, until))
            .collect()
    }

    pub(in crate::notify) fn of_sweep(
        self,
        report: &SweepReport,
        settings: &NotifySettings,
    ) -> Vec<Due> {
        let lasting = report.lasting.iter().filter_map(|it| {
            let (cause, limit, next) = match it.kind {
                LastingKind::Wait => ("OldWait", settings.old_wait, "If it is meant to take this long, raise the stack's OldWaitSeconds."),
                LastingKind::Hold => ("ForgottenHold", settings.old_hold, "If the work on it is done, put it back with `usher register`."),
                LastingKind::Pause => ("OldPause", settings.old_pause, "Unattached balancers get no new members meanwhile. End it with `usher resume`."),
            };
            let about = (it.group.as_deref(), it.instance.as_deref());
            (it.age >= limit).then(|| self.due(cause, about, (&it.message, next), "status", AFTER_A_CONDITION))
        });
        let rolls = report.left_suspended.iter().map(|group| {
            let text = (
                "a roll has stopped, and keeps some of the group's processes suspended",
                "Finish the roll, or give it up with --abort.",
            );
            self.due(
                "RollLeftSuspended",
                (Some(group), None),
                text,
                &format!("check {}", last_argument(group)),
                AFTER_A_CONDITION,
            )
        });
        let problems = report.problems.iter().filter_map(|problem| {
            let cause = match problem.kind {
                ProblemKind::GaveUp => "RepairsGivenUp",
                ProblemKind::CannotRepair => "CannotRepair",
                ProblemKind::Failed => "SweepFailed",
                ProblemKind::Postponed => return None,
            };
            let subject = problem.subject.as_str();
            let (about, command) = match (subject.parse::<InstanceId>(), problem.kind) {
                (Ok(_), _) => (
                    (report.groups.get(subject).map(String::as_str), Some(subject)),
                    format!("explain {subject}"),
                ),
                (Err(_), ProblemKind::CannotRepair) => {
                    ((Some(subject), None), format!("check {}", last_argument(subject)))
                }
                (Err(_), _) => ((None, None), "sweep --dry-run".into()),
            };
            let message = if about == (None, None) {
                format!("{subject}: {}", problem.message)
            } else {
                problem.message.clone()
            };
            Some(self.due(cause, about, (&message, ""), &command, AFTER_A_CONDITION))
        });
        let mut all: Vec<Due> = Vec::new();
        for due in lasting.chain(rolls).chain(problems) {
            if all
                .iter()
                .all(|(known, _)| (&known.group, &known.cause) != (&due.0.group, &due.0.cause))
            {
                all.push(due);
            }
        }
        all
    }
}
