//! A [`RollRecord`] as tags on its group, for a roll that has no table.
//!
//! Each tag makes sense alone, so a write that is applied in part loses nothing else.

use std::str::FromStr;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::tags::{ROLL, Tags};
use super::{RollRecord, Time, Unfinished};

const SUSPENDED: &str = "usher:roll:suspended";
/// Followed by a number.
const DONE: &str = "usher:roll:done:";
/// Followed by an instance id.
const MEMBER: &str = "usher:roll:member:";

/// A tag's value has up to 256 characters, so a member that is done is listed by the end of its id.
const ID_LENGTH: usize = 8;
const IDS_IN_A_TAG: usize = 28;

/// A tag's value of the form `name=value name=value`.
pub(super) struct Fields<'a> {
    key: &'a str,
    text: &'a str,
}

impl<'a> Fields<'a> {
    pub(super) fn of(tags: &'a Tags, key: &'a str) -> Option<Self> {
        tags.get(key).map(|text| Self { key, text })
    }

    pub(super) fn get<T: FromStr>(&self, name: &str) -> Result<T, String> {
        let mut fields = self.text.split_whitespace().filter_map(|field| field.split_once('='));
        let value = fields.find(|(found, _)| *found == name).and_then(|(_, it)| it.parse().ok());
        value.ok_or_else(|| format!("the tag {} has no valid {name}: {:?}", self.key, self.text))
    }
}

impl RollRecord {
    /// How many tags a roll of this many members may need.
    pub(crate) fn tags_needed(members: usize, batch: usize) -> usize {
        2 + members.div_ceil(IDS_IN_A_TAG) + batch
    }

    pub(crate) fn to_tags(&self) -> Tags {
        let Self { id, command, claim: (Time(claimed), by), serial, seen: Time(seen), .. } = self;
        let state = word(self.state);
        let head = format!(
            "id={id} state={state} command={command} claimed={claimed} by={by} serial={serial} seen={seen}"
        );
        let suspended = Vec::from_iter(self.suspended.iter().cloned()).join(" ");
        let done =
            Vec::from_iter(self.done.iter().map(|id| &id[id.len().saturating_sub(ID_LENGTH)..]));
        let done = (1..)
            .zip(done.chunks(IDS_IN_A_TAG))
            .map(|(n, ids)| (format!("{DONE}{n}"), ids.join(" ")));
        let members = self.unfinished.iter().map(|(id, it)| {
            (
                format!("{MEMBER}{id}"),
                [vec![word(it.phase)], it.balancers.clone()].concat().join(" "),
            )
        });
        let tags = [(ROLL.into(), head), (SUSPENDED.into(), suspended)].into_iter();
        tags.chain(done).chain(members).filter(|(_, value)| !value.is_empty()).collect()
    }

    /// `done` then holds only the ends of ids. `Err` says what is wrong with a tag.
    pub(crate) fn of_tags(tags: &Tags) -> Result<Self, String> {
        let Some(head) = Fields::of(tags, ROLL) else { return Ok(Self::default()) };
        let words = |prefix: &'static str| {
            let values = tags.iter().filter(move |(key, _)| key.starts_with(prefix));
            values.flat_map(|(_, value)| value.split_whitespace().map(str::to_owned)).collect()
        };
        let members =
            tags.iter().filter_map(|(key, value)| Some((key, key.strip_prefix(MEMBER)?, value)));
        let unfinished = members.map(|(key, id, value)| {
            let mut words = value.split_whitespace();
            let phase = of_word(key, words.next().unwrap_or_default())?;
            Ok((id.to_owned(), Unfinished { phase, balancers: words.map(Into::into).collect() }))
        });
        Ok(Self {
            id: head.get("id")?,
            state: of_word(ROLL, &head.get::<String>("state")?)?,
            command: head.get("command")?,
            claim: (Time(head.get("claimed")?), head.get("by")?),
            serial: head.get("serial")?,
            seen: Time(head.get("seen")?),
            suspended: words(SUSPENDED),
            resumed: Default::default(),
            done: words(DONE),
            unfinished: unfinished.collect::<Result<_, String>>()?,
        })
    }
}

fn word(variant: impl Serialize) -> String {
    json!(variant).as_str().unwrap_or_default().into()
}

fn of_word<T: DeserializeOwned>(key: &str, word: &str) -> Result<T, String> {
    T::deserialize(json!(word)).map_err(|cause| format!("the tag {key}: {cause}"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Phase, RollState};

    fn record(members: usize) -> RollRecord {
        let out = Unfinished {
            phase: Phase::Broken,
            balancers: vec!["tg/web:80@1".into(), "elb/old".into()],
        };
        RollRecord {
            id: "x".repeat(64),
            state: RollState::Stopped,
            command: "f".repeat(16),
            claim: (Time(1_767_603_600), u32::MAX),
            serial: 100_000,
            seen: Time(1_767_603_700),
            suspended: ["HealthCheck".into(), "ReplaceUnhealthy".into()].into(),
            done: (0..members).map(|n| format!("{n:08x}")).collect(),
            unfinished: [("i-0a1a1a1a".into(), out)].into(),
            ..RollRecord::default()
        }
    }

    #[test]
    fn a_record_comes_back_from_tags_that_fit_the_limits() {
        let tags = record(1000).to_tags();
        assert!(tags.values().all(|value| value.len() <= 256));
        assert_eq!(tags.len(), RollRecord::tags_needed(1000, 1));
        assert_eq!(RollRecord::of_tags(&tags), Ok(record(1000)));
    }

    #[test]
    fn a_tag_that_someone_edited_is_named() {
        for (key, value) in [(ROLL, "id=x"), ("usher:roll:member:i-0a1a1a1a", "fine")] {
            let mut tags = record(1).to_tags();
            tags.insert(key.into(), value.into());
            assert!(RollRecord::of_tags(&tags).is_err_and(|cause| cause.contains(key)));
        }
    }
}
