//! What a scenario used of the things that AWS limits or charges for.

use std::pin::pin;
use std::time::{Duration, Instant};

use serde::Serialize;
use usher_sim::Service;

use super::is_heartbeat;
use crate::Played;

/// Counters that are updated while the scenario plays.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Meters {
    /// Lambda invocations, including those for events and sweeps.
    pub invocations: u64,
    pub refused_invocations: u64,
    /// The simulated duration of all invocations, which is the latency of their calls.
    pub invocation_ms: u64,
    /// State transitions, retries included.
    pub transitions: u64,
    pub table_read_units: u64,
    pub table_write_units: u64,
    pub throttled_table_calls: u64,
    /// Real time in the functions, the SDK included.
    #[serde(skip)]
    pub(crate) in_functions: Duration,
    /// The part of `in_functions` that the simulator took to answer calls.
    #[serde(skip)]
    pub(crate) in_account: Duration,
}

#[derive(Debug, Serialize)]
pub struct Usage {
    /// When the last execution ended, in simulated time.
    pub done_after_seconds: f64,
    pub executions: usize,
    /// Includes throttled calls.
    pub elb_calls: usize,
    pub auto_scaling_calls: usize,
    pub ec2_calls: usize,
    pub throttled_calls: usize,
    pub heartbeats: usize,
    pub timed_out_hooks: usize,
    /// The longest Step Functions history of any execution.
    pub history_events: usize,
    pub largest_state_bytes: usize,
    #[serde(flatten)]
    pub meters: Meters,
    /// Real time in Usher's own code. It is the only field that differs between two runs.
    pub own_seconds: f64,
}

impl Usage {
    pub fn of(played: &Played) -> Self {
        let calls = |which: &dyn Fn(&usher_sim::Call) -> bool| {
            played.calls.iter().filter(|call| which(call)).count()
        };
        let throttled = |code: &str| {
            ["Throttling", "RateExceeded", "RequestLimit"].iter().any(|it| code.starts_with(it))
        };
        let executions = || played.executions.iter();
        Self {
            done_after_seconds: played.done_after().as_secs_f64(),
            executions: played.executions.len(),
            elb_calls: played.elb_calls(),
            auto_scaling_calls: calls(&|call| call.service == Service::AutoScaling),
            ec2_calls: calls(&|call| call.service == Service::Ec2 && !call.is_to_systems_manager()),
            throttled_calls: calls(&|call| call.error.as_deref().is_some_and(throttled)),
            heartbeats: calls(&is_heartbeat),
            timed_out_hooks: played.account.timed_out_hooks.len(),
            history_events: executions().map(|it| it.history_events).max().unwrap_or(0),
            largest_state_bytes: executions().map(|it| it.largest_state).max().unwrap_or(0),
            meters: played.meters.clone(),
            own_seconds: (played.meters.in_functions.saturating_sub(played.meters.in_account))
                .as_secs_f64(),
        }
    }
}

/// The real time that `work` spends running, as opposed to waiting.
pub(crate) async fn timed<T>(work: impl Future<Output = T>) -> (T, Duration) {
    let (mut work, mut spent) = (pin!(work), Duration::ZERO);
    let output = std::future::poll_fn(|context| {
        let began = Instant::now();
        let poll = work.as_mut().poll(context);
        spent += began.elapsed();
        poll
    });
    (output.await, spent)
}
