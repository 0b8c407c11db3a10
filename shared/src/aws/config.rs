//! SDK configuration: the standard settings, with Usher's TLS and time limits.

use std::time::Duration;

use aws_config::timeout::TimeoutConfig;
use aws_config::{BehaviorVersion, ConfigLoader, Region, SdkConfig};
use aws_credential_types::Credentials;
use aws_credential_types::provider::SharedCredentialsProvider;
use aws_smithy_async::rt::sleep::TokioSleep;
use aws_smithy_async::time::TimeSource;
use aws_smithy_http_client::proxy::ProxyConfig;
use aws_smithy_http_client::{Builder, Connector, tls};
use aws_smithy_runtime_api::client::http::SharedHttpClient;

/// Reads profiles, regions, endpoints and proxies from where every AWS tool does.
pub fn config_loader() -> ConfigLoader {
    // No call may outlast a step, whatever the network does.
    let limits = TimeoutConfig::builder()
        .connect_timeout(Duration::from_secs(3))
        .operation_attempt_timeout(Duration::from_secs(8));
    aws_config::defaults(BehaviorVersion::latest())
        .http_client(https_client())
        .timeout_config(limits.build())
}

fn https_client() -> SharedHttpClient {
    Builder::new().build_with_connector_fn(|settings, components| {
        let mut connector = Connector::builder().proxy_config(ProxyConfig::from_env());
        connector.set_connector_settings(settings.cloned());
        connector.set_sleep_impl(components.and_then(|components| components.sleep_impl()));
        connector
            .tls_provider(tls::Provider::Rustls(tls::rustls_provider::CryptoMode::Ring))
            .build()
    })
}

/// A configuration that reads nothing from the environment and sends every call to `http`, signed
/// with `caller` as its access key.
pub fn offline_config(
    region: &str,
    caller: &str,
    http: SharedHttpClient,
    clock: impl TimeSource + 'static,
) -> SdkConfig {
    let credentials = Credentials::new(caller, "dummy", None, None, "offline");
    SdkConfig::builder()
        .behavior_version(BehaviorVersion::latest())
        .region(Region::new(region.to_owned()))
        .credentials_provider(SharedCredentialsProvider::new(credentials))
        .endpoint_url("http://127.0.0.1")
        .http_client(http)
        .time_source(clock)
        .sleep_impl(TokioSleep::new())
        .build()
}
