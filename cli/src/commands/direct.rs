//! `--direct`: the same steps, in this process, with the caller's credentials.

use std::sync::{Mutex, PoisonError};

use async_trait::async_trait;
use aws_config::SdkConfig;
use serde_json::Value;
use usher_shared::model::{Code, Report, Workflow};
use usher_shared::run::Run;
use usher_shared::steps::Context;
use usher_shared::workflow::{Function, Host, StepInput, StepOutput, invoke, run_locally};

use super::INTERRUPTED;
use crate::show::{self, Progress};

struct Here {
    cx: Context,
    progress: Progress,
    latest: Mutex<Option<Run>>,
    /// Held during a step, so that Ctrl-C never comes between a write and the record of it.
    stepping: tokio::sync::Mutex<()>,
}

#[async_trait]
impl Host for Here {
    async fn invoke(&self, function: Function, input: StepInput) -> Result<StepOutput, String> {
        let _stepping = self.stepping.lock().await;
        let output = invoke(&self.cx, function.step(), input).await;
        self.progress.update(&output);
        *self.latest.lock().unwrap_or_else(PoisonError::into_inner) = Some(output.run.clone());
        Ok(output)
    }
}

pub(super) async fn run(
    config: &SdkConfig,
    workflow: Workflow,
    subject: &str,
    input: &Value,
    json: bool,
) -> u8 {
    let here = Here {
        cx: Context::direct(config),
        progress: Progress::new(),
        latest: Mutex::default(),
        stepping: Default::default(),
    };
    let interruption = async {
        super::follow::ctrl_c().await;
        here.stepping.lock().await
    };
    let execution = format!("direct-{}", fastrand::u32(..));
    let finished = tokio::select! {
        report = run_locally(&here, workflow, &execution, input) => Some(report),
        _ = interruption => None,
    };
    here.progress.finish();
    if let Some(report) = finished {
        return show::report(&report, json);
    }
    let failure = Code::Interrupted.because(
        "stopped by Ctrl-C; with --direct nothing goes on in the background, and nothing is undone",
        "Run the same command again to finish.",
    );
    let latest = here.latest.lock().unwrap_or_else(PoisonError::into_inner).take();
    let report = match latest {
        Some(mut run) => {
            run.fail(failure);
            run.report()
        }
        None => Report::of_failure(workflow, subject, failure),
    };
    show::report(&report, json);
    INTERRUPTED
}
