use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use usher_shared::aws::AwsError;
use usher_shared::model::{Span, Time};
use usher_shared::store::{Item, Key, MemoryTable, Row, Store, Table};

/// Keeps a copy of each row that is put.
struct Logged(MemoryTable, Arc<Mutex<Vec<Row>>>);

#[async_trait]
impl Table for Logged {
    async fn get(&self, key: &Key) -> Result<Option<Row>, AwsError> {
        self.0.get(key).await
    }

    async fn put(&self, row: &Row, expected: Option<u64>) -> Result<bool, AwsError> {
        self.1.lock().expect("no panic").push(row.clone());
        self.0.put(row, expected).await
    }

    async fn take_ticket(&self, first: &Row) -> Result<u64, AwsError> {
        self.0.take_ticket(first).await
    }

    async fn query(
        &self,
        partition: &str,
        after: Option<&str>,
        limit: usize,
    ) -> Result<Vec<Row>, AwsError> {
        self.0.query(partition, after, limit).await
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Counter(u32);

impl Item for Counter {
    type Id = str;

    fn key(id: &str) -> Key {
        Key::new("counter", id)
    }

    fn lifetime(&self) -> Option<Span> {
        Some(Span(60))
    }
}

#[tokio::test]
async fn an_item_of_its_own_is_kept_in_a_table_of_its_own() {
    let rows = Arc::default();
    let store = Store::new(Logged(MemoryTable::default(), Arc::clone(&rows)));
    let now = Time(1000);
    assert!(store.create("visits", Counter(1), now).await.expect("a table"));
    store.update("visits", now, |it: &mut Counter| it.0 += 1).await.expect("a table");

    assert_eq!(store.all("counter").await.expect("a table"), [("visits".into(), Counter(2))]);
    let row = Row {
        key: Key::new("counter", "visits"),
        format: 1,
        revision: 2,
        body: "2".into(),
        expires: Some(Time(1060)),
    };
    assert_eq!(rows.lock().expect("no panic").last(), Some(&row));
}
