//! `usher sweep`.

use std::time::Duration;

use indicatif::ProgressBar;
use usher_shared::aws::executions::StateMachines;
use usher_shared::execution::Context;
use usher_shared::model::{Failure, Feature, Pauses};
use usher_shared::sweep::Sweep;

use super::interrupt;
use crate::{args, show};

pub(super) async fn run(args: &args::Sweep, json: bool) -> Result<u8, Failure> {
    let (account, stack, dry_run) = (&args.account, &args.account.stack, args.dry_run);
    let config = account.config().await?;
    // Every feature is enabled, because the caller's IAM permissions decide what may be deleted.
    let cx = Context::deployed(&config, stack.clone(), Feature::ALL.into());
    cx.store.find::<Pauses>(&()).await.map_err(|error| account.failure(&config, error))?;
    let launcher = &StateMachines::of_caller(&config, stack).await?;

    let next = "Run it again for the rest. Repairs that were started go on in the stack.";
    interrupt::on_signal(move |signal| {
        show::failure(&signal.failure("the sweep could not say what it had started", next), json);
    });
    let (asked, mut stopped) = (interrupt::asked_to_stop(), None);
    let spinner = ProgressBar::new_spinner().with_message("sweeping");
    spinner.enable_steady_tick(Duration::from_millis(120));
    let sweep = Sweep { cx: &cx, stack, launcher, dry_run, time_limit: None };
    let report = sweep.run_until(async { stopped = Some(asked.await) }).await;
    spinner.finish_and_clear();
    let report = report?;
    show::result(&show::controls::sweep(&report), &report, json);
    let Some(signal) = stopped else { return Ok(report.exit_code()) };
    show::failure(&signal.failure("the report has what the sweep had done", next), false);
    Ok(signal.exit_code())
}
