//! `usher history`. For an instance it reads only the table.

use std::time::SystemTime;

use usher_shared::model::{Failure, HistoryEntry, InstanceId, InstanceItem, Span, Time};
use usher_shared::store::{DynamoTable, Store};

use crate::show::records::History;
use crate::{args, show};

pub(super) async fn run(args: &args::History, json: bool) -> Result<u8, Failure> {
    match args.name.parse::<InstanceId>() {
        Ok(id) => {
            show::either(json, &of_instance(args, &id).await?, History::render);
            Ok(0)
        }
        Err(_) => {
            let diagnosis = args.account.diagnosis().await?;
            let timeline =
                diagnosis.timeline(&args.name, args.since.unwrap_or(Span::hours(24))).await?;
            show::either(json, &timeline, show::group_history);
            Ok(u8::from(!timeline.findings.is_empty()))
        }
    }
}

async fn of_instance(args: &args::History, id: &InstanceId) -> Result<History, Failure> {
    let (account, now) = (&args.account, Time::from(SystemTime::now()));
    let config = account.config().await?;
    let store = Store::new(DynamoTable::new(&config, &account.stack));
    let next = "Check --stack and --region. `usher history GROUP` needs no stack.";
    let failure = |error| account.failure_advising(&config, error, next);
    let mut entries =
        store.all::<HistoryEntry>(&HistoryEntry::partition(id)).await.map_err(failure)?;
    entries.retain(|(_, entry)| args.since.is_none_or(|since| now - entry.ended <= since));
    let record = store.load::<InstanceItem>(id).await.map_err(failure)?.item;
    Ok(History::of_item(id, entries, record, now))
}
