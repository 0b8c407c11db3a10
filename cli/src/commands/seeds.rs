//! `usher demo --seeds`: many seeded scenarios, on every core.

use std::panic::{AssertUnwindSafe, catch_unwind};

use indicatif::ProgressBar;
use rayon::iter::{ParallelBridge, ParallelIterator};
use serde_json::json;
use usher_scenario::ScenarioFile;
use usher_shared::model::Failure;

use crate::show;

pub(super) fn run(first: u64, count: u64, json: bool) -> Result<u8, Failure> {
    if first.checked_add(count).is_none() {
        return Err(Failure::invalid(format!(
            "--first-seed: fewer than {count} seeds come after {first}"
        )));
    }
    let bar = ProgressBar::new(count);
    let play = |seed| {
        let problems = problems(seed);
        bar.inc(1);
        // Printed at once, since the whole run can take an hour.
        if !json && !problems.is_empty() {
            bar.suspend(|| show::out(format!("usher demo --seed {seed}: {}", problems.join("; "))));
        }
        (!problems.is_empty()).then_some((seed, problems))
    };
    // `par_bridge` takes the seeds in order, so a run that is stopped has no gaps.
    let play_all = || (first..first + count).par_bridge().filter_map(play).collect::<Vec<_>>();
    let failed = catch_unwind(AssertUnwindSafe(play_all));
    bar.finish_and_clear();
    let mut failed = failed.map_err(|_| Failure::internal("a seed made the simulation panic"))?;
    failed.sort();
    if json {
        let failed: Vec<_> = failed
            .iter()
            .map(|(seed, problems)| json!({"seed": seed, "problems": problems}))
            .collect();
        show::json(&json!({"seeds": count, "first_seed": first, "failed": failed}));
    } else {
        show::out(format!("{} of {count} seeds broke an invariant.", failed.len()));
    }
    Ok(u8::from(!failed.is_empty()))
}

fn problems(seed: u64) -> Vec<String> {
    let judged = ScenarioFile::seeded(seed).and_then(|it| Ok(it.unmet(&it.play()?)));
    judged.unwrap_or_else(|failure| vec![failure.to_string()])
}
