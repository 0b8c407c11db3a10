//! The commands and their flags.

mod fleet;
mod rollout;

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};
pub(crate) use fleet::{Adopt, Check, Explain, History, Language, Pause, Resume, Status};
pub(crate) use rollout::{Replace, Roll};
use usher_shared::model::Stack;

/// Brings EC2 instances into and out of load balancers.
#[derive(Parser)]
#[command(
    name = "usher",
    version,
    max_term_width = 100,
    after_help = "\
Start with `usher demo`, which needs no AWS account. During an alert, start with
`usher explain NAME`, where NAME is whatever the alert names.

--region, --profile, --stack and --endpoint-url may come before the command or after it.

Exit codes: 0 done, 1 tried and failed, 2 bad input, 3 refused before any write,
4 timed out, 5 AWS denied a call or stayed unavailable, 130 Ctrl-C, 143 SIGTERM."
)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub command: Command,

    /// Print exactly one JSON document on standard output, also on failure
    #[arg(long, global = true)]
    pub json: bool,

    #[command(flatten)]
    _before: AccountBeforeCommand,
}

/// Clap hands these on to a command's own flags of the same names.
#[derive(Args)]
struct AccountBeforeCommand {
    #[arg(long, global = true, hide = true)]
    stack: Option<Stack>,
    #[arg(long, global = true, hide = true)]
    region: Option<String>,
    #[arg(long, global = true, hide = true)]
    profile: Option<String>,
    #[arg(long, global = true, hide = true)]
    endpoint_url: Option<String>,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Play a scenario in a simulated account; never reads real credentials
    #[command(after_help = "\
Examples:
  usher demo
  usher demo --without-usher
  usher demo --list
  usher demo long-drain --print > mine.yaml && usher demo mine.yaml")]
    Demo(Demo),

    /// Serve a simulated account on loopback, for the AWS CLI, Ansible or usher --direct
    #[command(after_help = "\
Examples:
  usher sim fleet                           several groups, and five outages to explain
  usher sim mine.yaml --port 0 --json")]
    Sim(Sim),

    /// Give groups the tags and hooks that let Usher manage them; shows its plan and asks first
    #[command(after_help = "\
Examples:
  usher adopt web --balancer api            Usher only observes, and records what it would do
  usher adopt web --enforce                 see what it recorded, and let it act
  usher adopt web --undo
  usher adopt web --print terraform         for a group that a template owns")]
    Adopt(Adopt),

    /// Put an instance into its load balancers and wait until it is healthy
    #[command(after_help = "\
Examples:
  usher register i-0abc1234                 back to where `usher deregister` found it
  usher register i-0abc1234 --balancer web --balancer tg/api:8080 --direct
  usher register --input request.yaml --dry-run")]
    Register(Register),

    /// Take an instance out of its load balancers and wait until it has drained
    #[command(after_help = "\
Examples:
  usher deregister i-0abc1234               every balancer and port that it is on
  usher deregister i-0abc1234 --standby     before you stop or reboot a member of a group
  usher deregister i-0abc1234 --min-healthy 3 --dry-run
  usher deregister i-0abc1234 --balancer web --direct")]
    Deregister(Deregister),

    /// Run a command for every member of a group, while that member takes no traffic
    #[command(after_help = "\
Examples:
  usher roll web --id v42 -- ./deploy.sh {} v42
  usher roll web --batch 25% --min-healthy 50% --bake 5m -- ./deploy.sh {}
  usher roll web --verify 'curl -fs \"http://$USHER_PRIVATE_IP/version\"' -- ./deploy.sh {}
  usher roll web --dry-run                  print the batches
  usher roll web --abort                    give up a roll that has stopped

{} stands for the instance id. USHER_INSTANCE_ID, USHER_PRIVATE_IP and USHER_ZONE are set too.")]
    Roll(Roll),

    /// Replace a group's members, or one member, new ones first; needs no stack
    #[command(after_help = "\
Examples:
  usher replace web                         every member, through an instance refresh
  usher replace web --drifted --dry-run     list the members that differ from the group
  usher replace i-0abc1234 --yes")]
    Replace(Replace),

    /// Make a group's health checks, an instance's volumes or a Classic ELB match a file
    #[command(after_help = "\
Examples:
  usher ensure group.yaml --dry-run
  echo '{group: {name: web, health_check_type: ELB}}' | usher ensure - --direct")]
    Ensure(Ensure),

