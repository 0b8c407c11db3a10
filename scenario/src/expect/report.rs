//! What a scenario expects of one execution.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use usher_shared::input::{Duration, Flag};
use usher_shared::model::{Code, Outcome, Span, WarningCode, Workflow};

use super::unmet::{listed, name_of};
use crate::Execution;

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExpectedReport {
    pub(super) operation: Workflow,
    subject: Option<String>,
    /// Left out, it is `failed` if there is an `error` and `succeeded` if not.
    outcome: Option<Outcome>,
    changed: Option<Flag>,
    error: Option<Code>,
    /// Left out, there may be none.
    #[serde(default)]
    warnings: Vec<WarningCode>,
    /// Text that the report's JSON holds.
    says: Option<String>,
    /// The least and the most time that the execution takes.
    takes: Option<[Duration; 2]>,
}

impl ExpectedReport {
    pub(super) fn unmet(&self, number: usize, execution: &Execution) -> Vec<String> {
        let (report, mut unmet) = (&execution.report, Vec::new());
        let mut should = |holds: bool, expected: String, found: String| {
            let name = format!("report {number} ({} {})", report.operation, report.subject);
            unmet.extend((!holds).then(|| format!("{name} should {expected}, but {found}")));
        };
        let implied = if self.error.is_some() { Outcome::Failed } else { Outcome::Succeeded };
        let outcome = self.outcome.unwrap_or(implied);
        should(
            (outcome, self.error) == (report.outcome, report.error.as_ref().map(|it| it.code)),
            match (self.error, outcome) {
                (Some(code), _) => format!("fail with {code}"),
                (None, Outcome::Succeeded) => "succeed".into(),
                (None, Outcome::Skipped) => "be skipped".into(),
                (None, Outcome::Failed) => "fail with no `error`".into(),
            },
            match (&report.error, &report.reason) {
                (Some(error), _) => format!("it failed with {error}"),
                (None, Some(reason)) => format!("it was skipped: {reason}"),
                (None, None) => "it succeeded".into(),
            },
        );
        if let Some(subject) = &self.subject {
            should(*subject == report.subject, format!("be about {subject}"), "it is not".into());
        }
        if let Some(Flag(changed)) = self.changed {
            let changes = report.changes.iter().map(|change| change.describe(report.dry_run));
            let (expected, found) = match changed {
                true => ("have changed something", "it changed nothing".into()),
                false => ("have changed nothing", format!("it {}", listed(changes))),
            };
            should(changed == report.changed, expected.into(), found);
        }
        should(
            self.warnings.iter().eq(report.warnings.iter().map(|it| &it.code)),
            format!("warn of {}", listed(self.warnings.iter().map(name_of))),
            format!("it warns of {}", listed(&report.warnings)),
        );
        if let Some(says) = &self.says {
            let text = json!(report).to_string().replace("\\\"", "\"");
            should(text.contains(says), format!("say `{says}`"), format!("it says {text}"));
        }
        if let Some([min, max]) = self.takes {
            let took = Span((execution.ended - execution.started).as_secs());
            should(
                (min.0..=max.0).contains(&took),
                format!("take between {} and {}", min.0, max.0),
                format!("it took {took}"),
            );
        }
        unmet
    }
}
