//! `usher schema`.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};
use serde_json::json;
use usher_scenario::ScenarioFile;
use usher_shared::input::{EnsureInput, MoveInput};
use usher_shared::model::Report;
use usher_shared::rollout::RolloutReport;

use crate::args::Document;
use crate::show;

pub(super) fn run(document: Document) -> u8 {
    show::json(&match document {
        Document::Request => of_input::<MoveInput>("Usher request"),
        Document::Ensure => of_input::<EnsureInput>("Usher ensure input"),
        Document::Scenario => of_input::<ScenarioFile>("Usher scenario"),
        Document::Report => titled::<Report>(draft().for_serialize(), "Usher report"),
        Document::Notification => titled::<usher_shared::notify::Notification>(
            draft().for_serialize(),
            "Usher notification",
        ),
        Document::RolloutReport => {
            titled::<RolloutReport>(draft().for_serialize(), "Usher report of roll and replace")
        }
    });
    0
}

/// The newest draft that the common editors understand in full.
fn draft() -> SchemaSettings {
    SchemaSettings::draft07()
}

/// A JSON file tells an editor its schema in a field of its own.
fn of_input<T: JsonSchema>(title: &str) -> Schema {
    let mut schema = titled::<T>(draft(), title);
    if let Some(fields) = schema.get_mut("properties") {
        fields["$schema"] = json!({"type": "string"});
    }
    schema
}

fn titled<T: JsonSchema>(settings: SchemaSettings, title: &str) -> Schema {
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    schema.insert("title".into(), title.into());
    schema
}
