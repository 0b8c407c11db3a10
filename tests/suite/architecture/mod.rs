//! The rules of `docs/architecture.md` that the compiler does not check.

mod source;

use source::Source;

use crate::in_repository;

/// Whether `path` leads to an adapter, a clock, output, or the execution's whole state.
fn is_impure(path: &[&str]) -> bool {
    match path {
        ["crate", "store", ..] | ["crate", _, "*"] => true,
        ["crate", rest @ ..] => {
            rest.iter().any(|it| ["Aws", "Context", "Execution", "State", "step"].contains(it))
        }
        ["std", "env" | "fs" | "io" | "net" | "process" | "thread" | "time", ..] => true,
        [first, ..] => ["tokio", "tracing", "fastrand", "println", "eprintln"].contains(first),
        [] => false,
    }
}

/// `apply` and the retries are built on these two.
const BENEATH_EXECUTION: [&str; 2] = ["record", "throttling"];

fn sources() -> Vec<Source> {
    let root = in_repository("shared/src");
    Source::all_under(&root, &root)
}

/// A feature is a folder with a `step.rs`.
fn features(sources: &[Source]) -> Vec<&str> {
    let steps = sources.iter().filter(|source| source.module.get(1..) == Some(&["step".into()]));
    steps.map(Source::folder).collect()
}

fn is_planner(source: &Source) -> bool {
    source.module.get(1).is_some_and(|name| name == "plan")
}

fn violations(source: &Source, features: &[&str]) -> Vec<String> {
    let (own, mut found) = (source.folder(), Vec::new());
    if features.contains(&own) && source.module.len() == 1 {
        let open = source.open_modules.iter().chain(&source.open_fields);
        found.extend(open.map(|name| format!("lets other features reach {name}")));
    }
    if is_planner(source) && source.is_async {
        found.push("is a planner, and async".into());
    }
    let names_features = ["execution/stages.rs", "execution/state.rs"].contains(&&*source.file);
    for path in &source.paths {
        let path: Vec<&str> = path.iter().map(String::as_str).collect();
        let rule = match path[..] {
            _ if is_planner(source) && is_impure(&path) => "is a planner",
            [sdk, ..] if sdk.starts_with("aws_sdk_") && !["aws", "store"].contains(&own) => {
                "is no adapter"
            }
            ["crate", other, ..] if other == own => continue,
            ["crate", _, "plan" | "step", ..] => "reaches into another folder",
            ["crate", "compat" | "run" | "steps" | "workflow", ..] => "uses a released name",
            ["crate", ..] if own == "model" => "is in the model",
            ["crate", other, ..]
                if own == "execution"
                    && !names_features
                    && features.contains(&other)
                    && !BENEATH_EXECUTION.contains(&other) =>
            {
                "must work for any feature"
            }
            _ => continue,
        };
        found.push(format!("{rule}, and names {}", path.join("::")));
    }
    found.into_iter().map(|what| format!("{} {what}", source.file)).collect()
}

#[test]
fn no_feature_reaches_into_another_and_no_planner_does_io() {
    let sources = sources();
    let features = features(&sources);
    assert!(features.contains(&"targets"), "{features:?}");
    let found: Vec<String> = sources.iter().flat_map(|it| violations(it, &features)).collect();
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
fn every_feature_has_a_planner_and_every_planner_has_tests() {
    let sources = sources();
    for feature in features(&sources) {
        assert!(sources.iter().any(|it| it.folder() == feature && is_planner(it)), "{feature}");
    }
    for planner in sources.iter().filter(|it| is_planner(it) && it.has_functions) {
        // Planners that only make sense together share one file of tests.
        let shared = in_repository(&format!("shared/src/{}/plan/tests.rs", planner.folder()));
        assert!(planner.has_tests || shared.exists(), "{} has no tests", planner.file);
    }
}

#[test]
fn each_rule_catches_a_file_that_breaks_it() {
    for (file, text, says) in [
        ("zones/step.rs", "use crate::{model, targets::plan::register};", "reaches into"),
        ("zones/step.rs", "fn f() { super::super::targets::step::needs() }", "reaches into"),
        ("zones/mod.rs", "pub(crate) mod plan;", "lets other features reach plan"),
        ("zones/mod.rs", "struct Progress { pub(crate) done: bool }", "reach done"),
        ("zones/plan.rs", "async fn next() {}", "async"),
        ("zones/plan.rs", "fn next() { let _ = async {}; }", "async"),
        ("zones/plan.rs", "use crate::aws::Aws as Cloud;", "is a planner"),
        ("zones/plan.rs", "use crate::execution::*;", "is a planner"),
        ("zones/plan.rs", "fn next(all: &crate::execution::State) {}", "is a planner"),
        ("zones/plan/deep.rs", "fn now() { std::time::SystemTime::now(); }", "is a planner"),
        ("zones/plan.rs", "fn next() { println!(); }", "is a planner"),
        ("zones/step.rs", "use aws_sdk_ec2::Client;", "is no adapter"),
        ("zones/step.rs", "use crate::run::Run;", "released name"),
        ("model/group.rs", "use crate::aws::AwsError;", "is in the model"),
        ("execution/wrapper.rs", "use crate::zones;", "any feature"),
    ] {
        let found = violations(&Source::parse(file, text), &["targets", "zones"]);
        assert!(found.len() == 1 && found[0].contains(says), "{text}: {found:?}");
    }
}
