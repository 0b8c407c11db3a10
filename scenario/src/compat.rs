//! The names and types that a release made public, and that the code no longer uses. `Scenario` and
//! `Expect` have only public fields, so they cannot gain any. They are converted to a
//! [`ScenarioFile`] to be played, so every invariant applies. Only a [`ScenarioFile`] checks
//! `failed_requests`, `faults` and `repeat_events`.

use std::collections::BTreeMap;
use std::sync::Arc;

use chrono::{DateTime, Utc};
use schemars::JsonSchema;
use serde::Deserialize;
use usher_shared::input::{Count, Duration};
use usher_shared::model::{Failure, Feature};
use usher_sim::{AccountFile, AccountSpec, Action, Clock, Sim};

use crate::expect::ExpectedReport;
use crate::{Expectations, PlatformSpec, Played, ScenarioFile, ScriptEntry};
pub use crate::{
    ScriptAction as Deed, ScriptEntry as Cue, TimelineEntry as Moment, TimelineEvent as Happening,
    unknown_scenario as unknown,
};

/// See [`ScenarioFile`]. If the account uses fields that [`AccountSpec`] lacks, one more entry at the
/// end of `script` keeps them.
pub struct Scenario {
    pub title: String,
    pub about: Option<String>,
    pub account: AccountSpec,
    pub parameters: Vec<Feature>,
    pub platform: PlatformSpec,
    pub script: Vec<ScriptEntry>,
    pub expect: Expect,
    pub seed: Option<u64>,
}

/// See [`Expectations`].
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Expect {
    pub reports: Option<Vec<ExpectedReport>>,
    pub writes: Option<Vec<String>>,
    pub balancers: BTreeMap<String, BTreeMap<String, String>>,
    pub healthy: BTreeMap<String, Count>,
    pub zones: BTreeMap<String, Vec<String>>,
    pub instances: BTreeMap<String, String>,
    pub sizes: BTreeMap<String, [u32; 3]>,
    pub health_check_types: BTreeMap<String, String>,
    pub volumes: Option<Vec<String>>,
    pub alarms: Option<Vec<String>>,
    pub held: Vec<String>,
    pub rejected: Vec<String>,
    pub timed_out_hooks: Option<Count>,
    pub elb_calls: Option<Count>,
    pub done_within: Option<Duration>,
}

/// Builds a `$to` from copies of the named fields of `$from`, followed by `$rest`.
macro_rules! copied {
    ($from:ident => $to:ident { $($field:ident)* } $($rest:tt)*) => {
        $to { $($field: Clone::clone(&$from.$field),)* $($rest)* }
    };
}

macro_rules! copied_expectations {
    ($from:ident => $to:ident $($rest:tt)*) => {
        copied!($from => $to {
            reports writes balancers healthy zones instances sizes health_check_types volumes
            alarms held rejected timed_out_hooks elb_calls done_within
        } $($rest)*)
    };
}

impl From<&Expect> for Expectations {
    fn from(old: &Expect) -> Self {
        copied_expectations!(old => Self ..Self::default())
    }
}

impl From<&Scenario> for ScenarioFile {
    fn from(old: &Scenario) -> Self {
        let expect = (&old.expect).into();
        let mut script = old.script.clone();
        script.retain(|entry| later_fields(entry).is_none());
        let later = old.script.iter().find_map(later_fields);
        let account = later.cloned().unwrap_or_default().with_released(&old.account);
        copied!(old => Self { title about parameters platform seed } account, script, expect, later_parameters: Vec::new())
    }
}

impl From<ScenarioFile> for Scenario {
    fn from(new: ScenarioFile) -> Self {
        let ScenarioFile { title, about, parameters, platform, mut script, expect, seed, .. } = new;
        let account = new.account.to_released();
        if AccountFile::from(&account) != new.account {
            let at = script.last().map(|entry| entry.at).unwrap_or_default();
            let account = Some(Action::LaterFields(new.account.into()));
            script.push(ScriptEntry { at, say: None, account, usher: None });
        }
        let expect = copied_expectations!(expect => Expect);
        Self { title, about, account, parameters, platform, script, expect, seed }
    }
}

fn later_fields(entry: &ScriptEntry) -> Option<&AccountFile> {
    match &entry.account {
        Some(Action::LaterFields(account)) => Some(account),
        _ => None,
    }
}

impl Scenario {
    pub fn read(bytes: &[u8]) -> Result<Self, Failure> {
        ScenarioFile::read(bytes).map(Self::from)
    }

    pub fn seeded(seed: u64) -> Result<Self, Failure> {
        ScenarioFile::seeded(seed).map(Self::from)
    }

    /// Each way in which `played` is not as it should be.
    pub fn unmet(&self, played: &Played) -> Vec<String> {
        match self.seed {
            Some(_) => played.faults.clone(),
            None => self.expect.unmet(played),
        }
    }

    /// See [`ScenarioFile::open_account`].
    pub fn open_account(
        &self,
        epoch: DateTime<Utc>,
        clock: Arc<dyn Clock>,
    ) -> Result<Sim, Failure> {
        ScenarioFile::from(self).open_account(epoch, clock)
    }

    pub fn cues_for_usher(&self) -> impl Iterator<Item = &ScriptEntry> {
        self.script.iter().filter(|entry| entry.usher.is_some())
    }
}

impl Expect {
    /// Each way in which `played` differs. Every hook must be released, whatever the file says.
    pub fn unmet(&self, played: &Played) -> Vec<String> {
        let expect = Expectations::from(self);
        [played.faults.clone(), expect.unmet(played), expect.unmet_by_default(played)].concat()
    }
}

pub fn play(scenario: &Scenario) -> Result<Played, Failure> {
    play_watched(scenario, &|_, _| {})
}

pub fn play_watched(
    scenario: &Scenario,
    watcher: &dyn Fn(usize, usize),
) -> Result<Played, Failure> {
    Ok(ScenarioFile::from(scenario).play_watched(watcher)?.played)
}
