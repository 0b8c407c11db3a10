//! The seeds about `usher roll` and `usher replace`. The command is killed at random points, among
//! faults and other work on its group. Its last run meets no fault, and must succeed.

use fastrand::Rng;
use serde_json::{Value, json};

use super::{EPISODES_BEGIN, SWEEP_INTERVAL, merged, pick};

const MEMBERS: [&str; 5] = ["i-0a1a1a1a", "i-0b2b2b2b", "i-0c3c3c3c", "i-0d4d4d4d", "i-0e5e5e5e"];

/// Two runs and everything that crosses them begin in this time.
const BUSY: u64 = 15 * 60;

/// By then those runs have ended.
const LAST_RUN: u64 = EPISODES_BEGIN + BUSY + 45 * 60;

/// It may keep a roll from ending, and so from resuming its processes.
const HOLD: &str = "someone else's hold";

struct Generator {
    random: Rng,
    script: Vec<(u64, Value)>,
    episodes: Vec<&'static str>,
    /// Whether the group `web` has opted in.
    is_managed: bool,
    members: u32,
}

pub(super) fn from_seed(seed: u64) -> Value {
    let mut random = Rng::with_seed(seed);
    let (is_managed, members, replaces) = (random.bool(), random.u32(4..=5), random.u8(..4) == 0);
    let mut it =
        Generator { random, script: Vec::new(), episodes: Vec::new(), is_managed, members };
    let is_fixed = !replaces && it.random.bool();
    let account = it.account(is_fixed);
    it.script.push((10, json!({"scale_out": {"group": "other"}})));
    if replaces {
        it.replacements();
    } else {
        it.rolls();
        it.other_work(is_fixed);
    }
    let until = if it.random.bool() { it.faults(seed) } else { EPISODES_BEGIN };
    let sweeps = (0..EPISODES_BEGIN + 2 * BUSY).step_by(SWEEP_INTERVAL as usize);
    it.script.extend(
        sweeps.chain([LAST_RUN - 600, LAST_RUN + 7200]).map(|at| (at, json!({"sweep": {}}))),
    );
    it.script.sort_by_key(|(at, _)| *at);
    json!({
        "title": format!("Seed {seed}"),
        "about": format!("It has {}.", it.episodes.join("; ")),
        "seed": seed,
        "platform": {"call_ms": 50, "table_ms": 5},
        "account": account,
        "script": Vec::from_iter(it.script.into_iter().map(|(at, entry)| merged(json!({"at": at}), entry))),
        "expect": {
            "faults": {"from": EPISODES_BEGIN, "until": until},
            "repeat_events": false,
            "suspended": if it.episodes.contains(&HOLD) { json!({}) } else { json!({"web": []}) },
        },
    })
}

impl Generator {
    fn time(&mut self) -> u64 {
        EPISODES_BEGIN + self.random.u64(..BUSY)
    }

