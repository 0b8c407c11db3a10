//! A JSON value to a typed one, with errors that give the path and suggest the nearest field.

use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_path_to_error::Segment;

use crate::model::{Failure, text};

pub fn from_value<T: DeserializeOwned>(value: &Value) -> Result<T, Failure> {
    from_value_at("", value)
}

/// As [`from_value`], for a value that stands at `path` in a larger document.
pub fn from_value_at<T: DeserializeOwned>(path: &str, value: &Value) -> Result<T, Failure> {
    // Serde would fill a struct from a list, by position.
    if !value.is_object() {
        return Err(not_an_object(path, value));
    }
    serde_path_to_error::deserialize(value).map_err(|error| {
        let inner = error.path().to_string();
        let path: Vec<&str> =
            [path, &inner].into_iter().filter(|p| !["", "."].contains(p)).collect();
        let cause = error.inner().to_string();
        let found = error.path().iter().try_fold(value, |value, segment| match segment {
            Segment::Seq { index } => value.get(index),
            Segment::Map { key } | Segment::Enum { variant: key } => value.get(key),
            Segment::Unknown => None,
        });
        match found.filter(|_| cause.contains("expected struct")) {
            Some(found) => not_an_object(&path.join("."), found),
            None => located(&path.join("."), &reworded(&cause)),
        }
    })
}

fn not_an_object(path: &str, found: &Value) -> Failure {
    located(path, &format!("expected an object with fields, found {}", kind(found)))
}

fn located(path: &str, cause: &str) -> Failure {
    Failure::invalid(if path.is_empty() { cause.into() } else { format!("{path}: {cause}") })
}

pub(super) fn kind(value: &Value) -> &'static str {
    match value {
        Value::Null => "nothing",
        Value::Bool(_) => "a boolean",
        Value::Number(_) => "a number",
        Value::String(_) => "text",
        Value::Array(_) => "a list",
        Value::Object(_) => "an object",
    }
}

/// Adds a suggestion to an error about an unknown name. `serde_json` has no typed form of that
/// error: the known names are only in its text.
fn reworded(message: &str) -> String {
    let unknown =
        [("unknown field `", "field"), ("unknown variant `", "name")].into_iter().find_map(
            |(start, what)| Some((what, message.strip_prefix(start)?.rsplit_once("`, expected ")?)),
        );
    let Some((what, (given, expected))) = unknown else {
        return message.into();
    };
    let known: Vec<&str> = expected.split('`').skip(1).step_by(2).collect();
    match text::nearest(given, known.iter().copied()) {
        Some(nearest) => format!("unknown {what} {given:?}; did you mean {nearest}?"),
        None => format!("unknown {what} {given:?}; the known ones are {}", text::joined(known)),
    }
}
