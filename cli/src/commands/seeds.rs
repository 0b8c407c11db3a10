//! `usher demo --seeds`: many seeded scenarios, on every core.

use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;

use indicatif::ProgressBar;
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
    let (next, bar) = (AtomicU64::new(0), ProgressBar::new(count));
    let work = || {
        let seeds = std::iter::from_fn(|| {
            Some(next.fetch_add(1, Ordering::Relaxed))
                .filter(|done| *done < count)
                .map(|done| first + done)
        });
        let failed = seeds
            .map(|seed| (seed, problems(seed)))
            .inspect(|_| bar.inc(1))
            .filter(|(_, problems)| !problems.is_empty())
            // At once, since the whole run can take an hour.
            .inspect(|(seed, problems)| {
                if !json {
                    bar.suspend(|| {
                        show::out(format!("usher demo --seed {seed}: {}", problems.join("; ")))
                    });
                }
            });
        failed.collect::<Vec<_>>()
    };
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let joined: Result<Vec<_>, _> = thread::scope(|scope| {
        let workers: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
        workers.into_iter().map(thread::ScopedJoinHandle::join).collect()
    });
    bar.finish_and_clear();
    let mut failed =
        joined.map_err(|_| Failure::internal("a seed made the simulation panic"))?.concat();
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
