//! Rebuilds the account and the table from a sample, and goes on with this version's functions.

use async_trait::async_trait;
use aws_smithy_runtime_api::client::http::{HttpClient, HttpConnector, HttpConnectorSettings};
use aws_smithy_runtime_api::client::orchestrator::HttpRequest;
use aws_smithy_runtime_api::client::runtime_components::RuntimeComponentsBuilder;
use futures::future::join_all;
use serde_json::Value;
use usher_shared::execution::{
    Context, Function, Host, StepInput, StepOutput, invoke, resume_locally, run_locally,
};
use usher_shared::model::{Report, Time, Workflow};
use usher_shared::store::{Key, MemoryTable, Row, Table};
use usher_sim::{Call, Service, Sim};

use super::sample::{Clock, Running, Sample, Write, deploy};

/// Each format's sample of this name.
pub(super) fn samples(name: &str) -> impl Iterator<Item = Sample> {
    crate::formats::folders().into_iter().map(move |folder| {
        let path = folder.join(format!("upgrades/{name}.json"));
        println!("{}", path.display());
        serde_json::from_str(&std::fs::read_to_string(path).expect("a file")).expect("a sample")
    })
}

pub(super) struct Upgraded {
    pub sim: Sim,
    pub cx: Context,
    /// Of the executions that were running at the upgrade, in the order in which they started.
    pub reports: Vec<Report>,
    calls_before: usize,
}

#[async_trait]
impl Host for Upgraded {
    async fn invoke(&self, function: Function, input: StepInput) -> Result<StepOutput, String> {
        Ok(invoke(&self.cx, function.handler(), input).await)
    }
}

impl Upgraded {
    /// Returns once every execution of the sample has ended.
    pub(super) async fn finish(sample: &Sample) -> Self {
        let table = MemoryTable::default();
        for stored in &sample.rows {
            let row = Row {
                key: Key::new(&stored.partition, &stored.sort),
                format: stored.format,
                revision: stored.revision,
                body: stored.body.to_string(),
                expires: stored.expires.map(Time),
            };
            assert_eq!(table.put(&row, None).await, Ok(true));
        }
        let (sim, cx, clock) = deploy(&sample.account, &sample.actions, table);
        for write in &sample.writes {
            clock.wait_until(write.at).await;
            repeat(&sim, write).await;
        }
        let calls_before = sim.calls().len();
        let mut stack = Self { sim, cx, reports: Vec::new(), calls_before };
        stack.reports = join_all(sample.running.iter().map(|it| stack.resume(it, clock))).await;
        assert_eq!(stack.sim.script_errors().len(), 0);
        stack
    }

    async fn resume(&self, running: &Running, clock: Clock) -> Report {
        let StepInput { workflow, stage, execution, input, carried } =
            serde_json::from_value(running.payload.clone()).expect("a function's payload");
        clock.wait_until(running.at).await;
        resume_locally(self, workflow, &execution, &input, stage, carried).await
    }

    pub(super) async fn run(&self, workflow: Workflow, execution: &str, input: Value) -> Report {
        run_locally(self, workflow, execution, &input).await
    }

    /// The writes since the upgrade, without heartbeats.
    pub(super) fn writes(&self) -> Vec<Call> {
        let mut calls = self.sim.calls_since(self.calls_before);
        calls.retain(|call| call.write && call.action != "RecordLifecycleActionHeartbeat");
        calls
    }
}

/// Sends the account a call that the earlier version made.
async fn repeat(sim: &Sim, write: &Write) {
    let version = match write.service {
        Service::Ec2 => "2016-11-15",
        Service::AutoScaling => "2011-01-01",
        Service::Elb => "2012-06-01",
        Service::ElbV2 => "2015-12-01",
    };
    let form = form_urlencoded::Serializer::new(String::new())
        .extend_pairs([("Action", write.action.as_str()), ("Version", version)])
        .extend_pairs(&write.params)
        .finish();
    let components = RuntimeComponentsBuilder::for_tests().build().expect("components");
    let connector =
        sim.http_client().http_connector(&HttpConnectorSettings::default(), &components);
    let answer = connector.call(HttpRequest::new(form.into())).await.expect("an answer");
    assert!(answer.status().is_success(), "{}: {:?}", write.action, answer.body());
}
