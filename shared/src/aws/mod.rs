//! Thin adapters over the AWS SDK. Each method is one read or one write, in the model's terms.

mod activities;
mod addresses;
pub(crate) mod answer;
mod application_status;
mod balancers;
mod classic;
mod classic_setup;
mod commands;
mod config;
mod device_mappings;
mod ec2;
mod error;
pub mod executions;
mod group_changes;
mod instance_status;
mod inventory;
mod launch_settings;
mod load_balancers;
mod network;
mod network_acls;
pub mod notifications;
mod opt_in;
mod pacing;
pub(crate) mod rate_limit;
mod refreshes;
mod retry;
mod scaling;
mod security_groups;
mod target_groups;
mod targets;
mod volumes;

use std::sync::{Arc, OnceLock};

use answer::client;
use aws_config::SdkConfig;
use aws_config::retry::RetryConfig;
pub use balancers::Page;
pub(crate) use config::load_root_certificates;
pub use config::{config_loader, offline_config};
pub(crate) use error::Calling;
pub use error::{AwsError, ErrorKind};
use retry::RetryWhereSafe;
pub(crate) use retry::with_retries;
pub(crate) use targets::write_action;

use crate::model::Time;

/// The clients of one account and region. Each is built on first use, to keep cold starts short.
#[derive(Clone)]
pub struct Aws(Arc<Clients>);

struct Clients {
    config: SdkConfig,
    ec2: OnceLock<aws_sdk_ec2::Client>,
    scaling: OnceLock<aws_sdk_autoscaling::Client>,
    classic: OnceLock<aws_sdk_elasticloadbalancing::Client>,
    v2: OnceLock<aws_sdk_elasticloadbalancingv2::Client>,
    ssm: OnceLock<aws_sdk_ssm::Client>,
}

impl Aws {
    /// Clients that retry as `config` says.
    pub fn new(config: SdkConfig) -> Self {
        Self(Arc::new(Clients {
            config,
            ec2: OnceLock::new(),
            scaling: OnceLock::new(),
            classic: OnceLock::new(),
            v2: OnceLock::new(),
            ssm: OnceLock::new(),
        }))
    }

    /// Clients for steps. A step retries through a `Wait` state, and reads again before it repeats
    /// a write.
    pub fn without_retries(config: &SdkConfig) -> Self {
        Self::new(config.to_builder().retry_config(RetryConfig::disabled()).build())
    }

    /// Clients for a command that reads many groups. They leave half of each rate limit to others.
    pub fn paced(config: &SdkConfig) -> Self {
        let mut paced = config.to_builder();
        paced.set_http_client(config.http_client().map(pacing::paced));
        Self::new(paced.build())
    }

    pub(crate) fn region(&self) -> &str {
        self.0.config.region().map_or("", AsRef::as_ref)
    }

    /// The time by the SDK's clock, which a simulation replaces.
    pub fn now(&self) -> Time {
        self.0.config.time_source().unwrap_or_default().now().into()
    }

    fn ec2(&self) -> &aws_sdk_ec2::Client {
        self.0.ec2.get_or_init(|| client!(aws_sdk_ec2, &self.0.config, RetryWhereSafe))
    }

    fn scaling(&self) -> &aws_sdk_autoscaling::Client {
        self.0.scaling.get_or_init(|| client!(aws_sdk_autoscaling, &self.0.config, RetryWhereSafe))
    }

    /// Without `RetryWhereSafe`: a second SendCommand would run the command twice.
    fn ssm(&self) -> &aws_sdk_ssm::Client {
        self.0.ssm.get_or_init(|| client!(aws_sdk_ssm, &self.0.config))
    }

    fn classic(&self) -> &aws_sdk_elasticloadbalancing::Client {
        self.0
            .classic
            .get_or_init(|| client!(aws_sdk_elasticloadbalancing, &self.0.config, RetryWhereSafe))
    }

    fn v2(&self) -> &aws_sdk_elasticloadbalancingv2::Client {
        self.0
            .v2
            .get_or_init(|| client!(aws_sdk_elasticloadbalancingv2, &self.0.config, RetryWhereSafe))
    }
}

/// The SDK's optional text, which AWS also leaves empty to mean none.
fn owned(text: Option<&str>) -> Option<String> {
    text.filter(|text| !text.is_empty()).map(str::to_owned)
}

fn text(text: Option<&str>) -> String {
    text.unwrap_or_default().to_owned()
}

fn unsigned(number: Option<i32>) -> u64 {
    number.and_then(|number| number.try_into().ok()).unwrap_or(0)
}

fn port(number: Option<i32>) -> Option<u16> {
    number.and_then(|number| number.try_into().ok())
}

fn time(moment: Option<&aws_smithy_types::DateTime>) -> Time {
    Time(moment.and_then(|moment| moment.secs().try_into().ok()).unwrap_or(0))
}
