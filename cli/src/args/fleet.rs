//! The flags of the commands that look at groups, opt them in and pause them.

use clap::builder::NonEmptyStringValueParser;
use clap::{Args, ValueEnum};
use usher_shared::model::{BalancerChoice, Span};

use super::Account;

#[derive(Args)]
pub(crate) struct Adopt {
    /// The Auto Scaling groups
    #[arg(required = true, value_name = "GROUP", value_parser = NonEmptyStringValueParser::new())]
    pub groups: Vec<String>,

    /// A target group or Classic ELB that members should also be on, though it is not attached to the
    /// group; may be repeated
    #[arg(long, short, conflicts_with = "undo")]
    pub balancer: Vec<BalancerChoice>,

    /// Show what observing found, and let Usher act from now on
    #[arg(long, conflicts_with = "undo")]
    pub enforce: bool,

    /// Remove the hooks and the group's tags, if nothing depends on them
    #[arg(long)]
    pub undo: bool,

    /// Change nothing, and print the tags and hooks for your own template
    #[arg(long, value_name = "LANGUAGE", ignore_case = true, conflicts_with_all = ["undo", "yes", "dry_run"])]
    pub print: Option<Language>,

    /// Do not ask first
    #[arg(long, short)]
    pub yes: bool,

    /// Show the plan, and change nothing
    #[arg(long)]
    pub dry_run: bool,

    #[command(flatten)]
    pub account: Account,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Language {
    Terraform,
    Cloudformation,
}

#[derive(Args)]
pub(crate) struct Explain {
    /// An instance id, a group, a target group, a load balancer, an ARN, a DNS name, a URL or an IP address
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    pub name: String,

    /// Look only here: NAME, elb/NAME, tg/NAME or an ARN, with :PORT and @N; may be repeated
    #[arg(long, short)]
    pub balancer: Vec<BalancerChoice>,

    #[command(flatten)]
    pub account: Account,
}

#[derive(Args)]
pub(crate) struct Check {
    /// The Auto Scaling groups [default: those with one of Usher's tags or hooks]
    #[arg(value_name = "GROUP", value_parser = NonEmptyStringValueParser::new())]
    pub groups: Vec<String>,

    /// Check every group in the region
    #[arg(long, conflicts_with = "groups")]
    pub all: bool,

    /// Leave out the findings that are less grave
    #[arg(long, value_name = "SEVERITY", ignore_case = true, default_value = "note")]
    pub min_severity: Severity,

    #[command(flatten)]
    pub account: Account,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Severity {
    Error,
    Warning,
    Note,
}

impl From<Severity> for usher_shared::diagnose::Severity {
    fn from(severity: Severity) -> Self {
        match severity {
            Severity::Error => Self::Error,
            Severity::Warning => Self::Warning,
            Severity::Note => Self::Note,
        }
    }
}

#[derive(Args)]
pub(crate) struct Status {
    /// Show every group in the region, each on one line
    #[arg(long)]
    pub all: bool,

    /// Keep it current, until Ctrl-C
    #[arg(long)]
    pub watch: bool,

    #[command(flatten)]
    pub account: Account,
}

#[derive(Args)]
pub(crate) struct History {
    /// An Auto Scaling group, or an instance id
    #[arg(value_name = "GROUP|INSTANCE", value_parser = NonEmptyStringValueParser::new())]
    pub name: String,

    /// How far to look back, such as 2h or 7d [default: 24h for a group, 30d for an instance]
    #[arg(long, value_name = "DURATION", value_parser = |text: &str| Span::up_to(text, Span::days(42)))]
    pub since: Option<Span>,

    #[command(flatten)]
    pub account: Account,
}

#[derive(Args)]
pub(crate) struct Pause {
    /// An Auto Scaling group [default: everything]
    pub group: Option<String>,

    /// Why; `usher status` and `usher explain` show this
    #[arg(long, value_name = "TEXT", value_parser = reason)]
    pub reason: Option<String>,

    /// End the pause by itself after this long, up to 24h [default: not until `usher resume`]
    #[arg(long = "for", value_name = "DURATION", value_parser = usher_shared::model::timeout)]
    pub lasts: Option<Span>,

    /// Show what would be paused, and change nothing
    #[arg(long)]
    pub dry_run: bool,

    #[command(flatten)]
    pub account: Account,
}

fn reason(text: &str) -> Result<String, String> {
    match text.trim().chars().count() {
        1..=200 => Ok(text.trim().into()),
        _ => Err("must have 1 to 200 characters".into()),
    }
}

#[derive(Args)]
pub(crate) struct Resume {
    /// An Auto Scaling group [default: every pause]
    pub group: Option<String>,

    /// Show what would stay paused, and change nothing
    #[arg(long)]
    pub dry_run: bool,

    #[command(flatten)]
    pub account: Account,
}
