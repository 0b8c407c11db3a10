//! `infra/template.yaml`, from the Jinja files in `infra/source/`.

use std::collections::BTreeSet;

use heck::ToUpperCamelCase;
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, UndefinedBehavior, context, path_loader};
use serde::Serialize;
use usher_shared::execution::routes;
use usher_shared::model::Workflow;

use crate::function_file::FunctionFile;
use crate::{Result, in_repository};

#[derive(Serialize)]
struct Machine {
    name: String,
    id: String,
    has_hook: bool,
    /// The logical id of each function that it invokes, without the ending `Function`.
    functions: Vec<String>,
}

impl Machine {
    fn of(workflow: Workflow) -> Self {
        let name = workflow.to_string();
        Self {
            id: logical_id(&name),
            name,
            has_hook: workflow.transition().is_some(),
            functions: steps(&[workflow]).into_iter().map(logical_id).collect(),
        }
    }
}

pub fn template() -> Result<String> {
    let mut jinja = Environment::new();
    jinja.set_loader(path_loader(in_repository("infra/source")));
    jinja.set_syntax(
        SyntaxConfig::builder()
            .trim_blocks(true)
            .lstrip_blocks(true)
            .keep_trailing_newline(true)
            .build()?,
    );
    jinja.set_auto_escape_callback(|_| AutoEscape::None);
    jinja.set_undefined_behavior(UndefinedBehavior::Strict);
    jinja.add_filter("logical_id", logical_id);
    let values = context! {
        functions => Serde(functions()?),
        machines => Serde(Workflow::ALL.map(Machine::of)),
    };
    Ok(jinja.get_template("template.yaml.j2")?.render(values)?)
}

/// `EnableZone`, from `enable-zone`.
pub(crate) fn logical_id(name: &str) -> String {
    name.to_upper_camel_case()
}

/// First the functions that events invoke, and then the steps.
fn functions() -> Result<Vec<FunctionFile>> {
    let steps = steps(&Workflow::ALL);
    let mut others = BTreeSet::new();
    for folder in std::fs::read_dir(in_repository("functions"))? {
        let folder = folder?;
        let name = folder.file_name().to_string_lossy().into_owned();
        if folder.path().join("Cargo.toml").exists() && !steps.contains(&name.as_str()) {
            others.insert(name);
        }
    }
    others.iter().map(String::as_str).chain(steps).map(FunctionFile::read).collect()
}

/// The functions that these workflows invoke, each once, in the order of the stage table.
fn steps(workflows: &[Workflow]) -> Vec<&'static str> {
    let mut seen = BTreeSet::new();
    let rows = workflows.iter().flat_map(|workflow| routes(*workflow));
    rows.map(|route| route.function.name()).filter(|name| seen.insert(*name)).collect()
}
