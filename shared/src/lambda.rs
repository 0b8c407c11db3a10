//! The Lambda boundary: settings, JSON logs, and errors with stable names.

use std::process::ExitCode;

use aws_config::SdkConfig;
use lambda_runtime::{Diagnostic, LambdaEvent, service_fn};
use serde::Serialize;
use serde_json::Value;

use crate::aws::executions::StateMachines;
use crate::aws::{Aws, config_loader};
use crate::input::from_value;
use crate::intake::Intake;
use crate::model::{Failure, Feature, Stack};
use crate::steps::{Context, Step};
use crate::store::{DynamoTable, Store};
use crate::workflow::invoke;

/// The `main` of a function that a state machine invokes.
pub fn serve_step(step: &'static dyn Step) -> ExitCode {
    serve(|config, stack| {
        let allowed = |feature: &Feature| {
            std::env::var(feature.variable()).is_ok_and(|value| value == "true")
        };
        let cx =
            Context::deployed(config, stack, Feature::ALL.into_iter().filter(allowed).collect());
        async move |event: LambdaEvent<Value>| {
            Ok(invoke(&cx, step, from_value(&event.payload)?).await)
        }
    })
}

/// The `main` of a function that receives events.
pub fn serve_events() -> ExitCode {
    serve(|config, stack| {
        let store = Store::new(DynamoTable::new(config, &stack));
        // These functions have no state machine to wait for them, so the SDK retries.
        let (aws, config) = (Aws::new(config.clone()), config.clone());
        let machines = std::sync::OnceLock::new();
        async move |event: LambdaEvent<Value>| {
            let launcher = machines.get_or_init(|| {
                StateMachines::new(&config, &stack, &event.context.invoked_function_arn)
            });
            Intake { stack: &stack, aws: &aws, store: &store, launcher }
                .receive(&event.payload)
                .await
        }
    })
}

fn serve<H, T>(set_up: impl FnOnce(&SdkConfig, Stack) -> H) -> ExitCode
where
    H: AsyncFn(LambdaEvent<Value>) -> Result<T, Failure>,
    T: Serialize,
{
    tracing_subscriber::fmt()
        .json()
        .flatten_event(true)
        .with_current_span(false)
        .with_span_list(false)
        .with_target(false)
        .init();
    let served = async {
        let stack = match std::env::var("USHER_STACK") {
            Ok(name) => name.parse().map_err(|cause| format!("USHER_STACK: {cause}"))?,
            Err(_) => Stack::default(),
        };
        let handler = &set_up(&config_loader().load().await, stack);
        lambda_runtime::run(service_fn(
            |event| async move { handler(event).await.map_err(diagnostic) },
        ))
        .await
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    match runtime.map_err(Into::into).and_then(|runtime| runtime.block_on(served)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            tracing::error!(error = "Internal", "{error}");
            ExitCode::FAILURE
        }
    }
}

/// Left to itself, the runtime would name every error after its Rust type.
fn diagnostic(failure: Failure) -> Diagnostic {
    Diagnostic {
        error_type: failure.code.to_string(),
        error_message: format!("{}. {}", failure.message, failure.next),
    }
}
