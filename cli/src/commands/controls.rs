//! `usher sweep`, `usher pause` and `usher resume`.

use std::time::SystemTime;

use serde_json::json;
use usher_shared::aws::Aws;
use usher_shared::aws::executions::StateMachines;
use usher_shared::model::{Failure, Feature, Pauses, Report};
use usher_shared::steps::Context;
use usher_shared::store::{DynamoTable, Store};
use usher_shared::sweep::Sweep;

use crate::args::{self, Switch};
use crate::show;
use crate::show::controls::{pauses, sweep as swept};

pub(super) async fn sweep(args: &args::Sweep, json: bool) -> Result<u8, Failure> {
    let (account, stack) = (&args.account, &args.account.stack);
    let config = account.config().await?;
    // The caller's own permissions decide what may be deleted.
    let cx = Context {
        aws: Aws::new(config.clone()),
        ..Context::deployed(&config, stack.clone(), Feature::ALL.into())
    };
    cx.store.find::<Pauses>(&()).await.map_err(|error| account.failure(&config, error))?;
    let launcher = &StateMachines::of_caller(&config, stack).await?;
    let report =
        Sweep { cx: &cx, stack, launcher, dry_run: args.dry_run, time_limit: None }.run().await?;
    if json {
        show::json(&report)
    } else {
        show::out(swept(&report))
    }
    Ok(report.exit_code())
}

pub(super) async fn switch(args: &Switch, pause: bool, json: bool) -> Result<u8, Failure> {
    let (account, group) = (&args.account, args.group.as_deref().map(str::trim));
    let config = account.config().await?;
    // A misspelt name must not pass for a pause. If Auto Scaling cannot say, the pause matters more.
    if let Some(name) = group.filter(|_| pause)
        && let Ok(None) = Aws::new(config.clone()).group(name).await
    {
        return Err(usher_shared::model::Code::GroupNotFound
            .because(format!("there is no group named {name}"), "Check the name and the region."));
    }
    let now = SystemTime::now().into();
    let flip = |pauses: &mut Pauses| {
        if pause {
            pauses.pause(group, now)
        } else {
            pauses.resume(group)
        }
        pauses.clone()
    };
    let store = Store::new(DynamoTable::new(&config, &account.stack));
    let state =
        store.update(&(), now, flip).await.map_err(|error| account.failure(&config, error))?;
    if json {
        show::json(
            &json!({"version": Report::VERSION, "paused": show::controls::Paused::of(&state)}),
        );
    } else {
        show::out(pauses(&state).unwrap_or_else(|| {
            "Nothing is paused. The next sweep repairs what a pause left undone.".into()
        }));
    }
    Ok(0)
}
