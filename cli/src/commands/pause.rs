//! `usher pause` and `usher resume`.

use std::time::SystemTime;

use serde_json::json;
use usher_shared::aws::{Aws, ErrorKind};
use usher_shared::model::{Code, Failure, Pauses, Report};
use usher_shared::store::{DynamoTable, Store};

use super::interrupt;
use crate::args::Pause;
use crate::show;
use crate::show::controls::{Paused, pauses};

const LOOK_OR_REPEAT: &str = "`usher status` shows what is paused. Running it again is safe.";

pub(super) async fn run(args: &Pause, pause: bool, json: bool) -> Result<u8, Failure> {
    let (account, group) = (&args.account, args.group.as_deref().map(str::trim));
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
    let apply = |pauses: &mut Pauses| match pause {
        true => pauses.pause(group, now),
        false => pauses.resume(group),
    };
    let uncertainty =
        format!("the pause may or may not have been {}", if pause { "set" } else { "lifted" });
    let uncertain = |failure: Failure| {
        failure.code.because(format!("{}; {uncertainty}", failure.message), LOOK_OR_REPEAT)
    };
    interrupt::on_signal({
        let uncertainty = uncertainty.clone();
        move |signal| _ = show::failure(&signal.failure(&uncertainty, LOOK_OR_REPEAT), json)
    });
    let store = Store::new(DynamoTable::new(&config, &account.stack));
    store.update(&(), now, apply).await.map_err(|error| match error.kind {
        ErrorKind::Unavailable => uncertain(error.into()),
        _ => account.failure(&config, error),
    })?;

    let state = store.load::<Pauses>(&()).await.map_err(|error| uncertain(error.into()))?.item;
    let mut wanted = state.clone();
    apply(&mut wanted);
    if wanted != state {
        let found = if pause { "is not there" } else { "is still there" };
        return Err(Code::NotApplied.because(
            format!("the table took the write, but the pause {found} when read back"),
            format!("Someone may have changed it at the same moment. {LOOK_OR_REPEAT}"),
        ));
    }
    let text = pauses(&state).unwrap_or_else(|| {
        "Nothing is paused. The next sweep repairs what a pause left undone.".into()
    });
    show::result(&text, &json!({"version": Report::VERSION, "paused": Paused::of(&state)}), json);
    Ok(0)
}
