//! The flags of `roll` and `replace`.

use std::ffi::OsString;

use clap::Args;
use clap::builder::NonEmptyStringValueParser;

use super::Account;

#[derive(Args)]
pub(crate) struct Roll {
    /// The Auto Scaling group
    pub group: String,

    /// The program and its arguments, after --; no shell reads them
    #[arg(last = true, required_unless_present_any = ["abort", "dry_run"])]
    pub command: Vec<OsString>,

    /// How many members of one zone are out at once, as a number or a percentage of the group [default: 1]
    #[arg(long, value_name = "N|P%")]
    pub batch: Option<String>,

    /// How many healthy members must remain on each balancer [default: 1, or the tag]
    #[arg(long, value_name = "N|P%")]
    pub min_healthy: Option<String>,

    /// How long a member may fail its checks after the command, such as 90s or 5m
    #[arg(long, value_name = "DURATION")]
    pub grace: Option<String>,

    /// A shell command that must succeed for each member once it is healthy again
    #[arg(long, value_name = "COMMAND", value_parser = NonEmptyStringValueParser::new())]
    pub verify: Option<String>,

    /// How long each batch must stay healthy before the next begins
    #[arg(long, value_name = "DURATION")]
    pub bake: Option<String>,

    /// End the command or the verification after this long, and count it as failed [default: 1h]
    #[arg(long, value_name = "DURATION")]
    pub command_timeout: Option<String>,

    /// A name for this release; the same id and command go on where they stopped [default: the time]
    #[arg(long)]
    pub id: Option<String>,

    /// Give up the group's stopped roll, and resume the processes that it suspended
    #[arg(long, conflicts_with_all = ["command", "batch", "min_healthy", "verify", "bake", "command_timeout"])]
    pub abort: bool,

    /// Print the batches, and change nothing
    #[arg(long)]
    pub dry_run: bool,

    /// Use no stack; progress is kept in tags on the group, and there is no hold or alarm
    #[arg(long)]
    pub direct: bool,

    #[command(flatten)]
    pub account: Account,
}

#[derive(Args)]
pub(crate) struct Replace {
    /// An Auto Scaling group, or the id of one member
    #[arg(value_name = "GROUP|INSTANCE")]
    pub name: String,

    /// Only the members whose template version, type or subnet differs from the group's
    #[arg(long)]
    pub drifted: bool,

    /// How long a new member may fail its checks while it boots, such as 90s or 5m
    #[arg(long, value_name = "DURATION")]
    pub grace: Option<String>,

    /// Print the plan, and change nothing
    #[arg(long)]
    pub dry_run: bool,

    /// Do not ask first; needed where there is no terminal
    #[arg(long, short)]
    pub yes: bool,

    #[command(flatten)]
    pub account: Account,
}
