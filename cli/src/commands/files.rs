//! Reads the files that are named on the command line.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde_json::Value;
use usher_scenario::{ScenarioFile, built_in, unknown_scenario};
use usher_shared::input::{Limit, read_document};
use usher_shared::model::Failure;

/// Reads no more than it takes to know that the file is over the limit.
pub(super) fn bytes(path: &Path, limit: Limit) -> Result<Vec<u8>, Failure> {
    let read = || {
        let source: Box<dyn Read> = if path == Path::new("-") {
            Box::new(std::io::stdin())
        } else {
            Box::new(File::open(path)?)
        };
        let mut bytes = Vec::new();
        source.take(limit.bytes() as u64 + 1).read_to_end(&mut bytes).map(|_| bytes)
    };
    read().map_err(|cause: std::io::Error| Failure::invalid(format!("cannot be read: {cause}")))
}

pub(super) fn document(path: &Path, limit: Limit) -> Result<Value, Failure> {
    bytes(path, limit)
        .and_then(|bytes| read_document(&bytes, limit))
        .map_err(|failure| within(path, &failure))
}

pub(super) fn within(path: &Path, failure: &Failure) -> Failure {
    failure.code.because(format!("{}: {}", path.display(), failure.message), &failure.next)
}

/// The text of a built-in scenario, or of a file.
pub(super) fn scenario_source(name: &str) -> Result<Vec<u8>, Failure> {
    let path = Path::new(name);
    match built_in(name) {
        Some(source) => Ok(source.into()),
        None if name == "-" || name.contains(['/', '.']) || path.exists() => {
            bytes(path, Limit::Event).map_err(|failure| within(path, &failure))
        }
        None => Err(unknown_scenario(name)),
    }
}

pub(super) fn scenario(name: &str) -> Result<ScenarioFile, Failure> {
    ScenarioFile::read(&scenario_source(name)?).map_err(|failure| within(Path::new(name), &failure))
}
