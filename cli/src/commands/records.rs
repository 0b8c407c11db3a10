//! `usher status` and `usher history`. They read only the table, so they work while the functions
//! are broken.

use std::time::SystemTime;

use usher_shared::model::{
    Failure, HistoryEntry, InstanceItem, InstanceRecord, Pauses, RollRecord,
};
use usher_shared::store::{DynamoTable, Store};

use crate::args::{self, Account};
use crate::show;
use crate::show::records::{History, Status};

pub(super) async fn status(account: &Account, json: bool) -> Result<u8, Failure> {
    let config = account.config().await?;
    let store = Store::new(DynamoTable::new(&config, &account.stack));
    let records = store
        .all(InstanceRecord::PARTITION)
        .await
        .map_err(|error| account.failure(&config, error))?;
    let now = SystemTime::now().into();
    let status = Status::of_items(&records, now)
        .with_rolls(&store.all(RollRecord::PARTITION).await?, now)
        .with(&store.load::<Pauses>(&()).await?.item);
    if json {
        show::json(&status)
    } else {
        show::out(status.render())
    }
    Ok(0)
}

pub(super) async fn history(args: &args::History, json: bool) -> Result<u8, Failure> {
    let (account, id) = (&args.account, &args.instance);
    let config = account.config().await?;
    let store = Store::new(DynamoTable::new(&config, &account.stack));
    let failure = |error| account.failure(&config, error);
    let entries = store.all(&HistoryEntry::partition(id)).await.map_err(failure)?;
    let record = store.load::<InstanceItem>(id).await.map_err(failure)?.item;
    let history = History::of_item(id, entries, record, SystemTime::now().into());
    if json {
        show::json(&history)
    } else {
        show::out(history.render())
    }
    Ok(0)
}