    /// Say how many instances serve, and why the others do not; only reads, and needs no stack
    #[command(after_help = "\
Examples:
  usher explain web                         a group, a target group or a load balancer
  usher explain https://shop.example.com
  usher explain 10.0.1.17
  usher explain i-0abc1234 --balancer tg/api:8080
  usher explain web --json | jq -r '.causes[].code'

Exits with 0 if everything serves where it should, and with 1 if not.")]
    Explain(Explain),

    /// Find outages, and settings that will cause one; only reads, and needs no stack
    #[command(after_help = "\
Examples:
  usher check web api
  usher check                               every group with one of Usher's tags or hooks
  usher check --all --min-severity error    for CI
  usher check --json | jq -r '.groups[].findings[].code'

Exits with 1 if it shows an error or a warning, and otherwise with 0.")]
    Check(Check),

    /// Follow an execution that is already running, and print its report
    #[command(after_help = "\
Example:
  usher follow \"$(usher deregister i-0abc1234 --detach --json | jq -r .execution)\"")]
    Follow(Follow),

    /// Show what Usher is waiting for, keeping out or pausing; with --all, every group
    #[command(after_help = "\
Examples:
  usher status
  usher status --all --watch                one line for each group; needs no stack")]
    Status(Status),

    /// Show what Usher and Auto Scaling did in a group, or what Usher did for an instance
    #[command(after_help = "\
Examples:
  usher history web --since 2h
  usher history i-0abc1234")]
    History(History),

    /// Register missing members and deregister stale targets now, as the scheduled sweep does
    #[command(after_help = "\
Example:
  usher sweep --dry-run")]
    Sweep(Sweep),

    /// Make Usher stop changing things, within a minute; launches and terminations go on without it
    #[command(after_help = "\
Examples:
  usher pause
  usher pause web --reason 'moving to the new ALB' --for 2h

Meanwhile, a balancer that is not attached to its group gets no new members, and none is drained.")]
    Pause(Pause),

    /// End a pause; with no group, end every pause
    Resume(Resume),

    /// List what still depends on the stack, and the order in which to leave; only reads
    #[command(after_help = "\
Example:
  usher uninstall-check --stack usher

Exits with 0 if the stack can be deleted, and with 1 if not.")]
    UninstallCheck(Account),

    /// Check events, inputs and scenarios, offline
    #[command(after_help = "\
Examples:
  usher validate request.yaml event.json
  pbpaste | usher validate -")]
    Validate(Validate),

    /// Print the JSON Schema of an input, a scenario or the report, for an editor
    #[command(after_help = "\
Example:
  usher schema ensure > ensure.schema.json")]
    Schema { document: Document },

    /// Print a completion script for a shell
    #[command(after_help = "\
Example:
  source <(usher completions bash)")]
    Completions { shell: clap_complete::Shell },
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Document {
    /// The input of register and deregister
    Request,
    /// The input of ensure
    Ensure,
    /// A file for demo and sim
    Scenario,
    /// What every workflow ends with
    Report,
    /// What roll and replace end with
    RolloutReport,
    /// The detail of a notification's EventBridge event
    Notification,
}

#[derive(Args)]
pub(crate) struct Demo {
    /// A name from --list, or a YAML file
    #[arg(default_value = "tour")]
    pub scenario: String,

    /// List a dozen scenarios to begin with
    #[arg(long, conflicts_with_all = ["scenario", "print"])]
    pub list: bool,

    /// With --list, list every built-in scenario, as --json always does
    #[arg(long, requires = "list", conflicts_with_all = ["scenario", "print", "seed", "seeds", "first_seed", "without_usher"])]
    pub all: bool,

    /// Print the scenario's YAML, to copy and edit
    #[arg(long, conflicts_with = "json")]
    pub print: bool,

    /// Play the random scenario, full of faults, that this number gives
    #[arg(long, value_name = "N", conflicts_with_all = ["scenario", "list"])]
    pub seed: Option<u64>,

    /// Play N seeds, and list those that break an invariant
    #[arg(long, value_name = "N", conflicts_with_all = ["scenario", "list", "seed", "print"])]
    pub seeds: Option<u64>,

    /// With --seeds, begin at this seed [default: 0]
    #[arg(long, value_name = "N", requires = "seeds", conflicts_with_all = ["scenario", "list", "seed", "print"])]
    pub first_seed: Option<u64>,

    /// Play the same script with Auto Scaling alone, and count the requests that fail
    #[arg(long, conflicts_with_all = ["list", "print", "seeds"])]
    pub without_usher: bool,
}

