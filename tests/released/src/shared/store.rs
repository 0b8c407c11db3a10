//! `usher_shared::store`.

use std::fmt::Debug;

use aws_config::SdkConfig;
use usher_shared::aws::AwsError;
use usher_shared::model::{Queue, Stack, Time};
use usher_shared::store::{DynamoTable, Item, Key, MemoryTable, Row, Store, Table, Versioned};

use crate::checks::{fields, implements, sendable};

implements! { dyn Table: Send + Sync }

implements! { DynamoTable: Send + Sync + Table }
const _: fn(&SdkConfig, &Stack) -> DynamoTable = DynamoTable::new;

implements! { MemoryTable: Clone + Default + Send + Sync + Table }
const _: fn(&MemoryTable) -> MemoryTable = MemoryTable::copy;

implements! { Store: Clone + Send + Sync }
const _: fn() -> Store = Store::in_memory;

fn store_new(table: impl Table + 'static) -> Store {
    Store::new(table)
}

async fn store_find<T: Item>(it: &Store, id: &T::Id) -> Result<Option<T>, AwsError> {
    sendable(Store::find::<T>(it, id)).await
}

async fn store_load<T: Item + Default>(it: &Store, id: &T::Id) -> Result<Versioned<T>, AwsError> {
    sendable(Store::load::<T>(it, id)).await
}

async fn store_create<T: Item>(
    it: &Store,
    id: &T::Id,
    item: T,
    now: Time,
) -> Result<bool, AwsError> {
    sendable(Store::create::<T>(it, id, item, now)).await
}

async fn store_update<T, R>(
    it: &Store,
    id: &T::Id,
    now: Time,
    change: impl Fn(&mut T) -> R + Send,
) -> Result<R, AwsError>
where
    T: Item + Default + Clone + PartialEq,
{
    Store::update::<T, R>(it, id, now, change).await
}

async fn store_take_ticket(
    it: &Store,
    queue: Queue,
    lowest: u64,
    now: Time,
) -> Result<u64, AwsError> {
    sendable(Store::take_ticket(it, queue, lowest, now)).await
}

async fn store_page<T: Item>(
    it: &Store,
    partition: &str,
    after: Option<&str>,
    limit: usize,
) -> Result<Vec<(String, T)>, AwsError> {
    sendable(Store::page::<T>(it, partition, after, limit)).await
}

async fn store_all<T: Item>(it: &Store, partition: &str) -> Result<Vec<(String, T)>, AwsError> {
    sendable(Store::all::<T>(it, partition)).await
}

fields! { Versioned<String> { item: String, .. } }
implements! { Versioned<String>: Send + Sync }

fields! { Key { partition: String, sort: String } }
implements! { Key: Clone + Debug + Eq + Ord + PartialEq + PartialOrd + Send + Sync }

fn key_new(partition: impl Into<String>, sort: impl Into<String>) -> Key {
    Key::new(partition, sort)
}

fields! { Row { key: Key, format: u32, revision: u64, body: String, expires: Option<Time> } }
implements! { Row: Clone + Debug + Eq + PartialEq + Send + Sync }
