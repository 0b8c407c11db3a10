//! Committed files that are generated from the code.

use usher_shared::model::Workflow;
use usher_shared::workflow::definition;

/// Compares `path` with `expected`, or rewrites it when `USHER_REGENERATE` is set.
pub(crate) fn assert_current(path: &str, expected: &str) {
    let file = crate::in_repository(path);
    if std::env::var_os("USHER_REGENERATE").is_some() {
        std::fs::create_dir_all(file.parent().expect("a folder")).expect("a writable folder");
        std::fs::write(&file, expected).expect("a writable file");
    }
    let committed = std::fs::read_to_string(&file).unwrap_or_default();
    assert!(
        committed == expected,
        "{path} is out of date: run `USHER_REGENERATE=1 cargo test --workspace generated`"
    );
}

#[test]
fn the_state_machines_match_the_table() {
    for workflow in Workflow::ALL {
        assert_current(
            &format!("infra/state-machines/{workflow}.asl.json"),
            &format!("{:#}\n", definition(workflow)),
        );
    }
}
