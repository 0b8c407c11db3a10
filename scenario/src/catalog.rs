//! The scenarios that ship inside the binary.

use std::collections::BTreeMap;

use include_dir::{Dir, include_dir};
use usher_shared::model::{Code, Failure, text};

/// The scenarios that teach a new user something.
static DEMOS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/demos");

/// Regression tests that a release could play by name, so every later release must too.
static REGRESSION_TESTS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/../tests/scenarios/built-in");

/// The name and YAML of every built-in scenario, in order of name.
pub fn all_built_in() -> impl Iterator<Item = (&'static str, &'static [u8])> {
    let files = DEMOS.files().chain(REGRESSION_TESTS.files());
    let named =
        files.filter_map(|file| Some((file.path().file_stem()?.to_str()?, file.contents())));
    named.collect::<BTreeMap<_, _>>().into_iter()
}

/// Whether the built-in scenario `name` is meant for users. The others are regression tests.
pub fn is_demo(name: &str) -> bool {
    DEMOS.contains(format!("{name}.yaml"))
}

/// The demos to show a newcomer, in the order in which to play them.
pub const FIRST_DEMOS: [&str; 12] = [
    "tour",
    "new-zone",
    "long-drain",
    "spot",
    "health-gate",
    "roll",
    "roll-bad-build",
    "replace",
    "broker",
    "lost-events",
    "pause",
    "storm",
];

pub fn built_in(name: &str) -> Option<&'static [u8]> {
    all_built_in().find(|(known, _)| *known == name).map(|(_, source)| source)
}

pub fn unknown_scenario(name: &str) -> Failure {
    let nearest = text::nearest(name, all_built_in().map(|(name, _)| name));
    let hint = nearest.map(|nearest| format!("Did you mean {nearest}? ")).unwrap_or_default();
    Code::InvalidInput.because(
        format!("there is no scenario or file named {name:?}"),
        format!("{hint}`usher demo --list --all` shows them all."),
    )
}
