//! From the account flags to an SDK configuration.

use aws_config::{Region, SdkConfig};
use usher_shared::aws::{Aws, AwsError, config_loader};
use usher_shared::diagnose::Diagnosis;
use usher_shared::model::text::shell_word;
use usher_shared::model::{Code, Failure};
use usher_shared::store::{DynamoTable, Store};

use crate::args::Account;

impl Account {
    pub(super) async fn config(&self) -> Result<SdkConfig, Failure> {
        let mut loader = config_loader();
        if let Some(region) = &self.region {
            loader = loader.region(Region::new(region.trim().to_owned()));
        }
        if let Some(profile) = &self.profile {
            loader = loader.profile_name(profile);
        }
        if let Some(url) = &self.endpoint_url {
            if !["http://", "https://"].iter().any(|scheme| url.starts_with(scheme)) {
                return Err(Failure::invalid(format!(
                    "--endpoint-url: {url:?} does not start with http:// or https://"
                )));
            }
            loader = loader.endpoint_url(url);
        }
        let config = loader.load().await;
        if config.region().is_none_or(|region| region.as_ref().is_empty()) {
            return Err(Code::InvalidInput
                .because("no AWS region is set", "Pass --region, or set AWS_REGION."));
        }
        Ok(config)
    }

    /// Converts `error`, to `StackNotFound` if it means that the stack does not exist.
    pub(super) fn failure(&self, config: &SdkConfig, error: AwsError) -> Failure {
        self.failure_advising(config, error, "Check --stack and --region. Without a stack, register, deregister and roll need --direct.")
    }

    pub(super) fn failure_advising(
        &self,
        config: &SdkConfig,
        error: AwsError,
        next: &str,
    ) -> Failure {
        if !error.is(&["StateMachineDoesNotExist", "ResourceNotFoundException"]) {
            return error.into();
        }
        Code::StackNotFound.because(
            format!(
                "there is no stack named {} in {}",
                self.stack,
                config.region().map_or("", AsRef::as_ref)
            ),
            next,
        )
    }

    pub(super) async fn diagnosis(&self) -> Result<Diagnosis, Failure> {
        self.diagnosis_with(|config| Aws::new(config.clone())).await
    }

    /// For a command that may make hundreds of calls.
    pub(super) async fn diagnosis_of_many(&self) -> Result<Diagnosis, Failure> {
        self.diagnosis_with(Aws::paced).await
    }

    async fn diagnosis_with(&self, clients: fn(&SdkConfig) -> Aws) -> Result<Diagnosis, Failure> {
        let config = self.config().await?;
        let store = Store::new(DynamoTable::new(&config, &self.stack));
        Ok(Diagnosis {
            store,
            aws: clients(&config),
            stack: self.stack.clone(),
            flags: self.flags_with_region(),
        })
    }

    fn flags_with_region(&self) -> String {
        let region =
            self.region.as_ref().map(|region| format!(" --region {}", shell_word(region.trim())));
        region.unwrap_or_default() + &self.flags()
    }

    pub(super) fn flags_with_stack(&self) -> String {
        let stack = (self.stack != Default::default()).then(|| format!(" --stack {}", self.stack));
        stack.unwrap_or_default() + &self.flags_with_region()
    }

    /// The flags that another command needs to reach the same account.
    pub(super) fn flags(&self) -> String {
        let flags = [("profile", &self.profile), ("endpoint-url", &self.endpoint_url)];
        let given = flags
            .into_iter()
            .filter_map(|(flag, value)| Some(format!(" --{flag} {}", shell_word(value.as_ref()?))));
        given.collect()
    }
}
