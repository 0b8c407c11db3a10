//! The JSON API with which a test or a person controls a served account.

use http::Method;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::{Call, ManualClock, Sim, Span};

type Outcome = Result<Value, (u16, String)>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Advance {
    to: Span,
}

pub(super) fn handle(
    sim: &Sim,
    clock: Option<&ManualClock>,
    method: &Method,
    path: &str,
    body: &[u8],
) -> (u16, Value) {
    let outcome = match (method.as_str(), path) {
        ("GET", "state") => Ok(json!(sim.snapshot())),
        ("GET", "groups") => Ok(json!(sim.group_settings())),
        ("GET", "calls") => Ok(sim.calls().iter().map(call).collect()),
        ("GET", "notes") => Ok(json!(sim.notes())),
        ("GET", "removals") => Ok(json!(sim.removals())),
        ("GET", "changes") => Ok(json!(sim.changes())),
        ("GET", "traffic") => Ok(json!(sim.traffic())),
        ("GET", "time") => Ok(time(sim)),
        ("POST", "time") => advance(sim, clock, body),
        ("POST", "events") => Ok(json!(sim.take_events())),
        ("POST", "actions") => act(sim, body),
        _ => Err((404, format!("there is no {method} /_sim/{path}"))),
    };
    match outcome {
        Ok(value) => (200, value),
        Err((status, error)) => (status, json!({ "error": error })),
    }
}

fn call(call: &Call) -> Value {
    let mut fields = json!(call);
    fields["iam_action"] = json!(call.iam_action());
    fields
}

fn time(sim: &Sim) -> Value {
    json!({
        "now": sim.now().as_secs_f64(),
        "next_change": sim.next_change().map(|time| time.as_secs_f64()),
    })
}

fn advance(sim: &Sim, clock: Option<&ManualClock>, body: &[u8]) -> Outcome {
    let clock = clock.ok_or((409, "this account runs on the real clock".to_owned()))?;
    clock.advance_to(parse::<Advance>(body)?.to.0);
    Ok(time(sim))
}

fn act(sim: &Sim, body: &[u8]) -> Outcome {
    let applied = sim.apply(&parse(body)?);
    applied.map_err(|error| (400, error.to_string()))?;
    Ok(json!({}))
}

fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T, (u16, String)> {
    serde_json::from_slice(body).map_err(|error| (400, error.to_string()))
}
