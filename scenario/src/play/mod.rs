//! Plays a scenario on a virtual clock.

mod repeat;
pub(crate) mod without_usher;

use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use serde_json::Value;
use tokio::time::Instant;
use usher_shared::input::{Limit, read_document};
use usher_shared::model::{Failure, InstanceRecord, Span};
use usher_shared::sweep::SWEEP_TIME;
use usher_sim::{Sim, Snapshot, TokioClock};

use crate::file::open_account;
use crate::stack::clock::VirtualClock;
use crate::stack::faults::{Crashes, FaultInjection};
use crate::stack::{LocalStack, matches_a_rule};
use crate::{
    Playback, Played, Sabotage, ScenarioFile, ScriptAction, ScriptEntry, TimelineEvent, invariants,
};

/// 2026-01-05 09:00 UTC. The date is fixed so that a scenario always gives the same result.
pub(crate) const EPOCH: Duration = Duration::from_secs(1_767_603_600);

/// How long the account may keep changing after the script has ended.
pub(crate) const MAX_SETTLING_TIME: Duration = Duration::from_secs(3 * 24 * 3600);

/// A progress callback. It gets the number of executions that have ended and that have started.
type Watcher<'a> = &'a dyn Fn(usize, usize);

impl ScenarioFile {
    pub fn play(&self) -> Result<Playback, Failure> {
        play(self, &|_, _| {}, None)
    }

    pub fn play_watched(&self, watcher: Watcher<'_>) -> Result<Playback, Failure> {
        play(self, watcher, None)
    }

    /// Plays the scenario with one of Usher's safeguards broken, to test that the invariants
    /// notice.
    pub fn play_sabotaged(&self, sabotage: Sabotage) -> Result<Playback, Failure> {
        play(self, &|_, _| {}, Some(sabotage))
    }
}

fn play(
    scenario: &ScenarioFile,
    watcher: Watcher<'_>,
    sabotage: Option<Sabotage>,
) -> Result<Playback, Failure> {
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build();
    let runtime =
        runtime.map_err(|cause| Failure::internal(format!("no async runtime: {cause}")))?;
    // The SDK takes the jitter of its retries from this thread's generator.
    fastrand::seed(0);
    runtime.block_on(async {
        let clock = VirtualClock { epoch: UNIX_EPOCH + EPOCH, start: Instant::now() };
        let (account, script) = (&scenario.account, &scenario.script);
        let sim = open_account(account, script, clock.epoch.into(), Arc::new(TokioClock::start()))?;
        let initial_account = sim.snapshot();
        let mut player = Player {
            stack: LocalStack::new(sim.clone(), clock, scenario, sabotage),
            watcher,
            sim,
            start: clock.start,
            events: Vec::new(),
            faults: Vec::new(),
        };
        for entry in script {
            player.run_until(Some(entry.at)).await;
            player.perform(entry).await?;
        }
        player.run_until(None).await;
        // A generated script may act on an instance that no longer exists, which is not an error.
        if let Some(cause) = player.sim.script_errors().first().filter(|_| scenario.seed.is_none())
        {
            return Err(Failure::invalid(format!("script: {cause}")));
        }
        let mut playback = player.playback(initial_account).await?;
        player.repeat(scenario).await;
        let violations = player.stack.state().violations.clone();
        playback.played.faults =
            [violations, player.faults, invariants::broken(scenario, &playback)].concat();
        Ok(playback)
    })
}

pub(crate) struct Player<'a> {
    watcher: Watcher<'a>,
    pub sim: Sim,
    pub stack: LocalStack,
    start: Instant,
    pub events: Vec<Value>,
    pub faults: Vec<String>,
}

