//! Whether a roll may begin, and how much of an earlier run it keeps.

use std::collections::BTreeSet;

use crate::model::text::hash;
use crate::model::{Phase, RollRecord, Time};

/// Whether a roll with another id must wait until someone finishes or aborts `earlier`.
pub(crate) fn blocks_others(earlier: &RollRecord, now: Time) -> bool {
    let left_something = !earlier.unfinished.is_empty() || !earlier.suspended.is_empty();
    earlier.is_running(now) || (!earlier.has_ended() && left_something)
}

pub(crate) fn command_hash(command: &[String]) -> String {
    format!("{:016x}", hash(&command.join("\0")))
}

/// The record that a run begins with. Members count as done only for the same id and command.
pub(crate) fn begin(
    earlier: &RollRecord,
    id: &str,
    command: String,
    members: &[&str],
) -> RollRecord {
    let mut record = RollRecord { id: id.into(), command, ..earlier.clone() };
    let is_same = (&earlier.id, &earlier.command) == (&record.id, &record.command);
    record.done = if is_same { whole_ids(&earlier.done, members) } else { BTreeSet::new() };
    for member in record.unfinished.values_mut().filter(|it| !is_same && !it.phase.needs_command())
    {
        member.phase = Phase::Updating;
    }
    record.done.retain(|id| !record.unfinished.contains_key(id));
    record
}

/// Tags hold only the ends of ids. An end that fits two members counts for neither.
fn whole_ids(done: &BTreeSet<String>, members: &[&str]) -> BTreeSet<String> {
    let only_match =
        |end: &String| match Vec::from_iter(members.iter().filter(|id| id.ends_with(end)))[..] {
            [id] => Some((*id).to_owned()),
            _ => None,
        };
    done.iter().filter_map(only_match).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{RollState, Unfinished};

    fn stopped(phase: Option<Phase>) -> RollRecord {
        let unfinished = phase
            .map(|phase| ("i-0c3c3c3c".to_owned(), Unfinished { phase, balancers: Vec::new() }));
        RollRecord {
            id: "v2".into(),
            command: "same".into(),
            state: RollState::Stopped,
            done: ["0a1a1a1a".into(), "0b2b2b2b".into()].into(),
            unfinished: unfinished.into_iter().collect(),
            ..RollRecord::default()
        }
    }

    #[test]
    fn members_stay_done_only_for_the_same_id_and_command() {
        let members = ["i-0a1a1a1a", "i-0b2b2b2b", "i-0000000010b2b2b2b", "i-0c3c3c3c"];
        for (id, command, done, phase) in [
            ("v2", "same", vec!["i-0a1a1a1a"], Phase::Updated),
            ("v2", "other", vec![], Phase::Updating),
            ("v3", "same", vec![], Phase::Updating),
        ] {
            let record = begin(&stopped(Some(Phase::Updated)), id, command.into(), &members);
            assert_eq!(Vec::from_iter(&record.done), done, "{id} {command}");
            assert_eq!(record.unfinished["i-0c3c3c3c"].phase, phase, "{id} {command}");
        }
    }

    #[test]
    fn a_stopped_roll_blocks_others_only_while_it_has_left_something() {
        let running = RollRecord { state: RollState::Running, seen: Time(100), ..stopped(None) };
        let suspending = RollRecord { suspended: ["AZRebalance".into()].into(), ..stopped(None) };
        for (record, now, blocks) in [
            (stopped(None), 0, false),
            (stopped(Some(Phase::Broken)), 0, true),
            (suspending, 0, true),
            (running.clone(), 190, true),
            (running, 191, false),
        ] {
            assert_eq!(blocks_others(&record, Time(now)), blocks, "{record:?}");
        }
    }

    #[test]
    fn arguments_that_are_split_differently_are_another_command() {
        assert_ne!(command_hash(&["a b".into()]), command_hash(&["a".into(), "b".into()]));
    }
}
