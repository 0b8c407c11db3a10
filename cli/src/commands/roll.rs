//! `usher roll`.

use std::io::{self, Write};

use async_trait::async_trait;
use serde_json::{Value, json};
use usher_shared::aws::ErrorKind;
use usher_shared::aws::executions::{Launcher, StateMachines};
use usher_shared::execution::Context;
use usher_shared::input::{RollInput, from_value};
use usher_shared::model::{Code, Failure, Pauses, Report, Workflow};
use usher_shared::roll::{Program, ProgramError, Roll, RollHost, RolledMember};
use usher_shared::rollout::{Event, Observer, Operation, RolloutReport, StepWatcher};

use super::program::{self, Stream};
use super::{execute, follow, interrupt};
use crate::args;
use crate::show::{self, RolloutProgress};

struct Host<'a> {
    args: &'a args::Roll,
    json: bool,
    /// `None` with `--direct`.
    machines: Option<StateMachines>,
    progress: RolloutProgress,
}

pub(super) async fn run(args: &args::Roll, json: bool) -> Result<u8, Failure> {
    let failed = |failure| RolloutReport::of_failure(Operation::Roll, &args.group, failure);
    Ok(roll(args, json).await.unwrap_or_else(|failure| show::rollout(&failed(failure), json)))
}

async fn roll(args: &args::Roll, json: bool) -> Result<u8, Failure> {
    let command = Vec::from_iter(args.command.iter().map(|word| word.to_string_lossy()));
    let input = json!({
        "group": args.group, "id": args.id, "command": command, "batch": args.batch,
        "min_healthy": args.min_healthy, "grace": args.grace, "bake": args.bake,
        "command_timeout": args.command_timeout, "abort": args.abort, "dry_run": args.dry_run,
    });
    let request = from_value::<RollInput>(&input)?.into_request()?;
    program::check_exists(&args.command)?;
    let (account, config) = (&args.account, args.account.config().await?);
    let (cx, machines) = match args.direct {
        true => (Context::direct(&config), None),
        false => {
            let cx = Context::deployed(&config, account.stack.clone(), Vec::new());
            // The roll itself reports any other error, after what it finds in the group.
            if let Err(error) = cx.store.find::<Pauses>(&()).await
                && let missing @ Failure { code: Code::StackNotFound, .. } =
                    account.failure(&config, error)
            {
                return Err(missing);
            }
            (cx, Some(StateMachines::of_caller(&config, &account.stack).await?))
        }
    };
    let host = Host { args, json, machines, progress: RolloutProgress::new() };
    let group = args.group.clone();
    interrupt::on_signal(move |signal| {
        let failure = signal.failure(
            "members may be out, and processes suspended",
            "Run it again with the same --id.",
        );
        show::rollout(&RolloutReport::of_failure(Operation::Roll, &group, failure), json);
    });
    let (asked, mut stopped) = (interrupt::asked_to_stop(), None);
    let stop = async { stopped.insert(asked.await).failure("no further member is taken out", "") };
    let report = Roll::new(&cx, &request, &host).run_until(stop).await;
    host.progress.finish();
    let code = show::rollout(&report, json);
    Ok(stopped.map_or(code, |signal| signal.exit_code()))
}

impl Observer for Host<'_> {
    fn observe(&self, event: Event<'_>) {
        self.progress.observe(event);
    }
}

#[async_trait]
impl RollHost for Host<'_> {
    async fn execute(&self, workflow: Workflow, input: &Value, watcher: StepWatcher<'_>) -> Report {
        let subject = input["instance_id"].as_str().unwrap_or_default();
        let Some(machines) = &self.machines else {
            return Report::of_failure(workflow, subject, Failure::internal("there is no stack"));
        };
        let name = execute::new_name(subject);
        let execution = follow::Execution::new(
            machines.execution_arn(workflow, &name),
            workflow,
            subject,
            &self.args.account,
        );
        match machines.start(workflow, &name, input).await {
            // With no answer, it may have started.
            Err(error) if error.kind != ErrorKind::Unavailable => {
                Report::of_failure(workflow, subject, error.into())
            }
            _ => execution
                .watch(machines, watcher)
                .await
                .unwrap_or_else(|failure| execution.failed(failure)),
        }
    }

    fn verifies(&self) -> bool {
        self.args.verify.is_some()
    }

    async fn run(&self, which: Program, member: &RolledMember) -> Result<(), ProgramError> {
        let words = match (which, &self.args.verify) {
            (Program::Verify, Some(script)) => program::in_a_shell(script),
            _ => self.args.command.clone(),
        };
        let print = |stream, line: &[u8]| {
            let line = [member.id.as_bytes(), b" | ", line, b"\n"].concat();
            // A reader that has gone away is no reason to stop a release half way.
            let _ = self.progress.suspend(|| match stream {
                Stream::Out if !self.json => io::stdout().write_all(&line),
                _ => io::stderr().write_all(&line),
            });
        };
        program::run(&words, member, print).await
    }
}
