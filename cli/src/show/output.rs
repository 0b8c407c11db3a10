//! Standard output, and what happens when it cannot be written.

use std::io::{self, ErrorKind, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};

use console::{Term, style};
use usher_shared::model::Class;

use super::layout::fitted;

struct Output {
    begun: bool,
    reader_has_gone: bool,
    failure: Option<String>,
    /// What the command has changed, to print on standard error if standard output fails.
    changes: Option<String>,
    /// The thread that is ending the process after a signal.
    ending: Option<ThreadId>,
}

static OUTPUT: Mutex<Output> = Mutex::new(Output {
    begun: false,
    reader_has_gone: false,
    failure: None,
    changes: None,
    ending: None,
});

/// Never returns once another thread is ending the process, so that only one of them reports.
fn output() -> MutexGuard<'static, Output> {
    loop {
        let output = OUTPUT.lock().unwrap_or_else(PoisonError::into_inner);
        if output.ending.is_none_or(|ending| ending == thread::current().id()) {
            return output;
        }
        drop(output);
        thread::park();
    }
}

/// Prints text for a person, wrapped to the terminal.
pub(crate) fn out(text: impl AsRef<str>) {
    verbatim(fitted(text.as_ref(), &Term::stdout()));
}

/// Prints a line. If that fails, [`exit_code`] says so when the command has ended.
pub(crate) fn verbatim(text: impl AsRef<str>) {
    out_with(|| writeln!(io::stdout(), "{}", text.as_ref()));
}

pub(crate) fn out_with(print: impl FnOnce() -> io::Result<()>) {
    output().begun = true;
    // A reader that has gone away, as `head` does, is no reason to fail.
    match print().and_then(|()| io::stdout().flush()) {
        Err(cause) if cause.kind() == ErrorKind::BrokenPipe => output().reader_has_gone = true,
        Err(cause) => drop(output().failure.get_or_insert(cause.to_string())),
        Ok(()) => {}
    }
}

pub(crate) fn nobody_reads() -> bool {
    let output = output();
    output.reader_has_gone || output.failure.is_some()
}

/// Prints a line on standard error. A failure is ignored, because it cannot be reported anywhere.
pub(crate) fn err(text: impl AsRef<str>) {
    let _ = writeln!(io::stderr(), "{}", fitted(text.as_ref(), &Term::stderr()));
}

/// Sets what standard error is to say if the output that follows is lost.
pub(crate) fn if_output_is_lost(changes: impl Into<String>) {
    output().changes = Some(changes.into());
}

pub(crate) fn output_is_lost() -> bool {
    output().failure.is_some()
}

/// The command's exit code, changed from success to failure if its output could not be written.
pub(crate) fn exit_code(of_command: u8) -> u8 {
    let Some(cause) = output().failure.take() else { return of_command };
    report_lost_output(&format!("standard output could not be written: {cause}"));
    if of_command == 0 { Class::Failed as u8 } else { of_command }
}

pub(crate) fn report_lost_output(cause: &str) {
    let changes = output().changes.take();
    let changes =
        changes.as_deref().map_or("Nothing was changed.".into(), console::strip_ansi_codes);
    err(format!("{}: {cause}\n{changes}", style("error").red().bold().for_stderr()));
}

/// Stops all other threads from printing, unless output has already begun. Returns whether it did.
pub(crate) fn take_over_output() -> bool {
    let mut output = output();
    if !output.begun {
        output.ending = Some(thread::current().id());
    }
    !output.begun
}
