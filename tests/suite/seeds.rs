//! A quick, fixed set of seeded scenarios. `usher demo --seeds 10000` plays many more.

use usher_scenario::{ScenarioFile, from_seed};

fn assert_invariants(seeds: impl IntoIterator<Item = u64>) {
    for seed in seeds {
        let scenario = ScenarioFile::seeded(seed).expect("a valid scenario");
        let unmet = scenario.unmet(&scenario.play().expect("playable"));
        assert_eq!(unmet, [""; 0], "usher demo --seed {seed}");
    }
}

#[test]
fn the_first_forty_seeds_keep_every_invariant() {
    assert_invariants(0..40);
}

#[test]
fn the_next_forty_seeds_keep_every_invariant() {
    assert_invariants(40..80);
}

#[test]
fn a_printed_seed_replays_call_for_call() {
    let printed = format!("{:#}", from_seed(7));
    let [seeded, read] = [ScenarioFile::seeded(7), ScenarioFile::read(printed.as_bytes())]
        .map(|scenario| scenario.expect("valid").play().expect("playable"));
    assert!(seeded.calls == read.calls);
    assert_eq!(seeded.traffic, read.traffic);
}

#[test]
fn every_seed_is_a_valid_scenario() {
    for seed in 0..500 {
        assert_eq!(ScenarioFile::seeded(seed).err(), None, "seed {seed}");
    }
}
