//! What `roll` and `replace` are doing, on standard error: a live line for each member on a terminal, and
//! plain lines anywhere else.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use console::style;
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use usher_shared::model::Span;
use usher_shared::model::text::escape_control;
use usher_shared::rollout::{Event, Observer};

use super::err;

/// Often enough that a CI job is not taken for hung.
const REMINDER: Duration = Duration::from_secs(60);

pub(crate) struct RolloutProgress {
    began: Instant,
    bars: MultiProgress,
    /// By instance, and `None` for the group.
    waits: Mutex<BTreeMap<Option<String>, Wait>>,
}

struct Wait {
    bar: ProgressBar,
    goal: String,
    printed: Instant,
}

impl RolloutProgress {
    pub(crate) fn new() -> Self {
        Self { began: Instant::now(), bars: MultiProgress::new(), waits: Mutex::default() }
    }

    /// Lets `print` write lines above the live ones.
    pub(crate) fn suspend<T>(&self, print: impl FnOnce() -> T) -> T {
        self.bars.suspend(print)
    }

    pub(crate) fn finish(&self) {
        let waits = std::mem::take(&mut *self.waits.lock().unwrap_or_else(PoisonError::into_inner));
        waits.into_values().for_each(|wait| wait.bar.finish_and_clear());
    }

    fn line(&self, instance: Option<&str>, text: &str) {
        let stamp =
            style(format!("{:>7}", Span(self.began.elapsed().as_secs()))).dim().for_stderr();
        self.suspend(|| err(format!("{stamp}  {}", about(instance, text))));
    }

    fn wait(&self, instance: Option<&str>, goal: &str) {
        let mut waits = self.waits.lock().unwrap_or_else(PoisonError::into_inner);
        let wait = waits.entry(instance.map(Into::into)).or_insert_with(|| {
            let template = ProgressStyle::with_template("{spinner} {elapsed:>5}  {wide_msg}");
            let bar = self.bars.add(
                ProgressBar::new_spinner()
                    .with_style(template.unwrap_or_else(|_| ProgressStyle::default_spinner())),
            );
            bar.enable_steady_tick(Duration::from_millis(120));
            Wait { bar, goal: String::new(), printed: Instant::now() }
        });
        let (is_news, text) = (wait.goal != goal, format!("waiting for {goal}"));
        if is_news {
            wait.goal = goal.into();
            wait.bar.reset_elapsed();
            wait.bar.set_message(about(instance, &text));
        }
        if self.bars.is_hidden() && (is_news || wait.printed.elapsed() >= REMINDER) {
            wait.printed = Instant::now();
            self.line(instance, &text);
        }
    }

    fn end_wait(&self, instance: Option<&str>) {
        let wait = self
            .waits
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .remove(&instance.map(Into::into));
        wait.into_iter().for_each(|wait| wait.bar.finish_and_clear());
    }
}

fn about(instance: Option<&str>, text: &str) -> String {
    let with_id = |id| format!("{id}  {}", text.strip_prefix(id).map_or(text, str::trim_start));
    escape_control(&instance.map_or_else(|| text.into(), with_id))
}

impl Observer for RolloutProgress {
    fn observe(&self, event: Event<'_>) {
        match event {
            Event::Plan(line) => {
                self.finish();
                err(escape_control(line));
            }
            Event::Note { instance, text } => {
                self.end_wait(None);
                self.line(instance, text);
            }
            Event::Warning(warning) => self.suspend(|| super::warning(&warning.to_string())),
            Event::Waiting { instance, goal } => self.wait(instance, goal),
            Event::Ended(member) => {
                self.end_wait(Some(&member.instance));
                let message =
                    member.message.as_ref().map(|it| format!(": {it}")).unwrap_or_default();
                self.line(Some(&member.instance), &format!("{}{message}", member.outcome));
            }
            _ => {}
        }
    }
}
