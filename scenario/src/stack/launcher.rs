//! Simulates StartExecution for one function.

use async_trait::async_trait;
use serde_json::Value;
use usher_shared::aws::executions::Launcher;
use usher_shared::aws::{AwsError, ErrorKind};
use usher_shared::model::Workflow;

use super::LocalStack;
use super::platform::delay;
use crate::playback::StartedBy;

pub(crate) struct LocalLauncher<'a> {
    pub stack: &'a LocalStack,
    pub function: &'static str,
}

#[async_trait]
impl Launcher for LocalLauncher<'_> {
    async fn start(
        &self,
        workflow: Workflow,
        name: &str,
        input: &Value,
    ) -> Result<Option<String>, AwsError> {
        self.stack
            .interceptor()
            .recorder()
            .other_calls
            .insert((self.function.into(), "states:StartExecution".into()));
        let refusal = |kind, code: &str, message: &str| {
            let (code, message) = (code.into(), message.into());
            Err(AwsError { action: "states:StartExecution", kind, code, message })
        };
        let platform = self.stack.interceptor().platform();
        delay(platform.call_time).await;
        if self.stack.state().starts_denied {
            let message = "the role has no such permission";
            return refusal(ErrorKind::Denied, "AccessDeniedException", message);
        }
        if !platform.starts.admits() {
            return refusal(ErrorKind::Throttled, "ThrottlingException", "Rate exceeded");
        }
        platform.starts.charge(1);
        let name =
            &if self.stack.state().replaying { format!("{name}-again") } else { name.into() };
        let new = self.stack.state().names.insert((workflow, name.into()));
        let by = if self.function == "sweep" { StartedBy::Sweep } else { StartedBy::Event };
        Ok(new.then(|| self.stack.execute(workflow, name, input, by)))
    }
}
