//! A scenario file.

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
use usher_shared::model::{Failure, Feature};
use usher_sim::{AccountSpec, Clock, Facts, ManualClock, Sim};

use crate::{Cue, Execution, Expectations, PlatformSpec, Playback, from_seed};

#[non_exhaustive]
pub struct ScenarioFile {
    pub title: String,
    pub about: Option<String>,
    pub account: AccountSpec,
    /// The stack parameters that are set to true.
    pub parameters: Vec<Feature>,
    pub platform: PlatformSpec,
    /// In order of time.
    pub script: Vec<Cue>,
    pub expect: Expectations,
    /// Set for a scenario that was made from a seed, which more invariants apply to.
    pub seed: Option<u64>,
}

/// A simulated account, what happens to it, and what should come of that.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Outline {
    title: String,
    about: Option<String>,
    account: AccountSpec,
    #[serde(default)]
    parameters: Vec<Feature>,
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
        Outline::json_schema(generator)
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
        let Outline { title, about, mut account, parameters, platform, script, expect, seed } =
            from_value(document)?;
        account.facts = seed.map_or(account.facts, Facts::from_seed);
        let mut cues: Vec<Cue> = Vec::new();
        for (index, entry) in script.into_iter().enumerate() {
            let previous = cues.last().map_or(Duration::ZERO, |cue| cue.at);
            cues.push(Cue::read(&format!("script[{index}]"), entry, previous)?);
        }
        open_account(&account, &cues, DateTime::UNIX_EPOCH, Arc::new(ManualClock::default()))?;
        Ok(Self { title, about, account, parameters, platform, script: cues, expect, seed })
    }

    /// Each way in which `playback` is not as it should be, as a sentence.
    pub fn unmet(&self, playback: &Playback) -> Vec<String> {
        let mut unmet = playback.faults.clone();
        unmet.extend(self.expect.unmet(playback));
        unmet.extend(self.expect.failed_requests.iter().flat_map(|it| it.unmet(&playback.traffic)));
        if self.seed.is_none() {
            unmet.extend(self.expect.unmet_by_default(playback));
        }
        unmet
    }

    /// The executions that failed, unless the file says that some would. They fail no scenario,
    /// but one that has any has not shown that it ended as it should.
    pub fn unexpected_failures<'a>(&self, playback: &'a Playback) -> Vec<&'a Execution> {
        let foreseen = self.seed.is_some()
            || self.expect.reports.is_some()
            || self.expect.alarms.iter().flatten().any(|alarm| alarm == "FailedWorkflows");
        playback.executions.iter().filter(|it| !foreseen && it.report.error.is_some()).collect()
    }
}

/// The simulated account, which plays its own part of the script as `clock` moves.
pub(crate) fn open_account(
    account: &AccountSpec,
    script: &[Cue],
    epoch: DateTime<Utc>,
    clock: Arc<dyn Clock>,
) -> Result<Sim, Failure> {
    let sim = Sim::new(account, epoch, clock)
        .map_err(|cause| Failure::invalid(format!("account.{cause}")))?;
    for cue in script {
        cue.account.iter().for_each(|action| sim.schedule(cue.at, action.clone()));
    }
    Ok(sim)
}
