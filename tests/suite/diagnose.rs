//! What the tests of `explain` and `check` share: an account that must not be written to.

use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use aws_smithy_async::time::StaticTimeSource;
use serde_json::Value;
use usher_shared::aws::{Aws, offline_config};
use usher_shared::diagnose::{CheckReport, Diagnosis, Explanation, Finding};
use usher_shared::input::{Limit, from_value, read_document};
use usher_shared::model::{BalancerRef, Failure, Stack, Time};
use usher_shared::store::{DynamoTable, Store};
use usher_sim::{ManualClock, Sim};

/// 2026-01-01T00:00:00Z.
pub(crate) const EPOCH: Time = Time(1_767_225_600);

pub(crate) struct World {
    pub sim: Sim,
    /// `None` for an account with no stack.
    pub store: Option<Store>,
    clock: Arc<ManualClock>,
}

fn yaml(text: &str) -> Value {
    read_document(text.as_bytes(), Limit::Input).expect("YAML")
}

impl World {
    pub(crate) fn new(account: &str) -> Self {
        let clock = Arc::new(ManualClock::default());
        let spec = from_value(&yaml(account)).expect("an account");
        let epoch = UNIX_EPOCH + Duration::from_secs(EPOCH.0);
        let sim = Sim::open(&spec, epoch.into(), clock.clone()).expect("a valid account");
        Self { sim, store: Some(Store::in_memory()), clock }
    }

    /// Carries out an action, and lets `seconds` pass.
    pub(crate) fn after(self, action: &str, seconds: u64) -> Self {
        self.sim.apply(&from_value(&yaml(action)).expect("an action")).expect("a valid action");
        self.clock.advance_to(self.sim.now() + Duration::from_secs(seconds));
        self
    }

    pub(crate) fn diagnosis(&self) -> Diagnosis {
        let now = StaticTimeSource::from_secs(EPOCH.0 + self.sim.now().as_secs());
        let config = offline_config(&self.sim.region(), "person", self.sim.http_client(), now);
        let stack = Stack::default();
        let store =
            self.store.clone().unwrap_or_else(|| Store::new(DynamoTable::new(&config, &stack)));
        Diagnosis { aws: Aws::new(config), store, stack, flags: String::new() }
    }

    pub(crate) async fn explain(&self, id: &str, named: &[&str]) -> Result<Explanation, Failure> {
        let named: Vec<BalancerRef> = named.iter().map(|name| name.parse().expect(name)).collect();
        self.unwritten(self.diagnosis().explain(&id.parse().expect(id), &named).await)
    }

    pub(crate) async fn check(&self, group: Option<&str>) -> Result<CheckReport, Failure> {
        self.unwritten(self.diagnosis().check(group).await)
    }

    pub(crate) fn unwritten<T>(&self, result: T) -> T {
        let writes: Vec<_> = self.sim.calls().into_iter().filter(|call| call.write).collect();
        assert_eq!(writes, []);
        result
    }
}

pub(crate) fn codes<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> String {
    findings.into_iter().map(|finding| finding.code.to_string()).collect::<Vec<_>>().join(" ")
}

/// Without colours, which depend on where the tests run.
pub(crate) fn plain(text: &str) -> String {
    console::strip_ansi_codes(text).into_owned()
}
