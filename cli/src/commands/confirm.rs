//! Asks whether to carry out a plan.

use std::io::{self, IsTerminal};

use usher_shared::model::{Code, Failure};

use crate::show;

pub(super) async fn ask() -> Result<(), Failure> {
    if !(io::stdin().is_terminal() && io::stderr().is_terminal()) {
        return Err(Code::InvalidInput.because(
            "there is no terminal on which to ask whether to go ahead, so nothing was changed",
            "Add --yes to carry out this plan.",
        ));
    }
    show::prompt("Go ahead? [y/N] ");
    // A thread of its own, which the process does not wait for after Ctrl-C.
    let (sender, answer) = tokio::sync::oneshot::channel();
    std::thread::spawn(move || sender.send(io::stdin().lines().next()));
    match answer.await {
        Ok(Some(Ok(line))) if ["y", "yes"].contains(&line.trim().to_lowercase().as_str()) => Ok(()),
        _ => Err(Code::NotConfirmed.because(
            "the plan was not confirmed, so nothing was changed",
            "Answer y to carry it out.",
        )),
    }
}
