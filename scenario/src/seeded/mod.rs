//! Generates a scenario from a seed. It begins with a sweep and a fault-free scale-out. Then come a
//! few minutes of overlapping episodes, such as a release or a pause, with random faults. It ends
//! with fault-free sweeps. A seed that ends in 8 is about commands and pools instead, and one that ends
//! in 9 about `roll` or `replace`.

mod account;
mod episodes;
mod faults;
mod rollouts;
mod target_groups;
mod workers;

use account::Account;
use fastrand::Rng;
use serde_json::{Value, json};

/// By then the sweep's first pass and the first launch are over.
const EPISODES_BEGIN: u64 = 4 * 60;

/// The stack's default schedule.
const SWEEP_INTERVAL: u64 = 5 * 60;

/// A scenario that is being generated. Times are in seconds.
struct Generator {
    random: Rng,
    account: Account,
    script: Vec<(u64, Value)>,
    /// The names of its episodes and faults, for `about`.
    episodes: Vec<&'static str>,
    /// When the last episode or fault is over.
    until: u64,
    has_faults: bool,
    /// Its faults can keep Usher from completing a hook in time, or from finishing a drain.
    breaks_hooks: bool,
    /// A hook's event or execution may be lost, so that only a sweep can complete the hook.
    loses_hooks: bool,
    /// Delivering an event again could rightly cause a write, so the repeat check must not.
    repeats_write: bool,
}

/// The scenario as a document, which `usher demo` reads like any other.
pub fn from_seed(seed: u64) -> Value {
    match seed % 10 {
        8 => return workers::from_seed(seed),
        9 => return rollouts::from_seed(seed),
        _ => {}
    }
    let mut random = Rng::with_seed(seed);
    let mut generator = Generator {
        account: Account::random(&mut random),
        random,
        script: Vec::new(),
        episodes: Vec::new(),
        until: EPISODES_BEGIN,
        has_faults: false,
        breaks_hooks: false,
        loses_hooks: false,
        repeats_write: false,
    };
    generator.vary_traffic();
    // Usher can deregister a member that is older than itself only after a sweep has recorded it.
    let first_pass: &[u64] =
        if generator.account.is_large() { &[0, 45, 90, 135, 180] } else { &[0] };
    first_pass.iter().for_each(|at| generator.add(*at, json!({"sweep": {}})));
    generator.launch(10, 0, json!({}));
    generator.add_episodes();
    generator.add_faults(seed);
    generator.add_sweeps();
    generator.add_fault_free_release();
    generator.finish(seed)
}

impl Generator {
    fn add(&mut self, at: u64, entry: Value) {
        self.until = self.until.max(at + 60);
        self.script.push((at, entry));
    }

    fn one_in(&mut self, chances: u8) -> bool {
        self.random.u8(..chances) == 0
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        pick(&mut self.random, choices)
    }

    /// Requests may last nearly as long as the shortest drain.
    fn vary_traffic(&mut self) {
        if self.one_in(3) {
            self.add(0, json!({"set_traffic": {"request_time": 9}}));
        }
        if self.one_in(3) {
            self.add(0, json!({"set_cross_zone": {"balancer": "lb/edge", "enabled": true}}));
        }
    }

    /// Sweeps take most of the time to play a seed, so only seeds that need them get one every five
    /// minutes.
    fn add_sweeps(&mut self) {
        let until = self.until;
        let mut times: Vec<u64> = match self.loses_hooks || self.account.is_large() {
            true => (SWEEP_INTERVAL..until + 3 * SWEEP_INTERVAL)
                .step_by(SWEEP_INTERVAL as usize)
                .collect(),
            false => vec![self.random.u64(EPISODES_BEGIN..until + 1), until + SWEEP_INTERVAL],
        };
        times.extend([30, 45].map(|minutes| until + minutes * 60));
        // A volume is known to have leaked only after an hour.
        times.extend(self.account.allows_volumes.then_some(until + 100 * 60));
        self.script.extend(times.into_iter().map(|at| (at, json!({"sweep": {}}))));
    }

    /// Checks that a manual request finishes in a large account, where reading everything is slow.
    fn add_fault_free_release(&mut self) {
        let request = json!({"instance_id": self.account.groups[0].members[0]});
        for (minutes, verb) in
            [(17, "deregister"), (22, "register")].into_iter().filter(|_| self.account.is_large())
        {
            self.script.push((self.until + minutes * 60, json!({verb: request})));
        }
    }

    fn finish(mut self, seed: u64) -> Value {
        let until = if self.has_faults { self.until } else { EPISODES_BEGIN };
        // A repeated launch event would attach volumes to a member that a sweep must leave alone.
        let repeat_events = !self.account.allows_volumes && !self.repeats_write && self.one_in(4);
        self.script.sort_by_key(|(at, _)| *at);
        self.attach_interfaces();
        let account = self.account_file();
        let script = self.script.into_iter().map(|(at, entry)| merged(json!({"at": at}), entry));
        json!({
            "title": format!("Seed {seed}"),
            "about": format!("It has {}.", self.episodes.join("; ")),
            "seed": seed,
            "parameters": Vec::from_iter(self.account.allows_volumes.then_some("AllowVolumes")),
            "platform": self.account.platform,
            "account": account,
            "script": script.collect::<Vec<_>>(),
            "expect": {
                "faults": {"from": EPISODES_BEGIN, "until": until, "break_hooks": self.breaks_hooks},
                "repeat_events": repeat_events,
            },
        })
    }
}

/// Draws a `u32`, because a `usize` would give different scenarios on 32-bit and 64-bit machines.
fn pick<T: Clone>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.u32(..choices.len() as u32) as usize].clone()
}

fn merged(mut object: Value, more: Value) -> Value {
    if let (Some(object), Value::Object(more)) = (object.as_object_mut(), more) {
        object.extend(more);
    }
    object
}
