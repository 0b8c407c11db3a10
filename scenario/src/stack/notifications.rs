//! Keeps the notifications that a function sends.

use async_trait::async_trait;
use serde_json::Value;
use usher_shared::aws::AwsError;
use usher_shared::aws::notifications::Publisher;

use super::LocalStack;

pub(super) struct LocalPublisher<'a> {
    pub stack: &'a LocalStack,
    pub function: &'static str,
}

impl LocalPublisher<'_> {
    fn record(&self, action: &str) {
        self.stack
            .interceptor()
            .recorder()
            .other_calls
            .insert((self.function.into(), action.into()));
    }
}

#[async_trait]
impl Publisher for LocalPublisher<'_> {
    async fn put_event(&self, detail: &str) -> Result<(), AwsError> {
        self.record("events:PutEvents");
        self.stack.state().notifications.push(serde_json::from_str(detail).unwrap_or(Value::Null));
        Ok(())
    }

    async fn publish(&self, _: &str, _: &str) -> Result<(), AwsError> {
        self.record("sns:Publish");
        Ok(())
    }
}
