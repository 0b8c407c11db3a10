//! The Lambda boundary: settings, JSON logs, and errors with stable names.

use std::process::ExitCode;
use std::sync::OnceLock;

use aws_config::SdkConfig;
use aws_config::environment::EnvironmentVariableCredentialsProvider;
use lambda_runtime::{Diagnostic, LambdaEvent, service_fn};
use serde::Serialize;
use serde_json::Value;

use crate::aws::executions::StateMachines;
use crate::aws::notifications::BusAndTopic;
use crate::aws::{Aws, config_loader, load_root_certificates};
#[doc(hidden)]
pub use crate::compat::lambda::*;
use crate::execution::{Context, Execution, Step, invoke};
use crate::input::from_value;
use crate::intake::Intake;
use crate::metrics::{self, Measurements};
use crate::model::{Failure, Feature, Parameter, Stack};
use crate::notify::{Notifier, NotifySettings};
use crate::sweep::{SWEEP_TIME, Sweep};

/// The `main` of a function that a state machine invokes.
pub fn serve_function(step: &dyn Step) -> ExitCode {
    serve(|config, stack| {
        let cx = Context::deployed(config, stack.clone(), features());
        async move |event: LambdaEvent<Value>| {
            let output = invoke(&cx, step, from_value(&event.payload)?).await;
            publish(&stack, &cx, Some(&output.state.execution), &metrics::of_invocation(&output));
            Ok(output)
        }
    })
}

/// The `main` of `report`. Only it and the sweep hold the clients that send notifications.
pub fn serve_report() -> ExitCode {
    serve(|config, stack| {
        let (cx, publisher) =
            (Context::deployed(config, stack.clone(), features()), publisher(config));
        async move |event: LambdaEvent<Value>| {
            let output =
                invoke(&cx, &crate::report::WriteReport, from_value(&event.payload)?).await;
            publish(&stack, &cx, Some(&output.state.execution), &metrics::of_invocation(&output));
            notifier(&publisher).after_step(&cx, &output).await;
            Ok(output)
        }
    })
}

fn publisher(config: &SdkConfig) -> BusAndTopic {
    BusAndTopic { config: config.clone(), topic: std::env::var("USHER_TOPIC").unwrap_or_default() }
}

fn notifier(publisher: &BusAndTopic) -> Notifier<'_> {
    Notifier::new(publisher, NotifySettings::read(|name| std::env::var(name).ok()))
}

/// The `main` of a function that receives events.
pub fn serve_events() -> ExitCode {
    serve(|config, stack| {
        let starter = Starter::new(config, stack);
        async move |event: LambdaEvent<Value>| {
            let Starter { stack, cx, .. } = &starter;
            Intake { stack, aws: &cx.aws, store: &cx.store, launcher: starter.machines(&event) }
                .receive(&event.payload)
                .await
        }
    })
}

/// The `main` of the function that runs on a schedule.
pub fn serve_sweep() -> ExitCode {
    serve(|config, stack| {
        // The sweep paces and retries its calls itself.
        let mut starter = Starter::new(config, stack);
        starter.cx.aws = Aws::without_retries(config);
        async move |event: LambdaEvent<Value>| {
            let Starter { stack, cx, .. } = &starter;
            let dry_run = event.payload["dry_run"] == true;
            let report = Sweep {
                cx,
                stack,
                launcher: starter.machines(&event),
                dry_run,
                time_limit: Some(SWEEP_TIME),
            }
            .run()
            .await?;
            if !dry_run {
                publish(stack, cx, None, &metrics::of_sweep(&report));
                notifier(&publisher(&starter.config)).after_sweep(cx, &report).await;
            }
            Ok(report)
        }
    })
}

/// What a function needs that starts executions.
struct Starter {
    stack: Stack,
    cx: Context,
    config: SdkConfig,
    machines: OnceLock<StateMachines>,
}

impl Starter {
    fn new(config: &SdkConfig, stack: Stack) -> Self {
        // No state machine waits for these functions, so the SDK retries.
        let cx = Context {
            aws: Aws::new(config.clone()),
            ..Context::deployed(config, stack.clone(), features())
        };
        Self { stack, cx, config: config.clone(), machines: OnceLock::new() }
    }

    /// The function learns its account only from an invocation.
    fn machines(&self, event: &LambdaEvent<Value>) -> &StateMachines {
        self.machines.get_or_init(|| {
            StateMachines::new(&self.config, &self.stack, &event.context.invoked_function_arn)
        })
    }
}

fn is_set(variable: &str) -> bool {
    std::env::var(variable).is_ok_and(|value| value == "true")
}

fn later_parameters() -> impl Iterator<Item = Parameter> {
    Parameter::LATER.into_iter().filter(|(_, variable)| is_set(variable)).map(|(it, _)| it)
}

fn features() -> Vec<Feature> {
    Feature::ALL.into_iter().filter(|feature| is_set(feature.variable())).collect()
}

fn publish(
    stack: &Stack,
    cx: &Context,
    execution: Option<&Execution>,
    measurements: &Measurements,
) {
    if !measurements.is_empty() {
        println!("{}", metrics::log_line(stack, cx.aws.now(), execution, measurements));
    }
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
    load_root_certificates();
    let served = async {
        let stack = match std::env::var("USHER_STACK") {
            Ok(name) => name.parse().map_err(|cause| format!("USHER_STACK: {cause}"))?,
            Err(_) => Stack::default(),
        };
        // Lambda puts the role's credentials there, and setting up the other sources takes time.
        let config =
            config_loader().credentials_provider(EnvironmentVariableCredentialsProvider::new());
        let handler = &set_up(&config.load().await, stack.with_parameters(later_parameters()));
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
