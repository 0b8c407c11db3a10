//! What must outlive an execution, as typed items over one table.

mod dynamo;
mod items;
mod memory;
mod table;

use std::sync::Arc;

pub use dynamo::DynamoTable;
pub use items::Item;
pub use memory::MemoryTable;
pub use table::{Key, Row, Table};

use crate::aws::{AwsError, ErrorKind};
use crate::model::{BatchId, BatchRequest, Queue, Span, Time};

/// The newest format that this version writes and reads. Adding a field does not change it.
const FORMAT: u32 = 1;

#[derive(Clone)]
pub struct Store(Arc<dyn Table>);

/// An item as it was read, and the revision that a write must still find.
pub struct Versioned<T> {
    pub item: T,
    revision: Option<u64>,
}

impl<T> Versioned<T> {
    /// An item that [`Store::save`] will create.
    pub(crate) fn new(item: T) -> Self {
        Self { item, revision: None }
    }

    /// The item as [`Store::save`] left it, ready to be saved again.
    pub(crate) fn saved(self) -> Self {
        Self { revision: Some(self.next_revision()), ..self }
    }

    fn next_revision(&self) -> u64 {
        self.revision.map_or(1, |revision| revision + 1)
    }
}

impl Store {
    pub fn new(table: impl Table + 'static) -> Self {
        Self(Arc::new(table))
    }

    pub fn in_memory() -> Self {
        Self::new(MemoryTable::default())
    }

    pub async fn find<T: Item>(&self, id: &T::Id) -> Result<Option<T>, AwsError> {
        self.0.get(&T::key(id)).await?.as_ref().map(decode).transpose()
    }

    /// The item, or an empty one that [`Store::save`] will create.
    pub async fn load<T: Item + Default>(&self, id: &T::Id) -> Result<Versioned<T>, AwsError> {
        let row = self.0.get(&T::key(id)).await?;
        Ok(Versioned {
            item: row.as_ref().map(decode).transpose()?.unwrap_or_default(),
            revision: row.map(|row| row.revision),
        })
    }

    /// Writes the item unless someone else has since it was loaded. Says whether it did.
    pub(crate) async fn save<T: Item>(
        &self,
        id: &T::Id,
        loaded: &Versioned<T>,
        now: Time,
    ) -> Result<bool, AwsError> {
        let row = Row {
            key: T::key(id),
            format: FORMAT,
            revision: loaded.next_revision(),
            body: serde_json::to_string(&loaded.item)
                .map_err(|cause| unusable(&T::key(id), &cause))?,
            expires: loaded.item.lifetime().map(|lifetime| now + lifetime),
        };
        self.0.put(&row, loaded.revision).await
    }

    /// Writes the item unless one is there. Says whether it did.
    pub async fn create<T: Item>(&self, id: &T::Id, item: T, now: Time) -> Result<bool, AwsError> {
        self.save(id, &Versioned::new(item), now).await
    }

    /// Applies `change` atomically, and writes only if it changed something. It may be applied
    /// again to its own result, when the reply to a write is lost.
    pub async fn update<T, R>(
        &self,
        id: &T::Id,
        now: Time,
        change: impl Fn(&mut T) -> R + Send,
    ) -> Result<R, AwsError>
    where
        T: Item + Default + Clone + PartialEq,
    {
        for _ in 0..5 {
            let mut loaded = self.load::<T>(id).await?;
            let before = loaded.item.clone();
            let result = change(&mut loaded.item);
            if loaded.item == before || self.save(id, &loaded, now).await? {
                return Ok(result);
            }
        }
        Err(contended())
    }

    /// Takes the queue's next slot, or slot `lowest` if that is later.
    pub async fn take_slot(&self, queue: Queue, lowest: u64, now: Time) -> Result<u64, AwsError> {
        self.take_number(queue.name(), lowest, now).await
    }

