//! The `register` and `deregister` workflows, run in this process.

use async_trait::async_trait;
use serde_json::{Value, json};

use super::{StepWatcher, sleep};
use crate::execution::{
    Branch, Carried, Context, Function, Host, Stage, State, Step, StepInput, StepOutput,
    StepResult, invoke, run_locally,
};
use crate::model::{
    Assumptions, BalancerId, BalancerPort, IpVersion, Report, Span, Workflow, with_port,
};
use crate::resolve::Resolve;

struct Direct<'a> {
    cx: &'a Context,
    watcher: StepWatcher<'a>,
}

#[async_trait]
impl Host for Direct<'_> {
    async fn invoke(&self, function: Function, input: StepInput) -> Result<StepOutput, String> {
        let output = invoke(self.cx, function.handler(), input).await;
        (self.watcher)(&output);
        // The table is in memory, and the next workflow of this process uses it too.
        if let Some(report) = &output.report {
            crate::report::close_record(self.cx, &output.state, report)
                .await
                .map_err(|it| it.to_string())?;
        }
        Ok(output)
    }
}

/// As `--direct` does. `cx` has no stack.
pub(crate) async fn run_directly(
    cx: &Context,
    workflow: Workflow,
    input: &Value,
    watcher: StepWatcher<'_>,
) -> Report {
    run_locally(&Direct { cx, watcher }, workflow, &format!("direct-{}", fastrand::u32(..)), input)
        .await
}

/// What a removal would find, and whether it would be refused.
pub(crate) struct Preview {
    pub report: Report,
    /// Each target that it would remove, as `--balancer` takes it. `Err` describes one that no name
    /// could restore.
    pub targets: Vec<Result<String, String>>,
}

struct ResolveAssuming(Assumptions);

#[async_trait]
impl Step for ResolveAssuming {
    async fn run(&self, cx: &Context, state: &mut State) -> StepResult {
        state.execution.options.assumptions = Some(self.0.clone());
        Resolve.run(cx, state).await
    }
}

/// Makes every check that the removal itself would, as a dry run.
pub(crate) async fn preview_removal(
    cx: &Context,
    mut input: Value,
    assumptions: Assumptions,
) -> Preview {
    input["dry_run"] = true.into();
    let (step, mut run) = (ResolveAssuming(assumptions), Value::Null);
    loop {
        let (workflow, stage, carried) =
            (Workflow::Deregister, Stage::Resolve, Carried { run, crash: None });
        let input = StepInput {
            workflow,
            stage,
            execution: "preview".into(),
            input: input.clone(),
            carried,
        };
        let output = invoke(cx, &step, input).await;
        if output.next != Branch::Wait {
            return Preview {
                report: output.state.report(),
                targets: found_targets(&output.state),
            };
        }
        sleep(Span(output.seconds)).await;
        run = json!(output.state);
    }
}

fn found_targets(State { execution, targets, .. }: &State) -> Vec<Result<String, String>> {
    let interfaces = &execution.resolved.interfaces;
    let found = targets.planned.iter().filter(|target| targets.found_on.contains(&target.on));
    let named = found.map(|target| match (&target.address, &target.fields.quic_server_id) {
        (_, Some(_)) => Err(format!("its QUIC server id on {}", target.on)),
        (None, None) => Ok(balancer_argument(&target.on, None)),
        (Some(address), None) => {
            let is_primary =
                |index: &u16| interfaces.primary(*index, IpVersion::of(address)) == Some(address);
            let index =
                interfaces.with_address(address).map(|it| it.device_index).filter(is_primary);
            let named = index.map(|index| balancer_argument(&target.on, Some(index)));
            named.ok_or_else(|| format!("its secondary address {address} on {}", target.on))
        }
    });
    named.collect()
}

/// The short form that `--balancer` takes.
pub(crate) fn balancer_argument(on: &BalancerPort, interface: Option<u16>) -> String {
    let family = if matches!(on.balancer, BalancerId::Classic(_)) { "elb" } else { "tg" };
    let interface = interface.map(|index| format!("@{index}")).unwrap_or_default();
    format!("{family}/{}{interface}", with_port(on.balancer.name(), on.port))
}
