//! Released names of `store`.

use crate::aws::AwsError;
use crate::model::{Queue, Time};
use crate::store::Store;

#[doc(hidden)]
impl Store {
    pub async fn take_ticket(&self, queue: Queue, lowest: u64, now: Time) -> Result<u64, AwsError> {
        self.take_slot(queue, lowest, now).await
    }
}
