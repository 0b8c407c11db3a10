//! The operations that Usher needs from a table.

use async_trait::async_trait;

use crate::aws::AwsError;
use crate::model::Time;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    pub partition: String,
    pub sort: String,
}

impl Key {
    pub fn new(partition: impl Into<String>, sort: impl Into<String>) -> Self {
        Self { partition: partition.into(), sort: sort.into() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    pub key: Key,
    pub format: u32,
    pub revision: u64,
    /// JSON.
    pub body: String,
    /// When the table may drop it. DynamoDB can take days to, so nothing may rely on that.
    pub expires: Option<Time>,
}

/// Reads are strongly consistent.
#[async_trait]
pub trait Table: Send + Sync {
    async fn get(&self, key: &Key) -> Result<Option<Row>, AwsError>;

    /// Writes `row` if the stored revision is `expected`, where `None` means no row. Says whether
    /// it did.
    async fn put(&self, row: &Row, expected: Option<u64>) -> Result<bool, AwsError>;

    /// Atomically takes the next number from the counter at `first.key`, whose revision is the
    /// next free number. If the counter is missing or is below `first.revision`, it is set to
    /// `first`, and the number taken is `first.revision - 1`.
    async fn take_ticket(&self, first: &Row) -> Result<u64, AwsError>;

    /// The first `limit` rows of a partition after the sort key `after`, in order.
    async fn query(
        &self,
        partition: &str,
        after: Option<&str>,
        limit: usize,
    ) -> Result<Vec<Row>, AwsError>;
}
