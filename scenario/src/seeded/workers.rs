//! The seeds about stateful workers: a group whose members run commands, and may have volumes from a
//! pool. Members come and go among faults, and among commands that fail or hang.

use fastrand::Rng;
use serde_json::{Value, json};

use super::{EPISODES_BEGIN, SWEEP_INTERVAL, merged, pick};

const MEMBERS: [&str; 4] = ["i-0a1a1a1a", "i-0b2b2b2b", "i-0c3c3c3c", "i-0d4d4d4d"];
const ZONES: [&str; 2] = ["eu-west-1a", "eu-west-1b"];

/// Every episode begins in this time.
const BUSY: u64 = 10 * 60;

/// By then what they began has ended.
const QUIET: u64 = EPISODES_BEGIN + BUSY + 30 * 60;

struct Generator {
    random: Rng,
    script: Vec<(u64, Value)>,
    episodes: Vec<&'static str>,
    has_pool: bool,
    /// Its faults can keep Usher from completing a hook in time, or from finishing a drain.
    breaks_hooks: bool,
    /// An execution is stopped, so that only a sweep can complete its hook.
    loses_hooks: bool,
    has_faults: bool,
}

pub(super) fn from_seed(seed: u64) -> Value {
    let mut random = Rng::with_seed(seed);
    let has_pool = random.bool();
    let episodes = vec![if has_pool { "commands and a pool of volumes" } else { "commands" }];
    let mut it = Generator {
        random,
        script: Vec::new(),
        episodes,
        has_pool,
        breaks_hooks: false,
        loses_hooks: false,
        has_faults: false,
    };
    let mut account = it.account();
    it.faults(seed);
    for _ in 0..it.random.u8(2..=5) {
        it.episode();
    }
    it.trouble();
    if it.loses_hooks {
        let hook = |on| json!({"name": format!("usher-{on}"), "on": on, "heartbeat": 3600});
        account["groups"][0]["hooks"] = json!([hook("launch"), hook("terminate")]);
    }
    let sweeps = (0..QUIET).step_by(SWEEP_INTERVAL as usize).chain([QUIET + 1800, QUIET + 3600]);
    it.script.extend(sweeps.map(|at| (at, json!({"sweep": {}}))));
    it.script.sort_by_key(|(at, _)| *at);
    it.episodes.dedup();
    json!({
        "title": format!("Seed {seed}"),
        "about": format!("It has {}.", it.episodes.join("; ")),
        "seed": seed,
        "parameters": ["AllowCommands", "AllowVolumes"],
        "platform": {"call_ms": 50, "table_ms": 5},
        "account": account,
        "script": Vec::from_iter(it.script.into_iter().map(|(at, entry)| merged(json!({"at": at}), entry))),
        "expect": {
            "faults": {"from": EPISODES_BEGIN, "until": if it.has_faults { QUIET } else { EPISODES_BEGIN }, "break_hooks": it.breaks_hooks},
            "repeat_events": false,
        },
    })
}

impl Generator {
    fn time(&mut self) -> u64 {
        EPISODES_BEGIN + self.random.u64(..BUSY)
    }

