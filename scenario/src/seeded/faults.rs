//! Random faults that last for all of a seed's episodes.

use serde_json::{Value, json};

use super::{EPISODES_BEGIN, Generator};

impl Generator {
    pub(super) fn add_faults(&mut self, seed: u64) {
        if self.one_in(3) {
            return;
        }
        let (calls, events, crashes) = (self.random.bool(), self.random.bool(), self.one_in(3));
        let mut rate = |wanted: bool, max: u8| match wanted && self.random.u8(..3) > 0 {
            true => f64::from(self.random.u8(1..=max)) / 100.0,
            false => 0.0,
        };
        let (dropped, delayed) = (rate(events, 40), rate(events, 50));
        let (crash, table) = (rate(crashes, 30), rate(crashes || calls, 5));
        let lasts = self.until - EPISODES_BEGIN;
        let chaos = json!({
            "seed": seed, "for": lasts,
            "throttle": rate(calls, 40), "unavailable": rate(calls, 10), "lost_reply": rate(calls, 30),
            "stale_read": rate(calls, 30), "duplicate_event": rate(events, 50),
            "drop_event": dropped, "delay_event": delayed, "max_delay": 240,
        });
        let turmoil = json!({"seed": seed, "for": lasts, "crash": crash, "table": table});
        // They go first in the script, so that they affect the first episode too.
        let entries: [Value; 2] = [json!({"chaos": chaos}), json!({"turmoil": turmoil})];
        self.script.splice(..0, entries.map(|entry| (EPISODES_BEGIN, entry)));
        let named = [
            (calls, "calls that fail"),
            (events, "events that go astray"),
            (crash > 0.0, "random crashes"),
        ];
        self.episodes.extend(named.iter().filter(|(happens, _)| *happens).map(|(_, name)| name));
        self.has_faults = true;
        self.loses_hooks |= dropped + delayed > 0.0;
        self.breaks_hooks |= crash > 0.0;
    }
}
