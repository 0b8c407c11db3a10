//! What a scenario expects of `roll` and `replace`, and of the processes and refreshes of a group.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use usher_shared::input::Flag;
use usher_shared::model::{Code, WarningCode};

use super::Expectations;
use super::unmet::{Unmet, name_of};
use crate::{Playback, Rollout};

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExpectedRollout {
    /// It is killed before it can report.
    killed: Option<Flag>,
    /// Left out, it may not fail.
    error: Option<Code>,
    changed: Option<Flag>,
    /// Left out, there may be none.
    #[serde(default)]
    warnings: Vec<WarningCode>,
    /// The outcome of each named member, such as `released`.
    #[serde(default)]
    members: BTreeMap<String, String>,
    /// The batches that a roll begins.
    batches: Option<Vec<Vec<String>>>,
    /// Text that the report's JSON holds.
    says: Option<String>,
}

impl ExpectedRollout {
    fn compare(&self, name: &str, rollout: &Rollout, unmet: &mut Unmet) {
        let ending = |killed: bool, error: Option<Code>| match error {
            _ if killed => "by being killed".into(),
            Some(code) => format!("with {code}"),
            None => "with no error".to_owned(),
        };
        let error = rollout.report.as_ref().and_then(|report| report.error.as_ref());
        let (expected, found) = (
            ending(self.killed.is_some_and(|flag| flag.0), self.error),
            ending(rollout.report.is_none(), error.map(|it| it.code)),
        );
        let cause = error
            .filter(|_| expected != found)
            .map(|it| format!(": {}", it.message))
            .unwrap_or_default();
        unmet.end(name, expected, Some(found + &cause));
        let Some(report) = &rollout.report else { return };
        let warnings = report.warnings.iter().map(|it| name_of(it.code));
        unmet.list(&format!("the warnings of {name}"), self.warnings.iter().map(name_of), warnings);
        if let Some(Flag(changed)) = self.changed {
            unmet.end(
                name,
                format!("with changed {changed}"),
                Some(format!("with changed {}", report.changed)),
            );
        }
        for (id, outcome) in &self.members {
            let found = report.members.iter().find(|member| member.instance == *id);
            unmet.end(
                &format!("in {name}, {id}"),
                format!("as {}", json!(outcome)),
                found.map(|it| format!("as {}", json!(it.outcome))),
            );
        }
        if let Some(batches) = &self.batches {
            unmet.list(
                &format!("the batches of {name}"),
                batches.iter().map(|it| it.join("+")),
                report.batches.iter().map(|it| it.join("+")),
            );
        }
        let text = json!(report).to_string().replace("\\\"", "\"");
        if let Some(says) = self.says.as_ref().filter(|says| !text.contains(*says)) {
            unmet.0.push(format!("{name} should say `{says}`, but it says {text}"));
        }
    }
}

impl Expectations {
    pub(crate) fn unmet_of_rollouts(&self, playback: &Playback) -> Vec<String> {
        let mut unmet = Unmet::default();
        if let Some(expected) = &self.rollouts {
            unmet.list("the runs of roll and replace", [expected.len()], [playback.rollouts.len()]);
            for (number, (expected, found)) in (1..).zip(expected.iter().zip(&playback.rollouts)) {
                expected.compare(&format!("{} {number}", found.operation), found, &mut unmet);
            }
        }
        for (name, expected) in &self.suspended {
            let found = playback
                .groups
                .get(name)
                .map_or(vec!["no such group".into()], |it| it.suspended.clone());
            unmet.set(&format!("the suspended processes of {name}"), expected, found.iter());
        }
        for (name, expected) in &self.refreshes {
            let found = playback
                .groups
                .get(name)
                .map_or(vec!["no such group".into()], |it| it.refreshes.clone());
            unmet.list(&format!("the refreshes of {name}"), expected, found);
        }
        unmet.0
    }
}