    /// Takes the counter's next number, or `lowest` if that is higher.
    pub(crate) async fn take_number(
        &self,
        counter: &str,
        lowest: u64,
        now: Time,
    ) -> Result<u64, AwsError> {
        self.0.take_ticket(&counter_row(counter, lowest + 1, now)).await
    }

    /// The first number that nobody has taken.
    pub(crate) async fn next_number(&self, counter: &str) -> Result<u64, AwsError> {
        Ok(self.0.get(&items::counter(counter)).await?.map_or(0, |row| row.revision))
    }

    /// Makes the counter go on from `to`, if its next number is still `from`. Says whether it did.
    pub(crate) async fn skip_numbers(
        &self,
        counter: &str,
        from: u64,
        to: u64,
        now: Time,
    ) -> Result<bool, AwsError> {
        self.0.put(&counter_row(counter, to, now), Some(from)).await
    }

    /// Each with its position. One that another release wrote in another form is left out.
    pub(crate) async fn batch_requests<T>(&self, batch: &BatchId) -> Result<Vec<(u64, T)>, AwsError>
    where
        BatchRequest<T>: Item,
    {
        let rows = self.0.query(&batch.partition(), None, usize::MAX).await?;
        let read = |row: &Row| {
            Some((row.key.sort.parse().ok()?, decode::<BatchRequest<T>>(row).ok()?.request))
        };
        Ok(rows.iter().filter_map(read).collect())
    }

    /// The pauses that are in force.
    pub async fn pauses(&self, now: Time) -> Result<crate::model::PauseItem, AwsError> {
        Ok(self.load::<crate::model::PauseItem>(&()).await?.item.at(now))
    }

    /// Up to `limit` items of a partition whose ids come after `after`, with those ids.
    pub async fn page<T: Item>(
        &self,
        partition: &str,
        after: Option<&str>,
        limit: usize,
    ) -> Result<Vec<(String, T)>, AwsError> {
        let rows = self.0.query(partition, after, limit).await?;
        rows.iter().map(|row| Ok((row.key.sort.clone(), decode(row)?))).collect()
    }

    /// As [`Store::page`], with a result for each item, so that one that cannot be read does not
    /// hide the rest.
    pub(crate) async fn page_of_results<T: Item>(
        &self,
        partition: &str,
        after: Option<&str>,
        limit: usize,
    ) -> Result<Vec<(String, Result<T, AwsError>)>, AwsError> {
        let rows = self.0.query(partition, after, limit).await?;
        Ok(rows.iter().map(|row| (row.key.sort.clone(), decode(row))).collect())
    }

    pub async fn all<T: Item>(&self, partition: &str) -> Result<Vec<(String, T)>, AwsError> {
        self.page(partition, None, usize::MAX).await
    }
}

fn counter_row(name: &str, next: u64, now: Time) -> Row {
    let expires = Some(now + Span::days(7));
    Row { key: items::counter(name), format: FORMAT, revision: next, body: "{}".into(), expires }
}

/// The error after repeated write conflicts. It counts as throttling, so that callers wait and retry.
pub(crate) fn contended() -> AwsError {
    AwsError {
        action: "dynamodb:PutItem",
        kind: ErrorKind::Throttled,
        code: "ConditionalCheckFailedException".into(),
        message: "other executions kept changing the item".into(),
    }
}

impl AwsError {
    /// Whether an update of an item gave up because other executions kept changing it.
    pub(crate) fn is_contended(&self) -> bool {
        *self == contended()
    }
}

fn decode<T: Item>(row: &Row) -> Result<T, AwsError> {
    if row.format > FORMAT {
        return Err(unusable(&row.key, &format!("format {} is from a newer Usher", row.format)));
    }
    serde_json::from_str(&row.body).map_err(|cause| unusable(&row.key, &cause))
}

fn unusable(key: &Key, cause: &dyn std::fmt::Display) -> AwsError {
    AwsError {
        action: "dynamodb:GetItem",
        kind: ErrorKind::Rejected,
        code: "unreadable item".into(),
        message: format!("{} / {}: {cause}", key.partition, key.sort),
    }
}
