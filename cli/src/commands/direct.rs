//! `--direct`: the same steps, in this process, with the caller's credentials.

use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;
use aws_config::SdkConfig;
use serde_json::Value;
use usher_shared::execution::{
    Context, Function, Host, State, StepInput, StepOutput, invoke, run_locally,
};
use usher_shared::model::{Report, Workflow};

use super::interrupt::{self, Signal};
use crate::show::{self, Progress};

struct DirectHost {
    cx: Context,
    workflow: Workflow,
    subject: String,
    progress: Progress,
    latest: Mutex<Option<State>>,
    /// Locked during a step, so that a signal is not handled between a write and its record.
    stepping: tokio::sync::Mutex<()>,
}

#[async_trait]
impl Host for DirectHost {
    async fn invoke(&self, function: Function, input: StepInput) -> Result<StepOutput, String> {
        let _stepping = self.stepping.lock().await;
        let output = invoke(&self.cx, function.handler(), input).await;
        self.progress.update(&output);
        *self.latest.lock().unwrap_or_else(PoisonError::into_inner) = Some(output.state.clone());
        Ok(output)
    }
}

impl DirectHost {
    fn report_interruption(&self, signal: Signal, in_a_step: bool, json: bool) {
        self.progress.finish();
        let latest = self.latest.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let mut state =
            String::from("with --direct nothing goes on in the background, and nothing is undone");
        // The first step only reads.
        if in_a_step && latest.is_some() {
            state += "; a call was under way, so the last step may have made changes that are not listed";
        }
        let failure = signal.failure(&state, "Run the same command again to finish.");
        let report = match latest {
            Some(mut latest) => {
                latest.execution.fail(failure);
                latest.report()
            }
            None => Report::of_failure(self.workflow, &self.subject, signal.before_any_change()),
        };
        show::report(&report, json);
    }
}

pub(super) async fn run(
    config: &SdkConfig,
    workflow: Workflow,
    subject: &str,
    input: &Value,
    json: bool,
) -> u8 {
    let host = Arc::new(DirectHost {
        cx: Context::direct(config),
        workflow,
        subject: subject.into(),
        progress: Progress::new(),
        latest: Mutex::default(),
        stepping: Default::default(),
    });
    interrupt::on_signal({
        let host = host.clone();
        move |signal| host.report_interruption(signal, true, json)
    });
    let asked = interrupt::asked_to_stop();
    let interruption = async { (asked.await, host.stepping.lock().await) };
    let execution = format!("direct-{}", fastrand::u32(..));
    tokio::select! {
        report = run_locally(&*host, workflow, &execution, input) => {
            host.progress.finish();
            show::report(&report, json)
        }
        (signal, _) = interruption => {
            host.report_interruption(signal, false, json);
            signal.exit_code()
        }
    }
}
