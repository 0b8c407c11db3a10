//! The built-in scenarios: which are listed, and which play by name.

use elb_usher::scenario::{all_built_in, built_in};

use crate::{Ran, usher};

/// Every name that a release could play. Never remove one.
const RELEASED: &str = include_str!("released-scenarios.txt");

fn listed(args: &str) -> Vec<String> {
    let out = Ran::of(&mut usher(args)).out;
    out.lines().filter_map(|line| line.split(' ').next()).map(String::from).collect()
}

#[test]
fn every_released_name_is_still_built_in() {
    let (all, json) =
        (listed("demo --list --all"), Ran::of(&mut usher("demo --list --json")).json());
    let entries = json["scenarios"].as_array().expect("a list");
    assert_eq!(RELEASED.lines().count(), 79);
    for name in RELEASED.lines() {
        let source = String::from_utf8_lossy(built_in(name).expect(name));
        assert_eq!(Ran::of(&mut usher(&format!("demo {name} --print"))).out, source, "{name}");
        assert!(all_built_in().any(|(known, _)| known == name), "{name}");
        assert!(all.iter().any(|known| known == name), "{name}");
        assert!(entries.iter().any(|it| it["name"] == name && it["title"].is_string()), "{name}");
    }
}

#[test]
fn the_list_has_a_dozen_demos_and_the_json_marks_every_demo() {
    let (demos, json) = (listed("demo --list"), Ran::of(&mut usher("demo --list --json")).json());
    assert!(demos.len() == 12 && demos.contains(&"tour".into()), "{demos:?}");
    let entries = json["scenarios"].as_array().expect("a list").iter();
    let marked = entries.filter(|it| it["demo"] == true).filter_map(|it| it["name"].as_str());
    let marked = Vec::from_iter(marked);
    assert!(demos.iter().all(|it| marked.contains(&it.as_str())), "{marked:?}");
    assert!(marked.contains(&"by-hand") && !marked.contains(&"late-write"), "{marked:?}");
}

#[test]
fn a_regression_test_is_not_listed_but_plays_by_name() {
    assert!(!listed("demo --list").contains(&"late-write".into()));
    assert_eq!(Ran::of(&mut usher("demo late-write --json")).json()["passed"], true);
}

#[test]
fn all_goes_only_with_list() {
    for args in ["demo --all", "demo tour --all", "demo --all --seed 1"] {
        assert_eq!(Ran::of(&mut usher(args)).code, Some(2), "{args}");
    }
}
