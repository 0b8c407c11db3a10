use std::sync::Mutex;

use async_trait::async_trait;
use serde_json::{Value, json};
use usher_shared::aws::AwsError;
use usher_shared::aws::executions::Launcher;
use usher_shared::intake::{Handled, Intake};
use usher_shared::model::{Stack, Workflow};

use crate::{INSTANCE, account};

/// Notes what it is asked to start.
#[derive(Default)]
struct Started(Mutex<Vec<(Workflow, Value)>>);

#[async_trait]
impl Launcher for Started {
    async fn start(
        &self,
        workflow: Workflow,
        _: &str,
        input: &Value,
    ) -> Result<Option<String>, AwsError> {
        self.0.lock().expect("no panic").push((workflow, input.clone()));
        Ok(Some("ours".into()))
    }
}

#[tokio::test(start_paused = true)]
async fn an_event_reaches_a_launcher_of_its_own() {
    let ((_, cx), started) = (account(), Started::default());
    let intake =
        Intake { stack: &Stack::default(), aws: &cx.aws, store: &cx.store, launcher: &started };
    let event = json!({
        "detail-type": "EC2 Instance-terminate Lifecycle Action",
        "source": "aws.autoscaling",
        "detail": {
            "LifecycleActionToken": "70ce0000-0000-4000-8000-000000000002",
            "AutoScalingGroupName": "web",
            "LifecycleHookName": "usher-terminate",
            "EC2InstanceId": INSTANCE,
            "LifecycleTransition": "autoscaling:EC2_INSTANCE_TERMINATING",
        },
    });
    let receipt = intake.receive(&event).await.expect("a valid event");
    let handled = Handled::Started { workflow: Workflow::Terminate, execution: "ours".into() };
    assert_eq!(receipt.events, [handled]);
    let started = started.0.into_inner().expect("no panic");
    assert_eq!(started.len(), 1);
    assert_eq!(started[0].1["instance_id"], INSTANCE);
}
