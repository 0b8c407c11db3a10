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

/// As [`four_members`], with two SSM documents, `mount` and `finish`, which its tags name.
pub(crate) fn workers(mut settings: Value) -> Value {
    settings["propagate_tags"] = true.into();
    for (key, name) in [("usher:before-register", "mount"), ("usher:after-drain", "finish")] {
        if settings["tags"][key].is_null() {
            settings["tags"][key] = name.into();
        }
    }
    let mut account = four_members(true, settings);
    let tags = json!({"usher:managed-by": "usher"});
    account["documents"] = json!([
        {"name": "mount", "takes": 20, "application": "starts", "tags": tags},
        {"name": "finish", "takes": 120, "application": "stops", "tags": tags},
    ]);
    account
}

/// The members of [`four_members`]. The first two are in one zone, and the others in another.
pub(crate) const MEMBERS: [&str; 4] = [A, B, C, "i-0d4d4d4d"];

/// The group `web`, with `settings` merged in and the attached target group `web`. Unless it is to be
/// used with no stack, it has opted in, and its tags name the target group `api`.
pub(crate) fn four_members(has_stack: bool, settings: Value) -> Value {
    let ours = json!({"usher:managed-by": "usher", "usher:members": "web"});
    let mut group = json!({"name": "web", "zones": ["eu-west-1a", "eu-west-1b"], "target_groups": ["web"],
        "replaces": true, "tags": {"usher:managed-by": "usher", "usher:balancers": "api"}});
    let mut target_groups =
        vec![json!({"name": "web", "load_balancer": "public", "draining": 30, "tags": ours})];
    match has_stack {
        true => target_groups.push(
            json!({"name": "api", "load_balancer": "public", "draining": 30, "targets": MEMBERS, "tags": ours}),
        ),
        false => (group["tags"], group["hooks"]) = (json!({}), json!([])),
    }
    for (key, value) in settings.as_object().expect("an object") {
        match value.as_object().filter(|_| key == "tags") {
            Some(tags) => tags.iter().for_each(|(key, value)| group["tags"][key] = value.clone()),
            None => group[key] = value.clone(),
        }
    }
    let zones = ["eu-west-1a", "eu-west-1a", "eu-west-1b", "eu-west-1b"];
    let members =
        MEMBERS.iter().zip(zones).map(|(id, zone)| json!({"id": id, "group": "web", "zone": zone}));
    json!({
        "load_balancers": [{"name": "public", "tags": {"usher:managed-by": "usher"}}],
        "target_groups": target_groups,
        "groups": [group],
        "instances": Vec::from_iter(members),
    })
}
