//! The entries of a scenario's script.

use std::time::Duration;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use usher_shared::execution::routes;
use usher_shared::input::{self, Count, from_value_at};
use usher_shared::model::{Failure, Workflow, text};
use usher_sim::Action;

use super::rollouts::{ScriptedReplace, ScriptedRoll};

/// One entry of the script.
#[derive(Clone)]
pub struct ScriptEntry {
    pub at: Duration,
    pub say: Option<String>,
    pub account: Option<Action>,
    pub usher: Option<ScriptAction>,
}

/// What a script does to Usher, as opposed to the account.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum ScriptAction {
    /// Starts the workflow manually with this input, which need not be valid.
    Register(Value),
    Deregister(Value),
    Ensure(Value),
    /// Hands this payload, or this text, to the functions that receive events.
    Event(Value),
    /// Runs the scheduled sweep once.
    Sweep {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        dry_run: Option<input::Flag>,
        /// How long it may take. With 0, it stops after one page or one repair.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        time_limit: Option<input::Duration>,
    },
    Pause {
        group: Option<String>,
    },
    Resume {
        group: Option<String>,
    },
    /// Stops the executions that are at work on an instance.
    Abort {
        instance: String,
    },
    /// Redrives the executions about an instance that were stopped.
    Redrive {
        instance: String,
    },
    /// From now on, no function may start an execution.
    DenyExecutions {},
    /// Makes every call to the table fail.
    TableDown {
        #[serde(rename = "for")]
        lasts: input::Duration,
    },
    /// Interleaves executions, and makes them crash and the table fail, at random.
    Turmoil {
        seed: u64,
        #[serde(rename = "for")]
        lasts: input::Duration,
        /// The chance that an invocation dies after one of its calls.
        #[serde(default)]
        crash: f64,
        /// The chance that a call to the table, or its reply, is lost.
        #[serde(default)]
        table: f64,
    },
    /// Makes a function crash, always or for its next few invocations.
    Crash {
        function: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        times: Option<Count>,
        /// Crash after doing the work, and not before.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        after_working: Option<input::Flag>,
    },
    /// Starts `usher roll`.
    Roll(Box<ScriptedRoll>),
    /// Starts `usher replace`.
    Replace(Box<ScriptedReplace>),
    /// Kills every `roll` and `replace` that is running. With `gently`, as Ctrl-C does.
    Kill {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        gently: Option<input::Flag>,
    },
}

const ACTION_NAMES: [&str; 16] = [
    "roll",
    "replace",
    "kill",
    "register",
    "deregister",
    "ensure",
    "sweep",
    "pause",
    "resume",
    "abort",
    "redrive",
    "deny_executions",
    "table_down",
    "turmoil",
    "event",
    "crash",
];

#[derive(Deserialize, JsonSchema)]
struct Timing {
    /// When, from the start. Default: with the entry before.
    at: Option<input::Duration>,
    /// A line for the timeline.
    say: Option<String>,
}

/// An entry has the fields of [`Timing`], and one more whose key names the action.
pub(crate) fn script_schema(generator: &mut SchemaGenerator) -> Schema {
    let mut fields = json!(Timing::json_schema(generator))["properties"].take();
    for choice in [ScriptAction::json_schema(generator), Action::json_schema(generator)] {
        for variant in variants(&choice) {
            for (name, field) in variant["properties"].as_object().into_iter().flatten() {
                let about = variant["description"].as_str().unwrap_or_default();
                fields[name] = json!({"description": about, "allOf": [field]});
            }
        }
    }
    json_schema!({"type": "array", "items": {"type": "object", "properties": fields, "additionalProperties": false}})
}

fn is_account_action(name: &str) -> bool {
    let schema = Action::json_schema(&mut SchemaGenerator::default());
    variants(&schema).any(|variant| variant["properties"].get(name).is_some())
}

fn variants(schema: &Schema) -> impl Iterator<Item = &Value> {
    schema.get("oneOf").and_then(Value::as_array).into_iter().flatten()
}

impl ScriptAction {
    /// The workflow and its input, if this action starts an execution.
    pub(crate) fn request(&self) -> Option<(Workflow, &Value)> {
        match self {
            Self::Register(input) => Some((Workflow::Register, input)),
            Self::Deregister(input) => Some((Workflow::Deregister, input)),
            Self::Ensure(input) => Some((Workflow::Ensure, input)),
            _ => None,
        }
    }
}

impl ScriptEntry {
    pub(crate) fn read(
        path: &str,
        mut fields: Map<String, Value>,
        previous: Duration,
    ) -> Result<Self, Failure> {
        let invalid = |cause: String| Failure::invalid(format!("{path}: {cause}"));
        let Timing { at, say } = from_value_at(path, &fields.clone().into())?;
        let at = at.map_or(previous, |at| at.0.into());
        if at < previous {
            return Err(invalid("at is earlier than the entry before it".into()));
        }
        fields.retain(|key, _| key != "at" && key != "say");
        let mut entry = Self { at, say, account: None, usher: None };
        let keys: Vec<String> = fields.keys().cloned().collect();
        match &keys[..] {
            [] => {}
            [key] if ACTION_NAMES.contains(&key.as_str()) => {
                entry.usher = Some(from_value_at(path, &fields.into())?)
            }
            [key] => {
                entry.account = Some(from_value_at(path, &fields.into()).map_err(|failure| {
                    // `failure` can suggest only the account's actions.
                    match text::nearest(key, ACTION_NAMES).filter(|_| !is_account_action(key)) {
                        Some(name) => {
                            invalid(format!("unknown name {key:?}; did you mean {name}?"))
                        }
                        None => failure,
                    }
                })?);
            }
            several => {
                return Err(invalid(format!(
                    "has {}; besides at and say, an entry does one thing",
                    text::joined(several)
                )));
            }
        }
        if let Some(ScriptAction::Crash { function, .. }) = &entry.usher {
            let functions =
                Workflow::ALL.into_iter().flat_map(routes).map(|route| (route.function.name(), ()));
            let functions: Vec<_> =
                functions.collect::<std::collections::BTreeSet<_>>().into_iter().collect();
            text::one_of(function, &functions)
                .map_err(|cause| invalid(format!("crash.function: {cause}")))?;
        }
        let checked = match entry.usher.clone() {
            Some(ScriptAction::Roll(roll)) => roll.with.into_request().map(drop),
            Some(ScriptAction::Replace(replace)) => replace.with.into_request().map(drop),
            _ => Ok(()),
        };
        checked.map_err(|failure| invalid(failure.message))?;
        Ok(entry)
    }

    /// The entry's action on Usher, with its time in seconds.
    pub fn to_json(&self) -> Value {
        let mut fields = json!(self.usher);
        fields["at"] = self.at.as_secs().into();
        fields
    }
}
