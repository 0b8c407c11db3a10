//! Makes the samples: runs this version up to the upgrade, and saves what it leaves behind.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use serde_json::{Value, json};
use usher_shared::aws::AwsError;
use usher_shared::aws::executions::Launcher;
use usher_shared::execution::{
    Context, Function, Host, StepInput, StepOutput, invoke, run_locally,
};
use usher_shared::intake::Intake;
use usher_shared::model::{Stack, Workflow};
use usher_shared::store::{Key, MemoryTable, Row, Table};
use usher_sim::Sim;

use super::sample::{Running, Sample, StoredRow, Write, deploy};
use super::{MEMBER, NEW, OTHER};

#[derive(Default)]
struct Case {
    actions: Vec<(u64, Value)>,
    /// Executions that a person starts.
    requests: Vec<(u64, Workflow, &'static str)>,
    /// This function dies after its first write, so only the table knows of that write.
    crashes: Option<Function>,
    upgraded_at: u64,
}

fn cases() -> [(&'static str, Case); 8] {
    let case = |action: &Value, crashes, upgraded_at| Case {
        actions: vec![(10, action.clone())],
        crashes,
        upgraded_at,
        ..Case::default()
    };
    let scale_in = &json!({"scale_in": {"group": "web", "instance": MEMBER}});
    let scale_out = &json!({"scale_out": {"group": "web", "instance": NEW, "zone": "eu-west-1c"}});
    let removal = (10, Workflow::Deregister, MEMBER);
    let requests = |requests, upgraded_at| Case { requests, upgraded_at, ..Case::default() };
    [
        ("drain", case(scale_in, None, 40)),
        ("drain-crashed", case(scale_in, Some(Function::Deregister), 12)),
        ("launch", case(scale_out, None, 70)),
        ("launch-crashed", case(scale_out, Some(Function::Register), 50)),
        ("launch-crashed-on-volume", case(scale_out, Some(Function::AttachVolumes), 20)),
        (
            "launch-then-removal",
            Case { requests: vec![(69, Workflow::Deregister, NEW)], ..case(scale_out, None, 88) },
        ),
        ("removal", requests(vec![removal], 40)),
        (
            "removal-then-registration",
            requests(vec![removal, (39, Workflow::Register, MEMBER)], 40),
        ),
    ]
}

/// Two members on a target group and a Classic ELB. A new one needs a volume and a third zone.
fn account() -> Value {
    let tags = json!({"usher:managed-by": "usher", "usher:members": "any"});
    json!({
        "load_balancers": [{"name": "public", "zones": ["eu-west-1a", "eu-west-1b"], "tags": tags}],
        "target_groups": [{"name": "web", "load_balancer": "public", "targets": [MEMBER, OTHER],
            "draining": 120, "registration_delay": 90, "tags": tags}],
        "classic_load_balancers": [{"name": "old", "instances": [MEMBER, OTHER],
            "zones": ["eu-west-1a", "eu-west-1b", "eu-west-1c"],
            "requests_finish_after": 60, "registration_delay": 60, "tags": tags}],
        "groups": [{"name": "web", "propagate_tags": true, "tags": {"usher:managed-by": "usher",
            "usher:balancers": "tg/web elb/old", "usher:volume:sdf": "size=20"}}],
        "instances": [
            {"id": MEMBER, "group": "web", "zone": "eu-west-1a"},
            {"id": OTHER, "group": "web", "zone": "eu-west-1b"},
        ],
    })
}

/// A table that can list all its rows.
#[derive(Clone, Default)]
struct ListedTable(MemoryTable, Arc<Mutex<BTreeMap<Key, Row>>>);

impl ListedTable {
    async fn note(&self, key: &Key) -> Result<(), AwsError> {
        let row = self.0.get(key).await?;
        self.1.lock().expect("a lock").extend(row.map(|row| (key.clone(), row)));
        Ok(())
    }

    fn rows(&self) -> Vec<StoredRow> {
        let stored = |row: &Row| StoredRow {
            partition: row.key.partition.clone(),
            sort: row.key.sort.clone(),
            format: row.format,
            revision: row.revision,
            expires: row.expires.map(|time| time.0),
            body: serde_json::from_str(&row.body).expect("JSON"),
        };
        self.1.lock().expect("a lock").values().map(stored).collect()
    }
}

#[async_trait]
impl Table for ListedTable {
    async fn get(&self, key: &Key) -> Result<Option<Row>, AwsError> {
        self.0.get(key).await
    }

    async fn put(&self, row: &Row, expected: Option<u64>) -> Result<bool, AwsError> {
        let written = self.0.put(row, expected).await?;
        self.note(&row.key).await.map(|()| written)
    }

    async fn take_ticket(&self, first: &Row) -> Result<u64, AwsError> {
        let slot = self.0.take_ticket(first).await?;
        self.note(&first.key).await.map(|()| slot)
    }

    async fn query(
        &self,
        partition: &str,
        after: Option<&str>,
        limit: usize,
    ) -> Result<Vec<Row>, AwsError> {
        self.0.query(partition, after, limit).await
    }
}

/// Lambda and Step Functions. From the upgrade on, it saves each payload and invokes nothing.
#[derive(Clone)]
struct BeforeUpgrade {
    sim: Sim,
    cx: Context,
    case: Arc<Case>,
    /// In the order in which they started.
    saved: Arc<Mutex<Vec<Saved>>>,
}

/// An execution's ARN, and its next invocation once it has come to the upgrade.
type Saved = (String, Option<Running>);

impl BeforeUpgrade {
    fn writes(&self) -> Vec<Write> {
        let accepted = self.sim.calls().into_iter().filter(|call| call.write && call.applied);
        let write = |call: usher_sim::Call| Write {
            at: call.at.as_secs(),
            service: call.service,
            action: call.action,
            params: call.params.into_iter().collect(),
        };
        accepted.map(write).collect()
    }

    fn changes(&self) -> usize {
        self.writes().iter().filter(|it| it.action != "RecordLifecycleActionHeartbeat").count()
    }

    fn save(&self, input: &StepInput) {
        let at = self.sim.now().as_secs().max(self.case.upgraded_at);
        let mut saved = self.saved.lock().expect("a lock");
        let entry = saved.iter_mut().find(|(execution, _)| *execution == input.execution);
        entry.expect("it was started").1 = Some(Running { at, payload: json!(input) });
    }
}

#[async_trait]
impl Host for BeforeUpgrade {
    async fn invoke(&self, function: Function, input: StepInput) -> Result<StepOutput, String> {
        if self.sim.now().as_secs() < self.case.upgraded_at {
            let changes = self.changes();
            let output = invoke(&self.cx, function.handler(), input.clone()).await;
            if self.case.crashes != Some(function) || self.changes() == changes {
                return Ok(output);
            }
        }
        self.save(&input);
        std::future::pending().await
    }
}

#[async_trait]
impl Launcher for BeforeUpgrade {
    async fn start(
        &self,
        workflow: Workflow,
        name: &str,
        input: &Value,
    ) -> Result<Option<String>, AwsError> {
        let arn =
            format!("arn:aws:states:eu-west-1:123456789012:execution:usher-{workflow}:{name}");
        self.saved.lock().expect("a lock").push((arn.clone(), None));
        let (host, execution, input) = (self.clone(), arn.clone(), input.clone());
        tokio::spawn(async move { run_locally(&host, workflow, &execution, &input).await });
        Ok(Some(arn))
    }
}

async fn record(case: Case) -> Sample {
    let (table, case) = (ListedTable::default(), Arc::new(case));
    let (sim, cx, clock) = deploy(&account(), &case.actions, table.clone());
    let host = BeforeUpgrade { sim, cx, case: case.clone(), saved: Arc::default() };
    let Context { aws, store, .. } = &host.cx;
    let intake = Intake { stack: &Stack::default(), aws, store, launcher: &host };
    for second in 0..case.upgraded_at {
        clock.wait_until(second).await;
        let events = host.sim.take_events().into_iter().map(|event| event.payload);
        for event in events.filter(|event| event["source"] == "aws.autoscaling") {
            intake.receive(&event).await.expect("a lifecycle event");
        }
        for (_, workflow, instance) in case.requests.iter().filter(|it| it.0 == second) {
            let input = json!({"instance_id": instance});
            host.start(*workflow, "manual", &input).await.expect("started");
        }
    }
    // Longer than any one wait, so that each execution comes to its next invocation.
    clock.wait_until(case.upgraded_at + 600).await;
    let saved = std::mem::take(&mut *host.saved.lock().expect("a lock"));
    Sample {
        account: account(),
        actions: case.actions.clone(),
        writes: host.writes(),
        upgraded_at: case.upgraded_at,
        rows: table.rows(),
        running: saved.into_iter().map(|(_, it)| it.expect("it runs at the upgrade")).collect(),
    }
}

pub(crate) fn write_samples(folder: &Path) {
    std::fs::create_dir(folder).expect("a folder that does not exist yet");
    for (name, case) in cases() {
        let mut runtime = tokio::runtime::Builder::new_current_thread();
        let runtime = runtime.enable_time().start_paused(true).build().expect("a runtime");
        let Value::Object(sample) = json!(runtime.block_on(record(case))) else { unreachable!() };
        // One line for each write, row and execution.
        let part = |(key, value): (&String, &Value)| match value.as_array() {
            Some(list) if !list.is_empty() => {
                let lines: Vec<String> = list.iter().map(Value::to_string).collect();
                format!("\"{key}\": [\n{}\n]", lines.join(",\n"))
            }
            _ => format!("\"{key}\": {value}"),
        };
        let parts: Vec<String> = sample.iter().map(part).collect();
        let text = format!("{{\n{}\n}}\n", parts.join(",\n"));
        std::fs::write(folder.join(format!("{name}.json")), text).expect("a writable folder");
    }
}
