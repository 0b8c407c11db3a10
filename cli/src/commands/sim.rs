//! `usher sim`.

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::SystemTime;

use serde_json::{Value, json};
use tokio::net::TcpListener;
use usher_scenario::ScriptEntry;
use usher_shared::model::text::{escape_control, joined, shell_word};
use usher_shared::model::{Code, Failure};
use usher_sim::{Clock, ManualClock, Sim, TokioClock};

use super::{files, interrupt};
use crate::{args, show};

pub(super) async fn run(args: &args::Sim, json: bool) -> Result<u8, Failure> {
    let scenario = files::scenario(&args.scenario)?;
    let manual = args.manual_clock.then(|| Arc::new(ManualClock::default()));
    let clock: Arc<dyn Clock> = match &manual {
        Some(manual) => manual.clone(),
        None => Arc::new(TokioClock::start()),
    };
    let sim = scenario.open_account(SystemTime::now().into(), clock)?;

    let unusable = |cause: std::io::Error| {
        Code::InvalidInput.because(
            format!("--port: cannot serve on {}: {cause}", args.port),
            "Choose another, or 0 for any free one.",
        )
    };
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, args.port)).await.map_err(unusable)?;
    let endpoint = format!("http://{}", listener.local_addr().map_err(unusable)?);
    let asked = interrupt::asked_to_stop();
    if json {
        let script: Vec<Value> = scenario
            .script
            .iter()
            .filter(|entry| entry.usher.is_some())
            .map(ScriptEntry::to_json)
            .collect();
        let parameters = scenario.parameters.iter().map(|it| json!(it));
        let parameters =
            Vec::from_iter(parameters.chain(scenario.later_parameters.iter().map(|it| json!(it))));
        // One line, so that a program can read it while the server goes on.
        show::verbatim(
            json!({"endpoint": endpoint, "region": sim.region(), "parameters": parameters, "script": script}).to_string(),
        );
    } else {
        show::verbatim(banner(&scenario.title, &endpoint, &sim));
    }
    // If the address could not be printed, nobody can use the server.
    if show::output_is_lost() {
        return Ok(0);
    }
    tokio::select! {
        served = usher_sim::serve(sim, listener, manual) => served.map_err(unusable)?,
        _ = asked => {}
    }
    Ok(0)
}

fn banner(title: &str, endpoint: &str, sim: &Sim) -> String {
    let account = sim.snapshot();
    let some = |names: Vec<&String>| match names.len() {
        0 => "none".into(),
        count @ 7.. => escape_control(&format!("{} and {} more", joined(&names[..5]), count - 5)),
        _ => escape_control(&joined(names)),
    };
    format!(
        "Serving the account of \"{}\" until Ctrl-C.\n  groups     {}\n  instances  {}\n  balancers  {}\n\n\
         In another shell:\n  export AWS_ENDPOINT_URL={endpoint} AWS_REGION={}\n  \
         export AWS_ACCESS_KEY_ID=dummy AWS_SECRET_ACCESS_KEY=dummy AWS_EC2_METADATA_DISABLED=true",
        escape_control(title),
        some(account.groups.keys().collect()),
        some(account.instances.keys().collect()),
        some(account.balancers.keys().collect()),
        shell_word(&sim.region()),
    )
}