    fn member(&mut self) -> &'static str {
        pick(&mut self.random, &MEMBERS)
    }

    fn one_in(&mut self, chances: u8, episode: &'static str) -> bool {
        let happens = self.random.u8(..chances) == 0;
        self.episodes.extend(happens.then_some(episode));
        happens
    }

    fn add_pair(&mut self, first: Value, second: Value) {
        let at = self.time();
        self.script.extend([(at, first), (at + self.random.u64(5..400), second)]);
    }

    /// The group has an attached target group, one that a tag names, or none.
    fn account(&mut self) -> Value {
        let (ours, random) = (json!({"usher:managed-by": "usher"}), &mut self.random);
        let mut tags = merged(
            ours.clone(),
            json!({
                "usher:before-register": "mount",
                "usher:after-drain": "finish",
                "usher:command-timeout": pick(random, &["5m", "15m"]),
                "usher:linger": pick(random, &[0, 0, 45]),
                "usher:on-command-failure": pick(random, &["continue", "abandon"]),
                "usher:on-volume-failure": pick(random, &["continue", "abandon"]),
                "usher:min-healthy": 0,
            }),
        );
        if self.has_pool {
            tags["usher:volume:sdf"] = "pool=data".into();
        }
        let balancer = pick(random, &["attached", "tagged", "tagged", "none"]);
        if balancer == "tagged" {
            tags["usher:balancers"] = "tg/web".into();
        }
        let group = json!({
            "name": "workers", "zones": ZONES, "max": 20, "replaces": true, "balances_launches": random.u8(..4) > 0,
            "target_groups": Vec::from_iter((balancer == "attached").then_some("web")),
            "health_check_type": "EC2", "tags": tags, "propagate_tags": true,
        });
        let target_group = json!({
            "name": "web", "load_balancer": "public", "draining": pick(random, &[20, 45, 100]),
            "targets": if balancer == "tagged" { &MEMBERS[..] } else { &[] },
            "tags": merged(ours.clone(), json!({"usher:members": "workers"})),
        });
        let document = |name, random: &mut Rng| json!({"name": name, "tags": ours, "takes": pick(random, &[1, 20, 90, 200]), "ignores_cancel": random.u8(..4) == 0});
        let (multi_attach, count) =
            (random.bool(), if self.has_pool { random.u32(4..=8) as usize } else { 0 });
        let volumes = (0..count).map(|index| {
            json!({
                "id": format!("vol-0000000{index}"), "zone": ZONES[index % 2], "instance": MEMBERS.get(index),
                "multi_attach": multi_attach, "tags": merged(ours.clone(), json!({"usher:pool": "data"})),
            })
        });
        let members = MEMBERS
            .iter()
            .zip(ZONES.iter().cycle())
            .map(|(id, zone)| json!({"id": id, "group": "workers", "zone": zone}));
        json!({
            "load_balancers": [{"name": "public", "tags": ours}],
            "target_groups": Vec::from_iter((balancer != "none").then_some(target_group)),
            "groups": [group],
            "instances": Vec::from_iter(members),
            "volumes": Vec::from_iter(volumes),
            "documents": [document("mount", random), document("finish", random)],
            "agent_start": pick(random, &[5, 15, 120]),
        })
    }

    fn episode(&mut self) {
        let (at, member, group) = (self.time(), self.member(), "workers");
        let (name, entry) = match self.random.u8(..9) {
            0 => (
                "launches at the same moment",
                json!({"scale_out": {"group": group, "count": self.random.u8(1..=4)}}),
            ),
            1 => ("a scale-in", json!({"scale_in": {"group": group, "instance": member}})),
            2 => ("a Spot reclaim", json!({"spot_interruption": {"instance": member}})),
            3 => ("a member that dies", json!({"terminate": {"instance": member}})),
            4 => (
                "a refresh that terminates first",
                json!({"start_refresh": {"group": group, "min_healthy": 75, "warmup": 30}}),
            ),
            5 => {
                let request = json!({"instance_id": member});
                self.add_pair(json!({"deregister": request}), json!({"register": request}));
                return self.episodes.push("a manual release");
            }
            6 => {
                let leave =
                    json!({"scale_in": {"group": group, "instance": member, "to_warm_pool": true}});
                self.script.extend([
                    (at, leave),
                    (
                        at + self.random.u64(400..900),
                        json!({"scale_out": {"group": group, "instance": member}}),
                    ),
                ]);
                return self.episodes.push("a stay in the warm pool");
            }
            7 => {
                self.add_pair(
                    json!({"scale_in": {"group": group, "instance": member}}),
                    json!({"scale_out": {"group": group}}),
                );
                return self.episodes.push("a launch soon after a termination");
            }
            _ => {
                self.add_pair(
                    json!({"scale_in": {"group": group, "instance": member}}),
                    json!({"terminate": {"instance": member}}),
                );
                return self.episodes.push("a member that dies as it leaves");
            }
        };
        self.episodes.push(name);
        self.script.push((at, entry));
    }

    fn trouble(&mut self) {
        let name = pick(&mut self.random, &["mount", "finish"]);
        let well = json!({"set_document": {"name": name, "takes": 20}});
        if self.one_in(4, "a command that fails") {
            self.add_pair(
                json!({"set_document": {"name": name, "exit_code": 3, "stderr": "no space left"}}),
                well,
            );
        } else if self.one_in(4, "a command that hangs") {
            self.add_pair(json!({"set_document": {"name": name, "takes": "50m"}}), well);
        }
        if self.one_in(6, "an agent that dies") {
            let instance = self.member();
            self.add_pair(
                json!({"set_agent": {"instance": instance, "up": false}}),
                json!({"set_agent": {"instance": instance, "up": true}}),
            );
        }
        if self.one_in(5, "a pause") {
            self.add_pair(json!({"pause": {}}), json!({"resume": {}}));
        }
        if self.one_in(5, "an execution that is stopped") {
            let (at, instance) = (self.time(), self.member());
            self.script.push((at, json!({"abort": {"instance": instance}})));
            (self.has_faults, self.loses_hooks) = (true, true);
        }
    }

    fn faults(&mut self, seed: u64) {
        let lasts = QUIET - EPISODES_BEGIN - 10 * 60;
        if self.one_in(2, "failing calls, stale reads and repeated events") {
            let chaos = json!({
                "seed": seed, "for": lasts, "throttle": 0.1, "unavailable": 0.05, "lost_reply": 0.3, "stale_read": 0.3,
                "max_lag": pick(&mut self.random, &[10, 45]), "duplicate_event": 0.3, "delay_event": 0.2,
            });
            self.script.push((EPISODES_BEGIN, json!({"chaos": chaos})));
            self.has_faults = true;
        }
        if self.one_in(3, "random crashes") {
            let turmoil = json!({"seed": seed, "for": lasts, "crash": pick(&mut self.random, &[0.1, 0.3]), "table": 0.03});
            self.script.push((EPISODES_BEGIN, json!({"turmoil": turmoil})));
            (self.has_faults, self.breaks_hooks) = (true, true);
        }
    }
}