    fn member(&mut self) -> &'static str {
        pick(&mut self.random, &MEMBERS[..self.members as usize])
    }

    fn one_in(&mut self, chances: u8, episode: &'static str) -> bool {
        let happens = self.random.u8(..chances) == 0;
        self.episodes.extend(happens.then_some(episode));
        happens
    }

    /// `web` has an attached target group, and may have a Classic ELB that only a tag names.
    fn account(&mut self, is_fixed: bool) -> Value {
        let (members, ours) =
            (&MEMBERS[..self.members as usize], json!({"usher:managed-by": "usher"}));
        let opted_in = merged(ours.clone(), json!({"usher:members": "web"}));
        let has_classic = self.is_managed && self.random.bool();
        let mut web = json!({
            "name": "web", "zones": ["eu-west-1a", "eu-west-1b"], "target_groups": ["web"],
            "min": if is_fixed { self.members } else { 1 }, "max": 10,
            "health_check_type": pick(&mut self.random, &["ELB", "ELB", "EC2"]), "grace_period": 120,
            "replaces": true, "rebalances": self.random.bool(), "hooks": [],
        });
        if self.is_managed {
            let balancers =
                if has_classic { json!({"usher:balancers": "elb/old"}) } else { json!({}) };
            web = merged(web, json!({"hooks": null, "tags": merged(ours.clone(), balancers)}));
        }
        let classic = has_classic.then(
            || json!({"name": "old", "instances": members, "draining": 30, "tags": opted_in}),
        );
        json!({
            "load_balancers": [{"name": "public", "tags": ours}],
            "target_groups": [{"name": "web", "load_balancer": "public", "tags": opted_in,
                "draining": pick(&mut self.random, &[10, 45])}],
            "classic_load_balancers": Vec::from_iter(classic),
            "groups": [web, {"name": "other", "tags": ours}],
            "instances": Vec::from_iter(members.iter().map(|id| json!({"id": id, "group": "web"}))),
        })
    }

    /// Makes a run end early, after some call or at some time.
    fn cut_short(&mut self, at: u64, run: Value) -> Value {
        match self.random.u8(..4) {
            0 => {
                let kill = json!({"kill": {"gently": self.random.bool()}});
                self.script.push((at + self.random.u64(1..400), kill));
                run
            }
            _ => merged(run, json!({"killed_after": self.random.u32(1..300)})),
        }
    }

    fn rolls(&mut self) {
        self.episodes.push(if self.is_managed {
            "a roll that is killed"
        } else {
            "a roll with --direct that is killed"
        });
        let flags = json!({
            "group": "web", "id": "v2", "batch": self.random.u32(1..=2), "grace": 90,
            "bake": pick(&mut self.random, &[0, 0, 30]),
        });
        let good =
            json!({"with": flags, "direct": !self.is_managed, "takes": self.random.u32(1..90)});
        let mut early = good.clone();
        if self.one_in(3, "a bad build") {
            early["build"] =
                pick(&mut self.random, &["command_fails", "unhealthy", "fails_verification"])
                    .into();
            early["on"] = json!([self.member()]);
        }
        for at in [EPISODES_BEGIN, self.time()] {
            let run = self.cut_short(at, early.clone());
            self.script.push((at, json!({"roll": run})));
        }
        self.script.push((LAST_RUN, json!({"roll": good})));
    }

    fn replacements(&mut self) {
        let is_whole_group = self.random.bool();
        self.episodes.push(if is_whole_group {
            "a refresh whose command is killed"
        } else {
            "a replacement that is killed"
        });
        let name = if is_whole_group { "web" } else { self.member() };
        let run = json!({"with": {"name": name, "grace": 90}});
        let first = self.cut_short(EPISODES_BEGIN, run.clone());
        self.script.push((EPISODES_BEGIN, json!({"replace": first})));
        let again = EPISODES_BEGIN + BUSY;
        self.script.push((again, json!({"kill": {}})));
        // This also finishes a replacement whose old member is gone.
        let last =
            if is_whole_group { run } else { json!({"with": {"name": "web", "drifted": true}}) };
        if !is_whole_group {
            self.script
                .push((again + 1, json!({"replace": {"with": {"name": name, "grace": 90}}})));
        }
        self.script
            .push((if is_whole_group { again + 1 } else { LAST_RUN }, json!({"replace": last})));
    }

    fn other_work(&mut self, is_fixed: bool) {
        let add = |it: &mut Self, first: Value, undo: Option<Value>| {
            let at = it.time();
            it.script.push((at, first));
            let later = at + it.random.u64(30..300);
            it.script.extend(undo.map(|undo| (later, undo)));
        };
        if self.one_in(3, "a scale-out") {
            add(self, json!({"scale_out": {"group": "web"}}), None);
        }
        if !is_fixed && self.one_in(4, "a scale-in") {
            add(self, json!({"scale_in": {"group": "web"}}), None);
        } else if self.one_in(5, "a Spot reclaim") {
            let warning = json!({"spot_interruption": {"instance": self.member()}});
            add(self, warning, None);
        } else if self.is_managed && self.one_in(3, HOLD) {
            let request = json!({"instance_id": self.member()});
            add(self, json!({"deregister": request}), None);
        }
        if self.is_managed && self.one_in(5, "a pause") {
            add(self, json!({"pause": {}}), Some(json!({"resume": {}})));
        }
    }

    /// Returns when they end.
    fn faults(&mut self, seed: u64) -> u64 {
        self.episodes.push("failing calls and stale reads");
        let chaos = json!({"seed": seed, "for": 2 * BUSY, "throttle": 0.05, "unavailable": 0.03,
            "lost_reply": 0.1, "stale_read": 0.2, "max_lag": pick(&mut self.random, &[10, 45])});
        self.script.push((EPISODES_BEGIN, json!({"chaos": chaos})));
        EPISODES_BEGIN + 2 * BUSY
    }
}
