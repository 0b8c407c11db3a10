//! `usher status`. Without `--all` it reads only the table, so it works while the functions are broken.

use std::time::{Duration, Instant, SystemTime};

use usher_shared::model::{Class, Failure, InstanceRecord, RollRecord};
use usher_shared::store::{DynamoTable, Store};

use super::interrupt;
use crate::args::{self, Account};
use crate::show;
use crate::show::records::Status;

const WATCH_INTERVAL: Duration = Duration::from_secs(10);

pub(super) async fn run(args: &args::Status, json: bool) -> Result<u8, Failure> {
    match (args.watch, args.all) {
        (true, _) if json => {
            return Err(Failure::invalid(
                "--watch: cannot be used with --json, which prints one document",
            ));
        }
        (true, _) => return watch(args).await,
        (false, true) => {
            let (diagnosis, progress) =
                (args.account.diagnosis_of_many().await?, show::GroupProgress::start("reading"));
            let fleet = diagnosis.fleet(&|done, total| progress.update(done, total)).await;
            drop(progress);
            show::either(json, &fleet?, show::fleet);
        }
        (false, false) => show::either(json, &of_table(&args.account).await?, Status::render),
    }
    Ok(0)
}

async fn of_table(account: &Account) -> Result<Status, Failure> {
    let (config, now) = (account.config().await?, SystemTime::now().into());
    let store = Store::new(DynamoTable::new(&config, &account.stack));
    let next = "Check --stack and --region. `usher status --all` needs no stack.";
    let records = store
        .all(InstanceRecord::PARTITION)
        .await
        .map_err(|error| account.failure_advising(&config, error, next))?;
    let status =
        Status::of_items(&records, now).with_rolls(&store.all(RollRecord::PARTITION).await?, now);
    Ok(status.with_pauses(&store.pauses(now).await?))
}

async fn watch(args: &args::Status) -> Result<u8, Failure> {
    // One for every pass, so that the passes together keep to the rate limits.
    let (diagnosis, mut screen) =
        (args.account.diagnosis_of_many().await?, show::Screen::default());
    let passes = async {
        loop {
            let (began, progress) =
                (Instant::now(), screen.is_empty().then(|| show::GroupProgress::start("reading")));
            let text = match args.all {
                true => diagnosis
                    .fleet(&|done, total| progress.iter().for_each(|it| it.update(done, total)))
                    .await
                    .map(|it| show::fleet(&it)),
                false => of_table(&args.account).await.map(|it| it.render()),
            };
            drop(progress);
            match text {
                Ok(text) => screen.show(text),
                // An outage of AWS's is when someone watches, so that must not end it.
                Err(failure) if failure.code.class() == Class::Aws && !screen.is_empty() => {
                    screen.show(failure.to_string())
                }
                Err(failure) => return Err(failure),
            }
            if show::nobody_reads() {
                return Ok(0);
            }
            // A large account is read half of the time at most.
            tokio::time::sleep(WATCH_INTERVAL.max(began.elapsed())).await;
        }
    };
    tokio::select! {
        ended = passes => ended,
        _ = interrupt::asked_to_stop() => Ok(0),
    }
}