impl Player<'_> {
    /// Delivers events until `end` or, with `None`, until nothing more is due to happen.
    pub(crate) async fn run_until(&mut self, end: Option<Duration>) {
        let limit = end.unwrap_or(self.start.elapsed() + MAX_SETTLING_TIME);
        // Events due exactly at `end` are left for the next call, so that a script entry's `say`
        // comes before them in the timeline.
        while self.start.elapsed() < limit {
            self.stack.copy_account_notes();
            self.show_progress();
            for event in
                self.sim.take_events().into_iter().filter(|event| matches_a_rule(&event.payload))
            {
                self.deliver(event.payload);
            }
            let next = self.sim.next_change();
            if end.is_none() && next.is_none() && !self.stack.is_busy() {
                return;
            }
            tokio::select! {
                biased;
                () = tokio::time::sleep_until(self.start + next.unwrap_or(limit).min(limit)) => {}
                () = self.sim.changed() => {}
                () = self.stack.became_idle() => {}
            }
        }
        if end.is_none() {
            self.faults
                .push("the account was still changing three days after the script ended".into());
        }
    }

    fn show_progress(&self) {
        let state = self.stack.state();
        if !state.replaying {
            (self.watcher)(state.ended, state.executions.len());
        }
    }

    fn deliver(&mut self, payload: Value) {
        self.events.push(payload.clone());
        self.stack.deliver(payload);
    }

    async fn perform(&mut self, entry: &ScriptEntry) -> Result<(), Failure> {
        let after = |span: Span| Instant::now() + Duration::from(span);
        entry
            .say
            .iter()
            .for_each(|text| self.stack.add_to_timeline(TimelineEvent::Narration(text.clone())));
        match &entry.usher {
            Some(ScriptAction::Event(Value::String(text))) => {
                match read_document(text.as_bytes(), Limit::Event) {
                    Ok(payload) => self.deliver(payload),
                    Err(failure) => self.stack.add_to_timeline(TimelineEvent::Rejected(failure)),
                }
            }
            Some(ScriptAction::Event(payload)) => self.deliver(payload.clone()),
            Some(ScriptAction::Crash { function, times, after_working }) => {
                let crashes = Crashes {
                    left: times.map_or(u32::MAX, |times| times.0),
                    after_working: after_working.is_some_and(|flag| flag.0),
                };
                self.stack.state().crashes.insert(function.trim().to_lowercase(), crashes);
            }
            Some(ScriptAction::Sweep { dry_run, time_limit }) => self.stack.sweep(
                dry_run.is_some_and(|flag| flag.0),
                time_limit.map_or(SWEEP_TIME, |limit| limit.0),
            ),
            Some(ScriptAction::Pause { group }) => {
                self.stack.update_pauses(|pauses, now| pauses.pause(group.as_deref(), now)).await?
            }
            Some(ScriptAction::Resume { group }) => {
                self.stack.update_pauses(|pauses, _| pauses.resume(group.as_deref())).await?
            }
            Some(ScriptAction::Roll(roll)) => self.stack.roll(roll)?,
            Some(ScriptAction::Replace(replace)) => self.stack.replace(replace)?,
            Some(ScriptAction::Kill { gently }) => {
                self.stack.kill_rollouts(gently.is_some_and(|flag| flag.0))
            }
            Some(ScriptAction::DenyExecutions {}) => self.stack.state().starts_denied = true,
            Some(ScriptAction::Abort { instance }) => self.stack.abort(instance),
            Some(ScriptAction::Redrive { instance }) => self.stack.redrive(instance),
            Some(ScriptAction::TableDown { lasts }) => {
                self.stack.interceptor().faults().table_down_until = Some(after(lasts.0))
            }
            &Some(ScriptAction::Turmoil { seed, lasts, crash, table }) => {
                self.stack.interceptor().faults().injection = Some(FaultInjection {
                    random: fastrand::Rng::with_seed(seed),
                    until: after(lasts.0),
                    crash,
                    table,
                });
            }
            action => action
                .iter()
                .filter_map(ScriptAction::request)
                .for_each(|(workflow, input)| self.stack.start_manually(workflow, input)),
        }
        Ok(())
    }

    async fn playback(&mut self, initial_account: Snapshot) -> Result<Playback, Failure> {
        let store = self.stack.copy_of_table();
        let records = store.all(InstanceRecord::PARTITION).await?;
        let (state, recorder) = (self.stack.state(), self.stack.interceptor().recorder());
        let finished: Option<Vec<_>> = state.executions.iter().cloned().collect();
        let mut timeline = state.timeline.clone();
        if finished.is_none() {
            self.faults.push("an execution never finished".into());
            timeline.retain(|entry| !matches!(entry.what, TimelineEvent::Ended(_)));
        }
        timeline.sort_by_key(|entry| entry.at);
        let played = Played {
            executions: finished.unwrap_or_default(),
            timeline,
            calls: self.sim.calls(),
            callers: recorder.callers.clone(),
            other_calls: recorder.other_calls.clone(),
            stored: recorder.stored.clone(),
            states: state.states.iter().map(|(stage, it)| (stage.clone(), it.into())).collect(),
            meters: recorder.meters.clone(),
            removals: self.sim.removals(),
            metrics: state.metrics.clone(),
            account: self.sim.snapshot(),
            store,
            records,
            now: (UNIX_EPOCH + EPOCH + self.start.elapsed()).into(),
            faults: Vec::new(),
        };
        Ok(Playback {
            sharers: recorder.batches.sharers(&played.calls, &played.callers),
            played,
            traffic: self.sim.traffic(),
            rollouts: state.rollouts.clone(),
            groups: self.sim.group_settings(),
            notifications: state.notifications.clone(),
            lasted: self.start.elapsed(),
            initial_account,
            changes: self.sim.changes(),
            details: state.details.clone(),
            alarms: state.alarms.clone(),
        })
    }
}
