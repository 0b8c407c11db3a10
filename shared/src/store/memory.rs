//! A table that lasts as long as the process, for `--direct` and the demo.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;

use super::{Key, Row, Table};
use crate::aws::AwsError;

#[derive(Clone, Default)]
pub struct MemoryTable(Arc<Mutex<BTreeMap<Key, Row>>>);

impl MemoryTable {
    /// An independent table with the same rows. `clone` would share them.
    pub fn copy(&self) -> Self {
        Self(Arc::new(Mutex::new(self.rows().clone())))
    }

    fn rows(&self) -> MutexGuard<'_, BTreeMap<Key, Row>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[async_trait]
impl Table for MemoryTable {
    async fn get(&self, key: &Key) -> Result<Option<Row>, AwsError> {
        Ok(self.rows().get(key).cloned())
    }

    async fn put(&self, row: &Row, expected: Option<u64>) -> Result<bool, AwsError> {
        let mut rows = self.rows();
        let unchanged = rows.get(&row.key).map(|stored| stored.revision) == expected;
        if unchanged {
            rows.insert(row.key.clone(), row.clone());
        }
        Ok(unchanged)
    }

    async fn take_ticket(&self, first: &Row) -> Result<u64, AwsError> {
        let mut rows = self.rows();
        let revision = rows.get(&first.key).map_or(0, |row| row.revision + 1).max(first.revision);
        rows.insert(first.key.clone(), Row { revision, ..first.clone() });
        Ok(revision - 1)
    }

    async fn query(
        &self,
        partition: &str,
        after: Option<&str>,
        limit: usize,
    ) -> Result<Vec<Row>, AwsError> {
        let rows = self.rows();
        let rest = rows.range(Key::new(partition, after.unwrap_or_default())..).map(|(_, row)| row);
        let rest = rest.take_while(|row| row.key.partition == partition);
        Ok(rest.filter(|row| Some(row.key.sort.as_str()) != after).take(limit).cloned().collect())
    }
}
