//! Output that changes while a command reads many groups, or watches.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use console::Term;
use indicatif::ProgressBar;
use usher_shared::model::Time;

use super::layout::fitted;
use super::{err, out, verbatim};

/// How often a log gets a line.
const REMINDER: Duration = Duration::from_secs(10);

/// A live line on a terminal, which goes when this is dropped, and plain lines anywhere else.
pub(crate) struct GroupProgress {
    spinner: ProgressBar,
    verb: &'static str,
    last_line: Mutex<Instant>,
}

impl GroupProgress {
    pub(crate) fn start(verb: &'static str) -> Self {
        let spinner = ProgressBar::new_spinner().with_message(verb);
        spinner.enable_steady_tick(Duration::from_millis(120));
        Self { spinner, verb, last_line: Mutex::new(Instant::now()) }
    }

    pub(crate) fn update(&self, done: usize, total: usize) {
        let text = format!("{}: {done} of {total} groups", self.verb);
        let mut last_line = self.last_line.lock().unwrap_or_else(PoisonError::into_inner);
        if self.spinner.is_hidden() && last_line.elapsed() >= REMINDER {
            *last_line = Instant::now();
            err(&text);
        }
        self.spinner.set_message(text);
    }
}

impl Drop for GroupProgress {
    fn drop(&mut self) {
        self.spinner.finish_and_clear();
    }
}

/// A terminal is drawn afresh each time. Anything else gets the text only when that has changed.
#[derive(Default)]
pub(crate) struct Screen(Option<String>);

impl Screen {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub(crate) fn show(&mut self, text: String) {
        let (terminal, now) = (Term::stdout(), Time::from(SystemTime::now()));
        if terminal.is_term() {
            let _ = terminal.clear_screen();
            verbatim(fitted(&format!("{text}\nRead at {now}. Ctrl-C ends this."), &terminal));
        } else if self.0.as_ref() != Some(&text) {
            out(format!("{now}\n{text}\n"));
        }
        self.0 = Some(text);
    }
}
