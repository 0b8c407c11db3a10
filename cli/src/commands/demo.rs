//! `usher demo`.

use std::path::Path;

use indicatif::{ProgressBar, ProgressStyle};
use serde_json::{Value, json};
use usher_scenario::{
    FIRST_DEMOS, Playback, ScenarioFile, Usage, all_built_in, from_seed, is_demo,
};
use usher_shared::model::Failure;
use usher_sim::Traffic;

use super::{files, seeds};
use crate::args::Demo;
use crate::show;

pub(super) fn run(args: &Demo, json: bool) -> Result<u8, Failure> {
    if args.list {
        return list(args.all, json);
    }
    if let Some(count) = args.seeds {
        return seeds::run(args.first_seed.unwrap_or(0), count, json);
    }
    if args.print {
        let source = match args.seed {
            Some(seed) => format!("{:#}", from_seed(seed)).into_bytes(),
            None => files::scenario_source(&args.scenario)?,
        };
        show::verbatim(String::from_utf8_lossy(&source).trim_end());
        return Ok(0);
    }
    let scenario = args.seed.map_or_else(|| read(&args.scenario), ScenarioFile::seeded)?;
    let playback = play_with_progress(&scenario)?;
    let without_usher = scenario.play_without_usher(&playback)?;
    if args.without_usher {
        match json {
            true => show::json(&json!({
                "failed_requests": failed_requests(&without_usher.traffic),
                "failed_requests_with_usher": failed_requests(&playback.traffic),
            })),
            false => show::out(show::timeline_without_usher(&scenario, &playback, &without_usher)),
        }
        return Ok(0);
    }
    let problems = scenario.unmet(&playback);
    if json {
        let reports: Vec<_> =
            playback.executions.iter().map(|execution| &execution.report).collect();
        show::json(&json!({
            "reports": reports,
            "rollouts": Vec::from_iter(playback.rollouts.iter().map(|it| &it.report)),
            "writes": playback.writes(),
            "notifications": playback.notifications,
            "usage": Usage::of(&playback),
            "failed_requests": failed_requests(&playback.traffic),
            "failed_requests_without_usher": failed_requests(&without_usher.traffic),
            "unexpected_failures": scenario.unexpected_failures(&playback).len(),
            "passed": problems.is_empty(),
            "problems": problems,
        }));
    } else {
        show::out(show::timeline(&scenario, &playback, &without_usher, &problems));
    }
    Ok(u8::from(!problems.is_empty()))
}

fn read(name: &str) -> Result<ScenarioFile, Failure> {
    let source = files::scenario_source(name)?;
    ScenarioFile::read(&source).map_err(|failure| files::within(Path::new(name), &failure))
}

fn failed_requests(traffic: &Traffic) -> Value {
    json!({"total": traffic.failed, "sent": traffic.sent, "by_cause": traffic.failed_by_cause()})
}

/// The bar appears only for a scenario that is large enough to take a while.
fn play_with_progress(scenario: &ScenarioFile) -> Result<Playback, Failure> {
    let template =
        ProgressStyle::with_template("{bar:40.cyan} {pos} of {len} executions done {msg}");
    let bar = ProgressBar::no_length().with_style(template.unwrap_or(ProgressStyle::default_bar()));
    let played = scenario.play_watched(&|ended, started| {
        if started > show::MAX_TIMELINE_EXECUTIONS {
            bar.set_length(started as u64);
            bar.set_position(ended as u64);
            bar.set_message(if ended == started { "(checking a second run)" } else { "" });
        }
    });
    bar.finish_and_clear();
    played
}

/// A program that reads the JSON gets every name, as it always has.
fn list(all: bool, json: bool) -> Result<u8, Failure> {
    let titled = all_built_in()
        .filter(|(name, _)| all || json || FIRST_DEMOS.contains(name))
        .map(|(name, source)| Ok((name, ScenarioFile::read(source)?.title)));
    let mut titled = titled.collect::<Result<Vec<_>, Failure>>()?;
    if json {
        let entries: Vec<_> = titled
            .iter()
            .map(|(name, title)| json!({"name": name, "title": title, "demo": is_demo(name)}))
            .collect();
        show::json(&json!({"scenarios": entries}));
    } else {
        let rank = |name| {
            FIRST_DEMOS.iter().position(|it| *it == name).unwrap_or(if is_demo(name) {
                100
            } else {
                101
            })
        };
        titled.sort_by_key(|(name, _)| rank(name));
        show::out(show::columns(titled.into_iter().map(|(name, title)| vec![name.into(), title])));
        if !all && std::io::IsTerminal::is_terminal(&std::io::stdout()) {
            show::aside(
                "\nPlay one with `usher demo NAME`. `usher demo --list --all` has the rest.",
            );
        }
    }
    Ok(0)
}
