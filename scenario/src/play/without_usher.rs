//! Plays the same script without Usher, to compare the number of failed requests.

use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use serde_json::json;
use usher_shared::execution::State;
use usher_shared::model::{Failure, Stack, Time};
use usher_sim::spec::Failure as Fails;
use usher_sim::{Action, ManualClock, Sim, Traffic};

use super::{EPOCH, MAX_SETTLING_TIME};
use crate::file::open_account;
use crate::file::rollouts::BadBuild;
use crate::{
    Playback, ScenarioFile, ScriptAction, ScriptEntry, ScriptedRoll, TimelineEntry, TimelineEvent,
};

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
        let run_until = |end: Duration| {
            while let Some(next) = sim.next_change().filter(|next| *next < end) {
                clock.advance_to(next);
                sim.take_events();
            }
        };
        for (at, action) in self.script.iter().filter_map(|it| Some((it.at, it.usher.as_ref()?))) {
            run_until(at);
            for (delay, action) in done_by_hand(action, &sim) {
                sim.schedule(at + delay, action);
            }
        }
        run_until(limit);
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

/// What a person would do in place of `roll` or `replace`, each with its delay.
fn done_by_hand(action: &ScriptAction, sim: &Sim) -> Vec<(Duration, Action)> {
    match action {
        ScriptAction::Roll(roll) => deploy_in_a_loop(roll, sim),
        ScriptAction::Replace(replace) => {
            let flags = json!(replace.with);
            let refresh = json!({"start_refresh": {"group": flags["name"], "min_healthy": 100, "max_healthy": 110}});
            let is_group =
                flags["name"].as_str().is_some_and(|it| sim.snapshot().groups.contains_key(it));
            let refreshes = is_group && flags["drifted"] != true && flags["dry_run"] != true;
            let refresh = serde_json::from_value(refresh).ok().filter(|_| refreshes);
            Vec::from_iter(refresh.map(|it| (Duration::ZERO, it)))
        }
        _ => Vec::new(),
    }
}

/// Runs the command on one member after another, until it fails. No member is taken out first.
fn deploy_in_a_loop(roll: &ScriptedRoll, sim: &Sim) -> Vec<(Duration, Action)> {
    let (flags, mut at, mut actions) = (json!(roll.with), Duration::ZERO, Vec::new());
    let group =
        flags["group"].as_str().filter(|_| flags["abort"] != true && flags["dry_run"] != true);
    for id in group.map(|name| sim.snapshot().members_in_service(name)).unwrap_or_default() {
        let set = |fails| Action::SetHealth { instance: id.clone(), fails };
        actions.push((at, set(Some(Fails::Timeout))));
        at += roll.takes();
        match roll.build_on(&id) {
            Some(BadBuild::CommandFails) => break,
            Some(BadBuild::Unhealthy) => {}
            _ => actions.push((at, set(None))),
        }
    }
    actions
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
