//! Bytes to a JSON value, within the limits on size and depth.

use std::cell::Cell;
use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};
use serde_saphyr::ExternalMessageSource;
use serde_saphyr::granit_parser::ErrorKind;

use crate::model::Failure;

const MAX_DEPTH: usize = 32;

/// Added to the size for each value, besides its text. About the least that one takes in a file.
const BYTES_PER_VALUE: usize = 6;

/// How many times its own length a message may be once expanded. JSON counts for at most three
/// times its length, so only YAML's aliases can exceed this.
const MAX_EXPANSION: usize = 4;

#[derive(Clone, Copy, Debug)]
pub enum Limit {
    Input,
    Event,
}

impl Limit {
    pub const fn bytes(self) -> usize {
        match self {
            Self::Input => 64 * 1024,
            Self::Event => 1024 * 1024,
        }
    }

    fn exceeded(self) -> String {
        format!("larger than the limit of {self}")
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Input => "64 KiB for an input",
            Self::Event => "1 MiB for an event or a scenario",
        })
    }
}

/// How large a document may be once its aliases are expanded.
#[derive(Clone, Copy)]
enum SizeLimit {
    Document(Limit),
    /// For a message of this length inside an event.
    Message(usize),
}

impl SizeLimit {
    fn bytes(self) -> usize {
        match self {
            Self::Document(limit) => limit.bytes(),
            Self::Message(length) => {
                (length * MAX_EXPANSION + BYTES_PER_VALUE).min(Limit::Event.bytes())
            }
        }
    }

    fn exceeded(self) -> String {
        match self {
            Self::Message(_) if self.bytes() < Limit::Event.bytes() => {
                format!(
                    "larger than the limit of {MAX_EXPANSION} times its own length for a message"
                )
            }
            Self::Message(_) => Limit::Event.exceeded(),
            Self::Document(limit) => limit.exceeded(),
        }
    }
}

/// Reads JSON or YAML, in UTF-8 or in UTF-16 with a byte order mark.
pub fn read_document(bytes: &[u8], limit: Limit) -> Result<Value, Failure> {
    read(bytes, limit, SizeLimit::Document(limit))
}

/// Reads a message that an event carries as text. Its limit follows from its own length, so the
/// event's limit bounds a whole batch, and one large message cannot make another fail.
pub(super) fn read_message(text: &str) -> Result<Value, Failure> {
    read(text.as_bytes(), Limit::Event, SizeLimit::Message(text.len()))
}

fn read(bytes: &[u8], limit: Limit, size_limit: SizeLimit) -> Result<Value, Failure> {
    if bytes.len() > limit.bytes() {
        return Err(Failure::invalid(limit.exceeded()));
    }
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    if malformed || text.contains('\0') {
        return Err(Failure::invalid("not text in UTF-8, or in UTF-16 with a byte order mark"));
    }
    let size = Cell::new(0);
    let reader = Bounded { depth: 0, size_limit, size: &size };
    let value = if looks_like_json(&text) {
        let mut json = serde_json::Deserializer::from_str(&text);
        let read = reader.deserialize(&mut json).and_then(|value| json.end().map(|()| value));
        read.map_err(|error| format!("malformed JSON: {error}"))
    } else {
        // As text, `on` and `no` can still be keys and names. Flags read them as booleans later.
        let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
        serde_saphyr::with_deserializer_from_str_with_options(&text, options, |yaml| {
            reader.deserialize(yaml)
        })
        .map_err(|error| match is_nesting_error(&error) {
            true => too_deep(),
            false => format!("malformed YAML: {error}"),
        })
    };
    match value.map_err(Failure::invalid)? {
        Value::Null => Err(Failure::invalid("the document is empty")),
        Value::Object(mut fields) => {
            // Only editors use this field.
            fields.shift_remove("$schema");
            Ok(fields.into())
        }
        value => Ok(value),
    }
}

/// Applies the same limits to a value that someone else has parsed.
pub(crate) fn check_limits(value: &Value, limit: Limit) -> Result<(), Failure> {
    if value.to_string().len() > limit.bytes() {
        return Err(Failure::invalid(limit.exceeded()));
    }
    let reader = Bounded { depth: 0, size_limit: SizeLimit::Document(limit), size: &Cell::new(0) };
    reader.deserialize(value).map(drop).map_err(|error| Failure::invalid(error.to_string()))
}

