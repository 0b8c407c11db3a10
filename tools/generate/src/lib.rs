//! Generates the committed files that follow from the stage table: the state machines,
//! `infra/template.yaml` and the manual's tables of permissions, tags and codes. No shipped binary contains this.
//!
//! `USHER_REGENERATE=1 cargo test --workspace generated` writes them. Without the variable, the
//! same tests fail if a file is out of date.

mod function_file;
#[cfg(test)]
mod generated;
mod grants;
mod permissions_page;
mod reference;
mod template;

use std::path::{Path, PathBuf};

pub use grants::{Grants, Role, Statement};
pub use permissions_page::permissions_page;
pub use reference::{codes_page, tags_page, with_section};
pub use template::template;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Compares the file at `path` with `expected`, or rewrites it when `USHER_REGENERATE` is set.
#[track_caller]
pub fn assert_current(path: &str, expected: &str) {
    let is_current = || read(path).is_ok_and(|committed| committed == expected);
    if std::env::var_os("USHER_REGENERATE").is_some() && !is_current() {
        std::fs::write(in_repository(path), expected).expect("a writable file");
    }
    assert!(
        is_current(),
        "{path} is out of date: run `USHER_REGENERATE=1 cargo test --workspace generated`"
    );
}

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

fn read(path: &str) -> Result<String> {
    Ok(std::fs::read_to_string(in_repository(path)).map_err(|error| format!("{path}: {error}"))?)
}
