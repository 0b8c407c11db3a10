//! Sends notifications to EventBridge and to SNS.

use async_trait::async_trait;
use aws_config::SdkConfig;
use aws_sdk_eventbridge::types::PutEventsRequestEntry;
use aws_sdk_sns::types::MessageAttributeValue;

use super::{AwsError, Calling, ErrorKind, text};

pub(crate) const EVENT_SOURCE: &str = "usher";
pub(crate) const EVENT_TYPE: &str = "Usher Notification";

/// Where notifications go. A scenario keeps them instead.
#[async_trait]
pub trait Publisher: Send + Sync {
    /// `detail` is JSON.
    async fn put_event(&self, detail: &str) -> Result<(), AwsError>;

    async fn publish(&self, subject: &str, message: &str) -> Result<(), AwsError>;
}

/// The default event bus, and a topic.
pub(crate) struct BusAndTopic {
    pub config: SdkConfig,
    pub topic: String,
}

#[async_trait]
impl Publisher for BusAndTopic {
    async fn put_event(&self, detail: &str) -> Result<(), AwsError> {
        const ACTION: &str = "events:PutEvents";
        let entry = PutEventsRequestEntry::builder()
            .source(EVENT_SOURCE)
            .detail_type(EVENT_TYPE)
            .detail(detail);
        let answer = aws_sdk_eventbridge::Client::new(&self.config)
            .put_events()
            .entries(entry.build())
            .send()
            .await;
        // The call succeeds even if it refuses the entry.
        match answer.calling(ACTION)?.entries().iter().find(|it| it.error_code().is_some()) {
            None => Ok(()),
            Some(refused) => Err(AwsError {
                action: ACTION,
                kind: ErrorKind::Rejected,
                code: text(refused.error_code()),
                message: text(refused.error_message()),
            }),
        }
    }

    async fn publish(&self, subject: &str, message: &str) -> Result<(), AwsError> {
        // So that a subscription's filter policy can tell these from the alarms.
        let source =
            MessageAttributeValue::builder().data_type("String").string_value(EVENT_SOURCE).build();
        let call = aws_sdk_sns::Client::new(&self.config)
            .publish()
            .topic_arn(&self.topic)
            .subject(subject)
            .message(message);
        let attributes = source.ok().map(|it| [("source".to_owned(), it)].into());
        call.set_message_attributes(attributes).send().await.calling("sns:Publish").map(drop)
    }
}