/// The YAML scanner reads ahead, so it can reach its own, higher limit on depth before [`Bounded`]
/// reaches Usher's.
fn is_nesting_error(error: &serde_saphyr::Error) -> bool {
    let serde_saphyr::Error::ExternalMessage { source, .. } = error else { return false };
    matches!(&**source, ExternalMessageSource::Parser(cause) if matches!(cause.kind(), ErrorKind::RecursionLimitExceeded))
}

fn too_deep() -> String {
    format!("nested deeper than the limit of {MAX_DEPTH} levels")
}

/// YAML would accept some broken JSON and give it a meaning that nobody intended.
fn looks_like_json(text: &str) -> bool {
    let text = text.trim_start();
    let inside = text.trim_start_matches(|c: char| "{[".contains(c) || c.is_whitespace());
    text.starts_with(['{', '[']) && (inside.is_empty() || inside.starts_with('"'))
}

/// Builds a value, refusing repeated keys, deep nesting, and aliases that expand past the limit.
#[derive(Clone, Copy)]
struct Bounded<'a> {
    depth: usize,
    size_limit: SizeLimit,
    size: &'a Cell<usize>,
}

impl Bounded<'_> {
    fn count<E: Error>(self, bytes: usize) -> Result<(), E> {
        self.size.set(self.size.get() + bytes);
        if self.size.get() > self.size_limit.bytes() {
            return Err(E::custom(format!("once expanded, {}", self.size_limit.exceeded())));
        }
        Ok(())
    }

    fn inside<E: Error>(self) -> Result<Self, E> {
        if self.depth >= MAX_DEPTH {
            return Err(E::custom(too_deep()));
        }
        Ok(Self { depth: self.depth + 1, ..self })
    }
}

impl<'de> DeserializeSeed<'de> for Bounded<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Value, D::Error> {
        self.count(BYTES_PER_VALUE)?;
        from.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Bounded<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_str<E: Error>(self, value: &str) -> Result<Value, E> {
        self.count(value.len())?;
        Ok(value.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        let inside = self.inside()?;
        let mut list = Vec::new();
        while let Some(item) = items.next_element_seed(inside)? {
            list.push(item);
        }
        Ok(list.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let inside = self.inside()?;
        let mut map = Map::new();
        while let Some(key) = entries.next_key::<String>()? {
            self.count(key.len())?;
            if map.contains_key(&key) {
                return Err(A::Error::custom(format!("the field {key:?} is given twice")));
            }
            map.insert(key, entries.next_value_seed(inside)?);
        }
        Ok(map.into())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn refusal(text: &str) -> String {
        read_document(text.as_bytes(), Limit::Input).expect_err(text).message
    }

    #[test]
    fn a_file_means_the_same_however_it_was_saved() {
        let utf16 = |text: &str| -> Vec<u8> {
            format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
        };
        for bytes in [
            b"{\"on\": [\"no\", 1]}".to_vec(),
            b"\xef\xbb\xbf{\r\n\t\"on\": [\"no\", 1]\r\n}\r\n".to_vec(),
            b"# YAML\r\non:\r\n  - no\r\n  - 1\r\n".to_vec(),
            utf16("{\"on\": [\"no\", 1]}"),
            utf16("{on: [no, 1]}"),
        ] {
            assert_eq!(read_document(&bytes, Limit::Input), Ok(json!({"on": ["no", 1]})));
        }
    }

    #[test]
    fn a_broken_file_is_refused_with_the_cause() {
        for (text, cause) in [
            ("{\"a\": 1,}", "malformed JSON: trailing comma at line 1"),
            ("{\"a\": 1} x", "malformed JSON: trailing characters"),
            ("{\"a\": 1, \"a\": 2}", "\"a\" is given twice"),
            ("a: [1", "malformed YAML"),
            ("a: 1\n---\na: 2", "malformed YAML"),
            (" \n", "empty"),
            ("a\0b", "not text"),
            (&"[".repeat(40), "limit of 32 levels"),
            (&format!("a: {}", "[".repeat(60_000)), "limit of 32 levels"),
            (&" ".repeat(70_000), "limit of 64 KiB"),
        ] {
            assert!(refusal(text).contains(cause), "{}", refusal(text));
        }
    }

    #[test]
    fn an_alias_bomb_is_stopped_at_the_size_limit() {
        let mut bomb = format!("a0: &a0 {}\n", "x".repeat(1000));
        for level in 1..12 {
            let aliases = vec![format!("*a{}", level - 1); 9].join(",");
            bomb += &format!("a{level}: &a{level} [{aliases}]\n");
        }
        assert!(refusal(&bomb).contains("once expanded, larger than"), "{}", refusal(&bomb));
    }
}
