//! Reads and validates a scenario file.

pub(crate) mod platform;
pub(crate) mod rollouts;
pub(crate) mod script;

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use chrono::{DateTime, Utc};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use script::script_schema;
use serde::Deserialize;
use serde_json::{Map, Value};
use usher_shared::input::{Limit, from_value, read_document};
use usher_shared::model::{Failure, Feature, Parameter};
use usher_sim::{AccountFile, Clock, FactSwitches, ManualClock, Sim};

use crate::{Execution, Expectations, PlatformSpec, Playback, ScriptEntry, from_seed};

#[non_exhaustive]
pub struct ScenarioFile {
    pub title: String,
    pub about: Option<String>,
    pub account: AccountFile,
    /// The stack parameters that are set to true.
    pub parameters: Vec<Feature>,
    /// Those of them that are no [`Feature`].
    pub later_parameters: Vec<Parameter>,
    pub platform: PlatformSpec,
    /// In order of time.
    pub script: Vec<ScriptEntry>,
    pub expect: Expectations,
    /// Set if the scenario was generated from a seed. More invariants then apply.
    pub seed: Option<u64>,
}

/// A simulated account, what happens to it, and what should come of that.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Document {
    title: String,
    about: Option<String>,
    account: AccountFile,
    #[serde(default)]
    parameters: Vec<Parameter>,
    #[serde(default)]
    platform: PlatformSpec,
    #[serde(default)]
    #[schemars(schema_with = "script_schema")]
    script: Vec<Map<String, Value>>,
    #[serde(default)]
    expect: Expectations,
    seed: Option<u64>,
}

impl JsonSchema for ScenarioFile {
    fn schema_name() -> Cow<'static, str> {
        "Scenario".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        Document::json_schema(generator)
    }
}

impl ScenarioFile {
    pub fn read(bytes: &[u8]) -> Result<Self, Failure> {
        Self::of(&read_document(bytes, Limit::Event)?)
    }

    pub fn seeded(seed: u64) -> Result<Self, Failure> {
        Self::of(&from_seed(seed))
    }

    fn of(document: &Value) -> Result<Self, Failure> {
        let Document { title, about, mut account, parameters, platform, script, expect, seed } =
            from_value(document)?;
        account.facts = seed.map_or(account.facts, FactSwitches::from_seed);
        let mut entries: Vec<ScriptEntry> = Vec::new();
        for (index, fields) in script.into_iter().enumerate() {
            let previous = entries.last().map_or(Duration::ZERO, |entry| entry.at);
            entries.push(ScriptEntry::read(&format!("script[{index}]"), fields, previous)?);
        }
        open_account(&account, &entries, DateTime::UNIX_EPOCH, Arc::new(ManualClock::default()))?;
        let later_parameters =
            parameters.iter().copied().filter(|it| it.feature().is_none()).collect();
        let parameters = parameters.into_iter().filter_map(Parameter::feature).collect();
        Ok(Self {
            title,
            about,
            account,
            parameters,
            later_parameters,
            platform,
            script: entries,
            expect,
            seed,
        })
    }

    /// Builds the simulated account and schedules the script's account actions on `clock`.
    pub fn open_account(
        &self,
        epoch: DateTime<Utc>,
        clock: Arc<dyn Clock>,
    ) -> Result<Sim, Failure> {
        open_account(&self.account, &self.script, epoch, clock)
    }

    /// Each way in which `playback` is not as it should be, as a sentence.
    pub fn unmet(&self, playback: &Playback) -> Vec<String> {
        let mut unmet = playback.faults.clone();
        unmet.extend(self.expect.unmet(playback));
        unmet.extend(self.expect.unmet_of_rollouts(playback));
        unmet.extend(self.expect.failed_requests.iter().flat_map(|it| it.unmet(&playback.traffic)));
        if self.seed.is_none() {
            unmet.extend(self.expect.unmet_by_default(playback));
        }
        unmet
    }

    /// The executions that failed although the file expects no failure. They do not fail the
    /// scenario, but the demo does not call it a success either.
    pub fn unexpected_failures<'a>(&self, playback: &'a Playback) -> Vec<&'a Execution> {
        let expected = self.seed.is_some()
            || self.expect.reports.is_some()
            || self.expect.rollouts.is_some()
            || self.expect.alarms.iter().flatten().any(|alarm| alarm == "FailedWorkflows");
        playback.executions.iter().filter(|it| !expected && it.report.error.is_some()).collect()
    }
}

pub(crate) fn open_account(
    account: &AccountFile,
    script: &[ScriptEntry],
    epoch: DateTime<Utc>,
    clock: Arc<dyn Clock>,
) -> Result<Sim, Failure> {
    let sim = Sim::open(account, epoch, clock)
        .map_err(|cause| Failure::invalid(format!("account.{cause}")))?;
    for entry in script {
        entry.account.iter().for_each(|action| sim.schedule(entry.at, action.clone()));
    }
    Ok(sim)
}