#[derive(Args)]
pub(crate) struct Sim {
    /// A name from `usher demo --list`, or a YAML file
    #[arg(default_value = "by-hand")]
    pub scenario: String,

    /// The port on 127.0.0.1; 0 takes a free one
    #[arg(long, default_value_t = 4577)]
    pub port: u16,

    /// Move the clock only when POST /_sim/time says so
    #[arg(long)]
    pub manual_clock: bool,
}

#[derive(Args)]
pub(crate) struct Register {
    #[command(flatten)]
    pub target: Targets,

    /// Refuse, rather than extend a balancer into the instance's zone
    #[arg(long)]
    pub no_enable_zone: bool,

    /// How long the instance may fail its checks while it boots, such as 90s or 5m
    #[arg(long, value_name = "DURATION")]
    pub grace: Option<String>,

    #[command(flatten)]
    pub how: Execution,
}

#[derive(Args)]
pub(crate) struct Deregister {
    #[command(flatten)]
    pub target: Targets,

    /// How many other healthy instances must remain on each balancer, as a number or a percentage
    /// of the group [default: 1, or the tag]
    #[arg(long, value_name = "N|P%")]
    pub min_healthy: Option<String>,

    /// Remove it whatever that leaves, and with --direct even if a stack manages it
    #[arg(long)]
    pub force: bool,

    /// Put it in Standby too, as you must before you stop it: Auto Scaling replaces a stopped member
    #[arg(long)]
    pub standby: bool,

    /// Why it is taken out; `usher status` shows this with the hold
    #[arg(long, value_name = "TEXT")]
    pub reason: Option<String>,

    #[command(flatten)]
    pub how: Execution,
}

#[derive(Args)]
pub(crate) struct Targets {
    /// The instance id
    #[arg(required_unless_present = "input")]
    pub instance: Option<String>,

    /// NAME, elb/NAME, tg/NAME or an ARN, with :PORT for a target group and @N for the interface of an
    /// ip target; may be repeated
    #[arg(long, short)]
    pub balancer: Vec<String>,

    /// Read the request from a JSON or YAML file, or - for standard input; flags override it
    #[arg(long, value_name = "FILE")]
    pub input: Option<PathBuf>,

    /// Return once the write is read back, without waiting for health or the drain
    #[arg(long)]
    pub no_wait: bool,
}

#[derive(Args)]
pub(crate) struct Ensure {
    /// A JSON or YAML file, or - for standard input
    pub file: PathBuf,

    /// Change health checks even if Auto Scaling would then replace instances
    #[arg(long)]
    pub force: bool,

    #[command(flatten)]
    pub how: Execution,
}

/// How a workflow is run.
#[derive(Args)]
pub(crate) struct Execution {
    /// Report what would change, and change nothing
    #[arg(long)]
    pub dry_run: bool,

    /// Give up after this long, up to 24h [default: what the work calls for]
    #[arg(long, value_name = "DURATION")]
    pub timeout: Option<String>,

    /// Run the steps here with your own credentials; needs no stack and remembers nothing
    #[arg(long)]
    pub direct: bool,

    /// Start the execution and do not follow it
    #[arg(long, conflicts_with = "direct")]
    pub detach: bool,

    #[command(flatten)]
    pub account: Account,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Account")]
pub(crate) struct Account {
    /// The Usher stack
    #[arg(long, value_name = "NAME", env = "USHER_STACK", default_value = "usher")]
    pub stack: Stack,

    /// The AWS region [default: AWS_REGION, or the profile's]
    #[arg(long)]
    pub region: Option<String>,

    /// The AWS profile [default: AWS_PROFILE]
    #[arg(long)]
    pub profile: Option<String>,

    /// Send every call to this endpoint [default: AWS_ENDPOINT_URL]
    #[arg(long, value_name = "URL")]
    pub endpoint_url: Option<String>,
}

#[derive(Args)]
pub(crate) struct Follow {
    /// The execution's ARN
    pub execution: String,

    #[command(flatten)]
    pub account: Account,
}

#[derive(Args)]
pub(crate) struct Sweep {
    /// Report what would be repaired, and change nothing
    #[arg(long)]
    pub dry_run: bool,

    #[command(flatten)]
    pub account: Account,
}

#[derive(Args)]
pub(crate) struct Validate {
    /// JSON or YAML files, or - for standard input
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
}
