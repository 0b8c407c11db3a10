//! What an outside program does with release 0.1.0. Every public trait is implemented here, with
//! the methods that it had then.

mod events;
mod scenarios;
mod steps;
mod store;
mod tags;

use std::sync::Arc;

use aws_smithy_async::time::StaticTimeSource;
use chrono::DateTime;
use serde_json::json;
use usher_shared::aws::offline_config;
use usher_shared::steps::Context;
use usher_sim::{AccountSpec, Clock, Sim};

const INSTANCE: &str = "i-0a1a1a1a";

struct PausedClock(tokio::time::Instant);

impl Clock for PausedClock {
    fn elapsed(&self) -> std::time::Duration {
        self.0.elapsed()
    }
}

/// An account with [`INSTANCE`] and an empty Classic ELB, `web`.
fn account() -> (Sim, Context) {
    let spec: AccountSpec = serde_json::from_value(json!({
        "classic_load_balancers": [{"name": "web", "zones": ["eu-west-1a"]}],
        "instances": [{"id": INSTANCE, "zone": "eu-west-1a"}],
    }))
    .expect("an account");
    let clock = Arc::new(PausedClock(tokio::time::Instant::now()));
    let sim = Sim::new(&spec, DateTime::UNIX_EPOCH, clock).expect("a valid account");
    let time = StaticTimeSource::from_secs(0);
    let config = offline_config(&sim.region(), "outside", sim.http_client(), time);
    (sim, Context::direct(&config))
}
