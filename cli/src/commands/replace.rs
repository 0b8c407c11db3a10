//! `usher replace`.

use std::sync::atomic::{AtomicBool, Ordering};

use async_trait::async_trait;
use aws_config::SdkConfig;
use serde_json::json;
use usher_shared::execution::Context;
use usher_shared::input::{ReplaceInput, from_value};
use usher_shared::model::{Failure, Stack};
use usher_shared::replace::{Replace, ReplaceHost};
use usher_shared::rollout::{Event, Observer, Operation, RolloutReport};
use usher_shared::store::{DynamoTable, Store};

use super::interrupt::{self, Signal};
use crate::args;
use crate::show::{self, RolloutProgress};

struct Host<'a> {
    config: &'a SdkConfig,
    yes: bool,
    is_confirmed: AtomicBool,
    progress: RolloutProgress,
}

pub(super) async fn run(args: &args::Replace, json: bool) -> Result<u8, Failure> {
    let failed = |failure| RolloutReport::of_failure(Operation::Replace, &args.name, failure);
    Ok(replace(args, json).await.unwrap_or_else(|failure| show::rollout(&failed(failure), json)))
}

async fn replace(args: &args::Replace, json: bool) -> Result<u8, Failure> {
    let input = json!({"name": args.name, "drifted": args.drifted, "grace": args.grace, "dry_run": args.dry_run});
    let request = from_value::<ReplaceInput>(&input)?.into_request()?;
    let config = &args.account.config().await?;
    let host = Host {
        config,
        yes: args.yes,
        is_confirmed: false.into(),
        progress: RolloutProgress::new(),
    };
    let name = args.name.clone();
    interrupt::on_signal(move |signal| {
        show::rollout(
            &RolloutReport::of_failure(Operation::Replace, &name, unwatched(signal)),
            json,
        );
    });
    let (asked, mut stopped) = (interrupt::asked_to_stop(), None);
    let stop = async {
        let signal = *stopped.insert(asked.await);
        if host.is_confirmed.load(Ordering::Relaxed) {
            unwatched(signal)
        } else {
            signal.before_any_change()
        }
    };
    let report = Replace::new(&Context::direct(config), &request, &host).run_until(stop).await;
    host.progress.finish();
    let code = show::rollout(&report, json);
    Ok(stopped.map_or(code, Signal::exit_code))
}

fn unwatched(signal: Signal) -> Failure {
    signal.failure(
        "what Auto Scaling has begun goes on, and nothing judges the new members",
        "Run the same command again, which goes on from there.",
    )
}

impl Observer for Host<'_> {
    fn observe(&self, event: Event<'_>) {
        self.progress.observe(event);
    }
}

#[async_trait]
impl ReplaceHost for Host<'_> {
    async fn confirm(&self) -> Result<(), Failure> {
        if !self.yes {
            super::confirm::ask().await?;
        }
        self.is_confirmed.store(true, Ordering::Relaxed);
        Ok(())
    }

    fn table(&self, stack: &Stack) -> Store {
        Store::new(DynamoTable::new(self.config, stack))
    }
}
