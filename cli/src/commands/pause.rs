//! `usher pause` and `usher resume`.

use std::time::SystemTime;

use serde_json::json;
use usher_shared::aws::{Aws, ErrorKind};
use usher_shared::model::{Code, Failure, PauseItem, Report, Time};
use usher_shared::store::{DynamoTable, Store};

use super::interrupt;
use crate::args::{Account, Pause, Resume};
use crate::show;
use crate::show::controls::Paused;

const NO_STACK: &str = "Check --stack and --region. With no stack there is nothing to pause.";
const LOOK_OR_REPEAT: &str = "`usher status` shows what is paused. Running it again is safe.";

pub(super) async fn pause(args: &Pause, json: bool) -> Result<u8, Failure> {
    let (group, now) = (args.group.as_deref().map(str::trim), Time::from(SystemTime::now()));
    let apply = |item: &mut PauseItem| {
        item.pause(group, args.reason.as_deref(), args.lasts.map(|it| now + it), now)
    };
    change(&args.account, (true, group), &apply, args.dry_run, json).await
}

pub(super) async fn resume(args: &Resume, json: bool) -> Result<u8, Failure> {
    let group = args.group.as_deref().map(str::trim);
    change(&args.account, (false, group), &|item| item.resume(group), args.dry_run, json).await
}

async fn change(
    account: &Account,
    (pause, group): (bool, Option<&str>),
    apply: &(dyn Fn(&mut PauseItem) + Sync),
    dry_run: bool,
    json: bool,
) -> Result<u8, Failure> {
    let config = account.config().await?;
    // Refuse a misspelt group, which would pause nothing. If Auto Scaling does not answer, pause
    // anyway: it may be an emergency.
    if let Some(name) = group.filter(|_| pause) {
        match Aws::new(config.clone()).group(name).await {
            Ok(Some(_)) => {}
            Ok(None) => {
                let message = format!("there is no group named {name}");
                return Err(Code::GroupNotFound.because(message, "Check the name and the region."));
            }
            Err(error) => show::warning(&format!("the group's name was not checked ({error})")),
        }
    }
    let now = SystemTime::now().into();
    let store = Store::new(DynamoTable::new(&config, &account.stack));
    if dry_run {
        let mut state = store
            .pauses(now)
            .await
            .map_err(|error| account.failure_advising(&config, error, NO_STACK))?;
        apply(&mut state);
        return Ok(report(&state, true, json));
    }
    let uncertainty =
        format!("the pause may or may not have been {}", if pause { "set" } else { "lifted" });
    let uncertain = |failure: Failure| {
        failure.code.because(format!("{}; {uncertainty}", failure.message), LOOK_OR_REPEAT)
    };
    interrupt::on_signal({
        let uncertainty = uncertainty.clone();
        move |signal| _ = show::failure(&signal.failure(&uncertainty, LOOK_OR_REPEAT), json)
    });
    store.update(&(), now, apply).await.map_err(|error| match error.kind {
        ErrorKind::Unavailable => uncertain(error.into()),
        _ => account.failure_advising(&config, error, NO_STACK),
    })?;

    let state = store.pauses(now).await.map_err(|error| uncertain(error.into()))?;
    let mut wanted = state.clone();
    apply(&mut wanted);
    if wanted != state {
        let found = if pause { "is not there" } else { "is still there" };
        return Err(Code::NotApplied.because(
            format!("the table took the write, but the pause {found} when read back"),
            format!("Someone may have changed it at the same moment. {LOOK_OR_REPEAT}"),
        ));
    }
    Ok(report(&state, false, json))
}

fn report(state: &PauseItem, dry_run: bool, json: bool) -> u8 {
    let paused = Paused::of_item(state);
    let text = Paused::lines(&paused).unwrap_or_else(|| {
        "Nothing is paused. The next sweep repairs what a pause left undone.".into()
    });
    let text = if dry_run { format!("This is a dry run. Afterwards:\n{text}") } else { text };
    show::result(
        &text,
        &json!({"version": Report::VERSION, "dry_run": dry_run, "paused": paused}),
        json,
    );
    0
}
