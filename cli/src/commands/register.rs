//! `usher register` and `usher deregister`: from flags to the workflow's own input.

use serde_json::{Map, Value, json};
use usher_shared::input::{Limit, read_request};
use usher_shared::model::{Failure, Report, Workflow};

use super::{execute, files};
use crate::args::{Deregister, Execution, Register, Targets};
use crate::show;

pub(super) async fn register(args: &Register, json: bool) -> Result<u8, Failure> {
    let own = [
        ("enable_availability_zone", json!(args.no_enable_zone.then_some(false))),
        ("grace", json!(args.grace)),
    ];
    Ok(run(Workflow::Register, &args.target, own, &args.how, json).await)
}

pub(super) async fn deregister(args: &Deregister, json: bool) -> Result<u8, Failure> {
    let own = [
        ("min_healthy", json!(args.min_healthy)),
        ("force", json!(args.force.then_some(true))),
        ("standby", json!(args.standby.then_some(true))),
        ("reason", json!(args.reason)),
    ];
    Ok(run(Workflow::Deregister, &args.target, own, &args.how, json).await)
}

async fn run(
    workflow: Workflow,
    target: &Targets,
    own: impl IntoIterator<Item = (&'static str, Value)>,
    how: &Execution,
    json: bool,
) -> u8 {
    let flags = [
        ("instance_id", json!(target.instance)),
        ("balancers", json!(Some(&target.balancer).filter(|named| !named.is_empty()))),
        ("wait", json!(target.no_wait.then_some(false))),
    ];
    let checked = || {
        let file =
            target.input.as_deref().map(|path| files::document(path, Limit::Input)).transpose()?;
        let input = how.complete(file.unwrap_or(Map::new().into()), flags.into_iter().chain(own));
        Ok::<_, Failure>((read_request(workflow, &input)?.instance, input))
    };
    match checked() {
        Ok((instance, input)) => execute::run(workflow, instance.as_str(), &input, how, json).await,
        Err(failure) => show::report(&Report::of_failure(workflow, "", failure), json),
    }
}
