//! `usher ensure`.

use serde_json::json;
use usher_shared::input::{Limit, read_ensure};
use usher_shared::model::{Failure, Report, Workflow};

use super::{execute, files};
use crate::args::Ensure;
use crate::show;

pub(super) async fn run(args: &Ensure, json: bool) -> Result<u8, Failure> {
    let checked = || {
        let file = files::document(&args.file, Limit::Input)?;
        let input = args.how.complete(file, [("force", json!(args.force.then_some(true)))]);
        let request = read_ensure(&input).map_err(|failure| files::within(&args.file, &failure))?;
        Ok((request.subject, input))
    };
    Ok(match checked() {
        Ok((subject, input)) => {
            execute::run(Workflow::Ensure, subject.name(), &input, &args.how, json).await
        }
        Err(failure) => show::report(&Report::of_failure(Workflow::Ensure, "", failure), json),
    })
}
