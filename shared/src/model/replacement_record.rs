//! What `usher replace` notes in a tag before it raises a group's desired capacity.

use std::fmt;

use super::roll_tags::Fields;
use super::tags::{self, Tags};
use super::{InstanceId, Time};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ReplacementRecord {
    pub old: InstanceId,
    /// The desired capacity before it was raised, and after.
    pub from: i32,
    pub to: i32,
    /// The old member is outside the desired capacity, which therefore stays raised.
    pub in_standby: bool,
    /// The latest launch time among the members that were there before. It is by EC2's clock.
    pub newest: Time,
    /// The call that terminates the old member may have been made.
    pub terminating: bool,
    /// The run that last wrote it, and when.
    pub by: u32,
    pub seen: Time,
}

impl ReplacementRecord {
    /// Then the desired capacity is not raised.
    pub(crate) fn terminates_first(&self) -> bool {
        self.from == self.to
    }

    /// `Err` says what is wrong with the tag.
    pub(crate) fn of_tags(all: &Tags) -> Result<Option<Self>, String> {
        let Some(fields) = Fields::of(all, tags::REPLACE) else { return Ok(None) };
        Ok(Some(Self {
            old: fields.get("old")?,
            from: fields.get("from")?,
            to: fields.get("to")?,
            in_standby: fields.get("standby")?,
            newest: Time(fields.get("newest")?),
            terminating: fields.get("terminating")?,
            by: fields.get("by")?,
            seen: Time(fields.get("seen")?),
        }))
    }
}

impl fmt::Display for ReplacementRecord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            old,
            from,
            to,
            in_standby,
            newest: Time(newest),
            terminating,
            by,
            seen: Time(seen),
        } = self;
        write!(
            f,
            "old={old} from={from} to={to} standby={in_standby} newest={newest} terminating={terminating} by={by} seen={seen}"
        )
    }
}
