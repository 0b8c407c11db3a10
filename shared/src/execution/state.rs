//! What an execution carries from one invocation to the next.
//!
//! An upgrade must finish the executions that an older release began. So no stored name changes,
//! and every new field has a default.

use std::ops::{Deref, DerefMut};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Map, Value, json};

use super::{Execution, Resolved, StageNeeds, StandbyMove, Targets};
use crate::input::asks_for_standby;
use crate::model::{Difference, Failure, Report, Time, Workflow};
use crate::{commands, min_healthy, report, volumes, zones};

/// A step's `run` takes this apart, and its helpers get only the fields that they use.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(from = "Stored")]
pub struct State {
    pub execution: Execution,
    pub(crate) targets: Targets,
    /// The progress of these features is read outside their own stage.
    pub(crate) zones: zones::Progress,
    pub(crate) volumes: volumes::Progress,
    pub(crate) min_healthy: min_healthy::Progress,
    pub(crate) commands: commands::Progress,
    /// The progress of every other feature.
    pub(crate) private: PrivateStates,
}

impl State {
    /// The state before the first step. If `input` cannot be read, the execution has already failed.
    pub fn new(workflow: Workflow, execution: &str, input: &Value, now: Time) -> Self {
        let execution = Execution::new(workflow, execution, input, now);
        let standby = execution.request().is_some() && asks_for_standby(input);
        Self::unplanned(execution, standby)
    }

    /// If `stored` is unreadable, the result is the state that `new` gives, and has failed.
    pub(crate) fn read(stored: Value, new: impl FnOnce() -> Self) -> Self {
        serde_json::from_value(stored).unwrap_or_else(|cause| {
            let mut state = new();
            state.execution.fail(unreadable_state(&cause));
            state
        })
    }

    /// The report as things stand, short enough to be the cause of a failed execution.
    pub fn report(&self) -> Report {
        report::shortened(report::of(&self.execution, &self.targets))
    }

    pub(super) fn needs(&self) -> StageNeeds {
        (self.execution.stage.rules().needs)(self)
    }

    /// Forgets what `Resolve` decided, so that it decides again from what is true now.
    pub(crate) fn forget_plan(&mut self) {
        let standby = self.targets.standby.is_some() && !self.execution.workflow.registers();
        let (resolved, faults, differences, abandoning) = Default::default();
        let execution =
            Execution { resolved, faults, differences, abandoning, ..self.execution.clone() };
        *self = Self::unplanned(execution, standby);
    }

    fn unplanned(execution: Execution, standby: bool) -> Self {
        let targets = Targets { standby: standby.then(StandbyMove::default), ..Targets::default() };
        let (zones, volumes, min_healthy, commands, private) = Default::default();
        Self { execution, targets, zones, volumes, min_healthy, commands, private }
    }
}

pub(crate) fn unreadable_state(cause: &serde_json::Error) -> Failure {
    Failure::internal(format!("the execution's state could not be read: {cause}"))
}

/// Lets a feature keep state that no other code knows of. Its fields are stored by name beside
/// those of the other features, so each name must be unique.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct PrivateStates(Map<String, Value>);

impl PrivateStates {
    pub(crate) fn open<T: Serialize + DeserializeOwned>(
        &mut self,
    ) -> Result<Private<'_, T>, Failure> {
        let state = T::deserialize(&self.0).map_err(|cause| unreadable_state(&cause))?;
        Ok(Private { state, stored: &mut self.0 })
    }
}

/// Stores the state when it is dropped, which also happens when the step is cut off.
pub(crate) struct Private<'a, T: Serialize> {
    state: T,
    stored: &'a mut Map<String, Value>,
}

impl<T: Serialize> Deref for Private<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.state
    }
}

impl<T: Serialize> DerefMut for Private<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.state
    }
}

impl<T: Serialize> Drop for Private<'_, T> {
    fn drop(&mut self) {
        if let Value::Object(fields) = json!(self.state) {
            self.stored.extend(fields);
        }
    }
}

/// The stored form, which is that of release 0.1.0 with more fields.
#[derive(Serialize, Deserialize)]
struct Stored {
    #[serde(flatten)]
    execution: Execution,
    #[serde(with = "super::packing")]
    plan: StoredPlan,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct StoredPlan {
    faults: Vec<Failure>,
    differences: Vec<Difference>,
    abandoning: bool,
    zones: zones::Progress,
    volumes: volumes::Progress,
    #[serde(skip_serializing_if = "commands::Progress::is_empty")]
    commands: commands::Progress,
    #[serde(flatten)]
    resolved: Resolved,
    #[serde(flatten)]
    targets: Targets,
    #[serde(flatten)]
    min_healthy: min_healthy::Progress,
    #[serde(flatten)]
    private: Map<String, Value>,
}

impl From<Stored> for State {
    fn from(Stored { execution, plan }: Stored) -> Self {
        let StoredPlan { faults, differences, abandoning, resolved, .. } = plan;
        Self {
            execution: Execution { resolved, faults, differences, abandoning, ..execution },
            targets: plan.targets,
            zones: plan.zones,
            volumes: plan.volumes,
            min_healthy: plan.min_healthy,
            commands: plan.commands,
            private: PrivateStates(plan.private),
        }
    }
}

impl Serialize for State {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { mut execution, targets, zones, volumes, min_healthy, commands, private } =
            self.clone();
        let plan = StoredPlan {
            faults: std::mem::take(&mut execution.faults),
            differences: std::mem::take(&mut execution.differences),
            abandoning: execution.abandoning,
            zones,
            volumes,
            commands,
            resolved: std::mem::take(&mut execution.resolved),
            targets,
            min_healthy,
            private: private.0,
        };
        Stored { execution, plan }.serialize(serializer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::execution::Ending;
    use crate::execution::fixtures::{START, launch, target};
    use crate::model::{Code, Span, text};

    #[test]
    fn a_features_private_state_survives_a_wait_and_not_a_new_plan() {
        #[derive(Default, Serialize, Deserialize)]
        #[serde(default)]
        struct Counter {
            pings: u32,
        }
        let pings = |state: &mut State| state.private.open::<Counter>().expect("readable").pings;
        let mut state = State::unplanned(launch(), false);
        state.private.open::<Counter>().expect("readable").pings += 2;
        let mut stored: State = serde_json::from_value(json!(state)).expect("readable");
        assert_eq!((&stored, json!(stored)["plan"]["pings"].as_u64()), (&state, Some(2)));
        assert_eq!(pings(&mut stored), 2);
        stored.forget_plan();
        assert_eq!(pings(&mut stored), 0);
    }

    #[test]
    fn six_hundred_failed_targets_take_half_of_the_room_and_open_whole() {
        let failed = |number: u64| {
            let name = format!("{:032x}", u128::from(text::hash(&(number / 3).to_string())).pow(2));
            let message = format!("{name} refused it: {}, on {name}", "a long reason ".repeat(30));
            let mut target = target(&name);
            target.address = Some(format!("2001:db8:1:2:aaaa:bbbb:cccc:{}", number % 3));
            target.progress.last_call = START + Span(number);
            target.ending = Some(Ending::Failed(Code::Rejected.because(&message, &message)));
            target
        };
        let mut state = State::unplanned(launch(), false);
        state.targets.planned = (0..300).map(failed).collect();
        state.targets.withdrawals = (0..300).map(failed).collect();
        let stored = json!(state).to_string();
        assert!(stored.len() < 128 * 1024, "{}", stored.len());
        assert_eq!(serde_json::from_str::<State>(&stored).expect("readable"), state);
    }
}
