//! The scenarios that ship inside the binary.

use include_dir::{Dir, include_dir};
use usher_shared::model::{Code, Failure, text};

static SCENARIOS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/scenarios");

/// Each one's name and YAML, in order of name.
pub fn all_built_in() -> impl Iterator<Item = (&'static str, &'static [u8])> {
    let named = SCENARIOS
        .files()
        .filter_map(|file| Some((file.path().file_stem()?.to_str()?, file.contents())));
    named.collect::<std::collections::BTreeMap<_, _>>().into_iter()
}

pub fn built_in(name: &str) -> Option<&'static [u8]> {
    all_built_in().find(|(known, _)| *known == name).map(|(_, source)| source)
}

pub fn unknown(name: &str) -> Failure {
    let nearest = text::nearest(name, all_built_in().map(|(name, _)| name));
    let hint = nearest.map(|nearest| format!("Did you mean {nearest}? ")).unwrap_or_default();
    Code::InvalidInput.because(
        format!("there is no scenario or file named {name:?}"),
        format!("{hint}`usher demo --list` shows them all."),
    )
}
