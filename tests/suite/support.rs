//! What several test files need to play a scenario.

use std::fmt::Display;

use serde_json::{Value, json};
use usher_scenario::{Playback, ScenarioFile};

pub(crate) const A: &str = "i-0a1a1a1a";
pub(crate) const B: &str = "i-0b2b2b2b";
/// For an instance that the script launches.
pub(crate) const C: &str = "i-0c3c3c3c";

/// From YAML or JSON.
pub(crate) fn read(source: impl Display) -> ScenarioFile {
    ScenarioFile::read(source.to_string().as_bytes()).expect("a valid scenario")
}

pub(crate) fn built_in(name: &str) -> &'static str {
    str::from_utf8(usher_scenario::built_in(name).expect("a built-in scenario")).expect("UTF-8")
}

/// Plays a scenario that needs no title. No invariant may break, and if it has `expect`, it must end
/// as that says.
#[track_caller]
pub(crate) fn play(mut document: Value) -> Playback {
    document["title"] = "A test".into();
    let scenario = read(&document);
    let playback = scenario.play().expect("playable");
    let unmet = match document.get("expect") {
        Some(_) => scenario.unmet(&playback),
        None => playback.faults.clone(),
    };
    assert_eq!(unmet, [""; 0], "{}", document["script"]);
    playback
}

/// [`A`] is a member of `group` and [`B`] is standalone. Their tags name one target group, `web`,
/// which is not attached, and both serve there.
pub(crate) fn member_and_standalone(group: &str) -> Value {
    let tags =
        json!({"usher:managed-by": "usher", "usher:balancers": "tg/web", "usher:min-healthy": 0});
    json!({
        "load_balancers": [{"name": "public"}],
        "target_groups": [{"name": "web", "load_balancer": "public", "draining": 30,
            "targets": [A, B], "tags": {"usher:managed-by": "usher", "usher:members": "any"}}],
        "groups": [{"name": group, "tags": tags}],
        "instances": [
            {"id": A, "group": group, "zone": "eu-west-1a"},
            {"id": B, "zone": "eu-west-1a", "tags": tags},
        ],
    })
}
