//! Plays the same script without Usher, to compare the number of failed requests.

use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use usher_shared::execution::State;
use usher_shared::model::{Failure, Stack, Time};
use usher_sim::{ManualClock, Traffic};

use super::{EPOCH, MAX_SETTLING_TIME};
use crate::file::open_account;
use crate::{Playback, ScenarioFile, ScriptEntry, TimelineEntry, TimelineEvent};

#[non_exhaustive]
pub struct WithoutUsher {
    pub timeline: Vec<TimelineEntry>,
    pub traffic: Traffic,
}

impl ScenarioFile {
    /// The groups have none of Usher's hooks, and nothing answers a request to Usher. Traffic is
    /// counted for at least as long as in `with_usher`, so that the two can be compared.
    pub fn play_without_usher(&self, with_usher: &Playback) -> Result<WithoutUsher, Failure> {
        let mut account = self.account.clone();
        for group in &mut account.groups {
            group
                .hooks
                .get_or_insert_default()
                .retain(|hook| !Stack::default().owns_hook(&hook.name));
        }
        let clock = Arc::new(ManualClock::default());
        let sim = open_account(&account, &self.script, (UNIX_EPOCH + EPOCH).into(), clock.clone())?;
        let limit = self.script.last().map_or(Duration::ZERO, |entry| entry.at) + MAX_SETTLING_TIME;
        while let Some(next) = sim.next_change().filter(|next| *next < limit) {
            clock.advance_to(next);
            sim.take_events();
        }
        clock.advance_to(with_usher.lasted);

        let mut timeline: Vec<TimelineEntry> =
            self.script.iter().flat_map(timeline_entries).collect();
        timeline.extend(sim.notes().into_iter().map(|note| TimelineEntry {
            at: note.at,
            what: TimelineEvent::Account { source: note.source, text: note.text },
        }));
        timeline.sort_by_key(|entry| entry.at);
        Ok(WithoutUsher { timeline, traffic: sim.traffic() })
    }
}

fn timeline_entries(entry: &ScriptEntry) -> impl Iterator<Item = TimelineEntry> {
    let request =
        entry.usher.as_ref().and_then(|action| action.request()).map(|(workflow, input)| {
            let execution = State::new(workflow, "", input, Time(0)).execution;
            let text = format!("leaves out {workflow} {}", execution.subject());
            TimelineEvent::Account { source: "The script".into(), text }
        });
    let narration = entry.say.clone().map(TimelineEvent::Narration);
    narration.into_iter().chain(request).map(|what| TimelineEntry { at: entry.at, what })
}
