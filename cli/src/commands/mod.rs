//! One module for each command. Each returns the exit code.

mod account;
mod adopt;
mod check;
mod confirm;
mod demo;
mod direct;
mod ensure;
mod execute;
mod explain;
mod files;
mod follow;
mod history;
mod interrupt;
mod pause;
mod program;
mod register;
mod replace;
mod roll;
mod schema;
mod seeds;
mod sim;
mod status;
mod sweep;
mod validate;

use clap::CommandFactory;
use usher_shared::model::Failure;

use crate::args::{Cli, Command};
use crate::show;

pub(crate) fn run(cli: Cli) -> Result<u8, Failure> {
    let json = cli.json;
    interrupt::listen(json)
        .map_err(|cause| Failure::internal(format!("cannot listen for signals: {cause}")))?;
    match cli.command {
        Command::Demo(args) => demo::run(&args, json),
        Command::Sim(args) => block_on(sim::run(&args, json)),
        Command::Adopt(args) => block_on(adopt::run(&args, json)),
        Command::Register(args) => block_on(register::register(&args, json)),
        Command::Deregister(args) => block_on(register::deregister(&args, json)),
        Command::Roll(args) => block_on(roll::run(&args, json)),
        Command::Replace(args) => block_on(replace::run(&args, json)),
        Command::Ensure(args) => block_on(ensure::run(&args, json)),
        Command::Explain(args) => block_on(explain::run(&args, json)),
        Command::Check(args) => block_on(check::run(&args, json)),
        Command::UninstallCheck(account) => block_on(check::uninstall(&account, json)),
        Command::Follow(args) => block_on(follow::run(&args, json)),
        Command::Status(args) => block_on(status::run(&args, json)),
        Command::History(args) => block_on(history::run(&args, json)),
        Command::Sweep(args) => block_on(sweep::run(&args, json)),
        Command::Pause(args) => block_on(pause::pause(&args, json)),
        Command::Resume(args) => block_on(pause::resume(&args, json)),
        Command::Validate(args) => Ok(validate::run(&args, json)),
        Command::Schema { document } => Ok(schema::run(document)),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "usher", &mut script);
            show::verbatim(String::from_utf8_lossy(&script).trim_end());
            Ok(0)
        }
    }
}

fn block_on(command: impl Future<Output = Result<u8, Failure>>) -> Result<u8, Failure> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime
        .map_err(|cause| Failure::internal(format!("no async runtime: {cause}")))?
        .block_on(command)
}
