//! The same script with Auto Scaling alone.

use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use usher_shared::model::{Failure, Stack, Time};
use usher_shared::run::Run;
use usher_sim::{ManualClock, Traffic};

use super::{EPOCH, LONGEST};
use crate::file::open_account;
use crate::{Cue, Happening, Moment, Playback, ScenarioFile};

#[non_exhaustive]
pub struct WithoutUsher {
    pub timeline: Vec<Moment>,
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
        let limit = self.script.last().map_or(Duration::ZERO, |cue| cue.at) + LONGEST;
        while let Some(next) = sim.next_change().filter(|next| *next < limit) {
            clock.advance_to(next);
            sim.take_events();
        }
        clock.advance_to(with_usher.lasted);

        let mut timeline: Vec<Moment> = self.script.iter().flat_map(told).collect();
        timeline.extend(sim.notes().into_iter().map(|note| Moment {
            at: note.at,
            what: Happening::Account { source: note.source, text: note.text },
        }));
        timeline.sort_by_key(|moment| moment.at);
        Ok(WithoutUsher { timeline, traffic: sim.traffic() })
    }
}

fn told(cue: &Cue) -> impl Iterator<Item = Moment> {
    let request = cue.usher.as_ref().and_then(|deed| deed.request()).map(|(workflow, input)| {
        let run = Run::new(workflow, "", input, Time(0));
        let text = format!("leaves out {workflow} {}", run.subject());
        Happening::Account { source: "The script".into(), text }
    });
    let narration = cue.say.clone().map(Happening::Narration);
    narration.into_iter().chain(request).map(|what| Moment { at: cue.at, what })
}
