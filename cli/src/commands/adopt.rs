//! `usher adopt`.

use std::sync::atomic::{AtomicBool, Ordering};

use async_trait::async_trait;
use serde_json::json;
use usher_shared::adopt::{Adopt, AdoptHost, AdoptReport, Goal, Language};
use usher_shared::model::{Failure, Report};

use super::interrupt::{self, Signal};
use crate::{args, show};

struct Host {
    yes: bool,
    has_shown_plan: AtomicBool,
}

pub(super) async fn run(args: &args::Adopt, json: bool) -> Result<u8, Failure> {
    let diagnosis = args.account.diagnosis().await?;
    let goal = match (args.enforce, args.undo) {
        (true, _) => Goal::Enforce,
        (_, true) => Goal::Undo,
        _ => Goal::Observe,
    };
    let adopt = Adopt::new(&diagnosis, &args.groups, &args.balancer, goal);
    if let Some(language) = args.print {
        return print(&adopt, language, json).await;
    }
    let host = Host { yes: args.yes, has_shown_plan: false.into() };
    let unfinished = |signal: Signal| {
        signal.failure(
            "some of the plan may have been carried out",
            "Run this again, which goes on from there.",
        )
    };
    interrupt::on_signal(move |signal| _ = show::failure(&unfinished(signal), json));
    let (asked, mut stopped) = (interrupt::asked_to_stop(), None);
    let stop = async {
        stopped
            .insert(asked.await)
            .failure("the report says what was done", "Run this again, which goes on from there.")
    };
    let report = adopt.run_until((!args.dry_run).then_some(&host as _), stop).await;
    match &report.error {
        Some(error)
            if !json
                && !report.changed
                && report.groups.iter().all(|it| it.in_the_way.is_empty()) =>
        {
            _ = show::failure(error, false)
        }
        _ => {
            let plan = if host.has_shown_plan.into_inner() {
                String::new()
            } else {
                show::adoption::plan(&report) + "\n\n"
            };
            let result = show::adoption::result(&report, &args.account.flags_with_stack());
            show::result((plan + &result).trim_start(), &report, json);
        }
    }
    Ok(stopped.map_or(report.exit_code(), Signal::exit_code))
}

async fn print(adopt: &Adopt<'_>, language: args::Language, json: bool) -> Result<u8, Failure> {
    let language = match language {
        args::Language::Terraform => Language::Terraform,
        args::Language::Cloudformation => Language::CloudFormation,
    };
    let (text, warnings) = adopt.print(language).await?;
    if json {
        show::json(&json!({"version": Report::VERSION, "text": text, "warnings": warnings}));
    } else {
        warnings.iter().for_each(|it| show::warning(&it.message));
        show::verbatim(text);
    }
    Ok(0)
}

#[async_trait]
impl AdoptHost for Host {
    async fn confirm(&self, plan: &AdoptReport) -> Result<(), Failure> {
        show::aside(&(show::adoption::plan(plan) + "\n"));
        self.has_shown_plan.store(true, Ordering::Relaxed);
        if self.yes { Ok(()) } else { super::confirm::ask().await }
    }
}
