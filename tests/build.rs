//! Makes each scenario file a test of its own. `suite/scenarios.rs` includes the list.

use std::error::Error;
use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

/// From the top of the repository.
const FOLDERS: [&str; 3] = ["scenario/demos", "tests/scenarios", "tests/scenarios/built-in"];

fn main() -> Result<(), Box<dyn Error>> {
    let mut scenarios = Vec::new();
    for folder in FOLDERS {
        println!("cargo::rerun-if-changed=../{folder}");
        for entry in fs::read_dir(Path::new("..").join(folder))? {
            let entry = entry?;
            if FOLDERS.iter().any(|listed| entry.path().ends_with(listed)) {
                continue;
            }
            let file = entry.file_name().to_string_lossy().into_owned();
            let name = file.strip_suffix(".yaml").ok_or(format!("{folder}/{file} is not YAML"))?;
            scenarios.push((name.replace('-', "_"), format!("{folder}/{file}")));
        }
    }
    scenarios.sort();
    let mut list = String::new();
    for (name, path) in scenarios {
        writeln!(list, "    {name}: {path:?},")?;
    }
    let file = Path::new(&env::var("OUT_DIR")?).join("scenarios.rs");
    Ok(fs::write(file, format!("scenarios! {{\n{list}}}\n"))?)
}
