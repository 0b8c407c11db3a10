//! Lets the SDK retry one call, so that a step need not start again and repeat its earlier calls.

use std::cell::RefCell;
use std::time::Duration;

use aws_config::retry::RetryConfig;
use aws_sdk_ec2::config::retry::TokenBucket;
use aws_smithy_runtime_api::box_error::BoxError;
use aws_smithy_runtime_api::client::interceptors::Intercept;
use aws_smithy_runtime_api::client::interceptors::context::{
    BeforeDeserializationInterceptorContextRef, BeforeTransmitInterceptorContextRef,
};
use aws_smithy_runtime_api::client::orchestrator::Metadata;
use aws_smithy_runtime_api::client::runtime_components::RuntimeComponents;
use aws_smithy_types::config_bag::ConfigBag;

tokio::task_local! {
    static NOT_RETRIED: RefCell<Option<Vec<String>>>;
}

/// Runs `work`, and lets the SDK retry each of its calls. The IAM actions in `except` are not retried
/// until a call to their service has succeeded. With `None`, no call is retried.
pub(crate) async fn with_retries<T>(
    except: Option<Vec<String>>,
    work: impl Future<Output = T>,
) -> T {
    NOT_RETRIED.scope(RefCell::new(except), work).await
}

/// The call's name, if it is to be retried.
fn retried(config: &ConfigBag) -> Option<&str> {
    let name = config.load::<Metadata>()?.name();
    let wanted =
        |except: &Vec<String>| !except.iter().any(|action| action.split(':').nth(1) == Some(name));
    NOT_RETRIED.try_with(|it| it.borrow().as_ref().is_some_and(wanted)).ok()?.then_some(name)
}

/// A service that has answered one call is not throttling them all.
fn note_success(config: &ConfigBag) {
    let service = config.load::<Metadata>().map_or("", Metadata::service);
    let service = service.to_lowercase().replace(' ', "");
    let same = |action: &str| action.split(':').next().is_some_and(|it| service.starts_with(it));
    let _ = NOT_RETRIED.try_with(|except| {
        except.borrow_mut().iter_mut().for_each(|all| all.retain(|action| !same(action)));
    });
}

/// Decides for each answer whether the SDK may try again. A call that got no answer is never retried,
/// since it has used up much of the step's time.
#[derive(Debug)]
pub(super) struct RetryWhereSafe;

impl Intercept for RetryWhereSafe {
    fn name(&self) -> &'static str {
        "RetryWhereSafe"
    }

    fn read_before_attempt(
        &self,
        _: &BeforeTransmitInterceptorContextRef<'_>,
        _: &RuntimeComponents,
        config: &mut ConfigBag,
    ) -> Result<(), BoxError> {
        if retried(config).is_some() {
            config.interceptor_state().store_put(RetryConfig::disabled());
        }
        Ok(())
    }

    fn read_before_deserialization(
        &self,
        context: &BeforeDeserializationInterceptorContextRef<'_>,
        _: &RuntimeComponents,
        config: &mut ConfigBag,
    ) -> Result<(), BoxError> {
        let status = context.response().status().as_u16();
        if status == 200 {
            note_success(config);
        }
        if retried(config).is_some_and(|name| is_safe_to_repeat(name, status)) {
            let quickly = RetryConfig::standard()
                .with_max_attempts(3)
                .with_initial_backoff(Duration::from_millis(200))
                .with_max_backoff(Duration::from_secs(1));
            // The shared quota would make one execution's retries depend on earlier ones.
            config.interceptor_state().store_put(quickly).store_put(TokenBucket::default());
        }
        Ok(())
    }
}

/// A write that was throttled was not applied; after any other error it may have been.
/// `SetSubnets` replaces a list, which must be read again first.
fn is_safe_to_repeat(action: &str, status: u16) -> bool {
    action.starts_with("Describe") || (matches!(status, 400 | 429) && action != "SetSubnets")
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_write_is_repeated_only_if_aws_refused_it() {
        for (action, status, safe) in [
            ("DescribeTargetHealth", 503, true),
            ("RegisterTargets", 400, true),
            ("RegisterTargets", 500, false),
            ("RegisterTargets", 200, false),
            ("SetSubnets", 400, false),
        ] {
            assert_eq!(super::is_safe_to_repeat(action, status), safe, "{action} {status}");
        }
    }
}
