//! AWS's JSON protocol.

use serde_json::{Value, json};

use super::params::Params;
use super::{Response, Result};

/// The body's values, named as a form would name them: `InstanceIds.1`, `Filters.1.key`.
pub(super) fn params(body: &[u8]) -> Params {
    let mut params = Params(Default::default());
    flatten("", serde_json::from_slice(body).unwrap_or_default(), &mut params);
    params
}

fn flatten(path: &str, value: Value, params: &mut Params) {
    let beneath =
        |name: &dyn std::fmt::Display| format!("{path}.{name}").trim_start_matches('.').to_owned();
    match value {
        Value::Object(fields) => {
            fields.into_iter().for_each(|(name, it)| flatten(&beneath(&name), it, params))
        }
        Value::Array(items) => {
            (1..).zip(items).for_each(|(index, it)| flatten(&beneath(&index), it, params))
        }
        Value::String(text) => _ = params.0.insert(path.into(), text),
        Value::Null => {}
        scalar => _ = params.0.insert(path.into(), scalar.to_string()),
    }
}

pub(super) fn respond(result: Result<Value>) -> Response {
    let (status, body) = match result {
        Ok(reply) => (200, reply),
        Err(error) => (error.status, json!({"__type": error.code, "Message": error.message})),
    };
    Response { status, content_type: "application/x-amz-json-1.1", body: body.to_string() }
}
