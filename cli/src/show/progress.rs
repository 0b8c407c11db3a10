//! What a running workflow is doing, on standard error: a live line on a terminal, and plain lines
//! anywhere else.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use console::style;
use indicatif::{ProgressBar, ProgressState, ProgressStyle};
use usher_shared::execution::StepOutput;
use usher_shared::model::text::escape_control;
use usher_shared::model::{Span, Time};

use super::err;

/// Often enough that a CI job is not taken for hung.
const REMINDER: Span = Span(60);

pub(crate) struct Progress {
    spinner: ProgressBar,
    shown: Arc<Mutex<Shown>>,
}

#[derive(Default)]
struct Shown {
    notes: usize,
    wait: Option<(String, Time)>,
    deadline: Option<Instant>,
    /// The execution's own time at the last update, which tells a new output from the same one again.
    now: Time,
}

impl Progress {
    pub(crate) fn new() -> Self {
        let shown = Arc::new(Mutex::new(Shown::default()));
        let for_spinner = shown.clone();
        let left = move |_: &ProgressState, out: &mut dyn std::fmt::Write| {
            let deadline = for_spinner.try_lock().ok().and_then(|shown| shown.deadline);
            if let Some(left) =
                deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()))
            {
                let _ = write!(out, "[at most {} left] ", Span(left.as_secs()));
            }
        };
        let template = ProgressStyle::with_template("{spinner} {left}{wide_msg}")
            .unwrap_or_else(|_| ProgressStyle::default_spinner());
        let spinner = ProgressBar::new_spinner()
            .with_style(template.with_key("left", left))
            .with_message("starting");
        spinner.enable_steady_tick(Duration::from_millis(120));
        Self { spinner, shown }
    }

    pub(crate) fn update(&self, output: &StepOutput) {
        let (execution, clock) = (&output.state.execution, output.state.execution.clock());
        let line = |at: Time, text: &str| {
            let stamp = style(format!("{:>7}", at - clock.started)).dim().for_stderr();
            self.spinner.suspend(|| err(format!("{stamp}  {}", escape_control(text))));
        };
        let mut shown = self.shown.lock().unwrap_or_else(PoisonError::into_inner);
        execution.notes_after(shown.notes).iter().for_each(|note| line(note.at, &note.text));
        shown.notes = shown.notes.max(execution.note_count());

        let Some(why) = output.why.as_ref().filter(|_| shown.now != clock.now) else { return };
        let now = Time(clock.now.0 - output.seconds);
        let left = clock.deadline - now;
        (shown.now, shown.deadline) = (clock.now, Some(Instant::now() + Duration::from(left)));
        self.spinner.set_message(escape_control(&format!("waiting for {why}")));
        // The notes already tell of each new health state, so only the goal counts as news here.
        let goal = output.goal.as_ref().unwrap_or(why);
        if self.spinner.is_hidden()
            && shown.wait.as_ref().is_none_or(|(last, at)| last != goal || now - *at >= REMINDER)
        {
            line(now, &format!("waiting for {goal}; at most {left} left"));
            shown.wait = Some((goal.into(), now));
        }
    }

    pub(crate) fn finish(&self) {
        self.spinner.finish_and_clear();
    }
}
